/* Columns of the bill and of the wait, period by period, with the days on which causes began. */
#include "ciplan/report/statement.h"

#include "ciplan/report/escape.h"
#include "ciplan/report/figures.h"

#include <math.h>

enum { FEWEST_POINTS = 5, MOST_DATES = 6, MOST_MARKS = 3 };

/* One very long wait would flatten all others, so the scale ends at this many times the 90th
 * percentile, and a column that passes it is striped. */
static const double SCALE_REACH = 2.5;

typedef struct {
    const char *title;
    const char *(*figure)(Arena *, double);
    Numbers values; /* by point */
    const Reasons *reasons;
} Plot;

static double top_of_scale(Arena *arena, const Plot *plot)
{
    Numbers sorted = {0};
    EACH (value, plot->values) {
        if (*value > 0) {
            PUSH(arena, sorted, *value);
        }
    }
    numbers_sort(&sorted);
    return fmin(numbers_quantile(&sorted, 1), SCALE_REACH * numbers_quantile(&sorted, 0.9));
}

static double percent_at(const Trend *trend, double moment)
{
    double periods =
        floor((moment - trend->points.items[0].from) / DAY_SECONDS / trend->period_days);
    return 100 * fmax(periods, 0) / (double)trend->points.count;
}

/* Each has a line of its own, and hangs to the left of its day in the right half. */
static void draw_marks(Page *page, const Trend *trend, const Reasons *reasons)
{
    Arena *arena = page->out.arena;
    size_t marks = 0;
    EACH (reason, *reasons) {
        if (isnan(reason->shift.since) || marks++ >= MOST_MARKS) {
            continue;
        }
        double percent = percent_at(trend, reason->shift.since);
        const char *side = percent > 50 ? "right" : "left";
        const char *place = say_reason_place(arena, reason);
        const char *text =
            arena_printf(arena, "%s: %s%s%s", say_date(arena, reason->shift.since), place,
                         *place != '\0' ? ", " : "", say_reason(arena, reason));
        buffer_printf(&page->out, "<div class=\"mark to-%s\" style=\"margin-%s:%.2f%%\">%s</div>\n",
                      side, side, percent > 50 ? 100 - percent : percent, escape_html(arena, text));
    }
}

static void draw_dates(Page *page, const Trend *trend)
{
    size_t count = trend->points.count;
    size_t step = (count + MOST_DATES - 1) / MOST_DATES;
    buffer_puts(&page->out, "<div class=\"axis\">");
    for (size_t i = 0; i + (step + 1) / 2 < count; i += step) {
        double from = trend->points.items[i].from;
        buffer_printf(&page->out, "<span style=\"left:%.2f%%\">%s</span>", percent_at(trend, from),
                      say_date(page->out.arena, from));
    }
    buffer_puts(&page->out, "</div>\n");
}

static void draw_plot(Page *page, const StatementView *view, const Plot *plot)
{
    Arena *arena = page->out.arena;
    const Trend *trend = view->trend;
    double top = top_of_scale(arena, plot);
    if (!(top > 0)) {
        return;
    }
    double period = (double)trend->period_days * DAY_SECONDS;
    page_heading(page, "%s, by %s", plot->title,
                 trend->period_days == 1 ? "day"
                                         : figure_counted(arena, trend->period_days, "day"));
    buffer_printf(&page->out, "<div class=\"scale\">%s</div>\n<div class=\"columns trend\">\n",
                  plot->figure(arena, top));
    for (size_t i = 0; i < plot->values.count; i++) {
        const TrendPoint *point = &trend->points.items[i];
        double value = plot->values.items[i];
        bool is_earlier =
            view->change != NULL && point->from + period / 2 < view->change->sides[LATER].from;
        buffer_printf(
            &page->out,
            "<div title=\"%s: %s, %s\"><i class=\"%s%s\" style=\"height:%.1f%%\"></i></div>\n",
            say_window(arena, point->from, point->from + period), plot->figure(arena, value),
            figure_counted(arena, point->runs, "run"), is_earlier ? "before" : "after",
            value > top ? " beyond" : "", 100 * fmin(fmax(value, 0) / top, 1));
    }
    buffer_puts(&page->out, "</div>\n");
    draw_dates(page, trend);
    if (plot->reasons != NULL) {
        draw_marks(page, trend, plot->reasons);
    }
}

void html_trend(Page *page, const Statement *statement, const StatementView *view)
{
    if (page->format != FORMAT_HTML || view->trend->points.count < FEWEST_POINTS) {
        return;
    }
    Arena *arena = page->out.arena;
    const SpanChange *change = view->change;
    const EventWait *headline = totals_headline(&statement->observed->totals);
    Plot bill = {.title = statement->by_minutes ? "Minutes" : "Cost",
                 .figure = statement->by_minutes ? figure_count : figure_usd,
                 .reasons = change != NULL ? &change->of_bill : NULL};
    Plot wait = {.figure = figure_duration, .reasons = change != NULL ? &change->of_wait : NULL};
    EACH (point, view->trend->points) {
        PUSH(arena, bill.values, statement_weight(statement, &point->spend));
        PUSH(arena, wait.values, point->wait_p50_seconds);
    }
    draw_plot(page, view, &bill);
    if (headline != NULL) {
        wait.title = arena_printf(arena, "Median wait of %s",
                                  text_lower(arena, say_waiters(arena, headline->event)));
        draw_plot(page, view, &wait);
    }
}
