/* The workflow files of many commits at once, by git's ids for their content. */
#ifndef CIPLAN_REPO_TREES_H
#define CIPLAN_REPO_TREES_H

#include "ciplan/base/map.h"
#include "ciplan/git/run.h"
#include "ciplan/history/history.h"

typedef VEC(SavedVersion) CommitFiles;

/* The commits that changed the workflows on a branch since a moment, with the last before it. */
CommitFiles trees_of_branch(Arena *arena, const char *root, const char *revision, double since);
/* Fills in the files of each commit; `files` stays NULL where git lacks it. */
void trees_list_files(Arena *arena, const char *root, CommitFiles *commits);
/* A Blob by id, for each of `ids` that git has. */
Map trees_read(Arena *arena, const char *root, const Strings *ids);

#endif
