/* The workflows as they were when the recorded runs began, from local git and from what fetch
 * saved. It takes a fixed number of git processes, and reads each distinct file once. */
#ifndef CIPLAN_REPO_VERSIONS_H
#define CIPLAN_REPO_VERSIONS_H

#include "ciplan/history/history.h"
#include "ciplan/workflow/project.h"

typedef struct {
    const char *commit;
    double since;           /* NAN unless it is on the default branch */
    const Project *project; /* equal sets of files share one, and unchanged files their Workflow */
} Version;

typedef struct Versions {
    VEC(Version) on_default; /* each edit of the default branch, the oldest first */
    Map by_commit;           /* a Version for each recorded commit that is to be had */
    bool is_shallow;
} Versions;

/* `root` is NULL without git. NULL if there are no versions to be had. */
const Versions *versions_find(Arena *arena, const char *root, const History *history,
                              const char *default_branch, const Project *base);
/* The index of the default branch's version at that moment; NONE before the first. */
int versions_index_at(const Versions *versions, double moment);

#endif
