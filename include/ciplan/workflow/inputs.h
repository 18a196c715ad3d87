/* The typed inputs of workflow_call and workflow_dispatch, and the `inputs` context. */
#ifndef CIPLAN_WORKFLOW_INPUTS_H
#define CIPLAN_WORKFLOW_INPUTS_H

#include "ciplan/workflow/template.h"
#include "ciplan/workflow/workflow.h"

typedef struct {
    const char *name;
    ValueKind kind; /* boolean, number or string */
    bool required;
    const Template *fallback; /* its default, or NULL */
} Parameter;

typedef VEC(Parameter) Parameters;

/* The inputs that `on` declares for one of the two events. */
Parameters inputs_read(Scope *scope, const Node *on, const char *event);
/* Holds a job's `with` against what its callee declares. */
void inputs_check_call(Scope *scope, const Job *job);

/* The `inputs` of the job's callee, for one leg. An input made from a watched value is watched in
 * turn, and the scope is left unmarked: most are only read by steps. */
const Value *inputs_of_call(Scope *scope, const Job *job);
/* The `inputs` of a run: those in `contexts`, typed. The others are unknown where the event can
 * bring inputs, and null where it cannot. */
const Value *inputs_of_run(Arena *arena, const Workflow *workflow, const Value *contexts);
/* What `inputs` holds if `event` gives none; a required input without a default is unknown. */
const Value *inputs_defaults(Arena *arena, const Workflow *workflow, const char *event,
                             const Value *contexts);

/* template_evaluate, with a reading of watched values marked on the result and not the scope. */
const Value *evaluate_passing_watch(const Template *template, const Scope *scope);

#endif
