/* Finds the legs of a plan that a recorded name can belong to: the only key that records have. */
#ifndef CIPLAN_MODEL_NAMES_H
#define CIPLAN_MODEL_NAMES_H

#include "ciplan/plan/plan.h"

typedef struct Names Names;

typedef struct {
    Indexes legs; /* equally good fits, in the plan's order */
    Indexes jobs; /* that leave this name when they do not run */
    bool exact;   /* no pattern was needed */
} NameFit;

Names *names_create(Arena *arena, const Plan *plan);
const NameFit *names_fit(Names *names, const char *recorded);

#endif
