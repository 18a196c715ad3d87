/* The result of `report`, for people and for programs. */
#ifndef CIPLAN_REPORT_STATEMENT_H
#define CIPLAN_REPORT_STATEMENT_H

#include "ciplan/base/json.h"
#include "ciplan/recorded/bill.h"
#include "ciplan/recorded/statement.h"
#include "ciplan/report/wording.h"

typedef struct {
    ReportView view;
    Breakdown only;             /* the one table to show, in full; BY_ALL for the whole report */
    const BillComparison *bill; /* may be NULL */
} StatementView;

void page_statement(Page *page, const Statement *statement, const StatementView *view,
                    const Diagnostics *diags);

cJSON *statement_document(Arena *arena, const Statement *statement, const BillComparison *bill);
void page_statement_csv(Page *page, const Statement *statement, Breakdown by);
void page_bill(Page *page, const BillComparison *bill, bool in_full);

#endif
