/* How each budget of `check` came out. */
#include "ciplan/report/review.h"

#include "ciplan/report/figures.h"

#include <math.h>

enum { MOST_NAMES = 2 };

static const double LEAST_SHOWN = 0.05;

static const char *say_amount(Arena *arena, BudgetUnit unit, double amount)
{
    switch (unit) {
    case UNIT_USD:
        return figure_usd(arena, amount);
    case UNIT_PERCENT:
        return arena_printf(arena, "%s%%", figure_plain(arena, amount, 1));
    case UNIT_SECONDS:
        return figure_duration(arena, amount);
    default:
        return figure_count(arena, amount);
    }
}

static const char *say_subject(Arena *arena, const BudgetResult *result)
{
    if (result->budget.kind == BUDGET_COST || result->budget.kind == BUDGET_COST_INCREASE) {
        return "Cost";
    }
    const char *which = result->budget.is_p90 ? "p90" : "median";
    if (result->event == NULL || text_equal(result->event, "unknown")) {
        return arena_printf(arena, "The %s wait", which);
    }
    return arena_printf(arena, "The %s wait of %s", which,
                        text_lower(arena, say_waiters(arena, result->event)));
}

/* A clause: "Cost rises by 12% (9% to 14%)". */
static const char *say_measure(Arena *arena, const BudgetResult *result)
{
    BudgetKind kind = result->budget.kind;
    BudgetUnit unit = result->budget.unit;
    Range value = result->value;
    if (kind == BUDGET_JOBS) {
        return arena_printf(arena, "One %s event starts up to %s",
                            result->event != NULL ? result->event : "such",
                            figure_counted(arena, value.mean, "job"));
    }
    const char *subject = say_subject(arena, result);
    bool is_increase = kind == BUDGET_COST_INCREASE || kind == BUDGET_WAIT_INCREASE;
    if (isinf(value.mean)) {
        return arena_printf(arena, "%s rises from nothing", subject);
    }
    if (is_increase && value.mean <= 0) {
        return value.high < LEAST_SHOWN ? arena_printf(arena, "%s does not rise", subject)
                                        : arena_printf(arena, "%s may rise by up to %s%s", subject,
                                                       say_amount(arena, unit, value.high),
                                                       unit == UNIT_USD ? " a month" : "");
    }
    const char *low = say_amount(arena, unit, value.low);
    const char *high = say_amount(arena, unit, value.high);
    return arena_printf(arena, "%s %s %s%s%s", subject, is_increase ? "rises by" : "is",
                        say_amount(arena, unit, value.mean), unit == UNIT_USD ? " a month" : "",
                        text_equal(low, high) ? "" : arena_printf(arena, " (%s to %s)", low, high));
}

static const char *say_lack(Arena *arena, const BudgetResult *result)
{
    const char *names = strings_quoted(arena, &result->lacking, MOST_NAMES);
    if (result->status == BUDGET_LACKS_PRICE) {
        return arena_printf(arena,
                            "no price is known for %s. Give one under runners in "
                            ".github/ciplan.yml; 0 is a price",
                            names);
    }
    if (result->status == BUDGET_LACKS_VALUE) {
        return arena_printf(arena,
                            "the runner or legs of %s now rest on something that no run shows. "
                            "Give its value with --context, or give --if-no-history warn",
                            names);
    }
    if (result->status == BUDGET_LACKS_MONTH) {
        return "the history is too short to scale to a month. Give --runs-per-month";
    }
    return arena_printf(arena,
                        "there are no recorded runs%s%s to judge it by. Run \"ciplan fetch\", or "
                        "give --if-no-history warn",
                        names[0] != '\0' ? " of " : "", names);
}

const char *budget_sentence(Arena *arena, const BudgetResult *result)
{
    const Budget *budget = &result->budget;
    bool is_met = result->status == BUDGET_MET;
    if (budget->kind == BUDGET_REQUIRE) {
        return arena_printf(arena, "Required check \"%s\" is %s.", budget->limit,
                            is_met ? "still reported" : "not always reported");
    }
    const char *limit = arena_printf(arena, "%s %s", budget_name(budget->kind), budget->limit);
    if (budget_is_undecided(result)) {
        return arena_printf(arena, "Cannot check %s: %s.", limit, say_lack(arena, result));
    }
    const char *relation = result->value.high > budget->allowed ? "not clearly over" : "within";
    return arena_printf(arena, "%s, %s %s%s.", say_measure(arena, result),
                        is_met ? relation : "over", limit,
                        !is_met && result->was_over ? ", as it was before this edit" : "");
}

void page_review_budgets(Page *page, const Review *review)
{
    Arena *arena = page->out.arena;
    size_t checks_kept = 0;
    EACH (result, review->budgets) {
        /* A required check that is lost is among the findings already. */
        if (result->budget.kind == BUDGET_REQUIRE) {
            checks_kept += result->status == BUDGET_MET;
            continue;
        }
        const char *sentence = budget_sentence(arena, result);
        if (result->status == BUDGET_EXCEEDED) {
            page_note(page, TONE_BAD, "OVER  ", "%s", say_at(arena, sentence, result->place));
        } else if (result->status == BUDGET_MET) {
            page_note(page, TONE_GOOD, "OK    ", "%s", sentence);
        } else {
            page_note(page, TONE_WARN, "UNSURE", "%s", sentence);
        }
    }
    if (review->is_check && checks_kept > 0) {
        page_note(page, TONE_GOOD, "OK    ", "%s %s still reported.",
                  figure_counted(arena, (double)checks_kept, "required check"),
                  checks_kept == 1 ? "is" : "are");
    }
    if (review->is_check && review->budgets.count + review->broken.count == 0) {
        page_paragraph(page, TONE_FAINT,
                       "No budgets are set; give them as options or in .github/ciplan.yml.");
    }
}
