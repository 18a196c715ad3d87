/* Numbers the distinct runs-on labels, and gives them their prices and pools. */
#ifndef CIPLAN_EXPLAIN_RUNNERS_H
#define CIPLAN_EXPLAIN_RUNNERS_H

#include "ciplan/explain/facts.h"
#include "ciplan/sim/sim.h"

enum { UNKNOWN_RUNNER = 0 };

/* `labels` may be NULL. */
int runners_add(Arena *arena, Runners *runners, const Settings *settings, const char *labels);
Runners runners_copy(Arena *arena, const Runners *runners);
/* Whether a job planned on the one can be recorded on the other. */
bool runners_agree(const Runner *planned, const Runner *recorded);
/* Whether they are one kind of machine: the same labels, or hosted ones of one system and size. */
static inline bool runners_alike(const Runner *a, const Runner *b)
{
    return a->kind_key == b->kind_key;
}

/* Whether a label of the settings or of --capacity means this runner, or one alike. */
bool runner_is_named(Arena *arena, const Runner *runner, const char *pattern);
/* The index of the first that names it, else of the first for a label alike; or NONE. */
int runner_capacity(Arena *arena, const Runner *runner, const RunnerSettings *capacities);

/* Fills the world's runners and their caps. Labels that fit one capacity share it, and the first
 * that fits counts; but not for a runner with one of the learned `pools`, which may be NULL. */
void runners_cap(Arena *arena, const Runners *runners, const Indexes *pools,
                 const RunnerSettings *capacities, const GithubPlan *plan, World *world);

#endif
