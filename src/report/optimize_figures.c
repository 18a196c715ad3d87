/* The figures of `optimize`: what an edit changes, the plan beside today, and the frontier. */
#include "ciplan/report/optimize.h"

#include "ciplan/report/figures.h"

#include <math.h>

static const double LEAST_USD = 0.0005;
static const double LEAST_RANGE_SHARE = 0.02;

typedef struct {
    Arena *arena;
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
    if (fmax(fabs(usd.low), fabs(usd.high)) >= LEAST_USD) {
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

static Sheet sheet_of(Arena *arena, const Forecast *baseline)
{
    return (Sheet){arena, say_span(arena, baseline), totals_headline(&baseline->totals)};
}

const char *say_delta(Arena *arena, const Forecast *baseline, const Totals *delta)
{
    Sheet sheet = sheet_of(arena, baseline);
    return arena_printf(arena, "%s; %s", say_bill_change(&sheet, delta),
                        say_wait_figures(&sheet, delta));
}

const char *say_wait_delta(Arena *arena, const Forecast *baseline, const Totals *delta)
{
    Sheet sheet = sheet_of(arena, baseline);
    return say_wait_figures(&sheet, delta);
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

static Table *plan_table(const Sheet *sheet, const Optimization *result)
{
    Arena *arena = sheet->arena;
    const Totals *totals[] = {&result->baseline->totals, &result->plan.after->totals,
                              &result->plan.next_delta};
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
    return table;
}

void page_plan(Page *page, const Optimization *result)
{
    Arena *arena = page->out.arena;
    const Forecast *baseline = result->baseline;
    Sheet sheet = sheet_of(arena, baseline);
    if (result->plan.numbers.count > 0) {
        page_gap(page);
        page_table(page, plan_table(&sheet, result));
        return;
    }
    const Range *sums = baseline->totals.metrics;
    double factor = sheet.span.factor;
    Money money = {sums[METRIC_COST_USD].mean * factor, sums[METRIC_BILLED_MINUTES].mean * factor,
                   sums[METRIC_UNPRICED_MINUTES].mean * factor};
    const char *wait = say_wait(arena, &baseline->totals, baseline->at_least);
    page_paragraph(page, TONE_PLAIN, "Now: %s.%s%s",
                   say_money(arena, money, arena_printf(arena, " %s", sheet.span.words)),
                   wait != NULL ? " " : "", wait != NULL ? wait : "");
}

const char *say_numbers(Arena *arena, const SuggestionNumbers *numbers)
{
    Buffer text = {.arena = arena};
    EACH (number, *numbers) {
        buffer_printf(&text, number > numbers->items ? ",%zu" : "%zu", *number);
    }
    return buffer_text(&text);
}

static void add_plan(Table *table, const Sheet *sheet, const Optimization *result,
                     const PricedPlan *plan)
{
    static const char *const RISKS[] = {[STANDING_PROVEN] = "gives up nothing",
                                        [STANDING_UNPROVEN] = "needs a look",
                                        [STANDING_REDUCED] = "reduces checks"};
    Arena *arena = sheet->arena;
    const Range *now = result->baseline->totals.metrics;
    const Range *sums = plan->after->totals.metrics;
    const EventWait *wait = sheet->headline != NULL
                                ? totals_find_event(&plan->after->totals, sheet->headline->event)
                                : NULL;
    table_row(table);
    table_cell(table, "%s",
               plan->numbers.count > 0 ? say_numbers(arena, &plan->numbers) : "as now");
    if (now[METRIC_COST_USD].mean > 0) {
        table_cell(table, "%s",
                   say_change(arena, sums[METRIC_COST_USD], sheet->span.factor, figure_usd));
    }
    if (now[METRIC_UNPRICED_MINUTES].mean > 0) {
        table_cell(table, "%s",
                   figure_count(arena, sums[METRIC_UNPRICED_MINUTES].mean * sheet->span.factor));
    }
    table_cell(table, "%s",
               figure_duration(arena, wait != NULL ? wait->wait_p50_seconds.mean : NAN));
    table_cell(table, "%s",
               figure_duration(arena, wait != NULL ? wait->wait_p90_seconds.mean : NAN));
    table_cell(table, "%s%s", plan->numbers.count > 0 ? RISKS[plan->standing] : "",
               plan->meets_limits || plan->numbers.count == 0 ? "" : "; misses the target");
}

void page_frontier(Page *page, const Optimization *result)
{
    Arena *arena = page->out.arena;
    if (result->frontier.count < 2) {
        return;
    }
    Sheet sheet = sheet_of(arena, result->baseline);

    Table *table = table_create(arena);
    table_column(table, "--pick", COLUMN_LEFT);
    const Range *now = result->baseline->totals.metrics;
    if (now[METRIC_COST_USD].mean > 0) {
        table_column(table, arena_printf(arena, "cost %s", sheet.span.words), COLUMN_LEFT);
    }
    if (now[METRIC_UNPRICED_MINUTES].mean > 0) {
        table_column(table, "unpriced minutes", COLUMN_RIGHT);
    }
    table_column(table, "wait p50", COLUMN_RIGHT);
    table_column(table, "p90", COLUMN_RIGHT);
    table_column(table, "", COLUMN_LEFT);
    EACH (plan, result->frontier) {
        add_plan(table, &sheet, result, plan);
    }
    page_heading(page, "Plans to choose from, the cheapest first");
    page_table(page, table);
}
