/* The table of `diff`: before, after and the change. Rows that say nothing are left out. */
#include "ciplan/report/review.h"

#include "ciplan/report/counts.h"
#include "ciplan/report/figures.h"
#include "ciplan/report/forecast.h"

#include <math.h>

typedef const char *Figure(Arena *arena, double value);

typedef struct {
    const char *title, *before, *after, *change, *range;
    Tone tone;
} Line;

typedef struct {
    Arena *arena;
    VEC(Line) lines;
    bool has_ranges, has_changes;
} Sheet;

Range review_shown_change(const Review *review, Metric metric)
{
    Range change = review->delta.metrics[metric];
    double month = review->before->month_factor;
    return isnan(month) ? change : range_scaled(next_change(&review->next, metric, change), month);
}

Range review_shown_wait(const Review *review, Range change)
{
    return isnan(review->before->month_factor) ? change : next_wait(&review->next, change);
}

static Line *add_line(Sheet *rows, const char *title, const char *before, const char *after,
                      Range change, Figure *figure)
{
    Arena *arena = rows->arena;
    const char *low = figure(arena, change.low);
    const char *high = figure(arena, change.high);
    Line line = {title, before, after, figure(arena, change.mean), "", TONE_PLAIN};
    if (!text_equal(low, high)) {
        line.range = arena_printf(arena, "%s to %s", low, high);
        rows->has_ranges = true;
    }
    if (change.low * change.high > 0 && !text_equal(line.change, figure(arena, 0))) {
        line.tone = change.mean < 0 ? TONE_GOOD : TONE_BAD;
    }
    rows->has_changes |= !text_equal(before, after) || !text_equal(line.change, figure(arena, 0));
    PUSH(arena, rows->lines, line);
    return &rows->lines.items[rows->lines.count - 1];
}

static const char *side_cost(Arena *arena, const Forecast *side, Span span)
{
    const Range *metrics = side->totals.metrics;
    return say_cost(arena, metrics[METRIC_COST_USD].mean * span.factor,
                    metrics[METRIC_BILLED_MINUTES].mean, metrics[METRIC_UNPRICED_MINUTES].mean);
}

static const char *whole_change(Arena *arena, double count)
{
    return figure_count_change(arena, round(count));
}

static void add_count(Sheet *rows, const Review *review, const char *title, Metric metric,
                      Span span)
{
    Arena *arena = rows->arena;
    add_line(rows, span.monthly ? arena_printf(arena, "%s a month", title) : title,
             figure_count(arena, round(review->before->totals.metrics[metric].mean * span.factor)),
             figure_count(arena, round(review->after->totals.metrics[metric].mean * span.factor)),
             review_shown_change(review, metric), whole_change);
}

static bool either_has(const Review *review, Metric metric)
{
    return review->before->totals.metrics[metric].mean > 0 ||
           review->after->totals.metrics[metric].mean > 0;
}

static void add_money(Sheet *rows, const Review *review, Span span)
{
    Arena *arena = rows->arena;
    bool unpriced = either_has(review, METRIC_UNPRICED_MINUTES);
    if (either_has(review, METRIC_COST_USD) || !unpriced) {
        const char *what = review->after->is_public ? "list price" : "cost";
        Line *line =
            add_line(rows, span.monthly ? arena_printf(arena, "%s a month", what) : what,
                     side_cost(arena, review->before, span), side_cost(arena, review->after, span),
                     review_shown_change(review, METRIC_COST_USD), figure_usd_change);
        if (review->delta.metrics[METRIC_UNPRICED_MINUTES].mean >= 0.5 && line->tone == TONE_GOOD) {
            line->tone = TONE_PLAIN;
        }
    }
    add_count(rows, review, "billed minutes", METRIC_BILLED_MINUTES, span);
    if (unpriced) {
        add_count(rows, review, "unpriced minutes", METRIC_UNPRICED_MINUTES, span);
    }
}

const char *wait_title(Arena *arena, const char *event, const char *which)
{
    if (text_equal(event, "unknown")) {
        return arena_printf(arena, "wait%s", which);
    }
    return arena_printf(arena, "%s wait%s",
                        text_equal(event, "pull_request") ? "pull request" : event, which);
}

static void add_wait(Sheet *rows, const Review *review, const char *event, bool with_p90)
{
    Arena *arena = rows->arena;
    const Range unknown = {NAN, NAN, NAN};
    const EventWait none = {.wait_p50_seconds = unknown, .wait_p90_seconds = unknown};
    const EventWait *before = totals_find_event(&review->before->totals, event);
    const EventWait *after = totals_find_event(&review->after->totals, event);
    const EventWait *change = totals_find_event(&review->delta, event);
    before = before != NULL ? before : &none;
    after = after != NULL ? after : &none;
    change = change != NULL ? change : &none;
    bool several = fmax(before->commits, after->commits) >= 1.5;
    add_line(rows, wait_title(arena, event, several ? ", median" : ""),
             figure_duration(arena, before->wait_p50_seconds.mean),
             figure_duration(arena, after->wait_p50_seconds.mean),
             review_shown_wait(review, change->wait_p50_seconds), figure_duration_change);
    if (several && with_p90) {
        add_line(rows, wait_title(arena, event, ", p90"),
                 figure_duration(arena, before->wait_p90_seconds.mean),
                 figure_duration(arena, after->wait_p90_seconds.mean),
                 review_shown_wait(review, change->wait_p90_seconds), figure_duration_change);
    }
    if (waits_are_of_other_commits(review->before, review->after, event)) {
        double more = round(after->commits) - round(before->commits);
        add_line(rows, "commits in that wait", figure_count(arena, round(before->commits)),
                 figure_count(arena, round(after->commits)), (Range){more, more, more},
                 whole_change)
            ->tone = TONE_PLAIN;
    }
}

static void add_waits(Sheet *rows, const Review *review)
{
    const EventWait *headline = totals_headline(&review->before->totals);
    const char *first = headline != NULL ? headline->event : NULL;
    const char *lead = review->lead_event;
    if (first != NULL) {
        add_wait(rows, review, first, true);
    }
    EACH (after, review->after->totals.by_event) {
        const EventWait *change = totals_find_event(&review->delta, after->event);
        double median = after->wait_p50_seconds.mean;
        bool is_lead = text_equal(after->event, lead);
        bool moves = change == NULL ? !isnan(median)
                                    : fabs(change->wait_p50_seconds.mean) >= fmax(1, median / 100);
        if (!text_equal(after->event, first) && (moves || is_lead)) {
            add_wait(rows, review, after->event, is_lead);
        }
    }
}

static void add_counts(Sheet *rows, const Review *review, Span span)
{
    static const struct {
        Metric metric;
        const char *title;
    } counts[] = {{METRIC_RUNS, "runs"},
                  {METRIC_CANCELLED_RUNS, "cancelled runs"},
                  {METRIC_LOST_RESULTS, "lost results"}};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        if (fabs(review->delta.metrics[counts[i].metric].mean) >= 0.5) {
            add_count(rows, review, counts[i].title, counts[i].metric, span);
            rows->lines.items[rows->lines.count - 1].tone = TONE_PLAIN;
        }
    }
}

static void add_job_count(Sheet *rows, const Review *review)
{
    double before = (double)review->pull_request_jobs_before;
    double after = (double)review->pull_request_jobs_after;
    if (before != after) {
        Range change = {after - before, after - before, after - before};
        add_line(rows, "jobs a pull request", figure_count(rows->arena, before),
                 figure_count(rows->arena, after), change, figure_count_change)
            ->tone = TONE_PLAIN;
    }
}

static void page_comparison(Page *page, const Review *review)
{
    Sheet rows = {.arena = page->out.arena};
    Span span = say_span(rows.arena, review->before);
    if (review->after->is_public) {
        add_waits(&rows, review);
        add_money(&rows, review, span);
    } else {
        add_money(&rows, review, span);
        add_waits(&rows, review);
    }
    add_counts(&rows, review, span);
    add_job_count(&rows, review);
    if (!rows.has_changes && !rows.has_ranges) {
        return;
    }
    Table *table = table_create(rows.arena);
    table_column(table, "", COLUMN_LEFT);
    table_column(table, "before", COLUMN_RIGHT);
    table_column(table, "after", COLUMN_RIGHT);
    table_column(table, "change", COLUMN_RIGHT);
    if (rows.has_ranges) {
        table_column(table, span.monthly ? "next month, 90%" : "90% range",
                     COLUMN_RIGHT | COLUMN_OPTIONAL);
    }
    EACH (line, rows.lines) {
        table_row(table);
        table_cell(table, "%s", line->title);
        table_cell(table, "%s", line->before);
        table_cell(table, "%s", line->after);
        table_cell(table, "%s", line->change);
        table_tone(table, line->tone);
        if (rows.has_ranges) {
            table_cell(table, "%s", line->range);
            table_tone(table, TONE_FAINT);
        }
    }
    page_table(page, table);
    page_gap(page);
    page_next(page, review->after, &review->next, true);
}

void page_review_figures(Page *page, const Review *review)
{
    page_gap(page);
    if (review->best_count != NULL) {
        page_counts(page, review);
    } else {
        page_comparison(page, review);
    }
}
