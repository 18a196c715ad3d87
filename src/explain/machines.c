/* Hands the explained jobs to pools_learn, and notes how long each queued for its machine. */
#include "ciplan/explain/explain.h"
#include "ciplan/explain/runners.h"

#include <math.h>

/* When max-parallel let the leg go: as the legs that started before it left one place free. */
static double turn_of(Explainer *explainer, const Arrival *arrival, const Fact *fact, int most)
{
    FactSpan legs = arrival_facts(arrival, fact->instance);
    arena_reset(explainer->scratch);
    Numbers ends = {0};
    for (const Fact *other = legs.items; other < legs.items + legs.count; other++) {
        if (other->record->ran && other->record->started_at < fact->record->started_at) {
            PUSH(explainer->scratch, ends, other->record->completed_at);
        }
    }
    numbers_sort(&ends);
    return ends.count >= (size_t)most ? ends.items[ends.count - (size_t)most] : NAN;
}

/* The part of its wait in which it lacked only a runner; NAN if that is not known. */
static double queue_of(Explainer *explainer, const Arrival *arrival, const Fact *fact)
{
    const Facts *facts = explainer->facts;
    const JobRecord *record = fact->record;
    double since_created =
        (record->ran ? record->started_at : record->completed_at) - record->created_at;
    if (fact->instance == NONE) {
        return since_created >= 0 ? since_created : NAN;
    }
    const PlanJob *job = facts->jobs.items[facts->instances.items[fact->instance].job_id].planned;
    if (!isnan(fact->delay)) {
        /* What it waited for may have been a person's approval. */
        bool may_be_held = job->job != NULL && node_get(job->job->node, "environment") != NULL;
        return may_be_held ? 0 : fmax(fmin(fact->delay, since_created), 0);
    }
    double turn = record->ran && job->max_parallel > 0
                      ? turn_of(explainer, arrival, fact, job->max_parallel)
                      : NAN;
    return isnan(turn) ? NAN : fmax(record->started_at - turn, 0);
}

static void add_recorded(Explainer *explainer, PoolJobs *jobs, const Arrival *arrival, Fact *fact)
{
    const JobRecord *record = fact->record;
    fact->queue = (float)queue_of(explainer, arrival, fact);
    double start = record->ran ? record->started_at : record->completed_at;
    if (fact->runner == UNKNOWN_RUNNER || isnan(start) || record->untimed) {
        return;
    }
    PoolJobKind kind = fact->instance != NONE ? POOL_JOB_REPLAYED : POOL_JOB_LEFT_OUT;
    PUSH(explainer->arena, *jobs,
         (PoolJob){.queued = start - fact->queue,
                   .start = start,
                   .end = start + record->seconds,
                   .runner = fact->runner,
                   .name = record->ran ? record->machine : 0,
                   .kind = record->ran ? kind : POOL_JOB_UNSTARTED});
}

/* A run without its jobs may have used any named runner that its workflow's other runs did. */
static void add_unseen(Explainer *explainer, PoolJobs *jobs)
{
    const Facts *facts = explainer->facts;
    Indexes *runners = NEW_ARRAY(explainer->arena, Indexes, facts->workflows.count);
    Index listed = {0};
    EACH (arrival, facts->arrivals) {
        for (const Fact *fact = arrival->facts; fact < arrival->facts + arrival->fact_count;
             fact++) {
            uint64_t key = key_in_workflow(arrival->workflow_id, (uint64_t)fact->runner);
            if (fact->record->machine != 0 && index_get(&listed, key) == NONE) {
                index_put(explainer->arena, &listed, key, 0);
                PUSH(explainer->arena, runners[arrival->workflow_id], fact->runner);
            }
        }
    }
    EACH (arrival, facts->arrivals) {
        if (arrival->kind == ARRIVAL_UNRECORDED && arrival->run->updated_at > arrival->at) {
            EACH (runner, runners[arrival->workflow_id]) {
                PUSH(explainer->arena, *jobs,
                     (PoolJob){NAN, arrival->at, arrival->run->updated_at, *runner, 0,
                               POOL_JOB_UNSEEN});
            }
        }
    }
}

void machines_learn(Explainer *explainer, const World *caps)
{
    Facts *facts = explainer->facts;
    PoolRunners runners = {0};
    for (size_t i = 0; i < facts->runners.list.count; i++) {
        const Runner *runner = &facts->runners.list.items[i];
        bool is_hosted = runner->price.hosted_kind != 0;
        PUSH(explainer->arena, runners,
             (PoolRunner){.labels = runner->labels,
                          .kind_key = runner->kind_key,
                          .is_hosted = is_hosted,
                          .is_standard = is_hosted && runner->price.runner_class == RUNNER_STANDARD,
                          .is_capped = caps->runners.items[i].pool_count > 0});
    }
    PoolJobs jobs = {0};
    EACH (arrival, facts->arrivals) {
        for (Fact *fact = arrival->facts; fact < arrival->facts + arrival->fact_count; fact++) {
            add_recorded(explainer, &jobs, arrival, fact);
        }
    }
    add_unseen(explainer, &jobs);
    facts->pools = pools_learn(facts->arena, &runners, &jobs);
    EACH (arrival, facts->arrivals) {
        for (Fact *fact = arrival->facts; fact < arrival->facts + arrival->fact_count; fact++) {
            fact->machine = index_get(&facts->pools.machines_by_name, fact->record->machine);
        }
    }
}
