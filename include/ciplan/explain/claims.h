/* Rules that explaining and drawing must read alike, where a workflow leaves something unknown. */
#ifndef CIPLAN_EXPLAIN_CLAIMS_H
#define CIPLAN_EXPLAIN_CLAIMS_H

#include "ciplan/explain/facts.h"

bool claim_is_unknown(const Concurrency *claim);
/* Equal for claims on one group. `stand_in` takes the place of unknown parts. */
uint64_t claim_key(Arena *scratch, const Concurrency *claim, const PlanLeg *leg,
                   const RunRecord *run, uint64_t stand_in);

/* `record` is the arrival whose facts are replayed, or NULL. */
bool failure_is_tolerated(const PlanLeg *leg, const Arrival *record);
bool empty_matrix_fails(const PlanJob *job, const Arrival *record);

#endif
