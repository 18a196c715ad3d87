/* A Review for people and for programs. */
#ifndef CIPLAN_REPORT_REVIEW_H
#define CIPLAN_REPORT_REVIEW_H

#include "ciplan/base/json.h"
#include "ciplan/report/wording.h"
#include "ciplan/review/review.h"

/* GitHub refuses a comment of over 65,536 characters; the rest is room for whoever posts it. */
enum { MARKDOWN_MAX_BYTES = 60000 };

/* The whole result of `diff` or `check`, in the page's format. */
void page_review(Page *page, const Review *review, const ReportView *view,
                 const Diagnostics *diags);
/* One line of plain sentences, not yet escaped. */
const char *review_verdict(Arena *arena, const Review *review);
/* For GitHub Actions: a `::` command for each finding and each budget that is not met, and the
 * lines for $GITHUB_OUTPUT. */
void page_review_annotations(Page *page, const Review *review);
const char *review_outputs(Arena *arena, const Review *review);
/* With its place after it, if it has one. */
const char *say_at(Arena *arena, const char *sentence, Place place);

/* The rest is private to the renderers. */

/* The outcome with its figures. */
const char *budget_sentence(Arena *arena, const BudgetResult *result);
void page_review_budgets(Page *page, const Review *review);
/* Adds the first line's sentences on cost and wait. */
void say_review_figures(Buffer *line, const Review *review);
/* A change as people are told it: for a month, with the range of the next, if the history allows.
 */
Range review_shown_change(const Review *review, Metric metric);
Range review_shown_wait(const Review *review, Range change);
/* Whether its money and times rest on anything. */
bool review_has_figures(const Review *review);
/* "pull request wait", and then `which`. */
const char *wait_title(Arena *arena, const char *event, const char *which);
/* Before, after and the change; with several counts, a row for each. */
void page_review_figures(Page *page, const Review *review);
void page_review_effects(Page *page, const Review *review, Span span, size_t most);
void page_review_jobs(Page *page, const Review *review, bool legs, Span span);
cJSON *review_document(Arena *arena, const Review *review, const ReportView *view);
/* Of both sides, each once. */
Strings review_assumptions(Arena *arena, const Review *review);

#endif
