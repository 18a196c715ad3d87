/* The steps from two spans of runs to a SpanChange, in their order. */
#ifndef CIPLAN_RECORDED_SPANS_H
#define CIPLAN_RECORDED_SPANS_H

#include "ciplan/recorded/change.h"
#include "ciplan/recorded/keyed.h"

typedef struct {
    const Arrival *arrival;
    const Fact *fact;
    Side side;
} LegExecution;

/* One leg in the first attempts of one kind of run. */
typedef struct {
    LegSubject of;
    VEC(LegExecution) executions; /* by time */
    Spend spend[SIDE_COUNT], passes[SIDE_COUNT];
    /* How often it ran, which runner it had, and how long its steps took. These lack their effect.
     */
    Reason presence, runner;
    Reasons times;
} SpanLeg;

/* The runs of one workflow and event. */
typedef struct {
    int workflow_id;
    VEC(const Arrival *) attempts; /* by time; those listed without jobs too */
    double runs[SIDE_COUNT];       /* scaled to the whole span */
    double sampled[SIDE_COUNT];    /* those with jobs, unscaled */
    Spend spend[SIDE_COUNT];       /* of all their attempts */
    VEC(SpanLeg) legs;
    Index legs_by_key;
} RunKind;

typedef struct {
    Arena *arena; /* for all that the result does not keep */
    const Facts *facts;
    const Subjects *subjects;
    SpanChange *change;
    VEC(RunKind) kinds;
    Index kinds_by_key;
} Spans;

/* change.c. SIDE_COUNT for a moment in neither span. */
Side side_of(const SpanChange *change, double moment);
/* NULL if the fact's run is in neither span. */
SpanLeg *spans_leg(const Spans *spans, const Arrival *arrival, const Fact *fact);

/* change_legs.c: fills the leg's `presence`, `runner` and `times`. */
void leg_changes_find(Spans *spans, const RunKind *kind, SpanLeg *leg);
Reading reading_of(const Spans *spans, const Arrival *arrival, double value, uint64_t state);
/* Its state is the version that the attempt ran. */
Reading reading_by_version(const Spans *spans, const Arrival *arrival, double value);

/* change_bill.c and change_wait.c: reasons leg by leg. They also fill the change's totals. */
Reasons bill_reasons(Spans *spans);
Reasons wait_reasons(Spans *spans, const Forecast *observed);

/* reasons.c: makes one reason of those that tell one story, and puts all that is too small to tell
 * into `whole`, which comes last. */
Reasons reasons_merge(Arena *arena, const SpanChange *change, const Reasons *parts, Reason whole);

/* Only these show how long a job takes. */
static inline bool fact_is_timed_pass(const Fact *fact)
{
    return fact->state == FACT_PASSED && !fact->record->untimed;
}

static inline double reason_rise(const Reason *reason)
{
    return reason->level[LATER] - reason->level[EARLIER];
}

#endif
