/* An Optimization for people and for programs. */
#ifndef CIPLAN_REPORT_OPTIMIZE_H
#define CIPLAN_REPORT_OPTIMIZE_H

#include "ciplan/base/json.h"
#include "ciplan/optimize/optimize.h"
#include "ciplan/report/wording.h"

typedef struct {
    const OptimizeRequest *request;
    const Optimization *result;
    Strings written; /* the paths that --apply saved */
} OptimizeView;

/* The whole result of `optimize`, in the page's format. */
void page_optimization(Page *page, const OptimizeView *view, const Diagnostics *diags);
/* One line of plain sentences, not yet escaped. */
const char *optimization_verdict(Arena *arena, const OptimizeView *view);
/* Of the baseline and of the plan, each once. */
Strings optimization_assumptions(Arena *arena, const Optimization *result);
cJSON *optimization_document(Arena *arena, const OptimizeView *view);

/* The parts of the page. */

/* The plan beside today, or today alone. */
void page_plan(Page *page, const Optimization *result);
void page_frontier(Page *page, const Optimization *result);
/* "1,2,5" */
const char *say_numbers(Arena *arena, const SuggestionNumbers *numbers);
/* "-$15 a month; wait p50 -2m, p90 -3m", with the ranges that are wide enough to show. */
const char *say_delta(Arena *arena, const Forecast *baseline, const Totals *delta);

/* Its second part. */
const char *say_wait_delta(Arena *arena, const Forecast *baseline, const Totals *delta);

#endif
