/* The list of today's tests, as test runners and git print it. */
#ifndef CIPLAN_SHARD_TEST_LIST_H
#define CIPLAN_SHARD_TEST_LIST_H

#include "ciplan/shard/timings.h"

/* The names, without colours, quoting, projects and summaries. False if the list is not whole. */
bool test_list_read(Arena *arena, const Source *source, Strings *names, Diagnostics *diags);

/* For each timed path that is a listed one under another leading folder, that listed path. A listed
 * path goes to one timed path at most. Neither list has a path twice. */
Map paths_pair(Arena *arena, const Strings *timed, const Strings *listed);

#endif
