/* What changed for one leg between two spans: how often it ran, on which runner, and how long each
 * step took. Both the bill and the wait are explained from these. */
#include "ciplan/recorded/spans.h"

#include <math.h>

/* Of one leg. It has more only where a step has another name in each run. */
enum { MOST_STEPS = 300 };

/* Times scatter in proportion to their length, but short ones by whole seconds. */
static const double SHORT_SECONDS = 10;
/* The share of a leg's executions that a runner must gain for the leg to have moved to it. */
static const double LEAST_MOVE = 0.02;

Reading reading_of(const Spans *spans, const Arrival *arrival, double value, uint64_t state)
{
    return (Reading){arrival->run->created_at, value, version_stamp_of(spans->subjects, arrival),
                     state};
}

Reading reading_by_version(const Spans *spans, const Arrival *arrival, double value)
{
    return reading_of(spans, arrival, value,
                      (uintptr_t)version_stamp_of(spans->subjects, arrival).commit);
}

static Reason reason_about(const SpanLeg *leg, ReasonKind kind)
{
    return (Reason){.kind = kind, .of = leg->of, .shift = {.since = NAN}};
}

/* Where no versions tell of an edit, a job that only ever ran on one side of a day does. */
static bool is_absent_on_one_side(const SpanLeg *leg, const Reason *presence)
{
    const Arrival *first = leg->executions.items[0].arrival;
    const Arrival *last = leg->executions.items[leg->executions.count - 1].arrival;
    double since = presence->shift.since;
    return reason_rise(presence) > 0 ? first->run->created_at >= since
                                     : last->run->created_at < since;
}

static Reason find_presence(const Spans *spans, Arena *scratch, const RunKind *kind,
                            const SpanLeg *leg)
{
    Reason presence = reason_about(leg, REASON_JOB_RUNS);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        presence.level[side] = leg->spend[side].executions / kind->sampled[side];
    }
    if (reason_rise(&presence) == 0 || leg->executions.count == 1) {
        return presence;
    }
    Readings readings = {0};
    const LegExecution *next = leg->executions.items;
    const LegExecution *end = next + leg->executions.count;
    bool has_versions = false;
    EACH (attempt, kind->attempts) {
        const LegExecution *first = next;
        while (next < end && next->arrival == *attempt) {
            next++;
        }
        if ((*attempt)->first && (*attempt)->run->has_jobs) {
            PUSH(scratch, readings, reading_by_version(spans, *attempt, next > first));
            has_versions |= readings.items[0].state != readings.items[readings.count - 1].state;
        }
    }
    presence.shift = shift_find(&readings, reason_rise(&presence));
    if (presence.shift.with_state || (!has_versions && is_absent_on_one_side(leg, &presence))) {
        presence.kind = reason_rise(&presence) > 0 ? REASON_ADDED : REASON_REMOVED;
    }
    return presence;
}

static const Runner *runner_of(const Spans *spans, const LegExecution *execution)
{
    return &spans->facts->runners.list.items[execution->fact->runner];
}

/* Names the runner that lost most of the leg's executions, and the one that gained most. */
static Reason find_runner(const Spans *spans, Arena *scratch, const SpanLeg *leg)
{
    Reason moved = reason_about(leg, REASON_RUNNER);
    moved.level[EARLIER] = moved.level[LATER] = NAN;
    Index places = {0};
    double *gains = NEW_ARRAY(scratch, double, leg->executions.count);
    EACH (execution, leg->executions) {
        gains[index_number(scratch, &places, runner_of(spans, execution)->key)] +=
            (execution->side == LATER ? 1 : -1) / leg->spend[execution->side].executions;
    }
    const Runner *most[SIDE_COUNT] = {NULL};
    double moves[SIDE_COUNT] = {LEAST_MOVE, LEAST_MOVE};
    EACH (execution, leg->executions) {
        double gain = gains[index_get(&places, runner_of(spans, execution)->key)];
        Side side = gain > 0 ? LATER : EARLIER;
        if (fabs(gain) > moves[side]) {
            moves[side] = fabs(gain);
            most[side] = runner_of(spans, execution);
        }
    }
    if (most[EARLIER] == NULL || most[LATER] == NULL) {
        return moved;
    }
    Readings readings = {0};
    EACH (execution, leg->executions) {
        bool is_there = runner_of(spans, execution)->key == most[LATER]->key;
        PUSH(scratch, readings, reading_of(spans, execution->arrival, is_there, is_there));
    }
    moved.shift = shift_find(&readings, 1);
    moved.labels[EARLIER] = most[EARLIER]->labels;
    moved.labels[LATER] = most[LATER]->labels;
    return moved;
}

/* The time of a step, or of a whole job, in each of some passes. NAN where a pass lacks the step.
 */
typedef struct {
    int step;
    double *seconds;
} TimeColumn;

typedef struct {
    VEC(LegExecution) passes;
    double counts[SIDE_COUNT];
    VEC(TimeColumn) columns;
} TimeTable;

static TimeTable passes_of(Arena *scratch, const SpanLeg *leg, bool with_steps)
{
    TimeTable table = {0};
    EACH (execution, leg->executions) {
        if (fact_is_timed_pass(execution->fact) &&
            (!with_steps || execution->fact->record->step_count > 0)) {
            PUSH(scratch, table.passes, *execution);
            table.counts[execution->side]++;
        }
    }
    return table;
}

static void fill_step_columns(const Spans *spans, Arena *scratch, TimeTable *table)
{
    Index places = {0};
    for (size_t pass = 0; pass < table->passes.count; pass++) {
        const Fact *fact = table->passes.items[pass].fact;
        const int *steps =
            step_subjects_of(spans->subjects, table->passes.items[pass].arrival, fact);
        for (size_t i = 0; i < fact->record->step_count; i++) {
            int step = steps[i];
            if (table->columns.count == MOST_STEPS && index_get(&places, (uint64_t)step) == NONE) {
                continue;
            }
            TimeColumn *column = KEYED_ROW(scratch, table->columns, places, (uint64_t)step);
            if (column->seconds == NULL) {
                *column = (TimeColumn){step, NEW_ARRAY(scratch, double, table->passes.count)};
                for (size_t other = 0; other < table->passes.count; other++) {
                    column->seconds[other] = NAN;
                }
            }
            column->seconds[pass] = fmax(column->seconds[pass], 0) + fact->record->steps[i].seconds;
        }
    }
}

/* The state is the version of the leg's steps, since an edit of one step can slow another; or, with
 * `by_runner`, its runner. */
static Reason find_time(const Spans *spans, Arena *scratch, const SpanLeg *leg,
                        const TimeTable *table, const double *seconds, bool by_runner)
{
    Reason time = reason_about(leg, REASON_DURATION);
    Readings readings = {0};
    for (size_t i = 0; i < table->passes.count; i++) {
        const LegExecution *pass = &table->passes.items[i];
        uint64_t state = by_runner
                             ? runner_of(spans, pass)->key
                             : hash_mix((uint64_t)pass->fact->leg_id, isnan(seconds[i]) ? 0U : 1U);
        time.level[pass->side] += fmax(seconds[i], 0) / table->counts[pass->side];
        PUSH(scratch, readings,
             reading_of(spans, pass->arrival, log1p(fmax(seconds[i], 0) / SHORT_SECONDS), state));
    }
    time.shift = shift_find(&readings, reason_rise(&time));
    if (time.shift.with_state) {
        bool is_new = isnan(seconds[0]) && reason_rise(&time) > 0;
        bool is_gone = isnan(seconds[table->passes.count - 1]) && reason_rise(&time) < 0;
        time.kind = is_new ? REASON_ADDED : is_gone ? REASON_REMOVED : REASON_EDITED;
    }
    return time;
}

/* Steps can each move too little to date, and their job enough. */
static void lend_date(Reasons *steps, const Reason *whole)
{
    double dated = 0;
    EACH (step, *steps) {
        dated += isnan(step->shift.since) ? 0 : reason_rise(step);
    }
    if (isnan(whole->shift.since) || dated / reason_rise(whole) >= 0.5) {
        return;
    }
    EACH (step, *steps) {
        if (isnan(step->shift.since) && reason_rise(step) * reason_rise(whole) > 0) {
            step->kind = whole->kind;
            step->shift = whole->shift;
        }
    }
}

static void find_times(Spans *spans, Arena *scratch, SpanLeg *leg)
{
    TimeTable jobs = passes_of(scratch, leg, false);
    double *seconds = NEW_ARRAY(scratch, double, jobs.passes.count);
    for (size_t i = 0; i < jobs.passes.count; i++) {
        seconds[i] = jobs.passes.items[i].fact->record->seconds;
    }
    if (!isnan(leg->runner.shift.since)) {
        Reason on_runner = find_time(spans, scratch, leg, &jobs, seconds, true);
        if (on_runner.shift.with_state) {
            leg->runner.level[EARLIER] = on_runner.level[EARLIER];
            leg->runner.level[LATER] = on_runner.level[LATER];
            PUSH(spans->arena, leg->times, leg->runner);
            return;
        }
    }
    Reason whole = find_time(spans, scratch, leg, &jobs, seconds, false);
    TimeTable steps = passes_of(scratch, leg, true);
    if (steps.counts[EARLIER] > 0 && steps.counts[LATER] > 0) {
        fill_step_columns(spans, scratch, &steps);
    }
    Reason outside_steps = whole;
    EACH (column, steps.columns) {
        Reason time = find_time(spans, scratch, leg, &steps, column->seconds, false);
        time.step = spans->subjects->steps.items[column->step].title;
        outside_steps.level[LATER] -= reason_rise(&time);
        PUSH(spans->arena, leg->times, time);
    }
    lend_date(&leg->times, &whole);
    /* Where steps overlap, or are not recorded, they do not add up to the job. */
    if (steps.columns.count == 0 ||
        fabs(reason_rise(&outside_steps)) > fabs(reason_rise(&whole)) / 2) {
        leg->times.count = 0;
        PUSH(spans->arena, leg->times, whole);
    }
}

void leg_changes_find(Spans *spans, const RunKind *kind, SpanLeg *leg)
{
    if (kind->sampled[EARLIER] == 0 || kind->sampled[LATER] == 0) {
        leg->presence = reason_about(leg, REASON_RUNS);
        return;
    }
    Arena *scratch = arena_create();
    leg->presence = find_presence(spans, scratch, kind, leg);
    if (leg->spend[EARLIER].executions > 0 && leg->spend[LATER].executions > 0) {
        leg->runner = find_runner(spans, scratch, leg);
    }
    if (leg->passes[EARLIER].executions > 0 && leg->passes[LATER].executions > 0) {
        find_times(spans, scratch, leg);
    }
    arena_destroy(scratch);
}
