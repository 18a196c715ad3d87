/* Several counts for --shards: a forecast and the findings of each, and the one to recommend. */
#include "ciplan/review/compare.h"

#include <math.h>

/* More shards are worth having only if they take this much off the wait. */
static const double WORTHWHILE_SHARE = 0.05;

static double median_wait(const ShardChoice *choice, const char *event)
{
    const EventWait *wait =
        event != NULL ? totals_find_event(&choice->forecast->totals, event) : NULL;
    return wait != NULL ? wait->wait_p50_seconds.mean : NAN;
}

static size_t recommended(const Review *review)
{
    const char *event = review->lead_event;
    double shortest = INFINITY;
    EACH (choice, review->shard_choices) {
        shortest = fmin(shortest, median_wait(choice, event));
    }
    size_t index = 0;
    while (median_wait(&review->shard_choices.items[index], event) * (1 - WORTHWHILE_SHARE) >
           shortest) {
        index++;
    }
    return index;
}

bool compare_shard_counts(Reviewer *reviewer, Diagnostics *diags)
{
    Review *review = reviewer->review;
    Comparison *sides = &reviewer->sides;
    EACH (variant, sides->shard_variants) {
        const Forecast *forecast = variant->project == sides->after
                                       ? review->after
                                       : replay_forecast(reviewer->arena, reviewer->replay,
                                                         variant->project, sides->suppose, diags);
        if (forecast == NULL) {
            return false;
        }
        PUSH(reviewer->arena, review->shard_choices,
             (ShardChoice){variant->count, variant->count == sides->present_shards, forecast,
                           .delta = forecast_delta(reviewer->arena, review->before, forecast)});
    }
    const ShardChoice *most = &review->shard_choices.items[review->shard_choices.count - 1];
    Totals spread =
        forecast_delta(reviewer->arena, review->shard_choices.items[0].forecast, most->forecast);
    review->lead_event = lead_event(review, &spread);
    size_t best = recommended(review);
    review->best_shards = &review->shard_choices.items[best];
    review->after = review->best_shards->forecast;
    review->delta = review->best_shards->delta;
    sides->after = sides->shard_variants.items[best].project;
    return true;
}

void find_risks_of_other_counts(Reviewer *reviewer)
{
    Review *review = reviewer->review;
    Strings known = {0};
    EACH (finding, review->findings) {
        PUSH(reviewer->arena, known, finding->text);
    }
    for (size_t i = 0; i < review->shard_choices.count; i++) {
        ShardChoice *choice = &review->shard_choices.items[i];
        if (choice == review->best_shards) {
            continue;
        }
        Review own = {.before = review->before,
                      .after = choice->forecast,
                      .delta = choice->delta,
                      .default_branch = review->default_branch};
        Reviewer other = {reviewer->arena, reviewer->sides, .review = &own};
        other.sides.after = reviewer->sides.shard_variants.items[i].project;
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
