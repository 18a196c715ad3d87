/* What is laid out over shards: tests, or whole classes or files. */
#ifndef CIPLAN_SHARD_SUITE_H
#define CIPLAN_SHARD_SUITE_H

#include "ciplan/shard/timings.h"

typedef enum { BY_TEST, BY_CLASS, BY_FILE } Grouping;

typedef struct Piece {
    const char *name;
    int64_t micros;
    const struct Piece *parts; /* files that must share a shard; or NULL */
    size_t part_count;
} Piece;

/* For SORT. */
int pieces_longest_first(const void *a, const void *b);

typedef struct {
    Grouping by;
    VEC(Piece) pieces; /* longest first, then by name: the same for any order of input */
    int64_t total_micros;
    int64_t shared_micros;  /* what files take beyond their tests, where no piece is the file */
    size_t new_tests;       /* listed, but not timed */
    int64_t typical_micros; /* what each of those is taken to need */
    size_t dropped_tests;   /* timed, but not listed */
} Suite;

/* `list` has today's tests, classes or files, one a line; NULL takes all that were timed. False
 * after errors, such as there being nothing to lay out. */
bool suite_build(Arena *arena, const TimingList *timings, const Source *list, Grouping by,
                 Suite *suite, Diagnostics *diags);
/* A step of suite_build: replaces the timings by one for each name in the list, and counts the new
 * and the dropped tests. False after an error. */
bool suite_apply_list(Arena *arena, Suite *suite, TimingList *timings, const Source *source,
                      Diagnostics *diags);

#endif
