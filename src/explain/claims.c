#include "ciplan/explain/claims.h"

#include <string.h>

bool claim_is_unknown(const Concurrency *claim)
{
    return strchr(claim->group, UNKNOWN_PART) != NULL;
}

uint64_t claim_key(Arena *scratch, const Concurrency *claim, const PlanLeg *leg,
                   const RunRecord *run, uint64_t stand_in)
{
    const char *group = planner_fill_in(scratch, claim->group, run->head_sha, run->id);
    uint64_t key = hash_text(0, text_lower(scratch, group));
    return claim_is_unknown(claim) ? hash_mix(hash_mix(key, stand_in), leg->key) : key;
}

bool failure_is_tolerated(const PlanLeg *leg, const Arrival *record)
{
    if (leg->continue_on_error != TRUTH_UNKNOWN) {
        return leg->continue_on_error == TRUTH_TRUE;
    }
    return record != NULL && record->run->conclusion == CONCLUSION_SUCCESS &&
           record->attempt == record->run->attempts;
}

bool empty_matrix_fails(const PlanJob *job, const Arrival *record)
{
    return !job->detached && (record == NULL || record->run->conclusion != CONCLUSION_SUCCESS);
}
