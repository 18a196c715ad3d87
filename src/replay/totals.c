/* Means and ranges over the trials, of one forecast or of the difference between two. */
#include "ciplan/replay/stages.h"

#include <assert.h>
#include <math.h>

/* One figure of each trial. */
typedef struct {
    const Samples *samples; /* NULL: zero */
    size_t at;
} Column;

/* A side without doubts has the same figures in a trial with them. */
static double column_value(Column column, size_t trial, bool doubts)
{
    const Samples *samples = column.samples;
    if (samples == NULL) {
        return 0;
    }
    assert(samples->trials > 0);
    trial = doubts && samples->doubt_trials > 0 ? samples->trials + trial % samples->doubt_trials
                                                : trial % samples->trials;
    return samples_of_trial(samples, trial)[column.at];
}

static size_t count_trials(const Samples *samples, bool doubts)
{
    return samples == NULL ? 0 : doubts ? samples->doubt_trials : samples->trials;
}

static Range range_over_trials(Arena *scratch, Column after, Column before, bool doubts)
{
    Numbers values = {0};
    for (size_t trial = 0; trial < count_trials(after.samples, doubts) ||
                           trial < count_trials(before.samples, doubts);
         trial++) {
        double value = column_value(after, trial, doubts) - column_value(before, trial, doubts);
        if (!isnan(value)) {
            PUSH(scratch, values, value);
        }
    }
    if (values.count == 0) {
        return (Range){NAN, NAN, NAN};
    }
    numbers_sort(&values);
    /* Summed from the least, so that equal values have exactly themselves as their mean. */
    double excess = 0;
    EACH (value, values) {
        excess += *value - values.items[0];
    }
    double mean = values.items[0] + excess / (double)values.count;
    /* n values cut the line into n + 1 equally likely parts, of which 5% lie beyond each end. */
    double count = (double)values.count;
    double tail = count > 1 ? fmax(0.05 * (count + 1) - 1, 0) / (count - 1) : 0;
    return (Range){mean, fmin(numbers_quantile(&values, tail), mean),
                   fmax(numbers_quantile(&values, 1 - tail), mean)};
}

static Range range_of_difference(Arena *scratch, Column after, Column before)
{
    Range likely = range_over_trials(scratch, after, before, false);
    Range doubted = range_over_trials(scratch, after, before, true);
    return isnan(likely.mean) ? likely
                              : (Range){likely.mean, fmin(likely.low, doubted.low),
                                        fmax(likely.high, doubted.high)};
}

static Column wait_column(const Samples *samples, const char *event, size_t quantile)
{
    size_t index = 0;
    while (samples != NULL && !text_equal(samples->events.items[index], event)) {
        index++;
    }
    return (Column){samples, METRIC_COUNT + 2 * index + quantile};
}

static Totals totals_between(Arena *arena, const Samples *after, const Samples *before)
{
    Arena *scratch = arena_create();
    Totals totals = {0};
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        totals.metrics[i] = range_of_difference(scratch, (Column){after, i}, (Column){before, i});
    }
    EACH (event, after->events) {
        if (before != NULL && !strings_contain(&before->events, *event)) {
            continue;
        }
        EventWait wait = {
            .event = *event,
            .wait_p50_seconds = range_of_difference(scratch, wait_column(after, *event, 0),
                                                    wait_column(before, *event, 0)),
            .wait_p90_seconds = range_of_difference(scratch, wait_column(after, *event, 1),
                                                    wait_column(before, *event, 1))};
        PUSH(arena, totals.by_event, wait);
    }
    arena_destroy(scratch);
    return totals;
}

void totals_fill(const Replayed *replayed)
{
    Totals *totals = &replayed->forecast->totals;
    *totals = totals_between(replayed->arena, replayed->samples, NULL);
    for (size_t i = 0; i < totals->by_event.count; i++) {
        const EventSums *sums = &replayed->sums.events[i];
        EventWait *wait = &totals->by_event.items[i];
        double commits = fmax((double)sums->commits, 1);
        wait->commits = replayed_mean(replayed, sums->commits);
        wait->jobs_per_commit = (double)sums->jobs / commits;
        wait->work_seconds = (double)sums->work_ms / MILLISECONDS / commits;
        wait->needs_seconds = (double)sums->needs_ms / MILLISECONDS / commits;
        wait->queue_seconds =
            fmax((double)sums->wait_ms - (double)(sums->work_ms + sums->needs_ms), 0) /
            MILLISECONDS / commits;
    }
}

Totals forecast_delta(Arena *arena, const Forecast *before, const Forecast *after)
{
    Totals delta = totals_between(arena, after->samples, before->samples);
    EACH (wait, delta.by_event) {
        wait->jobs_per_commit = totals_find_event(&after->totals, wait->event)->jobs_per_commit -
                                totals_find_event(&before->totals, wait->event)->jobs_per_commit;
    }
    return delta;
}

const EventWait *totals_find_event(const Totals *totals, const char *event)
{
    EACH (wait, totals->by_event) {
        if (text_equal(wait->event, event)) {
            return wait;
        }
    }
    return NULL;
}

const EventWait *totals_headline(const Totals *totals)
{
    const EventWait *commonest = NULL;
    EACH (wait, totals->by_event) {
        if (isnan(wait->wait_p50_seconds.mean)) {
            continue;
        }
        if (text_equal(wait->event, "pull_request")) {
            return wait;
        }
        commonest = commonest == NULL || wait->commits > commonest->commits ? wait : commonest;
    }
    return commonest;
}
