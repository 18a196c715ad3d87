/* Fills in, once a trial, what the facts leave open. A draw's key is made of the seed, the trial,
 * the run and attempt, the leg and the purpose, so it does not depend on what else is simulated. */
#ifndef CIPLAN_MODEL_DRAW_H
#define CIPLAN_MODEL_DRAW_H

#include "ciplan/model/scenario.h"

typedef struct {
    int trial; /* from 1; what follows is stale if this is not the drawer's */
    double *cumulative;
} Weights;

typedef struct {
    int trial;
    double value;
} TrialValue;

/* Belongs to one thread. */
typedef struct {
    Arena *arena;
    const Scenario *scenario;
    uint64_t seed, key;
    int trial;
    Weights *weights;   /* three for each Peers */
    TrialValue *shares; /* by family */
} Drawer;

Drawer drawer_create(Arena *arena, const Scenario *scenario, uint64_t seed);
/* `trial` counts from 0. */
void drawer_begin_trial(Drawer *drawer, int trial);
void draw_run(Drawer *drawer, SimRun *run);

#endif
