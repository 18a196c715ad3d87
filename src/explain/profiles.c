/* Gathers, over all runs, what a draw needs: each recorded leg's passes, how failures go together,
 * and how often a gate opens. */
#include "ciplan/explain/estimate.h"
#include "ciplan/explain/explain.h"

#include <math.h>

static void note_runner(Facts *facts, RecordedLeg *recorded_leg, int runner)
{
    EACH (seen, recorded_leg->runners) {
        if (*seen == runner) {
            *seen = recorded_leg->runners.items[recorded_leg->runners.count - 1];
            recorded_leg->runners.items[recorded_leg->runners.count - 1] = runner;
            return;
        }
    }
    PUSH(facts->arena, recorded_leg->runners, runner);
}

static void note_fact(Facts *facts, int arrival, const Fact *fact)
{
    RecordedLeg *recorded_leg = &facts->legs.items[fact->leg_id];
    bool broke = fact_broke(fact);
    facts->arrivals.items[arrival].failed = facts->arrivals.items[arrival].failed || broke;
    if (!fact->record->ran || fact->record->untimed) {
        return;
    }
    recorded_leg->executions++;
    recorded_leg->failures += broke;
    recorded_leg->hung_seconds =
        fmaxf(recorded_leg->hung_seconds, fact->cause == CAUSE_TIMEOUT ? fact->seconds : 0);
    note_runner(facts, recorded_leg, fact->runner);
    Indexes *shown = &recorded_leg->with_steps;
    if (fact->record->step_count > 0 &&
        (shown->count == 0 || shown->items[shown->count - 1] != arrival)) {
        PUSH(facts->arena, *shown, arrival);
    }
    if (fact->state == FACT_PASSED || fact->echoes) {
        PUSH(facts->arena, recorded_leg->passes, (Pass){fact->seconds, arrival});
    }
}

static void note_arrival(Facts *facts, int index)
{
    const Arrival *arrival = &facts->arrivals.items[index];
    for (int i = 0; i < arrival->fact_count; i++) {
        const Fact *fact = &arrival->facts[i];
        note_fact(facts, index, fact);
        if (fact->instance != NONE && (i == 0 || fact[-1].instance != fact->instance)) {
            JobInstance *job = &facts->instances.items[fact->instance];
            int legs = arrival_facts(arrival, fact->instance).count;
            job->most_legs = legs > job->most_legs ? legs : job->most_legs;
            if (arrival->first) {
                PUSH(facts->arena, job->with_legs, index);
            }
        }
    }
    for (int i = 0; i < arrival->gate_count; i++) {
        JobInstance *job = &facts->instances.items[arrival->gates[i].instance];
        *(arrival->gates[i].state == GATE_SHUT ? &job->gates_shut : &job->gates_open) += 1;
        job->call_was_seen = job->detached;
    }
}

static int shortest_first(const void *a, const void *b)
{
    const Pass *x = a;
    const Pass *y = b;
    return x->seconds != y->seconds ? ORDER(x->seconds, y->seconds) : ORDER(x->arrival, y->arrival);
}

static void estimate_from_passes(Facts *facts, RecordedLeg *leg)
{
    double sum = 0;
    double squares = 0;
    SORT(leg->passes, shortest_first);
    EACH (pass, leg->passes) {
        sum += pass->seconds;
        squares += (double)pass->seconds * pass->seconds;
    }
    double count = fmax((double)leg->passes.count, 1);
    leg->estimate = (Estimate){.origin = ORIGIN_OWN,
                               .leg_id = (int)(leg - facts->legs.items),
                               .seconds = (float)(sum / count)};
    leg->variance = (float)(fmax(squares - sum * sum / count, 0) / fmax(count - 1, 1));
}

/* With few passes of its own, a leg's times scatter as they did when it had other steps. */
static void borrow_from_other_work(const Facts *facts, RecordedLeg *leg)
{
    const RecordedLeg *best = leg;
    EACH (id, facts->jobs.items[leg->job_id].legs) {
        const RecordedLeg *other = &facts->legs.items[*id];
        best = other->stable_id == leg->stable_id && other->passes.count > best->passes.count
                   ? other
                   : best;
    }
    leg->estimate.leg_id = (int)(best - facts->legs.items);
    leg->estimate.seconds = leg->passes.count > 0 ? leg->estimate.seconds : best->estimate.seconds;
    leg->variance = best->variance;
}

static void estimate_legs(Explainer *explainer)
{
    Facts *facts = explainer->facts;
    EACH (leg, facts->legs) {
        estimate_from_passes(facts, leg);
    }
    const AxisEffects **effects =
        NEW_ARRAY(explainer->arena, const AxisEffects *, facts->jobs.count);
    EACH (leg, facts->legs) {
        if (leg->has_other_work && leg->passes.count < ENOUGH_PASSES) {
            borrow_from_other_work(facts, leg);
        }
        if (facts->legs.items[leg->estimate.leg_id].passes.count > 0) {
            continue;
        }
        bool has_siblings = leg->job_id != NONE && !leg->planned->is_call;
        if (has_siblings && effects[leg->job_id] == NULL) {
            effects[leg->job_id] =
                effects_fit(explainer->arena, facts, &facts->jobs.items[leg->job_id].legs);
        }
        leg->estimate =
            estimate_leg(facts, has_siblings ? effects[leg->job_id] : NULL,
                         facts->workflows.items[leg->workflow_id].path,
                         has_siblings ? leg->plan->jobs.items[leg->planned->job].job : NULL,
                         leg->name, has_siblings ? &leg->planned->axes : &(Axes){0});
    }
}

/* Under fail-fast only the first failure shows, so such a run says nothing of the other legs. */
static void note_failures(Facts *facts, FactSpan legs)
{
    RecordedJob *recorded_job =
        &facts->jobs.items[facts->instances.items[legs.items[0].instance].job_id];
    int failed = 0;
    int passed = 0;
    double first_failure = INFINITY;
    double last_end = -INFINITY;
    double sum = 0;
    double squares = 0;
    for (const Fact *fact = legs.items; fact < legs.items + legs.count; fact++) {
        passed += fact->state == FACT_PASSED;
        last_end = fmax(last_end, fact->record->completed_at);
        if (fact_broke(fact) && fact->record->ran) {
            failed++;
            first_failure = fmin(first_failure, fact->record->completed_at);
            double point = log(fact_progress(facts, fact));
            sum += point;
            squares += point * point;
        }
    }
    enum { RAN_ON_SECONDS = 60 };
    bool ran_on = !recorded_job->planned->fail_fast || last_end > first_failure + RAN_ON_SECONDS;
    if (failed > 0 && legs.count > 1 && failed + passed == legs.count && ran_on) {
        PUSH(facts->arena, recorded_job->followed_shares, (failed - 1.0) / (legs.count - 1.0));
        recorded_job->point_squares += fmax(squares - sum * sum / failed, 0);
        recorded_job->point_freedom += failed - 1;
    }
}

void profiles_learn(Explainer *explainer)
{
    Facts *facts = explainer->facts;
    for (size_t i = 0; i < facts->arrivals.count; i++) {
        note_arrival(facts, (int)i);
    }
    estimate_legs(explainer);
    for (size_t index = 0; index < facts->arrivals.count; index++) {
        const Arrival *arrival = &facts->arrivals.items[index];
        for (int i = 0; arrival->failed && arrival->first && i < arrival->fact_count;) {
            FactSpan legs = arrival_facts(arrival, arrival->facts[i].instance);
            if (legs.count > 0) {
                note_failures(facts, legs);
            }
            i += legs.count > 0 ? legs.count : 1;
        }
    }
}
