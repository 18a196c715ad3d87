/* What a job is able to do outside its run, whatever its names and scripts say. */
#ifndef CIPLAN_WORKFLOW_REACH_H
#define CIPLAN_WORKFLOW_REACH_H

#include "ciplan/workflow/workflow.h"

/* Why the job, or one that it calls, may act outside: "the environment live", "the secret
 * NPM_TOKEN", "the permission contents: write". NULL if it cannot.
 *
 * Without `permissions`, a setting of the repository decides what the token may do. It is then
 * taken to write only if the job hands it to a step or to a call out of reach, pushes with it, or
 * serves pull_request_target. */
const char *job_reach(Arena *arena, const Workflow *file, const Job *job);
extern const char DEFAULT_TOKEN[]; /* the answer in that last case */
/* That of the first of its jobs to have one. */
const char *workflow_reach(Arena *arena, const Workflow *workflow);
/* The first secret other than the run's own token that a step, or any node, reads; else NULL. */
const char *secret_read_by(Arena *arena, const Node *node);

static inline bool step_reads_secret(Arena *arena, const Step *step)
{
    return secret_read_by(arena, step->node) != NULL;
}

#endif
