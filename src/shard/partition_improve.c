/* Local search with one move: take a handful of weights out of two bins and try every way of
 * putting them back. The heaviest bin is split as evenly as can be. Other pairs are shuffled at
 * random below the makespan, which opens up new moves without ever making the layout worse. */
#include "ciplan/base/hash.h"
#include "ciplan/shard/partition.h"

enum {
    HANDFUL = 10,
    MOVE_STEPS = 32, /* what a move costs beside its splits */
    IMPROVE_STEPS = 20000000,
    LEVEL_MOVES_PER_BIN = 24
};

typedef VEC(size_t) Items;

typedef struct {
    Arena *arena;
    Partition *partition;
    Items *bins;
    uint64_t draws, steps;
} Search;

static Search search_open(Arena *arena, Partition *partition)
{
    Search search = {arena, partition, NEW_ARRAY(arena, Items, partition->bins), 0, 0};
    for (size_t item = 0; item < partition->count; item++) {
        PUSH(arena, search.bins[partition->bin_of[item]], item);
    }
    return search;
}

static size_t draw_below(Search *search, size_t limit)
{
    return (size_t)(hash_mix(0, search->draws++) % limit);
}

static size_t other_bin(Search *search, size_t bin)
{
    return (bin + 1 + draw_below(search, search->partition->bins - 1)) % search->partition->bins;
}

static size_t take_out(Search *search, size_t bin, size_t most, size_t *taken)
{
    Items *items = &search->bins[bin];
    size_t count = 0;
    for (; count < most && items->count > 0; count++) {
        size_t *slot = &items->items[draw_below(search, items->count)];
        taken[count] = *slot;
        *slot = items->items[--items->count];
        search->partition->loads[bin] -= search->partition->weights[taken[count]];
    }
    return count;
}

/* With a `ceiling`, any split that keeps both bins under it; with 0, or none such, the most even.
 */
static void resplit(Search *search, size_t a, size_t b, int64_t ceiling)
{
    Partition *partition = search->partition;
    size_t taken[HANDFUL];
    size_t count = take_out(search, a, HANDFUL / 2, taken);
    count += take_out(search, b, HANDFUL - count, taken + count);

    int64_t sums[1 << HANDFUL]; /* of each subset */
    size_t splits = 1;
    sums[0] = 0;
    for (size_t i = 0; i < count; i++, splits *= 2) {
        for (size_t subset = 0; subset < splits; subset++) {
            sums[splits + subset] = sums[subset] + partition->weights[taken[i]];
        }
    }
    size_t best = 0;
    int64_t lightest = INT64_MAX;
    size_t start = draw_below(search, splits);
    for (size_t i = 0; i < splits && lightest >= ceiling; i++) {
        int64_t load_a = partition->loads[a] + sums[i ^ start];
        int64_t load_b = partition->loads[b] + sums[splits - 1] - sums[i ^ start];
        int64_t heavier = load_a > load_b ? load_a : load_b;
        best = heavier < lightest ? i ^ start : best;
        lightest = heavier < lightest ? heavier : lightest;
    }
    for (size_t i = 0; i < count; i++) {
        size_t bin = (best >> i & 1U) != 0 ? a : b;
        PUSH(search->arena, search->bins[bin], taken[i]);
        partition->loads[bin] += partition->weights[taken[i]];
        partition->bin_of[taken[i]] = bin;
    }
    search->steps += splits + MOVE_STEPS;
}

static size_t heaviest_bin(Search *search)
{
    const Partition *partition = search->partition;
    size_t heaviest = 0;
    for (size_t bin = 1; bin < partition->bins; bin++) {
        heaviest = partition->loads[bin] > partition->loads[heaviest] ? bin : heaviest;
    }
    search->steps += partition->bins;
    return heaviest;
}

void partition_improve(Arena *arena, Partition *partition, int64_t enough)
{
    Search search = search_open(arena, partition);
    size_t heaviest = heaviest_bin(&search);
    while (partition->loads[heaviest] > enough && search.steps < IMPROVE_STEPS) {
        int64_t makespan = partition->loads[heaviest];
        size_t bin = draw_below(&search, partition->bins);
        resplit(&search, heaviest, other_bin(&search, heaviest), 0);
        if (partition->loads[heaviest] == makespan) {
            resplit(&search, bin, other_bin(&search, bin), makespan);
        }
        heaviest = heaviest_bin(&search);
    }
}

void partition_level(Arena *arena, Partition *partition)
{
    Search search = search_open(arena, partition);
    for (size_t move = 0; partition->bins > 1 && move < LEVEL_MOVES_PER_BIN * partition->bins &&
                          search.steps < IMPROVE_STEPS;
         move++) {
        size_t bin = move % partition->bins;
        resplit(&search, bin, other_bin(&search, bin), 0);
    }
}
