/* Expands and compiles a workflow once for each kind of event that can change its jobs. */
#ifndef CIPLAN_PLAN_PLANNER_H
#define CIPLAN_PLAN_PLANNER_H

#include "ciplan/plan/plan.h"

typedef struct {
    const Plan *plan;
    Concurrencies claims; /* groups still hold stand-ins; see planner_fill_in */
} Planned;

/* `Planner planner = {.arena = arena, .supplied = contexts};` */
typedef struct Planner {
    Arena *arena;
    const Value *supplied;
    const struct Planner *earlier; /* whose work serves for the workflows that are unchanged */
    VEC(const Planned *) made;
    Index by_key;
} Planner;

/* The event's commit and run id are ignored: they enter the plan as stand-ins. `known` (may be
 * NULL) holds contexts that are known of this run alone, and must live as long as the planner. */
const Planned *planner_get(Planner *planner, Arena *scratch, const Workflow *workflow,
                           const Event *event, const Value *known);
/* Events share a plan where its jobs are the same. This one is the event's own, for its steps. */
const Plan *planner_compile(const Planner *planner, Arena *arena, const Workflow *workflow,
                            const Event *event, const Value *known);

bool planner_has_stand_in(const char *text);
const char *planner_fill_in(Arena *arena, const char *text, const char *sha, int64_t run_id);

#endif
