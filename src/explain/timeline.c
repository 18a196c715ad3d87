/* Walks a recorded run as the simulator would, to find when each job was ready, what cancelled it
 * and what its unknown condition came to. The first walks only measure the holds on groups, since a
 * run cannot be explained before the runs around it are known. */
#include "ciplan/explain/claims.h"
#include "ciplan/explain/verdict.h"

#include <math.h>

/* What the records of a leg, job or call add up to. */
typedef struct {
    double first_created, first_start, end, first_running_cut, first_cut;
    bool recorded, failed, cancelled, passed;
} Span;

typedef struct {
    double ready;
    Cuts cuts;
    bool broken;   /* a job before it failed or was cancelled */
    bool relays;   /* it is of a kind that fails for that alone */
    bool unopened; /* its call or run was cancelled before it began, which spares no job */
} Entry;

typedef struct {
    bool visited, all_passed, any_failed, any_broken;
    uint8_t result;
    Span span;
} Visit;

typedef struct {
    Explainer *explainer;
    Arrival *arrival;
    const PlanNumbers *numbers;
    size_t *next_hold; /* NULL on the first walk, which lists the holds */
    bool is_last;
    Visit *visits;
    VEC(Gate) gates;
    double last_uncut_end; /* of the jobs that cancelling the run would have stopped */
} Walk;

static Span walk_call(Walk *walk, int leg, Entry entry, bool cancellable);

static Span empty_span(double ready)
{
    return (Span){INFINITY, INFINITY, ready, INFINITY, INFINITY, false, false, false, false};
}

/* fmin and fmax without the call, where only the second can be NAN. */
static double earlier(double known, double other)
{
    return other < known ? other : known;
}

static double later(double known, double other)
{
    return other > known ? other : known;
}

static void span_add_record(Span *span, const JobRecord *record)
{
    span->recorded = true;
    span->first_created = earlier(span->first_created, record->created_at);
    span->first_start = earlier(span->first_start, record->ran ? record->started_at : INFINITY);
    span->end = later(span->end, record->completed_at);
}

static void span_add(Span *span, const Span *part)
{
    span->first_created = earlier(span->first_created, part->first_created);
    span->first_start = earlier(span->first_start, part->first_start);
    span->end = later(span->end, part->end);
    span->first_running_cut = earlier(span->first_running_cut, part->first_running_cut);
    span->first_cut = earlier(span->first_cut, part->first_cut);
    span->recorded = span->recorded || part->recorded;
    span->failed = span->failed || part->failed;
    span->cancelled = span->cancelled || part->cancelled;
    span->passed = span->passed || part->passed;
}

static const Concurrency *claim_of(const Walk *walk, const PlanLeg *leg, int step)
{
    const Concurrency *claims = walk->arrival->planned->claims.items;
    int index = leg->claims[step];
    return index != NONE && claims[index].group != NULL ? &claims[index] : NULL;
}

/* Returns where the leg's holds start; once settled, they delay and cancel the entry. */
static size_t enter_groups(Walk *walk, const PlanLeg *leg, Entry *entry)
{
    Explainer *explainer = walk->explainer;
    size_t first = walk->next_hold != NULL ? *walk->next_hold : explainer->holds.count;
    for (int step = 0; step < CLAIMS_PER_LEG; step++) {
        const Concurrency *claim = claim_of(walk, leg, step);
        if (claim != NULL && walk->next_hold != NULL) {
            Hold *hold = &explainer->holds.items[(*walk->next_hold)++];
            hold->ready = hold->is_settled ? hold->ready : entry->ready;
            entry->ready = fmax(entry->ready, hold->admitted);
            entry->cuts = cuts_with(entry->cuts, CAUSE_CONCURRENCY, hold->cancelled_at);
            entry->unopened =
                entry->unopened || (isfinite(hold->cancelled_at) && isinf(hold->first_start));
        } else if (claim != NULL) {
            const Arrival *arrival = walk->arrival;
            Hold hold = {.group = claim_key(explainer->scratch, claim, leg, arrival->run,
                                            arrival->group_stand_in),
                         .arrival = (int)(arrival - explainer->facts->arrivals.items),
                         .cancel_in_progress = claim->cancel_in_progress,
                         .is_run = leg->job == 0,
                         .queue_max = claim->queue_max,
                         .group_unknown = claim_is_unknown(claim),
                         .ready = entry->ready,
                         .admitted = -INFINITY,
                         .cancelled_at = INFINITY};
            PUSH(explainer->arena, explainer->holds, hold);
        }
    }
    return first;
}

static void leave_groups(Walk *walk, const PlanLeg *leg, size_t first, const Span *span)
{
    for (int step = 0; step < CLAIMS_PER_LEG; step++) {
        Hold *hold =
            claim_of(walk, leg, step) != NULL ? &walk->explainer->holds.items[first++] : NULL;
        if (hold != NULL && !hold->is_settled) {
            hold->has_jobs = span->recorded;
            hold->first_created = span->first_created;
            hold->first_start = span->first_start;
            hold->end = span->end;
            hold->first_running_cut = span->first_running_cut;
            hold->first_cut = span->first_cut;
        }
    }
}

static const PlanLeg *leg_of(const Walk *walk, const PlanJob *job, const Fact *fact)
{
    const PlanLeg *legs = walk->numbers->plan->legs.items + job->first_leg;
    const RecordedLeg *recorded = &walk->explainer->facts->legs.items[fact->leg_id];
    for (int i = 1; i < job->leg_count; i++) {
        if (walk->numbers->legs[job->first_leg + i] == fact->leg_id ||
            (job->elastic && legs[i].key == recorded->planned->key)) {
            return &legs[i];
        }
    }
    return legs;
}

static bool counts_as_failure(const Walk *walk, const PlanJob *job, const Fact *fact)
{
    return fact->state == FACT_FAILED &&
           !failure_is_tolerated(leg_of(walk, job, fact), walk->arrival);
}

static Span walk_fact(Walk *walk, const PlanJob *job, Fact *fact, Entry entry, bool held)
{
    const JobRecord *record = fact->record;
    const PlanLeg *leg = leg_of(walk, job, fact);
    size_t holds = enter_groups(walk, leg, &entry);
    Span span = empty_span(entry.ready);
    span_add_record(&span, record);
    span.failed = counts_as_failure(walk, job, fact);
    span.cancelled = record->conclusion == CONCLUSION_CANCELLED;
    span.passed = !span.failed && !span.cancelled;

    double cut_at = 0;
    Cause cause = span.cancelled ? verdict_cause(fact, leg, &entry.cuts, &cut_at) : CAUSE_NONE;
    if (span.cancelled && cause == CAUSE_NONE) {
        span.first_cut = fmin(INFINITY, record->completed_at);
        span.first_running_cut = record->ran ? span.first_cut : INFINITY;
    }
    if (walk->is_last) {
        Circumstances around = {job,        leg,  entry.ready,
                                entry.cuts, held, entry.broken && entry.relays};
        verdict_apply(fact, walk->arrival, &around);
    } else if (walk->next_hold == NULL && cause == CAUSE_FAIL_FAST && record->ran) {
        PUSH(walk->explainer->arena, walk->explainer->cancel_lags, record->completed_at - cut_at);
    }
    leave_groups(walk, leg, holds, &span);
    return span;
}

/* Whether the job's legs failed or were cancelled, and when the first failing leg ended. */
static Span outline(const Walk *walk, int job_index, double *first_failure)
{
    const Plan *plan = walk->numbers->plan;
    const PlanJob *job = &plan->jobs.items[job_index];
    FactSpan facts = arrival_facts(walk->arrival, walk->numbers->instances[job_index]);
    Span whole = empty_span(-INFINITY);
    bool calls = job->leg_count > 0 && plan->legs.items[job->first_leg].is_call;
    *first_failure = INFINITY;
    for (int i = 0; i < (calls ? job->leg_count : facts.count); i++) {
        Span leg = empty_span(-INFINITY);
        if (calls) {
            EACH (child, plan->legs.items[job->first_leg + i].children) {
                Span part = outline(walk, *child, &(double){0});
                span_add(&leg, &part);
            }
        } else {
            leg.end = fmax(leg.end, facts.items[i].record->completed_at);
            leg.failed = counts_as_failure(walk, job, &facts.items[i]);
            leg.cancelled = facts.items[i].record->conclusion == CONCLUSION_CANCELLED;
        }
        *first_failure =
            leg.failed && isfinite(leg.end) ? fmin(*first_failure, leg.end) : *first_failure;
        span_add(&whole, &leg);
    }
    return whole;
}

static bool waited_its_turn(const PlanJob *job, FactSpan facts, int index)
{
    const JobRecord *own = facts.items[index].record;
    int ahead = 0;
    for (int i = 0; job->max_parallel > 0 && i < facts.count; i++) {
        const JobRecord *other = facts.items[i].record;
        ahead += other->ran && (!own->ran || other->started_at < own->started_at);
    }
    return job->max_parallel > 0 && ahead >= job->max_parallel;
}

static Span walk_legs(Walk *walk, int job_index, Entry entry, bool cancellable)
{
    const Plan *plan = walk->numbers->plan;
    const PlanJob *job = &plan->jobs.items[job_index];
    double first_failure = INFINITY;
    if (job->fail_fast && outline(walk, job_index, &first_failure).cancelled) {
        entry.cuts = cuts_with(entry.cuts, CAUSE_FAIL_FAST, first_failure);
    }
    Span span = empty_span(entry.ready);
    FactSpan facts = arrival_facts(walk->arrival, walk->numbers->instances[job_index]);
    for (int i = 0; i < facts.count; i++) {
        Fact *fact = &walk->arrival->facts[&facts.items[i] - walk->arrival->facts];
        Span part = walk_fact(walk, job, fact, entry, waited_its_turn(job, facts, i));
        if (cancellable && !job->detached && !part.cancelled) {
            walk->last_uncut_end = fmax(walk->last_uncut_end, fact->record->completed_at);
        }
        span_add(&span, &part);
    }
    /* Under max-parallel a call starts when an earlier one ends. */
    Numbers ends = {0};
    for (int i = 0; i < job->leg_count && plan->legs.items[job->first_leg].is_call; i++) {
        if (job->max_parallel > 0 && i >= job->max_parallel) {
            numbers_sort(&ends);
            entry.ready = ends.items[i - job->max_parallel];
        }
        Span part = walk_call(walk, job->first_leg + i, entry, cancellable);
        PUSH(walk->explainer->scratch, ends, part.end);
        span_add(&span, &part);
    }
    return span;
}

static Truth judge(Walk *walk, const PlanJob *job, const Visit *visit, bool cancelled)
{
    if (job->condition.is_default) {
        return visit->all_passed && !cancelled ? TRUTH_TRUE : TRUTH_FALSE;
    }
    uint8_t *results = NEW_ARRAY(walk->explainer->scratch, uint8_t, job->needs.count);
    for (size_t i = 0; i < job->needs.count; i++) {
        results[i] = walk->visits[job->needs.items[i]].result;
    }
    JobStatus status = {visit->all_passed && !cancelled, visit->any_failed, cancelled, results};
    return condition_holds(&job->condition, &status);
}

/* It reads its needs' results, or runs only when one of them is bad. */
static bool relays_failures(Walk *walk, int job_index)
{
    const PlanJob *job = &walk->numbers->plan->jobs.items[job_index];
    JobStatus all_well = {.success = true,
                          .need_results =
                              NEW_ARRAY(walk->explainer->scratch, uint8_t, job->needs.count)};
    return job_traits(job->job)->is_roll_up ||
           condition_holds(&job->condition, &all_well) == TRUTH_FALSE;
}

/* Notes what the run shows of an unknown condition or matrix, and returns the job's result. */
static Result conclude(Walk *walk, int job_index, const Span *span, Truth truth)
{
    const PlanJob *job = &walk->numbers->plan->jobs.items[job_index];
    int id = walk->numbers->instances[job_index];
    const RecordedWorkflow *workflow_id =
        &walk->explainer->facts->workflows.items[walk->arrival->workflow_id];
    bool skipped = !span->recorded && arrival_gate(walk->arrival, id) != NULL;
    bool reached = span->recorded && (span->first_start < INFINITY || truth != TRUTH_FALSE);
    bool partial = !walk->arrival->first;
    int state = NONE;
    if (truth == TRUTH_UNKNOWN &&
        (skipped || (!span->recorded && !partial && !workflow_id->lists_skips))) {
        state = GATE_SHUT;
    } else if (job->elastic && truth != TRUTH_FALSE && !span->recorded && !partial) {
        state = GATE_EMPTY;
    } else if (reached && job->condition.unknown.count > 0) {
        state = GATE_OPEN;
    }
    if (state != NONE) {
        PUSH(walk->explainer->scratch, walk->gates, (Gate){id, (GateState)state});
    }
    if (span->failed || span->cancelled) {
        return span->failed ? RESULT_FAILURE : RESULT_CANCELLED;
    }
    if (state == GATE_EMPTY) {
        return empty_matrix_fails(job, walk->arrival) ? RESULT_FAILURE : RESULT_SKIPPED;
    }
    bool left_out = state == GATE_SHUT || truth == TRUTH_FALSE || span->recorded;
    return span->passed || !left_out ? RESULT_SUCCESS : RESULT_SKIPPED;
}

static const Visit *visit_job(Walk *walk, int job_index, Entry entry, bool cancellable)
{
    const PlanJob *job = &walk->numbers->plan->jobs.items[job_index];
    Visit *visit = &walk->visits[job_index];
    if (visit->visited) {
        return visit;
    }
    *visit = (Visit){.visited = true, .all_passed = true, .any_broken = entry.broken};
    Entry own = entry;
    EACH (index, job->needs) {
        const Visit *need = visit_job(walk, *index, entry, cancellable);
        own.ready = fmax(own.ready, need->span.end);
        visit->all_passed = visit->all_passed && need->all_passed && need->result == RESULT_SUCCESS;
        visit->any_failed = visit->any_failed || need->any_failed || need->result == RESULT_FAILURE;
        visit->any_broken = visit->any_broken || need->any_broken || visit->any_failed ||
                            need->result == RESULT_CANCELLED;
    }
    own.broken = visit->any_broken;
    Truth truth = judge(walk, job, visit, cuts_earliest(&entry.cuts) <= own.ready);
    Truth if_cancelled = judge(walk, job, visit, true);
    own.relays = entry.relays || cuts_earliest(&entry.cuts) <= own.ready ||
                 (own.broken && relays_failures(walk, job_index));
    own.cuts = if_cancelled == TRUTH_TRUE && !entry.unopened ? cuts_none() : own.cuts;

    size_t gates_before = walk->gates.count;
    visit->span = walk_legs(walk, job_index, own, cancellable && if_cancelled == TRUTH_FALSE);
    if (!visit->span.recorded) {
        walk->gates.count = gates_before; /* a call that did not run says nothing of its jobs */
    }
    visit->result = (uint8_t)conclude(walk, job_index, &visit->span, truth);
    visit->span.failed = visit->result == RESULT_FAILURE;
    return visit;
}

static Span walk_call(Walk *walk, int leg_index, Entry entry, bool cancellable)
{
    const PlanLeg *leg = &walk->numbers->plan->legs.items[leg_index];
    size_t holds = enter_groups(walk, leg, &entry);
    entry.unopened =
        entry.unopened || (leg_index != 0 && cuts_earliest(&entry.cuts) <= entry.ready);
    Span span = empty_span(entry.ready);
    EACH (child, leg->children) {
        span_add(&span, &visit_job(walk, *child, entry, cancellable)->span);
        span.recorded =
            span.recorded || arrival_gate(walk->arrival, walk->numbers->instances[*child]) != NULL;
    }
    leave_groups(walk, leg, holds, &span);
    return span;
}

static Span walk_run(Walk *walk)
{
    Arrival *arrival = walk->arrival;
    walk->numbers = arrival->numbers;
    walk->visits = NEW_ARRAY(walk->explainer->scratch, Visit, walk->numbers->plan->jobs.count);
    walk->gates.count = 0;
    walk->last_uncut_end = -INFINITY;
    Entry entry = {.ready = arrival->at,
                   .cuts = cuts_with(cuts_none(), CAUSE_PERSON, arrival->person_cancels_at)};
    return walk_call(walk, 0, entry, true);
}

/* Most runs have no cancelled job and at most a group of their own, and need no walk to measure. */
static bool measure_plainly(Walk *walk)
{
    const Arrival *arrival = walk->arrival;
    if (arrival->planned->claims.count > 1) {
        return false;
    }
    Span span = empty_span(arrival->at);
    span.recorded = arrival->gate_count > 0;
    for (const Fact *fact = arrival->facts; fact < arrival->facts + arrival->fact_count; fact++) {
        if (fact->record->conclusion == CONCLUSION_CANCELLED) {
            return false;
        }
        if (fact->instance != NONE) {
            span_add_record(&span, fact->record);
        }
    }
    const PlanLeg *whole = &arrival->planned->plan->legs.items[0];
    size_t holds = enter_groups(walk, whole, &(Entry){.ready = arrival->at, .cuts = cuts_none()});
    leave_groups(walk, whole, holds, &span);
    return true;
}

void timeline_measure_holds(Explainer *explainer, int index, size_t *next_hold)
{
    Arrival *arrival = &explainer->facts->arrivals.items[index];
    Walk walk = {.explainer = explainer, .arrival = arrival, .next_hold = next_hold};
    if (arrival->planned != NULL && arrival->kind != ARRIVAL_VOID && !measure_plainly(&walk)) {
        walk_run(&walk);
    }
}

/* Cancelled jobs that no rule explains were cancelled by a person, with their run, unless other
 * jobs went on long after. NAN if that is not so. */
static double person_cancelled_at(const Walk *walk, const Span *span)
{
    const Arrival *arrival = walk->arrival;
    const RunRecord *run = arrival->run;
    double delay = walk->explainer->facts->cancel_seconds;
    if (arrival->kind == ARRIVAL_UNRECORDED) {
        bool was = run->conclusion == CONCLUSION_CANCELLED && arrival->cause == CAUSE_NONE &&
                   arrival->attempt == run->attempts;
        return !was ? NAN
                    : fmax(arrival->at, run->has_jobs ? arrival->at : run->updated_at - delay);
    }
    enum { STRAGGLER_SECONDS = 60 };
    double at = fmin(span->first_cut, span->first_running_cut - delay);
    return isinf(at) || walk->last_uncut_end > at + STRAGGLER_SECONDS ? NAN : at;
}

void timeline_explain(Explainer *explainer, int index, size_t *next_hold)
{
    Arrival *arrival = &explainer->facts->arrivals.items[index];
    if (arrival->planned == NULL || arrival->kind == ARRIVAL_VOID) {
        arrival->gate_count = 0;
        return;
    }
    size_t first_hold = *next_hold;
    Walk walk = {
        .explainer = explainer, .arrival = arrival, .next_hold = next_hold, .is_last = true};
    Span span = walk_run(&walk);
    arrival->person_cancels_at = person_cancelled_at(&walk, &span);
    if (!isnan(arrival->person_cancels_at)) {
        arrival->cause = arrival->cause == CAUSE_NONE ? CAUSE_PERSON : arrival->cause;
        *next_hold = first_hold;
        walk_run(&walk);
    }
    size_t count = arrival->kind == ARRIVAL_RECORDED ? walk.gates.count : 0;
    arrival->gates = arena_copy(explainer->facts->arena, walk.gates.items, count, sizeof(Gate));
    arrival->gate_count = (int)count;
}
