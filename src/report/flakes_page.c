/* The flaky jobs, with what their re-runs cost in money and in wait. */
#include "ciplan/report/statement.h"

#include "ciplan/report/figures.h"

#include <math.h>

enum { MOST_FLAKY = 3 };

static Spend spend_of_reruns(const FlakyJob *flaky)
{
    Spend spend = flaky->reruns;
    spend_add(&spend, &flaky->alongside, 1);
    return spend;
}

static const char *say_spend(Arena *arena, const Spend *spend)
{
    return say_money(arena,
                     (Money){spend->cost_usd, spend->billed_minutes, spend->unpriced_minutes}, "");
}

static const char *say_flakes(Arena *arena, const FlakyJob *total)
{
    Buffer line = {.arena = arena};
    buffer_printf(&line, "%s, a job failed and then passed on the same commit.",
                  total->flakes == 1 ? "Once" : figure_counted(arena, total->flakes, "time"));
    Spend spend = spend_of_reruns(total);
    if (spend.billed_minutes > 0) {
        buffer_printf(&line, " The re-runs took %s", say_spend(arena, &spend));
        if (total->alongside.billed_minutes > 0) {
            buffer_printf(
                &line, ", %s of the minutes for other jobs that ran again",
                figure_percent(arena, total->alongside.billed_minutes / spend.billed_minutes));
        }
        buffer_putc(&line, '.');
    } else {
        buffer_puts(&line, " It passed in a later run, so no re-run is counted.");
    }
    if (!isnan(total->wait_p50_seconds)) {
        buffer_printf(&line, " The result came %s later (median).",
                      figure_duration(arena, total->wait_p50_seconds));
    }
    return buffer_text(&line);
}

void page_flakes(Page *page, const Statement *statement, const StatementView *view, bool in_full)
{
    const FlakyJobs *rows = view->view.legs ? &view->flakes->by_leg : &view->flakes->by_job;
    if (rows->count == 0) {
        return;
    }
    Arena *arena = page->out.arena;
    bool names_workflows = statement->by[BY_WORKFLOW].count > 1;
    size_t shown = in_full || rows->count <= MOST_FLAKY + 1 ? rows->count : MOST_FLAKY;
    Table *table = table_create(arena);
    table_column(table, "flaky job", COLUMN_LEFT);
    if (names_workflows) {
        table_column(table, "workflow", COLUMN_LEFT | COLUMN_OPTIONAL);
    }
    table_column(table, "flakes", COLUMN_RIGHT);
    table_column(table, "of its runs", COLUMN_RIGHT | COLUMN_OPTIONAL);
    table_column(table, "re-runs", COLUMN_RIGHT);
    table_column(table, "minutes", COLUMN_RIGHT | COLUMN_OPTIONAL);
    table_column(table, "added wait", COLUMN_RIGHT);
    bool names_steps = view->flakes->total.step != NULL;
    if (names_steps) {
        table_column(table, "fails in", COLUMN_LEFT | COLUMN_OPTIONAL);
    }
    for (const FlakyJob *row = rows->items; row < rows->items + shown; row++) {
        Spend spend = spend_of_reruns(row);
        table_row(table);
        table_cell(table, "%s", say_legs(arena, &row->of, row->legs));
        if (names_workflows) {
            table_cell(table, "%s", say_workflow(row->of.workflow));
        }
        table_cell(table, "%s", figure_count(arena, row->flakes));
        table_cell(table, "%s", figure_percent(arena, row->flakes / fmax(row->tries, row->flakes)));
        table_cost(table, arena, spend.cost_usd, spend.billed_minutes, spend.unpriced_minutes);
        table_cell(table, "%s", figure_count(arena, spend.billed_minutes));
        table_cell(table, "%s", figure_duration(arena, row->wait_p50_seconds));
        if (names_steps && row->step != NULL) {
            table_cell(table, "%s", row->step);
        }
    }
    if (shown < rows->count) {
        table_row(table);
        table_cell(table, "%zu more (--by flake)", rows->count - shown);
    }
    page_section_table(page, table);
    page_gap(page);
    page_paragraph(page, TONE_PLAIN, "%s", say_flakes(arena, &view->flakes->total));
}
