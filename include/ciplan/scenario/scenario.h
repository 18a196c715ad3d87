/* Workflows, edited or not, laid over the facts: which runs arrive, and whose recorded times each
 * leg takes. It holds no draws, so all trials share it. */
#ifndef CIPLAN_SCENARIO_SCENARIO_H
#define CIPLAN_SCENARIO_SCENARIO_H

#include "ciplan/explain/facts.h"
#include "ciplan/sim/sim.h"
#include "ciplan/workflow/shards.h"

/* One job as it is written now. */
typedef struct {
    int workflow_id;
    const Workflow *workflow; /* that the runs belong to */
    const PlanJob *planned;
    int job_id; /* what it was before, or NONE */
    Strings unknown;
    bool newly_unknown; /* its condition rests on something that no run has shown */
    bool not_modelled;
    const bool *removed_steps; /* by History.step_names; NULL if none */

    /* Where the number of shards changed: */
    bool resharded;
    ShardAxis old_axis, axis;
    const bool *work_steps;
    Strings shard_inputs; /* of a call: "inputs.NAME" for each that carries the shard */
} ScenarioJob;

/* The legs that shared a shard's work before. */
typedef struct {
    Indexes legs;
    float setup_seconds; /* their mean; NAN if no step times show it */
    int index;           /* of the new shard, from 0 */
} Reshard;

/* One leg as it is now, over all runs. */
typedef struct {
    int job; /* NONE for recorded work that fits no job */
    int workflow_id;
    const PlanLeg *planned;
    const char *name;
    uint64_t key;
    int leg_id;   /* whose facts it takes, or NONE */
    int instance; /* whose facts are its siblings', or NONE */
    Estimate estimate;
    const Reshard *reshard;
    float removed_seconds; /* the mean time of the part's removed steps */
    int runner;            /* where neither the plan nor the record names one */
    int old_runner;        /* NONE unless its label changed */
    bool adapted;          /* it takes the facts of a leg that differs from it */
    bool is_pattern;       /* of an elastic job; it runs only where no leg was ever seen */

    /* Supposed; NAN if not: */
    float speed, fixed_seconds, fails_after_seconds;
} ScenarioLeg;

typedef struct {
    int job;
    int instance; /* in the facts, or NONE */
} JobLink;

/* A plan's jobs and legs, by their index in it. */
typedef struct {
    const Plan *plan;
    JobLink *jobs;
    int *legs, *runners;
    int most_works;
} PlanLinks;

typedef struct {
    const RunRecord *run;
    const Workflow *workflow; /* NULL for a recorded run that fits none */
    const Planned *planned;
    const PlanLinks *links;
    const Arrival *own;    /* NULL if the edit adds this run */
    const Arrival *source; /* whose facts it replays; NULL: drawn from `peers` */
    const Peers *peers;
    double at;
    double created; /* where its wait starts; NAN for a record without times */
    uint64_t key;
    int workflow_id, attempt;
    bool first;
} ScenarioRun;

/* What the choice of arrivals had to assume. */
typedef struct {
    size_t dropped, added;
    size_t unjudged; /* runs that a changed trigger may or may not start */
} Traffic;

typedef struct {
    Arena *arena;
    const Facts *facts;
    const Project *project;
    Planner planner;
    int *workflow_of_workflow; /* by the project's order; a new workflow is numbered after the
                                  facts' */

    VEC(ScenarioRun) runs;          /* by time; one for each of the world's arrivals */
    VEC(const Arrival *) void_runs; /* that still arrive, and make no jobs */
    Traffic traffic;
    VEC(ScenarioJob) jobs;
    VEC(ScenarioLeg) legs;
    VEC(PlanLinks *) links;
    int *leg_of_recorded; /* for the legs of elastic jobs; NONE elsewhere */
    Runners runners;
    World world;
    bool has_unknown_group;
    bool is_record; /* from scenario_of_record */
} Scenario;

/* NULL after errors. `suppose` may be NULL. */
Scenario *scenario_build(Arena *arena, const Facts *facts, const Project *project,
                         const Suppositions *suppose, ChangedFiles changed_files,
                         Diagnostics *diags);
/* The record itself: a run for each arrival and a leg for each recorded leg, with no plans or
 * world. */
Scenario *scenario_of_record(Arena *arena, const Facts *facts);

/* The path of the workflow whose runs hold the leg; NULL if the history names none. */
const char *scenario_path_of(const Scenario *scenario, const ScenarioLeg *scenario_leg);

/* The steps of scenario_build, in their order. */
void traffic_list(Scenario *scenario, Arena *scratch, ChangedFiles changed_files);
void links_make(Scenario *scenario);
void lineage_trace(Scenario *scenario);
void steps_compare(Scenario *scenario, ScenarioJob *scenario_job);
/* The file's `env` and `defaults` reach every step. Call it once all parts are compared. */
void steps_compare_file(const Scenario *scenario, ScenarioJob *scenario_job);
void legs_assign(Scenario *scenario);
bool suppositions_apply(Scenario *scenario, const Suppositions *suppose, Diagnostics *diags);

/* The recorded time of the marked steps; NAN if the record has none of them. */
float steps_seconds(const JobRecord *record, const bool *marked);
/* Their mean over a recorded leg's passes, with the mean of those whole passes; NAN likewise. */
float steps_mean_seconds(const Facts *facts, int recorded_leg, const bool *marked,
                         float *whole_seconds);

#endif
