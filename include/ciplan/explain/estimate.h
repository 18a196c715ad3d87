/* Times for legs that were never seen to pass. */
#ifndef CIPLAN_EXPLAIN_ESTIMATE_H
#define CIPLAN_EXPLAIN_ESTIMATE_H

#include "ciplan/explain/facts.h"

enum { DEFAULT_JOB_SECONDS = 300, BRIEF_SECONDS = 10 };

bool step_filters_paths(const Step *step);
/* It only sums up its needs, or only looks at which paths changed. */
bool job_is_brief(const Job *job);

/* The effect of each axis value on a job's times, as factors. */
typedef struct AxisEffects AxisEffects;

/* NULL if none of these legs of one job was seen to pass. */
const AxisEffects *effects_fit(Arena *arena, const Facts *facts, const Indexes *legs);

/* From the metrics exports, else from the siblings (`effects` may be NULL), else the default.
 * `job` may be NULL. */
Estimate estimate_leg(const Facts *facts, const AxisEffects *effects, const char *workflow,
                      const Job *job, const char *name, const Axes *axes);

#endif
