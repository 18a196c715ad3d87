/* A histogram of how long commits wait. */
#include "ciplan/report/html.h"

#include "ciplan/report/figures.h"
#include "ciplan/stats/random.h"

#include <math.h>

enum { MOST_COLUMNS = 40, FEWEST_COMMITS = 5 };

/* A few very long waits would squeeze all others into one column, so the axis ends at this many
 * times the 90th percentile. */
static const double AXIS_REACH = 1.5;

typedef struct {
    size_t counts[MOST_COLUMNS + 1];
    size_t beyond;
} Histogram;

static double longest_shown(Arena *arena, const Forecast *forecast)
{
    Numbers waits = {0};
    for (size_t i = 0; forecast != NULL && i < forecast->waits.count; i++) {
        PUSH(arena, waits, forecast->waits.items[i]);
    }
    numbers_sort(&waits);
    return fmin(numbers_quantile(&waits, 1), AXIS_REACH * numbers_quantile(&waits, 0.9));
}

static Histogram count_waits(const Forecast *forecast, double step, size_t columns)
{
    Histogram histogram = {0};
    for (size_t i = 0; forecast != NULL && i < forecast->waits.count; i++) {
        double column = floor(fmax(0, forecast->waits.items[i]) / step);
        if (column < (double)columns) {
            histogram.counts[(size_t)column]++;
        } else {
            histogram.beyond++;
        }
    }
    return histogram;
}

static const char *say_counts(Arena *arena, bool compares, size_t before, size_t after)
{
    if (!compares) {
        return figure_counted(arena, (double)after, "commit");
    }
    return arena_printf(arena, "%s before, %zu after",
                        figure_counted(arena, (double)before, "commit"), after);
}

void html_waits(Page *page, const Forecast *before, const Forecast *after)
{
    if (page->format != FORMAT_HTML || after->waits.count < FEWEST_COMMITS) {
        return;
    }
    const char *event = totals_headline(&after->totals)->event;
    if (before != NULL &&
        (before->waits.count == 0 || !text_equal(totals_headline(&before->totals)->event, event))) {
        return; /* the waits of two events do not compare */
    }
    Buffer *out = &page->out;
    Arena *arena = out->arena;
    double longest = fmax(longest_shown(arena, before), longest_shown(arena, after));
    double step = html_time_step(longest, MOST_COLUMNS);
    size_t columns = (size_t)fmin(longest / step, MOST_COLUMNS) + 1;
    Histogram old = count_waits(before, step, columns);
    Histogram new = count_waits(after, step, columns);
    double tallest = 1;
    for (size_t i = 0; i < columns; i++) {
        tallest = fmax(tallest, fmax((double)old.counts[i], (double)new.counts[i]));
    }
    page_heading(page, "How long %s wait", text_lower(arena, say_waiters(arena, event)));
    buffer_puts(out, "<div class=\"columns\">\n");
    for (size_t i = 0; i < columns; i++) {
        buffer_printf(out, "<div title=\"%s to %s: %s\">", figure_duration(arena, (double)i * step),
                      figure_duration(arena, (double)(i + 1) * step),
                      say_counts(arena, before != NULL, old.counts[i], new.counts[i]));
        if (before != NULL) {
            buffer_printf(out, "<i class=\"before\" style=\"height:%.1f%%\"></i>",
                          100 * (double)old.counts[i] / tallest);
        }
        buffer_printf(out, "<i style=\"height:%.1f%%\"></i></div>\n",
                      100 * (double)new.counts[i] / tallest);
    }
    buffer_puts(out, "</div>\n");
    html_time_axis(page, 0, (double)columns * step);
    if (before != NULL) {
        html_legend(page, (const char *const[]){"before", "before", "after", "after", NULL});
    }
    if (old.beyond + new.beyond > 0) {
        page_paragraph(page, TONE_FAINT, "Not drawn, since they wait over %s: %s.",
                       figure_duration(arena, (double)columns * step),
                       say_counts(arena, before != NULL, old.beyond, new.beyond));
    }
}
