/* What the edited workflows ask of the runners, as far as the files alone show: the jobs for each
 * kind of event, the price of their runners, and how often a schedule fires. It holds no times, so
 * it stands where there is no history. Pairs are indexed by DEMAND_BEFORE and DEMAND_AFTER. */
#ifndef CIPLAN_REVIEW_DEMAND_H
#define CIPLAN_REVIEW_DEMAND_H

#include "ciplan/review/compare.h"

enum { DEMAND_BEFORE, DEMAND_AFTER, DEMAND_SIDES };

typedef struct {
    size_t count;
    size_t conditional; /* of these: only a run can tell whether they start */
    size_t open;        /* of these: each stands for legs or called jobs that only a run can list */
} JobCount;

typedef struct {
    const char *labels;    /* joined by commas; NULL if only a run can tell */
    double usd_per_minute; /* NAN: no price */
    JobCount jobs[DEMAND_SIDES];
} RunnerDemand;

typedef struct {
    const char *name; /* "pull requests", "pushes to main" */
    JobCount jobs[DEMAND_SIDES];
    VEC(RunnerDemand) runners;
} EventDemand;

typedef struct {
    const char *workflow;
    double runs_per_month[DEMAND_SIDES];
} ScheduleDemand;

/* Only what the edit changes. */
typedef struct Demand {
    VEC(EventDemand) events;
    VEC(ScheduleDemand) schedules;
} Demand;

/* After find_given_up, whose coverage it counts. */
const Demand *demand_compare(const Reviewer *reviewer);

static inline bool job_counts_equal(JobCount a, JobCount b)
{
    return a.count == b.count && a.conditional == b.conditional && a.open == b.open;
}

#endif
