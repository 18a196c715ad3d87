/* The result of `report` for programs. JSON and CSV have the same rows, under the same names. */
#include "ciplan/report/statement.h"

#include "ciplan/base/clock.h"
#include "ciplan/recorded/backtest.h"
#include "ciplan/report/document.h"
#include "ciplan/report/forecast.h"
#include "ciplan/report/pools.h"

void data_spend(DataRow *data, const Spend *spend)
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
    data_spend(&data, &row->spend);
    data_number(&data, "job_p50_seconds", row->job_seconds.p50);
    data_number(&data, "job_p90_seconds", row->job_seconds.p90);
    data_number(&data, "queue_p50_seconds", row->queue_seconds.p50);
    data_number(&data, "queue_p90_seconds", row->queue_seconds.p90);
    return data;
}

static const char *const SPENT_ON_NAMES[SPENT_ON_COUNT] = {
    [SPENT_ON_WORK] = "work",   [SPENT_ON_CHECKOUT] = "checkout",   [SPENT_ON_INSTALL] = "install",
    [SPENT_ON_CACHE] = "cache", [SPENT_ON_ARTIFACTS] = "artifacts", [SPENT_ON_RUNNER] = "runner"};

static DataRow data_of_step(Arena *arena, const StepSpend *row)
{
    DataRow data = {.arena = arena};
    data_text(&data, "workflow", row->of.workflow);
    data_text(&data, "job", row->of.job);
    data_text(&data, "job_name", row->several_legs ? row->of.job : row->of.name);
    data_text(&data, "name", row->step.title);
    data_text(&data, "kind", SPENT_ON_NAMES[row->step.spent_on]);
    data_number(&data, "executions", row->executions);
    data_number(&data, "failures", row->failures);
    data_number(&data, "runner_seconds", row->own_seconds);
    data_number(&data, "critical_seconds", row->share.critical_seconds);
    data_number(&data, "unpriced_minutes", row->share.spend.unpriced_minutes);
    data_number(&data, "cost_usd", row->share.spend.cost_usd);
    return data;
}

static DataRow data_of_flaky(Arena *arena, const FlakyJob *row)
{
    DataRow data = {.arena = arena};
    data_text(&data, "workflow", row->of.workflow);
    data_text(&data, "job", row->of.job);
    data_text(&data, "name", row->of.name);
    data_text(&data, "step", row->step);
    data_number(&data, "flakes", row->flakes);
    data_number(&data, "tries", row->tries);
    data_spend(&data, &row->reruns);
    data_number(&data, "other_jobs_minutes", row->alongside.billed_minutes);
    data_number(&data, "other_jobs_usd", row->alongside.cost_usd);
    data_number(&data, "wait_seconds", row->wait_seconds);
    data_number(&data, "wait_p50_seconds", row->wait_p50_seconds);
    return data;
}

void page_statement_csv(Page *page, const Statement *statement, const StatementView *view)
{
    Arena *arena = page->out.arena;
    if (view->part == SHOW_CHANGE) {
        page_change_csv(page, view->change);
        return;
    }
    Table *table = NULL;
    if (view->part == SHOW_STEPS) {
        table = data_table(data_of_step(arena, &(StepSpend){0}));
        EACH (row, view->steps->steps) {
            table_data(table, data_of_step(arena, row));
        }
    } else if (view->part == SHOW_FLAKES) {
        table = data_table(data_of_flaky(arena, &(FlakyJob){0}));
        EACH (row, view->flakes->by_leg) {
            table_data(table, data_of_flaky(arena, row));
        }
    } else {
        table = data_table(data_of_row(arena, &(StatementRow){0}, view->by));
        EACH (row, statement->by[view->by]) {
            table_data(table, data_of_row(arena, row, view->by));
        }
    }
    page_table(page, table);
}

static void add_steps(Arena *arena, cJSON *document, const StepSpends *times)
{
    cJSON *rows = document_array(document, "by_step");
    EACH (row, times->steps) {
        document_data(document_object(rows, NULL), data_of_step(arena, row));
    }
    cJSON *kinds = document_object(document, "by_step_kind");
    for (SpentOn kind = 0; kind < SPENT_ON_COUNT; kind++) {
        cJSON *share = document_object(kinds, SPENT_ON_NAMES[kind]);
        document_number(share, "runner_seconds", times->spent_on[kind].spend.runner_seconds);
        document_number(share, "critical_seconds", times->spent_on[kind].critical_seconds);
    }
}

static void add_flakes(Arena *arena, cJSON *document, const Flakes *flakes)
{
    cJSON *rows = document_array(document, "flaky");
    EACH (row, flakes->by_leg) {
        document_data(document_object(rows, NULL), data_of_flaky(arena, row));
    }
}

static void add_trend(Arena *arena, cJSON *document, const Trend *trend)
{
    cJSON *rows = document_array(document, "trend");
    EACH (point, trend->points) {
        DataRow data = {.arena = arena};
        data_text(&data, "from", moment_format(arena, point->from));
        data_number(&data, "runs", point->runs);
        data_spend(&data, &point->spend);
        data_number(&data, "wait_p50_seconds", point->wait_p50_seconds);
        document_data(document_object(rows, NULL), data);
    }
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
        data_spend(&data, &statement->waste[kind].spend);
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
    data_spend(&data, &statement->scaled);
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

cJSON *statement_document(Arena *arena, const Statement *statement, const StatementView *view)
{
    const Forecast *observed = statement->observed;
    cJSON *document = document_create();
    document_totals(document, "totals", &observed->totals);
    document_per_month(document, "per_month", &observed->totals, observed->month_factor);
    document_history(document, observed);
    document_number(document, "unfinished_runs", (double)statement->unfinished_runs);
    document_number(document, "free_built_in_usd", statement->built_in_usd);
    add_sample(arena, document, statement);
    add_waste(arena, document, statement);
    add_rows(arena, document, "by_workflow", statement, BY_WORKFLOW);
    add_rows(arena, document, "by_job", statement, BY_JOB);
    add_rows(arena, document, "by_runner", statement, BY_RUNNER);
    add_rows(arena, document, "by_event", statement, BY_EVENT);
    add_rows(arena, document, "rows", statement, BY_ALL);
    add_critical_path(document, observed);
    add_steps(arena, document, view->steps);
    add_flakes(arena, document, view->flakes);
    add_trend(arena, document, view->trend);
    document_pools(document, &view->pools);
    if (view->change != NULL) {
        document_change(arena, document, view->change);
    }
    if (view->bill != NULL) {
        add_bill(arena, document, view->bill);
    }
    document_assumptions(document, &observed->assumptions);
    return document;
}
