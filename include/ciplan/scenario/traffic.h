/* What the parts of traffic_list share: the recorded runs that still arrive, new ones, and what is
 * known of each. */
#ifndef CIPLAN_SCENARIO_TRAFFIC_H
#define CIPLAN_SCENARIO_TRAFFIC_H

#include "ciplan/scenario/scenario.h"

typedef struct {
    Scenario *scenario;
    Arena *scratch;
    ChangedFiles changed_files;
    const char **previous_sha; /* by arrival: the branch's last push of another commit */
    const size_t *places;      /* by workflow id: where it is in the project, from 1 */
    bool *is_dropped;          /* by arrival */
    Index kinds;
    Index topics_by_versions; /* see evidence.c */
    Map evidence;             /* each distinct Value once, by its text */
    Index authors;            /* by branch: its first arrival */
} Lister;

/* Whether the workflow would start on the event of `run`, which is `arrival`'s own or follows from
 * it. Changed files are looked up only if `by_paths`. */
Truth traffic_fires(Lister *lister, const Workflow *workflow, const Arrival *arrival,
                    const RunRecord *run, bool by_paths);
/* False if git does not show them. */
bool traffic_changed_files(Lister *lister, const Arrival *arrival, const RunRecord *run,
                           Strings *files);
bool traffic_paths_differ(const Trigger *a, const Trigger *b);
/* Plans the run for `workflow`, an index into the project, and adds it. `cause` is the arrival
 * whose event it has, or NULL. */
void traffic_add(Lister *lister, size_t workflow, ScenarioRun run, const Arrival *cause);

/* new_runs.c: the runs that a new workflow or a wider trigger brings. */
void traffic_add_new(Lister *lister, size_t workflow);

/* evidence.c: contexts that the record and git show of this run, for the conditions that `now` has
 * and `then` (may be NULL) lacked. NULL if there are none. */
const Value *evidence_of_run(Lister *lister, const Workflow *then, const Workflow *now,
                             const Arrival *arrival, const RunRecord *run);

/* path_filters.c */
/* Its outputs for these files; those that cannot be worked out are left open. */
const Value *path_filter_outputs(Arena *arena, const Workflow *workflow, const Step *step,
                                 const Strings *files);

#endif
