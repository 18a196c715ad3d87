/* The steps from a scenario to its forecast, in their order. */
#ifndef CIPLAN_REPLAY_STAGES_H
#define CIPLAN_REPLAY_STAGES_H

#include "ciplan/draw/draw.h"
#include "ciplan/replay/tally.h"

typedef void (*RunEnded)(void *state, const SimRun *run);

/* shard_history.c: adds a version to `other_shapes` for each other number of shards that runs show.
 */
void shard_counts_recorded(Arena *arena, const Facts *facts, FactsOptions *options);

/* simulator.c: plays trials of a scenario, or its record. It belongs to one thread. */
typedef struct Simulator Simulator;

Simulator *simulator_create(Arena *arena, const Scenario *scenario, uint64_t seed);
void simulator_play(Simulator *simulator, int trial, RunEnded ended, void *state);

/* record.c: hands over each recorded attempt as if it had been simulated. */
void record_play(const Scenario *scenario, RunEnded ended, void *state);

typedef struct {
    Arena *arena;
    const Ledger *ledger;
    Samples *samples;
    Sums sums;
    int *peaks; /* by runner */
    Forecast *forecast;
} Replayed;

/* first_trial.c: watches the first trial. Finishing needs the totals, and frees it. */
typedef struct FirstTrial FirstTrial;

FirstTrial *first_trial_begin(Replayed *replayed);
void first_trial_look(FirstTrial *first_trial, const SimRun *run);
void first_trial_finish(FirstTrial *first_trial);

/* trials.c: fills the samples and the sums. */
void trials_run(Replayed *replayed, int trials, FirstTrial *first_trial);

/* trace.c */
void trace_add_run(Arena *arena, Trace *trace, const Scenario *scenario, const SimRun *run);

/* totals.c */
void totals_fill(const Replayed *replayed);

/* rows.c: by job, runner and cause, and what was left out. */
void rows_fill(const Replayed *replayed);
/* Those that can matter: of a job that never runs, only the one about its condition. */
unsigned replayed_guesses(const Replayed *replayed, const ScenarioJob *job);

/* assumptions.c */
void assumptions_fill(const Replayed *replayed);

/* A sum's mean over the trials. */
static inline double replayed_mean(const Replayed *replayed, uint64_t sum)
{
    return (double)sum / (double)replayed->samples->trials;
}

#endif
