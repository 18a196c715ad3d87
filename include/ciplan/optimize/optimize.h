/* All that `optimize` finds, as plain data. Levers propose edits, the replay prices each, and those
 * that keep every check and work together make the plan. Sums cover the history's whole span, as a
 * Forecast's do. */
#ifndef CIPLAN_OPTIMIZE_OPTIMIZE_H
#define CIPLAN_OPTIMIZE_OPTIMIZE_H

#include "ciplan/replay/replay.h"

typedef enum { GOAL_COST, GOAL_WAIT } Goal;

/* On the wait of the headline event. NAN: none. */
typedef struct {
    double p50_seconds, p90_seconds;
} WaitLimits;

typedef struct {
    const Project *project;
    const History *history;
    const ReplayOptions *options;
    Goal goal;
    WaitLimits limits;
    Strings picks; /* numbers of suggestions, or levers, to make the plan of; none: the best plan */
} OptimizeRequest;

typedef enum {
    STANDING_KEPT,     /* keeps every check, and is part of the best plan */
    STANDING_UNPROVEN, /* keeps every check, but the files cannot prove it safe */
    STANDING_REDUCED,  /* pull requests or the default branch lose a job */
    STANDING_TRADE     /* keeps every check, but buys money with wait, or the reverse, too dearly */
} Standing;

/* The recorded failures that an edit would have let through. */
typedef struct {
    size_t of_failed_runs;
    bool is_drawn;     /* fail-fast hid whether other legs would have failed too */
    Strings caught_by; /* names of jobs */
    VEC(const RunRecord *) runs;
} MissedFailures;

typedef struct {
    const char *lever, *title;
    Standing standing;
    Place place;
    Totals delta;
    bool builds_on_plan; /* it helps only after those before it, and `delta` is measured so */
    bool in_plan;
    Strings notes; /* sentences: the evidence, and what is given up */
    MissedFailures missed;
    const char *patch; /* of this edit alone */
} Suggestion;

typedef struct {
    double usd, minutes, unpriced_minutes;
} Bill;

/* Worked out from the record, not replayed: no patch for it is safe. */
typedef struct {
    const char *lever, *title;
    Place place;
    Bill saved; /* at most; all 0 where it is about the wait */
    Strings notes;
    const char *command; /* that looks into it; may be NULL */
} Advice;

typedef VEC(Advice) AdviceList;

typedef struct {
    const Forecast *baseline;
    VEC(Suggestion) suggestions; /* by standing, the best first; numbered from 1 */
    AdviceList advice;           /* the largest first */

    /* The plan, simulated as a whole. */
    const Project *project;
    const Forecast *after;
    Totals delta;
    const char *patch;
    size_t planned_count;
    bool meets_limits;
} Optimization;

/* NULL after errors. */
const Optimization *optimize(Arena *arena, const OptimizeRequest *request, Diagnostics *diags);

#endif
