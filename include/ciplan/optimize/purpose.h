/* What a job is for, guessed from its name and its steps. A guess only ever keeps a lever off a
 * job, so each test leans towards yes. */
#ifndef CIPLAN_OPTIMIZE_PURPOSE_H
#define CIPLAN_OPTIMIZE_PURPOSE_H

#include "ciplan/edit/needs.h"
#include "ciplan/expr/value.h"
#include "ciplan/workflow/workflow.h"

/* Whether one of `words`, with blanks between them, is a word of the job's id or name. */
bool job_is_named(Arena *arena, const Job *job, const char *words);

/* It changes something outside CI, and must not be stopped halfway or started early. Steps whose
 * `if` is false in `contexts` do not count; with NULL all do. The jobs that it calls do not. */
bool job_deploys(Arena *arena, const Job *job, const Value *contexts);
/* The same on any event, with the jobs that it calls. */
bool job_may_deploy(Arena *arena, const Job *job);
/* It undoes what another job set up, or tells someone how the run ended. */
bool job_cleans_up(Arena *arena, const Job *job);
/* It sums up the results of its needs. */
bool job_rolls_up(Arena *arena, const Job *job);
/* It leaves nothing behind but its result. */
bool job_only_checks(Arena *arena, const Job *job);

#endif
