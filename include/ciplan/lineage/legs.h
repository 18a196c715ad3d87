/* Which leg of a job is which after an edit of its matrix. */
#ifndef CIPLAN_LINEAGE_LEGS_H
#define CIPLAN_LINEAGE_LEGS_H

#include "ciplan/workflow/axes.h"

typedef VEC(Axes) AxesList;

/* Equal for legs with the same values, whatever their axes are called. */
uint64_t axes_values_key(const Axes *axes);

/* For each leg after, the index of the leg that it was, or NONE; no leg is given twice. Legs with
 * the same values go first, then one that is new takes the place of the likest that is gone. */
int *legs_pair(Arena *arena, const AxesList *before, const AxesList *after);

#endif
