/* An edit adds to the recorded queue what it changes in the modelled one. So on a history with
 * pools, a trial of an edit is played three times with the same draws: the runs as they were, on
 * the learned machines; the edit, on the machines that it has; and the edit with the queues that
 * follow. */
#ifndef CIPLAN_REPLAY_QUEUES_H
#define CIPLAN_REPLAY_QUEUES_H

#include "ciplan/draw/draw.h"
#include "ciplan/replay/replay.h"

/* How well the machines alone explain a pool's queue. */
typedef struct {
    double modelled_queue_seconds; /* the mean */
    double scale;                  /* the recorded one, over that */
    double unexplained_share;      /* of the recorded queue; 0 if the model has as much or more */
    bool is_poor, is_often_away;
    double doubt; /* a change may be this many times as large or small */
} PoolFit;

/* Found once for a Replay, and shared by all threads. */
typedef struct {
    const Scenario *as_run; /* each run under the workflows that it ran */
    const Fleet *learned;
    Index runs_by_key; /* of `as_run` */
    PoolFit *fits;     /* by pool */
} QueueModel;

const QueueModel *queue_model_create(Arena *arena, const Facts *facts, uint64_t seed);
const QueueModel *replay_queue_model(Replay *replay);

/* What the first trial did to a pool's queue. */
typedef struct {
    bool changed;
    size_t jobs, expired_jobs; /* the second: newly queued for longer than GitHub allows */
} PoolChange;

/* A scenario's link to the model. */
typedef struct QueueEdit {
    const QueueModel *model;
    bool is_edited;      /* else it only has runs whose jobs are drawn */
    PoolChange *changes; /* by pool */
} QueueEdit;

/* Gives the scenario a QueueEdit, unless its queues are plainly as recorded. `suppose` may be NULL.
 */
void queues_attach(Arena *arena, Replay *replay, Scenario *scenario, const Suppositions *suppose);

/* Belongs to one thread. */
typedef struct Queues Queues;

Queues *queues_create(Arena *arena, const Scenario *edited, uint64_t seed);
/* Plays both sides on their machines, with the draws of the trial of that number. */
void queues_model_trial(Queues *queues, int trial);
/* Gives the jobs of a run that was just drawn their queues. */
void queues_apply(const Queues *queues, SimRun *run);

#endif
