/* All that `optimize` finds, as plain data. Levers propose edits, the replay prices each, and those
 * that provably give up nothing and work together make the plan. Sums cover the history's whole
 * span, as a Forecast's do. */
#ifndef CIPLAN_OPTIMIZE_OPTIMIZE_H
#define CIPLAN_OPTIMIZE_OPTIMIZE_H

#include "ciplan/replay/next.h"
#include "ciplan/review/budgets.h"

typedef enum { GOAL_COST, GOAL_WAIT } Goal;

typedef struct {
    const Project *project;
    const History *history;
    const ReplayOptions *options;
    const char *root; /* the repository's folder */
    Goal goal;
    Budgets targets; /* of cost and of wait; a cut is an increase below zero */
    Strings picks; /* numbers of suggestions, or levers, to make the plan of; none: the best plan */
    /* Told how far the work is, from 0 to 1. May be NULL. */
    void (*progress)(void *state, double share, const char *text);
    void *progress_state;
} OptimizeRequest;

/* What the targets come to. NAN: none. */
typedef struct {
    double p50_seconds, p90_seconds; /* of the headline event */
    double cost_share;               /* of today's bill */
} Limits;

/* From best to worst. */
typedef enum {
    STANDING_PROVEN,   /* the files show that it gives up nothing */
    STANDING_UNPROVEN, /* it keeps every check, but a person must look at something */
    STANDING_REDUCED   /* some check runs less, or elsewhere */
} Standing;

/* The recorded failures that an edit would have let through. */
typedef struct {
    size_t of_failed_runs;
    bool is_drawn;     /* fail-fast hid whether other legs would have failed too */
    size_t undecided;  /* others, in which the failure cancelled the legs that still run */
    Strings caught_by; /* names of jobs */
    VEC(const RunRecord *) runs;
} MissedFailures;

/* The recorded runs in which an edit makes its gain. */
typedef struct {
    size_t runs;
    double from, until; /* the first and the last; NAN without dates */
    bool is_few;
    bool is_bunched; /* they came in a burst, or have stopped coming */
    Range factor;    /* what chance may make of their number; it holds 1 */
} Evidence;

typedef struct {
    const char *title;
    Place place;
} Site;

typedef struct {
    const char *lever, *title;
    Standing standing;
    bool is_trade;       /* it buys money with wait, or the reverse, too dearly for the goal */
    VEC(Site) sites;     /* its edits, the largest first */
    Totals delta;        /* NAN without a history */
    Totals next_delta;   /* the same, with the ranges that its sums have in the runs to come */
    bool builds_on_plan; /* it helps only after the plan, and `delta` is measured so */
    bool in_plan;
    Strings notes;  /* sentences: the evidence */
    Strings doubts; /* what the files cannot prove, and so what to look at */
    Strings losses; /* what it gives up */
    Evidence evidence;
    MissedFailures missed;
    const char *patch; /* of this suggestion alone */
} Suggestion;

typedef VEC(size_t) SuggestionNumbers; /* from 1, rising */

/* Some suggestions, simulated together. */
typedef struct {
    SuggestionNumbers numbers;
    Standing standing; /* the worst of theirs */
    const Project *project;
    const Forecast *after;
    Totals delta, next_delta; /* as in Suggestion */

    double cost_share; /* of today's bill */
    bool meets_limits;
} PricedPlan;

typedef struct {
    double usd, minutes, unpriced_minutes;
} Bill;

/* What no patch of a workflow can do. */
typedef struct {
    const char *lever, *title;
    Place place;
    Bill saved;          /* at most, by the record; all 0 where it is replayed */
    const Totals *delta; /* by a replay, or NULL */
    bool lacks_price;    /* `delta` leaves out what the machines cost */
    Strings notes;
    const char *command; /* that looks into it; may be NULL */
} Advice;

typedef VEC(Advice) AdviceList;

/* A job that takes much of the money or of the wait. */
typedef struct {
    Goal measure;
    const char *job;
    Place place;
    double share;
    SuggestionNumbers numbers; /* those that are about it */
    Strings notes;             /* where its time goes, and why no more is suggested */
} Bottleneck;

typedef struct {
    const Forecast *baseline;
    Next next, next_with_plan;
    Limits limits;
    VEC(Suggestion) suggestions; /* trades last; by standing, the best first; numbered from 1 */
    AdviceList advice;
    VEC(Bottleneck) bottlenecks;
    Strings tried_levers, unfit_levers; /* those with an edit to price, and those without */

    PricedPlan plan;
    const char *patch;
    /* Where suggestions outside the plan come nearer to the limits, or do better within them. */
    const PricedPlan *reaching;
    /* The cheapest first. No other that was tried is as cheap, as quick and as safe. */
    VEC(PricedPlan) frontier;
} Optimization;

/* Whether it lowers the cost, and might as well raise it by half as much. */
static inline bool saving_may_turn(const Totals *delta)
{
    Range usd = delta->metrics[METRIC_COST_USD];
    return usd.mean < 0 && usd.high > -usd.mean / 2;
}

/* NULL after errors. */
const Optimization *optimize(Arena *arena, const OptimizeRequest *request, Diagnostics *diags);

#endif
