/* Thins a matrix of three or more axes to the cheapest legs in which any two values that meet now
 * still meet. The shards of one combination stay or go together. */
#include "ciplan/edit/editor.h"
#include "ciplan/optimize/cover.h"
#include "ciplan/optimize/legs.h"

/* With two axes every leg is a pair of its own. */
enum { LEAST_AXES = 3 };

typedef struct {
    LegPatterns patterns;
    double *spends;
    bool *forced;
    size_t *leg_counts;
} Combinations;

static Strings varying_axes(Arena *arena, const Node *written, const PricedMatrix *matrix)
{
    Strings axes = {0};
    EACH (key, matrix->keys) {
        const Node *values = node_get(written, *key);
        if (values != NULL && values->kind == NODE_LIST && values->count > 1) {
            PUSH(arena, axes, *key);
        }
    }
    return axes;
}

/* An `include` that names two or more axes singles its legs out. */
static bool is_singled_out(Arena *arena, const Node *written, const Node *pattern,
                           const Strings *axes)
{
    const Node *include = node_get(written, "include");
    for (size_t i = 0; include != NULL && i < include->count; i++) {
        const Node *filter = leg_pattern(arena, include->items[i], axes);
        if (filter->count > 1 && leg_fits(pattern, filter)) {
            return true;
        }
    }
    return pattern->count < axes->count;
}

static size_t position_of(const LegPatterns *list, const Node *node)
{
    size_t i = 0;
    while (i < list->count && !node_equal(list->items[i], node)) {
        i++;
    }
    return i;
}

static Combinations combine(Arena *arena, const Node *written, const PricedMatrix *matrix,
                            const Strings *axes)
{
    size_t most = matrix->legs.count;
    Combinations all = {.spends = NEW_ARRAY(arena, double, most),
                        .forced = NEW_ARRAY(arena, bool, most),
                        .leg_counts = NEW_ARRAY(arena, size_t, most)};
    EACH (leg, matrix->legs) {
        const Node *pattern = leg_pattern(arena, leg->matrix, axes);
        size_t row = position_of(&all.patterns, pattern);
        if (row == all.patterns.count) {
            PUSH(arena, all.patterns, pattern);
        }
        all.spends[row] += leg->spend;
        all.forced[row] |= leg->is_required || is_singled_out(arena, written, pattern, axes);
        all.leg_counts[row]++;
    }
    return all;
}

static Cover cheapest_cover(Arena *arena, const Combinations *all, const Strings *axes)
{
    size_t rows = all->patterns.count;
    int *values = NEW_ARRAY(arena, int, rows * axes->count);
    for (size_t column = 0; column < axes->count; column++) {
        LegPatterns seen = {0};
        for (size_t row = 0; row < rows; row++) {
            const Node *value = node_get(all->patterns.items[row], axes->items[column]);
            size_t number = position_of(&seen, value);
            if (number == seen.count) {
                PUSH(arena, seen, value);
            }
            values[row * axes->count + column] = (int)number;
        }
    }
    return cover_pairs(arena, &(PairTable){rows, axes->count, values, all->spends, all->forced});
}

static void propose_for(const Survey *survey, const JobUse *use, Proposals *proposals)
{
    Arena *arena = survey->arena;
    const Node *written = node_get(node_get(use->job->node, "strategy"), "matrix");
    PricedMatrix matrix = matrix_priced(survey, use);
    Strings axes = varying_axes(arena, written, &matrix);
    if (axes.count < LEAST_AXES) {
        return;
    }
    Combinations all = combine(arena, written, &matrix, &axes);
    Cover cover = cheapest_cover(arena, &all, &axes);
    LegDrop *drop = NEW(arena, LegDrop);
    drop->use = use;
    size_t kept = 0;
    for (size_t row = 0; row < all.patterns.count; row++) {
        if (cover.chosen[row]) {
            kept += all.leg_counts[row];
        } else {
            PUSH(arena, drop->patterns, all.patterns.items[row]);
        }
    }
    if (drop->patterns.count == 0) {
        return;
    }
    Variant variant = {.title =
                           arena_printf(arena, "Cover \"%s\" pairwise, with %zu of its %zu legs",
                                        use->job->id, kept, matrix.legs.count),
                       .rewrite = rewrite_without_legs,
                       .state = drop};
    add_note(arena, &variant.notes,
             "Any two values of %s that meet now still meet, %s. A fault that takes three goes "
             "unseen, on the default branch too.",
             strings_join(arena, &axes, ", "),
             cover.is_least ? "at the least cost" : "at the least cost found");
    propose(survey, proposals, proposal_for(survey, use, place_of_job_key(use->job, "strategy")),
            variant);
}

const Lever LEVER_PAIRWISE = {.name = "pairwise",
                              .summary = "Cover matrices pairwise",
                              .for_job = propose_for,
                              .reduces_checks = true};
