/* Where inside the jobs the time goes: the longest steps, and set-up against work. */
#include "ciplan/report/statement.h"

#include "ciplan/report/figures.h"
#include "ciplan/report/html.h"

enum { LONGEST_STEPS = 5, MOST_STEPS = 8 };

/* Of the wait, for a step that is not among the longest; of the time, for a kind of set-up. */
static const double NOTABLE_WAIT = 0.05;
static const double NOTABLE_SET_UP = 0.005;

static double share_of_time(const StepSpends *times, const TimeShare *share)
{
    return share->spend.runner_seconds / times->total.spend.runner_seconds;
}

static void page_set_up(Page *page, const Statement *statement, const StepSpends *times)
{
    static const char *const nouns[SPENT_ON_COUNT] = {[SPENT_ON_CHECKOUT] = "checkout",
                                                      [SPENT_ON_INSTALL] = "installs",
                                                      [SPENT_ON_CACHE] = "caches",
                                                      [SPENT_ON_ARTIFACTS] = "artifacts",
                                                      [SPENT_ON_RUNNER] = "the runner's own steps"};
    Arena *arena = page->out.arena;
    Strings kinds = {0};
    for (SpentOn kind = SPENT_ON_WORK + 1; kind < SPENT_ON_COUNT; kind++) {
        double share = share_of_time(times, &times->spent_on[kind]);
        if (share >= NOTABLE_SET_UP) {
            PUSH(arena, kinds,
                 arena_printf(arena, "%s %s", nouns[kind], figure_percent(arena, share)));
        }
    }
    Buffer line = {.arena = arena};
    buffer_printf(&line, "Set-up is %s of the jobs' time",
                  figure_percent(arena, share_of_time(times, &times->set_up)));
    if (kinds.count > 0) {
        buffer_printf(&line, " (%s)", strings_join(arena, &kinds, ", "));
    }
    if (times->total.critical_seconds > 0) {
        buffer_printf(&line, " and %s of the wait",
                      figure_percent(arena, times->set_up.critical_seconds / times->wait_seconds));
    }
    buffer_putc(&line, '.');
    double covered = times->total.spend.runner_seconds / statement->total.runner_seconds;
    if (covered < 0.99) {
        buffer_printf(&line, " This covers the %s of the time that has recorded steps.",
                      figure_percent(arena, covered));
    }
    page_gap(page);
    page_paragraph(page, TONE_PLAIN, "%s", buffer_text(&line));
}

static void add_step(Table *table, Arena *arena, const StepSpends *times, const StepSpend *row,
                     bool names_workflows)
{
    const Spend *spend = &row->share.spend;
    table_row(table);
    table_cell(table, "%s", row->step.title);
    table_cell(table, "%s", row->several_legs ? row->of.job : row->of.name);
    if (names_workflows) {
        table_cell(table, "%s", say_workflow(row->of.workflow));
    }
    table_cost(table, arena, spend->cost_usd, spend->billed_minutes, spend->unpriced_minutes);
    table_cell(table, "%s", figure_percent(arena, share_of_time(times, &row->share)));
    table_cell(table, "%s",
               figure_percent(arena, row->share.critical_seconds / times->wait_seconds));
    table_cell(table, "%s", figure_duration(arena, row->own_seconds / row->executions));
    table_cell(table, "%s", row->step.spent_on == SPENT_ON_WORK ? "work" : "set-up");
}

static void page_step_table(Page *page, const Statement *statement, const StepSpends *times,
                            bool in_full)
{
    Arena *arena = page->out.arena;
    bool names_workflows = statement->by[BY_WORKFLOW].count > 1;
    Table *table = table_create(arena);
    table_column(table, "step", COLUMN_LEFT);
    table_column(table, "job", COLUMN_LEFT);
    if (names_workflows) {
        table_column(table, "workflow", COLUMN_LEFT | COLUMN_OPTIONAL);
    }
    table_column(table, "cost", COLUMN_RIGHT);
    table_column(table, "of time", COLUMN_RIGHT);
    table_column(table, "of all wait", COLUMN_RIGHT);
    table_column(table, "mean", COLUMN_RIGHT | COLUMN_OPTIONAL);
    table_column(table, "kind", COLUMN_LEFT | COLUMN_OPTIONAL);
    size_t shown = 0;
    EACH (row, times->steps) {
        bool is_awaited = row->share.critical_seconds > NOTABLE_WAIT * times->wait_seconds;
        if (in_full || shown < LONGEST_STEPS || (is_awaited && shown < MOST_STEPS)) {
            add_step(table, arena, times, row, names_workflows);
            shown++;
        }
    }
    if (shown < times->steps.count && page->format != FORMAT_HTML) {
        table_row(table);
        table_cell(table, "%zu more (--by step)", times->steps.count - shown);
    }
    page_section_table(page, table);
}

void page_steps(Page *page, const Statement *statement, const StepSpends *times, bool in_full)
{
    if (times->steps.count == 0) {
        return;
    }
    page_step_table(page, statement, times, in_full);
    page_set_up(page, statement, times);
    if (page->format == FORMAT_HTML && !in_full && times->steps.count > LONGEST_STEPS) {
        html_fold_begin(page, "Every step");
        page_step_table(page, statement, times, true);
        html_fold_end(page);
    }
}
