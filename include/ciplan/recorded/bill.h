/* The recorded runs beside GitHub's own billing report, on the days that both cover. A bill knows
 * no events, so this takes every run of the repository, whatever is being reported. */
#ifndef CIPLAN_RECORDED_BILL_H
#define CIPLAN_RECORDED_BILL_H

#include "ciplan/explain/facts.h"
#include "ciplan/history/billing.h"

typedef struct {
    const char *workflow; /* NULL for the total */
    double recorded_minutes, recorded_usd;
    double billed_minutes, billed_usd; /* at list price */
} BillLine;

typedef struct {
    double from, until; /* midnights in UTC */
    BillLine total;
    double charged_usd;      /* after the allowance and free use; NAN if the report lacks it */
    VEC(BillLine) workflows; /* the largest gap first; none if the report names no workflow */
    double other_minutes;    /* recorded on runners that are not known as GitHub's: left out */
    bool scaled;             /* the recorded side is scaled up from a sample */
    bool has_partial_days;   /* the history starts or ends within one of these days */
    bool may_hold_other_repositories;
} BillComparison;

/* `path` is for messages. NULL after errors: the two have no day or no repository in common. */
const BillComparison *bill_compare(Arena *arena, const Facts *facts, const Billing *billing,
                                   const char *repository, const char *path, Diagnostics *diags);

#endif
