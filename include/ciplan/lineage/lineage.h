/* The one answer to "is this the same workflow, job, leg or step?". Two versions go in; out comes
 * what each part of the later one was in the earlier, and what changed. It holds through several
 * changes at once, and rests on the files alone. */
#ifndef CIPLAN_LINEAGE_LINEAGE_H
#define CIPLAN_LINEAGE_LINEAGE_H

#include "ciplan/lineage/legs.h"
#include "ciplan/lineage/steps.h"
#include "ciplan/workflow/project.h"

/* A job as its workflow's runs meet it, so a called one is listed under each job that calls it. */
typedef struct {
    const Workflow *workflow;    /* whose runs hold it */
    const ExpandedJob *expanded; /* for any event; `path` is its id, or caller/callee */
    LegSteps steps;              /* with its matrix as written */
} JobVersion;

typedef enum {
    CHANGED_ID = 1,       /* renamed, or moved into or out of a call */
    CHANGED_WORKFLOW = 2, /* it belongs to the runs of another workflow */
    CHANGED_NAME = 4,
    CHANGED_STEPS = 8,
    CHANGED_MATRIX = 16,
    CHANGED_RUNNER = 32
} JobChanges;

/* Where one step came from. `job` is NULL for a new one. */
typedef struct {
    const JobVersion *job;
    const LegStep *step;
} StepOrigin;

/* One side is NULL for a job that was added or removed. */
typedef struct {
    const JobVersion *before, *after;
    unsigned changes;    /* JobChanges */
    StepOrigin *origins; /* one for each of the steps after */
} JobLineage;

typedef struct {
    const Workflow *before, *after; /* likewise */
    bool is_same;                   /* in its path and text, and in that of all that it uses */
} WorkflowLineage;

typedef struct Lineage {
    VEC(WorkflowLineage) workflows; /* in the order of the later project, then the removed */
    VEC(JobLineage) jobs;           /* of the workflows that can start and are not the same */
    Map by_before, by_after;
    Arena *arena;
} Lineage;

const Lineage *lineage_of_projects(Arena *arena, const Project *before, const Project *after);
/* For two files that are taken to be one workflow, even if it can only be called. */
const Lineage *lineage_of_workflows(Arena *arena, const Workflow *before, const Workflow *after);
/* Only the workflows, which costs far less. */
const Lineage *lineage_of_files(Arena *arena, const Project *before, const Project *after);

/* By the path on the other side. NULL if it was added, or removed. */
const Workflow *lineage_workflow_before(const Lineage *lineage, const char *path);
const Workflow *lineage_workflow_after(const Lineage *lineage, const char *path);

/* A job's id in one version. Both are NULL where it has none. */
typedef struct {
    const char *workflow, *path;
} JobId;

JobId lineage_job_before(const Lineage *lineage, JobId after);
JobId lineage_job_after(const Lineage *lineage, JobId before);
/* By its id after; NULL if its workflow is the same. */
const JobLineage *lineage_of_job(const Lineage *lineage, JobId after);

#endif
