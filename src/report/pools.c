/* Shows each pool: its machines, its queue, who fills it and when. */
#include "ciplan/report/pools.h"

#include "ciplan/report/document.h"
#include "ciplan/report/figures.h"
#include "ciplan/report/html.h"

enum { MOST_ROWS = 5, MOST_FILLERS = 3 };

static const char *say_queue(Arena *arena, const PoolShare *share, double quantile)
{
    return figure_duration(arena, numbers_quantile(&share->queues, quantile));
}

static int machines_seen(const PoolUse *use)
{
    return use->pool->machine_count - use->pool->guest_count;
}

static const char *say_machines(Arena *arena, const PoolUse *use)
{
    int guests = use->pool->guest_count;
    int gone = machines_seen(use) - use->whole.machines;
    if (use->pool->is_ceiling) {
        return arena_printf(arena, "At most %s at once",
                            figure_counted(arena, use->whole.machines, "job"));
    }
    return arena_printf(arena, "%s%s%s", figure_counted(arena, use->whole.machines, "machine"),
                        gone > 0 ? arena_printf(arena, " (and %d that left)", gone) : "",
                        guests > 0 ? arena_printf(arena, " with up to %s",
                                                  figure_counted(arena, guests, "one-off runner"))
                                   : "");
}

static double part_of(const PoolUse *use, const PoolShare *share)
{
    return share->runner_seconds / use->whole.runner_seconds;
}

static void page_summary(Page *page, const PoolUse *use)
{
    Arena *arena = page->out.arena;
    Buffer line = {.arena = arena};
    buffer_printf(&line, "%s, busy %s%s of the time", say_machines(arena, use),
                  use->is_sampled ? "at least " : "", figure_percent(arena, use->busy_share));
    if (use->usd_per_month > 0) {
        buffer_printf(&line, ", for %s a month", figure_usd(arena, use->usd_per_month));
    }
    buffer_printf(&line, ". Jobs queue %s (median; 1 in 10 over %s). Filled by ",
                  say_queue(arena, &use->whole, 0.5), say_queue(arena, &use->whole, 0.9));
    for (size_t i = 0; i < use->by_job.count && i < MOST_FILLERS; i++) {
        const PoolShare *job = &use->by_job.items[i];
        buffer_printf(&line, "%s\"%s\" of %s (%s)", i > 0 ? ", " : "", job->name,
                      say_workflow(job->workflow), figure_percent(arena, part_of(use, job)));
    }
    if (use->by_job.count > MOST_FILLERS) {
        buffer_printf(
            &line, " and %s",
            figure_counted(arena, (double)(use->by_job.count - MOST_FILLERS), "other job"));
    }
    page_paragraph(page, TONE_PLAIN, "%s.", buffer_text(&line));
}

static void page_shares(Page *page, const PoolUse *use, const PoolShares *shares, size_t most)
{
    Arena *arena = page->out.arena;
    bool by_job = shares == &use->by_job;
    Table *table = table_create(arena);
    table_indent(table);
    table_column(table, by_job ? "job" : "runs-on", COLUMN_LEFT);
    table_column(table, by_job ? "workflow" : "machines", by_job ? COLUMN_LEFT : COLUMN_RIGHT);
    table_column(table, "jobs", COLUMN_RIGHT | COLUMN_OPTIONAL);
    table_column(table, "share", COLUMN_RIGHT);
    table_column(table, "queue", COLUMN_RIGHT);
    table_column(table, "p90", COLUMN_RIGHT);
    for (size_t i = 0; i < shares->count && i < most; i++) {
        const PoolShare *share = &shares->items[i];
        table_row(table);
        table_cell(table, "%s", share->name);
        table_cell(table, "%s",
                   by_job ? say_workflow(share->workflow) : figure_count(arena, share->machines));
        table_cell(table, "%s", figure_count(arena, share->jobs));
        table_cell(table, "%s", figure_percent(arena, part_of(use, share)));
        table_cell(table, "%s", say_queue(arena, share, 0.5));
        table_cell(table, "%s", say_queue(arena, share, 0.9));
    }
    if (shares->count > most) {
        table_row(table);
        table_cell(table, "%zu more (--legs)", shares->count - most);
        table_tone(table, TONE_FAINT);
    }
    page_section_table(page, table);
}

static void html_load(Page *page, const PoolUse *use)
{
    static const char *const days[] = {"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"};
    enum { HOURS_PER_MARK = 3 };
    Buffer *out = &page->out;
    buffer_puts(out, "<h3>Load by hour of the week, in UTC</h3>\n<div class=\"week\">\n");
    for (int hour = 0; hour < WEEK_HOURS; hour++) {
        const char *day = days[hour / DAY_HOURS];
        double load = use->load[hour];
        if (hour % DAY_HOURS == 0) {
            buffer_printf(out, "<span>%s</span>", day);
        }
        if (isnan(load)) {
            buffer_puts(out, "<span></span>");
        } else {
            buffer_printf(out,
                          "<b title=\"%s %02d:00: %s busy\"><i style=\"opacity:%.2f\"></i></b>",
                          day, hour % DAY_HOURS, figure_percent(out->arena, load), load);
        }
    }
    buffer_puts(out, "\n<span></span>");
    for (int hour = 0; hour < DAY_HOURS; hour += HOURS_PER_MARK) {
        buffer_printf(out, "<span style=\"grid-column:span %d\">%d</span>", HOURS_PER_MARK, hour);
    }
    buffer_puts(out, "</div>\n");
    html_legend(page, (const char *const[]){"after", "every machine busy; paler: fewer", NULL});
}

void page_pools(Page *page, const PoolUses *uses, bool in_full)
{
    EACH (use, *uses) {
        page_heading(page, "Pool: %s", use->pool->name);
        page_summary(page, use);
        if (page->format == FORMAT_HTML) {
            html_load(page, use);
        }
        if (use->by_runner.count > 1) {
            page_shares(page, use, &use->by_runner, in_full ? SIZE_MAX : MOST_ROWS);
        }
        if (in_full && use->by_job.count > MOST_FILLERS) {
            html_only_fold_begin(page, "Every job of this pool");
            page_shares(page, use, &use->by_job, SIZE_MAX);
            html_only_fold_end(page);
        }
    }
}

void page_pool_fits(Page *page, const PoolUses *uses)
{
    Arena *arena = page->out.arena;
    if (uses->count == 0) {
        return;
    }
    page_heading(page, "Pools: the mean queue, and what the machines alone explain");
    Table *table = table_create(arena);
    table_indent(table);
    table_column(table, "pool", COLUMN_LEFT);
    table_column(table, "machines", COLUMN_RIGHT);
    table_column(table, "recorded", COLUMN_RIGHT);
    table_column(table, "modelled", COLUMN_RIGHT);
    table_column(table, "away", COLUMN_RIGHT | COLUMN_OPTIONAL);
    table_column(table, "fit", COLUMN_LEFT);
    EACH (use, *uses) {
        table_row(table);
        table_cell(table, "%s", use->pool->name);
        table_cell(table, "%s%d", use->pool->is_ceiling ? "up to " : "", machines_seen(use));
        table_cell(table, "%s", figure_duration(arena, use->pool->mean_queue_seconds));
        table_cell(table, "%s", figure_duration(arena, use->modelled_queue_seconds));
        table_cell(table, "%s", figure_percent(arena, use->pool->away_share));
        table_cell(table, "%s", use->fits_poorly ? "poor" : "good");
        table_tone(table, use->fits_poorly ? TONE_WARN : TONE_PLAIN);
    }
    page_table(page, table);
}

static void document_share(cJSON *row, const PoolShare *share)
{
    document_number(row, "executions", share->jobs);
    document_number(row, "runner_seconds", share->runner_seconds);
    document_number(row, "queue_p50_seconds", numbers_quantile(&share->queues, 0.5));
    document_number(row, "queue_p90_seconds", numbers_quantile(&share->queues, 0.9));
}

static void document_use(cJSON *object, const PoolUse *use)
{
    document_number(object, "busy_share", use->busy_share);
    document_number(object, "usd_per_month", use->usd_per_month > 0 ? use->usd_per_month : NAN);
    document_share(object, &use->whole);
    cJSON *runners = document_array(object, "by_runner");
    EACH (share, use->by_runner) {
        cJSON *row = document_object(runners, NULL);
        document_string(row, "labels", share->name);
        document_number(row, "machines", share->machines);
        document_share(row, share);
    }
    cJSON *jobs = document_array(object, "by_job");
    EACH (share, use->by_job) {
        cJSON *row = document_object(jobs, NULL);
        document_string(row, "workflow", share->workflow);
        document_string(row, "job", share->name);
        document_share(row, share);
    }
    cJSON *load = document_array(object, "busy_share_by_hour");
    for (int hour = 0; hour < WEEK_HOURS; hour++) {
        document_number(load, NULL, use->load[hour]);
    }
}

void document_pools(cJSON *document, const PoolUses *uses)
{
    cJSON *rows = document_array(document, "pools");
    EACH (use, *uses) {
        cJSON *row = document_object(rows, NULL);
        document_strings(row, "labels", &use->pool->labels);
        document_number(row, "machines", machines_seen(use));
        document_number(row, "current_machines", use->whole.machines);
        document_bool(row, "ceiling", use->pool->is_ceiling);
        document_number(row, "away_share", use->pool->away_share);
        document_number(row, "observed_queue_seconds", use->pool->mean_queue_seconds);
        if (isnan(use->modelled_queue_seconds)) {
            document_use(row, use);
        } else {
            document_number(row, "modelled_queue_seconds", use->modelled_queue_seconds);
            document_bool(row, "poor_fit", use->fits_poorly);
        }
    }
}
