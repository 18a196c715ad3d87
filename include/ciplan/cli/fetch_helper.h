/* Starts ciplan-fetch, the helper program, which alone is linked to libcurl. */
#ifndef CIPLAN_CLI_FETCH_HELPER_H
#define CIPLAN_CLI_FETCH_HELPER_H

#include "ciplan/cli/cli.h"
#include "ciplan/history/endpoint.h"

/* Adds what the options and the environment say to `clues`. */
bool cli_endpoint(Cli *cli, EndpointClues clues, Endpoint *endpoint);

typedef struct {
    const char *root;
    Endpoint endpoint;
    bool has_no_clone;
    bool is_aside; /* to another command, which waits for it: all that it says goes to stderr */
} FetchOrder;

/* With the options' window and limits. Unless it `is_aside`, the program becomes the helper. Gives
 * whether the fetch succeeded; the helper prints its own errors. */
bool fetch_helper_run(Cli *cli, const FetchOrder *order);

#endif
