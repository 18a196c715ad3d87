/* Splits the change of the bill. A span's bill is runs x jobs a run x minutes a job x price, plus
 * re-runs. Each factor changes in that order, with those before it at their new value and those
 * after it at their old one, so the parts add up. */
#include "ciplan/recorded/flakes.h"
#include "ciplan/recorded/spans.h"

#include <math.h>

/* Runs are counted by the day, or by this share of a span that is shorter or far longer. */
enum { FEWEST_COUNTS = 4, MOST_COUNTS = 400 };

static Spend scaled(const Spend *spend, double times)
{
    Spend product = {0};
    spend_add(&product, spend, times);
    return product;
}

static void add_part(Spans *spans, Reasons *parts, Reason reason, Spend spend)
{
    reason.spend = spend;
    PUSH(spans->arena, *parts, reason);
}

/* Of that span, or of the other if no run of this one has its jobs. */
static Spend spend_per_run(const RunKind *kind, Side side)
{
    Side known = kind->sampled[side] > 0 ? side : (Side)(LATER - side);
    return scaled(&kind->spend[known], 1 / fmax(kind->sampled[known], 1));
}

static uint64_t triggers_state(const Arrival *arrival)
{
    return arrival->version != NULL ? node_hash(node_get(arrival->version->workflow->root, "on"))
                                    : 0;
}

/* A count has the date of its first run, and the version of the run nearest to its middle, or else
 * that of the count before. */
static Shift date_run_count(const Spans *spans, int workflow_id, double direction)
{
    const SpanChange *change = spans->change;
    double until = change->sides[LATER].until;
    double period = fmin(fmax(DAY_SECONDS, change->span_seconds / MOST_COUNTS),
                         change->span_seconds / FEWEST_COUNTS);
    size_t count = (size_t)((until - change->sides[EARLIER].from) / period);
    double from = until - (double)count * period;
    Readings readings = {NEW_ARRAY(spans->arena, Reading, count), count, count};
    double *distances = NEW_ARRAY(spans->arena, double, count);
    EACH (kind, spans->kinds) {
        for (size_t i = 0; kind->workflow_id == workflow_id && i < kind->attempts.count; i++) {
            const Arrival *attempt = kind->attempts.items[i];
            double at = attempt->run->created_at;
            if (!attempt->first || at <= from) {
                continue;
            }
            size_t place = (size_t)fmin(ceil((at - from) / period), (double)count) - 1;
            Reading *reading = &readings.items[place];
            reading->at = reading->value++ == 0 ? at : fmin(reading->at, at);
            double distance = fabs(at - from - ((double)place + 0.5) * period);
            if (reading->value == 1 || distance < distances[place]) {
                distances[place] = distance;
                reading->version = version_stamp_of(spans->subjects, attempt);
                reading->state = triggers_state(attempt);
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        Reading *reading = &readings.items[i];
        reading->at = reading->value > 0 ? reading->at : from + (double)i * period;
        if (i > 0 && reading->version.at < reading[-1].version.at) {
            reading->version = reading[-1].version;
            reading->state = reading[-1].state;
        }
    }
    Shift shift = shift_find(&readings, direction);
    /* A workflow that was merely idle until then shows its old version for the first time. */
    if (shift.with_state && shift.since < change->sides[EARLIER].from) {
        EACH (reading, readings) {
            reading->state = 0;
        }
        return shift_find(&readings, direction);
    }
    return shift;
}

static void add_run_counts(Spans *spans, Reasons *parts)
{
    Reason *of_workflows = NEW_ARRAY(spans->arena, Reason, spans->facts->workflows.count);
    EACH (kind, spans->kinds) {
        Reason *reason = &of_workflows[kind->workflow_id];
        for (Side side = 0; side < SIDE_COUNT; side++) {
            Spend per_run = spend_per_run(kind, side);
            spend_add(&spans->change->sides[side].spend, &per_run, kind->runs[side]);
            spans->change->sides[side].runs += kind->runs[side];
            reason->level[side] += kind->runs[side];
        }
        Spend per_run = spend_per_run(kind, EARLIER);
        spend_add(&reason->spend, &per_run, kind->runs[LATER] - kind->runs[EARLIER]);
    }
    for (int id = 0; id < (int)spans->facts->workflows.count; id++) {
        Reason reason = of_workflows[id];
        if (reason.spend.billed_minutes != 0) {
            reason.of = (LegSubject){.workflow = spans->facts->workflows.items[id].path};
            reason.shift = date_run_count(spans, id, reason.spend.billed_minutes);
            reason.kind = reason.shift.with_state ? REASON_TRIGGERS : REASON_RUNS;
            PUSH(spans->arena, *parts, reason);
        }
    }
}

/* The job that the attempt was made for: the first at fault in the attempt before, if any was. */
static LegSubject subject_of_rerun(const Subjects *subjects, const Arrival *rerun)
{
    const Facts *facts = subjects->facts;
    int before = facts_arrival_of(facts, rerun->run, rerun->attempt - 1);
    for (int i = 0; before != NONE && i < facts->arrivals.items[before].fact_count; i++) {
        if (fact_is_at_fault(&facts->arrivals.items[before].facts[i])) {
            return subject_of_job(
                subject_of_fact(subjects, &facts->arrivals.items[before].facts[i]));
        }
    }
    return (LegSubject){.workflow = facts->workflows.items[rerun->workflow_id].path};
}

static Shift date_reruns(const Spans *spans, const RunKind *kind, const Index *reruns,
                         const Reason *reason)
{
    Arena *scratch = arena_create();
    Readings readings = {0};
    EACH (attempt, kind->attempts) {
        if ((*attempt)->first && (*attempt)->run->has_jobs) {
            uint64_t key = hash_mix(reason->of.job_key, (uintptr_t)(*attempt)->run);
            PUSH(scratch, readings, reading_of(spans, *attempt, index_get(reruns, key) != NONE, 0));
        }
    }
    Shift shift = shift_find(&readings, reason->spend.billed_minutes);
    arena_destroy(scratch);
    return shift;
}

static void add_reruns(Spans *spans, Reasons *parts, const RunKind *kind)
{
    Reasons by_job = {0};
    Index places = {0};
    Index reruns = {0};
    EACH (attempt, kind->attempts) {
        const Arrival *rerun = *attempt;
        if (rerun->first || !rerun->run->has_jobs) {
            continue;
        }
        LegSubject subject = subject_of_rerun(spans->subjects, rerun);
        Reason *reason = KEYED_ROW(spans->arena, by_job, places, subject.job_key);
        reason->kind = REASON_RERUNS;
        reason->of = subject;
        Side side = side_of(spans->change, rerun->run->created_at);
        reason->level[side] += kind->runs[side] / kind->sampled[side];
        for (int i = 0; i < rerun->fact_count; i++) {
            Spend spend = spend_of_fact(spans->facts, &rerun->facts[i]);
            spend_add(&reason->spend, &spend,
                      (side == LATER ? 1 : -1) * kind->runs[LATER] / kind->sampled[side]);
        }
        index_put(spans->arena, &reruns, hash_mix(subject.job_key, (uintptr_t)rerun->run), 0);
    }
    EACH (reason, by_job) {
        reason->shift = date_reruns(spans, kind, &reruns, reason);
        PUSH(spans->arena, *parts, *reason);
    }
}

static double minutes_each(const Spend *spend)
{
    return spend->billed_minutes / spend->executions;
}

/* Shares what a pass is billed more among its steps, so that a step which tips a job over a minute
 * gets that minute. Returns the minutes of one execution that they explain. */
static double add_times(Spans *spans, Reasons *parts, const SpanLeg *leg, const Spend *of_a_minute)
{
    double net = 0;
    double gross = 0;
    EACH (time, leg->times) {
        net += reason_rise(time);
        gross += fabs(reason_rise(time));
    }
    if (gross == 0) {
        return 0;
    }
    double billed = minutes_each(&leg->passes[LATER]) - minutes_each(&leg->passes[EARLIER]);
    double per_second =
        billed * net >= 0 && fabs(net) >= gross / 2 ? billed / net : 1.0 / MINUTE_SECONDS;
    /* A job that fails or is cancelled gets through only a part of its steps. */
    per_second *= fmin(minutes_each(&leg->spend[LATER]) / minutes_each(&leg->passes[LATER]), 1);
    EACH (time, leg->times) {
        add_part(spans, parts, *time, scaled(of_a_minute, reason_rise(time) * per_second));
    }
    return net * per_second;
}

static Reason find_cut_short(const Spans *spans, const SpanLeg *leg)
{
    Reason reason = {.kind = REASON_CUT_SHORT, .of = leg->of};
    for (Side side = 0; side < SIDE_COUNT; side++) {
        reason.level[side] = 1 - leg->passes[side].executions / leg->spend[side].executions;
    }
    Arena *scratch = arena_create();
    Readings readings = {0};
    EACH (execution, leg->executions) {
        PUSH(scratch, readings,
             reading_by_version(spans, execution->arrival, !fact_is_timed_pass(execution->fact)));
    }
    reason.shift = shift_find(&readings, reason_rise(&reason));
    arena_destroy(scratch);
    return reason;
}

static void add_leg(Spans *spans, Reasons *parts, const RunKind *kind, const SpanLeg *leg)
{
    const Spend *earlier = &leg->spend[EARLIER];
    const Spend *later = &leg->spend[LATER];
    const Spend *known = earlier->executions > 0 ? earlier : later;
    add_part(spans, parts, leg->presence,
             scaled(known, kind->runs[LATER] * reason_rise(&leg->presence) / known->executions));
    if (earlier->billed_minutes == 0 || later->billed_minutes == 0) {
        return;
    }
    /* One minute more in each later execution, at the earlier price. */
    double executions = kind->runs[LATER] * leg->presence.level[LATER];
    Spend of_a_minute = scaled(earlier, executions / earlier->billed_minutes);
    double explained = add_times(spans, parts, leg, &of_a_minute);
    if (leg->passes[EARLIER].executions + leg->passes[LATER].executions <
        (double)leg->executions.count) {
        double unexplained = minutes_each(later) - minutes_each(earlier) - explained;
        add_part(spans, parts, find_cut_short(spans, leg), scaled(&of_a_minute, unexplained));
    }
    Spend by_price = scaled(later, executions / later->executions);
    spend_add(&by_price, &of_a_minute, -minutes_each(later));
    add_part(spans, parts, leg->runner, by_price);
}

Reasons bill_reasons(Spans *spans)
{
    Reasons parts = {0};
    add_run_counts(spans, &parts);
    EACH (kind, spans->kinds) {
        if (kind->sampled[EARLIER] > 0 && kind->sampled[LATER] > 0) {
            add_reruns(spans, &parts, kind);
            EACH (leg, kind->legs) {
                add_leg(spans, &parts, kind, leg);
            }
        }
    }
    return parts;
}
