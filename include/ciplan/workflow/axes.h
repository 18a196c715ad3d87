/* A leg's matrix values as text. */
#ifndef CIPLAN_WORKFLOW_AXES_H
#define CIPLAN_WORKFLOW_AXES_H

#include "ciplan/base/map.h"
#include "ciplan/expr/value.h"

typedef struct {
    const char *name; /* lower case; a caller's axes have a slash in front */
    const char *value;
} Axis;

typedef VEC(Axis) Axes;

/* Those of its caller's leg and its own (a Leg's `axes`, which may be NULL), sorted by name. */
Axes axes_merge(Arena *arena, const Axes *of_caller, const Value *own);
/* How many axes have the same value in both. */
size_t axes_shared(const Axes *a, const Axes *b);
/* NULL if there is no such axis. */
const char *axes_value(const Axes *axes, const char *name);

#endif
