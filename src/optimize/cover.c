/* A weighted set cover, by branch and bound. Each step takes the open pair that the fewest rows
 * have, and tries those rows, the cheapest for what they add first; so the first cover found is the
 * greedy one. The work is limited by a count, not by time, so that the result is always the same.
 */
#include "ciplan/optimize/cover.h"

#include "ciplan/base/map.h"

#include <math.h>
#include <string.h>

enum { MOST_WORK = 40 * 1000 * 1000 };

static const double ROUNDING = 1e-9;

typedef VEC(size_t) Numbers;

typedef struct {
    const PairTable *table;
    Numbers *pairs_of_row;
    Numbers *rows_of_pair;
    size_t pair_count;
    int *times_covered; /* by pair */
    int *open_pairs;    /* by row */
    bool *chosen, *barred;
    size_t work;
    Cover best;
} Search;

static void list_pairs(Arena *arena, Search *search)
{
    const PairTable *table = search->table;
    size_t columns = table->column_count;
    Index numbers = {0};
    search->rows_of_pair = NEW_ARRAY(arena, Numbers, table->row_count * columns * columns / 2);
    for (size_t row = 0; row < table->row_count; row++) {
        const int *values = &table->values[row * columns];
        for (size_t a = 0; a < columns; a++) {
            for (size_t b = a + 1; b < columns; b++) {
                uint64_t key =
                    ((a * columns + b) * table->row_count + (size_t)values[a]) * table->row_count +
                    (size_t)values[b];
                size_t pair = (size_t)index_number(arena, &numbers, key);
                PUSH(arena, search->rows_of_pair[pair], row);
                PUSH(arena, search->pairs_of_row[row], pair);
                search->open_pairs[row]++;
            }
        }
    }
    search->pair_count = numbers.count;
    search->times_covered = NEW_ARRAY(arena, int, search->pair_count);
}

static void set_chosen(Search *search, size_t row, bool chosen)
{
    int step = chosen ? 1 : -1;
    search->chosen[row] = chosen;
    EACH (pair, search->pairs_of_row[row]) {
        search->times_covered[*pair] += step;
        if (search->times_covered[*pair] == (chosen ? 1 : 0)) {
            EACH (other, search->rows_of_pair[*pair]) {
                search->open_pairs[*other] -= step;
            }
        }
    }
}

static double cost_a_pair(const Search *search, size_t row)
{
    return search->table->costs[row] / search->open_pairs[row];
}

/* The least that the open pairs can cost: each takes its share of the row where that is smallest.
 * `*hardest` is the one with the fewest rows left, or NULL if none is open. */
static double bound_rest(Search *search, const Numbers **hardest)
{
    double bound = 0;
    size_t fewest = SIZE_MAX;
    *hardest = NULL;
    for (size_t pair = 0; pair < search->pair_count; pair++) {
        const Numbers *rows = &search->rows_of_pair[pair];
        search->work++;
        if (search->times_covered[pair] > 0) {
            continue;
        }
        double least = INFINITY;
        size_t left = 0;
        EACH (row, *rows) {
            if (!search->barred[*row]) {
                least = fmin(least, cost_a_pair(search, *row));
                left++;
            }
        }
        search->work += rows->count;
        bound += least;
        if (left < fewest) {
            fewest = left;
            *hardest = rows;
        }
    }
    return bound;
}

static bool is_needed(const Search *search, size_t row)
{
    EACH (pair, search->pairs_of_row[row]) {
        if (search->times_covered[*pair] == 1) {
            return true;
        }
    }
    return search->table->forced[row];
}

/* Keeps the present cover, less the rows that later ones made needless, if it is the best yet. */
static void record(Search *search, double cost)
{
    size_t count = search->table->row_count;
    size_t row = 0;
    while (row < count && (!search->chosen[row] || is_needed(search, row))) {
        row++;
    }
    if (row < count) {
        set_chosen(search, row, false);
        record(search, cost - search->table->costs[row]);
        set_chosen(search, row, true);
    } else if (cost < search->best.cost - ROUNDING) {
        memcpy(search->best.chosen, search->chosen, count * sizeof(bool));
        search->best.cost = cost;
    }
}

/* Once a row has been tried for a pair, the covers that hold it are done with, and it is barred. */
static void extend(Search *search, double cost)
{
    const Numbers *rows = NULL;
    double bound = cost + bound_rest(search, &rows);
    if (rows == NULL) {
        record(search, cost);
        return;
    }
    size_t next = SIZE_MAX;
    EACH (row, *rows) {
        if (!search->barred[*row] &&
            (next == SIZE_MAX || cost_a_pair(search, *row) < cost_a_pair(search, next))) {
            next = *row;
        }
    }
    if (next == SIZE_MAX || bound >= search->best.cost - ROUNDING) {
        return;
    }
    if (search->work > MOST_WORK && isfinite(search->best.cost)) {
        search->best.is_least = false;
        return;
    }
    set_chosen(search, next, true);
    extend(search, cost + search->table->costs[next]);
    set_chosen(search, next, false);
    search->barred[next] = true;
    extend(search, cost);
    search->barred[next] = false;
}

Cover cover_pairs(Arena *arena, const PairTable *table)
{
    size_t count = table->row_count;
    Search search = {.table = table,
                     .pairs_of_row = NEW_ARRAY(arena, Numbers, count),
                     .open_pairs = NEW_ARRAY(arena, int, count),
                     .chosen = NEW_ARRAY(arena, bool, count),
                     .barred = NEW_ARRAY(arena, bool, count),
                     .best = {NEW_ARRAY(arena, bool, count), INFINITY, true}};
    list_pairs(arena, &search);
    double cost = 0;
    for (size_t row = 0; row < count; row++) {
        if (table->forced[row]) {
            set_chosen(&search, row, true);
            cost += table->costs[row];
        }
    }
    extend(&search, cost);
    return search.best;
}
