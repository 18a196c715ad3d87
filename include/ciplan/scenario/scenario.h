/* Workflows, edited or not, laid over the facts: which runs arrive, and whose recorded times each
 * leg and step takes. It holds no draws, so all trials share it. */
#ifndef CIPLAN_SCENARIO_SCENARIO_H
#define CIPLAN_SCENARIO_SCENARIO_H

#include "ciplan/explain/steps.h"
#include "ciplan/pools/fleet.h"
#include "ciplan/scenario/guess.h"
#include "ciplan/scenario/suppose.h"
#include "ciplan/sim/sim.h"

/* One job as it is written now. */
typedef struct {
    int workflow_id;
    const Workflow *workflow; /* that the runs belong to */
    const PlanJob *planned;
    int job_id; /* the RecordedJob that it is, or NONE */
    Indexes legs;
    bool is_edited; /* it differs from the base, and not only from the runs */
    Strings unknown;
    bool newly_unknown; /* its condition rests on something that no run has shown */
    unsigned guesses;   /* a bit for each GuessKind */
} ScenarioJob;

/* The work of some legs is cut anew: into another number of shards, or by other values of an axis.
 */
typedef struct {
    const char *axis;
    bool is_shard_axis, axis_is_guessed;
    bool likely_repeats; /* rather than divides; if it is no shard axis, it may do either */
    uint64_t key;
    int count;                /* of the new legs */
    Indexes legs;             /* recorded */
    const StepTimes **times;  /* of each of them */
    const bool *is_work_step; /* the rest is set-up, which each new leg repeats */
    float setup_seconds;      /* its mean; NAN if no step times show it */
} Split;

typedef enum { RUNS_AS_RECORDED, RUNS_NEVER, RUNS_ALWAYS, RUNS_MAYBE } StepMode;

/* Where a step's time comes from. One that replaces several has a source for each. */
typedef struct {
    size_t step;
    const StepTimes *from; /* NULL if no record has it: `size` is then in seconds */
    int from_step;
    bool is_borrowed;     /* from a like step, whose failures are not its own */
    bool despite_failure; /* it runs after an earlier step has failed */
    bool is_tolerated;    /* continue-on-error */
    Guess size;           /* a factor */
    const uint8_t *modes; /* a StepMode by kind of run; NULL: as recorded */
} StepSource;

/* How a leg's steps differ from those of the recorded leg whose time it takes. */
typedef struct {
    const StepTimes *home;
    LegSteps steps;
    VEC(StepSource) sources;
} Rework;

/* One leg as it is now, over all runs. */
typedef struct {
    int job; /* NONE for recorded work that fits no job */
    int workflow_id;
    const Plan *plan;
    const PlanLeg *planned;
    const char *name;
    uint64_t key, work;
    int leg_id;   /* whose facts it takes, or NONE */
    int instance; /* whose facts are its siblings', or NONE */
    /* One that did this very work, too seldom to stand for other runs than its own; or NONE. */
    int same_id;
    Estimate estimate;
    const Split *split;
    int split_index;
    const Rework *rework;
    Guess pace;       /* a factor on its whole time */
    int runner;       /* where neither the plan nor the record names one */
    int old_runner;   /* NONE unless it moved to another kind of runner */
    float speed_seen; /* of the new runner against the old; NAN unless the history shows it */
    bool adapted;     /* it takes the facts of a leg that differs from it */
    bool is_pattern;  /* of an elastic job; it runs only where no leg was ever seen */

    /* Supposed; NAN if not: */
    float speed, fixed_seconds, fails_after_seconds;
} ScenarioLeg;

typedef struct {
    int job;
    int instance;      /* in the facts, or NONE */
    int gate_instance; /* whose recorded condition it has: its own, another's, or NONE */
} JobLink;

/* A plan's jobs and legs, by their index in it. */
typedef struct {
    const Plan *plan;
    JobLink *jobs;
    int *legs, *runners;
    int most_works;
} PlanLinks;

/* Runs for which every step's `if` comes to the same. */
typedef struct {
    const Workflow *workflow;
    Event event;
    const Value *known;
} RunKind;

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
    int commit; /* as Arrival.commit; NONE for a run that no commit starts */
    int kind;
    bool first;
} ScenarioRun;

/* What the choice of arrivals had to assume. */
typedef struct {
    size_t dropped, added;
    size_t unjudged; /* runs that a changed trigger may or may not start */
} Traffic;

typedef struct Scenario {
    Arena *arena;
    const Facts *facts;
    const Project *project;
    const struct Lineage *lineage; /* from the base; NULL where each run has its own version */
    Planner planner;
    int *workflow_ids; /* by the project's order; a new workflow is numbered after the facts' */

    VEC(ScenarioRun) runs;          /* by time; one for each of the world's arrivals */
    VEC(const Arrival *) void_runs; /* that still arrive, and make no jobs */
    VEC(RunKind) kinds;
    Traffic traffic;
    VEC(ScenarioJob) jobs;
    VEC(ScenarioLeg) legs;
    VEC(PlanLinks *) links;
    int *leg_of_recorded; /* for the legs of elastic jobs; NONE elsewhere */
    Runners runners;
    RunnerSettings capacities; /* the supposed ones, then the facts' */
    const Fleet *fleet;
    const struct QueueEdit *queue_edit; /* NULL where queues stay as recorded */
    World world;
    Strings new_variables; /* that a label or a matrix rests on, and no run shows */
    bool has_unknown_group;
    bool has_doubts; /* so that trials with TrialDraws.doubts differ */
    bool is_record;  /* from scenario_of_record */
} Scenario;

typedef struct {
    const Project *project;      /* NULL: each run under the version that it ran */
    const Suppositions *suppose; /* may be NULL */
    ChangedFiles changed_files;
    const Value *supplied; /* NULL: the facts' own */
} ScenarioRequest;

/* NULL after errors. */
Scenario *scenario_build(Arena *arena, const Facts *facts, ScenarioRequest request,
                         Diagnostics *diags);
/* The record itself: a run for each arrival and a leg for each recorded leg, with no plans or
 * world. */
Scenario *scenario_of_record(Arena *arena, const Facts *facts);

/* The path of the workflow whose runs hold the leg; NULL if the history names none. */
const char *scenario_path_of(const Scenario *scenario, const ScenarioLeg *leg);

/* The stages of scenario_build, in their order. */
void traffic_list(Scenario *scenario, Arena *scratch, ChangedFiles changed_files);
void traffic_as_recorded(Scenario *scenario);
void links_make(Scenario *scenario);
void legs_assign(Scenario *scenario);
void links_finish(Scenario *scenario);
bool suppositions_apply(Scenario *scenario, const Suppositions *suppose, Diagnostics *diags);
bool pool_runners(Scenario *scenario, const Suppositions *suppose, Diagnostics *diags);
/* The learned machines, with the scenario's runners and capacities. */
const Fleet *scenario_fleet(const Scenario *scenario);

/* The run as it was. */
ScenarioRun scenario_run_of(const Arrival *arrival);
/* One that takes no facts yet, and of which nothing is supposed. */
ScenarioLeg scenario_leg_blank(int job, int workflow_id);
void scenario_note_guess(Scenario *scenario, int job, GuessKind kind);

#endif
