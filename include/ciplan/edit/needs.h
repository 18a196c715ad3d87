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
/* `source` with each of `bypassed` giving way to its own needs in those of `job`. NULL after
 * errors. */
const Source *job_bypass_needs(Arena *arena, const Source *source, const Workflow *file,
                               const Job *job, const Strings *bypassed, Diagnostics *diags);

#endif
