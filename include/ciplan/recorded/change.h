/* `report --compare`: how the bill and the wait moved from one span to the next, and why. */
#ifndef CIPLAN_RECORDED_CHANGE_H
#define CIPLAN_RECORDED_CHANGE_H

#include "ciplan/recorded/shift.h"
#include "ciplan/recorded/statement.h"

typedef enum { EARLIER, LATER, SIDE_COUNT } Side;

/* With the meaning of a Reason's `level`. */
typedef enum {
    REASON_RUNS,     /* a workflow's number of runs */
    REASON_TRIGGERS, /* the same, after an edit of its triggers */
    REASON_JOB_RUNS, /* the share of runs that a job ran in */
    REASON_DURATION, /* the seconds of a step or a job that passed */
    REASON_ADDED,    /* by an edit, as the next two: seconds */
    REASON_REMOVED,
    REASON_EDITED,
    REASON_RERUNS,    /* the number of further attempts */
    REASON_RUNNER,    /* other labels, with their price and speed; seconds */
    REASON_QUEUE,     /* seconds on the critical path, before a job got its runner */
    REASON_PATH,      /* the share of commits whose critical path a job is on */
    REASON_CUT_SHORT, /* the share of a job's executions that failed or were cancelled */
    REASON_REST       /* what makes the others add up */
} ReasonKind;

/* What it does not go by is NULL. */
typedef struct {
    ReasonKind kind;
    LegSubject of;
    size_t legs;
    const char *step;
    const char *labels[SIDE_COUNT];
    double level[SIDE_COUNT]; /* a mean over its legs; NAN where no one figure tells it */
    Shift shift;
    Spend spend;         /* in a reason of the bill */
    double wait_seconds; /* in a reason of the wait */
    double size;         /* its effect, as a share of what the two spans have */
} Reason;

typedef enum { LEVEL_COUNT, LEVEL_SHARE, LEVEL_SECONDS } LevelUnit;

LevelUnit reason_unit(const Reason *reason);

/* The largest first, and the rest last. */
typedef VEC(Reason) Reasons;

typedef struct {
    double from, until;
    double runs;
    Spend spend; /* of all attempts of the runs that were created in it */
    double commits, wait_p50_seconds;
} SpanTotals;

typedef struct {
    double span_seconds;
    SpanTotals sides[SIDE_COUNT];
    double earlier_scale; /* over 1 if the history covers only a part of that span */
    bool is_sampled;      /* runs that are listed without jobs count as average ones */
    Reasons of_bill;
    const char *event; /* whose wait is compared; NULL if a span has too few commits */
    Reasons of_wait;
} SpanChange;

/* NULL after an error: the history is too short, or has no dates. */
const SpanChange *span_change_of(Arena *arena, const Replay *replay, const Statement *statement,
                                 double span_seconds, Diagnostics *diags);

#endif
