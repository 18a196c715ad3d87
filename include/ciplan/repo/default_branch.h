/* The one answer to "which is the default branch?". With a wrong one, filters hide every check. */
#ifndef CIPLAN_REPO_DEFAULT_BRANCH_H
#define CIPLAN_REPO_DEFAULT_BRANCH_H

#include "ciplan/history/history.h"
#include "ciplan/workflow/project.h"

/* Any of them may be NULL. */
typedef struct {
    const char *told; /* by the store, or by the event of a CI run */
    const char *root; /* of a git repository */
    const History *history;
    const Project *project;
    const Project *edited; /* its new filter may be the very mistake to find, so it counts last */
} BranchClues;

typedef struct {
    const char *name; /* never NULL */
    bool is_guess;
} DefaultBranch;

DefaultBranch default_branch_find(Arena *arena, BranchClues clues);

#endif
