/* The jobs that take most of the money or the wait. Each gets a suggestion, or a reason. */
#include "ciplan/optimize/advice.h"
#include "ciplan/optimize/tools.h"

enum { MOST_LISTED = 3 };

static const double DOMINANT_SHARE = 0.15;
/* Of a job's own time, for its queue or one step to be named. */
static const double TELLING_SHARE = 0.3;

static double amount_of(const JobUse *use, Goal measure)
{
    return measure == GOAL_WAIT ? use->critical_seconds : use->spend;
}

static bool is_about(const Proposal *proposal, const JobUse *use)
{
    EACH (job, proposal->jobs) {
        const Workflow *callee = (*job)->job->callee;
        if (*job == use || (callee != NULL && workflow_reaches(callee, use->file->path))) {
            return true;
        }
    }
    return false;
}

static void note_time(const Survey *survey, const JobUse *use, Goal measure, Strings *notes)
{
    Arena *arena = survey->arena;
    const JobRow *queued = use->rows.items[0];
    JobRow sum = {0};
    EACH (row, use->rows) {
        sum.executions += (*row)->executions;
        sum.runner_seconds += (*row)->runner_seconds;
        sum.queue_seconds += (*row)->queue_seconds;
        queued = (*row)->queue_seconds > queued->queue_seconds ? *row : queued;
    }
    bool queues = measure == GOAL_WAIT && queued->labels != NULL &&
                  sum.queue_seconds > TELLING_SHARE * (sum.queue_seconds + sum.runner_seconds);
    add_note(arena, notes, "%s %s on average%s.",
             use->rows.count > 1
                 ? arena_printf(arena, "Its %s run", counted(arena, use->rows.count, "leg"))
                 : "It runs",
             say_seconds(arena, sum.runner_seconds / sum.executions),
             !queues ? ""
                     : arena_printf(arena, ", after %s in the queue for %s",
                                    say_seconds(arena, sum.queue_seconds / sum.executions),
                                    queued->labels));
    if (use->job->uses != NULL) {
        add_note(arena, notes, "Its steps lie in another repository.");
        return;
    }
    const double *seconds = survey_step_seconds(survey, use);
    if (seconds == NULL) {
        add_note(arena, notes, "The history has no times for its steps, so none can be moved.");
        return;
    }
    const Steps *steps = &job_traits(use->job)->steps;
    size_t longest = 0;
    for (size_t i = 0; i < steps->count; i++) {
        longest = seconds[i] > seconds[longest] ? i : longest;
    }
    if (seconds[longest] > TELLING_SHARE * use->mean_pass_seconds) {
        add_note(arena, notes, "The step \"%s\" takes %s of a pass.",
                 step_title(arena, &steps->items[longest]), say_seconds(arena, seconds[longest]));
    }
}

static Bottleneck explain(const Survey *survey, const Proposals *proposals, const Choices *choices,
                          const JobUse *use, Goal measure)
{
    Arena *arena = survey->arena;
    double all = measure == GOAL_WAIT ? survey->critical_seconds : survey->spend;
    Bottleneck bottleneck = {measure, use->job->id, use->job->key->place,
                             .share = amount_of(use, measure) / all};
    note_time(survey, use, measure, &bottleneck.notes);
    EACH (choice, *choices) {
        bool touches = false;
        EACH (tweak, *choice->tweaks) {
            touches |= is_about((*tweak)->proposal, use);
        }
        if (touches && (measure == GOAL_WAIT ? choice->gain.wait : choice->gain.spend) > 0) {
            PUSH(arena, bottleneck.numbers, (size_t)(choice - choices->items) + 1);
        }
    }
    if (bottleneck.numbers.count > 0) {
        return bottleneck;
    }
    Strings tried = {0};
    EACH (proposal, *proposals) {
        if (is_about(proposal, use)) {
            strings_add_once(arena, &tried, proposal->lever->name);
        }
    }
    if (tried.count > 0) {
        add_note(arena, &bottleneck.notes, "Tried on it: %s.", strings_join(arena, &tried, ", "));
    }
    EACH (obstacle, *use->obstacles) {
        PUSH(arena, bottleneck.notes, *obstacle);
    }
    return bottleneck;
}

/* Of those not yet listed. A call within reach stands back for its jobs. */
static const JobUse *next_largest(const Survey *survey, Goal measure, const JobUses *listed)
{
    const JobUse *largest = NULL;
    EACH (each, survey->jobs) {
        const JobUse *use = *each;
        const Workflow *callee = use->job->callee;
        bool is_out =
            amount_of(use, measure) <= 0 ||
            (callee != NULL && project_find(survey->request->project, callee->path) != NULL);
        EACH (other, *listed) {
            is_out |= *other == use;
        }
        if (!is_out && (largest == NULL || amount_of(use, measure) > amount_of(largest, measure))) {
            largest = use;
        }
    }
    return largest;
}

void bottlenecks_find(const Survey *survey, const Proposals *proposals, const Choices *choices,
                      Optimization *result)
{
    Goal goal = survey->request->goal;
    bool is_empty_handed = choices->count == 0;
    const Goal measures[] = {goal, goal == GOAL_COST ? GOAL_WAIT : GOAL_COST};
    for (size_t i = 0; i < (is_empty_handed ? COUNT_OF(measures) : 1); i++) {
        JobUses listed = {0};
        const JobUse *use = NULL;
        while (listed.count < MOST_LISTED &&
               (use = next_largest(survey, measures[i], &listed)) != NULL) {
            Bottleneck bottleneck = explain(survey, proposals, choices, use, measures[i]);
            if (bottleneck.share < DOMINANT_SHARE && !(is_empty_handed && listed.count == 0)) {
                break;
            }
            PUSH(survey->arena, listed, use);
            PUSH(survey->arena, result->bottlenecks, bottleneck);
        }
    }
}
