/* Where a repository's history is kept. */
#ifndef CIPLAN_CONFIG_STORE_FOLDER_H
#define CIPLAN_CONFIG_STORE_FOLDER_H

#include "ciplan/base/arena.h"

#define STORE_FOLDER ".ciplan"

/* ROOT/.ciplan, but a linked git worktree without one shares its main checkout's. It need not
 * exist. */
const char *store_folder(Arena *arena, const char *root);

#endif
