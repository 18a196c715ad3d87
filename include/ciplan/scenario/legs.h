/* What the parts of legs_assign share. */
#ifndef CIPLAN_SCENARIO_LEGS_H
#define CIPLAN_SCENARIO_LEGS_H

#include "ciplan/scenario/scenario.h"

/* A job that no record is of may take so many times as long as is guessed, or as short. */
static const float NEW_JOB_DOUBT = 4;

typedef struct {
    Scenario *scenario;
    const Facts *facts;
    Arena *arena;
    const Indexes **shapes; /* by RecordedJob: the legs that stand for it; NULL until chosen */
    bool *has_job;          /* by RecordedJob: the scenario still has it */
    bool *is_kept;          /* by stable id of a leg: likewise */
    bool *is_settled;       /* by ScenarioLeg: it does just what its recorded leg did */
    const LegSteps **steps; /* by ScenarioLeg; see assigner_steps */
    Index works;            /* of the steps of all legs that are not settled */
    Index speeds_by_runners, plans_by_kind;
    VEC(float) speeds;
    VEC(const Plan *) plans;
    Index truths_by_leg;
    VEC(Indexes) truths; /* whether each step of a planned leg runs */
} Assigner;

const LegSteps *assigner_steps(Assigner *assigner, const ScenarioLeg *leg);
/* The legs of the version whose times stand for the job's. */
const Indexes *assigner_shape(Assigner *assigner, int job_id);
/* Gives the leg those facts. */
void leg_take(Assigner *assigner, ScenarioLeg *leg, int leg_id);
/* The one that it was last recorded on. */
int recorded_runner(const RecordedLeg *leg);

/* splits.c: gives a Split to those of the job's legs whose work is cut anew. */
void splits_find(Assigner *assigner, ScenarioJob *job);

/* like_steps.c: both give NONE for the leg where they find nothing. */
StepPlace step_find_same(Assigner *assigner, const ScenarioLeg *leg, const LegStep *step);
StepPlace step_find_alike(Assigner *assigner, const ScenarioLeg *leg, const LegStep *step);
/* The recorded leg that has the most of its work, for a job that is new. */
int leg_find_by_steps(Assigner *assigner, const ScenarioLeg *leg);

/* rework.c: `home` is the recorded leg whose time it takes. */
void leg_rework(Assigner *assigner, ScenarioLeg *leg, int home);

/* step_modes.c: NULL if the step runs when it did. `was` is its source in `from`, or NULL. */
const uint8_t *step_modes(Assigner *assigner, const ScenarioLeg *leg, const StepSource *source);

/* speeds.c */
void leg_weigh_runner(Assigner *assigner, ScenarioLeg *leg, int home);
void rework_weigh_caches(Assigner *assigner, const ScenarioLeg *leg, Rework *rework);

#endif
