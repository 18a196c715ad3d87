/* What `diff` and `check` share: from the options to a Review. */
#ifndef CIPLAN_CLI_COMPARISON_H
#define CIPLAN_CLI_COMPARISON_H

#include "ciplan/cli/session.h"
#include "ciplan/report/review.h"

/* After session_begin: the working tree or, with --staged, the index. */
bool session_read_after(Session *session, Snapshot *after);
/* After session_begin. `given` is NULL for `diff`; for `check`, it holds the budgets of the
 * options, each of which replaces those of its kind in the settings. NULL after errors. */
Review *session_review(Session *session, const Budgets *given);
ReportView session_view(const Session *session);

/* The budgets given as options. */
Budgets read_budgets(Cli *cli);

#endif
