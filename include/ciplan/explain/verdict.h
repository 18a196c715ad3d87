/* What one record says, once it is known when the job was ready and what may have cancelled it. */
#ifndef CIPLAN_EXPLAIN_VERDICT_H
#define CIPLAN_EXPLAIN_VERDICT_H

#include "ciplan/explain/explain.h"

/* When each kind of cancellation reached a job; INFINITY if it did not. */
typedef struct {
    double at[CAUSE_COUNT];
} Cuts;

Cuts cuts_none(void);
Cuts cuts_with(Cuts cuts, Cause cause, double at);
double cuts_earliest(const Cuts *cuts);

/* For a cancelled record: the earliest cancellation that can have ended it, or CAUSE_NONE. */
Cause verdict_cause(const Fact *fact, const PlanLeg *leg, const Cuts *cuts, double *at);

typedef struct {
    const PlanJob *job;
    const PlanLeg *leg;
    double ready;
    Cuts cuts;
    bool held_by_siblings; /* under max-parallel */
    bool after_breakage;   /* a job before it failed or was cancelled, and that would fail it */
} Circumstances;

/* Sets the fact's state, cause, bounds and delays. It may be called again. */
void verdict_apply(Fact *fact, const Arrival *arrival, const Circumstances *around);

#endif
