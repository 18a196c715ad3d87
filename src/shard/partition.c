/* The solver's plan. It takes the better of longest-first and differencing, and stops as soon as
 * that is within a hair of the lower bound, as it is for most suites. Otherwise a few long tests
 * are the trouble: those are solved alone, the rest poured in, and the whole improved. */
#include "ciplan/shard/partition.h"

#include <assert.h>

enum {
    HAIR = 100000,       /* a gap of one in so many is not worth closing */
    LONG_PER_BIN = 4,    /* weights that are solved alone */
    SEARCHED_COUNT = 48, /* beyond it, branch and bound does not end in time */
    SEARCH_STEPS = 4000000
};

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

int64_t partition_lower_bound(const int64_t *weights, size_t count, size_t bins)
{
    int64_t total = 0;
    int64_t grain = 0;
    int64_t bound = 0;
    /* Of the i+1 heaviest, some bin has i/bins+1 or more: at best the lightest of them. */
    int64_t lightest = 0;
    for (size_t i = 0, first = 0; i < count; i++) {
        total += weights[i];
        grain = grain == 1 ? 1 : common_divisor(weights[i], grain);
        for (lightest += weights[i]; i - first > i / bins; first++) {
            lightest -= weights[first];
        }
        bound = lightest > bound ? lightest : bound;
    }
    if (total == 0) {
        return 0;
    }
    int64_t even = (total / grain + (int64_t)bins - 1) / (int64_t)bins * grain;
    return even > bound ? even : bound;
}

int64_t partition_makespan(const Partition *partition)
{
    int64_t makespan = 0;
    for (size_t bin = 0; bin < partition->bins; bin++) {
        makespan = partition->loads[bin] > makespan ? partition->loads[bin] : makespan;
    }
    return makespan;
}

/* Has room for `room` weights, of which it takes the first `count`. */
static Partition empty_partition(Arena *arena, const Partition *like, size_t count, size_t room)
{
    return (Partition){.weights = like->weights,
                       .count = count,
                       .bins = like->bins,
                       .bin_of = NEW_ARRAY(arena, size_t, room),
                       .loads = NEW_ARRAY(arena, int64_t, like->bins),
                       .lower_bound = partition_lower_bound(like->weights, count, like->bins)};
}

static int64_t enough_for(const Partition *partition)
{
    bool is_small = partition->count <= PARTITION_EXACT_COUNT;
    return partition->lower_bound + (is_small ? 0 : partition->lower_bound / HAIR);
}

static bool is_done(const Partition *partition)
{
    return partition_makespan(partition) <= enough_for(partition);
}

static void keep_better(Partition *best, Partition other)
{
    int64_t bound = other.lower_bound > best->lower_bound ? other.lower_bound : best->lower_bound;
    if (partition_makespan(&other) < partition_makespan(best)) {
        *best = other;
    }
    best->lower_bound = bound;
}

static Partition solve_first(Arena *arena, const Partition *whole, size_t count)
{
    Partition best = empty_partition(arena, whole, count, whole->count);
    partition_greedy(arena, &best, 0);
    if (is_done(&best)) {
        return best;
    }
    Partition other = empty_partition(arena, whole, count, whole->count);
    partition_difference(arena, &other);
    keep_better(&best, other);

    size_t long_ones = LONG_PER_BIN * whole->bins;
    if (!is_done(&best) && count > long_ones && count > PARTITION_EXACT_COUNT) {
        other = solve_first(arena, whole, long_ones);
        other.count = count;
        partition_greedy(arena, &other, long_ones);
        keep_better(&best, other);
    }
    if (!is_done(&best) && count > PARTITION_EXACT_COUNT) {
        partition_improve(arena, &best, enough_for(&best));
    }
    if (!is_done(&best) && count <= SEARCHED_COUNT) {
        partition_search(arena, &best, count <= PARTITION_EXACT_COUNT ? UINT64_MAX : SEARCH_STEPS);
    }
    partition_level(arena, &best);
    return best;
}

/* Weights of 0, from `first` on, go to the bins with the fewest, since no test is quite free. */
static void deal_weightless(Partition *partition, size_t first, size_t *sizes)
{
    size_t next = first;
    for (size_t level = 1; next < partition->count; level++) {
        for (size_t bin = 0; bin < partition->bins && next < partition->count; bin++) {
            if (sizes[bin] < level) {
                partition->bin_of[next++] = bin;
                sizes[bin]++;
            }
        }
    }
}

/* A weight moved from a shared bin to an empty one makes no bin heavier than the first was. */
static void fill_empty_bins(Partition *partition, size_t *sizes)
{
    size_t item = partition->count;
    for (size_t bin = 0; bin < partition->bins; bin++) {
        while (sizes[bin] == 0) {
            size_t from = partition->bin_of[--item];
            if (sizes[from] > 1) {
                sizes[from]--;
                sizes[bin]++;
                partition->loads[from] -= partition->weights[item];
                partition->loads[bin] += partition->weights[item];
                partition->bin_of[item] = bin;
            }
        }
    }
}

Partition partition_solve(Arena *arena, const int64_t *weights, size_t count, size_t bins)
{
    assert(bins >= 1 && bins <= count);
    size_t weighty = count;
    while (weighty > 0 && weights[weighty - 1] == 0) {
        weighty--;
    }
    Partition whole = {.weights = weights, .count = count, .bins = bins};
    Partition partition = solve_first(arena, &whole, weighty);
    partition.count = count;
    size_t *sizes = NEW_ARRAY(arena, size_t, bins);
    for (size_t i = 0; i < weighty; i++) {
        sizes[partition.bin_of[i]]++;
    }
    deal_weightless(&partition, weighty, sizes);
    fill_empty_bins(&partition, sizes);
    return partition;
}
