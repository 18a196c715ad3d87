#include "ciplan/explain/claims.h"
#include "ciplan/replay/stages.h"
#include "ciplan/sim/state.h"

#include <math.h>

static const char *group_name(Arena *arena, const ScenarioRun *info, const SimRun *run, int group)
{
    for (size_t i = 0; run->claims != NULL && i < info->planned->claims.count; i++) {
        if (run->claims[i].group == group) {
            char *name =
                arena_strdup(arena, planner_fill_in(arena, info->planned->claims.items[i].group,
                                                    info->run->head_sha, info->run->id));
            for (char *at = name; *at != '\0'; at++) {
                *at = (char)(*at == UNKNOWN_PART ? '?' : *at);
            }
            return name;
        }
    }
    return "a newer run";
}

static const char *canceller(Arena *arena, const Scenario *scenario, const SimRun *run,
                             const Work *work)
{
    switch ((Cause)work->cause) {
    case CAUSE_FAIL_FAST:
        if (work->failed == NULL) {
            return "a failed leg";
        }
        return work->failed->leg->is_call ? work->failed->leg->shown_name
                                          : scenario->legs.items[work->failed->row].name;
    case CAUSE_TIMEOUT:
        return "timeout";
    case CAUSE_CONCURRENCY:
        return group_name(arena, &scenario->runs.items[run->arrival], run, work->group);
    case CAUSE_PERSON:
        return "a person";
    default:
        return NULL;
    }
}

/* A job that was never reached shares the fate of the call around it. */
static const Work *fate_of(const SimRun *run, const Work *work)
{
    while (run->plan != NULL && work->phase == PHASE_NEW && !run->jobs[work->leg->job].done) {
        work = caller_of(run, work->leg->job);
    }
    return work;
}

static bool is_critical(const SimRun *run, const Work *work)
{
    const Work *step = run->last_ended;
    while (step != NULL && step != work) {
        step = step->after;
    }
    return step != NULL;
}

void trace_add_run(Arena *arena, Trace *trace, const Scenario *scenario, const SimRun *run)
{
    const ScenarioRun *info = &scenario->runs.items[run->arrival];
    double created = isnan(info->created) ? info->at : info->created;
    for (const Work *work = run->works; work < run->works + run->work_count; work++) {
        if (work->leg->is_call || work->carried) {
            continue;
        }
        const ScenarioLeg *scenario_leg = &scenario->legs.items[work->row];
        const Work *fate = fate_of(run, work);
        bool skipped = fate->result == RESULT_SKIPPED;
        double end = skipped ? run->jobs[fate->leg->job].closed : fate->end;
        TraceRow row = {.run = info->run->id,
                        .attempt = info->attempt,
                        .workflow = scenario_path_of(scenario, scenario_leg),
                        .event = info->run->event,
                        .job = scenario_leg->job != NONE
                                   ? scenario->jobs.items[scenario_leg->job].planned->path
                                   : NULL,
                        .name = scenario_leg->name,
                        .labels = scenario->runners.list.items[work->runner].labels,
                        .ready = (skipped ? end : fate->ready) - created,
                        .start = work->started ? work->start - created : NAN,
                        .end = end - created,
                        .result = (Result)fate->result,
                        .cause = (Cause)fate->cause,
                        .cancelled_by = canceller(arena, scenario, run, fate),
                        .critical = is_critical(run, work)};
        PUSH(arena, *trace, row);
    }
}
