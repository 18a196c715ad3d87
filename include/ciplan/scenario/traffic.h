/* What the two halves of traffic_list share: the recorded runs that still arrive, and new ones. */
#ifndef CIPLAN_SCENARIO_TRAFFIC_H
#define CIPLAN_SCENARIO_TRAFFIC_H

#include "ciplan/scenario/scenario.h"

typedef struct {
    Scenario *scenario;
    Arena *scratch;
    ChangedFiles changed_files;
    const char **previous_sha; /* by arrival: the branch's last push of another commit */
} Lister;

/* The workflow as it was before the edit; NULL if the edit adds it. */
const Workflow *traffic_former(const Scenario *scenario, size_t workflow);
/* Whether the workflow would start on the event of `run`, which is `arrival`'s own or follows from
 * it. Changed files are looked up only if `by_paths`. */
Truth traffic_fires(Lister *lister, const Workflow *workflow, const Arrival *arrival,
                    const RunRecord *run, bool by_paths);
bool traffic_paths_differ(const Trigger *a, const Trigger *b);
/* Plans the run for `workflow`, an index into the project, and adds it. */
void traffic_add(Lister *lister, size_t workflow, ScenarioRun run, bool is_tag);

/* new_runs.c: the runs that a new workflow or a wider trigger brings. */
void traffic_add_new(Lister *lister, size_t workflow);

/* arrivals.c: one run for a workflow, where there is no history; NULL if it cannot start. */
const RunRecord *run_make_up(Arena *arena, const Facts *facts, const Workflow *workflow, int64_t id,
                             double *at);

#endif
