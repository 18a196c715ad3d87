/* The result of `backtest`, for people and for programs. */
#ifndef CIPLAN_REPORT_BACKTEST_H
#define CIPLAN_REPORT_BACKTEST_H

#include "ciplan/base/json.h"
#include "ciplan/recorded/backtest.h"
#include "ciplan/report/wording.h"

void page_backtest(Page *page, const Backtest *backtest, const ReportView *view,
                   const Diagnostics *diags);
cJSON *backtest_document(Arena *arena, const Backtest *backtest);

#endif
