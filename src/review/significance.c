/* Which changes are worth speaking of. */
#include "ciplan/review/compare.h"

#include <math.h>

static const double LEAST_WAIT_SHARE = 0.01;
static const double LEAST_SHARE_OF_COMMITS = 0.1;

bool change_is_clear(Range change, double least)
{
    return fabs(change.mean) >= least && change.low * change.high >= 0;
}

bool wait_is_clear(Range change, Range before)
{
    return change_is_clear(change, fmax(1, before.mean * LEAST_WAIT_SHARE));
}

static bool wait_changes(const Totals *before, const Totals *delta, const char *event)
{
    const EventWait *change = totals_find_event(delta, event);
    const EventWait *old = totals_find_event(before, event);
    return change != NULL && old != NULL &&
           (wait_is_clear(change->wait_p50_seconds, old->wait_p50_seconds) ||
            wait_is_clear(change->wait_p90_seconds, old->wait_p90_seconds));
}

bool waits_are_of_other_commits(const Forecast *before, const Forecast *after, const char *event)
{
    const EventWait *old = totals_find_event(&before->totals, event);
    const EventWait *now = totals_find_event(&after->totals, event);
    double more_runs =
        after->totals.metrics[METRIC_RUNS].mean - before->totals.metrics[METRIC_RUNS].mean;
    return old != NULL && now != NULL && fabs(more_runs) >= 0.5 &&
           fabs(now->commits - old->commits) > LEAST_SHARE_OF_COMMITS * old->commits;
}

const char *lead_event(const Review *review, const Totals *delta)
{
    const Totals *before = &review->before->totals;
    const EventWait *headline = totals_headline(before);
    if (headline != NULL && wait_changes(before, delta, headline->event)) {
        return headline->event;
    }
    EACH (wait, delta->by_event) {
        if (wait_changes(before, delta, wait->event) &&
            !waits_are_of_other_commits(review->before, review->after, wait->event)) {
            return wait->event;
        }
    }
    return headline != NULL ? headline->event : NULL;
}
