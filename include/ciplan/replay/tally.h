/* Counts the runs of trials as they end. Every sum is a whole number, so that it is the same in any
 * order, and so on any number of threads. */
#ifndef CIPLAN_REPLAY_TALLY_H
#define CIPLAN_REPLAY_TALLY_H

#include "ciplan/replay/ledger.h"

enum { MILLISECONDS = 1000 };

static inline uint64_t whole_milliseconds(double seconds)
{
    return (uint64_t)(seconds * MILLISECONDS + 0.5);
}

/* Each of the four kinds of sum holds only uint64_t, so that they all add up as one array. */
typedef struct {
    uint64_t executions, runner_ms, queue_ms, billed_seconds, unpriced_seconds, cost;
} Usage;

typedef struct {
    Usage usage;
    uint64_t failures, cancellations, timeouts, passes_timed_out;
    uint64_t guesses;             /* executions that went past what is known of them */
    uint64_t lower_bound_seconds; /* billed for those that have no upper estimate */
    uint64_t awaited, critical, critical_ms;
    uint64_t cost_on_old_runner, cost_at_double_speed;
} LegSums;

typedef struct {
    Usage usage;
    uint64_t jobs, runs;
} CauseSums;

typedef struct {
    uint64_t commits, jobs, work_ms, needs_ms, wait_ms;
} EventSums;

typedef struct {
    uint64_t *all;
    size_t count;
    LegSums *legs;
    Usage *runners;
    CauseSums *causes;
    EventSums *events;
} Sums;

Sums sums_create(Arena *arena, const Ledger *ledger);
void sums_add(Sums *into, const Sums *from);

typedef enum { RUN_MINUTES, RUN_COST, RUN_WAIT, RUN_MEASURE_COUNT } RunMeasure;

enum { KEPT_TRIALS = 4 };

/* Each trial's figures: the metrics, then the median and p90 wait of each event. */
typedef struct Samples {
    Strings events;
    size_t trials;       /* 1 if nothing was drawn, since all would be alike */
    size_t doubt_trials; /* they follow the others, and only widen the ranges */
    double *figures;
    /* For the first KEPT_TRIALS, each reported run's own. A re-run counts with the run before it.
     */
    float *by_run[RUN_MEASURE_COUNT];
    Numbers run_times;
} Samples;

static inline double *samples_of_trial(const Samples *samples, size_t trial)
{
    return samples->figures + trial * (METRIC_COUNT + 2 * samples->events.count);
}

/* Belongs to one thread. */
typedef struct Tally Tally;

Tally *tally_create(Arena *arena, const Ledger *ledger);
/* `samples` may be NULL, for a trial whose runs are not kept. */
void tally_begin_trial(Tally *tally, Samples *samples, size_t trial);
void tally_run(Tally *tally, const SimRun *run);
/* Writes the trial's figures, and makes ready for the next. True if a guess mattered. */
bool tally_end_trial(Tally *tally, double *figures);
const Sums *tally_sums(const Tally *tally);

/* What cancelled the whole run, or any of its jobs for a newer run; NULL if nothing did. */
const Work *run_cancellation(const SimRun *run);

#endif
