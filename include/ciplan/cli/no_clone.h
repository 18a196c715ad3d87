/* A repository by its name, as in `ciplan report OWNER/REPO`: a copy of its workflows and history
 * in the user's cache folder stands in for a clone. */
#ifndef CIPLAN_CLI_NO_CLONE_H
#define CIPLAN_CLI_NO_CLONE_H

#include "ciplan/cli/cli.h"
#include "ciplan/history/endpoint.h"

/* The copy's folder, which need not exist. NULL if the user has no cache folder. */
const char *cached_copy_of(Arena *arena, const Endpoint *endpoint);

/* If the first operand names a repository, makes sure of its copy and turns the operands into paths
 * within that. False after errors. */
bool cli_use_cached_copy(Cli *cli);

#endif
