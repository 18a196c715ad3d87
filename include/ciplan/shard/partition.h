/* Numbers in, a layout out: splits weights over bins so that the heaviest bin is light. Only whole
 * numbers are used and effort is counted in steps, so the result is the same on every machine. */
#ifndef CIPLAN_SHARD_PARTITION_H
#define CIPLAN_SHARD_PARTITION_H

#include "ciplan/base/arena.h"

/* Up to this many weights, the result is always the best there is. */
enum { PARTITION_EXACT_COUNT = 16 };

typedef struct {
    const int64_t *weights; /* heaviest first */
    size_t count, bins;
    size_t *bin_of; /* each weight */
    int64_t *loads; /* of each bin */
    int64_t lower_bound;
} Partition;

/* No bin is left empty, so `bins` is from 1 to `count`. O(count log bins), plus a fixed effort. */
Partition partition_solve(Arena *arena, const int64_t *weights, size_t count, size_t bins);
/* No layout has a lighter heaviest bin. */
int64_t partition_lower_bound(const int64_t *weights, size_t count, size_t bins);
int64_t partition_makespan(const Partition *partition);

/* The solver's stages. They take weights above 0, and may leave a bin empty. */

/* Places the weights from `first` on, each in the bin that is lightest then. */
void partition_greedy(Arena *arena, Partition *partition, size_t first);
/* Karmarkar and Karp's differencing, for an empty partition. */
void partition_difference(Arena *arena, Partition *partition);
/* Local search, until the heaviest bin is down to `enough` or the effort is spent. */
void partition_improve(Arena *arena, Partition *partition, int64_t enough);
/* Evens out the bins; the heaviest gets no heavier. */
void partition_level(Arena *arena, Partition *partition);
/* Branch and bound. If it ends within `steps`, it raises the lower bound to the makespan. */
void partition_search(Arena *arena, Partition *partition, uint64_t steps);

#endif
