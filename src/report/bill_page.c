/* How far the history is from GitHub's bill, and what may explain it. */
#include "ciplan/report/statement.h"

#include "ciplan/recorded/backtest.h"
#include "ciplan/report/figures.h"

#include <math.h>

enum { MOST_WORKFLOWS = 5 };

static const double CLOSE_ENOUGH = 0.02;

static void add_line(Table *table, Arena *arena, const char *name, const BillLine *line)
{
    table_row(table);
    table_cell(table, "%s", name);
    table_cell(table, "%s", figure_usd(arena, line->recorded_usd));
    table_cell(table, "%s", figure_usd(arena, line->billed_usd));
    table_cell(table, "%s", figure_usd_change(arena, line->recorded_usd - line->billed_usd));
    table_cell(table, "%s", figure_count(arena, line->recorded_minutes));
    table_cell(table, "%s", figure_count(arena, line->billed_minutes));
}

static const char *say_gap(Arena *arena, const BillLine *total)
{
    double error = relative_error(total->billed_usd, total->recorded_usd);
    if (isnan(error)) {
        return "The bill has nothing for these runs.";
    }
    if (fabs(error) < 0.0005) {
        return "The history matches the bill at list price.";
    }
    return arena_printf(arena, "The history comes to %s %s than the bill at list price.",
                        figure_percent(arena, fabs(error)), error > 0 ? "more" : "less");
}

static void page_reasons(Page *page, const BillComparison *bill)
{
    Arena *arena = page->out.arena;
    const BillLine *total = &bill->total;
    double cost_error = relative_error(total->billed_usd, total->recorded_usd);
    double minutes_error = relative_error(total->billed_minutes, total->recorded_minutes);
    if (bill->scaled) {
        page_item(page, "The history's side is scaled up from a sample; \"ciplan fetch --all\" "
                        "gets every run.");
    }
    if (bill->other_minutes > 0) {
        page_item(
            page,
            "Left out: %s on runners not known to be GitHub's. If some are its larger runners, "
            "give them \"priced-as\" in .github/ciplan.yml.",
            figure_counted(arena, bill->other_minutes, "minute"));
    }
    if (fabs(cost_error) <= CLOSE_ENOUGH) {
        return;
    }
    Strings unrecorded = {0};
    EACH (line, bill->workflows) {
        if (line->recorded_minutes == 0 && line->billed_minutes > 0) {
            PUSH(arena, unrecorded, say_workflow(line->workflow));
        }
    }
    if (unrecorded.count > 0) {
        page_item(page, "The history has no minutes of %s on those days.",
                  strings_quoted(arena, &unrecorded, MOST_WORKFLOWS));
    }
    if (fabs(minutes_error) <= CLOSE_ENOUGH) {
        page_item(page, "The minutes agree, so the prices differ: ciplan takes those of %s.",
                  prices_date());
    } else if (minutes_error < 0 && bill->has_partial_days) {
        page_item(
            page,
            "The bill counts whole days, and the history may lack part of the first or last.");
    }
    if (minutes_error < -CLOSE_ENOUGH && bill->may_hold_other_repositories) {
        page_item(page, "The bill names no repository, so it may include others.");
    }
}

void page_bill(Page *page, const BillComparison *bill, bool in_full)
{
    Arena *arena = page->out.arena;
    page_heading(page, "Against GitHub's bill: every run, %s",
                 say_window(arena, bill->from, bill->until));
    Buffer line = {.arena = arena};
    say_next(&line, say_gap(arena, &bill->total));
    if (!isnan(bill->charged_usd)) {
        say_next(&line, arena_printf(arena, "After its discounts, GitHub charged %s.",
                                     figure_usd(arena, bill->charged_usd)));
    }
    page_paragraph(page, TONE_PLAIN, "%s", buffer_text(&line));
    Table *table = table_create(arena);
    table_column(table, "workflow", COLUMN_LEFT);
    table_column(table, "history", COLUMN_RIGHT);
    table_column(table, "bill", COLUMN_RIGHT);
    table_column(table, "gap", COLUMN_RIGHT);
    table_column(table, "minutes in history", COLUMN_RIGHT | COLUMN_OPTIONAL);
    table_column(table, "in bill", COLUMN_RIGHT | COLUMN_OPTIONAL);
    for (size_t i = 0; i < bill->workflows.count && (in_full || i < MOST_WORKFLOWS); i++) {
        add_line(table, arena, say_workflow(bill->workflows.items[i].workflow),
                 &bill->workflows.items[i]);
    }
    if (bill->workflows.count != 1) {
        add_line(table, arena, "all", &bill->total);
    }
    page_section_table(page, table);
    page_reasons(page, bill);
}
