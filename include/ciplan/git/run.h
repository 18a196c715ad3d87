/* Runs git directly, never through a shell. */
#ifndef CIPLAN_GIT_RUN_H
#define CIPLAN_GIT_RUN_H

#include "ciplan/base/arena.h"

typedef struct {
    const char *data; /* followed by a NUL, but may hold others */
    size_t length;
} Blob;

/* GIT_ARGUMENTS("rev-parse", "HEAD") */
#define GIT_ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* What `git -C folder ARGUMENTS` prints when given `input`. Its `data` is NULL if git fails or is
 * not installed. Git's own messages are dropped. */
Blob git_run(Arena *arena, const char *folder, const char *const *arguments, Blob input);
/* The first line that it prints; NULL if it fails or prints none. */
const char *git_line(Arena *arena, const char *folder, const char *const *arguments);

#endif
