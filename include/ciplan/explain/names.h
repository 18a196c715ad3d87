/* Finds the legs of a plan that a recorded name can belong to: the only key that records have. */
#ifndef CIPLAN_EXPLAIN_NAMES_H
#define CIPLAN_EXPLAIN_NAMES_H

#include "ciplan/plan/plan.h"

typedef struct LegNames LegNames;

typedef struct {
    Indexes legs; /* equally good fits, in the plan's order */
    Indexes jobs; /* that leave this name when they do not run */
    bool exact;   /* no pattern was needed */
} NameFit;

LegNames *names_create(Arena *arena, const Plan *plan);
const NameFit *names_fit(LegNames *names, const char *recorded);
/* The same, were the matrices to have had other values. Shards are left out: under another count
 * each did other work. */
const NameFit *names_fit_other_values(LegNames *names, const char *recorded);

#endif
