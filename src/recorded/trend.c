/* Sorts the recorded runs and waits into days or weeks. */
#include "ciplan/recorded/trend.h"

#include <math.h>

enum { MOST_POINTS = 125, WEEK_DAYS = 7 };

/* NONE for a moment outside the trend. */
static int place_of(const Trend *trend, double moment)
{
    double place = floor((moment - trend->points.items[0].from) / DAY_SECONDS / trend->period_days);
    return place >= 0 ? (int)fmin(place, (double)trend->points.count - 1) : NONE;
}

static void add_spend(Arena *scratch, Trend *trend, const Replay *replay)
{
    const Facts *facts = replay_facts(replay);
    const double *weights = sample_weights(scratch, facts);
    EACH (arrival, facts->arrivals) {
        int place = place_of(trend, arrival->run->created_at);
        if (place == NONE || !replay_reports(replay, arrival)) {
            continue;
        }
        trend->points.items[place].runs += arrival->first;
        for (int i = 0; i < arrival->fact_count; i++) {
            Spend spend = spend_of_fact(facts, &arrival->facts[i]);
            spend_add(&trend->points.items[place].spend, &spend,
                      weights[arrival - facts->arrivals.items]);
        }
    }
}

static void add_waits(Arena *scratch, Trend *trend, const Forecast *observed)
{
    const EventWait *headline = totals_headline(&observed->totals);
    Numbers *waits = NEW_ARRAY(scratch, Numbers, trend->points.count);
    EACH (commit, observed->commit_waits) {
        int place = place_of(trend, commit->created);
        if (place != NONE && text_equal(commit->event, headline->event)) {
            PUSH(scratch, waits[place], commit->seconds);
        }
    }
    for (size_t i = 0; i < trend->points.count; i++) {
        trend->points.items[i].wait_p50_seconds = numbers_select(&waits[i], 0.5);
    }
}

const Trend *trend_of(Arena *arena, const Replay *replay, const Forecast *observed, double from)
{
    Trend *trend = NEW(arena, Trend);
    from = floor(from / DAY_SECONDS) * DAY_SECONDS;
    double days = ceil((observed->until - from) / DAY_SECONDS);
    if (!(days > 0)) {
        return trend;
    }
    trend->period_days =
        days <= MOST_POINTS ? 1 : WEEK_DAYS * (int)ceil(days / WEEK_DAYS / MOST_POINTS);
    for (int day = 0; day < days; day += trend->period_days) {
        PUSH(arena, trend->points, (TrendPoint){.from = from + (double)day * DAY_SECONDS});
    }
    Arena *scratch = arena_create();
    add_spend(scratch, trend, replay);
    add_waits(scratch, trend, observed);
    arena_destroy(scratch);
    return trend;
}
