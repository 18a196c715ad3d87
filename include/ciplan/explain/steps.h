/* How a recorded leg's time is spread over its steps. All of it is worked out when it is first
 * asked for, and kept with the facts; only the main thread may ask. */
#ifndef CIPLAN_EXPLAIN_STEPS_H
#define CIPLAN_EXPLAIN_STEPS_H

#include "ciplan/explain/facts.h"
#include "ciplan/workflow/leg_steps.h"

/* One execution of a leg. */
typedef struct {
    const Fact *fact;
    float *seconds;  /* by step, with its "Post" step; NAN for one that did not run to its end */
    int failed_step; /* or NONE */
} StepRow;

typedef struct {
    float mean_seconds;   /* over the passes, with 0 where it did not run */
    float active_seconds; /* the same, only where it did */
    Indexes rows;         /* in which it ran */
} StepSummary;

typedef struct {
    int leg_id;
    LegSteps steps;
    /* If the records show no steps, the summaries share out the leg's time by a rule of thumb. */
    bool is_timed;
    StepSummary *summaries;
    float mean_seconds; /* of the whole leg */
    VEC(StepRow) rows;
    Index row_by_fact;
} StepTimes;

/* None for a leg that fits no job, or is in a call out of reach. */
const LegSteps *facts_leg_steps(const Facts *facts, int leg_id);
const StepTimes *facts_step_times(const Facts *facts, int leg_id);
/* NULL if the fact is another leg's, or its record shows no steps that fit. Any thread may ask. */
const StepRow *step_times_row(const StepTimes *times, const Fact *fact);

/* For each recorded step, the first of `steps` that it stands for, or NONE. */
const int *record_steps_join(Arena *scratch, const History *history, const LegSteps *steps,
                             const JobRecord *record);

typedef struct {
    int leg_id, step;
} StepPlace;

typedef VEC(StepPlace) StepPlaces;

/* Each step that does this work in a leg which has passed; NULL if there is none. */
const StepPlaces *facts_find_work(const Facts *facts, uint64_t work);

/* From the start of the first step to the end of the last, where some may overlap. NAN is 0. */
double steps_length(const LegSteps *steps, const float *seconds);

/* Private to facts_explain. */
struct StepCache *step_cache_create(Arena *arena, size_t legs);

#endif
