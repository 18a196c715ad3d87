/* What each leg of a plan does, apart from when it does it. */
#include "ciplan/base/hash.h"
#include "ciplan/plan/plan.h"

LegSteps plan_leg_steps(Arena *arena, const Plan *plan, const PlanLeg *leg)
{
    return leg->expanded != NULL
               ? leg_steps(arena, plan->jobs.items[leg->job].expanded, leg->expanded)
               : (LegSteps){0};
}

const uint64_t *plan_work_keys(Arena *arena, const Plan *plan)
{
    uint64_t *keys = NEW_ARRAY(arena, uint64_t, plan->legs.count);
    Index taken = {0};
    for (size_t i = 1; i < plan->legs.count; i++) {
        const PlanLeg *leg = &plan->legs.items[i];
        const PlanJob *job = &plan->jobs.items[leg->job];
        const Value *matrix = leg->expanded != NULL ? leg->expanded->matrix : NULL;
        uint64_t key = hash_mix(keys[job->caller], job_work_key(job->job));
        key = hash_mix(key, job_traits(job->job)->layout_key);
        key = hash_text(key, matrix != NULL ? value_to_json(arena, matrix, JSON_COMPACT) : NULL);
        /* `include` can make two legs with the same values. */
        while (index_get(&taken, hash_mix(key, job->key)) != NONE) {
            key = hash_mix(key, 1);
        }
        index_put(arena, &taken, hash_mix(key, job->key), 0);
        keys[i] = key;
    }
    return keys;
}
