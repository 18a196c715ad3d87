#include "ciplan/replay/waits.h"

#include <math.h>

Waits waits_create(Arena *arena, const Ledger *ledger)
{
    return (Waits){.arena = arena,
                   .ledger = ledger,
                   .commits = NEW_ARRAY(arena, CommitState, ledger->commits.count),
                   .of_events = NEW_ARRAY(arena, Numbers, ledger->events.count)};
}

double run_wait(const Ledger *ledger, const SimRun *run)
{
    const ScenarioRun *info = &ledger->scenario->runs.items[run->arrival];
    if (!info->first || run->last_ended == NULL || isnan(info->created) ||
        run_cancellation(run) != NULL) {
        return NAN;
    }
    return fmax(run->last_ended->end - info->created, 0);
}

static void follow_path(Waits *waits, CommitState *commit, const SimRun *run, const Work *last)
{
    double created = waits->ledger->commits.items[commit - waits->commits].created;
    commit->run = run->arrival;
    commit->end = last->end;
    commit->work_seconds = commit->needs_seconds = 0;
    commit->path_from = waits->paths.count;
    for (const Work *work = last; work != NULL; work = work->after) {
        double since = work->after != NULL ? work->after->end : created;
        PUSH(waits->arena, waits->paths,
             (PathStep){work->row, (int)(work - run->works), (float)fmax(work->end - since, 0)});
        double seconds = work->end - work->start;
        commit->needs_seconds += fmin(seconds, commit->work_seconds);
        commit->work_seconds = fmax(seconds, commit->work_seconds);
    }
    commit->path_count = waits->paths.count - commit->path_from;
}

void waits_add_run(Waits *waits, const SimRun *run)
{
    const Ledger *ledger = waits->ledger;
    CommitState *commit = &waits->commits[ledger->runs[run->arrival].commit];
    double wait = run_wait(ledger, run);
    if (isnan(wait)) {
        /* In a sample, the run that is missing may be the one that the commit waited for. */
        const Arrival *own = ledger->scenario->runs.items[run->arrival].own;
        bool unseen =
            ledger->scenario->is_record && !own->run->has_jobs && own->kind != ARRIVAL_VOID;
        commit->cancelled = commit->cancelled || unseen || run_cancellation(run) != NULL;
        return;
    }
    PUSH(waits->arena, waits->of_runs, wait);
    const Work *required = NULL;
    for (const Work *work = run->works; work < run->works + run->work_count; work++) {
        commit->jobs += !work->leg->is_call && work->result != RESULT_SKIPPED;
        if (work->started && ledger->required[work->row] &&
            (required == NULL || work->end > required->end)) {
            required = work;
        }
    }
    const Work *last = required != NULL ? required : run->last_ended;
    bool same_kind = commit->is_required == (required != NULL);
    if (commit->path_count == 0 || (same_kind ? last->end > commit->end : required != NULL)) {
        commit->is_required = required != NULL;
        follow_path(waits, commit, run, last);
    }
}

double waits_of_commit(const Waits *waits, size_t commit)
{
    const CommitState *state = &waits->commits[commit];
    return state->cancelled || state->path_count == 0
               ? NAN
               : fmax(state->end - waits->ledger->commits.items[commit].created, 0);
}

static void take_quantiles(Numbers *waits, double *median, double *p90)
{
    *median = round(numbers_select(waits, 0.5) * MILLISECONDS) / MILLISECONDS;
    *p90 = round(numbers_select(waits, 0.9) * MILLISECONDS) / MILLISECONDS;
    waits->count = 0;
}

void waits_end_trial(Waits *waits, Sums *sums, double *figures)
{
    const Ledger *ledger = waits->ledger;
    for (size_t i = 0; i < ledger->commits.count; i++) {
        CommitState *commit = &waits->commits[i];
        int event = ledger->commits.items[i].event;
        double wait = waits_of_commit(waits, i);
        if (!isnan(wait)) {
            PUSH(waits->arena, waits->of_events[event], wait);
            sums->events[event].commits++;
            sums->events[event].jobs += (uint64_t)commit->jobs;
            sums->events[event].work_ms += whole_milliseconds(commit->work_seconds);
            sums->events[event].needs_ms += whole_milliseconds(commit->needs_seconds);
            sums->events[event].wait_ms += whole_milliseconds(wait);
            const PathStep *path = waits->paths.items + commit->path_from;
            for (const PathStep *step = path; step < path + commit->path_count; step++) {
                sums->legs[step->scenario_leg].critical++;
                sums->legs[step->scenario_leg].critical_ms += whole_milliseconds(step->seconds);
            }
        }
        *commit = (CommitState){0};
    }
    waits->paths.count = 0;
    take_quantiles(&waits->of_runs, &figures[METRIC_WAIT_P50_SECONDS],
                   &figures[METRIC_WAIT_P90_SECONDS]);
    for (size_t i = 0; i < ledger->events.count; i++) {
        take_quantiles(&waits->of_events[i], &figures[METRIC_COUNT + 2 * i],
                       &figures[METRIC_COUNT + 2 * i + 1]);
    }
}
