/* A workflow file, read and checked, with its expressions still unevaluated. */
#ifndef CIPLAN_WORKFLOW_WORKFLOW_H
#define CIPLAN_WORKFLOW_WORKFLOW_H

#include "ciplan/workflow/step.h"
#include "ciplan/workflow/trigger.h"

enum {
    WORKFLOW_MAX_JOBS = 10000, /* with every leg and call expanded */
    WORKFLOW_MAX_LEVELS = 10,  /* of calls, the top file included */
    WORKFLOW_MAX_CALLEES = 50,
    WORKFLOW_MAX_ERRORS = 500,  /* after so many, the other jobs are not checked */
    WORKFLOW_MAX_NEEDS = 1000,  /* of one job */
    WORKFLOW_MAX_MEBIBYTES = 64 /* to read its jobs, and again to expand them */
};

typedef struct Workflow Workflow;

typedef struct {
    const char *id;
    const Node *key, *node;
    Strings needs;          /* spelt as the needed jobs spell their ids */
    const char *uses;       /* NULL unless it calls a workflow */
    const Workflow *callee; /* NULL if that is out of reach */
    const struct JobTemplates *templates;
    struct TraitCache *cache; /* see traits.h */
} Job;

struct Workflow {
    const char *path; /* from the repository's root; for a remote one, owner/repo/path */
    const char *name; /* `name`, else the path */
    const Source *source;
    const Node *root;      /* NULL if the YAML did not parse */
    bool broken;           /* it has errors, and cannot be expanded */
    int call_depth;        /* 0 if it calls nothing within reach */
    bool has_inner_groups; /* a job, or anything that it calls, has `concurrency` */
    Triggers triggers;
    VEC(Job) jobs;
    LocalActions *actions; /* may be NULL */
    const struct WorkflowTemplates *templates;
};

/* False for one that can only be called. */
bool workflow_can_start(const Workflow *workflow);
/* Whether `follower` has a workflow_run trigger that names `workflow`. */
bool workflow_follows(const Workflow *follower, const Workflow *workflow);
/* Whether it is the file at `path`, or calls that at any depth. `workflow` may be NULL. */
bool workflow_reaches(const Workflow *workflow, const char *path);

/* By file, line and column. */
void faults_sort(Diagnostics *diags);

#endif
