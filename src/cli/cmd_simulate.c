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
    bool is_edit = session.edited != session.project || session.suppose.jobs.count > 0 ||
                   session.suppose.capacities.count > 0;
    const Forecast *unedited =
        is_edit ? replay_forecast(cli->arena, replay, session.project, NULL, NULL) : forecast;
    Next next =
        replay_next(replay, unedited != NULL ? unedited : forecast, forecast, session.next_runs);
    ReportView view = {.settings = &session.settings,
                       .legs = cli_has(cli, OPTION_LEGS),
                       .trace = session.replay.trace};
    page_forecast(&cli->page, forecast, &next, &view, &cli->diags);
    return STATUS_DONE;
}
