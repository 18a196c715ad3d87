/* The one answer to "are these runs of the same commit, and of the same event?". */
#ifndef CIPLAN_REPO_COMMITS_H
#define CIPLAN_REPO_COMMITS_H

#include "ciplan/base/map.h"
#include "ciplan/history/history.h"

/* Numbers from 0 what it is given, in the order of time: `Commits commits = {.arena = arena};` */
typedef struct {
    Arena *arena;
    Index latest;
    VEC(double) began; /* by number */
} Commits;

/* Runs of one branch are of one commit if they name it, or else if they began together. */
int commit_number(Commits *commits, const RunRecord *run, double at);
/* One commit can have an event twice, as when a pull request is reopened. So the runs of one event
 * also began together, and no two are of one workflow, which is any number that tells those apart.
 */
int event_number(Commits *commits, const RunRecord *run, double at, int workflow);

/* The same for the runs of one branch of one fork. */
uint64_t run_branch_key(const RunRecord *run);

#endif
