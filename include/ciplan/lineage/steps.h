/* Which step is which. Pairing has two rounds, so that a step which stands unchanged in another job
 * can be set aside between them, and is not taken for one that was rewritten. */
#ifndef CIPLAN_LINEAGE_STEPS_H
#define CIPLAN_LINEAGE_STEPS_H

#include "ciplan/lineage/likeness.h"

/* In `former`, for a step that is accounted for in another job. */
enum { ELSEWHERE = -2 };

typedef struct {
    const LegSteps *before, *after;
    int *former; /* by step after: its index before, or NONE */
    bool *taken; /* by step before */
} StepPairs;

/* Pairs the steps that do the same, in their order. */
StepPairs steps_pair_same(Arena *arena, const LegSteps *before, const LegSteps *after);
/* Of the rest, pairs those that are alike enough to be one step, rewritten. */
void steps_pair_alike(Arena *arena, StepPairs *pairs);

/* From 0 to 1, by what they do; 1 only if that is the same. */
double step_likeness(Arena *arena, const LegStep *a, const LegStep *b);
static const double ALIKE_ENOUGH = 0.5;

#endif
