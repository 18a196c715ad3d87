/* Bars of cost by job and by runner. Where some minutes have no price, bars of minutes follow. */
#include "ciplan/report/html.h"

#include "ciplan/report/figures.h"
#include "ciplan/report/job_groups.h"

#include <math.h>
#include <string.h>

enum { MOST_BARS = 12 };

typedef struct {
    const char *name;
    double before, after;
} Bar;

typedef struct {
    VEC(Bar) bars;
    const char *noun;
    bool compares, by_minutes;
    Span span;
} Chart;

static int compare_bars(const void *left, const void *right)
{
    const Bar *a = left;
    const Bar *b = right;
    double a_size = fmax(a->before, a->after);
    double b_size = fmax(b->before, b->after);
    return a_size != b_size ? ORDER(b_size, a_size) : strcmp(a->name, b->name);
}

static void fold_smallest(Arena *arena, Chart *chart)
{
    if (chart->bars.count <= MOST_BARS + 1) {
        return;
    }
    Bar rest = {
        .name = arena_printf(arena, "%zu other %ss", chart->bars.count - MOST_BARS, chart->noun)};
    for (size_t i = MOST_BARS; i < chart->bars.count; i++) {
        rest.before += chart->bars.items[i].before;
        rest.after += chart->bars.items[i].after;
    }
    chart->bars.items[MOST_BARS] = rest;
    chart->bars.count = MOST_BARS + 1;
}

static void draw_bar(Page *page, const Chart *chart, const Bar *bar, double largest)
{
    Buffer *out = &page->out;
    const char *(*figure)(Arena *, double) = chart->by_minutes ? figure_count : figure_usd;
    const char *before = figure(out->arena, bar->before * chart->span.factor);
    const char *after = figure(out->arena, bar->after * chart->span.factor);
    html_name(page, bar->name);
    buffer_puts(out, "<div>");
    if (chart->compares) {
        buffer_printf(out, "<i class=\"before\" style=\"width:%.2f%%\"></i>",
                      100 * bar->before / largest);
    }
    buffer_printf(out, "<i style=\"width:%.2f%%\"></i></div><div class=\"right\">",
                  100 * bar->after / largest);
    if (chart->compares && !text_equal(before, after)) {
        buffer_printf(out, "<span class=\"faint\">%s &rarr;</span> ", before);
    }
    buffer_printf(out, "%s</div>\n", after);
}

static void draw_chart(Page *page, Chart *chart)
{
    SORT(chart->bars, compare_bars);
    while (chart->bars.count > 0 && chart->bars.items[chart->bars.count - 1].before +
                                            chart->bars.items[chart->bars.count - 1].after ==
                                        0) {
        chart->bars.count--; /* without a price, which is not the same as free */
    }
    fold_smallest(page->out.arena, chart);
    double largest = 0;
    EACH (bar, chart->bars) {
        largest = fmax(largest, fmax(bar->before, bar->after));
    }
    buffer_puts(&page->out, "<section>\n");
    page_heading(page, "%s by %s, %s", chart->by_minutes ? "Minutes" : "Cost", chart->noun,
                 chart->span.words);
    buffer_puts(&page->out, "<div class=\"bars\">\n");
    EACH (bar, chart->bars) {
        draw_bar(page, chart, bar, largest > 0 ? largest : 1);
    }
    buffer_puts(&page->out, "</div>\n</section>\n");
}

static void add_runners(Arena *arena, Chart *chart, const Forecast *forecast, bool is_before)
{
    EACH (runner, forecast->runners) {
        if (!(runner->executions > 0)) {
            continue;
        }
        const char *name = say_labels(runner->labels);
        size_t at = 0;
        while (at < chart->bars.count && !text_equal(chart->bars.items[at].name, name)) {
            at++;
        }
        if (at == chart->bars.count) {
            PUSH(arena, chart->bars, (Bar){.name = name});
        }
        Bar *bar = &chart->bars.items[at];
        *(is_before ? &bar->before : &bar->after) +=
            chart->by_minutes ? runner->billed_minutes : runner->cost_usd;
    }
}

static double weight_of(const JobGroup *group, bool by_minutes)
{
    return by_minutes ? group->billed_minutes : group->cost_usd;
}

static void draw_both(Page *page, const Forecast *before, const Forecast *after,
                      const JobPairs *pairs, Chart jobs)
{
    Arena *arena = page->out.arena;
    Chart runners = jobs;
    jobs.noun = "job";
    runners.noun = "runner";
    EACH (pair, pairs->rows) {
        const char *name = pairs->several_workflows
                               ? arena_printf(arena, "%s, %s", pair->label, pair->workflow)
                               : pair->label;
        PUSH(arena, jobs.bars,
             (Bar){name, weight_of(&pair->before, jobs.by_minutes),
                   weight_of(&pair->after, jobs.by_minutes)});
    }
    add_runners(arena, &runners, after, false);
    if (before != NULL) {
        add_runners(arena, &runners, before, true);
    }
    buffer_puts(&page->out, "<div class=\"pair\">\n");
    draw_chart(page, &jobs);
    draw_chart(page, &runners);
    buffer_puts(&page->out, "</div>\n");
}

void html_costs(Page *page, const Forecast *before, const Forecast *after, Span span)
{
    if (page->format != FORMAT_HTML) {
        return;
    }
    JobPairs pairs = job_pairs_of(page->out.arena, before != NULL ? before : after, after, false);
    if (pairs.rows.count == 0) {
        return;
    }
    bool has_cost = false;
    EACH (pair, pairs.rows) {
        has_cost |= pair->before.cost_usd + pair->after.cost_usd > 0;
    }
    Chart chart = {.compares = before != NULL, .span = span};
    if (has_cost) {
        draw_both(page, before, after, &pairs, chart);
    }
    if (pairs.by_minutes) {
        chart.by_minutes = true;
        draw_both(page, before, after, &pairs, chart);
    }
    if (before != NULL) {
        html_legend(page, (const char *const[]){"before", "before", "after", "after", NULL});
    }
}
