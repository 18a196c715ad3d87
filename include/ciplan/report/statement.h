/* The result of `report`, for people and for programs. */
#ifndef CIPLAN_REPORT_STATEMENT_H
#define CIPLAN_REPORT_STATEMENT_H

#include "ciplan/recorded/bill.h"
#include "ciplan/recorded/change.h"
#include "ciplan/recorded/flakes.h"
#include "ciplan/recorded/pool_use.h"
#include "ciplan/recorded/step_time.h"
#include "ciplan/recorded/trend.h"
#include "ciplan/report/data_row.h"
#include "ciplan/report/wording.h"

typedef enum { SHOW_ALL, SHOW_BREAKDOWN, SHOW_STEPS, SHOW_FLAKES, SHOW_CHANGE } StatementPart;

typedef struct {
    ReportView view;
    StatementPart part; /* any but the first is shown alone, and in full */
    Breakdown by;       /* for SHOW_BREAKDOWN; else BY_ALL */
    const StepSpends *steps;
    const Flakes *flakes;
    const Trend *trend;
    PoolUses pools;
    const SpanChange *change;   /* may be NULL */
    const BillComparison *bill; /* may be NULL */
} StatementView;

void page_statement(Page *page, const Statement *statement, const StatementView *view,
                    const Diagnostics *diags);

/* statement_data.c and change_data.c */
cJSON *statement_document(Arena *arena, const Statement *statement, const StatementView *view);
void page_statement_csv(Page *page, const Statement *statement, const StatementView *view);
void data_spend(DataRow *data, const Spend *spend);
void document_change(Arena *arena, cJSON *document, const SpanChange *change);
void page_change_csv(Page *page, const SpanChange *change);

/* The sections, each in its own file. Without `in_full`, only their largest rows. */
void page_steps(Page *page, const Statement *statement, const StepSpends *times, bool in_full);
void page_flakes(Page *page, const Statement *statement, const StatementView *view, bool in_full);
void page_change(Page *page, const Statement *statement, const StatementView *view);
void page_bill(Page *page, const BillComparison *bill, bool in_full);
/* With a change, its spans differ in colour, and its largest dated causes are marked. */
void html_trend(Page *page, const Statement *statement, const StatementView *view);

/* "12 Sep, 4f2a9c1" */
const char *say_commit(Arena *arena, double moment, const char *commit);
/* "lint", "test (9 legs)" */
const char *say_legs(Arena *arena, const LegSubject *of, size_t legs);
/* What changed, such as `step "Install"`. */
const char *say_reason(Arena *arena, const Reason *reason);
/* The job or workflow that it changed in; "" if there is none. */
const char *say_reason_place(Arena *arena, const Reason *reason);

#endif
