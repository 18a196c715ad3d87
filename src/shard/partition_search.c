/* Branch and bound: each weight in turn tries every bin that keeps it under the best makespan. */
#include "ciplan/shard/partition.h"

#include <string.h>

typedef struct {
    Partition *best;
    int64_t makespan; /* of `best` */
    size_t *bin_of;
    int64_t *loads;
    uint64_t steps_left;
} Branching;

/* Room too small for the lightest weight is no room. */
static bool has_room(const Branching *state, int64_t unplaced)
{
    const Partition *best = state->best;
    for (size_t bin = 0; bin < best->bins; bin++) {
        int64_t room = state->makespan - 1 - state->loads[bin];
        if (room < 0) {
            return false;
        }
        unplaced -= room >= best->weights[best->count - 1] ? room : 0;
    }
    return unplaced <= 0;
}

static bool has_twin_before(const int64_t *loads, size_t bin)
{
    for (size_t other = 0; other < bin; other++) {
        if (loads[other] == loads[bin]) {
            return true;
        }
    }
    return false;
}

static void branch(Branching *state, size_t item, int64_t unplaced)
{
    Partition *best = state->best;
    if (state->makespan == best->lower_bound || !has_room(state, unplaced)) {
        return;
    }
    if (item == best->count) {
        memcpy(best->bin_of, state->bin_of, best->count * sizeof *best->bin_of);
        memcpy(best->loads, state->loads, best->bins * sizeof *best->loads);
        state->makespan = partition_makespan(best);
        return;
    }
    int64_t weight = best->weights[item];
    for (size_t bin = 0; bin < best->bins && state->steps_left > 0; bin++) {
        state->steps_left--;
        if (state->loads[bin] + weight < state->makespan && !has_twin_before(state->loads, bin)) {
            state->loads[bin] += weight;
            state->bin_of[item] = bin;
            branch(state, item + 1, unplaced - weight);
            state->loads[bin] -= weight;
        }
    }
}

void partition_search(Arena *arena, Partition *partition, uint64_t steps)
{
    Branching state = {partition, partition_makespan(partition),
                       NEW_ARRAY(arena, size_t, partition->count),
                       NEW_ARRAY(arena, int64_t, partition->bins), steps};
    int64_t total = 0;
    for (size_t item = 0; item < partition->count; item++) {
        total += partition->weights[item];
    }
    branch(&state, 0, total);
    if (state.steps_left > 0) {
        partition->lower_bound = state.makespan;
    }
}
