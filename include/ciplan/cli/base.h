/* The "before" of `diff` and `check`. */
#ifndef CIPLAN_CLI_BASE_H
#define CIPLAN_CLI_BASE_H

#include "ciplan/cli/session.h"

typedef struct {
    Snapshot snapshot;
    const char *label;  /* "HEAD (1f3c9ab)" */
    const char *commit; /* NULL unless it is a revision */
    bool is_after;      /* it is the "after" itself, before any edit option */
} Base;

/* From --base, else as docs/diff.md lists. False after errors. */
bool base_choose(Session *session, const Snapshot *after, Base *base);
/* As the event of a GitHub Actions run names it, or NULL. */
const char *event_default_branch(Arena *arena);
/* A clause for where git_is_repository is false. */
const char *say_no_git(Arena *arena, const char *root);

/* The rest is private to base.c and base_commit.c. */

typedef struct {
    const char *commit; /* NULL in a repository that has none yet */
    const char *label;
} BaseCommit;

/* False after an error. The index has no content for a file in conflict, as if it were deleted. */
bool base_index_is_merged(Session *session);
bool base_commit_named(Session *session, const char *revision, BaseCommit *found);
bool base_commit_by_default(Session *session, BaseCommit *found);

#endif
