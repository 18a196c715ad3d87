/* How each pool was used, as recorded. Workflows share machines, so all of them count. */
#ifndef CIPLAN_RECORDED_POOL_USE_H
#define CIPLAN_RECORDED_POOL_USE_H

#include "ciplan/replay/record.h"

enum { DAY_HOURS = 24, WEEK_HOURS = 7 * DAY_HOURS };

/* What one runs-on, one job or the whole pool took. */
typedef struct {
    const char *workflow, *name; /* a job's, or NULL and the labels */
    int machines;                /* at the history's end; 0 for a job */
    double jobs, runner_seconds;
    Numbers queues; /* sorted */
} PoolShare;

typedef VEC(PoolShare) PoolShares;

typedef struct {
    const Pool *pool;
    PoolShare whole;
    PoolShares by_runner, by_job; /* the heaviest first */
    double busy_share;            /* of the machines' time */
    double load[WEEK_HOURS]; /* the same from Monday 00:00 UTC on; NAN for an hour never seen */
    bool is_sampled;         /* some runs have no jobs, so it was busier */
    double usd_per_month;    /* 0 unless the settings price its machines */
    double modelled_queue_seconds; /* NAN unless it was asked for */
    bool fits_poorly;
} PoolUse;

typedef VEC(PoolUse) PoolUses;

/* Of the pools that a reported run used, the busiest first. */
PoolUses pool_uses(Arena *arena, Replay *replay, bool with_fit);

#endif
