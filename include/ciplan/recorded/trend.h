/* The bill and the wait, period by period. */
#ifndef CIPLAN_RECORDED_TREND_H
#define CIPLAN_RECORDED_TREND_H

#include "ciplan/recorded/statement.h"

typedef struct {
    double from;
    double runs;
    Spend spend;             /* of the runs created in it; scaled up from a sample */
    double wait_p50_seconds; /* of the headline event's commits; NAN if there were none */
} TrendPoint;

typedef struct {
    int period_days;        /* 1, or whole weeks. Periods start at midnight in UTC */
    VEC(TrendPoint) points; /* none if the history has no dates */
} Trend;

/* From that moment to the end of the history. */
const Trend *trend_of(Arena *arena, const Replay *replay, const Forecast *observed, double from);

#endif
