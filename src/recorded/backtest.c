/* Replays the runs that have jobs, forecasts the newest of them, and lays the errors to jobs. */
#include "ciplan/recorded/backtest.h"

#include "ciplan/replay/record.h"

#include <assert.h>
#include <math.h>
#include <string.h>

static const double OLDER_SHARE = 0.75;
static const double LEAST_BLAME = 1e-6;

double relative_error(double recorded, double modelled)
{
    if (recorded == 0) {
        return modelled == 0 ? 0 : NAN;
    }
    return (modelled - recorded) / recorded;
}

static double commits_of(const Forecast *forecast)
{
    double commits = 0;
    EACH (event, forecast->totals.by_event) {
        commits += event->commits;
    }
    return commits;
}

static void add_side(Arena *arena, ModelTest *test, Index *places, const Forecast *side)
{
    double commits = commits_of(side);
    EACH (job, side->jobs) {
        size_t at = (size_t)index_number(arena, places, job->job_key);
        if (at == test->jobs.count) {
            PUSH(arena, test->jobs,
                 (JobError){.workflow = job->workflow, .job = job->job, .name = job->name});
        }
        assert(test->jobs.items != NULL);
        JobError *error = &test->jobs.items[at];
        error->name = text_equal(error->name, job->name) ? error->name : job->job;
        JobFigures *figures = side == test->recorded ? &error->recorded : &error->modelled;
        figures->executions += job->executions;
        figures->billed_minutes += job->billed_minutes;
        figures->cost_usd += job->cost_usd;
        figures->wait_seconds += commits > 0 ? job->critical_seconds / commits : 0;
    }
}

static int by_blame(const void *left, const void *right)
{
    const JobError *a = left;
    const JobError *b = right;
    return a->blame != b->blame ? ORDER(b->blame, a->blame) : strcmp(a->name, b->name);
}

static double share_of(double change, double whole)
{
    return whole > 0 ? fabs(change) / whole : 0;
}

static ModelTest compare(Arena *arena, const Forecast *recorded, const Forecast *modelled)
{
    ModelTest test = {.recorded = recorded, .modelled = modelled};
    Index places = {0};
    add_side(arena, &test, &places, recorded);
    add_side(arena, &test, &places, modelled);
    JobFigures whole = {0};
    EACH (job, test.jobs) {
        whole.billed_minutes += job->recorded.billed_minutes;
        whole.cost_usd += job->recorded.cost_usd;
        whole.wait_seconds += job->recorded.wait_seconds;
    }
    EACH (job, test.jobs) {
        const JobFigures *was = &job->recorded;
        const JobFigures *is = &job->modelled;
        job->modelled.wait_seconds = whole.wait_seconds > 0 ? is->wait_seconds : 0;
        job->blame = fmax(share_of(is->wait_seconds - was->wait_seconds, whole.wait_seconds),
                          fmax(share_of(is->cost_usd - was->cost_usd, whole.cost_usd),
                               share_of(is->billed_minutes - was->billed_minutes,
                                        fmax(1, whole.billed_minutes))));
    }
    SORT(test.jobs, by_blame);
    while (test.jobs.count > 0 && test.jobs.items[test.jobs.count - 1].blame < LEAST_BLAME) {
        test.jobs.count--;
    }
    return test;
}

History *history_without_runs(Arena *arena, const History *history)
{
    History *copy = arena_copy(arena, history, 1, sizeof *history);
    memset(&copy->runs, 0, sizeof copy->runs);
    return copy;
}

static const History *runs_with_jobs(Arena *arena, const History *history)
{
    History *known = history_without_runs(arena, history);
    EACH (run, history->runs) {
        if (run->has_jobs) {
            PUSH(arena, known->runs, *run);
        }
    }
    return known;
}

/* From `split` on, a run keeps only what was known when each of its attempts arrived. */
static const History *hide_outcomes(Arena *arena, const Facts *facts, double split)
{
    History *blind = history_without_runs(arena, facts->history);
    EACH (run, facts->history->runs) {
        PUSH(arena, blind->runs, *run);
    }
    EACH (arrival, facts->arrivals) {
        RunRecord *run = &blind->runs.items[arrival->run - facts->history->runs.items];
        const Workflow *workflow = facts->workflows.items[arrival->workflow_id].workflow;
        if (run->created_at >= split) {
            /* Some runs are known by their jobs' names alone. */
            run->path = workflow != NULL ? workflow->path : run->path;
            run->has_jobs = false;
            run->jobs = NULL;
            run->job_count = 0;
            run->conclusion = CONCLUSION_UNKNOWN;
            run->updated_at = NAN;
        }
    }
    return blind;
}

static void choose_split(Arena *arena, const Replay *replay, Backtest *backtest)
{
    Numbers dates = {0};
    EACH (arrival, replay_facts(replay)->arrivals) {
        if (arrival->first && replay_reports(replay, arrival)) {
            backtest->runs++;
            if (!isnan(arrival->run->created_at)) {
                PUSH(arena, dates, arrival->run->created_at);
            }
        }
    }
    if (dates.count < FORECAST_FEWEST_RUNS) {
        return;
    }
    numbers_sort(&dates);
    size_t older = (size_t)(OLDER_SHARE * (double)dates.count);
    backtest->split = dates.items[older];
    while (older > 0 && dates.items[older - 1] == backtest->split) {
        older--;
    }
    backtest->older_runs = older;
    backtest->newer_runs = older > 0 ? dates.count - older : 0;
    const Facts *facts = replay_facts(replay);
    EACH (arrival, facts->arrivals) {
        backtest->newer_runs_differ |=
            arrival->run->created_at >= backtest->split && arrival->version != NULL &&
            !isnan(arrival->version->since) &&
            arrival->version != facts->workflows.items[arrival->workflow_id].base &&
            replay_reports(replay, arrival);
    }
}

static ModelTest test_forecast(Arena *arena, const Facts *facts, const ReplayOptions *options,
                               const Backtest *backtest)
{
    double split = backtest->split;
    /* The replay has given every warning already. */
    Diagnostics *unheard = NEW(arena, Diagnostics);
    unheard->arena = arena;
    ReplayOptions *newer = arena_copy(arena, options, 1, sizeof *options);
    newer->report_from = split;
    Replay *seeing = replay_open(arena, facts->project, facts->history, newer, unheard);
    Replay *blind =
        replay_open(arena, facts->project, hide_outcomes(arena, facts, split), newer, unheard);
    const Project *project = backtest->newer_runs_differ ? NULL : facts->project;
    const Forecast *forecast = replay_forecast(arena, blind, project, NULL, unheard);
    return forecast != NULL ? compare(arena, replay_observed(seeing), forecast) : (ModelTest){0};
}

const Backtest *backtest_run(Arena *arena, const Project *project, const History *history,
                             const ReplayOptions *options, bool with_edits, Diagnostics *diags)
{
    const History *known = runs_with_jobs(arena, history);
    Backtest *backtest = NEW(arena, Backtest);
    backtest->runs_without_jobs = history->runs.count - known->runs.count;
    backtest->has_versions = options->versions != NULL;
    if (known->runs.count == 0) {
        diag_error(diags, NOWHERE, "no-history",
                   "the history lists runs, but not their jobs; \"ciplan fetch\" gets them");
        return NULL;
    }
    Replay *replay = replay_open(arena, project, known, options, diags);
    const Forecast *replayed = replay_forecast(arena, replay, NULL, NULL, diags);
    if (replayed == NULL) {
        return NULL;
    }
    backtest->replay = compare(arena, replay_observed(replay), replayed);
    backtest->pools = pool_uses(arena, replay, true);
    choose_split(arena, replay, backtest);
    if (backtest->newer_runs > 0) {
        backtest->forecast = test_forecast(arena, replay_facts(replay), options, backtest);
    }
    if (with_edits) {
        /* `diff` would have had the runs without jobs too. */
        Diagnostics unheard = {.arena = arena};
        Replay *whole = backtest->runs_without_jobs > 0
                            ? replay_open(arena, project, history, options, &unheard)
                            : replay;
        backtest->track_record = track_record_of(arena, whole, options->trials);
    }
    return backtest;
}
