/* The limits that `check` holds an edit against. */
#ifndef CIPLAN_REVIEW_BUDGETS_H
#define CIPLAN_REVIEW_BUDGETS_H

#include "ciplan/replay/forecast.h"

typedef enum {
    BUDGET_COST_INCREASE,
    BUDGET_COST,
    BUDGET_WAIT_INCREASE,
    BUDGET_WAIT,
    BUDGET_JOBS,
    BUDGET_REQUIRE,
    BUDGET_KIND_COUNT
} BudgetKind;

/* Dollars are per month. */
typedef enum { UNIT_NONE, UNIT_USD, UNIT_PERCENT, UNIT_SECONDS, UNIT_JOBS } BudgetUnit;

typedef struct {
    BudgetKind kind;
    const char *limit; /* as written: "10%", "p90=20m", a check's name */
    BudgetUnit unit;
    double allowed;
    bool is_p90; /* of a wait; else the median */
} Budget;

typedef VEC(Budget) Budgets;

typedef enum {
    BUDGET_MET,
    BUDGET_EXCEEDED,
    BUDGET_LACKS_HISTORY,
    BUDGET_LACKS_MONTH, /* the history is too short to scale */
    BUDGET_LACKS_PRICE,
    BUDGET_LACKS_VALUE /* a runner or a matrix now rests on what no run shows */
} BudgetStatus;

typedef struct {
    Budget budget;
    BudgetStatus status;
    Range value;       /* in the budget's unit; NAN if there is none */
    bool was_over;     /* before the edit too */
    const char *event; /* whose wait or jobs were measured, or NULL */
    Strings lacking;   /* workflows without history, labels without a price, or such jobs */
    Place place;       /* the edited line that is most to blame; may be NOWHERE */
} BudgetResult;

/* Its key in the settings, and its option without the dashes. */
const char *budget_name(BudgetKind kind);
/* False after an error, which is at `place` or, for NOWHERE, about the option. */
bool budget_parse(Arena *arena, BudgetKind kind, const char *limit, Place place, Budget *budget,
                  Diagnostics *diags);
/* From the `budgets` of the settings, which may be NULL. */
Budgets budgets_of_settings(Arena *arena, const Node *map, Diagnostics *diags);

/* Those given as options, and those of the settings whose kind no option has. */
Budgets budgets_in_force(Arena *arena, const Budgets *given, const Node *saved_map);

static inline bool budget_is_undecided(const BudgetResult *result)
{
    return result->status != BUDGET_MET && result->status != BUDGET_EXCEEDED;
}

#endif
