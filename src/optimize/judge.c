/* Turns forecasts into shares of today's cost and wait, and says which gains are worth having. */
#include "ciplan/optimize/judge.h"

#include <math.h>

enum { SEARCH_SHARE_OF_TRIALS = 8, LEAST_SEARCH_TRIALS = 8 };

/* What a share of the other figure is worth, in shares of the goal's. A limit on that figure says
 * how much of it may be spent, so that under one it only breaks ties. */
static const double OTHER_WEIGHT = 0.5;
static const double LIMITED_WEIGHT = 0.001;

/* Queues shift with any edit, so a smaller change of the wait is taken for none. */
static const double LEAST_WAIT_CHANGE = 0.005;

static const Limits NO_LIMITS = {NAN, NAN, NAN};

static double limit_of(const Budget *target, double now)
{
    bool is_change = target->kind == BUDGET_COST_INCREASE || target->kind == BUDGET_WAIT_INCREASE;
    return target->unit == UNIT_PERCENT ? now * (1 + target->allowed / 100)
                                        : target->allowed + (is_change ? now : 0);
}

bool limits_find(const Survey *survey, Limits *limits, Diagnostics *diags)
{
    const Forecast *baseline = survey->baseline;
    const EventWait *wait = totals_headline(&baseline->totals);
    *limits = NO_LIMITS;
    EACH (target, survey->request->targets) {
        if (!survey->has_history) {
            break;
        }
        if (target->kind == BUDGET_WAIT || target->kind == BUDGET_WAIT_INCREASE) {
            double *limit = target->is_p90 ? &limits->p90_seconds : &limits->p50_seconds;
            if (wait != NULL) {
                Range now = target->is_p90 ? wait->wait_p90_seconds : wait->wait_p50_seconds;
                *limit = fmin(*limit, limit_of(target, now.mean));
            }
            continue;
        }
        double now = target->unit == UNIT_USD ? survey->spend * baseline->month_factor : 1;
        if (target->unit == UNIT_USD &&
            baseline->totals.metrics[METRIC_UNPRICED_MINUTES].mean > 0) {
            return diag_error(diags, NOWHERE, "no-price",
                              "a target of %s cannot be judged while some runners have no price; "
                              "give it in .github/ciplan.yml, or set the target in percent",
                              target->limit);
        }
        if (isnan(now)) {
            return diag_error(diags, NOWHERE, "no-history",
                              "a target of %s a month needs a day of history, or --runs-per-month",
                              target->limit);
        }
        limits->cost_share = fmin(limits->cost_share, limit_of(target, now) / now);
    }
    return true;
}

static bool limits_wait(Limits limits)
{
    return !isnan(limits.p50_seconds) || !isnan(limits.p90_seconds);
}

bool limits_exist(Limits limits)
{
    return limits_wait(limits) || !isnan(limits.cost_share);
}

static int search_trials(const Survey *survey)
{
    int all = survey->baseline->trials;
    int trials = all / SEARCH_SHARE_OF_TRIALS / 2 * 2;
    trials = trials > LEAST_SEARCH_TRIALS ? trials : LEAST_SEARCH_TRIALS;
    return trials < all ? trials : all;
}

Judge judge_for_part(Arena *arena, const Judge *whole, const Project *project,
                     const History *history)
{
    const Survey *survey = whole->survey;
    ReplayOptions *options = arena_copy(arena, survey->request->options, 1, sizeof *options);
    options->trials = search_trials(survey);
    Replay *replay = replay_open(arena, project, history, options, NULL);
    return (Judge){survey, project, replay, replay_forecast(arena, replay, project, NULL, NULL),
                   NO_LIMITS};
}

Judge judge_for_search(const Judge *full)
{
    const Survey *survey = full->survey;
    /* A plan close to a limit must meet it in the figures that are shown. */
    bool is_exact = search_trials(survey) == full->baseline->trials || limits_exist(full->limits);
    return is_exact ? *full
                    : judge_for_part(survey->arena, full, full->project, survey->request->history);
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
static double wait_excess(const EventWait *wait, Limits limits)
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
    double spend = share_of(spend_of(survey, now), spend_of(survey, then));
    return (Rating){.spend = spend,
                    .wait = wait_share(now, then),
                    .excess = wait_excess(totals_headline(now), judge->limits) +
                              fmax(0, spend - judge->limits.cost_share - 1e-9),
                    .lost_results = lost_results};
}

bool judge_rate(const Judge *judge, const Project *project, Rating *rating)
{
    Arena *scratch = arena_create();
    const Forecast *forecast =
        project != NULL ? replay_forecast(scratch, judge->replay, project, NULL, NULL) : NULL;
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
    if (lever != NULL && lever->is_free) {
        gain.wait = fmax(gain.wait, 0);
        gain.excess = fmax(gain.excess, 0);
    }
    if (lever != NULL && lever->is_for_wait) {
        gain.spend = fmin(gain.spend, 0);
    }
    return gain;
}

double gain_worth(const Judge *judge, Gain gain)
{
    if (judge->survey->request->goal == GOAL_WAIT) {
        return gain.wait +
               (isnan(judge->limits.cost_share) ? OTHER_WEIGHT : LIMITED_WEIGHT) * gain.spend;
    }
    return gain.spend + (limits_wait(judge->limits) ? LIMITED_WEIGHT : OTHER_WEIGHT) * gain.wait;
}

bool gain_is_harmless(const Judge *judge, Gain gain)
{
    double for_goal = judge->survey->request->goal == GOAL_WAIT ? gain.wait : gain.spend;
    return !gain.loses_results && gain.excess >= 0 && for_goal > -LEAST_GAIN &&
           gain_worth(judge, gain) > -LEAST_GAIN;
}

bool gain_helps(const Judge *judge, Gain gain)
{
    bool gains = gain.wait > 0 || gain.spend >= LEAST_GAIN;
    return gains && !gain.loses_results && (gain.excess > 0 || gain_is_harmless(judge, gain));
}

bool gain_is_better(const Judge *judge, Gain gain, Gain other)
{
    return fabs(gain.excess - other.excess) > 1e-9
               ? gain.excess > other.excess
               : gain_worth(judge, gain) > gain_worth(judge, other);
}
