#include "ciplan/base/hash.h"
#include "ciplan/shard/partition.h"
#include "support/unit.h"

static int heaviest_first(const void *a, const void *b)
{
    return ORDER(*(const int64_t *)b, *(const int64_t *)a);
}

static int64_t *random_weights(Arena *arena, uint64_t seed, size_t count, uint64_t least,
                               uint64_t spread)
{
    int64_t *weights = NEW_ARRAY(arena, int64_t, count);
    for (size_t i = 0; i < count; i++) {
        weights[i] = (int64_t)(least + hash_mix(seed, i) % spread);
    }
    sort_items(weights, count, sizeof *weights, heaviest_first);
    return weights;
}

/* Every way to split the weights, with no pruning: each goes to a bin in use or opens the next. */
static int64_t brute_force(const int64_t *weights, size_t count, int64_t *loads, size_t used,
                           size_t bins)
{
    int64_t best = count == 0 ? 0 : INT64_MAX;
    for (size_t bin = 0; count > 0 && bin <= used && bin < bins; bin++) {
        loads[bin] += *weights;
        int64_t rest = brute_force(weights + 1, count - 1, loads, used + (bin == used), bins);
        int64_t makespan = rest > loads[bin] ? rest : loads[bin];
        best = makespan < best ? makespan : best;
        loads[bin] -= *weights;
    }
    return best;
}

static void assert_sound(Arena *arena, const Partition *partition)
{
    int64_t *loads = NEW_ARRAY(arena, int64_t, partition->bins);
    size_t *sizes = NEW_ARRAY(arena, size_t, partition->bins);
    for (size_t i = 0; i < partition->count; i++) {
        assert_in_range(partition->bin_of[i], 0, partition->bins - 1);
        loads[partition->bin_of[i]] += partition->weights[i];
        sizes[partition->bin_of[i]]++;
    }
    for (size_t bin = 0; bin < partition->bins; bin++) {
        assert_int_equal(loads[bin], partition->loads[bin]);
        assert_true(sizes[bin] > 0);
    }
    assert_true(partition->lower_bound <= partition_makespan(partition));
}

static void small_layouts_equal_brute_force(void **state)
{
    static const uint64_t shapes[][2] = {{0, 3}, {0, 20}, {100, 400}, {1000000, 50}, {1, 1000000}};
    for (uint64_t seed = 0; seed < 1500; seed++) {
        arena_reset(*state);
        size_t count = 1 + hash_mix(seed, 1000) % 10;
        size_t bins = 1 + hash_mix(seed, 1001) % count;
        const uint64_t *shape = shapes[seed % COUNT_OF(shapes)];
        int64_t *weights = random_weights(*state, seed, count, shape[0], shape[1]);
        int64_t best = brute_force(weights, count, NEW_ARRAY(*state, int64_t, bins), 0, bins);
        Partition partition = partition_solve(*state, weights, count, bins);
        assert_sound(*state, &partition);
        assert_int_equal(partition_makespan(&partition), best);
        assert_int_equal(partition.lower_bound, best);
        assert_true(partition_lower_bound(weights, count, bins) <= best);
    }
}

static void the_largest_exact_size_is_proven_best(void **state)
{
    for (size_t bins = 2; bins <= 8; bins++) {
        int64_t *weights = random_weights(*state, bins, PARTITION_EXACT_COUNT, 100000, 400000);
        Partition partition = partition_solve(*state, weights, PARTITION_EXACT_COUNT, bins);
        assert_sound(*state, &partition);
        assert_int_equal(partition.lower_bound, partition_makespan(&partition));
    }
}

/* Bins of equal load are cut into four pieces each, so the best makespan is known. */
static void a_planted_layout_is_nearly_found(void **state)
{
    enum { LOAD = 1000000, PIECES = 4 };
    for (size_t bins = 6; bins <= 48; bins *= 2) {
        int64_t *weights = NEW_ARRAY(*state, int64_t, bins * PIECES);
        for (size_t i = 0; i < bins * PIECES; i += PIECES) {
            weights[i] = LOAD;
            for (size_t j = i + 1; j < i + PIECES; j++) {
                weights[j] = (int64_t)(100000 + hash_mix(bins, j) % 200000);
                weights[i] -= weights[j];
            }
        }
        sort_items(weights, bins * PIECES, sizeof *weights, heaviest_first);
        Partition partition = partition_solve(*state, weights, bins * PIECES, bins);
        assert_sound(*state, &partition);
        assert_true(partition.lower_bound <= LOAD);
        assert_in_range(partition_makespan(&partition), LOAD, LOAD + LOAD / 500);
    }
}

static void differencing_beats_longest_first_on_the_classic_case(void **state)
{
    static const int64_t weights[] = {8, 7, 6, 5, 4};
    int64_t loads[2][2] = {{0}};
    size_t bin_of[COUNT_OF(weights)];
    Partition greedy = {weights, COUNT_OF(weights), 2, bin_of, loads[0], 0};
    Partition differenced = {weights, COUNT_OF(weights), 2, bin_of, loads[1], 0};
    partition_greedy(*state, &greedy, 0);
    partition_difference(*state, &differenced);
    assert_int_equal(partition_makespan(&greedy), 17);
    assert_int_equal(partition_makespan(&differenced), 16);
}

static void weights_of_zero_are_spread_by_count(void **state)
{
    Partition partition = partition_solve(*state, NEW_ARRAY(*state, int64_t, 30), 30, 3);
    size_t sizes[3] = {0};
    for (size_t i = 0; i < partition.count; i++) {
        sizes[partition.bin_of[i]]++;
    }
    assert_true(sizes[0] == 10 && sizes[1] == 10 && sizes[2] == 10);
}

static void large_layouts_are_sound_and_tight(void **state)
{
    for (size_t bins = 1; bins <= 1024; bins *= 4) {
        int64_t *weights = random_weights(*state, bins, 20000, 0, 5000000);
        Partition partition = partition_solve(*state, weights, 20000, bins);
        assert_sound(*state, &partition);
        assert_true(partition_makespan(&partition) <=
                    partition.lower_bound + partition.lower_bound / 1000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(small_layouts_equal_brute_force),
        UNIT(the_largest_exact_size_is_proven_best),
        UNIT(a_planted_layout_is_nearly_found),
        UNIT(differencing_beats_longest_first_on_the_classic_case),
        UNIT(weights_of_zero_are_spread_by_count),
        UNIT(large_layouts_are_sound_and_tight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
