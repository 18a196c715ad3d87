/* The two first layouts: longest-first and differencing. */
#include "ciplan/shard/partition.h"

/* Differencing keeps a row of bins for each weight, so it takes only the heaviest ones. */
enum { MOST_DIFFERENCED = 2048, MOST_CELLS = 1 << 18 };

#define NO_ITEM SIZE_MAX

typedef struct {
    int64_t key;
    size_t index;
} Ranked;

static bool comes_before(Ranked a, Ranked b)
{
    return a.key != b.key ? a.key < b.key : a.index < b.index;
}

static void sift_down(Ranked *heap, size_t count, size_t at)
{
    Ranked moved = heap[at];
    for (size_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], moved)) {
            break;
        }
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

void partition_greedy(Arena *arena, Partition *partition, size_t first)
{
    size_t bins = partition->bins;
    Ranked *heap = NEW_ARRAY(arena, Ranked, bins);
    for (size_t bin = bins; bin-- > 0;) {
        heap[bin] = (Ranked){partition->loads[bin], bin};
        sift_down(heap, bins, bin);
    }
    for (size_t item = first; item < partition->count; item++) {
        partition->bin_of[item] = heap[0].index;
        heap[0].key = partition->loads[heap[0].index] += partition->weights[item];
        sift_down(heap, bins, 0);
    }
}

/* A bin of a partial layout. Its weights are a list through `next`. */
typedef struct {
    int64_t load;
    size_t first, last;
} Cell;

static int compare_cells(const void *a, const void *b)
{
    const Cell *left = a;
    const Cell *right = b;
    return left->load != right->load ? ORDER(right->load, left->load)
                                     : ORDER(left->first, right->first);
}

/* Rows are heaviest first. The heaviest bin of one joins the lightest of the other. */
static void merge_rows(Cell *into, const Cell *from, size_t bins, size_t *next)
{
    for (size_t bin = 0; bin < bins; bin++) {
        Cell other = from[bins - 1 - bin];
        if (into[bin].first == NO_ITEM) {
            into[bin] = other;
        } else if (other.first != NO_ITEM) {
            next[into[bin].last] = other.first;
            into[bin] = (Cell){into[bin].load + other.load, into[bin].first, other.last};
        }
    }
    sort_items(into, bins, sizeof *into, compare_cells);
}

void partition_difference(Arena *arena, Partition *partition)
{
    size_t bins = partition->bins;
    size_t count = MOST_CELLS / bins < MOST_DIFFERENCED ? MOST_CELLS / bins : MOST_DIFFERENCED;
    count = partition->count < count ? partition->count : count;
    Cell *cells = NEW_ARRAY(arena, Cell, count * bins);
    size_t *next = NEW_ARRAY(arena, size_t, count);
    Ranked *rows = NEW_ARRAY(arena, Ranked, count); /* a heap, the widest spread on top */
    for (size_t item = 0; item < count; item++) {
        cells[item * bins] = (Cell){partition->weights[item], item, item};
        for (size_t bin = 1; bin < bins; bin++) {
            cells[item * bins + bin] = (Cell){0, NO_ITEM, NO_ITEM};
        }
        next[item] = NO_ITEM;
        rows[item] = (Ranked){-partition->weights[item], item};
    }
    for (size_t left = count; left > 1;) {
        const Cell *widest = &cells[rows[0].index * bins];
        rows[0] = rows[--left];
        sift_down(rows, left, 0);
        Cell *row = &cells[rows[0].index * bins];
        merge_rows(row, widest, bins, next);
        rows[0].key = row[bins - 1].load - row[0].load;
        sift_down(rows, left, 0);
    }
    for (size_t bin = 0; count > 0 && bin < bins; bin++) {
        const Cell *cell = &cells[rows[0].index * bins + bin];
        partition->loads[bin] = cell->load;
        for (size_t item = cell->first; item != NO_ITEM; item = next[item]) {
            partition->bin_of[item] = bin;
        }
    }
    partition_greedy(arena, partition, count);
}
