/* The options that say what expressions see. Mistakes in them are errors in the Cli's `diags`. */
#ifndef CIPLAN_CLI_CONTEXTS_H
#define CIPLAN_CLI_CONTEXTS_H

#include "ciplan/cli/cli.h"
#include "ciplan/workflow/event.h"

/* Every --context-file and --context, in the order given; NULL if there is none. */
const Value *cli_supplied(Cli *cli);
/* --event, --ref and --changed; what they do not say is unknown. For a pull request or a merge
 * group, --ref is the target branch, which is the one that filters look at. */
Event cli_event(Cli *cli);

#endif
