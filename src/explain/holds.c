/* Who held each concurrency group when, and who cancelled whom. */
#include "ciplan/explain/explain.h"

#include <math.h>

enum {
    DEFAULT_CANCEL_SECONDS = 8, /* the median of public runs */
    /* Some logs date a run from its first job, which comes just after the old run's end. */
    LATE_DATE_SECONDS = 5,
    MOST_NEWCOMERS = 128
};

typedef VEC(Hold *) Holds;

static int by_group_and_time(const void *a, const void *b)
{
    const Hold *x = *(Hold *const *)a;
    const Hold *y = *(Hold *const *)b;
    if (x->group != y->group) {
        return ORDER(x->group, y->group);
    }
    return x->ready != y->ready ? ORDER(x->ready, y->ready) : ORDER(x, y);
}

/* A run listed without jobs shows only that it was cancelled, and roughly when. */
static void fill_from_run(const Facts *facts, Hold *hold)
{
    const Arrival *arrival = &facts->arrivals.items[hold->arrival];
    const RunRecord *run = arrival->run;
    if (arrival->kind == ARRIVAL_UNRECORDED && run->conclusion == CONCLUSION_CANCELLED &&
        arrival->attempt == run->attempts) {
        hold->end = fmax(hold->ready, run->updated_at);
        hold->first_cut = isnan(run->updated_at) ? INFINITY : hold->end;
    }
}

static bool can_cancel(const Hold *newcomer, const Hold *hold)
{
    bool was_pending = isinf(hold->first_start) && !newcomer->queue_max;
    return was_pending || newcomer->cancel_in_progress != TRUTH_FALSE;
}

static void link_runs(Facts *facts, const Hold *hold, const Hold *newcomer)
{
    Arrival *later = &facts->arrivals.items[newcomer->arrival];
    if (newcomer->group_unknown) {
        later->group_stand_in = facts->arrivals.items[hold->arrival].group_stand_in;
    }
}

static Hold *find_superseder(const Holds *holds, size_t index)
{
    const Hold *hold = holds->items[index];
    for (size_t i = index + 1; i < holds->count && i <= index + MOST_NEWCOMERS; i++) {
        Hold *newcomer = holds->items[i];
        if (isinf(hold->first_cut) || newcomer->group != hold->group ||
            newcomer->ready > hold->end + LATE_DATE_SECONDS) {
            break;
        }
        bool in_time = newcomer->ready <= hold->first_cut + CLOCK_SLACK_SECONDS;
        bool can_be_late = newcomer->is_run && hold->has_jobs;
        bool too_early =
            hold->has_jobs && newcomer->ready < hold->first_cut - LONGEST_CANCEL_SECONDS;
        if (can_cancel(newcomer, hold) && (in_time || can_be_late) && !too_early) {
            return newcomer;
        }
    }
    return NULL;
}

static void learn_cancel_delay(Explainer *explainer, const Holds *holds)
{
    Facts *facts = explainer->facts;
    for (size_t i = 0; i < holds->count; i++) {
        const Hold *newcomer = find_superseder(holds, i);
        double lag = newcomer != NULL ? holds->items[i]->first_running_cut - newcomer->ready : NAN;
        if (lag > 0 && lag <= LONGEST_CANCEL_SECONDS) {
            PUSH(explainer->arena, explainer->cancel_lags, lag);
        }
    }
    double given = facts->options.settings->cancel_seconds;
    double learned = numbers_select(&explainer->cancel_lags, 0.5);
    facts->cancel_learned = isnan(given) && !isnan(learned);
    facts->cancel_seconds =
        (float)(!isnan(given) ? given : fmax(isnan(learned) ? DEFAULT_CANCEL_SECONDS : learned, 0));
}

static void supersede(Facts *facts, Hold *hold, Hold *newcomer)
{
    Arrival *later = &facts->arrivals.items[newcomer->arrival];
    if (newcomer->is_run && newcomer->ready > hold->first_cut) {
        double at = fmin(hold->first_cut, hold->first_running_cut - facts->cancel_seconds);
        later->at = newcomer->ready = fmax(at, hold->ready + 1);
    }
    hold->cancelled_at = newcomer->ready;
    later->cancels = true;
    link_runs(facts, hold, newcomer);
    if (hold->is_run) {
        facts->arrivals.items[hold->arrival].cause = CAUSE_CONCURRENCY;
    }
}

/* `before` is the hold of the group that ended last so far, or NULL. */
static void admit(Facts *facts, Hold *hold, const Hold *before)
{
    hold->admitted = hold->ready;
    if (before == NULL || !hold->has_jobs) {
        return;
    }
    double freed = before->has_jobs ? before->end : hold->first_created;
    bool fits_record =
        freed > hold->ready && isfinite(freed) && freed <= hold->first_start + CLOCK_SLACK_SECONDS;
    bool shown = fabs(fmin(hold->first_created, hold->first_start) - freed) <= LATE_DATE_SECONDS;
    if (fits_record && (!hold->group_unknown || shown || isfinite(before->cancelled_at))) {
        hold->admitted = fmin(freed, hold->first_start);
        link_runs(facts, before, hold);
    }
}

static Holds in_order(Explainer *explainer)
{
    Holds holds = {0};
    EACH (hold, explainer->holds) {
        if (hold->is_run) {
            fill_from_run(explainer->facts, hold);
        }
        if (hold->is_run || hold->has_jobs) {
            PUSH(explainer->arena, holds, hold);
        }
    }
    SORT(holds, by_group_and_time);
    return holds;
}

typedef enum { ADMIT_RUNS, SETTLE_JOBS, SETTLE_RUNS } Round;

static void play_round(Explainer *explainer, Holds holds, Round round)
{
    const Hold *last = NULL;
    for (size_t i = 0; i < holds.count; i++) {
        Hold *hold = holds.items[i];
        last = last != NULL && last->group == hold->group ? last : NULL;
        if (hold->is_run == (round != SETTLE_JOBS)) {
            admit(explainer->facts, hold, last);
            hold->is_settled = round != ADMIT_RUNS;
            Hold *newcomer = hold->is_settled ? find_superseder(&holds, i) : NULL;
            if (newcomer != NULL) {
                supersede(explainer->facts, hold, newcomer);
            }
        }
        if (last == NULL || hold->end >= last->end) {
            last = hold;
        }
    }
}

static Holds measure_again(Explainer *explainer)
{
    size_t next_hold = 0;
    for (int i = 0; i < (int)explainer->facts->arrivals.count; i++) {
        arena_reset(explainer->scratch);
        timeline_measure_holds(explainer, i, &next_hold);
    }
    return in_order(explainer);
}

void holds_settle(Explainer *explainer)
{
    bool has_job_holds = false;
    EACH (hold, explainer->holds) {
        Arrival *arrival = &explainer->facts->arrivals.items[hold->arrival];
        /* What is unknown holds up or cancels nobody, until the record shows that it did. */
        if (arrival->kind == ARRIVAL_RECORDED || arrival->run->conclusion != CONCLUSION_UNKNOWN) {
            arrival->group_stand_in = hold->group_unknown ? arrival->key : arrival->group_stand_in;
            arrival->cancels = arrival->cancels && hold->cancel_in_progress != TRUTH_UNKNOWN;
        }
        has_job_holds = has_job_holds || !hold->is_run;
    }
    Holds holds = in_order(explainer);
    learn_cancel_delay(explainer, &holds);
    /* A job claims its group only once its run is admitted, and what that group explains must not
     * be blamed on a newer run. */
    if (has_job_holds) {
        play_round(explainer, holds, ADMIT_RUNS);
        holds = measure_again(explainer);
        play_round(explainer, holds, SETTLE_JOBS);
        holds = measure_again(explainer);
    }
    play_round(explainer, holds, SETTLE_RUNS);
}
