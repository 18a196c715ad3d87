/* GitHub's billing report: what was really charged, by day. */
#ifndef CIPLAN_HISTORY_BILLING_H
#define CIPLAN_HISTORY_BILLING_H

#include "ciplan/base/diag.h"

typedef struct {
    double day; /* its midnight in UTC */
    const char *sku;
    const char *repository; /* owner/name where the report has both; NULL if it has neither */
    const char *workflow;   /* a path; in old reports a name; NULL in the summarised report */
    double minutes;
    double gross_usd; /* at list price */
    double net_usd;   /* after the allowance and free use; NAN in old reports */
} BillingRow;

typedef struct {
    VEC(BillingRow) rows; /* minutes of Actions only: no storage, no other product */
} Billing;

bool billing_read(Arena *arena, const char *path, Billing *billing, Diagnostics *diags);

#endif
