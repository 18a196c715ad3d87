/* Explains the wait: what its critical path consists of, and which jobs lie on it. */
#include "ciplan/report/forecast.h"

#include "ciplan/report/figures.h"
#include "ciplan/report/html.h"
#include "ciplan/report/job_groups.h"

#include <math.h>
#include <string.h>

enum { MOST_CRITICAL = 5 };

static const double LEAST_SHARE_OF_WAIT = 0.02;

static double mean_wait(const EventWait *wait)
{
    return wait->work_seconds + wait->needs_seconds + wait->queue_seconds;
}

static void page_events(Page *page, const Totals *totals)
{
    Arena *arena = page->out.arena;
    Table *table = table_create(arena);
    table_column(table, "a commit's wait", COLUMN_LEFT);
    table_column(table, "median", COLUMN_RIGHT);
    table_column(table, "p90", COLUMN_RIGHT);
    table_column(table, "longest job", COLUMN_RIGHT | COLUMN_OPTIONAL);
    table_column(table, "waiting on needs", COLUMN_RIGHT | COLUMN_OPTIONAL);
    table_column(table, "queueing", COLUMN_RIGHT | COLUMN_OPTIONAL);
    table_column(table, "commits", COLUMN_RIGHT | COLUMN_OPTIONAL);
    EACH (wait, totals->by_event) {
        if (isnan(wait->wait_p50_seconds.mean)) {
            continue;
        }
        table_row(table);
        table_cell(table, "%s", text_equal(wait->event, "unknown") ? "unknown event" : wait->event);
        table_cell(table, "%s", figure_duration(arena, wait->wait_p50_seconds.mean));
        table_cell(table, "%s", figure_duration(arena, wait->wait_p90_seconds.mean));
        table_cell(table, "%s", figure_percent(arena, wait->work_seconds / mean_wait(wait)));
        table_cell(table, "%s", figure_percent(arena, wait->needs_seconds / mean_wait(wait)));
        table_cell(table, "%s", figure_percent(arena, wait->queue_seconds / mean_wait(wait)));
        table_cell(table, "%s", figure_count(arena, round(wait->commits)));
    }
    page_section_table(page, table);
}

static int longest_first(const void *left, const void *right)
{
    const JobGroup *a = left;
    const JobGroup *b = right;
    return a->critical_seconds != b->critical_seconds
               ? ORDER(b->critical_seconds, a->critical_seconds)
               : job_groups_order(a, b);
}

static void page_critical_jobs(Page *page, JobGroups *groups, bool in_full)
{
    Arena *arena = page->out.arena;
    double seconds = 0;
    EACH (group, groups->rows) {
        seconds += group->critical_seconds;
    }
    Table *table = table_create(arena);
    table_column(table, "on the critical path", COLUMN_LEFT);
    if (groups->several_workflows) {
        table_column(table, "workflow", COLUMN_LEFT);
    }
    table_column(table, "of its runs", COLUMN_RIGHT);
    table_column(table, "of all wait", COLUMN_RIGHT);
    for (size_t i = 0; i < groups->rows.count && groups->rows.items[i].critical_seconds > 0; i++) {
        const JobGroup *group = &groups->rows.items[i];
        if (!in_full &&
            (i == MOST_CRITICAL || group->critical_seconds < LEAST_SHARE_OF_WAIT * seconds)) {
            break;
        }
        table_row(table);
        table_cell(table, "%s", group->label);
        if (groups->several_workflows) {
            table_cell(table, "%s", group->workflow);
        }
        table_cell(table, "%s", figure_percent(arena, group->critical_share));
        table_cell(table, "%s", figure_percent(arena, group->critical_seconds / seconds));
    }
    page_section_table(page, table);
}

static int by_start(const void *left, const void *right)
{
    return ORDER(((const TraceRow *)left)->start, ((const TraceRow *)right)->start);
}

/* One run has no spread and one path, which can be shown whole. False if it was not traced. */
static bool page_only_path(Page *page, const Forecast *forecast, const EventWait *wait)
{
    Arena *arena = page->out.arena;
    Trace path = {0};
    EACH (job, forecast->typical_run) {
        if (job->critical && !isnan(job->start)) {
            PUSH(arena, path, *job);
        }
    }
    if (path.count == 0) {
        return false;
    }
    SORT(path, by_start);
    Table *table = table_create(arena);
    table_column(table, "what the wait is made of (the critical path)", COLUMN_LEFT);
    table_column(table, "time", COLUMN_RIGHT);
    EACH (job, path) {
        table_row(table);
        table_cell(table, "%s", job->name);
        table_cell(table, "%s", figure_duration(arena, job->end - job->start));
    }
    table_row(table);
    table_cell(table, "queueing");
    table_cell(table, "%s", figure_duration(arena, wait->queue_seconds));
    page_section_table(page, table);
    return true;
}

void page_wait_explained(Page *page, const Forecast *forecast, bool legs)
{
    const EventWait *wait = totals_headline(&forecast->totals);
    if (wait == NULL) {
        return;
    }
    bool one_path = forecast->totals.by_event.count == 1 && wait->commits <= 1 &&
                    !range_is_wide(wait->wait_p50_seconds, 1);
    html_waits(page, NULL, forecast);
    if (!one_path || !page_only_path(page, forecast, wait)) {
        JobGroups groups = job_groups_of(page->out.arena, forecast, legs);
        SORT(groups.rows, longest_first);
        page_events(page, &forecast->totals);
        page_critical_jobs(page, &groups, legs);
    }
    html_timelines(page, NULL, forecast);
}
