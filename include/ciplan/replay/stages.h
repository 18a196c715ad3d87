/* The steps from a scenario to its forecast, in their order. */
#ifndef CIPLAN_REPLAY_STAGES_H
#define CIPLAN_REPLAY_STAGES_H

#include "ciplan/model/draw.h"
#include "ciplan/replay/tally.h"

typedef void (*RunEnded)(void *state, const SimRun *run);

/* shard_history.c: the facts' project, with the numbers of shards that most of its runs had. */
const Project *project_as_recorded(Arena *arena, const Facts *facts, Diagnostics *diags);

/* player.c: plays trials of a scenario, or its record. It belongs to one thread. */
typedef struct Player Player;

Player *player_create(Arena *arena, const Scenario *scenario, uint64_t seed);
void player_play(Player *player, int trial, RunEnded ended, void *state);

/* record.c: hands over each recorded attempt as if it had been simulated. */
void record_play(const Scenario *scenario, RunEnded ended, void *state);

typedef struct {
    Arena *arena;
    const Ledger *ledger;
    Samples *samples;
    Sums sums;
    int *peaks; /* by runner */
    Forecast *forecast;
} Outcome;

/* closeup.c: watches the first trial. Finishing needs the totals, and frees it. */
typedef struct Closeup Closeup;

Closeup *closeup_begin(Outcome *outcome);
void closeup_look(Closeup *closeup, const SimRun *run);
void closeup_finish(Closeup *closeup);

/* trials.c: fills the samples and the sums. */
void trials_run(Outcome *outcome, int trials, Closeup *closeup);

/* trace.c */
void trace_add_run(Arena *arena, Trace *trace, const Scenario *scenario, const SimRun *run);

/* totals.c */
void totals_fill(const Outcome *outcome);

/* rows.c: by job, runner and cause, and what was left out. */
void rows_fill(const Outcome *outcome);

/* assumptions.c */
void assumptions_fill(const Outcome *outcome);

/* A sum's mean over the trials. */
static inline double outcome_mean(const Outcome *outcome, uint64_t sum)
{
    return (double)sum / (double)outcome->samples->trials;
}

#endif
