/* Machines as the event loop sees them: which jobs each fits, and when it takes none. */
#ifndef CIPLAN_SIM_FLEET_H
#define CIPLAN_SIM_FLEET_H

#include "ciplan/base/arena.h"

enum { MACHINES_PER_WORD = 64 };

/* A set of machines is an array of words, with a bit for each. */
static inline uint64_t machine_bit(int machine)
{
    return (uint64_t)1 << (unsigned)(machine % MACHINES_PER_WORD);
}

static inline bool machines_hold(const uint64_t *set, int machine)
{
    return (set[machine / MACHINES_PER_WORD] & machine_bit(machine)) != 0;
}

typedef struct {
    const uint64_t *machines; /* NULL: its jobs need none of them */
    float pickup_seconds;     /* from a job's queueing to its start, on an idle machine */
    float changeover_seconds; /* from one job's end to the next one's start */
} FleetRunner;

/* A machine goes away or comes back. Absences may overlap; one ends no job that has started. */
typedef struct {
    double at;
    int machine;
    int absences; /* +1 or -1 */
} FleetChange;

/* Each runner's machines must include one that is not away for good. */
typedef struct {
    int machine_count, word_count;
    int learned_count;        /* those after them are added ones */
    FleetRunner *runners;     /* as the world's */
    VEC(FleetChange) changes; /* by time */
} SimFleet;

#endif
