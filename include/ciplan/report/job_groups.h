/* A forecast's jobs as rows for people: a matrix is one row, and the largest come first. */
#ifndef CIPLAN_REPORT_JOB_GROUPS_H
#define CIPLAN_REPORT_JOB_GROUPS_H

#include "ciplan/replay/forecast.h"

typedef struct {
    uint64_t key;         /* the same for this row in another forecast, whatever its name there */
    const char *workflow; /* its file's name */
    const char *job;
    const char *label; /* "lint", "test (9 legs)" */
    size_t legs, estimated_legs, default_legs;
    double executions, runner_seconds, billed_minutes, unpriced_minutes, cost_usd;
    double critical_share, critical_seconds;
    double weight; /* its cost; its minutes, if the forecast has some without a price */
} JobGroup;

typedef struct {
    VEC(JobGroup) rows; /* heaviest first; only jobs that ran */
    double weight;
    bool by_minutes;
    bool several_workflows;
} JobGroups;

/* With `legs`, nothing is folded. */
JobGroups job_groups_of(Arena *arena, const Forecast *forecast, bool legs);
/* By their names, for rows that are otherwise equal. */
int job_groups_order(const JobGroup *a, const JobGroup *b);
/* The rows from `first` on, as one. */
JobGroup job_groups_rest(Arena *arena, const JobGroups *groups, size_t first);
/* "estimated", "2 legs guessed"; "" if all its times were recorded. */
const char *job_group_caveat(Arena *arena, const JobGroup *group);

/* A row of two forecasts. A side that lacks it is all zeros. */
typedef struct {
    const char *workflow, *label;
    JobGroup before, after;
} JobPair;

typedef struct {
    VEC(JobPair) rows; /* by the size of the change, then by weight */
    bool by_minutes;   /* what `weight` is, on both sides */
    bool several_workflows;
} JobPairs;

JobPairs job_pairs_of(Arena *arena, const Forecast *before, const Forecast *after, bool legs);

#endif
