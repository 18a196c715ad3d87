/* Several counts for --shards or --capacity: a forecast and the findings of each, and the one to
 * recommend. */
#include "ciplan/review/compare.h"

#include "ciplan/replay/record.h"

/* More are worth having only if they take this much off the wait. */
static const double WORTHWHILE_SHARE = 0.05;

static bool is_much_shorter(Range wait, Range than)
{
    return wait.mean < than.mean * (1 - WORTHWHILE_SHARE);
}

/* Shards shorten every wait alike, but a queue may be felt in the longest ones alone. */
static bool is_outdone(const Review *review, const CountChoice *choice)
{
    const char *event = review->lead_event;
    const EventWait *own =
        event != NULL ? totals_find_event(&choice->forecast->totals, event) : NULL;
    EACH (rival, review->count_choices) {
        const EventWait *wait =
            own != NULL ? totals_find_event(&rival->forecast->totals, event) : NULL;
        if (wait != NULL && (is_much_shorter(wait->wait_p50_seconds, own->wait_p50_seconds) ||
                             (review->counted.what == COUNTING_MACHINES &&
                              is_much_shorter(wait->wait_p90_seconds, own->wait_p90_seconds)))) {
            return true;
        }
    }
    return false;
}

static size_t recommended(const Review *review)
{
    size_t index = 0;
    while (index + 1 < review->count_choices.count &&
           is_outdone(review, &review->count_choices.items[index])) {
        index++;
    }
    return index;
}

static int by_count(const void *a, const void *b)
{
    return ORDER(*(const int *)a, *(const int *)b);
}

Indexes counts_with_present(Arena *arena, const CountOption *option, int present)
{
    Indexes all = {0};
    EACH (count, option->counts) {
        PUSH(arena, all, *count);
    }
    PUSH(arena, all, present);
    SORT(all, by_count);
    Indexes counts = {0};
    int previous = 0;
    EACH (count, all) {
        if (*count != previous) {
            PUSH(arena, counts, *count);
        }
        previous = *count;
    }
    return counts;
}

/* Only the history tells how many machines there are, so these cannot be listed beforehand. */
static void add_machine_variants(Reviewer *reviewer)
{
    Arena *arena = reviewer->arena;
    Comparison *sides = &reviewer->sides;
    const CountOption *option = &sides->counted;
    const RunnerSettings *capacities = &sides->suppose->capacities;
    sides->present_count = replay_machines_carrying(reviewer->replay, option->name);
    Indexes counts = counts_with_present(arena, option, sides->present_count);
    EACH (count, counts) {
        Suppositions *suppose = arena_copy(arena, sides->suppose, 1, sizeof *suppose);
        suppose->capacities.items =
            arena_copy(arena, capacities->items, capacities->count, sizeof *capacities->items);
        suppose->capacities.items[option->place].capacity = *count;
        PUSH(arena, sides->variants, (CountVariant){*count, sides->after, suppose});
    }
}

bool compare_counts(Reviewer *reviewer, Diagnostics *diags)
{
    Review *review = reviewer->review;
    Comparison *sides = &reviewer->sides;
    review->counted = sides->counted;
    if (sides->counted.what == COUNTING_MACHINES) {
        add_machine_variants(reviewer);
    }
    EACH (variant, sides->variants) {
        const Forecast *forecast = variant->count == sides->counted.counts.items[0]
                                       ? review->after
                                       : replay_forecast(reviewer->arena, reviewer->replay,
                                                         variant->project, variant->suppose, diags);
        if (forecast == NULL) {
            return false;
        }
        PUSH(reviewer->arena, review->count_choices,
             (CountChoice){variant->count, variant->count == sides->present_count, forecast,
                           .delta = forecast_delta(reviewer->arena, review->before, forecast)});
    }
    const CountChoice *most = &review->count_choices.items[review->count_choices.count - 1];
    Totals spread =
        forecast_delta(reviewer->arena, review->count_choices.items[0].forecast, most->forecast);
    review->lead_event = lead_event(review, &spread);
    size_t best = recommended(review);
    review->best_count = &review->count_choices.items[best];
    review->after = review->best_count->forecast;
    review->delta = review->best_count->delta;
    sides->after = sides->variants.items[best].project;
    sides->suppose = sides->variants.items[best].suppose;
    return true;
}

void find_risks_of_other_counts(Reviewer *reviewer)
{
    Review *review = reviewer->review;
    Strings known = {0};
    EACH (finding, review->findings) {
        PUSH(reviewer->arena, known, finding->text);
    }
    for (size_t i = 0; i < review->count_choices.count; i++) {
        CountChoice *choice = &review->count_choices.items[i];
        if (choice == review->best_count) {
            continue;
        }
        Review own = {.before = review->before,
                      .after = choice->forecast,
                      .delta = choice->delta,
                      .default_branch = review->default_branch};
        Reviewer other = {reviewer->arena, reviewer->sides, .review = &own};
        other.sides.after = reviewer->sides.variants.items[i].project;
        compare_files(&other);
        find_replayed_risks(&other);
        EACH (finding, own.findings) {
            if (!strings_contain(&known, finding->text) &&
                !text_equal(finding->code, "checks-removed")) {
                PUSH(reviewer->arena, choice->findings, *finding);
            }
        }
    }
}
