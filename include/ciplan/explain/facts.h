/* The history, explained: what each recorded job says about its commit, free of the rules that it
 * ran under. Built once by facts_explain, then only read. */
#ifndef CIPLAN_EXPLAIN_FACTS_H
#define CIPLAN_EXPLAIN_FACTS_H

#include "ciplan/config/prices.h"
#include "ciplan/plan/planner.h"
#include "ciplan/pools/pools.h"
#include "ciplan/repo/commits.h"
#include "ciplan/repo/versions.h"
#include "ciplan/sim/cause.h"
#include "ciplan/stats/random.h"
#include "ciplan/workflow/project.h"

/* One text that a workflow has had, with all that it calls. */
typedef struct {
    const Workflow *workflow;
    const char *commit; /* the first that is known to have had it, or NULL */
    double since;       /* when it reached the default branch; NAN if it did not */
    /* The keys of its jobs, by their paths; see version_job_key. */
    Index renamed;
    VEC(uint64_t) keys;
    bool is_numbered;
} WorkflowVersion;

/* A workflow as the history knows it, through its renames. */
typedef struct {
    const Workflow *workflow; /* in the base; NULL if no file there fits */
    const char *path;         /* or else whatever the history calls it */
    VEC(WorkflowVersion *) versions;
    WorkflowVersion *base;             /* NULL if that lacks it, or has it with errors */
    VEC(WorkflowVersion *) on_default; /* as Versions.on_default; NULL likewise */
    const WorkflowVersion *last_numbered;
    size_t arrival_count;
    bool lists_skips; /* so a job without any record was not merely skipped */
} RecordedWorkflow;

/* A plan's legs and jobs, numbered as the facts number them. */
typedef struct {
    const Plan *plan;
    int workflow_id;
    const WorkflowVersion *version;
    int *legs, *runners; /* by leg */
    int *instances;      /* by job */
} PlanNumbers;

typedef struct {
    const char *labels; /* NULL for runner 0, which stands for "not known" */
    uint64_t key;       /* the same for the labels in any order or case, with or without a group */
    uint64_t kind_key;  /* the same exactly where runners_alike */
    Price price;
    Numbers delays; /* sorted: recorded ones that no rule explains */
    int recorded_peak;
} Runner;

typedef struct {
    VEC(Runner) list;
    Index by_text;
} Runners;

typedef enum { ORIGIN_OWN, ORIGIN_SIBLINGS, ORIGIN_TYPICAL, ORIGIN_DEFAULT } Origin;

/* Where the time of a pass comes from when a run does not show it. */
typedef struct {
    Origin origin;
    int leg_id;          /* whose passes are drawn from, or NONE */
    float seconds;       /* the mean */
    float spread;        /* of the logarithm of that mean */
    float failure_share; /* with ORIGIN_TYPICAL */
    /* Legs with the same unseen axis values are off together, by this further spread. */
    float shared_spread;
    uint64_t shared_key;
} Estimate;

typedef struct {
    float seconds;
    int arrival;
} Pass;

/* One leg, over all the runs in which it did the same work. A name that only the history has is one
 * too. */
typedef struct {
    int workflow_id;
    int instance, job_id; /* NONE if no job fits the name */
    int stable_id;        /* the first RecordedLeg of this leg, whatever its work then */
    bool has_other_work;  /* there are others with that id */
    /* In the base if it is there, else in the latest version; NULL if no job fits: */
    const WorkflowVersion *version;
    const Plan *plan;
    const PlanLeg *planned; /* for a leg of an elastic job, its pattern */
    const char *name;
    uint64_t key;       /* the same whatever its work */
    uint64_t work;      /* see plan_work_keys */
    Indexes with_steps; /* the arrivals that show its steps */
    float variance;     /* of the seconds of its passes */
    Indexes runners;    /* that it was recorded on, the latest last */
    int planned_runner;
    VEC(Pass) passes; /* shortest first */
    size_t executions, failures;
    float hung_seconds; /* the longest timeout that it ran into; 0 if none */
    Estimate estimate;
} RecordedLeg;

/* One job of a plan, over all runs: a called job is one for each leg of its caller. */
typedef struct {
    int job_id;
    bool elastic, detached;
    int gates_open, gates_shut;
    int most_legs;
    Indexes with_legs;  /* the arrivals that show its legs */
    bool call_was_seen; /* for a detached job: something in its call was recorded */
} JobInstance;

/* The legs that a job had in one version. */
typedef struct {
    const WorkflowVersion *version;
    Indexes legs;
} JobShape;

/* One job through its renames, over all its legs and its callers' legs. */
typedef struct {
    int workflow_id;
    uint64_t key;
    const WorkflowVersion *version; /* the base if that has it, else the latest */
    const PlanJob *planned;         /* in that version */
    Indexes legs;
    VEC(JobShape) shapes;    /* in the order of their first runs */
    Strings unknown;         /* what its condition rests on */
    Numbers followed_shares; /* in each run that went on after a leg failed: how many others did */
    /* Legs fail at about the same point of a usual pass. Of the logarithm of that point within a
     * run: */
    double point_squares, point_freedom;
} RecordedJob;

typedef enum {
    FACT_PASSED,
    FACT_FAILED,
    FACT_CUT,       /* cancelled on a runner: `seconds` is a lower bound */
    FACT_UNSTARTED, /* cancelled before that: `delay` is a lower bound */
    FACT_STUCK      /* cancelled alone, for no reason that the model knows: it stays so */
} FactState;

typedef struct {
    const JobRecord *record;
    int instance, leg_id, runner;
    int machine; /* among the pools', or NONE */
    float seconds;
    float delay;          /* its own; NAN if a rule held it or there are no times */
    float queue;          /* the part of its wait in which it lacked only a runner, or NAN */
    float cancel_seconds; /* NAN unless it was recorded */
    float ready;          /* after its arrival */
    uint8_t state, cause;
    bool echoes : 1, outlives : 1; /* as in Work */
} Fact;

typedef enum { GATE_SHUT, GATE_OPEN, GATE_EMPTY /* open, and the matrix had no legs */ } GateState;

typedef struct {
    int instance;
    GateState state;
} Gate;

typedef enum {
    ARRIVAL_RECORDED,
    ARRIVAL_UNRECORDED, /* its jobs are drawn */
    ARRIVAL_VOID        /* it made no jobs, and not by a rule */
} ArrivalKind;

/* One attempt of a run. */
typedef struct {
    const RunRecord *run;
    /* All three are NULL if its workflow is unknown or broken. */
    WorkflowVersion *version; /* that it ran */
    const Planned *planned;
    const PlanNumbers *numbers;
    double at;      /* when it arrived */
    double created; /* where its wait starts */
    double person_cancels_at;
    uint64_t key;
    uint64_t weight_key;     /* shared by runs that are too alike to count as separate evidence */
    uint64_t group_stand_in; /* for the unknown parts of a group's name */
    Fact *facts;             /* by job, then recorded leg */
    Gate *gates;
    int fact_count, gate_count;
    int workflow_id, attempt;
    int commit;          /* see commit_number */
    uint8_t kind, cause; /* an ArrivalKind; why the whole run was cancelled */
    bool first;          /* the earliest attempt of its run that is known */
    bool is_tag, failed;
    bool cancels; /* what an unknown cancel-in-progress comes to */
} Arrival;

/* The recorded arrivals that can stand in for one another. */
typedef struct {
    Indexes all, uncancelled, failed;
    /* For each uncancelled run, how many like it there were: long runs are cancelled more often. */
    Numbers stands_for;
} Peers;

typedef struct {
    const Settings *settings;
    const Value *supplied;
    const char *repository; /* may be NULL */
    const char *default_branch;
    const char *event; /* to make up where there is no history; may be NULL */
    Strings resized_labels;
    const Versions *versions; /* may be NULL */
    /* The base with edits that no commit shows, but some runs' job names do. */
    VEC(const Project *) other_shapes;
} FactsOptions;

typedef struct {
    Arena *arena;
    const Project *project;
    const History *history;
    FactsOptions options; /* with the repository filled in */
    bool made_up;         /* there is no history, so each workflow has one run without jobs */

    Planner planner;
    VEC(RecordedWorkflow) workflows;
    VEC(Arrival) arrivals; /* by recorded time */
    VEC(RecordedLeg) legs;
    VEC(JobInstance) instances;
    VEC(RecordedJob) jobs;
    Runners runners;
    Pools pools;
    RunnerSettings capacities; /* the settings', and recorded peaks for resized labels */
    size_t given_capacities;   /* how many of them are the settings' */
    VEC(Peers) peers;
    VEC(const PlanNumbers *) numbers;
    struct StepCache *step_cache;
    Index numbers_by_plan, shape_members;
    Index legs_by_key, instances_by_key, jobs_by_key, peers_by_key, arrivals_by_run;

    size_t runs_without_commit;     /* taken to have run the default branch's version at the time */
    size_t runs_without_version;    /* even that is not to be had, so a neighbour stands in */
    size_t records_of_other_values; /* joined to a leg whose matrix values differ from theirs */

    float start_seconds, cancel_seconds; /* the usual delays */
    bool start_learned, cancel_learned;
} Facts;

Facts *facts_explain(Arena *arena, const Project *project, const History *history,
                     const FactsOptions *options);

Event facts_event(const Facts *facts, const RunRecord *run, int attempt, bool is_tag);
/* NULL if no run of the workflow has jobs. */
const Peers *facts_peers(const Facts *facts, int workflow_id, const RunRecord *run, bool is_rerun);
/* One run for a workflow, where there is no history; NULL if it cannot start. */
const RunRecord *run_make_up(Arena *arena, const Facts *facts, const Workflow *workflow, int64_t id,
                             double *at);
/* NONE if the history has no such arrival. */
int facts_arrival_of(const Facts *facts, const RunRecord *run, int attempt);

typedef struct {
    const Fact *items;
    int count;
} FactSpan;

FactSpan arrival_facts(const Arrival *arrival, int instance);
/* Both are NULL if the arrival shows nothing. */
const Fact *span_fact(FactSpan span, int leg_id);
const Gate *arrival_gate(const Arrival *arrival, int instance);
/* The same leg's, whatever work it did in that run; `leg_id` may be NONE. */
const Fact *span_fact_of_any_work(const Facts *facts, FactSpan span, int leg_id);

/* So many passes show how long a leg takes. */
enum { ENOUGH_PASSES = 5 };

/* It failed by its own fault. */
static inline bool fact_broke(const Fact *fact)
{
    return fact->state == FACT_FAILED && !fact->echoes;
}

/* How far into a usual pass it got. */
double fact_progress(const Facts *facts, const Fact *fact);

/* Keys of the indexes above. */
uint64_t key_in_workflow(int workflow_id, uint64_t key);
uint64_t version_job_key(const WorkflowVersion *version, const char *path);
uint64_t work_key(int job_id, uint64_t work);
uint64_t name_key(int workflow_id, const char *name);

#endif
