/* Warnings about what GitHub accepts, but runs otherwise than its author most likely meant. Each
 * function takes a workflow that is not broken, and a scratch `arena` that it may reset. */
#ifndef CIPLAN_WORKFLOW_TRAPS_H
#define CIPLAN_WORKFLOW_TRAPS_H

#include "ciplan/workflow/project.h"

/* Warnings are advice: on a file made to be slow, the search for them ends early. */
static inline bool traps_may_go_on(const Arena *arena, const Diagnostics *diags)
{
    enum { MOST_BYTES = 16 * 1024 * 1024, MOST_WARNINGS = 200 };
    return arena_size(arena) < MOST_BYTES && diags->list.count < MOST_WARNINGS;
}

/* number-loses-zero, accidental-axis, include-overwritten, exclude-matches-nothing */
void traps_of_matrices(Arena *arena, const Workflow *workflow, Diagnostics *diags);
/* Whether GitHub has taken away the runners with these labels. */
bool labels_are_retired(const Strings *labels);
/* duplicate-leg-name, always-defeats-cancel, if-always-true, runner-retired */
void traps_of_jobs(Arena *arena, const Workflow *workflow, Diagnostics *diags);
/* undefined-property */
void traps_of_properties(Arena *arena, const Workflow *workflow, Diagnostics *diags);
/* group-too-wide, group-deadlock */
void traps_of_groups(Arena *arena, const Project *project, const Workflow *workflow,
                     Diagnostics *diags);

#endif
