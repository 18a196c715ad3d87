/* Fills in, once a trial, what the facts leave open. A draw's key is made of the seed, the trial,
 * the run and attempt, the leg and the purpose, so it does not depend on what else is simulated. */
#ifndef CIPLAN_DRAW_DRAW_H
#define CIPLAN_DRAW_DRAW_H

#include "ciplan/scenario/scenario.h"

typedef struct {
    int trial; /* from 1; what follows is stale if this is not the trial's */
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
    bool doubts;        /* it takes other readings than the likely ones, to widen the range */
    Weights *weights;   /* three for each Peers */
    TrialValue *shares; /* by job */
} TrialDraws;

TrialDraws trial_draws_create(Arena *arena, const Scenario *scenario, uint64_t seed);
/* `number` counts from 0. One below that, -1 - N, is trial N again with doubts. */
void trial_draws_begin(TrialDraws *trial, int number);
void draw_run(TrialDraws *trial, SimRun *run);

#endif
