/* What ciplan asks of a git repository. `folder` is any folder inside it, and paths count from
 * there. Where git is missing, or there is no repository, every answer is NULL or false. */
#ifndef CIPLAN_GIT_GIT_H
#define CIPLAN_GIT_GIT_H

#include "ciplan/base/text.h"
#include "ciplan/git/run.h"

bool git_is_repository(Arena *arena, const char *folder);
bool git_is_shallow(Arena *arena, const char *folder);

/* The full id of the commit that `revision` names. One that starts with a dash names none. */
const char *git_commit(Arena *arena, const char *folder, const char *revision);
/* A commit's parents as it records them, even where a shallow checkout lacks them. */
Strings git_parents(Arena *arena, const char *folder, const char *commit);
const char *git_merge_base(Arena *arena, const char *folder, const char *commit, const char *other);
/* Whether `earlier` is `commit`, or one of its ancestors here. */
bool git_contains(Arena *arena, const char *folder, const char *commit, const char *earlier);
/* The revisions that stand for a branch here: origin/NAME, upstream/NAME and the one that NAME
 * follows; without those, NAME. */
Strings git_branch_copies(Arena *arena, const char *folder, const char *name);
/* The first of them. */
const char *git_branch_revision(Arena *arena, const char *folder, const char *name);
/* The name of the branch that the HEAD of upstream, else of origin, points to. */
const char *git_default_branch(Arena *arena, const char *folder);

typedef struct {
    const char *host;       /* in lower case, without user or port */
    const char *repository; /* owner/name */
} GitRemote;

/* From `upstream`, else `origin`, else the first remote that has such an address. */
bool git_remote(Arena *arena, const char *folder, GitRemote *remote);
bool git_remote_parse(Arena *arena, const char *url, GitRemote *remote);

/* In the next two, a NULL `commit` is the index, as the next commit would have it. */
/* The paths of the files under `path`, at any depth. */
bool git_list_files(Arena *arena, const char *folder, const char *commit, const char *path,
                    Strings *paths);
/* The content of each of `paths`, with NULL `data` for one that is not there. NULL on failure. */
const Blob *git_read_files(Arena *arena, const char *folder, const char *commit,
                           const Strings *paths);
/* Whether anything that one of git's pathspecs fits is edited, staged or untracked. */
bool git_has_edits(Arena *arena, const char *folder, const Strings *pathspecs);
/* Those that a merge has left in conflict. */
Strings git_unmerged_files(Arena *arena, const char *folder, const Strings *pathspecs);

/* These three never reach for the network, not even in a partial clone. */
/* Those of `ids` that are commits here. */
Strings git_known_commits(Arena *arena, const char *folder, const Strings *ids);
/* The commit that `revision` stood at by a moment, in seconds since 1970. */
const char *git_commit_at(Arena *arena, const char *folder, const char *revision, double moment);
/* The files that `commit` changed since it parted from `base`, from the repository's top. A renamed
 * file counts under both names. */
bool git_changed_files(Arena *arena, const char *folder, const char *base, const char *commit,
                       Strings *files);

#endif
