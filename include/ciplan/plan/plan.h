/* A workflow's jobs for one kind of event, as flat arrays that all trials share.
 *
 * The run itself is job 0 with leg 0, a call around the workflow's jobs, so that a workflow's
 * concurrency and cancellation are those of any call. A call out of reach holds one elastic job. */
#ifndef CIPLAN_PLAN_PLAN_H
#define CIPLAN_PLAN_PLAN_H

#include "ciplan/workflow/axes.h"
#include "ciplan/workflow/leg_steps.h"

typedef VEC(int) Indexes;

enum { CLAIMS_PER_LEG = 2 }; /* the job's own concurrency, then its called workflow's */

typedef struct {
    int job;
    bool is_call;
    Indexes children;           /* a call's jobs, in file order */
    int claims[CLAIMS_PER_LEG]; /* indexes into the run's claims, or NONE */
    float timeout_seconds;      /* 0: the runner's own limit */
    Truth continue_on_error;

    uint64_t key; /* of its job ids and axis values, whatever their order in the file */
    const char *name, *shown_name, *other_name; /* as in Leg */
    const char *labels;                         /* joined by commas; NULL if not known */
    const Leg *expanded;                        /* NULL for leg 0, and in a call out of reach */
    Axes axes;                                  /* sorted by name */
} PlanLeg;

typedef struct {
    int caller; /* a leg; NONE for job 0 */
    int first_leg, leg_count;
    Indexes needs, dependents;
    Condition condition;
    int max_parallel; /* 0: unlimited */
    bool fail_fast;
    /* Its legs are name patterns, and each run has as many of them as its history shows. */
    bool elastic;
    /* It lies in a call whose shape is unknown. It then has no needs and no condition, and starts
     * when its record did. */
    bool detached;

    uint64_t key;
    const char *path, *skipped_name;
    const Job *job; /* NULL for job 0 */
    const ExpandedJob *expanded;
    const Workflow *file; /* that holds `job` */
} PlanJob;

typedef struct {
    VEC(PlanJob) jobs;
    VEC(PlanLeg) legs;
    uint64_t hash; /* plans of one workflow that hash alike are interchangeable */
} Plan;

/* Group names differ by branch where plans do not, so they stand apart. Claim 0 is the workflow's.
 */
typedef VEC(Concurrency) Concurrencies;

/* The plan refers to the expansion's strings and lives no longer than it. */
Plan *plan_compile(Arena *arena, const Expansion *expansion, Concurrencies *claims);

/* None for the leg of a call out of reach. */
LegSteps plan_leg_steps(Arena *arena, const Plan *plan, const PlanLeg *leg);
/* By leg. Two with one key do the same work on the same runner, whatever they are called. */
const uint64_t *plan_work_keys(Arena *arena, const Plan *plan);

#endif
