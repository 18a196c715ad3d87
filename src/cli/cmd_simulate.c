#include "ciplan/cli/recorded_runs.h"
#include "ciplan/cli/session.h"
#include "ciplan/report/forecast.h"

int cmd_simulate(Cli *cli)
{
    Session session;
    if (!session_open(&session, cli)) {
        return STATUS_BAD_INPUT;
    }
    recorded_runs_explain(&session);
    Replay *replay =
        replay_open(cli->arena, session.project, &session.history, &session.replay, &cli->diags);
    const Forecast *forecast =
        replay_forecast(cli->arena, replay, session.edited, &session.suppose, &cli->diags);
    if (forecast == NULL) {
        return STATUS_BAD_INPUT;
    }
    ReportView view = {.settings = &session.settings,
                       .legs = cli_has(cli, OPTION_LEGS),
                       .trace = session.replay.trace};
    page_forecast(&cli->page, forecast, &view, &cli->diags);
    return STATUS_DONE;
}
