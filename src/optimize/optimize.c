/* Turns the search's choices into the result: each is priced at the full number of trials, ranked,
 * and written as a patch. */
#include "ciplan/edit/unified.h"
#include "ciplan/optimize/advice.h"
#include "ciplan/optimize/search.h"
#include "ciplan/review/compare.h"

#include <stdlib.h>

typedef struct {
    const Choice *choice;
    Suggestion suggestion;
    double worth;
} Ranked;

typedef VEC(Ranked) Ranking;

/* The runs that `after` lets pass unseen and `before` does not. The result outlives both. */
static MissedFailures missed_failures(Arena *arena, const Forecast *before, const Forecast *after)
{
    MissedFailures missed = {.of_failed_runs = after->failed_runs,
                             .is_drawn = before->cancelled[CAUSE_FAIL_FAST].jobs > 0};
    Index already = {0};
    EACH (run, before->missed_runs) {
        index_put(arena, &already, (uintptr_t)*run, 0);
    }
    EACH (run, after->missed_runs) {
        if (index_get(&already, (uintptr_t)*run) == NONE) {
            PUSH(arena, missed.runs, *run);
        }
    }
    EACH (name, after->missed_by) {
        if (missed.runs.count > 0 && !strings_contain(&before->missed_by, *name)) {
            PUSH(arena, missed.caught_by, arena_strdup(arena, *name));
        }
    }
    return missed;
}

static Strings notes_of(Arena *arena, const Choice *choice)
{
    Strings notes = {0};
    EACH (note, choice->variant->notes) {
        PUSH(arena, notes, *note);
    }
    if (!choice->proposal->lever->reduces_checks && choice->safety.lost.count > 0) {
        add_note(arena, &notes, "Pull requests or the default branch no longer run %s.",
                 quote_names(arena, &choice->safety.lost));
    }
    EACH (risk, choice->safety.risks) {
        PUSH(arena, notes, *risk);
    }
    return notes;
}

static Ranked price(const Judge *judge, const Choice *choice)
{
    const Survey *survey = judge->survey;
    Arena *arena = survey->arena;
    Arena *scratch = arena_create();
    bool builds_on_plan = choice->plan_before != NULL;
    const Forecast *before =
        builds_on_plan ? replay_forecast(scratch, judge->replay, choice->plan_before, NULL, NULL)
                       : judge->baseline;
    const Forecast *after = replay_forecast(
        scratch, judge->replay, builds_on_plan ? choice->plan_after : choice->alone, NULL, NULL);
    Suggestion suggestion = {.lever = choice->proposal->lever->name,
                             .title = choice->variant->title,
                             .standing = choice->standing,
                             .place = choice->proposal->place,
                             .delta = forecast_delta(arena, before, after),
                             .builds_on_plan = builds_on_plan,
                             .notes = notes_of(arena, choice),
                             .patch = unified_diff_files(arena, &survey->request->project->files,
                                                         &choice->alone->files)};
    if (choice->standing == STANDING_REDUCED) {
        suggestion.missed = missed_failures(arena, before, after);
    }
    EACH (wait, suggestion.delta.by_event) {
        wait->event = arena_strdup(arena, wait->event);
    }
    Gain gain = gain_between(choice->proposal->lever, judge_rate_forecast(judge, before),
                             judge_rate_forecast(judge, after));
    arena_destroy(scratch);
    double for_goal = survey->request->goal == GOAL_WAIT ? gain.wait : gain.spend;
    double tie_break = 1e-3 * (gain.wait + gain.spend);
    return (Ranked){choice, suggestion, for_goal + tie_break};
}

static int by_rank(const void *a, const void *b)
{
    const Ranked *x = a;
    const Ranked *y = b;
    if (x->choice->standing != y->choice->standing) {
        return ORDER(x->choice->standing, y->choice->standing);
    }
    return x->worth != y->worth ? ORDER(y->worth, x->worth) : ORDER(x->choice, y->choice);
}

static bool is_lever(const char *name)
{
    const Lever *const *lever = LEVERS;
    while (*lever != NULL && !text_equal((*lever)->name, name)) {
        lever++;
    }
    return *lever != NULL;
}

static bool refuse_pick(Arena *arena, const char *pick, size_t count, Diagnostics *diags)
{
    Strings names = {0};
    for (const Lever *const *lever = LEVERS; *lever != NULL; lever++) {
        PUSH(arena, names, (*lever)->name);
    }
    return diag_error(
        diags, NOWHERE, "bad-pick",
        "--pick takes the number of a suggestion (there %s) or a lever (%s), not \"%s\"",
        count == 1 ? "is 1" : arena_printf(arena, "are %zu", count),
        strings_join(arena, &names, ", "), pick);
}

/* A lever that has no suggestion is no error, so that a script can name the same ones each time. */
static bool mark_plan(Arena *arena, const Strings *picks, Ranking *ranking, Diagnostics *diags)
{
    EACH (ranked, *ranking) {
        Suggestion *suggestion = &ranked->suggestion;
        suggestion->in_plan = picks->count == 0 ? suggestion->standing == STANDING_KEPT
                                                : strings_contain(picks, suggestion->lever);
    }
    EACH (pick, *picks) {
        char *end = NULL;
        unsigned long number = strtoul(*pick, &end, 10);
        if (*end == '\0' && number >= 1 && number <= ranking->count) {
            ranking->items[number - 1].suggestion.in_plan = true;
        } else if (!is_lever(*pick)) {
            return refuse_pick(arena, *pick, ranking->count, diags);
        }
    }
    return true;
}

/* In the order of the choices, which is that of the search. NULL after an error. */
static const Project *make_plan(const Survey *survey, const Choices *choices,
                                const Ranking *ranking, Diagnostics *diags)
{
    const Project *plan = survey->request->project;
    EACH (choice, *choices) {
        size_t number = 0;
        EACH (ranked, *ranking) {
            if (ranked->choice == choice && ranked->suggestion.in_plan) {
                number = (size_t)(ranked - ranking->items) + 1;
            }
        }
        if (number == 0) {
            continue;
        }
        const Project *next = proposal_apply(survey, plan, choice->proposal, choice->variant);
        if (next == NULL || !safety_of(survey, choice->proposal->lever, plan, next).is_safe) {
            diag_error(
                diags, choice->proposal->place, "bad-pick",
                "suggestion %zu does not go with the others that are picked; apply those first",
                number);
            return NULL;
        }
        plan = next;
    }
    return plan;
}

const Optimization *optimize(Arena *arena, const OptimizeRequest *request, Diagnostics *diags)
{
    Replay *replay =
        replay_open(arena, request->project, request->history, request->options, diags);
    const Forecast *baseline = replay_forecast(arena, replay, request->project, NULL, diags);
    if (baseline == NULL) {
        return NULL;
    }
    const Survey *survey = survey_take(arena, request, replay, baseline);
    Proposals proposals = levers_propose(survey);
    Judge judge = {survey, replay, baseline};
    Judge quick = proposals.count > 0 ? judge_for_search(survey, replay) : judge;
    Choices choices = search_choices(&quick, &proposals);
    Ranking ranking = {0};
    EACH (choice, choices) {
        PUSH(arena, ranking, price(&judge, choice));
    }
    SORT(ranking, by_rank);
    const Project *plan = mark_plan(arena, &request->picks, &ranking, diags)
                              ? make_plan(survey, &choices, &ranking, diags)
                              : NULL;
    if (plan == NULL) {
        return NULL;
    }
    Optimization *result = NEW(arena, Optimization);
    EACH (ranked, ranking) {
        PUSH(arena, result->suggestions, ranked->suggestion);
        result->planned_count += ranked->suggestion.in_plan;
    }
    result->baseline = baseline;
    result->advice = advice_collect(survey);
    result->project = plan;
    result->after =
        plan == request->project ? baseline : replay_forecast(arena, replay, plan, NULL, NULL);
    result->delta = forecast_delta(arena, baseline, result->after);
    result->patch = unified_diff_files(arena, &request->project->files, &plan->files);
    result->meets_limits = judge_rate_forecast(&judge, result->after).excess == 0;
    return result;
}
