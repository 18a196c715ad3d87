/* Which jobs run and which are skipped, in a run where nothing fails and nothing is cancelled. */
#ifndef CIPLAN_WORKFLOW_FATES_H
#define CIPLAN_WORKFLOW_FATES_H

#include "ciplan/workflow/expand.h"

typedef struct {
    Truth runs;
    const char *reason; /* for false and unknown: a clause for the user */
} Fate;

/* One for each of `jobs`, were their caller to run. */
const Fate *fates_of(Arena *arena, const ExpandedJobs *jobs);

#endif
