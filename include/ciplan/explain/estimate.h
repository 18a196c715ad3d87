/* Times for legs that were never seen to pass. */
#ifndef CIPLAN_EXPLAIN_ESTIMATE_H
#define CIPLAN_EXPLAIN_ESTIMATE_H

#include "ciplan/explain/facts.h"

enum { DEFAULT_JOB_SECONDS = 300 };

/* The effect of each axis value on a job's times, as factors. */
typedef struct AxisEffects AxisEffects;

/* NULL if none of these legs of one job was seen to pass. */
const AxisEffects *effects_fit(Arena *arena, const Facts *facts, const Indexes *legs);

/* From the metrics exports, else from the siblings (`effects` may be NULL), else the default. */
Estimate estimate_leg(const Facts *facts, const AxisEffects *effects, const char *workflow,
                      const char *name, const Axes *axes);

#endif
