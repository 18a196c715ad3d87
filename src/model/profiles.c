/* Gathers, over all runs, what a draw needs: each task's passes, how failures go together, and how
 * often a gate opens. */
#include "ciplan/model/estimate.h"
#include "ciplan/model/explain.h"

#include <math.h>

static void note_runner(Facts *facts, Task *task, int runner)
{
    EACH (seen, task->runners) {
        if (*seen == runner) {
            *seen = task->runners.items[task->runners.count - 1];
            task->runners.items[task->runners.count - 1] = runner;
            return;
        }
    }
    PUSH(facts->arena, task->runners, runner);
}

static void note_fact(Facts *facts, int arrival, const Fact *fact)
{
    Task *task = &facts->tasks.items[fact->task];
    bool broke = fact_broke(fact);
    facts->arrivals.items[arrival].failed = facts->arrivals.items[arrival].failed || broke;
    if (!fact->record->ran || fact->record->untimed) {
        return;
    }
    task->executions++;
    task->failures += broke;
    task->hung_seconds =
        fmaxf(task->hung_seconds, fact->cause == CAUSE_TIMEOUT ? fact->seconds : 0);
    note_runner(facts, task, fact->runner);
    if (fact->state == FACT_PASSED || fact->echoes) {
        PUSH(facts->arena, task->passes, (Pass){fact->seconds, arrival});
    }
}

static void note_arrival(Facts *facts, int index)
{
    const Arrival *arrival = &facts->arrivals.items[index];
    for (int i = 0; i < arrival->fact_count; i++) {
        const Fact *fact = &arrival->facts[i];
        note_fact(facts, index, fact);
        if (fact->job != NONE && (i == 0 || fact[-1].job != fact->job)) {
            JobFacts *job = &facts->jobs.items[fact->job];
            int legs = arrival_facts(arrival, fact->job).count;
            job->most_legs = legs > job->most_legs ? legs : job->most_legs;
            if (arrival->first) {
                PUSH(facts->arena, job->with_legs, index);
            }
        }
    }
    for (int i = 0; i < arrival->gate_count; i++) {
        JobFacts *job = &facts->jobs.items[arrival->gates[i].job];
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

static void estimate_tasks(Explainer *explainer)
{
    Facts *facts = explainer->facts;
    EACH (task, facts->tasks) {
        double sum = 0;
        SORT(task->passes, shortest_first);
        EACH (pass, task->passes) {
            sum += pass->seconds;
        }
        task->estimate = (Estimate){.origin = ORIGIN_OWN,
                                    .task = (int)(task - facts->tasks.items),
                                    .seconds = (float)(sum / fmax((double)task->passes.count, 1))};
    }
    const AxisEffects **effects =
        NEW_ARRAY(explainer->arena, const AxisEffects *, facts->families.count);
    EACH (task, facts->tasks) {
        if (task->passes.count > 0) {
            continue;
        }
        bool has_siblings = task->family != NONE && !task->leg->is_call;
        if (has_siblings && effects[task->family] == NULL) {
            effects[task->family] = effects_fit(explainer->arena, facts, task->family);
        }
        task->estimate = estimate_leg(facts, has_siblings ? effects[task->family] : NULL,
                                      facts->flows.items[task->flow].path, task->name,
                                      has_siblings ? &task->leg->axes : &(Axes){0});
    }
}

/* Under fail-fast only the first failure shows, so such a run says nothing of the other legs. */
static void note_failures(Facts *facts, FactSpan legs)
{
    Family *family = &facts->families.items[facts->jobs.items[legs.items[0].job].family];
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
    bool ran_on = !family->job->fail_fast || last_end > first_failure + RAN_ON_SECONDS;
    if (failed > 0 && legs.count > 1 && failed + passed == legs.count && ran_on) {
        PUSH(facts->arena, family->followed_shares, (failed - 1.0) / (legs.count - 1.0));
        family->point_squares += fmax(squares - sum * sum / failed, 0);
        family->point_freedom += failed - 1;
    }
}

void profiles_learn(Explainer *explainer)
{
    Facts *facts = explainer->facts;
    for (size_t i = 0; i < facts->arrivals.count; i++) {
        note_arrival(facts, (int)i);
    }
    estimate_tasks(explainer);
    for (size_t index = 0; index < facts->arrivals.count; index++) {
        const Arrival *arrival = &facts->arrivals.items[index];
        for (int i = 0; arrival->failed && arrival->first && i < arrival->fact_count;) {
            FactSpan legs = arrival_facts(arrival, arrival->facts[i].job);
            if (legs.count > 0) {
                note_failures(facts, legs);
            }
            i += legs.count > 0 ? legs.count : 1;
        }
    }
}
