#include "ciplan/optimize/judge.h"

#include <math.h>

enum { SEARCH_SHARE_OF_TRIALS = 8, LEAST_SEARCH_TRIALS = 8 };

/* What a share of the other figure is worth, in shares of the goal's. A limit on the wait says how
 * much of it may be spent, so that under one it only breaks ties. */
static const double OTHER_WEIGHT = 0.5;
static const double LIMITED_WAIT_WEIGHT = 0.001;

static const double LEAST_GAIN = 0.001;
/* Queues shift with any edit, so a smaller change of the wait is taken for none. */
static const double LEAST_WAIT_CHANGE = 0.005;

bool request_has_limits(const OptimizeRequest *request)
{
    return !isnan(request->limits.p50_seconds) || !isnan(request->limits.p90_seconds);
}

Judge judge_for_search(const Survey *survey, Replay *replay)
{
    const OptimizeRequest *request = survey->request;
    int trials = survey->baseline->trials / SEARCH_SHARE_OF_TRIALS / 2 * 2;
    trials = trials > LEAST_SEARCH_TRIALS ? trials : LEAST_SEARCH_TRIALS;
    /* A plan close to a limit must meet it in the figures that are shown. */
    if (trials >= survey->baseline->trials || request_has_limits(request)) {
        return (Judge){survey, replay, survey->baseline};
    }
    ReplayOptions *options = arena_copy(survey->arena, request->options, 1, sizeof *options);
    options->trials = trials;
    Replay *quick = replay_open(survey->arena, request->project, request->history, options, NULL);
    return (Judge){survey, quick,
                   replay_forecast(survey->arena, quick, request->project, NULL, NULL)};
}

static double share_of(double now, double then)
{
    return then > 0 && !isnan(now) ? now / then : 1;
}

/* The median and the p90 count alike, and each event by its number of commits. */
static double wait_share(const Totals *now, const Totals *then)
{
    double sum = 0;
    double commits = 0;
    EACH (old, then->by_event) {
        const EventWait *wait = totals_find_event(now, old->event);
        wait = wait != NULL ? wait : old;
        sum += old->commits / 2 *
               (share_of(wait->wait_p50_seconds.mean, old->wait_p50_seconds.mean) +
                share_of(wait->wait_p90_seconds.mean, old->wait_p90_seconds.mean));
        commits += old->commits;
    }
    return share_of(sum, commits);
}

/* fmax passes over the NAN of a missing limit or wait. */
static double excess_of(const EventWait *wait, WaitLimits limits)
{
    return wait == NULL ? 0
                        : fmax(0, (wait->wait_p50_seconds.mean - limits.p50_seconds) /
                                      (limits.p50_seconds + 1)) +
                              fmax(0, (wait->wait_p90_seconds.mean - limits.p90_seconds) /
                                          (limits.p90_seconds + 1));
}

static double spend_of(const Survey *survey, const Totals *totals)
{
    return survey_spend(survey, totals->metrics[METRIC_COST_USD].mean,
                        totals->metrics[METRIC_UNPRICED_MINUTES].mean);
}

Rating judge_rate_forecast(const Judge *judge, const Forecast *forecast)
{
    const Survey *survey = judge->survey;
    const Totals *now = &forecast->totals;
    const Totals *then = &judge->baseline->totals;
    double lost_results = now->metrics[METRIC_LOST_RESULTS].mean;
    EACH (row, forecast->jobs) {
        lost_results += row->passes_timed_out;
    }
    return (Rating){.spend = share_of(spend_of(survey, now), spend_of(survey, then)),
                    .wait = wait_share(now, then),
                    .excess = excess_of(totals_headline(now), survey->request->limits),
                    .lost_results = lost_results};
}

bool judge_rate(const Judge *judge, const Project *project, Rating *rating)
{
    Arena *scratch = arena_create();
    const Forecast *forecast = replay_forecast(scratch, judge->replay, project, NULL, NULL);
    if (forecast != NULL) {
        *rating = judge_rate_forecast(judge, forecast);
    }
    arena_destroy(scratch);
    return forecast != NULL;
}

Gain gain_between(const Lever *lever, Rating from, Rating to)
{
    Gain gain = {.spend = from.spend - to.spend,
                 .wait = fabs(from.wait - to.wait) < LEAST_WAIT_CHANGE ? 0 : from.wait - to.wait,
                 .excess = from.excess - to.excess,
                 .loses_results = to.lost_results - from.lost_results >= 0.5};
    if (lever->is_free) {
        gain.wait = fmax(gain.wait, 0);
        gain.excess = fmax(gain.excess, 0);
    }
    return gain;
}

/* In shares of the goal's figure. */
static double gain_worth(const OptimizeRequest *request, Gain gain)
{
    if (request->goal == GOAL_WAIT) {
        return gain.wait + OTHER_WEIGHT * gain.spend;
    }
    return gain.spend +
           (request_has_limits(request) ? LIMITED_WAIT_WEIGHT : OTHER_WEIGHT) * gain.wait;
}

bool gain_is_harmless(const OptimizeRequest *request, Gain gain)
{
    double for_goal = request->goal == GOAL_WAIT ? gain.wait : gain.spend;
    return !gain.loses_results && gain.excess >= 0 && for_goal > -LEAST_GAIN &&
           gain_worth(request, gain) > -LEAST_GAIN;
}

bool gain_helps(const OptimizeRequest *request, Gain gain)
{
    bool nears_limits = gain.excess > 0 && gain.wait > 0 && !gain.loses_results;
    return nears_limits || (gain_is_harmless(request, gain) &&
                            (gain.wait > 0 || gain_worth(request, gain) >= LEAST_GAIN));
}

bool gain_is_better(const OptimizeRequest *request, Gain gain, Gain other)
{
    return fabs(gain.excess - other.excess) > 1e-9
               ? gain.excess > other.excess
               : gain_worth(request, gain) > gain_worth(request, other);
}
