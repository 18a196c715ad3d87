/* What a replay finds. Sums cover the history's whole span, and are means over the trials. */
#ifndef CIPLAN_REPLAY_FORECAST_H
#define CIPLAN_REPLAY_FORECAST_H

#include "ciplan/config/prices.h"
#include "ciplan/expr/condition.h"
#include "ciplan/history/history.h"
#include "ciplan/scenario/guess.h"
#include "ciplan/sim/cause.h"

/* A mean with its 90% range. All three are NAN where there is nothing to measure. */
typedef struct {
    double mean, low, high;
} Range;

static inline Range range_scaled(Range range, double factor)
{
    return (Range){range.mean * factor, (factor < 0 ? range.high : range.low) * factor,
                   (factor < 0 ? range.low : range.high) * factor};
}

typedef enum {
    METRIC_RUNS,
    METRIC_RUNNER_SECONDS,
    METRIC_BILLED_MINUTES, /* unpriced ones too */
    METRIC_UNPRICED_MINUTES,
    METRIC_COST_USD,
    METRIC_WAIT_P50_SECONDS,
    METRIC_WAIT_P90_SECONDS,
    METRIC_CANCELLED_RUNS,
    METRIC_LOST_RESULTS,
    METRIC_COUNT
} Metric;

/* From a commit's event to its last required check, or its last job. */
typedef struct {
    const char *event; /* "unknown" where the history does not say */
    Range wait_p50_seconds, wait_p90_seconds;
    double commits; /* that have a wait: none of their runs was cancelled */
    double jobs_per_commit;
    /* The mean critical path of a commit, which adds up to its mean wait: its longest job's time
     * on a runner, that of the jobs chained to it, and all the time between. */
    double work_seconds, needs_seconds, queue_seconds;
} EventWait;

typedef struct {
    Range metrics[METRIC_COUNT];
    VEC(EventWait) by_event; /* by name */
} Totals;

typedef enum { BASIS_OBSERVED, BASIS_ESTIMATED, BASIS_DEFAULT } Basis;

/* One leg, over all runs. */
typedef struct {
    const char *workflow; /* the path of the workflow that the run belongs to */
    const char *job;      /* id, or caller/callee */
    const char *name;
    const char *labels; /* joined by commas; NULL if unknown */
    Place place;        /* of the job's key, in the file that holds it */
    /* The same for one job, and for one leg, in every forecast of a Replay, whatever their names.
     */
    uint64_t job_key, leg_key;
    int recorded_leg; /* whose times it follows, among the Replay's facts; or NONE */
    Basis basis;
    bool is_guessed; /* its job is among the guesses */
    double executions, failures, cancellations;
    double timeouts;         /* executions that the timeout ended */
    double passes_timed_out; /* those of them that passed in the record */
    double runner_seconds, queue_seconds, billed_minutes, unpriced_minutes, cost_usd;
    double critical_share; /* of the commits it ran for, those where it was on the critical path */
    double critical_seconds; /* all its time on those paths, with the queueing before it */
    /* From the record, whatever the edit. */
    size_t recorded_passes, recorded_failures;
    double longest_pass_seconds;
} JobRow;

typedef struct {
    const char *labels; /* NULL if unknown */
    Price price;
    double executions, runner_seconds, queue_seconds, billed_minutes, cost_usd;
    int peak_jobs, recorded_peak_jobs; /* at once; the first in the first trial */
} RunnerRow;

typedef struct {
    double jobs, runs, billed_minutes, cost_usd;
} Cancellations;

typedef struct {
    const char *workflow; /* NULL if the run fits no workflow either */
    const char *name;
    double runner_seconds;
} Unmatched;

/* A job of the first trial. Times are seconds from its run's creation. */
typedef struct {
    int64_t run;
    int attempt;
    const char *workflow, *event, *job, *name, *labels;
    double ready, start, end; /* `start` is NAN if it reached no runner */
    Result result;
    Cause cause;
    const char *cancelled_by; /* the failed leg, the group, "timeout" or "a person"; or NULL */
    bool critical;
} TraceRow;

typedef VEC(TraceRow) Trace;

/* A changed label keeps the job's times, unless the history shows the speed of the new one. */
typedef struct {
    const char *workflow, *job, *from_labels, *to_labels;
    double before_cost_usd, cost_usd, cost_at_double_speed_usd;
    double
        break_even_speed; /* how many times as fast it must be to cost the same; NAN if unpriced */
    double speed_seen;    /* NAN unless the history has like steps on both */
} RunnerChange;

/* Something about an edited job that neither the files nor the history settle. */
typedef struct {
    const char *workflow, *job;
    Place place;
    GuessKind kind;
} GuessedJob;

typedef struct {
    Totals totals;
    double month_factor;  /* turns a sum into one for 30 days; NAN if the history is too short */
    double from, until;   /* the history's window; NAN if it has no dates */
    size_t recorded_runs; /* 0: the runs were made up, for lack of history */
    int trials;
    bool at_least;              /* some time or count has no upper estimate */
    double lower_bound_minutes; /* billed for such jobs, however few */
    size_t unjudged_runs;       /* that a changed trigger may or may not start */
    bool is_public;
    /* Machines that the settings price by the month. That is in the cost, but in no row. */
    int paid_machines;
    double machines_usd_per_month, machines_usd;
    VEC(JobRow) jobs;       /* in the order of the files; those that never ran too */
    VEC(RunnerRow) runners; /* dearest first */
    Cancellations cancelled[CAUSE_COUNT];
    VEC(Unmatched) unmatched;
    Strings without_history; /* paths of workflows that are left out */
    VEC(RunnerChange) runner_changes;
    VEC(GuessedJob) guesses;      /* of jobs that run, or might */
    VEC(GuessedJob) not_modelled; /* once a job whose steps changed, whether it runs or not */
    Strings new_variables;        /* that a label or a matrix rests on, and no run shows */
    /* Recorded runs that failed, and those of them in which no job that failed would now run. */
    size_t failed_runs;
    VEC(const RunRecord *) missed_runs;
    size_t undecided_runs; /* not among those: the failure cancelled legs that would still run */
    Strings missed_by;     /* the names of the jobs that caught those */
    Strings assumptions;   /* sentences */
    Trace trace;           /* if asked for */
    Trace typical_run;     /* a run with about the median wait of the headline event */
    VEC(double)
    waits; /* of the headline event's commits in the first trial, for a picture of their spread */
    const struct Samples *samples; /* each trial's figures, for forecast_delta */
    /* Only of the record: each commit that has a wait, by time. See record.h. */
    VEC(struct CommitWait) commit_waits;
} Forecast;

/* After minus before, trial by trial. Both must come from one Replay. Of an EventWait only the
 * ranges and `jobs_per_commit` are filled, for the events that both have. */
Totals forecast_delta(Arena *arena, const Forecast *before, const Forecast *after);
Strings forecast_guessed_jobs(Arena *arena, const Forecast *forecast, GuessKind kind);
double forecast_unmatched_seconds(const Forecast *forecast);
/* NULL if the event is not among them. */
const EventWait *totals_find_event(const Totals *totals, const char *event);
/* The event that people wait for most: pull_request if it has a wait, else the commonest. */
const EventWait *totals_headline(const Totals *totals);

#endif
