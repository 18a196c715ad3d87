/* A typical run, job by job. In a large run the legs of a job are thin lanes under one name. */
#include "ciplan/report/html.h"

#include "ciplan/base/file.h"
#include "ciplan/base/hash.h"
#include "ciplan/base/map.h"
#include "ciplan/report/escape.h"
#include "ciplan/report/figures.h"

#include <assert.h>
#include <math.h>

enum { MOST_NAMED_LANES = 24, MOST_SPACED_LEGS = 20 };

typedef struct {
    VEC(const TraceRow *) legs;
    double ready;
    size_t order;
} Band;

typedef VEC(Band) Bands;

static bool is_drawn(const TraceRow *job)
{
    return job->result != RESULT_SKIPPED && !isnan(job->end);
}

static double run_seconds(const Forecast *forecast)
{
    double seconds = 0;
    EACH (job, forecast->typical_run) {
        seconds = is_drawn(job) ? fmax(seconds, job->end) : seconds;
    }
    return seconds;
}

static int compare_bands(const void *left, const void *right)
{
    const Band *a = left;
    const Band *b = right;
    return a->ready != b->ready ? ORDER(a->ready, b->ready) : ORDER(a->order, b->order);
}

static Bands bands_of(Arena *arena, const Trace *trace, bool folded)
{
    Bands bands = {0};
    Index places = {0};
    EACH (job, *trace) {
        if (!is_drawn(job)) {
            continue;
        }
        uint64_t key = folded && job->job != NULL ? hash_text(0, job->job) : bands.count;
        size_t at = (size_t)index_number(arena, &places, key);
        if (at == bands.count) {
            PUSH(arena, bands, (Band){.ready = fmin(job->ready, job->end), .order = at});
        }
        assert(bands.items != NULL);
        PUSH(arena, bands.items[at].legs, job);
    }
    SORT(bands, compare_bands);
    return bands;
}

static const char *say_leg(Arena *arena, const TraceRow *job)
{
    Buffer text = {.arena = arena};
    double queued = fmin(job->start, job->end) - job->ready;
    buffer_printf(&text, "%s: queued %s, ", job->name, figure_duration(arena, queued));
    if (!isnan(job->start)) {
        buffer_printf(&text, "ran %s, ", figure_duration(arena, job->end - job->start));
    }
    buffer_puts(&text, result_name(job->result));
    if (job->cancelled_by != NULL) {
        buffer_printf(&text, " by %s", job->cancelled_by);
    }
    buffer_puts(&text, job->critical ? ", on the critical path" : "");
    return buffer_text(&text);
}

static void draw_span(Page *page, const char *kind, double from, double until, double scale)
{
    from = fmax(0, from);
    buffer_printf(&page->out, "<i class=\"%s\" style=\"left:%.2f%%;width:%.2f%%\"></i>", kind,
                  100 * from / scale, 100 * fmax(0, until - from) / scale);
}

static void draw_lane(Page *page, const TraceRow *job, double scale)
{
    Arena *arena = page->out.arena;
    const char *kind = job->result == RESULT_CANCELLED ? "cancelled"
                       : job->result == RESULT_FAILURE ? "failed"
                                                       : "work";
    double start = fmin(job->start, job->end);
    buffer_printf(&page->out, "<div class=\"lane\" title=\"%s\">",
                  escape_html(arena, say_leg(arena, job)));
    if (start > job->ready) {
        draw_span(page, "queued", job->ready, start, scale);
    }
    draw_span(page, job->critical ? arena_printf(arena, "%s critical", kind) : kind, start,
              job->end, scale);
    buffer_puts(&page->out, "</div>\n");
}

static void draw_band(Page *page, const Band *band, double scale)
{
    const TraceRow *first = band->legs.items[0];
    if (band->legs.count == 1) {
        html_name(page, first->name);
        draw_lane(page, first, scale);
        return;
    }
    html_name(page, arena_printf(page->out.arena, "%s (%zu legs)", first->job, band->legs.count));
    buffer_printf(&page->out, "<div class=\"legs%s\">\n",
                  band->legs.count > MOST_SPACED_LEGS ? " many" : "");
    EACH (job, band->legs) {
        draw_lane(page, *job, scale);
    }
    buffer_puts(&page->out, "</div>\n");
}

static void draw_run(Page *page, const char *side, const Forecast *forecast, bool folded,
                     double scale)
{
    Arena *arena = page->out.arena;
    Bands bands = bands_of(arena, &forecast->typical_run, folded);
    if (bands.count == 0) {
        return;
    }
    const TraceRow *first = bands.items[0].legs.items[0];
    Buffer title = {.arena = arena};
    buffer_printf(&title, "%s%s", side, figure_duration(arena, run_seconds(forecast)));
    if (first->workflow != NULL) {
        buffer_printf(&title, ", %s", path_basename(first->workflow));
    }
    if (first->event != NULL && !text_equal(first->event, "unknown")) {
        buffer_printf(&title, " on %s", first->event);
    }
    buffer_printf(&page->out, "<h3>%s</h3>\n<div class=\"timeline\">\n",
                  escape_html(arena, buffer_text(&title)));
    EACH (band, bands) {
        draw_band(page, band, scale);
    }
    buffer_puts(&page->out, "<div></div>");
    html_time_axis(page, 0, scale);
    buffer_puts(&page->out, "</div>\n");
}

void html_timelines(Page *page, const Forecast *before, const Forecast *after)
{
    double scale = fmax(before != NULL ? run_seconds(before) : 0, run_seconds(after));
    if (page->format != FORMAT_HTML || !(scale > 0)) {
        return;
    }
    size_t lanes = after->typical_run.count + (before != NULL ? before->typical_run.count : 0);
    bool folded = lanes > MOST_NAMED_LANES;
    page_heading(page, "A typical run");
    if (before != NULL) {
        draw_run(page, "Before: ", before, folded, scale);
    }
    draw_run(page, before != NULL ? "After: " : "", after, folded, scale);
    html_legend(page, (const char *const[]){"queued", "queueing", "work", "running",
                                            "work critical", "on the critical path", "failed",
                                            "failed", "cancelled", "cancelled", NULL});
}
