#include "ciplan/optimize/cover.h"

#include "ciplan/base/hash.h"
#include "support/unit.h"

#include <math.h>

enum { SEEDS = 300, MOST_BRUTE_FORCE_ROWS = 13 };

static size_t draw(uint64_t *seed, size_t limit)
{
    *seed = hash_mix(*seed, 1);
    return (size_t)(*seed >> 33U) % limit;
}

/* The product of the axes, of which about one row in `thinning` is left. */
static PairTable random_table(Arena *arena, uint64_t seed, const size_t *sizes, size_t columns,
                              size_t thinning)
{
    size_t product = 1;
    for (size_t column = 0; column < columns; column++) {
        product *= sizes[column];
    }
    int *values = NEW_ARRAY(arena, int, product *columns);
    double *costs = NEW_ARRAY(arena, double, product);
    bool *forced = NEW_ARRAY(arena, bool, product);
    size_t rows = 0;
    for (size_t number = 0; number < product; number++) {
        if (number > 3 && draw(&seed, thinning) != 0) {
            continue;
        }
        for (size_t column = 0, rest = number; column < columns; rest /= sizes[column++]) {
            values[rows * columns + column] = (int)(rest % sizes[column]);
        }
        costs[rows] = (double)draw(&seed, 20);
        forced[rows++] = draw(&seed, 12) == 0;
    }
    return (PairTable){rows, columns, values, costs, forced};
}

static bool pair_is_chosen(const PairTable *table, const bool *chosen, size_t row, size_t a,
                           size_t b)
{
    const int *own = &table->values[row * table->column_count];
    for (size_t other = 0; other < table->row_count; other++) {
        const int *values = &table->values[other * table->column_count];
        if (chosen[other] && values[a] == own[a] && values[b] == own[b]) {
            return true;
        }
    }
    return false;
}

/* Infinite if a pair or a forced row is missing. */
static double cost_of(const PairTable *table, const bool *chosen)
{
    double cost = 0;
    for (size_t row = 0; row < table->row_count; row++) {
        cost += chosen[row] ? table->costs[row] : table->forced[row] ? INFINITY : 0;
        for (size_t a = 0; a < table->column_count; a++) {
            for (size_t b = a + 1; b < table->column_count; b++) {
                if (!pair_is_chosen(table, chosen, row, a, b)) {
                    return INFINITY;
                }
            }
        }
    }
    return cost;
}

static double brute_force(const PairTable *table)
{
    double least = INFINITY;
    for (unsigned set = 0; set < 1U << table->row_count; set++) {
        bool chosen[MOST_BRUTE_FORCE_ROWS];
        for (size_t row = 0; row < table->row_count; row++) {
            chosen[row] = (set >> row & 1U) != 0;
        }
        least = fmin(least, cost_of(table, chosen));
    }
    return least;
}

static void small_covers_equal_brute_force(void **state)
{
    size_t compared = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        const size_t sizes[] = {2, 2, 2 + seed % 2, 2};
        size_t columns = 3 + seed / 2 % 2;
        PairTable table = random_table(*state, seed, sizes, columns, columns - 2);
        if (table.row_count <= MOST_BRUTE_FORCE_ROWS) {
            Cover cover = cover_pairs(*state, &table);
            assert_true(cover.is_least);
            assert_true(cost_of(&table, cover.chosen) == cover.cost);
            assert_true(cover.cost == brute_force(&table));
            compared++;
        }
    }
    assert_true(compared > SEEDS / 2);
}

static void every_pair_is_covered_up_to_the_largest_matrix(void **state)
{
    static const size_t shapes[][8] = {
        {3, 4, 5}, {3, 3, 3, 3}, {4, 4, 4, 4}, {2, 2, 2, 2, 2, 2, 2, 2}, {16, 8, 2}};
    for (size_t shape = 0; shape < COUNT_OF(shapes); shape++) {
        size_t columns = 0;
        while (columns < COUNT_OF(shapes[shape]) && shapes[shape][columns] > 0) {
            columns++;
        }
        for (size_t thinning = 1; thinning <= 2; thinning++) {
            PairTable table = random_table(*state, shape, shapes[shape], columns, thinning);
            Cover cover = cover_pairs(*state, &table);
            assert_true(cost_of(&table, cover.chosen) == cover.cost);
            double all = 0;
            for (size_t row = 0; row < table.row_count; row++) {
                all += table.costs[row];
            }
            assert_true(cover.cost < all);
        }
    }
}

static void finds_the_nine_rows_of_an_orthogonal_array(void **state)
{
    PairTable table = random_table(*state, 0, (const size_t[]){3, 3, 3, 3}, 4, 1);
    double *costs = NEW_ARRAY(*state, double, table.row_count);
    for (size_t row = 0; row < table.row_count; row++) {
        costs[row] = 1;
    }
    table.costs = costs;
    table.forced = NEW_ARRAY(*state, bool, table.row_count);
    assert_true(cover_pairs(*state, &table).cost == 9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT(small_covers_equal_brute_force),
                                       UNIT(every_pair_is_covered_up_to_the_largest_matrix),
                                       UNIT(finds_the_nine_rows_of_an_orthogonal_array)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
