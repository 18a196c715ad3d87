/* For the commands that can do nothing without recorded runs. */
#ifndef CIPLAN_CLI_RECORDED_RUNS_H
#define CIPLAN_CLI_RECORDED_RUNS_H

#include "ciplan/cli/cli.h"
#include "ciplan/history/history.h"

/* If there are none, reports why and how to get some. */
bool cli_has_runs(Cli *cli, const History *history);

#endif
