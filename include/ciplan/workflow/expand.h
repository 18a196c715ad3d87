/* The jobs that GitHub would create from a workflow, for given contexts. */
#ifndef CIPLAN_WORKFLOW_EXPAND_H
#define CIPLAN_WORKFLOW_EXPAND_H

#include "ciplan/expr/condition.h"
#include "ciplan/workflow/traits.h"

typedef struct {
    const char *group; /* NULL: none. May hold UNKNOWN_PART. */
    Truth cancel_in_progress;
    bool queue_max;
    Place place;
} Concurrency;

typedef struct ExpandedJob ExpandedJob;
typedef VEC(ExpandedJob) ExpandedJobs;

/* One combination of a job's matrix, or the job itself if it has none. */
typedef struct {
    /* The display name with its callers' names in front. It holds UNKNOWN_PART where it rests on
     * something unknown, so that it can serve as a pattern for recorded names. */
    const char *name;
    const char *shown_name; /* for people: unknown parts stand as they are written */
    const char *other_name; /* with a suffix or a cut that GitHub may make, or NULL */
    const Value *matrix;    /* an object; NULL without a matrix, or if that is unknown */
    const Value *axes;      /* the part of `matrix` that the default name lists; NULL likewise */
    Strings runs_on;        /* labels, and `group:NAME`; may hold UNKNOWN_PART */
    double timeout_minutes; /* 0: not set. NAN: unknown. */
    Truth continue_on_error;
    Concurrency concurrency;
    Concurrency callee_concurrency; /* the called workflow's own */
    ExpandedJobs callee_jobs;       /* empty unless it calls a workflow within reach */
    Strings unresolved;             /* the paths that its name, matrix or labels rest on */
} Leg;

struct ExpandedJob {
    const Job *job;
    const Workflow *workflow; /* the file that holds `job` */
    const char *path;         /* id, or caller/callee */
    /* The one record that it leaves when skipped, with its callers' names in front. */
    const char *skipped_name;
    VEC(size_t) needs; /* indexes into the list that holds this job, in the order of job->needs */
    const Value *contexts; /* github, inputs and vars, as it sees them */
    Condition condition;
    bool has_matrix;
    /* Its legs cannot be listed. It then has one, evaluated with an unknown `matrix`. A matrix that
     * is known to come out empty has none. */
    bool matrix_unknown;
    Truth fail_fast;
    int max_parallel; /* 0: unlimited or unknown */
    VEC(Leg) legs;
};

typedef struct {
    ExpandedJobs jobs;
    bool read_watched; /* the jobs rest on a watched value */
} Expansion;

/* `contexts` comes from event_contexts. False if the workflow is broken or past a limit. A fault
 * that GitHub would meet only in a run is a warning, and leaves its job unknown or without legs. */
bool workflow_expand(Arena *arena, const Workflow *workflow, const Value *contexts,
                     Expansion *expansion, Diagnostics *diags);
/* The workflow's own `concurrency`; apart, as it differs by branch where the jobs do not. */
Concurrency workflow_concurrency(Arena *arena, const Workflow *workflow, const Value *contexts);

#endif
