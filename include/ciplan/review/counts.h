/* Several counts for --shards or --capacity, which `diff` compares. */
#ifndef CIPLAN_REVIEW_COUNTS_H
#define CIPLAN_REVIEW_COUNTS_H

#include "ciplan/plan/plan.h"

typedef enum { COUNTING_NOTHING, COUNTING_SHARDS, COUNTING_MACHINES } Counting;

typedef struct {
    Counting what;
    const char *name; /* the job or the label */
    size_t place;     /* among the edits or the capacities, where the first count stands */
    Indexes counts;   /* as typed */
} CountOption;

/* Sorted, and each once. `present` may be 0, for none. */
Indexes counts_with_present(Arena *arena, const CountOption *option, int present);

#endif
