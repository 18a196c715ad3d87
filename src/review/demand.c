/* Counts the jobs of each side's coverage by runner, and the moments of each schedule. */
#include "ciplan/review/demand.h"

#include "ciplan/base/hash.h"
#include "ciplan/config/prices.h"
#include "ciplan/coverage/losses.h"

#include <math.h>
#include <string.h>

/* A whole year, so that a monthly or seasonal cron counts as it should; a fixed one, 2027, so that
 * the answer is the same on any day. */
static const double YEAR_START = 1798761600;
enum { YEAR_DAYS = 365 };

static RunnerDemand *runner_of(const Reviewer *reviewer, EventDemand *event, const Leg *leg)
{
    Arena *arena = reviewer->arena;
    const char *labels = strings_join(arena, &leg->runs_on, ",");
    labels = labels[0] != '\0' && strchr(labels, UNKNOWN_PART) == NULL ? labels : NULL;
    EACH (runner, event->runners) {
        if (text_equal(runner->labels, labels)) {
            return runner;
        }
    }
    const Settings *settings = reviewer->sides.options->settings;
    double price = labels != NULL ? price_of(arena, settings, labels).usd_per_minute : NAN;
    PUSH(arena, event->runners, (RunnerDemand){.labels = labels, .usd_per_minute = price});
    return &event->runners.items[event->runners.count - 1];
}

static void add_job(JobCount *count, When starts, bool is_open)
{
    count->count++;
    count->conditional += starts != WHEN_ALWAYS;
    count->open += is_open;
}

static void count_run(const Reviewer *reviewer, EventDemand *event, int side, const CoveredRun *run)
{
    EACH (entry, run->jobs) {
        const CoveredJob *job = *entry;
        When starts = when_and(&run->frame->logic, run->starts, job->runs);
        if (starts == WHEN_NEVER || job_is_call(job)) {
            continue;
        }
        bool is_open = job->expanded->job->uses != NULL;
        for (const CoveredJob *outer = job; outer != NULL; outer = outer->caller) {
            is_open |= outer->expanded->matrix_unknown;
        }
        EACH (leg, job->expanded->legs) {
            add_job(&event->jobs[side], starts, is_open);
            add_job(&runner_of(reviewer, event, leg)->jobs[side], starts, is_open);
        }
    }
}

static EventDemand count_occasion(const Reviewer *reviewer, size_t index)
{
    const CoverageChange *change = reviewer->review->coverage;
    const Coverage *sides[DEMAND_SIDES] = {&change->before[index], &change->after[index]};
    const char *asked = reviewer->sides.options->event;
    EventDemand event = {.name = sides[DEMAND_BEFORE]->occasion->name};
    for (int side = 0; side < DEMAND_SIDES; side++) {
        EACH (run, sides[side]->runs) {
            if (reviewer_reports_on(reviewer, (*run)->workflow->path) &&
                (asked == NULL || text_equal(asked, (*run)->happening->event.name))) {
                count_run(reviewer, &event, side, *run);
            }
        }
    }
    return event;
}

/* Equal for events that gain and lose the same, and 0 where nothing changes. */
static uint64_t key_of_change(const EventDemand *event)
{
    uint64_t key = 0;
    EACH (runner, event->runners) {
        JobCount before = runner->jobs[DEMAND_BEFORE];
        JobCount after = runner->jobs[DEMAND_AFTER];
        if (!job_counts_equal(before, after)) {
            uint64_t own = hash_text(0, runner->labels);
            own = hash_mix(own, after.count - before.count);
            own = hash_mix(own, after.conditional - before.conditional);
            key += hash_mix(own, after.open - before.open);
        }
    }
    return key;
}

/* A special case, such as pull requests from forks, is listed only where it fares otherwise. */
static void compare_events(const Reviewer *reviewer, Demand *demand)
{
    const Occasions *occasions = &reviewer->review->coverage->frame->occasions;
    uint64_t *keys = NEW_ARRAY(reviewer->arena, uint64_t, occasions->list.count);
    for (size_t i = 0; i < occasions->list.count; i++) {
        EventDemand event = count_occasion(reviewer, i);
        int usual = occasions->list.items[i].usual;
        keys[i] = key_of_change(&event);
        if (keys[i] != 0 && (usual == NONE || keys[i] != keys[usual])) {
            PUSH(reviewer->arena, demand->events, event);
        }
    }
}

static const Trigger *schedule_of(const Workflow *workflow)
{
    return workflow != NULL && !workflow->broken ? triggers_find(&workflow->triggers, "schedule")
                                                 : NULL;
}

static double runs_per_month(const Trigger *schedule)
{
    Arena *scratch = arena_create();
    size_t runs = 0;
    for (size_t i = 0; schedule != NULL && i < schedule->crons.count; i++) {
        Moments moments = {0};
        cron_moments(scratch, schedule->crons.items[i], YEAR_START,
                     YEAR_START + YEAR_DAYS * DAY_SECONDS, &moments);
        runs += moments.count;
        arena_reset(scratch);
    }
    arena_destroy(scratch);
    return (double)runs * MONTH_DAYS / YEAR_DAYS;
}

static void compare_schedules(const Reviewer *reviewer, Demand *demand)
{
    const char *asked = reviewer->sides.options->event;
    EACH (pair, reviewer->review->coverage->lineage->workflows) {
        const char *path = (pair->after != NULL ? pair->after : pair->before)->path;
        const Trigger *before = schedule_of(pair->before);
        const Trigger *after = schedule_of(pair->after);
        if ((before != NULL && after != NULL && node_same(before->node, after->node)) ||
            (asked != NULL && !text_equal(asked, "schedule")) ||
            !reviewer_reports_on(reviewer, path)) {
            continue;
        }
        ScheduleDemand schedule = {path, {runs_per_month(before), runs_per_month(after)}};
        /* The year has one weekday once more than the others. */
        double change =
            schedule.runs_per_month[DEMAND_AFTER] - schedule.runs_per_month[DEMAND_BEFORE];
        if (fabs(change) > schedule.runs_per_month[DEMAND_BEFORE] / 50) {
            PUSH(reviewer->arena, demand->schedules, schedule);
        }
    }
}

const Demand *demand_compare(const Reviewer *reviewer)
{
    Demand *demand = NEW(reviewer->arena, Demand);
    compare_events(reviewer, demand);
    compare_schedules(reviewer, demand);
    return demand;
}
