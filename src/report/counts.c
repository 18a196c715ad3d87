/* The table and the plot of several counts of shards or machines. */
#include "ciplan/report/counts.h"

#include "ciplan/report/figures.h"
#include "ciplan/report/findings.h"
#include "ciplan/report/html.h"

#include <math.h>

static const char *noun_of(const Review *review)
{
    return review->counted.what == COUNTING_SHARDS ? "shard" : "machine";
}

const char *say_best_count(Arena *arena, const Review *review)
{
    const CountChoice *best = review->best_count;
    bool is_most = best == &review->count_choices.items[review->count_choices.count - 1];
    return arena_printf(arena, "Of these, \"%s\" does best with %s%s%s.", review->counted.name,
                        figure_counted(arena, best->count, noun_of(review)),
                        best->is_current ? ", as now" : "",
                        is_most ? "" : ": more gain little or nothing");
}

static const EventWait *wait_of(const Review *review, const Totals *totals)
{
    return review->lead_event != NULL ? totals_find_event(totals, review->lead_event) : NULL;
}

static double cost_of(const CountChoice *choice, Span span)
{
    return choice->forecast->totals.metrics[METRIC_COST_USD].mean * span.factor;
}

static const char *say_range(Arena *arena, Range change)
{
    const char *low = figure_duration_change(arena, change.low);
    const char *high = figure_duration_change(arena, change.high);
    return text_equal(low, high) ? "" : arena_printf(arena, "%s to %s", low, high);
}

/* Whether some change of the wait is so unsure that it must not stand alone. */
static bool has_wide_range(const Review *review)
{
    const double notable_share = 0.1;
    const EventWait *before = wait_of(review, &review->before->totals);
    EACH (choice, review->count_choices) {
        const EventWait *change = wait_of(review, &choice->delta);
        if (change != NULL && before != NULL &&
            change->wait_p50_seconds.high - change->wait_p50_seconds.low >
                notable_share * before->wait_p50_seconds.mean) {
            return true;
        }
    }
    return false;
}

static void add_row(Table *table, Arena *arena, const Review *review, const CountChoice *choice,
                    Span span)
{
    const Range *metrics = choice->forecast->totals.metrics;
    const EventWait *wait = wait_of(review, &choice->forecast->totals);
    const EventWait *change = wait_of(review, &choice->delta);
    double cost_change = choice->delta.metrics[METRIC_COST_USD].mean * span.factor;
    bool priced = metrics[METRIC_COST_USD].mean > 0;
    table_row(table);
    table_cell(table, "%d%s", choice->count, choice->is_current ? " (now)" : "");
    table_cell(table, "%s",
               say_cost(arena, cost_of(choice, span), metrics[METRIC_BILLED_MINUTES].mean,
                        metrics[METRIC_UNPRICED_MINUTES].mean));
    table_cell(table, "%s",
               choice->is_current || !priced ? "" : figure_usd_change(arena, cost_change));
    table_cell(table, "%s", figure_count(arena, metrics[METRIC_BILLED_MINUTES].mean * span.factor));
    if (wait != NULL && change != NULL) {
        table_cell(table, "%s", figure_duration(arena, wait->wait_p50_seconds.mean));
        table_cell(
            table, "%s",
            choice->is_current ? "" : figure_duration_change(arena, change->wait_p50_seconds.mean));
        table_cell(table, "%s", figure_duration(arena, wait->wait_p90_seconds.mean));
        if (has_wide_range(review)) {
            table_cell(table, "%s", say_range(arena, change->wait_p50_seconds));
            table_tone(table, TONE_FAINT);
        }
    }
    if (choice == review->best_count) {
        table_row_tone(table, TONE_STRONG);
    }
}

enum { PLOT_WIDTH = 640, PLOT_HEIGHT = 260, PLOT_LEFT = 60, PLOT_MARGIN = 28, MOST_RULES = 5 };

typedef struct {
    const Review *review;
    Span span;
    bool by_cost; /* else by the count, where the cost does not move */
    double least, most, longest_seconds;
} Plot;

static double along(const Plot *plot, const CountChoice *choice)
{
    return plot->by_cost ? cost_of(choice, plot->span) : choice->count;
}

static double plot_x(const Plot *plot, double value)
{
    return PLOT_LEFT + PLOT_MARGIN +
           (PLOT_WIDTH - PLOT_LEFT - 2 * PLOT_MARGIN) * (value - plot->least) /
               (plot->most - plot->least);
}

static double plot_y(const Plot *plot, double seconds)
{
    return PLOT_HEIGHT - PLOT_MARGIN -
           (PLOT_HEIGHT - 2 * PLOT_MARGIN) * seconds / plot->longest_seconds;
}

static double seconds_of(const Review *review, const CountChoice *choice, bool is_p90)
{
    const EventWait *wait = wait_of(review, &choice->forecast->totals);
    return wait == NULL ? NAN : is_p90 ? wait->wait_p90_seconds.mean : wait->wait_p50_seconds.mean;
}

static Plot plot_measure(const Review *review, Span span, bool by_cost)
{
    Plot plot = {review, span, by_cost, INFINITY, -INFINITY, 0};
    EACH (choice, review->count_choices) {
        plot.least = fmin(plot.least, along(&plot, choice));
        plot.most = fmax(plot.most, along(&plot, choice));
        plot.longest_seconds = fmax(plot.longest_seconds, seconds_of(review, choice, true));
    }
    return plot;
}

static void html_series(Buffer *out, const Plot *plot, bool is_p90)
{
    Arena *arena = out->arena;
    const char *color = is_p90 ? "before" : "after";
    Buffer points = {.arena = arena};
    Buffer dots = {.arena = arena};
    EACH (choice, plot->review->count_choices) {
        double seconds = seconds_of(plot->review, choice, is_p90);
        if (isnan(seconds)) {
            continue;
        }
        double x = plot_x(plot, along(plot, choice));
        double y = plot_y(plot, seconds);
        buffer_printf(&points, "%.1f,%.1f ", x, y);
        buffer_printf(&dots,
                      "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%d\" fill=\"var(--%s)\"><title>%s: "
                      "%s</title></circle>\n",
                      x, y, choice == plot->review->best_count ? 6 : 4, color,
                      figure_counted(arena, choice->count, noun_of(plot->review)),
                      figure_duration(arena, seconds));
        if (is_p90) {
            buffer_printf(&dots, "<text x=\"%.1f\" y=\"%.1f\" fill=\"var(--ink)\">%d</text>\n", x,
                          y - 10, choice->count);
        }
    }
    buffer_printf(
        out, "<polyline points=\"%s\" fill=\"none\" stroke=\"var(--%s)\" stroke-width=\"2\"/>\n%s",
        buffer_text(&points), color, buffer_text(&dots));
}

static void html_axes(Buffer *out, const Plot *plot)
{
    double step = html_time_step(plot->longest_seconds, MOST_RULES);
    for (int i = 0; i * step <= plot->longest_seconds; i++) {
        double y = plot_y(plot, i * step);
        buffer_printf(out,
                      "<path d=\"M%d %.1fH%d\" stroke=\"var(--rule)\"/>"
                      "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n",
                      PLOT_LEFT, y, PLOT_WIDTH, PLOT_LEFT - 6, y + 4,
                      figure_duration(out->arena, i * step));
    }
    for (int i = 0; plot->by_cost && i < MOST_RULES; i++) {
        double usd = plot->least + (plot->most - plot->least) * i / (MOST_RULES - 1);
        buffer_printf(out, "<text x=\"%.1f\" y=\"%d\">%s</text>\n", plot_x(plot, usd),
                      PLOT_HEIGHT - 8, figure_usd(out->arena, usd));
    }
}

static void html_plot(Page *page, const Review *review, Span span)
{
    const double notable_share = 0.01;
    Plot plot = plot_measure(review, span, true);
    if (plot.most - plot.least <= notable_share * plot.most) {
        plot = plot_measure(review, span, false);
    }
    if (plot.longest_seconds == 0 || plot.most == plot.least) {
        return;
    }
    page_heading(page, "Wait against %s, by the number of %ss", plot.by_cost ? "cost" : "size",
                 noun_of(review));
    buffer_printf(
        &page->out,
        "<svg viewBox=\"0 0 %d %d\" role=\"img\" style=\"max-width:%dpx\" font-size=\"12\" "
        "fill=\"var(--faint)\" text-anchor=\"middle\">\n",
        PLOT_WIDTH, PLOT_HEIGHT, PLOT_WIDTH);
    html_axes(&page->out, &plot);
    html_series(&page->out, &plot, true);
    html_series(&page->out, &plot, false);
    buffer_puts(&page->out, "</svg>\n");
    html_legend(page, (const char *const[]){"after", "median", "before", "p90", NULL});
}

void page_counts(Page *page, const Review *review)
{
    Arena *arena = page->out.arena;
    Span span = say_span(arena, review->before);
    Table *table = table_create(arena);
    table_column(table, arena_printf(arena, "%ss", noun_of(review)), COLUMN_LEFT);
    table_column(table, span.monthly ? "cost a month" : "cost", COLUMN_RIGHT);
    table_column(table, "change", COLUMN_RIGHT);
    table_column(table, "minutes", COLUMN_RIGHT | COLUMN_OPTIONAL);
    table_column(table,
                 wait_title(arena, review->lead_event != NULL ? review->lead_event : "unknown", ""),
                 COLUMN_RIGHT);
    table_column(table, "change", COLUMN_RIGHT);
    table_column(table, "p90", COLUMN_RIGHT);
    if (has_wide_range(review)) {
        table_column(table, "90% range of the change", COLUMN_RIGHT | COLUMN_OPTIONAL);
    }
    EACH (choice, review->count_choices) {
        add_row(table, arena, review, choice, span);
    }
    page_table(page, table);
    page_gap(page);
    EACH (choice, review->count_choices) {
        EACH (finding, choice->findings) {
            page_one_finding(page, finding, arena_printf(arena, "With %d: ", choice->count));
        }
    }
    if (review->counted.what == COUNTING_MACHINES && review->after->paid_machines == 0) {
        page_paragraph(page, TONE_FAINT,
                       "The machines themselves have no price here: give \"usd-per-month\" under "
                       "\"runners\" in .github/ciplan.yml.");
    }
    if (page->format == FORMAT_HTML) {
        html_plot(page, review, span);
    }
}
