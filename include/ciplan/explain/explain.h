/* The steps of facts_explain, in their order. */
#ifndef CIPLAN_EXPLAIN_EXPLAIN_H
#define CIPLAN_EXPLAIN_EXPLAIN_H

#include "ciplan/explain/facts.h"
#include "ciplan/lineage/lineage.h"
#include "ciplan/sim/sim.h"

/* The time from which a run, call or job wanted a concurrency group, until it ended. */
typedef struct {
    uint64_t group;
    int arrival;
    Truth cancel_in_progress;
    bool is_run, queue_max, group_unknown, has_jobs;
    double ready, first_created, first_start, end; /* INFINITY for a first that never was */
    /* The ends of its cancelled jobs that neither a timeout nor fail-fast explains. */
    double first_running_cut, first_cut;

    bool is_settled;
    double admitted;     /* when it got the group */
    double cancelled_at; /* by a newcomer; INFINITY if it was not */
} Hold;

typedef struct {
    Facts *facts;
    Arena *arena;   /* for as long as the explaining lasts */
    Arena *scratch; /* for one arrival */
    VEC(struct LegNames *) names;
    VEC(const Lineage *) lineages;
    Index names_by_plan, lineage_numbers, version_numbers;
    VEC(struct LastLegs) last_legs; /* by instance */
    Index aliases;                  /* a leg's values, to its place in `alias_keys` */
    VEC(uint64_t) alias_keys;
    VEC(Hold) holds;
    Numbers cancel_lags;
    Index pull_request_heads; /* the names that are surely branches */
} Explainer;

/* workflows.c: which workflow each run belongs to, as an index into `workflows`. */
int *workflows_join(Explainer *explainer);

/* arrivals.c */
void arrivals_list(Explainer *explainer, const int *workflow_of_run);

/* versions.c */
void versions_list(Explainer *explainer);
/* NULL if no version of the workflow can be read. */
WorkflowVersion *version_choose(Explainer *explainer, int workflow_id, const RunRecord *run);
/* NULL if it is not to be had. */
const Version *commit_of_run(const Facts *facts, const RunRecord *run);
const Lineage *lineage_to_base(Explainer *explainer, const Project *project);

/* numbering.c */
const PlanNumbers *plan_numbers(Explainer *explainer, int workflow_id, WorkflowVersion *version,
                                const Plan *plan);
/* For the bases that no run ran. */
void bases_number(Explainer *explainer);
struct LegNames *plan_names(Explainer *explainer, const Plan *plan);
int leg_of_name(Facts *facts, int workflow_id, const char *name);
int leg_of_pattern(Facts *facts, const PlanNumbers *numbers, int pattern, const char *name);

/* join.c: turns an arrival's records into facts, and its skipped records into shut gates. */
void join_records(Explainer *explainer, Arrival *arrival);

/* timeline.c: lists the holds if `next_hold` is NULL, else measures them again. Once all
 * are settled, it finishes the facts. */
void timeline_measure_holds(Explainer *explainer, int index, size_t *next_hold);
void timeline_explain(Explainer *explainer, int index, size_t *next_hold);

/* holds.c: who superseded whom, and the usual cancel delay. */
void holds_settle(Explainer *explainer);

/* machines.c: the pools, and each fact's queue and machine. `caps` has those of the settings. */
void machines_learn(Explainer *explainer, const World *caps);

/* delays.c: which delays a pool explains, and the usual ones. */
void delays_learn(Explainer *explainer);

/* profiles.c: what draws are made from. */
void profiles_learn(Explainer *explainer);

/* peers.c */
void peers_find(Explainer *explainer);

/* GitHub ends a cancelled job by force after five minutes. */
enum { LONGEST_CANCEL_SECONDS = 330, CLOCK_SLACK_SECONDS = 2 };

#endif
