/* The steps as one leg runs them: local composite actions laid open, and the matrix, the inputs and
 * the env filled in. What differs from run to run, such as github.sha, stays as it is written. */
#ifndef CIPLAN_WORKFLOW_LEG_STEPS_H
#define CIPLAN_WORKFLOW_LEG_STEPS_H

#include "ciplan/workflow/expand.h"

typedef struct LegStep LegStep;
struct LegStep {
    const Step *written;
    const LegStep *caller; /* the step that uses the composite action which holds it, or NULL */
    const char *script;
    Assignments inputs, env;
    const Value *contexts; /* that its expressions see */
    /* A step is known by what it does. Its name, its `if` and its action's version are no part. */
    uint64_t work;
};

typedef VEC(LegStep) LegSteps;

/* `leg` is one of the job's, or NULL to leave the matrix as written. */
LegSteps leg_steps(Arena *arena, const ExpandedJob *job, const Leg *leg);
/* The same for a job as written, with nothing filled in but its env. */
LegSteps job_steps(Arena *arena, const Workflow *file, const Job *job);

/* Whether it runs where the steps before it passed. `known` (may be NULL) is laid over its
 * contexts. */
Truth leg_step_runs(Arena *arena, const LegStep *step, const Value *known);
/* Its `if` and those of the steps around it, as one text; "" if there is none. */
const char *leg_step_condition(Arena *arena, const LegStep *step);
/* Any text of the step, such as its `continue-on-error`, with what is known filled in. */
const char *leg_step_fill_in(Arena *arena, const LegStep *step, const char *text);
/* The job's own step that holds it, which is the one that GitHub records. */
const LegStep *leg_step_outermost(const LegStep *step);
/* The name that GitHub records for a job's own step, with UNKNOWN_PART for what is not known. */
const char *leg_step_recorded_name(Arena *arena, const LegStep *step);
/* For people: its name, else its script's first line or its action. */
const char *leg_step_title(Arena *arena, const LegStep *step);

#endif
