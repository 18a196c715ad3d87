/* Which edit caused how much. The edits are made one after another and each state is forecast, so
 * the effects add up to the whole. The last state is the `after` that is known already: one edit
 * costs no forecast at all. */
#include "ciplan/review/compare.h"

#include <math.h>

enum { MOST_STEPS = 12, MOST_TRIES = 2 * MOST_STEPS };

typedef struct {
    const Project *project;
    const char *text;
    Place place;
} Stage;

typedef VEC(Stage) Stages;

/* How finely changes are told apart. */
typedef enum { BY_KEY, BY_JOB, BY_FILE } Grain;

static bool go_together(const Change *a, const Change *b, Grain grain)
{
    return grain != BY_KEY && text_equal(a->file, b->file) &&
           (grain == BY_FILE || text_equal(a->job, b->job));
}

static Grain grain_for(const Changes *changes)
{
    Grain grain = BY_KEY;
    for (; grain < BY_FILE; grain++) {
        size_t steps = 1;
        for (size_t i = 1; i < changes->count; i++) {
            steps += !go_together(&changes->items[i - 1], &changes->items[i], grain);
        }
        if (steps <= MOST_STEPS) {
            break;
        }
    }
    return grain;
}

static bool is_valid(const Project *project, const Project *goal)
{
    EACH (workflow, project->workflows) {
        const Workflow *final = project_find(goal, (*workflow)->path);
        if ((*workflow)->broken && (final == NULL || !final->broken)) {
            return false;
        }
    }
    return true;
}

static const char *say_several(Arena *arena, const char *first, size_t count)
{
    return count == 1 ? first
                      : arena_printf(arena, "%s, and %zu more edit%s", first, count - 1,
                                     count == 2 ? "" : "s");
}

/* An edit that cannot stand alone shares a step with those that follow it. */
static void add_file_steps(const Reviewer *reviewer, Stages *steps)
{
    Arena *arena = reviewer->arena;
    const Project *project = reviewer->sides.before;
    const Project *goal = reviewer->sides.saved;
    Changes changes = changes_between(arena, project, goal);
    Grain grain = grain_for(&changes);
    size_t tries = 0;
    for (size_t first = 0, end = 1; end <= changes.count; end++) {
        const Change *lead = &changes.items[first];
        const Project *next = goal;
        if (end < changes.count) {
            if (steps->count + 1 >= MOST_STEPS || tries == MOST_TRIES ||
                go_together(&changes.items[end - 1], &changes.items[end], grain)) {
                continue;
            }
            tries++;
            next = changes_apply(arena, project, goal, lead, end - first);
        }
        if (is_valid(next, goal)) {
            PUSH(arena, *steps,
                 (Stage){next, say_several(arena, lead->text, end - first),
                         reviewer_place(reviewer, lead->file, lead->path)});
            project = next;
            first = end;
        }
    }
}

static void add_option_steps(const Reviewer *reviewer, Stages *steps)
{
    Arena *arena = reviewer->arena;
    const Project *project = reviewer->sides.saved;
    EACH (stage, reviewer->sides.stages) {
        if (!is_valid(stage->project, reviewer->sides.after)) {
            continue;
        }
        Changes changes = changes_between(arena, project, stage->project);
        if (changes.count > 0) {
            const Change *lead = &changes.items[0];
            /* The option says more than "condition changed". */
            bool is_plain = changes.count == 1 && !strings_contain(&lead->path, "if");
            PUSH(arena, *steps,
                 (Stage){stage->project, is_plain ? lead->text : stage->option,
                         reviewer_place(reviewer, lead->file, lead->path)});
        }
        project = stage->project;
    }
}

static void add_effect(Reviewer *reviewer, const Stage *step, const Forecast *from,
                       const Forecast *to)
{
    Review *review = reviewer->review;
    Totals delta = forecast_delta(reviewer->arena, from, to);
    const EventWait *wait =
        review->lead_event != NULL ? totals_find_event(&delta, review->lead_event) : NULL;
    const Range unknown = {NAN, NAN, NAN};
    EditEffect effect = {step->place,
                         step->text,
                         delta.metrics[METRIC_COST_USD],
                         delta.metrics[METRIC_BILLED_MINUTES],
                         wait != NULL ? wait->wait_p50_seconds : unknown,
                         wait != NULL ? wait->wait_p90_seconds : unknown};
    if (fabs(effect.cost_usd.mean) >= 0.0005 || fabs(effect.billed_minutes.mean) >= 0.5 ||
        fabs(effect.wait_p50_seconds.mean) >= 0.5 || fabs(effect.wait_p90_seconds.mean) >= 0.5) {
        PUSH(reviewer->arena, review->effects, effect);
    }
}

static int largest_first(const void *a, const void *b)
{
    const EditEffect *x = a;
    const EditEffect *y = b;
    int order = ORDER(fabs(y->cost_usd.mean), fabs(x->cost_usd.mean));
    order = order != 0 ? order : ORDER(fabs(y->billed_minutes.mean), fabs(x->billed_minutes.mean));
    return order != 0 ? order : ORDER(x->place.line, y->place.line);
}

void find_effects(Reviewer *reviewer)
{
    Review *review = reviewer->review;
    if (review->before == review->after || review->best_count != NULL) {
        return;
    }
    Stages steps = {0};
    add_file_steps(reviewer, &steps);
    add_option_steps(reviewer, &steps);
    if (reviewer->sides.supposed != NULL) {
        PUSH(reviewer->arena, steps, (Stage){.text = reviewer->sides.supposed});
    }
    const Forecast *from = review->before;
    for (size_t i = 0; i < steps.count; i++) {
        const Stage *step = &steps.items[i];
        const Forecast *to =
            i + 1 == steps.count
                ? review->after
                : replay_forecast(reviewer->arena, reviewer->replay, step->project, NULL, NULL);
        if (to != NULL) {
            add_effect(reviewer, step, from, to);
            from = to;
        }
    }
    SORT(review->effects, largest_first);
}
