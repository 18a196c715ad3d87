/* The result of `report` for people: the total, what it went to, then who waited for what. */
#include "ciplan/report/statement.h"

#include "ciplan/report/document.h"
#include "ciplan/report/figures.h"
#include "ciplan/report/forecast.h"
#include "ciplan/report/html.h"
#include "ciplan/report/pools.h"

#include <math.h>

enum { MOST_ROWS = 8 };

static const char *say_subject(Arena *arena, const Statement *statement)
{
    size_t runs = statement->runs - statement->runs_without_jobs;
    if (statement->runs_without_jobs > 0) {
        return arena_printf(arena, "A sample of %s", figure_counted(arena, (double)runs, "run"));
    }
    return runs == 1 ? "This run"
                     : arena_printf(arena, "These %s runs", figure_count(arena, (double)runs));
}

static const char *say_about(Arena *arena, const Spend *spend, double factor)
{
    if (spend->unpriced_minutes == 0) {
        return figure_usd(arena, spend->cost_usd * factor);
    }
    const char *unpriced =
        figure_counted(arena, spend->unpriced_minutes * factor, "unpriced minute");
    return spend->cost_usd == 0
               ? unpriced
               : arena_printf(arena, "%s and %s", figure_usd(arena, spend->cost_usd * factor),
                              unpriced);
}

static const char *say_total(Arena *arena, const Statement *statement, const PoolUses *pools)
{
    const Spend *total = &statement->total;
    double factor = statement->observed->month_factor;
    Money money = {total->cost_usd, total->billed_minutes, total->unpriced_minutes};
    Buffer line = {.arena = arena};
    buffer_printf(
        &line, "%s %s %s%s.", say_subject(arena, statement),
        money_is_unpriced(money) ? "used" : "cost", statement->untimed_jobs > 0 ? "at least " : "",
        say_money(arena, money,
                  statement->observed->is_public && !money_is_unpriced(money) ? " at list price"
                                                                              : ""));
    if (statement->runs_without_jobs > 0) {
        buffer_printf(&line, " All %s come to %s %s%s.",
                      figure_count(arena, (double)statement->runs),
                      statement->runs_without_peers > 0 ? "at least" : "about",
                      say_about(arena, &statement->scaled, isnan(factor) ? 1 : factor),
                      isnan(factor) ? "" : " a month");
    } else if (!isnan(factor)) {
        buffer_printf(&line, " That is about %s a month.", say_about(arena, total, factor));
    }
    double rent = 0;
    EACH (use, *pools) {
        rent += use->usd_per_month;
    }
    if (rent > 0) {
        buffer_printf(&line, " The machines add %s a month.", figure_usd(arena, rent));
    }
    return buffer_text(&line);
}

static const char *say_answer(Arena *arena, const Statement *statement, const PoolUses *pools)
{
    if (statement->runs == 0) {
        const Strings *others = &statement->other_events;
        return arena_printf(arena, "No recorded run fits this choice.%s%s%s",
                            others->count > 0 ? " The others are of " : "",
                            strings_quoted(arena, others, MOST_ROWS), others->count > 0 ? "." : "");
    }
    if (statement->runs == statement->runs_without_jobs) {
        return arena_printf(arena, "The history lists %s but no jobs, so it shows no cost or wait.",
                            figure_counted(arena, (double)statement->runs, "run"));
    }
    if (statement->untimed_jobs > 0 && statement->total.runner_seconds == 0) {
        return "The history has no times for its jobs, so it shows no cost or wait.";
    }
    const char *total = say_total(arena, statement, pools);
    const char *wait = say_wait(arena, &statement->observed->totals, false);
    Buffer line = {.arena = arena};
    say_next(&line, statement->observed->is_public ? wait : total);
    say_next(&line, statement->observed->is_public ? total : wait);
    return buffer_text(&line);
}

static void spend_columns(Table *table, const Statement *statement)
{
    table_column(table, "cost", COLUMN_RIGHT);
    table_column(table, "minutes", COLUMN_RIGHT);
    table_column(table, statement->by_minutes ? "of minutes" : "of cost",
                 COLUMN_RIGHT | COLUMN_OPTIONAL);
}

static void spend_cells(Table *table, Arena *arena, const Statement *statement, const Spend *spend)
{
    table_cost(table, arena, spend->cost_usd, spend->billed_minutes, spend->unpriced_minutes);
    table_cell(table, "%s", figure_count(arena, spend->billed_minutes));
    table_cell(table, "%s",
               figure_percent(arena, statement_weight(statement, spend) /
                                         statement_weight(statement, &statement->total)));
}

static void page_waste(Page *page, const Statement *statement, const Spend *set_up)
{
    static const char *const nouns[WASTE_COUNT] = {[WASTE_FAILED_RUNS] = "failed run",
                                                   [WASTE_CANCELLED_RUNS] = "cancelled run",
                                                   [WASTE_RERUNS] = "re-run"};
    Arena *arena = page->out.arena;
    Table *table = table_create(arena);
    table_column(table, "spent on", COLUMN_LEFT);
    spend_columns(table, statement);
    for (WasteKind kind = 0; kind < WASTE_COUNT; kind++) {
        const Waste *waste = &statement->waste[kind];
        if (waste->attempts > 0 || waste->spend.billed_minutes > 0) {
            table_row(table);
            table_cell(table, "%s",
                       kind == WASTE_ROUNDING
                           ? "rounding jobs up to a minute"
                           : figure_counted(arena, (double)waste->attempts, nouns[kind]));
            spend_cells(table, arena, statement, &waste->spend);
        }
    }
    if (set_up->billed_minutes >= 1) {
        table_row(table);
        table_cell(table, "setting jobs up");
        spend_cells(table, arena, statement, set_up);
    }
    page_section_table(page, table);
}

const char *say_legs(Arena *arena, const LegSubject *of, size_t legs)
{
    return legs > 1 ? arena_printf(arena, "%s (%zu legs)", of->job, legs) : of->name;
}

static const char *say_row(Arena *arena, const StatementRow *row, Breakdown by)
{
    switch (by) {
    case BY_WORKFLOW:
        return say_workflow(row->workflow);
    case BY_RUNNER:
        return say_labels(row->labels);
    case BY_EVENT:
        return row->event;
    default:
        return row->legs > 1 ? arena_printf(arena, "%s (%zu legs)", row->name, row->legs)
                             : row->name;
    }
}

static bool is_of_jobs(Breakdown by)
{
    return by == BY_JOB || by == BY_LEG;
}

/* Some formats record no outcomes, so a history without any failure does not show "0%". */
static bool shows_failures(const Statement *statement, Breakdown by)
{
    return is_of_jobs(by) && statement->total.failures > 0;
}

static void detail_columns(Table *table, const Statement *statement, Breakdown by)
{
    const unsigned flags = COLUMN_RIGHT | COLUMN_OPTIONAL;
    if (!is_of_jobs(by)) {
        table_column(table, by == BY_RUNNER ? "jobs" : "runs", flags);
    }
    table_column(table,
                 is_of_jobs(by)    ? "median"
                 : by == BY_RUNNER ? "median queue"
                                   : "median run",
                 flags);
    table_column(table, "p90", flags);
    if (shows_failures(statement, by)) {
        table_column(table, "fails", flags);
    }
}

static void detail_cells(Table *table, Arena *arena, const Statement *statement,
                         const StatementRow *row, Breakdown by)
{
    const Spend *spend = &row->spend;
    Spread times = row->job_seconds;
    if (!is_of_jobs(by)) {
        times = by == BY_RUNNER ? row->queue_seconds : row->wait_seconds;
        table_cell(table, "%s",
                   figure_count(arena, by == BY_RUNNER ? spend->executions : (double)row->runs));
    }
    table_cell(table, "%s", figure_duration(arena, times.p50));
    table_cell(table, "%s", figure_duration(arena, times.p90));
    if (shows_failures(statement, by)) {
        table_cell(
            table, "%s",
            figure_percent(arena, spend->failures / (spend->executions - spend->cancellations)));
    }
}

static void page_rows(Page *page, const Statement *statement, Breakdown by, bool in_full)
{
    static const char *const nouns[] = {[BY_WORKFLOW] = "workflow",
                                        [BY_JOB] = "job",
                                        [BY_RUNNER] = "runner",
                                        [BY_EVENT] = "event",
                                        [BY_LEG] = "job"};
    Arena *arena = page->out.arena;
    const StatementRows *rows = &statement->by[by];
    size_t shown = in_full || rows->count <= MOST_ROWS + 1 ? rows->count : MOST_ROWS;
    bool names_workflows = is_of_jobs(by) && statement->by[BY_WORKFLOW].count > 1;
    Table *table = table_create(arena);
    table_column(table, nouns[by], COLUMN_LEFT);
    if (names_workflows) {
        table_column(table, "workflow", COLUMN_LEFT);
    }
    spend_columns(table, statement);
    detail_columns(table, statement, by);
    Spend rest = {0};
    EACH (row, *rows) {
        if (row >= rows->items + shown) {
            spend_add(&rest, &row->spend, 1);
            continue;
        }
        table_row(table);
        table_cell(table, "%s", say_row(arena, row, by));
        if (names_workflows) {
            table_cell(table, "%s", say_workflow(row->workflow));
        }
        spend_cells(table, arena, statement, &row->spend);
        detail_cells(table, arena, statement, row, by);
    }
    if (shown < rows->count) {
        table_row(table);
        table_cell(table, "%zu more (--by %s)", rows->count - shown, nouns[by]);
        if (names_workflows) {
            table_cell(table, "%s", "");
        }
        spend_cells(table, arena, statement, &rest);
    }
    page_section_table(page, table);
}

static void page_breakdowns(Page *page, const Statement *statement, const StatementView *view)
{
    bool legs = view->view.legs;
    const Forecast *observed = statement->observed;
    bool in_full = legs || page->format == FORMAT_HTML;
    page_waste(page, statement, &view->steps->set_up.spend);
    html_trend(page, statement, view);
    html_costs(page, NULL, observed, (Span){1, "as recorded", false});
    /* A table of one row would only repeat the total. */
    if (statement->by[BY_WORKFLOW].count > 1) {
        page_rows(page, statement, BY_WORKFLOW, in_full);
    }
    if (statement->by[BY_EVENT].count > 1) {
        page_rows(page, statement, BY_EVENT, in_full);
    }
    html_only_fold_begin(page, "Every leg and runner");
    page_rows(page, statement, in_full ? BY_LEG : BY_JOB, in_full);
    page_rows(page, statement, BY_RUNNER, in_full);
    html_only_fold_end(page);
    page_wait_explained(page, observed, legs);
    if (page->format == FORMAT_HTML && view->steps->steps.count + view->flakes->by_job.count > 0) {
        page_heading(page, "Inside the jobs");
    }
    page_steps(page, statement, view->steps, false);
    page_flakes(page, statement, view, in_full);
}

static void page_part(Page *page, const Statement *statement, const StatementView *view)
{
    const char *absence = NULL;
    if (view->part == SHOW_BREAKDOWN) {
        page_rows(page, statement, view->by, true);
    } else if (view->part == SHOW_STEPS) {
        page_steps(page, statement, view->steps, true);
        absence = view->steps->steps.count == 0 ? "The history has no times of steps." : NULL;
    } else if (view->part == SHOW_FLAKES) {
        page_flakes(page, statement, view, true);
        absence = view->flakes->by_leg.count == 0
                      ? "No recorded job failed and then passed on the same commit."
                      : NULL;
    } else if (statement->total.executions > (double)statement->untimed_jobs) {
        page_breakdowns(page, statement, view);
    }
    if (view->part == SHOW_ALL || view->by == BY_RUNNER) {
        page_pools(page, &view->pools,
                   view->by == BY_RUNNER || view->view.legs || page->format == FORMAT_HTML);
    }
    if (absence != NULL) {
        page_gap(page);
        page_paragraph(page, TONE_PLAIN, "%s", absence);
    }
}

/* In a public repository, the note on its standard runners covers these. */
static void page_built_in_note(Page *page, const Statement *statement)
{
    if (statement->built_in_usd > 0 && !statement->observed->is_public) {
        page_paragraph(
            page, TONE_FAINT,
            "Of the list price, %s for these runs is not charged: Dependabot's updates and "
            "Pages builds are free on standard runners.",
            figure_usd(page->out.arena, statement->built_in_usd));
    }
}

static void page_footer(Page *page, const Statement *statement)
{
    Arena *arena = page->out.arena;
    const char *window = say_window(arena, statement->observed->from, statement->observed->until);
    page_gap(page);
    page_paragraph(page, TONE_FAINT, "As recorded%s%s. Prices of %s.", window != NULL ? ", " : "",
                   window != NULL ? window : "", prices_date());
}

void page_statement(Page *page, const Statement *statement, const StatementView *view,
                    const Diagnostics *diags)
{
    Arena *arena = page->out.arena;
    if (page->format == FORMAT_JSON) {
        page_document(page, statement_document(arena, statement, view), diags);
        return;
    }
    if (page->format == FORMAT_CSV) {
        page_statement_csv(page, statement, view);
        return;
    }
    html_begin(page, "ciplan report");
    if (view->part == SHOW_CHANGE) {
        page_change(page, statement, view);
    } else {
        page_answer(page, TONE_STRONG, say_answer(arena, statement, &view->pools));
        page_price_notes(page, statement->observed, view->view.settings,
                         (Span){1, "for these runs", false});
        page_built_in_note(page, statement);
        page_part(page, statement, view);
    }
    if (view->bill != NULL) {
        page_bill(page, view->bill, view->view.legs || view->by == BY_WORKFLOW);
    }
    if (view->part != SHOW_CHANGE) {
        page_assumptions(page, &statement->observed->assumptions);
        page_footer(page, statement);
    }
    html_end(page);
}
