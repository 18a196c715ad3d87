/* Unified diffs that `git apply` takes at the repository's root. */
#ifndef CIPLAN_EDIT_UNIFIED_H
#define CIPLAN_EDIT_UNIFIED_H

#include "ciplan/workflow/project.h"

/* "" if the two are equal. `before` is NULL for a new file, `after` for a deleted one. The patch is
 * in the file's own encoding; for UTF-16 and UTF-32 it is one of git's binary patches. */
const char *unified_diff(Arena *arena, const Source *before, const Source *after);
/* The same for every path that either side has. */
const char *unified_diff_files(Arena *arena, const Sources *before, const Sources *after);

#endif
