/* The result of `backtest` for programs. */
#include "ciplan/report/backtest.h"

#include "ciplan/base/clock.h"
#include "ciplan/report/document.h"
#include "ciplan/report/forecast.h"
#include "ciplan/report/pools.h"

static void add_error(cJSON *errors, const char *name, Range recorded, Range modelled)
{
    document_number(errors, name, relative_error(recorded.mean, modelled.mean));
}

static void add_errors(cJSON *parent, const Totals *recorded, const Totals *modelled)
{
    static const Metric metrics[] = {METRIC_BILLED_MINUTES, METRIC_COST_USD,
                                     METRIC_WAIT_P50_SECONDS, METRIC_WAIT_P90_SECONDS};
    cJSON *errors = document_object(parent, "error");
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        add_error(errors, metric_name(metrics[i]), recorded->metrics[metrics[i]],
                  modelled->metrics[metrics[i]]);
    }
    cJSON *by_event = document_object(errors, "by_event");
    EACH (was, recorded->by_event) {
        const EventWait *is = totals_find_event(modelled, was->event);
        if (is != NULL) {
            cJSON *event = document_object(by_event, was->event);
            add_error(event, "wait_p50_seconds", was->wait_p50_seconds, is->wait_p50_seconds);
            add_error(event, "wait_p90_seconds", was->wait_p90_seconds, is->wait_p90_seconds);
        }
    }
}

static void add_job_figures(cJSON *row, const char *name, const JobFigures *figures)
{
    cJSON *object = document_object(row, name);
    document_number(object, "executions", figures->executions);
    document_number(object, "billed_minutes", figures->billed_minutes);
    document_number(object, "cost_usd", figures->cost_usd);
    document_number(object, "wait_seconds", figures->wait_seconds);
}

static void add_test(cJSON *parent, const char *modelled_name, const ModelTest *test)
{
    document_totals(parent, "observed", &test->recorded->totals);
    document_totals(parent, modelled_name, &test->modelled->totals);
    document_delta(parent, "ranges", &test->modelled->totals);
    add_errors(parent, &test->recorded->totals, &test->modelled->totals);
    cJSON *rows = document_array(parent, "jobs");
    EACH (job, test->jobs) {
        cJSON *row = document_object(rows, NULL);
        document_string(row, "workflow", job->workflow);
        document_string(row, "job", job->job);
        document_string(row, "name", job->name);
        add_job_figures(row, "observed", &job->recorded);
        add_job_figures(row, modelled_name, &job->modelled);
    }
}

static const char *const MEASURE_NAMES[] = {[RUN_MINUTES] = "billed_minutes_per_run",
                                            [RUN_COST] = "cost_usd_per_run",
                                            [RUN_WAIT] = "wait_p50_seconds"};

static void add_edit(Arena *arena, cJSON *rows, const PastEdit *edit)
{
    cJSON *row = document_object(rows, NULL);
    document_string(row, "commit", edit->commit);
    document_string(row, "date", moment_format(arena, edit->at));
    document_strings(row, "workflows", &edit->workflows);
    document_number(row, "runs_before", (double)edit->runs_before);
    document_number(row, "runs_after", (double)edit->runs_after);
    document_next(row, "forecast", &edit->next);
    cJSON *observed = document_object(row, "observed");
    cJSON *naive = document_object(row, "naive");
    document_number(observed, "runs", (double)edit->runs_after);
    document_number(naive, "runs", (double)edit->runs_before);
    for (RunMeasure measure = 0; measure < RUN_MEASURE_COUNT; measure++) {
        document_number(observed, MEASURE_NAMES[measure], edit->figures[measure].observed);
        document_number(naive, MEASURE_NAMES[measure], edit->figures[measure].naive);
    }
}

static void add_track_record(Arena *arena, cJSON *document, const TrackRecord *record)
{
    cJSON *rows = document_array(document, "edits");
    EACH (edit, record->edits) {
        add_edit(arena, rows, edit);
    }
    document_number(document, "edits_left_out", (double)record->thin_edits);
    cJSON *scores = document_object(document, "track_record");
    for (RunMeasure measure = 0; measure < RUN_MEASURE_COUNT; measure++) {
        cJSON *score = document_object(scores, MEASURE_NAMES[measure]);
        document_number(score, "edits", (double)record->scores[measure].edits);
        document_number(score, "held", (double)record->scores[measure].held);
        document_number(score, "error", record->scores[measure].error);
        document_number(score, "naive_error", record->scores[measure].naive_error);
    }
}

cJSON *backtest_document(Arena *arena, const Backtest *backtest)
{
    cJSON *document = document_create();
    add_test(document, "replayed", &backtest->replay);
    document_pools(document, &backtest->pools);
    if (backtest->forecast.recorded != NULL) {
        cJSON *forecast = document_object(document, "forecast");
        document_string(forecast, "from", moment_format(arena, backtest->split));
        document_number(forecast, "older_runs", (double)backtest->older_runs);
        document_number(forecast, "newer_runs", (double)backtest->newer_runs);
        add_test(forecast, "predicted", &backtest->forecast);
    } else {
        document_string(document, "forecast", NULL);
    }
    if (backtest->track_record != NULL) {
        add_track_record(arena, document, backtest->track_record);
    }
    document_number(document, "runs_without_jobs", (double)backtest->runs_without_jobs);
    document_history(document, backtest->replay.recorded);
    document_assumptions(document, &backtest->replay.modelled->assumptions);
    return document;
}
