/* ciplan backtest: the model, held against the record. */
#include "ciplan/cli/recorded_runs.h"
#include "ciplan/cli/session.h"
#include "ciplan/report/backtest.h"

int cmd_backtest(Cli *cli)
{
    Session session;
    if (!session_open(&session, cli) || !recorded_runs_require(&session)) {
        return STATUS_BAD_INPUT;
    }
    const Backtest *backtest =
        backtest_run(cli->arena, session.project, &session.history, &session.replay,
                     cli_has(cli, OPTION_EDITS), &cli->diags);
    if (backtest == NULL) {
        return STATUS_BAD_INPUT;
    }
    ReportView view = {.settings = &session.settings, .legs = cli_has(cli, OPTION_LEGS)};
    page_backtest(&cli->page, backtest, &view, &cli->diags);
    return STATUS_DONE;
}
