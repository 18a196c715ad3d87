/* The first line of `diff` and `check`. It claims a change only where the whole range shows one. */
#include "ciplan/report/review.h"

#include "ciplan/report/counts.h"
#include "ciplan/report/figures.h"

#include <math.h>

enum { MOST_FILES = 2 };

static const double LEAST_USD = 0.0005;
static const double LEAST_MINUTES = 0.5;
static const double NOTABLE_SHARE = 0.05;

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

static const char *say_priced_change(Arena *arena, const Review *review, Span span)
{
    Range change = review->delta.metrics[METRIC_COST_USD];
    if (fabs(change.mean) < LEAST_USD) {
        return NULL;
    }
    if (!change_is_clear(change, LEAST_USD)) {
        return arena_printf(arena, "No clear change in cost (%s to %s %s)",
                            figure_usd_change(arena, change.low * span.factor),
                            figure_usd_change(arena, change.high * span.factor), span.words);
    }
    bool saves = change.mean < 0;
    const char *verb = saves ? "Saves" : "Costs";
    const char *rest = arena_printf(arena, "%s%s%s", saves ? "" : "more ", span.words,
                                    review->after->is_public ? " at list price" : "");
    /* The middle of a range that is wider than itself would pass for more than it is. */
    if (range_is_wide(change, fabs(change.mean)) && bounded_side(review) == 0) {
        return arena_printf(arena, "%s %s to %s %s", verb,
                            figure_usd(arena, fabs(saves ? change.high : change.low) * span.factor),
                            figure_usd(arena, fabs(saves ? change.low : change.high) * span.factor),
                            rest);
    }
    return arena_printf(
        arena, "%s %s%s %s%s", verb,
        say_bound(review, change, span.monthly || range_is_wide(change, LEAST_USD)),
        figure_usd(arena, fabs(change.mean) * span.factor), rest,
        say_share(arena, change.mean, review->before->totals.metrics[METRIC_COST_USD].mean));
}

/* NULL if nothing changes. */
static const char *say_cost_change(Arena *arena, const Review *review)
{
    Span span = say_span(arena, review->before);
    const char *priced = say_priced_change(arena, review, span);
    Range unpriced = review->delta.metrics[METRIC_UNPRICED_MINUTES];
    if (!(fabs(unpriced.mean) >= LEAST_MINUTES)) {
        return priced != NULL ? arena_printf(arena, "%s.", priced) : NULL;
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

static const char *say_longer(Arena *arena, const char *bound, double seconds)
{
    return arena_printf(arena, "%s%s %s", bound, figure_duration(arena, fabs(seconds)),
                        seconds > 0 ? "longer" : "less");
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
    if (wait_is_clear(median, before->wait_p50_seconds)) {
        const char *longer = say_longer(arena, say_bound(review, median, false), median.mean);
        return round(before->commits) <= 1 && review->delta.by_event.count == 1
                   ? arena_printf(arena, "The wait is %s.", longer)
                   : arena_printf(arena, "%s wait %s%s.", waiters, longer, caveat);
    }
    if (wait_is_clear(slow, before->wait_p90_seconds)) {
        return arena_printf(arena, "The slowest tenth of %s wait %s%s.", text_lower(arena, waiters),
                            say_longer(arena, say_bound(review, slow, false), slow.mean), caveat);
    }
    return fabs(median.mean) >= 1 || fabs(slow.mean) >= 1 ? "The wait is about the same." : NULL;
}

/* What the figures leave out. */
static void say_omissions(Buffer *line, const Review *review, bool has_change)
{
    Arena *arena = line->arena;
    if (review->after->not_modelled.count > 0) {
        say_next(line, has_change ? "Changed steps are not counted."
                                  : "Steps changed, and their effect is not modelled.");
    }
    if (review->after->unjudged_runs > 0) {
        say_next(line, arena_printf(arena, "What the changed trigger does to %s is not known.",
                                    figure_counted(arena, (double)review->after->unjudged_runs,
                                                   "recorded run")));
    }
    if (review->unsettled_jobs.count > 0) {
        say_next(line,
                 arena_printf(arena,
                              "The runner or legs of %s are not known, and are taken as recorded.",
                              strings_quoted(arena, &review->unsettled_jobs, 1)));
    }
    if (review->guessed_jobs.count > 0) {
        say_next(line, arena_printf(arena, "The time of %s is a guess.",
                                    strings_quoted(arena, &review->guessed_jobs, 1)));
    }
}

static void say_figures(Buffer *line, const Review *review)
{
    Arena *arena = line->arena;
    const char *cost = say_cost_change(arena, review);
    const char *wait = say_wait_change(arena, review);
    if (cost == NULL && wait == NULL) {
        size_t length = line->length;
        say_omissions(line, review, false);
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
    say_omissions(line, review, true);
}

static void say_jobs_alone(Buffer *line, const Review *review)
{
    Arena *arena = line->arena;
    size_t before = review->pull_request_jobs_before;
    size_t after = review->pull_request_jobs_after;
    size_t added = 0;
    size_t removed = 0;
    EACH (job, review->jobs) {
        added += job->before == NULL;
        removed += job->after == NULL;
    }
    if (before != after) {
        say_next(line, arena_printf(arena, "A pull request runs %s instead of %zu.",
                                    figure_counted(arena, (double)after, "job"), before));
    } else if (added + removed > 0) {
        say_next(line, arena_printf(arena, "Adds %s and removes %zu.",
                                    figure_counted(arena, (double)added, "job"), removed));
    } else {
        say_next(line, "The jobs stay the same.");
    }
    say_next(line, review->before->recorded_runs > 0
                       ? "Cost and wait are not known: what was edited has no recorded runs."
                       : "Cost and wait are not known without history.");
}

static void say_findings(Buffer *line, const Review *review)
{
    size_t counts[FINDING_RISK + 1] = {0};
    size_t shard_faults = 0;
    EACH (finding, review->findings) {
        counts[finding->level]++;
        shard_faults += text_starts_with(finding->code, "shard-");
    }
    say_next(line, counts[FINDING_BLOCKS] > 0 ? "Blocks merges." : NULL);
    say_next(line, shard_faults > 0 ? "The shards no longer cover the tests." : NULL);
    say_next(line, counts[FINDING_UNTESTED] > shard_faults ? "Lets failures merge." : NULL);
    if (counts[FINDING_RISK] == review->findings.count && counts[FINDING_RISK] > 0) {
        say_next(line,
                 arena_printf(line->arena, "Carries %s.",
                              figure_counted(line->arena, (double)counts[FINDING_RISK], "risk")));
    }
}

static const char *say_outcome(const Review *review)
{
    bool exceeded = false;
    bool undecided = false;
    EACH (budget, review->budgets) {
        exceeded |= budget->status == BUDGET_EXCEEDED && budget->budget.kind != BUDGET_REQUIRE;
        undecided |= budget_is_undecided(budget);
    }
    if (review->passed) {
        return undecided ? "Passed, but not every budget could be checked." : "Passed.";
    }
    if (review->warn_only) {
        return exceeded ? "Would fail: over budget." : "Would fail.";
    }
    if (exceeded) {
        return "Failed: over budget.";
    }
    return undecided && !review_is_grave(review) ? "Failed: not every budget could be checked."
                                                 : "Failed.";
}

bool review_has_figures(const Review *review)
{
    bool is_all_unseen = review->edited_unseen.count > 0 &&
                         review->edited_unseen.count == review->workflows_edited.count &&
                         review->effects.count == 0;
    return !is_all_unseen &&
           (!forecast_is_all_guesses(review->before) || !forecast_is_all_guesses(review->after));
}

const char *review_verdict(Arena *arena, const Review *review)
{
    Buffer line = {.arena = arena};
    say_next(&line, review->is_check ? say_outcome(review) : NULL);
    bool leads_with_findings = review->is_check && review_is_grave(review);
    if (leads_with_findings) {
        say_findings(&line, review);
    }
    if (review->best_count != NULL && review_has_figures(review)) {
        say_next(&line, say_best_count(line.arena, review));
    } else if (review->unchanged) {
        say_next(&line, review->broken.count == 0 ? "No change to the workflows." : NULL);
    } else if (review_has_figures(review)) {
        say_figures(&line, review);
    } else {
        say_jobs_alone(&line, review);
    }
    if (!leads_with_findings) {
        say_findings(&line, review);
    }
    if (review->broken.count > 0) {
        say_next(&line, arena_printf(arena, "Not compared, because of errors: %s.",
                                     strings_quoted(arena, &review->broken, MOST_FILES)));
    }
    return buffer_text(&line);
}
