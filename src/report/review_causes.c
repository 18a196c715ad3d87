/* Where a change comes from: by edited line, and by job. */
#include "ciplan/report/review.h"

#include "ciplan/report/figures.h"
#include "ciplan/report/job_groups.h"

#include <math.h>

enum { MOST_JOBS = 8 };

/* Blank where the figure rounds to nothing. */
static const char *nonzero(Arena *arena, const char *(*figure)(Arena *, double), double change)
{
    const char *text = figure(arena, change);
    return isnan(change) || text_equal(text, figure(arena, 0)) ? "" : text;
}

void page_review_effects(Page *page, const Review *review, Span span, size_t most)
{
    Arena *arena = page->out.arena;
    bool in_minutes = review->before->totals.metrics[METRIC_UNPRICED_MINUTES].mean > 0 ||
                      review->after->totals.metrics[METRIC_UNPRICED_MINUTES].mean > 0;
    bool has_median = false;
    bool has_p90 = false;
    EACH (effect, review->effects) {
        has_median |= fabs(effect->wait_p50_seconds.mean) >= 0.5;
        has_p90 |= fabs(effect->wait_p90_seconds.mean - effect->wait_p50_seconds.mean) >= 0.5;
    }
    const struct {
        bool is_shown;
        const char *title;
        const char *(*figure)(Arena *, double);
    } columns[] = {{true, "cost", figure_usd_change},
                   {in_minutes, "minutes", figure_count_change},
                   {has_median, has_p90 ? "median" : "wait", figure_duration_change},
                   {has_p90, "p90", figure_duration_change}};
    Table *table = table_create(arena);
    table_column(table, "why", COLUMN_LEFT);
    table_column(table, "", COLUMN_LEFT);
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        if (columns[i].is_shown) {
            table_column(table, columns[i].title, COLUMN_RIGHT);
        }
    }
    for (size_t row = 0; row < review->effects.count && row < most; row++) {
        const EditEffect *effect = &review->effects.items[row];
        const double changes[] = {effect->cost_usd.mean * span.factor,
                                  effect->billed_minutes.mean * span.factor,
                                  effect->wait_p50_seconds.mean, effect->wait_p90_seconds.mean};
        table_row(table);
        table_cell(table, "%s",
                   effect->place.file != NULL ? say_place(arena, effect->place) : "supposed");
        table_cell(table, "%s", effect->text);
        for (size_t i = 0; i < COUNT_OF(columns); i++) {
            if (columns[i].is_shown) {
                table_cell(table, "%s", nonzero(arena, columns[i].figure, changes[i]));
            }
        }
    }
    if (review->effects.count > most) {
        table_row(table);
        table_cell(table, "and");
        table_cell(table, "%s",
                   figure_counted(arena, (double)(review->effects.count - most), "smaller edit"));
    }
    if (review->effects.count > 0) {
        page_gap(page);
        page_table(page, table);
    }
}

static const char *pair_side(Arena *arena, const JobGroup *side, bool by_minutes, Span span)
{
    if (side->legs == 0) {
        return "-";
    }
    return (by_minutes ? figure_count : figure_usd)(arena, side->weight * span.factor);
}

void page_review_jobs(Page *page, const Review *review, bool legs, Span span)
{
    Arena *arena = page->out.arena;
    JobPairs pairs = job_pairs_of(arena, review->before, review->after, legs);
    Table *table = table_create(arena);
    table_column(table, pairs.by_minutes ? "minutes by job" : "cost by job", COLUMN_LEFT);
    table_column(table, "workflow", COLUMN_LEFT | COLUMN_OPTIONAL);
    table_column(table, "before", COLUMN_RIGHT);
    table_column(table, "after", COLUMN_RIGHT);
    table_column(table, "change", COLUMN_RIGHT);
    table_column(table, "", COLUMN_LEFT);
    size_t shown = 0;
    EACH (pair, pairs.rows) {
        const char *change =
            nonzero(arena, pairs.by_minutes ? figure_count_change : figure_usd_change,
                    (pair->after.weight - pair->before.weight) * span.factor);
        if (change[0] == '\0' || (shown == MOST_JOBS && !legs)) {
            continue;
        }
        shown++;
        table_row(table);
        table_cell(table, "%s", pair->label);
        table_cell(table, "%s", pair->workflow);
        table_cell(table, "%s", pair_side(arena, &pair->before, pairs.by_minutes, span));
        table_cell(table, "%s", pair_side(arena, &pair->after, pairs.by_minutes, span));
        table_cell(table, "%s", change);
        table_cell(table, "%s", job_group_caveat(arena, &pair->after));
    }
    if (shown > 0) {
        page_gap(page);
        page_table(page, table);
    }
}
