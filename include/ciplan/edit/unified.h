/* Unified diffs that `git apply` takes at the repository's root. */
#ifndef CIPLAN_EDIT_UNIFIED_H
#define CIPLAN_EDIT_UNIFIED_H

#include "ciplan/workflow/project.h"

/* "" if the two are equal. `before` is NULL for a new file, `after` for a deleted one. A file
 * that is not saved as UTF-8 gets one of git's binary patches. */
const char *unified_diff(Arena *arena, const Source *before, const Source *after);
/* The same for every path that either side has. */
const char *unified_diff_files(Arena *arena, const Sources *before, const Sources *after);
/* NULL if there is no such file. */
const Source *sources_find(const Sources *files, const char *path);

#endif
