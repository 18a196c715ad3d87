/* What `check` tells GitHub Actions: annotations and a step's outputs. */
#include "ciplan/report/review.h"

#include "ciplan/report/diagnostics.h"
#include "ciplan/report/document.h"
#include "ciplan/report/escape.h"
#include "ciplan/report/figures.h"

#include <math.h>

static void annotate(Page *page, const Review *review, bool fails, Place place, const char *code,
                     const char *text)
{
    page_annotation(page, fails && !review->warn_only ? "error" : "warning", place,
                    arena_printf(page->out.arena, "ciplan: %s", code), text);
}

void page_review_annotations(Page *page, const Review *review)
{
    /* GitHub shows ten of a kind, and there are fewer budgets than that. */
    EACH (result, review->budgets) {
        if (result->status != BUDGET_MET && result->budget.kind != BUDGET_REQUIRE) {
            annotate(page, review, review_fails_on(review, result),
                     result->status == BUDGET_EXCEEDED ? result->place : review->first_edit,
                     budget_name(result->budget.kind), budget_sentence(page->out.arena, result));
        }
    }
    EACH (finding, review->findings) {
        annotate(page, review, finding->level != FINDING_RISK, finding->place, finding->code,
                 finding->text);
    }
    EACH (finding, review->accepted) {
        Arena *arena = page->out.arena;
        page_annotation(page, "notice", finding->place,
                        arena_printf(arena, "ciplan: %s accepted", finding->code),
                        arena_printf(arena, "%s Reason: %s", finding->text, finding->reason));
    }
}

/* Empty where the figure is not known. */
static void add_figure(Buffer *lines, const char *name, double figure, int decimals)
{
    buffer_printf(lines, "%s=%s\n", name,
                  isfinite(figure) ? figure_plain(lines->arena, figure, decimals) : "");
}

const char *review_outputs(Arena *arena, const Review *review)
{
    Buffer lines = {.arena = arena};
    buffer_printf(&lines, "passed=%s\n", review->passed ? "true" : "false");
    buffer_printf(&lines, "changed=%s\n", review->unchanged ? "false" : "true");
    buffer_printf(&lines, "verdict=%s\n", escape_terminal(arena, review_verdict(arena, review)));

    bool is_known = review->before->recorded_runs > 0 && review_has_figures(review);
    double month = is_known ? review->before->month_factor : NAN;
    double before = review->before->totals.metrics[METRIC_COST_USD].mean;
    double change = review->delta.metrics[METRIC_COST_USD].mean;
    add_figure(&lines, "cost-before-usd", before * month, 2);
    add_figure(&lines, "cost-after-usd",
               review->after->totals.metrics[METRIC_COST_USD].mean * month, 2);
    add_figure(&lines, "cost-change-usd", change * month, 2);
    add_figure(&lines, "cost-change-percent", is_known ? 100 * change / before : NAN, 1);

    const EventWait *headline = is_known ? totals_headline(&review->after->totals) : NULL;
    const EventWait *wait =
        headline != NULL ? totals_find_event(&review->delta, headline->event) : NULL;
    add_figure(&lines, "wait-p50-change-seconds", wait != NULL ? wait->wait_p50_seconds.mean : NAN,
               0);
    add_figure(&lines, "wait-p90-change-seconds", wait != NULL ? wait->wait_p90_seconds.mean : NAN,
               0);

    cJSON *holder = document_create();
    document_strings(holder, "names", &review->checks_removed);
    buffer_printf(&lines, "checks-removed=%s\n",
                  escape_json(arena, cJSON_PrintUnformatted(json_member(holder, "names"))));
    return buffer_text(&lines);
}
