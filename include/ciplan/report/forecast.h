/* A Forecast for people and for programs. */
#ifndef CIPLAN_REPORT_FORECAST_H
#define CIPLAN_REPORT_FORECAST_H

#include "ciplan/base/json.h"
#include "ciplan/replay/next.h"
#include "ciplan/report/wording.h"

/* The whole result of `simulate`, in the page's format. */
void page_forecast(Page *page, const Forecast *forecast, const Next *next, const ReportView *view,
                   const Diagnostics *diags);
/* A row for each leg or, with a trace, for each job of the first trial. */
void page_forecast_csv(Page *page, const Forecast *forecast, const ReportView *view);
/* Where the wait goes, by event and by job. Nothing if no event has a wait. */
void page_wait_explained(Page *page, const Forecast *forecast, bool legs);
/* The range of the bill and the wait of the runs to come. */
void page_next(Page *page, const Forecast *forecast, const Next *next, bool is_edit);
/* Every job of the first trial. */
void page_trace(Page *page, const Trace *trace);

cJSON *forecast_document(Arena *arena, const Forecast *forecast, const Next *next,
                         const ReportView *view);

/* Its key in TOTALS. */
const char *metric_name(Metric metric);

/* Members of a document; with a NULL `name`, items of an array. */

/* The means. Returns the new object. */
cJSON *document_totals(cJSON *parent, const char *name, const Totals *totals);
/* The same keys, each as {mean, low, high}. */
void document_delta(cJSON *parent, const char *name, const Totals *delta);
void document_range(cJSON *parent, const char *name, Range range);
/* The sums of `totals` for 30 days; null if `month_factor` is NAN. */
void document_per_month(cJSON *parent, const char *name, const Totals *totals, double month_factor);

/* Members with fixed names. */

/* "history": what the forecast rests on. */
void document_history(cJSON *parent, const Forecast *forecast);
/* "file" and "line" */
void document_place(cJSON *parent, Place place);
/* "not_modelled", "guesses" and "runner_changes" */
void document_edit_notes(cJSON *parent, const Forecast *forecast);
void document_trace(cJSON *parent, const Trace *trace);
/* What one leg costs, and how sure that is. */
void document_job_figures(cJSON *row, const JobRow *job);
void document_next(cJSON *parent, const char *name, const Next *next);

#endif
