/* What is kept of a workflow's keys between loading it and expanding it. */
#ifndef CIPLAN_WORKFLOW_COMPILED_H
#define CIPLAN_WORKFLOW_COMPILED_H

#include "ciplan/workflow/inputs.h"
#include "ciplan/workflow/matrix.h"
#include "ciplan/workflow/names.h"

typedef struct {
    const char *repository; /* NULL for the caller's own */
    const char *path, *ref;
} CallTarget;

typedef struct {
    const char *name;
    const Template *template;
} Output;

typedef struct JobTemplates {
    const Expr *condition;
    const NameTemplate *name;
    const Template *strategy, *runs_on, *timeout, *continue_on_error, *concurrency, *with;
    const Matrix *matrix; /* built already, if it holds no expression */
    size_t matrix_comparisons;
    VEC(Output) outputs; /* those that rest on no step */
    VEC(size_t) needs;   /* indexes into the workflow's jobs */
    bool reads_needs, reads_strategy;
    CallTarget target; /* `path` is NULL unless `uses` is well formed */
} JobTemplates;

typedef struct WorkflowTemplates {
    const Template *concurrency;
    Parameters call_inputs, dispatch_inputs;
    bool has_errors;   /* of its own, whatever it calls */
    VEC(size_t) order; /* the jobs, each after those that it needs */
} WorkflowTemplates;

/* What reading or expanding one workflow has taken so far. */
typedef struct {
    size_t jobs, comparisons, bytes_at_start;
} Effort;

/* False after reporting the limit that it is past. */
bool effort_check(const Effort *effort, const Arena *arena, const char *path, Place place,
                  Diagnostics *diags);

/* One file by itself: every `callee` is still NULL. */
Workflow *workflow_read(Arena *arena, const Source *source, Diagnostics *diags);
/* Everything but `needs`, which is left to needs_link. */
JobTemplates *job_read(Scope *scope, Job *job);
/* Resolves each job's `needs` and orders the jobs. `templates` has one entry a job. */
void needs_link(Scope *scope, Workflow *workflow, JobTemplates *const *templates,
                WorkflowTemplates *whole);

typedef struct {
    const char *name;
    bool planned;      /* the plan rests on it, so a near miss is an error */
    const char *owner; /* if it is no key here: where it belongs */
} KeyRule;

/* A key that no rule names is a warning, since GitHub may have added it. */
void keys_check(Scope *scope, const Node *map, const KeyRule *rules, size_t count);

#endif
