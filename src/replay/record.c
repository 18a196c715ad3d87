#include "ciplan/replay/record.h"

#include "ciplan/explain/explain.h"
#include "ciplan/replay/stages.h"

#include <math.h>

static const PlanLeg WHOLE_RUN = {.is_call = true};
static const PlanLeg ANY_LEG = {0};

static Result result_of(const JobRecord *record)
{
    if (record->conclusion == CONCLUSION_CANCELLED) {
        return RESULT_CANCELLED;
    }
    return record->conclusion == CONCLUSION_FAILURE ? RESULT_FAILURE : RESULT_SUCCESS;
}

static Work work_of(const Arrival *arrival, const Fact *fact)
{
    const JobRecord *record = fact->record;
    double ready =
        fact->instance != NONE ? arrival->at + fact->ready : fmax(arrival->at, record->created_at);
    double start = isnan(record->started_at) ? ready : record->started_at;
    double end = record->ran ? start + record->seconds : fmax(ready, record->completed_at);
    bool unexplained = record->conclusion == CONCLUSION_CANCELLED && fact->cause == CAUSE_NONE;
    return (Work){.leg = &ANY_LEG,
                  .row = fact->leg_id,
                  .runner = fact->runner,
                  .known_seconds = INFINITY,
                  .known_delay = INFINITY,
                  .result = (uint8_t)result_of(record),
                  .cause = unexplained ? CAUSE_PERSON : fact->cause,
                  .started = record->ran,
                  .ready = fmin(ready, start),
                  .start = start,
                  .end = end,
                  .stopped = end,
                  .group = NONE};
}

/* The job that ended just as this one became ready. */
static const Work *predecessor(const SimRun *run, const Work *work)
{
    const Work *last = NULL;
    for (const Work *other = run->works; other < run->works + run->work_count; other++) {
        if (other->started && other->start < work->start &&
            fabs(other->end - work->ready) <= CLOCK_SLACK_SECONDS &&
            (last == NULL || other->end > last->end)) {
            last = other;
        }
    }
    return last;
}

static Cause cause_of_run(const Arrival *arrival)
{
    const RunRecord *run = arrival->run;
    bool only_word = arrival->planned == NULL && run->conclusion == CONCLUSION_CANCELLED &&
                     arrival->attempt == run->attempts;
    return only_word ? CAUSE_PERSON : (Cause)arrival->cause;
}

void record_play(const Scenario *scenario, RunEnded ended, void *state)
{
    Arena *scratch = arena_create();
    for (size_t index = 0; index < scenario->runs.count; index++) {
        const Arrival *arrival = scenario->runs.items[index].own;
        arena_reset(scratch);
        SimRun run = {.arrival = index,
                      .works = NEW_ARRAY(scratch, Work, (size_t)arrival->fact_count + 1),
                      .work_count = arrival->fact_count + 1};
        Work *whole = run.works;
        *whole = (Work){.leg = &WHOLE_RUN,
                        .result = arrival->failed ? RESULT_FAILURE : RESULT_SUCCESS,
                        .cause = (uint8_t)cause_of_run(arrival),
                        .stopped = fmax(arrival->at,
                                        arrival->fact_count == 0 ? arrival->run->updated_at : NAN)};
        for (int i = 0; i < arrival->fact_count; i++) {
            Work *work = &run.works[i + 1];
            *work = work_of(arrival, &arrival->facts[i]);
            whole->stopped = fmax(whole->stopped, work->end);
            if (work->started && (run.last_ended == NULL || work->end > run.last_ended->end)) {
                run.last_ended = work;
            }
        }
        for (Work *work = (Work *)run.last_ended; work != NULL; work = (Work *)work->after) {
            work->after = predecessor(&run, work);
        }
        ended(state, &run);
    }
    arena_destroy(scratch);
}

double arrival_recorded_wait(const Arrival *arrival)
{
    double end = NAN;
    for (const Fact *fact = arrival->facts; fact < arrival->facts + arrival->fact_count; fact++) {
        const JobRecord *record = fact->record;
        if (fact->cause == CAUSE_CONCURRENCY || (record->ran && isnan(record->started_at))) {
            return NAN;
        }
        end = record->ran ? fmax(end, record->started_at + record->seconds) : end;
    }
    bool has_wait = arrival->first && cause_of_run(arrival) == CAUSE_NONE && !isnan(end);
    return has_wait ? fmax(end - arrival->created, 0) : NAN;
}
