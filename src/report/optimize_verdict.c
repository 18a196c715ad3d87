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
    double usd = result->delta.metrics[METRIC_COST_USD].mean;
    double unpriced = result->delta.metrics[METRIC_UNPRICED_MINUTES].mean;
    const char *minutes = figure_counted(arena, fabs(unpriced) * span.factor, "minute");
    if (fabs(usd) < LEAST_USD) {
        return fabs(unpriced) < 1
                   ? NULL
                   : arena_printf(arena, "%s about %s %s on runners with no price",
                                  unpriced < 0 ? "saves" : "adds", minutes, span.words);
    }
    bool is_bound = result->after->at_least && !before->at_least;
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
        before != NULL ? totals_find_event(&result->delta, before->event) : NULL;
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
        waits_are_of_other_commits(result->baseline, result->after, before->event)
            ? ", but they are not the same ones"
            : "");
}

static void say_limit(Buffer *line, const char *name, double limit, Range wait)
{
    Arena *arena = line->arena;
    if (!isnan(limit) && !isnan(wait.mean)) {
        say_next(line, arena_printf(arena, "The %s wait comes to %s, %s the limit of %s.", name,
                                    duration_format(arena, round(wait.mean)),
                                    wait.mean > limit ? "over" : "within",
                                    duration_format(arena, limit)));
    }
}

static void say_plan(Buffer *line, const OptimizeView *view)
{
    Arena *arena = line->arena;
    const Optimization *result = view->result;
    bool reduces = false;
    EACH (suggestion, result->suggestions) {
        reduces |= suggestion->in_plan && suggestion->standing == STANDING_REDUCED;
    }
    const char *saving = say_saving(arena, result);
    const char *money = arena_printf(arena, "A plan of %s %s, and %s.",
                                     figure_counted(arena, (double)result->planned_count, "edit"),
                                     saving != NULL ? saving : "costs the same",
                                     reduces ? "reduces checks" : "keeps every check");
    bool leads_with_wait = result->baseline->is_public || view->request->goal == GOAL_WAIT;
    const char *wait = say_wait_change(arena, result);
    say_next(line, leads_with_wait ? wait : money);
    say_next(line, leads_with_wait ? money : wait);
}

const char *optimization_verdict(Arena *arena, const OptimizeView *view)
{
    const Optimization *result = view->result;
    Buffer line = {.arena = arena};
    if (result->baseline->recorded_runs == 0) {
        return "There are no recorded runs to price an edit on.";
    }
    if (result->planned_count > 0) {
        say_plan(&line, view);
    } else if (view->request->picks.count > 0) {
        say_next(&line, "Nothing that was picked is among the suggestions.");
    } else {
        say_next(&line, result->suggestions.count > 0
                            ? "Every edit that was found to help gives something up."
                            : "No edit was found that helps on these runs.");
    }
    const EventWait *wait = totals_headline(&result->after->totals);
    if (wait != NULL) {
        say_limit(&line, "median", view->request->limits.p50_seconds, wait->wait_p50_seconds);
        say_limit(&line, "p90", view->request->limits.p90_seconds, wait->wait_p90_seconds);
    }
    return buffer_text(&line);
}

Strings optimization_assumptions(Arena *arena, const Optimization *result)
{
    Strings all = {0};
    const Forecast *sides[] = {result->baseline, result->after};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        EACH (sentence, sides[i]->assumptions) {
            strings_add_once(arena, &all, *sentence);
        }
    }
    return all;
}
