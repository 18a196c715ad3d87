/* The learned machines as one scenario has them: with its runners, and resized. */
#ifndef CIPLAN_POOLS_FLEET_H
#define CIPLAN_POOLS_FLEET_H

#include "ciplan/config/settings.h"
#include "ciplan/pools/pools.h"
#include "ciplan/sim/fleet.h"

typedef struct {
    Machine machine;
    int copies;      /* how many machines it stands for in a count */
    bool is_removed; /* it takes only the jobs that no other machine fits */
} FleetMachine;

/* What a runner's jobs ask of a machine. */
typedef struct {
    const char *labels;
    int pool; /* NONE if they need none */
} FleetUse;

typedef VEC(FleetUse) FleetUses;

typedef struct Fleet {
    VEC(FleetMachine) machines; /* the learned ones keep their numbers */
    FleetUses uses;             /* by runner */
    bool is_resized;
    SimFleet sim;
} Fleet;

/* Each capacity makes so many machines carry its label, if any does. An earlier one wins. */
Fleet *fleet_build(Arena *arena, const Pools *pools, FleetUses uses,
                   const RunnerSettings *capacities);

#endif
