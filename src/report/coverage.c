/* Words each use of a step, and lays the rows out. */
#include "ciplan/report/coverage.h"

#include "ciplan/base/file.h"
#include "ciplan/report/figures.h"
#include "ciplan/report/html.h"
#include "ciplan/report/table.h"

enum { MOST_HELD = 3, MOST_AXES = 2, MOST_CHANGES = 60 };

static const char *say_events(Arena *arena, const StepUse *use)
{
    Buffer text = {.arena = arena};
    buffer_puts(&text, strings_join(arena, &use->occasions, ", "));
    if (use->exceptions.count > 0) {
        buffer_printf(&text, "; not %s", strings_join(arena, &use->exceptions, ", "));
    }
    if (use->condition != NULL) {
        buffer_printf(&text, "; when %s", use->condition);
    }
    return buffer_text(&text);
}

static const char *say_legs(Arena *arena, const StepUse *use)
{
    Strings parts = {0};
    if (use->platforms.count > 0) {
        PUSH(arena, parts, strings_join(arena, &use->platforms, ", "));
    }
    for (size_t i = 0; i < use->values.count && i < MOST_AXES; i++) {
        PUSH(arena, parts, use->values.items[i]);
    }
    if (use->values.count > MOST_AXES) {
        PUSH(arena, parts, "...");
    }
    return strings_join(arena, &parts, "; ");
}

static const char *say_held(Arena *arena, const StepUse *use)
{
    if (!use->counts) {
        return "nothing (ignored)";
    }
    const char *jobs = strings_quoted(arena, &use->holds_jobs, MOST_HELD);
    if (!use->holds_merge) {
        return *jobs != '\0' ? jobs : "nothing";
    }
    return *jobs != '\0' ? arena_printf(arena, "a merge, %s", jobs) : "a merge";
}

static bool is_same_job(const CoverageRow *a, const CoverageRow *b)
{
    return text_equal(a->workflow, b->workflow) && text_equal(a->job, b->job);
}

/* What the row above says already is left out. */
static void add_row(Arena *arena, Table *table, const CoverageRow *row, bool starts_job,
                    const char **above)
{
    EACH (use, row->uses) {
        const char *cells[] = {say_events(arena, use), say_legs(arena, use), say_held(arena, use)};
        const char *all = arena_printf(arena, "%s\n%s\n%s", cells[0], cells[1], cells[2]);
        bool is_first = use == row->uses.items;
        bool repeats = !starts_job && text_equal(all, *above);
        table_row(table);
        table_cell(table, "%s", starts_job && is_first ? row->job : "");
        table_cell(table, "%s", is_first ? row->step : "");
        for (size_t i = 0; i < COUNT_OF(cells); i++) {
            table_cell(table, "%s", !repeats ? cells[i] : i == 0 ? "as above" : "");
            table_tone(table, repeats ? TONE_FAINT : use->counts ? TONE_PLAIN : TONE_WARN);
        }
        *above = all;
    }
}

void page_coverage(Page *page, const CoverageRows *rows, bool knows_rules)
{
    static const char *const TITLES[] = {"job", "step", "runs for", "on", "a failure holds back"};
    Arena *arena = page->out.arena;
    Table *table = NULL;
    const char *above = NULL;
    page_paragraph(page, TONE_STRONG, "%s may check something.",
                   figure_counted(arena, (double)rows->count, "step"));
    EACH (row, *rows) {
        bool is_first = row == rows->items;
        if (is_first || !text_equal(row[-1].workflow, row->workflow)) {
            page_heading(page, "%s", row->workflow);
            table = table_create(arena);
            table_indent(table);
            for (size_t i = 0; i < COUNT_OF(TITLES); i++) {
                table_column(table, TITLES[i], COLUMN_LEFT);
            }
        }
        add_row(arena, table, row, is_first || !is_same_job(row - 1, row), &above);
        if (row + 1 == rows->items + rows->count || !text_equal(row[1].workflow, row->workflow)) {
            page_table(page, table);
        }
    }
    page_gap(page);
    page_paragraph(
        page, TONE_FAINT, "Steps that only fetch, install or cache are left out.%s",
        knows_rules
            ? ""
            : " No required checks are known, so every check is taken to hold back a merge.");
}

void document_coverage(cJSON *list, const CoverageRows *rows)
{
    EACH (row, *rows) {
        EACH (use, row->uses) {
            cJSON *item = document_object(list, NULL);
            document_string(item, "workflow", row->workflow);
            document_string(item, "job", row->job);
            document_string(item, "step", row->step);
            document_strings(item, "events", &use->occasions);
            document_strings(item, "except", &use->exceptions);
            document_string(item, "when", use->condition);
            document_strings(item, "platforms", &use->platforms);
            document_strings(item, "values", &use->values);
            document_bool(item, "can_fail", use->counts);
            document_bool(item, "holds_merge", use->holds_merge);
            document_strings(item, "holds_jobs", &use->holds_jobs);
        }
    }
}

static const char *say_uses(Arena *arena, const StepUses *uses)
{
    Strings sentences = {0};
    EACH (use, *uses) {
        const char *legs = say_legs(arena, use);
        PUSH(arena, sentences,
             arena_printf(arena, "For %s%s%s: holds back %s.", say_events(arena, use),
                          *legs != '\0' ? ", on " : "", legs, say_held(arena, use)));
    }
    return uses->count > 0 ? strings_join(arena, &sentences, " ") : "Does not run.";
}

void page_coverage_change(Page *page, const CoverageChange *change)
{
    static const char *const TITLES[] = {"job", "step", "before", "after"};
    Arena *arena = page->out.arena;
    bool can_fold = page->format == FORMAT_MARKDOWN || page->format == FORMAT_HTML;
    CoverageRows rows = can_fold ? coverage_changed_rows(change) : (CoverageRows){0};
    if (rows.count == 0) {
        return;
    }
    Table *table = table_create(arena);
    for (size_t i = 0; i < COUNT_OF(TITLES); i++) {
        table_column(table, TITLES[i], COLUMN_LEFT);
    }
    for (size_t i = 0; i < rows.count && i < MOST_CHANGES; i++) {
        const CoverageRow *row = &rows.items[i];
        table_row(table);
        table_cell(table, "%s: %s", path_basename(row->workflow), row->job);
        table_cell(table, "%s", row->step);
        table_cell(table, "%s", say_uses(arena, &row->former_uses));
        table_cell(table, "%s", say_uses(arena, &row->uses));
    }
    html_fold_begin(page, arena_printf(arena, "Coverage changes for %s",
                                       figure_counted(arena, (double)rows.count, "step")));
    page_table(page, table);
    if (rows.count > MOST_CHANGES) {
        page_paragraph(page, TONE_FAINT,
                       "And %zu more; `ciplan expand --coverage` lists every step.",
                       rows.count - MOST_CHANGES);
    }
    html_fold_end(page);
}
