/* The stages of `optimize`, from the survey to the plans. */
#include "ciplan/edit/unified.h"
#include "ciplan/optimize/advice.h"
#include "ciplan/optimize/plans.h"

typedef struct {
    Choice choice;
    double worth;
} Ranked;

static int by_rank(const void *a, const void *b)
{
    const Ranked *x = a;
    const Ranked *y = b;
    const Bundle *of_x = x->choice.bundle;
    const Bundle *of_y = y->choice.bundle;
    if (x->choice.is_trade != y->choice.is_trade) {
        return ORDER(x->choice.is_trade, y->choice.is_trade);
    }
    if (of_x->standing != of_y->standing) {
        return ORDER(of_x->standing, of_y->standing);
    }
    return x->worth != y->worth ? ORDER(y->worth, x->worth) : ORDER(of_x, of_y);
}

static Choices price_and_rank(const Judge *judge, const Choices *choices)
{
    static const double BEGUN = 0.7;
    static const double SHARE_OF_WORK = 0.15;
    static const double TIE_BREAK = 1e-3;
    const Survey *survey = judge->survey;
    VEC(Ranked) ranking = {0};
    EACH (choice, *choices) {
        survey_progress(survey,
                        BEGUN + SHARE_OF_WORK * (double)ranking.count / (double)choices->count,
                        "pricing the suggestions");
        if (choice_price(judge, choice)) {
            Gain gain = choice->gain;
            double for_goal = survey->request->goal == GOAL_WAIT ? gain.wait : gain.spend;
            PUSH(survey->arena, ranking,
                 (Ranked){*choice, for_goal + TIE_BREAK * (gain.wait + gain.spend)});
        }
    }
    SORT(ranking, by_rank);
    Choices ranked = {0};
    EACH (each, ranking) {
        PUSH(survey->arena, ranked, each->choice);
    }
    return ranked;
}

static void list_levers(Arena *arena, const Proposals *proposals, Optimization *result)
{
    EACH (proposal, *proposals) {
        strings_add_once(arena, &result->tried_levers, proposal->lever->name);
    }
    for (const Lever *const *lever = LEVERS; *lever != NULL; lever++) {
        if (!strings_contain(&result->tried_levers, (*lever)->name)) {
            strings_add_once(arena, &result->unfit_levers, (*lever)->name);
        }
    }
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
    Judge judge = {survey, request->project, replay, .baseline = baseline};
    if (!limits_find(survey, &judge.limits, diags)) {
        return NULL;
    }
    Proposals proposals = levers_propose(survey);
    Judge quick = proposals.count > 0 && survey->has_history ? judge_for_search(&judge) : judge;
    Tweaks tweaks = sieve_proposals(&quick, &proposals);
    Bundles bundles = bundle_tweaks(&quick, &tweaks);
    Choices found = search_choices(&quick, &bundles);
    Choices choices = price_and_rank(&judge, &found);

    Optimization *result = NEW(arena, Optimization);
    *result = (Optimization){.baseline = baseline, .next = survey->next, .limits = judge.limits};
    if (!plan_as_asked(&judge, &choices, &result->plan, diags)) {
        return NULL;
    }
    result->next_with_plan = replay_next(replay, baseline, result->plan.after, 0);
    result->patch =
        unified_diff_files(arena, &request->project->files, &result->plan.project->files);
    EACH (choice, choices) {
        PUSH(arena, result->suggestions, choice->suggestion);
    }
    EACH (number, result->plan.numbers) {
        result->suggestions.items[*number - 1].in_plan = true;
    }
    list_levers(arena, &proposals, result);
    if (!survey->has_history) {
        return result;
    }
    if (request->picks.count == 0) {
        result->reaching = plan_reaching(&judge, &choices, &result->plan);
        plans_find_frontier(&judge, &choices, result);
    }
    result->advice = advice_collect(&judge);
    bottlenecks_find(survey, &proposals, &choices, result);
    return result;
}
