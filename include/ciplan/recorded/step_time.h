/* Where inside its jobs the recorded time went. Only jobs with recorded steps count. */
#ifndef CIPLAN_RECORDED_STEP_TIME_H
#define CIPLAN_RECORDED_STEP_TIME_H

#include "ciplan/recorded/statement.h"
#include "ciplan/recorded/subjects.h"

/* Steps that overlap share their job's time, so both add up to the jobs' own. */
typedef struct {
    Spend spend;             /* its minutes are not rounded */
    double critical_seconds; /* on the critical paths of commits */
} TimeShare;

/* One step of a job, over all its legs. */
typedef struct {
    LegSubject of;
    bool several_legs;
    StepSubject step;
    double executions, failures;
    double own_seconds; /* from its start to its end, whatever ran beside it */
    TimeShare share;
} StepSpend;

typedef struct {
    VEC(StepSpend) steps; /* the longest first */
    TimeShare spent_on[SPENT_ON_COUNT];
    TimeShare set_up, total; /* all but work, and all */
    double wait_seconds;     /* of all commits, whether or not their jobs have steps */
} StepSpends;

const StepSpends *step_times_of(Arena *arena, const Replay *replay, const Statement *statement);

#endif
