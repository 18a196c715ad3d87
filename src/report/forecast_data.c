/* A forecast for programs: JSON and CSV. */
#include "ciplan/report/forecast.h"

#include "ciplan/base/clock.h"
#include "ciplan/report/data_row.h"
#include "ciplan/report/document.h"

#include <math.h>

static const struct {
    const char *name;
    bool is_sum;
} METRICS[METRIC_COUNT] = {
    [METRIC_RUNS] = {"runs", true},
    [METRIC_RUNNER_SECONDS] = {"runner_seconds", true},
    [METRIC_BILLED_MINUTES] = {"billed_minutes", true},
    [METRIC_UNPRICED_MINUTES] = {"unpriced_minutes", true},
    [METRIC_COST_USD] = {"cost_usd", true},
    [METRIC_WAIT_P50_SECONDS] = {"wait_p50_seconds", false},
    [METRIC_WAIT_P90_SECONDS] = {"wait_p90_seconds", false},
    [METRIC_CANCELLED_RUNS] = {"cancelled_runs", true},
    [METRIC_LOST_RESULTS] = {"lost_results", true},
};

static const char *const BASIS_NAMES[] = {
    [BASIS_OBSERVED] = "observed", [BASIS_ESTIMATED] = "estimated", [BASIS_DEFAULT] = "default"};

static const char *const CAUSE_NAMES[CAUSE_COUNT] = {[CAUSE_FAIL_FAST] = "fail_fast",
                                                     [CAUSE_TIMEOUT] = "timeout",
                                                     [CAUSE_CONCURRENCY] = "concurrency",
                                                     [CAUSE_PERSON] = "person"};

static const char *const GUESS_NAMES[GUESS_KIND_COUNT] = {[GUESS_VARIABLE] = "variable",
                                                          [GUESS_CONDITION] = "condition",
                                                          [GUESS_AXIS] = "axis",
                                                          [GUESS_NEW_JOB] = "new-job",
                                                          [GUESS_RUNNER] = "runner",
                                                          [GUESS_CACHE] = "cache",
                                                          [GUESS_NEW_STEP] = "new-step",
                                                          [GUESS_CHANGED_STEPS] = "changed-step",
                                                          [GUESS_STEP_SHARES] = "step-times"};

const char *metric_name(Metric metric)
{
    return METRICS[metric].name;
}

cJSON *document_totals(cJSON *parent, const char *name, const Totals *totals)
{
    cJSON *object = document_object(parent, name);
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        document_number(object, METRICS[i].name, totals->metrics[i].mean);
    }
    cJSON *by_event = document_object(object, "by_event");
    EACH (wait, totals->by_event) {
        cJSON *event = document_object(by_event, wait->event);
        document_number(event, "commits", wait->commits);
        document_number(event, "jobs_per_commit", wait->jobs_per_commit);
        document_number(event, "wait_p50_seconds", wait->wait_p50_seconds.mean);
        document_number(event, "wait_p90_seconds", wait->wait_p90_seconds.mean);
        document_number(event, "work_seconds", wait->work_seconds);
        document_number(event, "needs_seconds", wait->needs_seconds);
        document_number(event, "queue_seconds", wait->queue_seconds);
    }
    return object;
}

void document_range(cJSON *parent, const char *name, Range range)
{
    cJSON *object = document_object(parent, name);
    document_number(object, "mean", range.mean);
    document_number(object, "low", range.low);
    document_number(object, "high", range.high);
}

void document_delta(cJSON *parent, const char *name, const Totals *delta)
{
    cJSON *object = document_object(parent, name);
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        document_range(object, METRICS[i].name, delta->metrics[i]);
    }
    cJSON *by_event = document_object(object, "by_event");
    EACH (wait, delta->by_event) {
        cJSON *event = document_object(by_event, wait->event);
        document_range(event, "wait_p50_seconds", wait->wait_p50_seconds);
        document_range(event, "wait_p90_seconds", wait->wait_p90_seconds);
    }
}

void document_per_month(cJSON *parent, const char *name, const Totals *totals, double month_factor)
{
    if (isnan(month_factor)) {
        document_string(parent, name, NULL);
        return;
    }
    cJSON *object = document_object(parent, name);
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        if (METRICS[i].is_sum) {
            document_number(object, METRICS[i].name, totals->metrics[i].mean * month_factor);
        }
    }
}

void document_history(cJSON *parent, const Forecast *forecast)
{
    Arena *arena = arena_create();
    bool dated = forecast->from > 0;
    cJSON *history = document_object(parent, "history");
    document_number(history, "runs", (double)forecast->recorded_runs);
    document_string(history, "from", dated ? moment_format(arena, forecast->from) : NULL);
    document_string(history, "until", dated ? moment_format(arena, forecast->until) : NULL);
    document_number(history, "month_factor", forecast->month_factor);
    document_bool(history, "public", forecast->is_public);
    document_string(parent, "prices_date", prices_date());
    arena_destroy(arena);
}

void document_place(cJSON *parent, Place place)
{
    document_string(parent, "file", place.file);
    document_number(parent, "line", place.line > 0 ? (double)place.line : NAN);
}

void document_edit_notes(cJSON *parent, const Forecast *forecast)
{
    cJSON *rows = document_array(parent, "not_modelled");
    EACH (job, forecast->not_modelled) {
        cJSON *row = document_object(rows, NULL);
        document_string(row, "workflow", job->workflow);
        document_string(row, "job", job->job);
        document_place(row, job->place);
    }
    rows = document_array(parent, "guesses");
    EACH (guess, forecast->guesses) {
        cJSON *row = document_object(rows, NULL);
        document_string(row, "workflow", guess->workflow);
        document_string(row, "job", guess->job);
        document_string(row, "kind", GUESS_NAMES[guess->kind]);
        document_place(row, guess->place);
    }
    rows = document_array(parent, "runner_changes");
    EACH (change, forecast->runner_changes) {
        cJSON *row = document_object(rows, NULL);
        document_string(row, "workflow", change->workflow);
        document_string(row, "job", change->job);
        document_string(row, "before_runner", change->from_labels);
        document_string(row, "after_runner", change->to_labels);
        document_number(row, "before_cost_usd", change->before_cost_usd);
        document_number(row, "after_cost_usd", change->cost_usd);
        document_number(row, "cost_at_double_speed_usd", change->cost_at_double_speed_usd);
        document_number(row, "break_even_speed", change->break_even_speed);
        document_number(row, "speed_seen", change->speed_seen);
    }
}

static DataRow data_of_trace(Arena *arena, const TraceRow *job)
{
    DataRow data = {.arena = arena};
    data_id(&data, "run", job->run);
    data_number(&data, "attempt", job->attempt);
    data_text(&data, "workflow", job->workflow);
    data_text(&data, "event", job->event);
    data_text(&data, "job", job->job);
    data_text(&data, "name", job->name);
    data_text(&data, "runner", job->labels);
    data_number(&data, "ready", job->ready);
    data_number(&data, "start", job->start);
    data_number(&data, "end", job->end);
    data_text(&data, "result", result_name(job->result));
    data_text(&data, "cause", CAUSE_NAMES[job->cause]);
    data_text(&data, "cancelled_by", job->cancelled_by);
    data_bool(&data, "critical", job->critical);
    return data;
}

void document_trace(cJSON *parent, const Trace *trace)
{
    Arena *scratch = arena_create();
    cJSON *rows = document_array(parent, "trace");
    EACH (job, *trace) {
        document_data(document_object(rows, NULL), data_of_trace(scratch, job));
        arena_reset(scratch);
    }
    arena_destroy(scratch);
}

static void add_job_figures(DataRow *data, const JobRow *job)
{
    data_text(data, "runner", job->labels);
    data_text(data, "basis", BASIS_NAMES[job->basis]);
    data_number(data, "executions", job->executions);
    data_number(data, "failures", job->failures);
    data_number(data, "cancellations", job->cancellations);
    data_number(data, "timeouts", job->timeouts);
    data_number(data, "runner_seconds", job->runner_seconds);
    data_number(data, "queue_seconds", job->queue_seconds);
    data_number(data, "billed_minutes", job->billed_minutes);
    data_number(data, "unpriced_minutes", job->unpriced_minutes);
    data_number(data, "cost_usd", job->cost_usd);
    data_number(data, "critical_share", job->critical_share);
    data_number(data, "critical_seconds", job->critical_seconds);
}

void document_job_figures(cJSON *row, const JobRow *job)
{
    DataRow data = {.arena = arena_create()};
    add_job_figures(&data, job);
    document_data(row, data);
    arena_destroy(data.arena);
}

static DataRow data_of_job(Arena *arena, const JobRow *job)
{
    DataRow data = {.arena = arena};
    data_text(&data, "workflow", job->workflow);
    data_text(&data, "job", job->job);
    data_text(&data, "name", job->name);
    add_job_figures(&data, job);
    return data;
}

void page_forecast_csv(Page *page, const Forecast *forecast, const ReportView *view)
{
    Arena *arena = page->out.arena;
    Table *table = data_table(view->trace ? data_of_trace(arena, &(TraceRow){0})
                                          : data_of_job(arena, &(JobRow){0}));
    for (size_t i = 0; i < (view->trace ? forecast->trace.count : forecast->jobs.count); i++) {
        table_data(table, view->trace ? data_of_trace(arena, &forecast->trace.items[i])
                                      : data_of_job(arena, &forecast->jobs.items[i]));
    }
    page_table(page, table);
}

static void add_runners(cJSON *document, const Forecast *forecast)
{
    cJSON *rows = document_array(document, "runners");
    EACH (runner, forecast->runners) {
        bool priced = !isnan(runner->price.usd_per_minute);
        cJSON *row = document_object(rows, NULL);
        document_string(row, "runner", runner->labels);
        document_number(row, "usd_per_minute", runner->price.usd_per_minute);
        document_number(row, "executions", runner->executions);
        document_number(row, "runner_seconds", runner->runner_seconds);
        document_number(row, "queue_seconds", runner->queue_seconds);
        document_number(row, "billed_minutes", runner->billed_minutes);
        document_number(row, "unpriced_minutes", priced ? 0 : runner->billed_minutes);
        document_number(row, "cost_usd", priced ? runner->cost_usd : 0);
        document_number(row, "peak_jobs", runner->peak_jobs);
        document_number(row, "recorded_peak_jobs", runner->recorded_peak_jobs);
    }
}

static void add_cancelled(cJSON *document, const Forecast *forecast)
{
    cJSON *causes = document_object(document, "cancelled");
    for (size_t cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++) {
        const Cancellations *cancelled = &forecast->cancelled[cause];
        cJSON *row = document_object(causes, CAUSE_NAMES[cause]);
        document_number(row, "runs", cancelled->runs);
        document_number(row, "jobs", cancelled->jobs);
        document_number(row, "billed_minutes", cancelled->billed_minutes);
        document_number(row, "cost_usd", cancelled->cost_usd);
    }
}

cJSON *forecast_document(Arena *arena, const Forecast *forecast, const Next *next,
                         const ReportView *view)
{
    cJSON *document = document_create();
    document_totals(document, "totals", &forecast->totals);
    document_per_month(document, "per_month", &forecast->totals, forecast->month_factor);
    document_delta(document, "ranges", &forecast->totals);
    document_next(document, "next", next);
    document_bool(document, "at_least", forecast->at_least);
    document_number(document, "trials", forecast->trials);
    document_history(document, forecast);
    cJSON *rows = document_array(document, "jobs");
    EACH (job, forecast->jobs) {
        document_data(document_object(rows, NULL), data_of_job(arena, job));
    }
    add_runners(document, forecast);
    add_cancelled(document, forecast);
    rows = document_array(document, "unmatched");
    EACH (work, forecast->unmatched) {
        cJSON *row = document_object(rows, NULL);
        document_string(row, "workflow", work->workflow);
        document_string(row, "name", work->name);
        document_number(row, "runner_seconds", work->runner_seconds);
    }
    document_strings(document, "without_history", &forecast->without_history);
    document_edit_notes(document, forecast);
    if (view->trace) {
        document_trace(document, &forecast->trace);
    }
    document_assumptions(document, &forecast->assumptions);
    return document;
}

void document_next(cJSON *parent, const char *name, const Next *next)
{
    if (isnan(next->runs.mean)) {
        document_string(parent, name, NULL);
        return;
    }
    cJSON *object = document_object(parent, name);
    document_range(object, "runs", next->runs);
    document_range(object, "billed_minutes_per_run", next->billed_minutes_per_run);
    document_range(object, "cost_usd_per_run", next->cost_usd_per_run);
    document_range(object, "wait_p50_seconds", next->wait_p50_seconds);
}
