/* How the jobs of one file wait for each other. */
#ifndef CIPLAN_EDIT_NEEDS_H
#define CIPLAN_EDIT_NEEDS_H

#include "ciplan/workflow/workflow.h"

/* NULL if the file has no such job. */
const Job *job_find(const Workflow *file, const char *id);
/* Whether it needs the job `id`, however indirectly. */
bool job_descends_from(Arena *arena, const Workflow *file, const Job *job, const char *id);
/* Its `if` calls always(), failure() or cancelled(), so its needs' results do not simply skip it.
 */
bool job_judges_status(Arena *arena, const Job *job);
/* The same for the `if` of a job or a step, which may be NULL. */
bool condition_judges_status(Arena *arena, const char *condition);
/* Whether an expression of the file names its result or its outputs. */
bool job_is_read(Arena *arena, const Workflow *file, const Job *job);
/* `wish`, with a number after it if the file has such a job. */
const char *job_free_id(Arena *arena, const Workflow *file, const char *wish);

/* An `if` that asks for `condition` and for `old`, which may be NULL. */
const Node *condition_joined(Arena *arena, const char *condition, const Node *old);
/* These edit `source`, in which the job's key stands as in `job`. */
const Source *job_add_condition(Arena *arena, const Source *source, const Job *job,
                                const char *condition, Diagnostics *diags);
const Source *job_add_need(Arena *arena, const Source *source, const Job *job, const char *id);
/* For a job that has some. */
const Source *job_set_needs(Arena *arena, const Source *source, const Job *job,
                            const Strings *needs, Diagnostics *diags);
/* `source` with each of `bypassed` giving way to its own needs in those of `job`. NULL after
 * errors. */
const Source *job_bypass_needs(Arena *arena, const Source *source, const Workflow *file,
                               const Job *job, const Strings *bypassed, Diagnostics *diags);

#endif
