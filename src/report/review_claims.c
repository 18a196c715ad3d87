/* What the first line claims of cost and wait: a change only where the whole range shows one, and
 * always with what is guessed in it. */
#include "ciplan/report/review.h"

#include "ciplan/report/figures.h"

#include <math.h>

static const double LEAST_USD = 0.0005;
static const double LEAST_MINUTES = 0.5;
static const double NOTABLE_SHARE = 0.05, LITTLE_SHARE = 0.02;

/* 1 if the "after" rests on times that are only lower bounds, by enough to matter to the change; -1
 * if the "before" does; else 0. */
static int bounded_side(const Review *review)
{
    if (review->before->at_least != review->after->at_least) {
        return review->after->at_least ? 1 : -1;
    }
    double more = review->after->lower_bound_minutes - review->before->lower_bound_minutes;
    double change = fabs(review->delta.metrics[METRIC_BILLED_MINUTES].mean);
    return fabs(more) > fmax(LEAST_MINUTES, NOTABLE_SHARE * change) && change >= LEAST_MINUTES
               ? ORDER(more, 0)
               : 0;
}

/* A side that is only a lower bound makes the change a bound too. */
static const char *say_bound(const Review *review, Range change, bool rough)
{
    int side = bounded_side(review);
    if (side != 0) {
        return (change.mean > 0) == (side > 0) ? "at least " : "up to ";
    }
    return rough || review->after->at_least ? "about " : "";
}

static const char *say_share(Arena *arena, double change, double before)
{
    return before > 0 ? arena_printf(arena, " (%s)", figure_percent_change(arena, change / before))
                      : "";
}

/* Where a guess could bring it to nothing, it is not. */
static bool is_sure(const Review *review, Range change, double least)
{
    return change_is_clear(change, least) &&
           (review->after->guesses.count == 0 || change.low * change.high > 0);
}

static const char *say_priced_change(Arena *arena, const Review *review, Span span)
{
    Range change = review->delta.metrics[METRIC_COST_USD];
    Range shown = review_shown_change(review, METRIC_COST_USD);
    if (fabs(change.mean) < LEAST_USD && !range_is_wide(change, 2 * LEAST_USD)) {
        return NULL;
    }
    double before = review->before->totals.metrics[METRIC_COST_USD].mean;
    bool is_guessed = review->after->guesses.count > 0;
    if (!is_sure(review, change, LEAST_USD)) {
        return arena_printf(arena, "%s (%s to %s %s)",
                            !is_guessed ? "No clear change in cost"
                            : fmax(-change.low, change.high) < LITTLE_SHARE * before
                                ? "Little change in cost"
                                : "The change in cost is not known",
                            figure_usd_change(arena, shown.low),
                            figure_usd_change(arena, shown.high), span.words);
    }
    bool saves = change.mean < 0;
    const char *verb = saves ? "Saves" : "Costs";
    const char *rest = arena_printf(arena, "%s%s%s", saves ? "" : "more ", span.words,
                                    review->after->is_public ? " at list price" : "");
    /* The middle of a range that is wider than itself would pass for more than it is. */
    if (range_is_wide(change, fabs(change.mean) / (is_guessed ? 2 : 1)) &&
        bounded_side(review) == 0) {
        return arena_printf(arena, "%s %s to %s %s", verb,
                            figure_usd(arena, fabs(saves ? shown.high : shown.low)),
                            figure_usd(arena, fabs(saves ? shown.low : shown.high)), rest);
    }
    return arena_printf(arena, "%s %s%s %s%s", verb,
                        say_bound(review, change, span.monthly || range_is_wide(change, LEAST_USD)),
                        figure_usd(arena, fabs(change.mean) * span.factor), rest,
                        say_share(arena, change.mean, before));
}

/* NULL if nothing changes. */
static const char *say_cost_change(Arena *arena, const Review *review)
{
    Span span = say_span(arena, review->before);
    const char *priced = say_priced_change(arena, review, span);
    Range unpriced = review->delta.metrics[METRIC_UNPRICED_MINUTES];
    if (!(fabs(unpriced.mean) >= LEAST_MINUTES) && !range_is_wide(unpriced, 2 * LEAST_MINUTES)) {
        return priced != NULL ? arena_printf(arena, "%s.", priced) : NULL;
    }
    if (!is_sure(review, unpriced, LEAST_MINUTES)) {
        Range shown = review_shown_change(review, METRIC_UNPRICED_MINUTES);
        return arena_printf(
            arena, "%s%s change on runners with no price is unclear (%s to %s minutes %s).",
            priced != NULL ? priced : "", priced != NULL ? ". The" : "The",
            figure_count_change(arena, round(shown.low)),
            figure_count_change(arena, round(shown.high)), span.words);
    }
    bool adds = unpriced.mean > 0;
    const char *bound =
        say_bound(review, unpriced, span.monthly || range_is_wide(unpriced, LEAST_MINUTES));
    const char *minutes = figure_counted(arena, fabs(unpriced.mean) * span.factor, "minute");
    if (priced == NULL) {
        return arena_printf(arena, "%s %s%s %s on runners with no price.", adds ? "Adds" : "Saves",
                            bound, minutes, span.words);
    }
    double priced_change = review->delta.metrics[METRIC_COST_USD].mean;
    if (adds == (priced_change > 0)) {
        return arena_printf(arena, "%s, and %s %s%s with no price.", priced,
                            adds ? "adds" : "saves", bound, minutes);
    }
    return arena_printf(arena,
                        "The change in cost is not known: %s %s %s, but %s%s %s on runners with "
                        "no price.",
                        figure_usd(arena, fabs(priced_change) * span.factor),
                        adds ? "less" : "more", span.words, bound, minutes, adds ? "more" : "less");
}

static const char *say_longer(Arena *arena, const Review *review, Range change, Range shown)
{
    const char *way = change.mean > 0 ? "longer" : "less";
    if (review->after->guesses.count > 0 && range_is_wide(change, fabs(change.mean) / 2)) {
        Range size = range_scaled(shown, change.mean > 0 ? 1 : -1);
        return arena_printf(arena, "%s to %s %s", figure_duration(arena, size.low),
                            figure_duration(arena, size.high), way);
    }
    return arena_printf(arena, "%s%s %s", say_bound(review, change, false),
                        figure_duration(arena, fabs(change.mean)), way);
}

/* NULL if nothing changes. */
static const char *say_wait_change(Arena *arena, const Review *review)
{
    const char *event = review->lead_event;
    const EventWait *change = event != NULL ? totals_find_event(&review->delta, event) : NULL;
    if (change == NULL) {
        return NULL;
    }
    const EventWait *before = totals_find_event(&review->before->totals, event);
    const char *waiters = say_waiters(arena, event);
    const char *caveat = waits_are_of_other_commits(review->before, review->after, event)
                             ? ", but they are not the same ones"
                             : "";
    Range median = change->wait_p50_seconds;
    Range slow = change->wait_p90_seconds;
    if (wait_is_clear(median, before->wait_p50_seconds) && is_sure(review, median, 1)) {
        Range shown = review_shown_wait(review, median);
        const char *longer = say_longer(arena, review, median, shown);
        return round(before->commits) <= 1 && review->delta.by_event.count == 1
                   ? arena_printf(arena, "The wait is %s.", longer)
                   : arena_printf(arena, "%s wait %s%s.", waiters, longer, caveat);
    }
    if (range_is_wide(median, fmax(before->wait_p50_seconds.mean * 2 * NOTABLE_SHARE, 1)) &&
        review->after->guesses.count > 0) {
        Range shown = review_shown_wait(review, median);
        return arena_printf(arena, "The change in the wait is not known (%s to %s).",
                            figure_duration_change(arena, shown.low),
                            figure_duration_change(arena, shown.high));
    }
    if (wait_is_clear(slow, before->wait_p90_seconds) && is_sure(review, slow, 1)) {
        return arena_printf(arena, "The slowest tenth of %s wait %s%s.", text_lower(arena, waiters),
                            say_longer(arena, review, slow, review_shown_wait(review, slow)),
                            caveat);
    }
    return fabs(median.mean) >= 1 || fabs(slow.mean) >= 1 ? "The wait is about the same." : NULL;
}

/* NULL if nothing is guessed. */
static const char *say_guessed(Arena *arena, const Review *review)
{
    enum { MOST_KINDS = 2 };
    static const char *const SUBJECTS[GUESS_KIND_COUNT] = {
        [GUESS_VARIABLE] = "the runner or legs",   [GUESS_CONDITION] = "the new condition",
        [GUESS_AXIS] = "the work in each leg",     [GUESS_NEW_JOB] = "the time",
        [GUESS_RUNNER] = "the new runner's speed", [GUESS_CACHE] = "the cache",
        [GUESS_NEW_STEP] = "the new steps",        [GUESS_CHANGED_STEPS] = "the changed steps",
        [GUESS_STEP_SHARES] = "the step times"};
    Strings parts = {0};
    size_t kinds = 0;
    for (GuessKind kind = 0; kind < GUESS_KIND_COUNT; kind++) {
        Strings jobs = forecast_guessed_jobs(arena, review->after, kind);
        for (size_t i = 0; kind == GUESS_NEW_JOB && i < review->guessed_jobs.count; i++) {
            strings_add_once(arena, &jobs, review->guessed_jobs.items[i]);
        }
        if (jobs.count > 0 && kinds++ < MOST_KINDS) {
            PUSH(arena, parts,
                 arena_printf(arena, "%s %s %s", SUBJECTS[kind],
                              kind == GUESS_RUNNER ? "for" : "of",
                              strings_quoted(arena, &jobs, 1)));
        }
    }
    return kinds > 0 ? arena_printf(arena, "%s%s", strings_join(arena, &parts, "; "),
                                    kinds > MOST_KINDS ? "; and more" : "")
                     : NULL;
}

static bool is_measured(const JobRow *row)
{
    return row == NULL || (!row->is_guessed && row->basis != BASIS_DEFAULT);
}

/* The change in the jobs of which nothing is guessed; NULL if there is none. Jobs that only go
 * count for nothing while others come, since their work may have gone there. */
static const char *say_measured(Arena *arena, const Review *review)
{
    const JobRow none = {0};
    bool has_new_guess = false;
    EACH (job, review->jobs) {
        has_new_guess |= job->before == NULL && !is_measured(job->after);
    }
    double usd = 0;
    double minutes = 0;
    EACH (job, review->jobs) {
        const JobRow *before = job->before != NULL ? job->before : &none;
        const JobRow *after = job->after != NULL ? job->after : &none;
        if (is_measured(before) && is_measured(after) && (after != &none || !has_new_guess)) {
            usd += after->cost_usd - before->cost_usd;
            minutes += after->billed_minutes - before->billed_minutes;
        }
    }
    const Range *delta = review->delta.metrics;
    Span span = say_span(arena, review->before);
    if (fabs(minutes) <
        fmax(LEAST_MINUTES, NOTABLE_SHARE * fabs(delta[METRIC_BILLED_MINUTES].mean))) {
        return NULL;
    }
    return fabs(usd) >= LEAST_USD
               ? figure_usd_change(arena, usd * span.factor)
               : arena_printf(arena, "%s minutes",
                              figure_count_change(arena, round(minutes * span.factor)));
}

/* What the figures only guess, or leave out. */
static void say_omissions(Buffer *line, const Review *review)
{
    Arena *arena = line->arena;
    const char *guessed = say_guessed(arena, review);
    const char *measured = guessed != NULL ? say_measured(arena, review) : NULL;
    if (measured != NULL) {
        say_next(line, arena_printf(arena, "Measured: %s. Guessed: %s.", measured, guessed));
    } else if (guessed != NULL) {
        say_next(line, arena_printf(arena, "Guessed, not measured: %s.", guessed));
    } else if (review->after->not_modelled.count > 0) {
        say_next(line, "Steps changed in a job that no recorded run reaches.");
    }
    if (review->after->unjudged_runs > 0) {
        say_next(line, arena_printf(arena, "What the changed trigger does to %s is not known.",
                                    figure_counted(arena, (double)review->after->unjudged_runs,
                                                   "recorded run")));
    }
}

void say_review_figures(Buffer *line, const Review *review)
{
    Arena *arena = line->arena;
    const char *cost = say_cost_change(arena, review);
    const char *wait = say_wait_change(arena, review);
    if (cost == NULL && wait == NULL) {
        size_t length = line->length;
        say_next(line, say_guessed(arena, review) != NULL ? "The effect is not known." : NULL);
        say_omissions(line, review);
        say_next(line, line->length == length ? "No change in cost or wait." : NULL);
        return;
    }
    if (review->before->recorded_runs == 0) {
        say_next(line, "Only an estimate, for lack of recorded runs.");
    }
    const char *event = review->lead_event;
    if (wait == NULL && event != NULL && totals_find_event(&review->delta, event) != NULL) {
        wait = "The wait is the same.";
    }
    cost = cost != NULL ? cost : "Costs the same.";
    say_next(line, review->after->is_public ? wait : cost);
    say_next(line, review->after->is_public ? cost : wait);
    say_omissions(line, review);
}
