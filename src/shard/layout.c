/* Lays a suite out over a number of shards, and chooses that number. */
#include "ciplan/shard/layout.h"

#include "ciplan/base/clock.h"
#include "ciplan/shard/partition.h"

#include <math.h>

/* Rounding each job up to the minute wastes this much on average, so no shard is free. */
enum { LEAST_STEP_SECONDS = 30 };

static double with_overhead(const ShardSetting *setting, int64_t micros)
{
    return (double)(micros + llround(setting->overhead_seconds * SECOND_MICROS)) / SECOND_MICROS;
}

static int64_t *weights_of(Arena *arena, const Suite *suite)
{
    int64_t *weights = NEW_ARRAY(arena, int64_t, suite->pieces.count);
    for (size_t i = 0; i < suite->pieces.count; i++) {
        weights[i] = suite->pieces.items[i].micros;
    }
    return weights;
}

/* Shards take runners in their order. */
static double wait_of(Arena *scratch, const Layout *layout, size_t capacity)
{
    size_t runners = capacity > 0 && capacity < layout->count ? capacity : layout->count;
    double *free_at = NEW_ARRAY(scratch, double, runners);
    double wait = 0;
    for (size_t i = 0; i < layout->count; i++) {
        size_t first = i < runners ? i : 0;
        for (size_t runner = 1; i >= runners && runner < runners; runner++) {
            first = free_at[runner] < free_at[first] ? runner : first;
        }
        free_at[first] += layout->shards[i].seconds;
        wait = fmax(wait, free_at[first]);
    }
    return wait;
}

static void bill(Layout *layout, Price price)
{
    for (size_t i = 0; i < layout->count; i++) {
        layout->billed_minutes +=
            (double)billed_seconds(&price, fmax(1, layout->shards[i].seconds)) / MINUTE_SECONDS;
    }
    layout->cost_usd = layout->billed_minutes * price.usd_per_minute;
}

static void add_piece(Arena *arena, Shard *shard, const Piece *piece)
{
    const Piece *parts = piece->parts != NULL ? piece->parts : piece;
    for (size_t i = 0; i < (piece->parts != NULL ? piece->part_count : 1); i++) {
        PUSH(arena, shard->pieces, parts[i]);
    }
}

Layout layout_solve(Arena *arena, const ShardSetting *setting, size_t count)
{
    const Suite *suite = setting->suite;
    Arena *scratch = arena_create();
    Partition partition =
        partition_solve(scratch, weights_of(scratch, suite), suite->pieces.count, count);
    int64_t makespan = partition_makespan(&partition);
    Layout layout = {
        .shards = NEW_ARRAY(arena, Shard, count),
        .makespan_seconds = with_overhead(setting, makespan),
        .lower_bound_seconds = with_overhead(setting, partition.lower_bound),
        .limiting = makespan > 0 && makespan == partition.weights[0] ? suite->pieces.items : NULL};
    Shard **shard_of = NEW_ARRAY(scratch, Shard *, count);
    for (size_t i = 0; i < suite->pieces.count; i++) {
        size_t bin = partition.bin_of[i];
        if (shard_of[bin] == NULL) {
            shard_of[bin] = &layout.shards[layout.count++];
            shard_of[bin]->seconds = with_overhead(setting, partition.loads[bin]);
        }
        add_piece(arena, shard_of[bin], &suite->pieces.items[i]);
    }
    layout.wait_seconds = wait_of(scratch, &layout, setting->capacity);
    bill(&layout, setting->price);
    arena_destroy(scratch);
    return layout;
}

bool layout_meets(const Layout *layout, double target_seconds)
{
    return layout->wait_seconds < target_seconds + 0.5 / SECOND_MICROS;
}

/* More shards than runners are never faster. */
static size_t most_useful(const ShardSetting *setting, size_t limit)
{
    size_t most = setting->suite->pieces.count < limit ? setting->suite->pieces.count : limit;
    return setting->capacity > 0 && setting->capacity < most ? setting->capacity : most;
}

Layout layout_for_target(Arena *arena, const ShardSetting *setting, double target_seconds)
{
    const Suite *suite = setting->suite;
    size_t most = most_useful(setting, MOST_SHARDS);
    double goal = fmax(target_seconds, with_overhead(setting, suite->pieces.items[0].micros));
    double room_micros = fmax(1, round((goal - setting->overhead_seconds) * SECOND_MICROS));
    double least = ceil((double)suite->total_micros / room_micros);

    /* Strides double until a count meets the goal; then the gap is halved. */
    size_t count = (size_t)fmin(fmax(1, least), (double)most);
    size_t failing = count - 1;
    Layout best = layout_solve(arena, setting, count);
    for (size_t stride = 1; !layout_meets(&best, goal) && best.count < most; stride *= 2) {
        failing = best.count;
        best = layout_solve(arena, setting, failing + stride < most ? failing + stride : most);
    }
    while (layout_meets(&best, goal) && failing + 1 < best.count) {
        Layout middle = layout_solve(arena, setting, (failing + best.count) / 2);
        if (layout_meets(&middle, goal)) {
            best = middle;
        } else {
            failing = middle.count;
        }
    }
    return best;
}

/* Where wait plus a step for each shard is least, going by the lower bounds. */
static size_t likely_best(Arena *arena, const ShardSetting *setting, double step_seconds)
{
    const Suite *suite = setting->suite;
    const int64_t *weights = weights_of(arena, suite);
    size_t best = 1;
    double best_score = INFINITY;
    for (size_t count = 1; count <= most_useful(setting, MOST_MATRIX_LEGS) &&
                           (double)count * step_seconds < best_score;
         count++) {
        int64_t bound = partition_lower_bound(weights, suite->pieces.count, count);
        double score = (double)bound / SECOND_MICROS + (double)count * step_seconds;
        best = score < best_score ? count : best;
        best_score = fmin(score, best_score);
    }
    return best;
}

/* 1 to 8, then 10, 12, 14, 16, 20, 24, 28, 32, 40... */
static bool is_round(size_t count)
{
    return count <= 8 || (count % 2 == 0 && is_round(count / 2));
}

/* Rounding can make more shards faster for no more minutes. */
static void take_free_gains(LayoutChoice *choice)
{
    for (size_t i = choice->recommended + 1; i < choice->layouts.count; i++) {
        const Layout *best = &choice->layouts.items[choice->recommended];
        const Layout *other = &choice->layouts.items[i];
        if (other->billed_minutes <= best->billed_minutes &&
            other->wait_seconds < best->wait_seconds) {
            choice->recommended = i;
        }
    }
}

LayoutChoice layout_compare(Arena *arena, const ShardSetting *setting)
{
    enum { ALWAYS_SHOWN = 8 };
    LayoutChoice choice = {.step_seconds = fmax(setting->overhead_seconds, LEAST_STEP_SECONDS)};
    size_t likely = likely_best(arena, setting, choice.step_seconds);
    size_t shown = 2 * likely > ALWAYS_SHOWN ? 2 * likely : ALWAYS_SHOWN;
    size_t most = most_useful(setting, shown < MOST_MATRIX_LEGS ? shown : MOST_MATRIX_LEGS);
    double best_score = INFINITY;
    for (size_t count = 1; count <= most; count++) {
        if (!is_round(count) && count != likely && count != setting->capacity) {
            continue;
        }
        Layout layout = layout_solve(arena, setting, count);
        double score = layout.wait_seconds + (double)count * choice.step_seconds;
        choice.recommended = score < best_score ? choice.layouts.count : choice.recommended;
        best_score = fmin(score, best_score);
        PUSH(arena, choice.layouts, layout);
        if (layout.limiting != NULL) {
            break;
        }
    }
    if (!setting->price.by_the_second) {
        take_free_gains(&choice);
    }
    return choice;
}
