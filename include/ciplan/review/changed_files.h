/* The files that recorded commits changed, as far as the local repository knows them. */
#ifndef CIPLAN_REVIEW_CHANGED_FILES_H
#define CIPLAN_REVIEW_CHANGED_FILES_H

#include "ciplan/scenario/suppose.h"

/* Git is not run until the first question, and each answer is kept in `arena`. For one thread. */
ChangedFiles changed_files_from_git(Arena *arena, const char *root, const History *history,
                                    const char *default_branch);

#endif
