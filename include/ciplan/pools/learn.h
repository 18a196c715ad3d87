/* What the steps of pools_learn share. Every list of jobs here is in the order of their starts. */
#ifndef CIPLAN_POOLS_LEARN_H
#define CIPLAN_POOLS_LEARN_H

#include "ciplan/pools/pools.h"
#include "ciplan/stats/random.h"

/* A wait, or a machine's idling, says nothing unless it is this much longer than is usual. */
enum { TELLING_SECONDS = 60 };
/* Times are whole seconds from several clocks, so one job may seem to outlast the next's start. */
enum { OVERLAP_SECONDS = 2 };

typedef VEC(const PoolJob *) JobList;

static inline bool pool_job_ran(const PoolJob *job)
{
    return job->kind == POOL_JOB_REPLAYED || job->kind == POOL_JOB_LEFT_OUT;
}

/* How soon jobs started, by whether their machine was free when they were queued. */
typedef struct {
    Numbers pickups, changeovers;
} Starts;

/* starts.c */
void starts_add(Arena *arena, Starts *starts, const PoolJob *job, double freed_at);
/* Sets the pool's pickup and changeover. */
void starts_settle(Starts *starts, Pool *pool);

/* ceiling.c: the most jobs that ran at once, and whether jobs waited for one of those slots. If so,
 * it sets the pool's pickup and changeover. */
typedef struct {
    int peak;
    bool is_ceiling;
} Ceiling;

Ceiling ceiling_find(Arena *scratch, const JobList *jobs, Pool *pool);

/* absences.c: fills in when each machine was there, and the pool's `away_share`. `ran` has the jobs
 * of each machine, and `jobs` all those of the pool's runners. */
void absences_learn(Arena *arena, Arena *scratch, Pool *pool, Machine *machines, const JobList *ran,
                    const JobList *jobs);

#endif
