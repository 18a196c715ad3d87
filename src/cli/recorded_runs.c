#include "ciplan/cli/recorded_runs.h"

bool cli_has_runs(Cli *cli, const History *history)
{
    if (history->runs.count > 0) {
        return true;
    }
    const char *cause = "there are no recorded runs; get them with \"ciplan fetch\", or name a "
                        "file of runs with --history";
    if (history->typical.count > 0) {
        cause = "a metrics export holds averages, not runs; \"ciplan simulate\" can use it, and "
                "\"ciplan fetch\" gets runs";
    } else if (history->unfinished_runs > 0) {
        cause = "none of the recorded runs has finished";
    } else if (cli_has(cli, OPTION_SINCE) || cli_has(cli, OPTION_UNTIL)) {
        cause = "no run is recorded in the time that --since and --until leave; widen it, or run "
                "\"ciplan fetch\"";
    }
    return diag_error(&cli->diags, NOWHERE, "no-history", "%s", cause);
}
