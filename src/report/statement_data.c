/* The result of `report` for programs. JSON and CSV have the same rows, under the same names. */
#include "ciplan/report/statement.h"

#include "ciplan/base/clock.h"
#include "ciplan/recorded/backtest.h"
#include "ciplan/report/data_row.h"
#include "ciplan/report/document.h"
#include "ciplan/report/forecast.h"

static void add_spend(DataRow *data, const Spend *spend)
{
    data_number(data, "billed_minutes", spend->billed_minutes);
    data_number(data, "unpriced_minutes", spend->unpriced_minutes);
    data_number(data, "cost_usd", spend->cost_usd);
}

static DataRow data_of_row(Arena *arena, const StatementRow *row, Breakdown by)
{
    bool by_job = by == BY_JOB || by == BY_LEG || by == BY_ALL;
    DataRow data = {.arena = arena};
    if (by == BY_WORKFLOW || by_job) {
        data_text(&data, "workflow", row->workflow);
    }
    if (by_job) {
        data_text(&data, "job", row->job);
        data_text(&data, "name", row->name);
    }
    if (by == BY_RUNNER || by == BY_ALL) {
        data_text(&data, "runner", row->labels);
    }
    if (by == BY_EVENT || by == BY_ALL) {
        data_text(&data, "event", row->event);
    }
    if (by == BY_JOB) {
        data_number(&data, "legs", (double)row->legs);
    }
    if (by == BY_WORKFLOW || by == BY_EVENT) {
        data_number(&data, "runs", (double)row->runs);
        data_number(&data, "wait_p50_seconds", row->wait_seconds.p50);
        data_number(&data, "wait_p90_seconds", row->wait_seconds.p90);
    }
    data_number(&data, "executions", row->spend.executions);
    data_number(&data, "failures", row->spend.failures);
    data_number(&data, "cancellations", row->spend.cancellations);
    data_number(&data, "runner_seconds", row->spend.runner_seconds);
    add_spend(&data, &row->spend);
    data_number(&data, "job_p50_seconds", row->job_seconds.p50);
    data_number(&data, "job_p90_seconds", row->job_seconds.p90);
    data_number(&data, "queue_p50_seconds", row->queue_seconds.p50);
    data_number(&data, "queue_p90_seconds", row->queue_seconds.p90);
    return data;
}

void page_statement_csv(Page *page, const Statement *statement, Breakdown by)
{
    Arena *arena = page->out.arena;
    Table *table = data_table(data_of_row(arena, &(StatementRow){0}, by));
    EACH (row, statement->by[by]) {
        table_data(table, data_of_row(arena, row, by));
    }
    page_table(page, table);
}

static void add_rows(Arena *arena, cJSON *document, const char *name, const Statement *statement,
                     Breakdown by)
{
    cJSON *rows = document_array(document, name);
    EACH (row, statement->by[by]) {
        document_data(document_object(rows, NULL), data_of_row(arena, row, by));
    }
}

static void add_waste(Arena *arena, cJSON *document, const Statement *statement)
{
    static const char *const names[WASTE_COUNT] = {[WASTE_FAILED_RUNS] = "failed_runs",
                                                   [WASTE_CANCELLED_RUNS] = "cancelled_runs",
                                                   [WASTE_RERUNS] = "reruns",
                                                   [WASTE_ROUNDING] = "rounding"};
    cJSON *spent_on = document_object(document, "spent_on");
    for (WasteKind kind = 0; kind < WASTE_COUNT; kind++) {
        DataRow data = {.arena = arena};
        if (kind != WASTE_ROUNDING) {
            data_number(&data, "attempts", (double)statement->waste[kind].attempts);
        }
        add_spend(&data, &statement->waste[kind].spend);
        document_data(document_object(spent_on, names[kind]), data);
    }
}

static void add_critical_path(cJSON *document, const Forecast *observed)
{
    cJSON *rows = document_array(document, "critical_path");
    EACH (job, observed->jobs) {
        if (job->critical_share > 0) {
            cJSON *row = document_object(rows, NULL);
            document_string(row, "workflow", job->workflow);
            document_string(row, "job", job->job);
            document_string(row, "name", job->name);
            document_number(row, "critical_share", job->critical_share);
            document_number(row, "critical_seconds", job->critical_seconds);
        }
    }
}

static void add_sample(Arena *arena, cJSON *document, const Statement *statement)
{
    if (statement->runs_without_jobs == 0) {
        document_string(document, "scaled_from_sample", NULL);
        return;
    }
    DataRow data = {.arena = arena};
    data_number(&data, "runs", (double)statement->runs);
    data_number(&data, "runs_without_jobs", (double)statement->runs_without_jobs);
    add_spend(&data, &statement->scaled);
    document_data(document_object(document, "scaled_from_sample"), data);
}

static void add_bill_line(cJSON *object, const BillLine *line)
{
    document_number(object, "recorded_minutes", line->recorded_minutes);
    document_number(object, "billed_minutes", line->billed_minutes);
    document_number(object, "recorded_usd", line->recorded_usd);
    document_number(object, "billed_usd", line->billed_usd);
    document_number(object, "minutes_error",
                    relative_error(line->billed_minutes, line->recorded_minutes));
    document_number(object, "cost_error", relative_error(line->billed_usd, line->recorded_usd));
}

static void add_bill(Arena *arena, cJSON *document, const BillComparison *bill)
{
    cJSON *object = document_object(document, "billing");
    document_string(object, "from", moment_format(arena, bill->from));
    document_string(object, "until", moment_format(arena, bill->until));
    add_bill_line(object, &bill->total);
    document_number(object, "charged_usd", bill->charged_usd);
    document_number(object, "other_runner_minutes", bill->other_minutes);
    document_bool(object, "scaled_from_sample", bill->scaled);
    cJSON *rows = document_array(object, "by_workflow");
    EACH (line, bill->workflows) {
        cJSON *row = document_object(rows, NULL);
        document_string(row, "workflow", line->workflow);
        add_bill_line(row, line);
    }
}

cJSON *statement_document(Arena *arena, const Statement *statement, const BillComparison *bill)
{
    const Forecast *observed = statement->observed;
    cJSON *document = document_create();
    document_totals(document, "totals", &observed->totals);
    document_per_month(document, "per_month", &observed->totals, observed->month_factor);
    document_history(document, observed);
    document_number(document, "unfinished_runs", (double)statement->unfinished_runs);
    add_sample(arena, document, statement);
    add_waste(arena, document, statement);
    add_rows(arena, document, "by_workflow", statement, BY_WORKFLOW);
    add_rows(arena, document, "by_job", statement, BY_JOB);
    add_rows(arena, document, "by_runner", statement, BY_RUNNER);
    add_rows(arena, document, "by_event", statement, BY_EVENT);
    add_rows(arena, document, "rows", statement, BY_ALL);
    add_critical_path(document, observed);
    if (bill != NULL) {
        add_bill(arena, document, bill);
    }
    document_assumptions(document, &observed->assumptions);
    return document;
}
