/* The machines that a history shows, and the pools that they form. docs/machines.md has the rules.
 * Runners are the caller's numbers for the distinct runs-on labels. */
#ifndef CIPLAN_POOLS_POOLS_H
#define CIPLAN_POOLS_POOLS_H

#include "ciplan/base/map.h"
#include "ciplan/plan/plan.h"

#include <math.h>

typedef struct {
    double from, until;
} Period;

typedef VEC(Period) Periods;

typedef struct {
    Strings labels; /* of the jobs that it ran, in lower case */
    int pool;
    double joined, left; /* infinite if it was there from the start, or to the end */
    Periods absences;    /* in which it took no job of ours */
    /* A place for runners that help out with one job each. It takes work, but is not counted. */
    bool is_guest;
} Machine;

typedef struct {
    Indexes runners;
    Strings labels;   /* those of the most machines first */
    const char *name; /* the first few of them */
    /* Its runners come and go, but no more than so many ran at once: each machine is such a slot.
     */
    bool is_ceiling;
    int first_machine, machine_count;         /* those that left too */
    int guest_count;                          /* among them */
    float pickup_seconds, changeover_seconds; /* as in FleetRunner */
    double mean_queue_seconds;
    /* Of the time in which a machine had work to do, the share in which it did none. */
    double away_share;
} Pool;

typedef struct {
    VEC(Pool) list;
    VEC(Machine) machines;
    Index machines_by_name;
    Indexes of_runner; /* NONE: its jobs keep their recorded delays */
    bool *has_names;   /* by runner: some record says which runner took the job */
} Pools;

typedef struct {
    const char *labels; /* joined by commas; NULL if not known */
    uint64_t kind_key;  /* runners with one key stand under one ceiling */
    bool is_hosted;     /* so no name is a machine's */
    bool is_standard;   /* GitHub caps these together */
    bool is_capped;     /* by the settings, so no ceiling is looked for */
} PoolRunner;

typedef enum {
    POOL_JOB_REPLAYED,
    POOL_JOB_LEFT_OUT,  /* it took a machine, but no replay will have it */
    POOL_JOB_UNSTARTED, /* cancelled in the queue, at `start` */
    POOL_JOB_UNSEEN     /* a run without its jobs, which may have used the runner meanwhile */
} PoolJobKind;

typedef struct {
    double queued; /* NAN if that is not known */
    double start, end;
    int runner;
    uint32_t name; /* of its machine; 0 if it is not known */
    PoolJobKind kind;
} PoolJob;

typedef VEC(PoolRunner) PoolRunners;
typedef VEC(PoolJob) PoolJobs;

/* Sorts the jobs. Cost: O(n log n) for n jobs, times the runners that one machine serves. */
Pools pools_learn(Arena *arena, const PoolRunners *runners, PoolJobs *jobs);

/* The first pool with a machine for such jobs; NONE if there is none. */
int pools_find(const Pools *pools, const char *labels);

void machine_add_labels(Arena *arena, Machine *machine, const char *labels);
/* Whether it has every label. "self-hosted" goes without saying, beside another label. */
bool machine_fits(const Machine *machine, const char *labels);
/* The same for what a setting or --capacity names, where * is a wildcard. */
bool machine_carries(const Machine *machine, const char *pattern);

static inline bool machine_is_current(const Machine *machine)
{
    return isinf(machine->left) && !machine->is_guest;
}

/* Sets the labels and the name of a pool whose machines are in place. */
void pool_name(Arena *arena, const Pools *pools, Pool *pool);

int pool_current_machines(const Pools *pools, const Pool *pool);
/* How many machines carry the label at the history's end. */
int pools_count_carrying(const Pools *pools, const char *pattern);

#endif
