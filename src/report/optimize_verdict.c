/* The first line of `optimize`. */
#include "ciplan/report/optimize.h"

#include "ciplan/base/clock.h"
#include "ciplan/report/figures.h"
#include "ciplan/review/review.h"

#include <math.h>

static const double LEAST_USD = 0.0005;

/* "saves about $212 a month (-31%)"; NULL if the bill stays. */
static const char *say_saving(Arena *arena, const Optimization *result)
{
    const Forecast *before = result->baseline;
    Span span = say_span(arena, before);
    double usd = result->plan.delta.metrics[METRIC_COST_USD].mean;
    double unpriced = result->plan.delta.metrics[METRIC_UNPRICED_MINUTES].mean;
    const char *minutes = figure_counted(arena, fabs(unpriced) * span.factor, "minute");
    if (fabs(usd) < LEAST_USD) {
        return fabs(unpriced) < 1
                   ? NULL
                   : arena_printf(arena, "%s about %s %s on runners with no price",
                                  unpriced < 0 ? "saves" : "adds", minutes, span.words);
    }
    Range next = result->plan.next_delta.metrics[METRIC_COST_USD];
    if (saving_may_turn(&result->plan.delta)) {
        return arena_printf(arena, "may save up to %s or cost up to %s more %s",
                            figure_usd(arena, -next.low * span.factor),
                            figure_usd(arena, next.high * span.factor), span.words);
    }
    bool is_bound = result->plan.after->at_least && !before->at_least;
    const char *bound = !is_bound ? "about" : usd < 0 ? "up to" : "at least";
    return arena_printf(
        arena, "%s %s %s %s%s%s (%s)%s", usd < 0 ? "saves" : "costs", bound,
        figure_usd(arena, fabs(usd) * span.factor), usd < 0 ? "" : "more ", span.words,
        before->is_public ? " at list price" : "",
        figure_percent_change(arena, usd / before->totals.metrics[METRIC_COST_USD].mean),
        fabs(unpriced) < 1 ? ""
                           : arena_printf(arena, ", and %s %s with no price",
                                          unpriced < 0 ? "saves" : "adds", minutes));
}

static const char *say_wait_change(Arena *arena, const Optimization *result)
{
    const EventWait *before = totals_headline(&result->baseline->totals);
    const EventWait *change =
        before != NULL ? totals_find_event(&result->plan.delta, before->event) : NULL;
    if (change == NULL) {
        return NULL;
    }
    const char *waiters = say_waiters(arena, before->event);
    bool is_median = wait_is_clear(change->wait_p50_seconds, before->wait_p50_seconds);
    if (!is_median && !wait_is_clear(change->wait_p90_seconds, before->wait_p90_seconds)) {
        return arena_printf(arena, "%s wait about as long.", waiters);
    }
    double seconds = (is_median ? change->wait_p50_seconds : change->wait_p90_seconds).mean;
    return arena_printf(
        arena, "%s wait %s %s%s.",
        is_median ? waiters
                  : arena_printf(arena, "The slowest tenth of %s", text_lower(arena, waiters)),
        figure_duration(arena, fabs(seconds)), seconds > 0 ? "longer" : "less",
        waits_are_of_other_commits(result->baseline, result->plan.after, before->event)
            ? ", but they are not the same ones"
            : "");
}

static void say_wait_limit(Buffer *line, const char *name, double limit, double wait)
{
    Arena *arena = line->arena;
    if (!isnan(limit) && !isnan(wait)) {
        say_next(line,
                 arena_printf(arena, "The %s wait comes to %s, %s the limit of %s.", name,
                              duration_format(arena, round(wait)), wait > limit ? "over" : "within",
                              duration_format(arena, round(limit))));
    }
}

/* In dollars if every minute has a price, else as a share of today's. */
static const char *say_bill(Arena *arena, const Forecast *baseline, double share)
{
    const Range *sums = baseline->totals.metrics;
    return sums[METRIC_UNPRICED_MINUTES].mean > 0
               ? arena_printf(arena, "%s of today's", figure_percent(arena, share))
               : figure_usd(arena,
                            share * sums[METRIC_COST_USD].mean * say_span(arena, baseline).factor);
}

static void say_limits(Buffer *line, const Optimization *result)
{
    Arena *arena = line->arena;
    const PricedPlan *plan = &result->plan;
    const EventWait *wait = totals_headline(&plan->after->totals);
    double limit = result->limits.cost_share;
    if (!isnan(limit)) {
        say_next(line, arena_printf(arena, "The cost comes to %s, %s the limit of %s.",
                                    say_bill(arena, result->baseline, plan->cost_share),
                                    plan->cost_share > limit ? "over" : "within",
                                    say_bill(arena, result->baseline, limit)));
    }
    if (wait != NULL) {
        say_wait_limit(line, "median", result->limits.p50_seconds, wait->wait_p50_seconds.mean);
        say_wait_limit(line, "p90", result->limits.p90_seconds, wait->wait_p90_seconds.mean);
    }
}

/* The suggestions of one standing that a plan has beyond the default one. */
static void say_price_of(Buffer *line, const Optimization *result, Standing standing,
                         const char *one, const char *several)
{
    Arena *arena = line->arena;
    SuggestionNumbers numbers = {0};
    EACH (number, result->reaching->numbers) {
        if (result->suggestions.items[*number - 1].standing == standing) {
            PUSH(arena, numbers, *number);
        }
    }
    if (numbers.count > 0) {
        buffer_printf(line, "; %s %s", say_numbers(arena, &numbers),
                      numbers.count == 1 ? one : several);
    }
}

static void say_reach(Buffer *line, const Optimization *result)
{
    Arena *arena = line->arena;
    const PricedPlan *plan = result->reaching;
    if (plan == NULL) {
        say_next(line, result->plan.meets_limits ? NULL : "No other suggestion comes nearer.");
        return;
    }
    const EventWait *wait = totals_headline(&plan->after->totals);
    say_next(line, arena_printf(arena, "--pick %s %s, with %s", say_numbers(arena, &plan->numbers),
                                !plan->meets_limits         ? "comes nearest"
                                : result->plan.meets_limits ? "does better"
                                                            : "meets the target",
                                say_bill(arena, result->baseline, plan->cost_share)));
    if (wait != NULL) {
        bool is_p90 = !isnan(result->limits.p90_seconds);
        buffer_printf(line, " and a %s wait of %s", is_p90 ? "p90" : "median",
                      figure_duration(
                          arena, (is_p90 ? wait->wait_p90_seconds : wait->wait_p50_seconds).mean));
    }
    say_price_of(line, result, STANDING_UNPROVEN, "needs a look", "need a look");
    say_price_of(line, result, STANDING_REDUCED, "reduces checks", "reduce checks");
    buffer_putc(line, '.');
}

/* Whether those that rest on few runs, or on a burst, make most of the plan's change of cost. */
static bool is_mostly_thin(const Optimization *result)
{
    double balance = 0;
    EACH (suggestion, result->suggestions) {
        double usd =
            suggestion->in_plan ? fabs(suggestion->delta.metrics[METRIC_COST_USD].mean) : 0;
        balance += suggestion->evidence.is_few || suggestion->evidence.is_bunched ? usd : -usd;
    }
    return balance > 0;
}

static void say_plan(Buffer *line, const OptimizeView *view)
{
    static const char *const RISKS[] = {[STANDING_PROVEN] = "keeps every check",
                                        [STANDING_UNPROVEN] = "needs a look",
                                        [STANDING_REDUCED] = "reduces checks"};
    Arena *arena = line->arena;
    const Optimization *result = view->result;
    const char *saving = say_saving(arena, result);
    const char *money =
        arena_printf(arena, "A plan of %s %s, and %s.%s",
                     figure_counted(arena, (double)result->plan.numbers.count, "edit"),
                     saving != NULL ? saving : "costs the same", RISKS[result->plan.standing],
                     is_mostly_thin(result) ? " Most of that rests on a few runs." : "");
    bool leads_with_wait = result->baseline->is_public || view->request->goal == GOAL_WAIT;
    const char *wait = say_wait_change(arena, result);
    say_next(line, leads_with_wait ? wait : money);
    say_next(line, leads_with_wait ? money : wait);
}

const char *optimization_verdict(Arena *arena, const OptimizeView *view)
{
    const Optimization *result = view->result;
    size_t count = result->suggestions.count;
    Buffer line = {.arena = arena};
    if (result->baseline->recorded_runs == 0) {
        return arena_printf(arena,
                            "The files alone show %s. There are no recorded runs to price one on.",
                            count > 0 ? figure_counted(arena, (double)count, "edit") : "no edit");
    }
    if (result->plan.numbers.count > 0) {
        say_plan(&line, view);
    } else if (view->request->picks.count > 0) {
        say_next(&line, "Nothing that was picked is among the suggestions.");
    } else if (count > 0) {
        say_next(&line, arena_printf(arena,
                                     "No edit that helps is provably free of loss, so the plan is "
                                     "empty; %s for you to judge.",
                                     count == 1 ? "1 is" : arena_printf(arena, "%zu are", count)));
    } else {
        say_next(&line, "No edit was found that helps on these runs.");
    }
    say_limits(&line, result);
    if (view->request->picks.count == 0) {
        say_reach(&line, result);
    }
    return buffer_text(&line);
}

Strings optimization_assumptions(Arena *arena, const Optimization *result)
{
    Strings all = {0};
    const Forecast *sides[] = {result->baseline, result->plan.after};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        EACH (sentence, sides[i]->assumptions) {
            strings_add_once(arena, &all, *sentence);
        }
    }
    return all;
}
