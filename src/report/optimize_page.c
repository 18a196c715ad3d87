#include "ciplan/report/optimize.h"

#include "ciplan/report/document.h"
#include "ciplan/report/figures.h"
#include "ciplan/report/html.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_NAMES = 3, MOST_RUN_IDS = 3 };

static const double LEAST_USD = 0.0005;
static const double LEAST_RANGE_SHARE = 0.02;

typedef struct {
    Page *page;
    Arena *arena;
    const Optimization *result;
    Span span;
    const EventWait *headline; /* may be NULL */
} Sheet;

/* " (-$9 to -$7)", where the trials differ by enough to show. */
static const char *say_range(Arena *arena, Range range, double factor,
                             const char *(*figure)(Arena *, double))
{
    const char *low = figure(arena, range.low * factor);
    const char *high = figure(arena, range.high * factor);
    bool shows =
        !text_equal(low, high) && range_is_wide(range, LEAST_RANGE_SHARE * fabs(range.mean));
    return !shows ? "" : arena_printf(arena, " (%s to %s)", low, high);
}

static const char *say_change(Arena *arena, Range range, double factor,
                              const char *(*figure)(Arena *, double))
{
    return arena_printf(arena, "%s%s", figure(arena, range.mean * factor),
                        say_range(arena, range, factor, figure));
}

static const char *say_bill_change(const Sheet *sheet, const Totals *delta)
{
    Arena *arena = sheet->arena;
    Range usd = delta->metrics[METRIC_COST_USD];
    Range unpriced = delta->metrics[METRIC_UNPRICED_MINUTES];
    Strings parts = {0};
    if (fabs(usd.mean) >= LEAST_USD) {
        PUSH(arena, parts, say_change(arena, usd, sheet->span.factor, figure_usd_change));
    }
    if (fabs(unpriced.mean) >= 1) {
        PUSH(arena, parts,
             arena_printf(arena, "%s unpriced minutes",
                          say_change(arena, unpriced, sheet->span.factor, figure_count_change)));
    }
    return parts.count == 0 ? "Same cost"
                            : arena_printf(arena, "%s %s", strings_join(arena, &parts, " and "),
                                           sheet->span.words);
}

static bool wait_moves(const EventWait *change)
{
    return change != NULL &&
           (fabs(change->wait_p50_seconds.mean) >= 1 || fabs(change->wait_p90_seconds.mean) >= 1);
}

/* Of the headline event, or of another if only that changes. Where runs are dropped, the wait of
 * those that are left may differ though none of them does. */
static const char *say_wait_figures(const Sheet *sheet, const Totals *delta)
{
    Arena *arena = sheet->arena;
    const EventWait *change =
        sheet->headline != NULL ? totals_find_event(delta, sheet->headline->event) : NULL;
    const char *whose = "";
    bool has_same_runs = delta->metrics[METRIC_RUNS].mean == 0;
    EACH (other, delta->by_event) {
        if (has_same_runs && !wait_moves(change) && wait_moves(other)) {
            change = other;
            whose =
                arena_printf(arena, " of %s", text_lower(arena, say_waiters(arena, other->event)));
        }
    }
    if (!wait_moves(change)) {
        return "same wait";
    }
    return arena_printf(arena, "wait%s p50 %s, p90 %s", whose,
                        say_change(arena, change->wait_p50_seconds, 1, figure_duration_change),
                        say_change(arena, change->wait_p90_seconds, 1, figure_duration_change));
}

/* NULL if nothing is to be said. */
static const char *say_missed(Arena *arena, const Suggestion *suggestion)
{
    const MissedFailures *missed = &suggestion->missed;
    if (suggestion->standing != STANDING_REDUCED || missed->of_failed_runs == 0) {
        return NULL;
    }
    const char *all = figure_counted(arena, (double)missed->of_failed_runs, "failed run");
    const char *hedge =
        missed->is_drawn ? " That is an estimate where fail-fast cut other legs short." : "";
    if (missed->runs.count == 0) {
        return arena_printf(arena, "It would have missed none of the %s.%s", all, hedge);
    }
    Buffer ids = {.arena = arena};
    for (size_t i = 0; i < missed->runs.count && i < MOST_RUN_IDS; i++) {
        buffer_printf(&ids, "%s%" PRId64, i > 0 ? ", " : "",
                      missed->runs.items[missed->runs.count - 1 - i]->id);
    }
    return arena_printf(arena, "It would have missed %zu of the %s (%s%s)%s%s.%s",
                        missed->runs.count, all,
                        missed->runs.count > MOST_RUN_IDS ? "the latest: " : "", buffer_text(&ids),
                        missed->caught_by.count > 0 ? ", caught only by " : "",
                        strings_quoted(arena, &missed->caught_by, MOST_NAMES), hedge);
}

/* A title with its lines hanging under it; in Markdown, one item. */
static void page_entry(Page *page, const char *label, const char *title, const Strings *lines)
{
    Arena *arena = page->out.arena;
    if (page->format == FORMAT_MARKDOWN) {
        page_note(page, TONE_STRONG, arena_printf(arena, "%s %s", text_trim(arena, label), title),
                  "%s", strings_join(arena, lines, " "));
        return;
    }
    page_note(page, TONE_STRONG, label, "%s", title);
    EACH (line, *lines) {
        page_note(page, TONE_PLAIN, "   ", "%s", *line);
    }
}

static const char *say_title(Arena *arena, const char *title, Place place, const char *lever)
{
    return arena_printf(arena, "%s  [%s%s%s]", title, lever, place.file != NULL ? ", " : "",
                        say_place(arena, place));
}

static void page_suggestion(const Sheet *sheet, const Suggestion *suggestion, bool marks_plan)
{
    Arena *arena = sheet->arena;
    size_t number = (size_t)(suggestion - sheet->result->suggestions.items) + 1;
    Strings lines = {0};
    PUSH(arena, lines,
         arena_printf(arena, "%s; %s%s.", say_bill_change(sheet, &suggestion->delta),
                      say_wait_figures(sheet, &suggestion->delta),
                      suggestion->builds_on_plan ? ", on top of the plan's other edits" : ""));
    EACH (note, suggestion->notes) {
        PUSH(arena, lines, *note);
    }
    const char *missed = say_missed(arena, suggestion);
    if (missed != NULL) {
        PUSH(arena, lines, missed);
    }
    page_entry(
        sheet->page,
        arena_printf(arena, "%s%*zu", marks_plan && suggestion->in_plan ? "*" : " ", 2, number),
        say_title(arena, suggestion->title, suggestion->place, suggestion->lever), &lines);
}

static void page_suggestions(const Sheet *sheet, bool is_picked)
{
    static const char *const headings[] = {[STANDING_KEPT] = "Keeping every check",
                                           [STANDING_UNPROVEN] = "Not provably safe",
                                           [STANDING_REDUCED] = "Reducing checks",
                                           [STANDING_TRADE] = "Trading money against wait"};
    const Suggestion *previous = NULL;
    EACH (suggestion, sheet->result->suggestions) {
        if (previous == NULL || previous->standing != suggestion->standing) {
            page_heading(sheet->page, "%s%s", headings[suggestion->standing],
                         is_picked                               ? " (* picked)"
                         : suggestion->standing == STANDING_KEPT ? ": the plan"
                                                                 : ": not in the plan");
        }
        page_suggestion(sheet, suggestion, is_picked);
        previous = suggestion;
    }
}

static void page_advice(const Sheet *sheet)
{
    Arena *arena = sheet->arena;
    if (sheet->result->advice.count > 0) {
        page_heading(sheet->page, "Advice: no patch is safe, and nothing was replayed");
    }
    EACH (advice, sheet->result->advice) {
        Strings parts = {0};
        if (advice->saved.usd > 0) {
            PUSH(arena, parts, figure_usd(arena, advice->saved.usd * sheet->span.factor));
        }
        if (advice->saved.unpriced_minutes > 0) {
            PUSH(arena, parts,
                 figure_counted(arena, advice->saved.unpriced_minutes * sheet->span.factor,
                                "unpriced minute"));
        }
        Buffer text = {.arena = arena};
        if (parts.count > 0) {
            buffer_printf(&text, "Might save %s %s.", strings_join(arena, &parts, " and "),
                          sheet->span.words);
        }
        say_next(&text, strings_join(arena, &advice->notes, " "));
        Strings lines = {0};
        PUSH(arena, lines, buffer_text(&text));
        if (advice->command != NULL) {
            PUSH(arena, lines, arena_printf(arena, "See: %s", advice->command));
        }
        page_entry(sheet->page, sheet->page->format == FORMAT_MARKDOWN ? "" : "  -",
                   say_title(arena, advice->title, advice->place, advice->lever), &lines);
    }
}

static void add_row(Table *table, Arena *arena, const char *name, const Range sides[3],
                    double factor, const char *(*figure)(Arena *, double),
                    const char *(*change)(Arena *, double))
{
    table_row(table);
    table_cell(table, "%s", name);
    table_cell(table, "%s", figure(arena, sides[0].mean * factor));
    table_cell(table, "%s", figure(arena, sides[1].mean * factor));
    table_cell(table, "%s", change(arena, sides[2].mean * factor));
    const char *low = change(arena, sides[2].low * factor);
    const char *high = change(arena, sides[2].high * factor);
    table_cell(table, "%s",
               text_equal(low, high) ? "" : arena_printf(arena, "%s to %s", low, high));
}

static void page_plan(const Sheet *sheet)
{
    Arena *arena = sheet->arena;
    const Totals *totals[] = {&sheet->result->baseline->totals, &sheet->result->after->totals,
                              &sheet->result->delta};
    Table *table = table_create(arena);
    table_column(table, "", COLUMN_LEFT);
    table_column(table, "now", COLUMN_RIGHT);
    table_column(table, "with the plan", COLUMN_RIGHT);
    table_column(table, "change", COLUMN_RIGHT);
    table_column(table, "90% range", COLUMN_LEFT | COLUMN_OPTIONAL);
    Range usd[3];
    Range unpriced[3];
    Range medians[3];
    Range slow[3];
    bool has_wait = sheet->headline != NULL;
    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        usd[i] = totals[i]->metrics[METRIC_COST_USD];
        unpriced[i] = totals[i]->metrics[METRIC_UNPRICED_MINUTES];
        const EventWait *wait =
            has_wait ? totals_find_event(totals[i], sheet->headline->event) : NULL;
        has_wait = wait != NULL && !isnan(wait->wait_p50_seconds.mean);
        medians[i] = has_wait ? wait->wait_p50_seconds : (Range){0};
        slow[i] = has_wait ? wait->wait_p90_seconds : (Range){0};
    }
    if (usd[0].mean > 0) {
        add_row(table, arena, arena_printf(arena, "cost %s", sheet->span.words), usd,
                sheet->span.factor, figure_usd, figure_usd_change);
    }
    if (unpriced[0].mean > 0) {
        add_row(table, arena, arena_printf(arena, "unpriced minutes %s", sheet->span.words),
                unpriced, sheet->span.factor, figure_count, figure_count_change);
    }
    if (has_wait) {
        const char *waiters = text_lower(arena, say_waiters(arena, sheet->headline->event));
        add_row(table, arena, arena_printf(arena, "wait of %s, p50", waiters), medians, 1,
                figure_duration, figure_duration_change);
        add_row(table, arena, arena_printf(arena, "wait of %s, p90", waiters), slow, 1,
                figure_duration, figure_duration_change);
    }
    page_gap(sheet->page);
    page_table(sheet->page, table);
}

static void page_next_steps(const Sheet *sheet, const OptimizeView *view)
{
    Page *page = sheet->page;
    const Optimization *result = sheet->result;
    if (result->suggestions.count == 0) {
        return;
    }
    page_gap(page);
    if (result->suggestions.count > 1) {
        page_paragraph(page, TONE_FAINT,
                       "Each edit is priced alone; they overlap, so their figures do not add up.");
    }
    if (view->written.count > 0) {
        page_paragraph(page, TONE_GOOD, "Wrote %s. \"ciplan diff\" reviews the change.",
                       strings_join(sheet->arena, &view->written, ", "));
    } else if (result->planned_count > 0) {
        page_paragraph(
            page, TONE_PLAIN,
            "--format patch prints the plan, --apply writes it, and --pick N,N makes another.");
    } else {
        page_paragraph(page, TONE_PLAIN,
                       "--pick N,N makes a plan of some, for --format patch or --apply.");
    }
    if (page->format == FORMAT_MARKDOWN && result->planned_count > 0) {
        html_fold_begin(page, "The plan as a patch");
        page_code(page, "diff", result->patch);
        html_fold_end(page);
    }
}

void page_optimization(Page *page, const OptimizeView *view, const Diagnostics *diags)
{
    Arena *arena = page->out.arena;
    const Optimization *result = view->result;
    if (page->format == FORMAT_PATCH) {
        buffer_puts(&page->out, result->patch);
        return;
    }
    if (page->format == FORMAT_JSON) {
        page_document(page, optimization_document(arena, view), diags);
        return;
    }
    const Forecast *baseline = result->baseline;
    Sheet sheet = {page, arena, result, say_span(arena, baseline),
                   totals_headline(&baseline->totals)};
    page_answer(page, result->meets_limits ? TONE_STRONG : TONE_BAD,
                optimization_verdict(arena, view));
    if (baseline->recorded_runs == 0) {
        page_history_advice(page);
        return;
    }
    if (result->planned_count > 0) {
        page_plan(&sheet);
    } else {
        const Range *sums = baseline->totals.metrics;
        double factor = sheet.span.factor;
        Money money = {sums[METRIC_COST_USD].mean * factor,
                       sums[METRIC_BILLED_MINUTES].mean * factor,
                       sums[METRIC_UNPRICED_MINUTES].mean * factor};
        const char *wait = say_wait(arena, &baseline->totals, baseline->at_least);
        page_paragraph(page, TONE_PLAIN, "Now: %s.%s%s",
                       say_money(arena, money, arena_printf(arena, " %s", sheet.span.words)),
                       wait != NULL ? " " : "", wait != NULL ? wait : "");
    }
    page_price_notes(page, baseline, view->request->options->settings, sheet.span);
    page_suggestions(&sheet, view->request->picks.count > 0);
    page_advice(&sheet);
    Strings assumptions = optimization_assumptions(arena, result);
    page_assumptions(page, &assumptions);
    page_next_steps(&sheet, view);
    page_source(page, baseline);
}
