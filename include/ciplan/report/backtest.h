/* The result of `backtest`, for people and for programs. */
#ifndef CIPLAN_REPORT_BACKTEST_H
#define CIPLAN_REPORT_BACKTEST_H

#include "ciplan/base/json.h"
#include "ciplan/recorded/backtest.h"
#include "ciplan/report/wording.h"

void page_backtest(Page *page, const Backtest *backtest, const ReportView *view,
                   const Diagnostics *diags);
cJSON *backtest_document(Arena *arena, const Backtest *backtest);

/* past_edits_page.c. Without `in_full`, a terminal gets only the newest edits. */
void page_track_record(Page *page, const TrackRecord *record, bool in_full);
/* The one line that `diff` quotes. NULL if there is nothing to say; `record` may be NULL. */
const char *say_track_record(Arena *arena, const TrackRecord *record);

#endif
