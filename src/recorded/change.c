/* Lays two spans over the end of the history, and sorts their runs by kind and their jobs by leg.
 */
#include "ciplan/recorded/spans.h"

#include <math.h>

/* Of the earlier span: the least that can be scaled up, and the most that can be a pause. */
static const double LEAST_COVERED = 0.25;
static const double LONGEST_PAUSE = 0.1;

Side side_of(const SpanChange *change, double moment)
{
    if (moment > change->sides[LATER].from) {
        return LATER;
    }
    return moment > change->sides[LATER].from - change->span_seconds ? EARLIER : SIDE_COUNT;
}

static double longest_pause(const History *history)
{
    double longest = 0;
    for (size_t i = 1; i < history->runs.count; i++) {
        longest = fmax(longest,
                       history->runs.items[i].created_at - history->runs.items[i - 1].created_at);
    }
    return longest;
}

/* Days that nobody recorded must not pass for days without runs. */
static bool lay_spans(SpanChange *change, const History *history, Diagnostics *diags)
{
    double span = change->span_seconds;
    double middle = history->until - span;
    double covered = middle - history->from;
    double days = (history->until - history->from) / DAY_SECONDS;
    if (isnan(covered)) {
        return diag_error(diags, NOWHERE, "short-history",
                          "the history has no dates, so --compare has no spans");
    }
    if (covered < LEAST_COVERED * span) {
        return diag_error(
            diags, NOWHERE, "short-history",
            "this --compare needs %.3g days of history, and there are %.3g; choose a span of "
            "half that or less, or fetch with --since %.0fd",
            2 * span / DAY_SECONDS, days, ceil(2 * span / DAY_SECONDS));
    }
    bool is_whole = span - covered <= fmin(longest_pause(history), LONGEST_PAUSE * span);
    change->earlier_scale = is_whole ? 1 : span / covered;
    change->sides[EARLIER] =
        (SpanTotals){.from = is_whole ? middle - span : history->from, .until = middle};
    change->sides[LATER] = (SpanTotals){.from = middle, .until = history->until};
    return true;
}

static void enter_job(Spans *spans, RunKind *kind, LegExecution execution, const Spend *spend)
{
    LegSubject subject = subject_of_fact(spans->subjects, execution.fact);
    SpanLeg *leg = KEYED_ROW(spans->arena, kind->legs, kind->legs_by_key, subject.leg_key);
    leg->of = subject;
    PUSH(spans->arena, leg->executions, execution);
    spend_add(&leg->spend[execution.side], spend, 1);
    spend_add(&leg->passes[execution.side], spend, fact_is_timed_pass(execution.fact));
}

static void enter_attempt(Spans *spans, const Arrival *arrival, Side side)
{
    RunKind *kind =
        KEYED_ROW(spans->arena, spans->kinds, spans->kinds_by_key, kind_of_run(arrival));
    kind->workflow_id = arrival->workflow_id;
    PUSH(spans->arena, kind->attempts, arrival);
    if (arrival->first) {
        kind->runs[side] += side == EARLIER ? spans->change->earlier_scale : 1;
        kind->sampled[side] += arrival->run->has_jobs;
        spans->change->is_sampled |= !arrival->run->has_jobs;
    }
    for (int i = 0; i < arrival->fact_count; i++) {
        Spend spend = spend_of_fact(spans->facts, &arrival->facts[i]);
        spend_add(&kind->spend[side], &spend, 1);
        if (arrival->first && spend.executions > 0) {
            enter_job(spans, kind, (LegExecution){arrival, &arrival->facts[i], side}, &spend);
        }
    }
}

SpanLeg *spans_leg(const Spans *spans, const Arrival *arrival, const Fact *fact)
{
    int kind = index_get(&spans->kinds_by_key, kind_of_run(arrival));
    if (kind == NONE) {
        return NULL;
    }
    int leg = index_get(&spans->kinds.items[kind].legs_by_key,
                        subject_of_fact(spans->subjects, fact).leg_key);
    return leg != NONE ? &spans->kinds.items[kind].legs.items[leg] : NULL;
}

const SpanChange *span_change_of(Arena *arena, const Replay *replay, const Statement *statement,
                                 double span_seconds, Diagnostics *diags)
{
    const Facts *facts = replay_facts(replay);
    SpanChange *change = NEW(arena, SpanChange);
    change->span_seconds = span_seconds;
    if (!lay_spans(change, facts->history, diags)) {
        return NULL;
    }
    Spans spans = {
        .arena = arena_create(), .facts = facts, .change = change, .subjects = statement->subjects};
    EACH (arrival, facts->arrivals) {
        Side side = side_of(change, arrival->run->created_at);
        if (side != SIDE_COUNT && arrival->kind != ARRIVAL_VOID &&
            replay_reports(replay, arrival)) {
            enter_attempt(&spans, arrival, side);
        }
    }
    EACH (kind, spans.kinds) {
        EACH (leg, kind->legs) {
            leg_changes_find(&spans, kind, leg);
        }
    }
    const SpanTotals *sides = change->sides;
    Reasons parts = bill_reasons(&spans);
    Reason whole = {.spend = sides[LATER].spend};
    spend_add(&whole.spend, &sides[EARLIER].spend, -1);
    change->of_bill = reasons_merge(arena, change, &parts, whole);
    parts = wait_reasons(&spans, statement->observed);
    if (change->event != NULL) {
        whole = (Reason){.wait_seconds =
                             sides[LATER].wait_p50_seconds - sides[EARLIER].wait_p50_seconds};
        change->of_wait = reasons_merge(arena, change, &parts, whole);
    }
    arena_destroy(spans.arena);
    return change;
}
