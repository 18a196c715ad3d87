/* What report, simulate and backtest say of the runs that their figures are for. */
#ifndef CIPLAN_CLI_RECORDED_RUNS_H
#define CIPLAN_CLI_RECORDED_RUNS_H

#include "ciplan/cli/session.h"

/* Warns where they are not the runs that the user would expect. */
void recorded_runs_explain(const Session *session);
/* The same; and if there are none, reports why and how to get some. */
bool recorded_runs_require(const Session *session);
/* The error where there are neither runs nor workflows. Runs would do, so a history that was given
 * is at fault. */
void recorded_runs_report_nothing(const Session *session);

#endif
