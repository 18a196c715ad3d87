/* Look-ups in the facts. */
#include "ciplan/explain/facts.h"

#include <math.h>

uint64_t key_in_workflow(int workflow_id, uint64_t key)
{
    return hash_mix(key, (uint64_t)workflow_id);
}

uint64_t work_key(int job_id, uint64_t work)
{
    return hash_mix(hash_mix(work, (uint64_t)job_id), 1);
}

uint64_t name_key(int workflow_id, const char *name)
{
    return key_in_workflow(workflow_id, hash_text(1, name));
}

/* A number of its own for each branch, far from any that GitHub has given out. */
static int64_t pull_request_stand_in(const RunRecord *run)
{
    uint64_t key = run->head_branch != NULL ? run_branch_key(run) : hash_mix(0, (uint64_t)run->id);
    return (int64_t)(100000000000ULL + key % 900000000000ULL);
}

Event facts_event(const Facts *facts, const RunRecord *run, int attempt, bool is_tag)
{
    Event event = {
        .name = run->event,
        .branch = is_tag ? NULL : run->head_branch,
        .tag = is_tag ? run->head_branch : NULL,
        .base_branch = run->base_branch,
        .default_branch = facts->options.default_branch,
        .repository = facts->options.repository,
        .run_attempt = attempt,
    };
    if (run->event != NULL && event_is_pull_request(run->event)) {
        event.head_repository = run->head_repository;
        event.pull_request =
            run->pull_request != 0 ? run->pull_request : pull_request_stand_in(run);
    }
    return event;
}

int facts_arrival_of(const Facts *facts, const RunRecord *run, int attempt)
{
    return index_get(&facts->arrivals_by_run, hash_mix((uintptr_t)run, (uint64_t)attempt));
}

FactSpan arrival_facts(const Arrival *arrival, int instance)
{
    if (arrival == NULL || arrival->fact_count == 0 || instance == NONE) {
        return (FactSpan){0};
    }
    int first = 0;
    for (int high = arrival->fact_count; first < high;) {
        int middle = (first + high) / 2;
        if (arrival->facts[middle].instance < instance) {
            first = middle + 1;
        } else {
            high = middle;
        }
    }
    int end = first;
    while (end < arrival->fact_count && arrival->facts[end].instance == instance) {
        end++;
    }
    return (FactSpan){arrival->facts + first, end - first};
}

const Fact *span_fact(FactSpan span, int leg_id)
{
    /* A job's recorded legs are numbered in a row, so in a whole matrix the place follows from the
     * number.
     */
    int guess = span.count > 0 ? leg_id - span.items[0].leg_id : NONE;
    if (guess >= 0 && guess < span.count && span.items[guess].leg_id == leg_id) {
        return &span.items[guess];
    }
    for (int i = 0; i < span.count; i++) {
        if (span.items[i].leg_id == leg_id) {
            return &span.items[i];
        }
    }
    return NULL;
}

const Fact *span_fact_of_any_work(const Facts *facts, FactSpan span, int leg_id)
{
    const Fact *fact = leg_id != NONE ? span_fact(span, leg_id) : NULL;
    const RecordedLeg *legs = facts->legs.items;
    for (int i = 0; fact == NULL && leg_id != NONE && legs[leg_id].has_other_work && i < span.count;
         i++) {
        fact =
            legs[span.items[i].leg_id].stable_id == legs[leg_id].stable_id ? &span.items[i] : NULL;
    }
    return fact;
}

const Gate *arrival_gate(const Arrival *arrival, int instance)
{
    for (int i = 0; arrival != NULL && i < arrival->gate_count; i++) {
        if (arrival->gates[i].instance == instance) {
            return &arrival->gates[i];
        }
    }
    return NULL;
}

double fact_progress(const Facts *facts, const Fact *fact)
{
    return fmax(fact->seconds, 1) / fmax(facts->legs.items[fact->leg_id].estimate.seconds, 1);
}
