/* The first line of `diff` and `check`: the outcome, the figures and what is given up. */
#include "ciplan/report/review.h"

#include "ciplan/report/counts.h"
#include "ciplan/report/demand.h"
#include "ciplan/report/figures.h"
#include "ciplan/report/findings.h"

enum { MOST_FILES = 2 };

static void say_jobs_alone(Buffer *line, const Review *review)
{
    say_demand(line, review);
    say_next(line, review->before->recorded_runs > 0
                       ? "Cost and wait are not known: what was edited has no recorded runs."
                       : "Cost and wait are not known without history.");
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
    bool leads_with_findings =
        (review->is_check && review_is_grave(review)) || review_saves_in_vain(review);
    if (leads_with_findings) {
        say_review_findings(&line, review);
    }
    if (review->best_count != NULL && review_has_figures(review)) {
        say_next(&line, say_best_count(line.arena, review));
    } else if (review->unchanged) {
        say_next(&line, review->broken.count == 0 ? "No change to the workflows." : NULL);
    } else if (review_saves_in_vain(review)) {
        say_next(&line, "A lower bill is no saving while nothing can merge.");
    } else if (review_has_figures(review)) {
        say_review_figures(&line, review);
    } else {
        say_jobs_alone(&line, review);
    }
    if (!leads_with_findings) {
        say_review_findings(&line, review);
    }
    if (review->broken.count > 0) {
        say_next(&line, arena_printf(arena, "Not compared, because of errors: %s.",
                                     strings_quoted(arena, &review->broken, MOST_FILES)));
    }
    return buffer_text(&line);
}
