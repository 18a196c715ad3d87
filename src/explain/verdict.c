#include "ciplan/explain/verdict.h"

#include "ciplan/base/clock.h"

#include <math.h>

Cuts cuts_none(void)
{
    return (Cuts){{INFINITY, INFINITY, INFINITY, INFINITY, INFINITY}};
}

Cuts cuts_with(Cuts cuts, Cause cause, double at)
{
    cuts.at[cause] = fmin(cuts.at[cause], at);
    return cuts;
}

double cuts_earliest(const Cuts *cuts)
{
    return fmin(cuts->at[CAUSE_FAIL_FAST],
                fmin(cuts->at[CAUSE_CONCURRENCY], cuts->at[CAUSE_PERSON]));
}

static double timeout_seconds(const PlanLeg *leg)
{
    return leg->timeout_seconds > 0 ? leg->timeout_seconds : 6.0 * HOUR_SECONDS;
}

Cause verdict_cause(const Fact *fact, const PlanLeg *leg, const Cuts *cuts, double *at)
{
    const JobRecord *record = fact->record;
    double over = record->seconds - timeout_seconds(leg);
    bool timed_out = over >= -CLOCK_SLACK_SECONDS && over <= LONGEST_CANCEL_SECONDS;
    Cause found = timed_out ? CAUSE_TIMEOUT : CAUSE_NONE;
    *at = timed_out ? record->started_at + timeout_seconds(leg) : INFINITY;
    for (Cause cause = CAUSE_FAIL_FAST; cause < CAUSE_COUNT; cause++) {
        double lag = record->completed_at - cuts->at[cause];
        if (lag >= -CLOCK_SLACK_SECONDS && (lag <= LONGEST_CANCEL_SECONDS || !record->ran) &&
            cuts->at[cause] < *at) {
            found = cause;
            *at = cuts->at[cause];
        }
    }
    return found;
}

/* A job that was created just as another of its run ended, long after its needs did, was waiting
 * for that job under an older workflow. */
static bool had_another_need(const Arrival *arrival, const JobRecord *record, double ready)
{
    enum { PROMPT_SECONDS = 5 };
    for (int i = 0; record->created_at > ready + PROMPT_SECONDS && i < arrival->fact_count; i++) {
        const JobRecord *other = arrival->facts[i].record;
        double gap = record->created_at - other->completed_at;
        if (other != record && other->ran && gap >= 0 && gap <= 1) {
            return true;
        }
    }
    return false;
}

static double own_delay(const Arrival *arrival, const JobRecord *record,
                        const Circumstances *around)
{
    double until = record->ran ? record->started_at : record->completed_at;
    if (around->held_by_siblings || (!record->ran && until < around->ready)) {
        return NAN;
    }
    bool ready_is_wrong =
        until < around->ready - CLOCK_SLACK_SECONDS ||
        (!around->job->detached && had_another_need(arrival, record, around->ready));
    double delay = until - (ready_is_wrong ? record->created_at : around->ready);
    return delay < 0 ? 0 : delay;
}

/* The replay must find the job on its runner when the cancellation comes, and bill what was. */
static void end_as_recorded(Fact *fact, const Circumstances *around, double cut_at)
{
    const double just_before = 0.25;
    const JobRecord *record = fact->record;
    double before_cut = cut_at - record->started_at;
    if (before_cut <= 0 && cut_at - just_before >= around->ready) {
        fact->delay = (float)(cut_at - just_before - around->ready);
        before_cut = just_before;
    }
    before_cut = fmin(fmax(before_cut, 0), record->seconds);
    fact->cancel_seconds = (float)(record->seconds - before_cut);
    fact->seconds = fact->state == FACT_CUT ? (float)before_cut : fact->seconds;
}

static void explain_cancelled(Fact *fact, const Circumstances *around)
{
    double at = 0;
    Cause cause = verdict_cause(fact, around->leg, &around->cuts, &at);
    fact->cause = (uint8_t)cause;
    if (cause == CAUSE_NONE) {
        fact->state = FACT_STUCK;
    } else if (!fact->record->ran) {
        fact->state = FACT_UNSTARTED;
    } else if (cause == CAUSE_TIMEOUT) {
        fact->state = FACT_CUT;
        fact->seconds = (float)timeout_seconds(around->leg);
        fact->cancel_seconds = fmaxf(fact->record->seconds - fact->seconds, 0);
    } else {
        fact->state = FACT_CUT;
        end_as_recorded(fact, around, at);
    }
}

void verdict_apply(Fact *fact, const Arrival *arrival, const Circumstances *around)
{
    const JobRecord *record = fact->record;
    fact->ready = (float)(around->ready - arrival->at);
    fact->delay = (float)own_delay(arrival, record, around);
    fact->seconds = record->seconds;
    fact->echoes = fact->state == FACT_FAILED && around->after_breakage;
    if (record->conclusion == CONCLUSION_CANCELLED) {
        explain_cancelled(fact, around);
        return;
    }
    double cut_at = cuts_earliest(&around->cuts);
    double lag = record->completed_at - cut_at;
    fact->outlives = around->job->detached && record->started_at >= cut_at;
    if (!fact->outlives && record->ran && lag > 0 && lag <= LONGEST_CANCEL_SECONDS) {
        end_as_recorded(fact, around, cut_at);
    }
}
