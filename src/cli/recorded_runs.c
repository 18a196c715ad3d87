/* Says why a command has no runs, or other runs than its user would expect. */
#include "ciplan/cli/recorded_runs.h"

#include "ciplan/base/file.h"

/* NULL unless runs were read and all were left out. */
static const char *why_none_is_left(const Session *session)
{
    if (session->history.runs.count > 0) {
        return NULL;
    }
    if (session->history.unfinished_runs > 0) {
        return "none of the recorded runs has finished";
    }
    return cli_has(session->cli, OPTION_SINCE) || cli_has(session->cli, OPTION_UNTIL)
               ? "no run is recorded in the time that --since and --until leave; widen it, or run "
                 "\"ciplan fetch\""
               : NULL;
}

bool recorded_runs_require(const Session *session)
{
    if (session->history.runs.count > 0) {
        recorded_runs_explain(session);
        return true;
    }
    const char *cause = why_none_is_left(session);
    if (session->history.typical.count > 0) {
        cause = "a metrics export holds averages, not runs; \"ciplan simulate\" can use it, and "
                "\"ciplan fetch\" gets runs";
    } else if (cause == NULL && cli_has(session->cli, OPTION_HISTORY)) {
        cause =
            "there are no recorded runs in what --history names; get some with \"ciplan fetch\"";
    } else if (cause == NULL) {
        cause = "there are no recorded runs; get them with \"ciplan fetch\", or name a file of "
                "runs with --history";
    }
    return diag_error(&session->cli->diags, NOWHERE, "no-history", "%s", cause);
}

void recorded_runs_report_nothing(const Session *session)
{
    Cli *cli = session->cli;
    const History *history = &session->history;
    bool was_given =
        cli_has(cli, OPTION_HISTORY) || history->repository != NULL || history->unfinished_runs > 0;
    /* Typical times are of use only with workflows, and to `report` not even then. */
    if (history->typical.count > 0 ? cli->command == &COMMANDS[COMMAND_REPORT] : was_given) {
        recorded_runs_require(session);
    } else {
        repository_report_empty(session->root, &cli->diags);
    }
}

void recorded_runs_explain(const Session *session)
{
    Cli *cli = session->cli;
    if (why_none_is_left(session) != NULL) {
        diag_warn(&cli->diags, NOWHERE, "no-history", "%s", why_none_is_left(session));
    }
    Strings callers = {0};
    EACH (path, session->replay.workflows) {
        if (!strings_contain(&session->named, *path)) {
            PUSH(cli->arena, callers, path_basename(*path));
        }
    }
    if (callers.count > 0) {
        diag_warn(&cli->diags, NOWHERE, "called-workflow",
                  "a called workflow runs within its callers, so the figures are for all of %s",
                  strings_quoted(cli->arena, &callers, 3));
    }
}
