/* How long runs and commits wait in one trial, and for which jobs. */
#ifndef CIPLAN_REPLAY_WAITS_H
#define CIPLAN_REPLAY_WAITS_H

#include "ciplan/replay/tally.h"

/* The job that a commit waits for last, so far. */
typedef struct {
    double end, work_seconds, needs_seconds;
    size_t path_from, path_count; /* in Waits.paths */
    size_t run;                   /* of the scenario: the one that the path lies in */
    int jobs;
    bool is_required, cancelled;
} CommitState;

typedef struct {
    int scenario_leg;
    int work;      /* its place in its run */
    float seconds; /* from the end of the step before */
} PathStep;

typedef struct {
    Arena *arena;
    const Ledger *ledger;
    CommitState *commits;
    VEC(PathStep) paths;
    Numbers of_runs;
    Numbers *of_events;
} Waits;

Waits waits_create(Arena *arena, const Ledger *ledger);
/* NAN if the run has no wait: it is a re-run, was cancelled, or ran nothing. */
double run_wait(const Ledger *ledger, const SimRun *run);
/* For a reported first attempt. */
void waits_add_run(Waits *waits, const SimRun *run);
/* NAN if the commit has no wait. */
double waits_of_commit(const Waits *waits, size_t commit);
/* Writes the waits among a trial's figures, and makes ready for the next. */
void waits_end_trial(Waits *waits, Sums *sums, double *figures);

#endif
