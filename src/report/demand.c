/* A Demand as sentences, a table and JSON. It gives counts and prices, and never a cost. */
#include "ciplan/report/demand.h"

#include "ciplan/report/document.h"
#include "ciplan/report/figures.h"
#include "ciplan/report/wording.h"
#include "ciplan/review/demand.h"

#include <math.h>

enum { MOST_LABELS = 2 };

static const char UNKNOWN_RUNNER[] = "a runner that is not known";

static const char *say_count(Arena *arena, JobCount jobs)
{
    const char *count = figure_count(arena, (double)jobs.count);
    if (jobs.open > 0) {
        return arena_printf(arena, "%s or more",
                            figure_count(arena, (double)(jobs.count - jobs.conditional)));
    }
    return jobs.conditional == 0
               ? count
               : arena_printf(arena, "%s to %s",
                              figure_count(arena, (double)(jobs.count - jobs.conditional)), count);
}

/* NULL if the totals are the same. */
static const char *say_job_count(Arena *arena, const Review *review)
{
    size_t before = review->pull_request_jobs_before;
    size_t after = review->pull_request_jobs_after;
    if (before != after) {
        return arena_printf(arena, "A pull request runs %s instead of %zu.",
                            figure_counted(arena, (double)after, "job"), before);
    }
    EACH (event, review->demand->events) {
        if (!job_counts_equal(event->jobs[DEMAND_BEFORE], event->jobs[DEMAND_AFTER])) {
            return arena_printf(arena, "Jobs of the edited workflows for %s: %s instead of %s.",
                                event->name, say_count(arena, event->jobs[DEMAND_AFTER]),
                                say_count(arena, event->jobs[DEMAND_BEFORE]));
        }
    }
    return NULL;
}

/* The jobs that one side has more of than the other, runner by runner. */
typedef struct {
    size_t jobs;
    double usd_per_minute; /* of them all */
    Strings labels;
} Surplus;

static Surplus surplus_of(Arena *arena, const EventDemand *event, int side, int other)
{
    Surplus surplus = {0};
    EACH (runner, event->runners) {
        if (runner->jobs[side].count > runner->jobs[other].count) {
            size_t more = runner->jobs[side].count - runner->jobs[other].count;
            surplus.jobs += more;
            surplus.usd_per_minute += (double)more * runner->usd_per_minute;
            PUSH(arena, surplus.labels, runner->labels);
        }
    }
    return surplus;
}

static const char *say_runners(Arena *arena, const Surplus *surplus)
{
    return strings_contain(&surplus->labels, NULL)
               ? UNKNOWN_RUNNER
               : strings_quoted(arena, &surplus->labels, MOST_LABELS);
}

static const char *say_price_ratio(Arena *arena, double before, double after)
{
    double ratio = after / before;
    if (!isfinite(ratio)) {
        return "";
    }
    if (fabs(ratio - 1) < 0.005) {
        return ", at the same price";
    }
    return ratio >= 2
               ? arena_printf(arena, ", at %s times the price a minute",
                              figure_plain(arena, ratio, 1))
               : arena_printf(arena, ", at %s %s a minute", figure_percent(arena, fabs(ratio - 1)),
                              ratio > 1 ? "more" : "less");
}

/* NULL unless some event has as many jobs as before, on other runners. */
static const char *say_runner_change(Arena *arena, const Demand *demand)
{
    EACH (event, demand->events) {
        Surplus left = surplus_of(arena, event, DEMAND_BEFORE, DEMAND_AFTER);
        Surplus taken = surplus_of(arena, event, DEMAND_AFTER, DEMAND_BEFORE);
        if (left.jobs > 0 && left.jobs == taken.jobs) {
            return arena_printf(arena, "For %s, %s %s on %s instead of %s%s.", event->name,
                                figure_counted(arena, (double)taken.jobs, "job"),
                                taken.jobs == 1 ? "runs" : "run", say_runners(arena, &taken),
                                say_runners(arena, &left),
                                say_price_ratio(arena, left.usd_per_minute, taken.usd_per_minute));
        }
    }
    return NULL;
}

static const char *say_schedule_change(Arena *arena, const Demand *demand)
{
    if (demand->schedules.count == 0) {
        return NULL;
    }
    const ScheduleDemand *first = demand->schedules.items;
    return arena_printf(arena, "The schedule of %s starts %s a month instead of %s.",
                        say_workflow(first->workflow),
                        figure_counted(arena, first->runs_per_month[DEMAND_AFTER], "run"),
                        figure_count(arena, first->runs_per_month[DEMAND_BEFORE]));
}

static const char *say_job_names(Arena *arena, const Review *review)
{
    size_t added = 0;
    size_t removed = 0;
    EACH (job, review->jobs) {
        added += job->before == NULL;
        removed += job->after == NULL;
    }
    if (added + removed > 0) {
        return arena_printf(arena, "Adds %s and removes %zu.",
                            figure_counted(arena, (double)added, "job"), removed);
    }
    return review->demand->events.count > 0 ? "Other jobs run than before."
                                            : "The jobs stay the same.";
}

void say_demand(Buffer *line, const Review *review)
{
    Arena *arena = line->arena;
    size_t length = line->length;
    say_next(line, say_job_count(arena, review));
    say_next(line, say_runner_change(arena, review->demand));
    say_next(line, say_schedule_change(arena, review->demand));
    if (line->length == length) {
        say_next(line, say_job_names(arena, review));
    }
}

static void add_job_row(Table *table, Arena *arena, const char *title, const JobCount *jobs)
{
    table_row(table);
    table_cell(table, "%s", title);
    table_cell(table, "%s", say_count(arena, jobs[DEMAND_BEFORE]));
    table_cell(table, "%s", say_count(arena, jobs[DEMAND_AFTER]));
}

static void add_event_rows(Table *table, Arena *arena, const EventDemand *event)
{
    add_job_row(table, arena, arena_printf(arena, "jobs for %s", event->name), event->jobs);
    EACH (runner, event->runners) {
        if (job_counts_equal(runner->jobs[DEMAND_BEFORE], runner->jobs[DEMAND_AFTER])) {
            continue;
        }
        const char *price = isnan(runner->usd_per_minute)
                                ? "no price"
                                : arena_printf(arena, "$%s a minute",
                                               figure_plain(arena, runner->usd_per_minute, 4));
        const char *where = runner->labels != NULL
                                ? arena_printf(arena, "%s, %s", runner->labels, price)
                                : UNKNOWN_RUNNER;
        add_job_row(table, arena, arena_printf(arena, "  on %s", where), runner->jobs);
    }
}

void page_demand(Page *page, const Review *review, size_t most)
{
    Arena *arena = page->out.arena;
    const Demand *demand = review->demand;
    Table *table = table_create(arena);
    table_column(table, "in the edited workflows", COLUMN_LEFT);
    table_column(table, "before", COLUMN_RIGHT);
    table_column(table, "after", COLUMN_RIGHT);
    for (size_t i = 0; i < demand->events.count && i < most; i++) {
        add_event_rows(table, arena, &demand->events.items[i]);
    }
    for (size_t i = 0; i < demand->schedules.count && i < most; i++) {
        const ScheduleDemand *schedule = &demand->schedules.items[i];
        table_row(table);
        table_cell(table, "scheduled runs of %s a month", say_workflow(schedule->workflow));
        table_cell(table, "%s", figure_count(arena, schedule->runs_per_month[DEMAND_BEFORE]));
        table_cell(table, "%s", figure_count(arena, schedule->runs_per_month[DEMAND_AFTER]));
    }
    page_section_table(page, table);
    if (demand->events.count > most || demand->schedules.count > most) {
        page_paragraph(page, TONE_FAINT, "And more; --legs lists them all.");
    }
}

static const char *const SIDE_NAMES[DEMAND_SIDES] = {"before", "after"};

static void add_counts(cJSON *row, const JobCount *jobs)
{
    for (int side = 0; side < DEMAND_SIDES; side++) {
        cJSON *count = document_object(row, SIDE_NAMES[side]);
        document_number(count, "jobs", (double)jobs[side].count);
        document_number(count, "conditional", (double)jobs[side].conditional);
        document_number(count, "open", (double)jobs[side].open);
    }
}

void document_demand(cJSON *document, const Review *review)
{
    cJSON *demand = document_object(document, "demand");
    cJSON *events = document_array(demand, "events");
    EACH (event, review->demand->events) {
        cJSON *row = document_object(events, NULL);
        document_string(row, "name", event->name);
        add_counts(row, event->jobs);
        cJSON *runners = document_array(row, "runners");
        EACH (runner, event->runners) {
            cJSON *own = document_object(runners, NULL);
            document_string(own, "runner", runner->labels);
            document_number(own, "usd_per_minute", runner->usd_per_minute);
            add_counts(own, runner->jobs);
        }
    }
    cJSON *schedules = document_array(demand, "schedules");
    EACH (schedule, review->demand->schedules) {
        cJSON *row = document_object(schedules, NULL);
        document_string(row, "workflow", schedule->workflow);
        cJSON *runs = document_object(row, "runs_per_month");
        for (int side = 0; side < DEMAND_SIDES; side++) {
            document_number(runs, SIDE_NAMES[side], schedule->runs_per_month[side]);
        }
    }
}
