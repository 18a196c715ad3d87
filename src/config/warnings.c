#include "ciplan/config/repository.h"
#include "ciplan/workflow/shards.h"
#include "ciplan/workflow/traps.h"

static void warn_of_shards(Arena *arena, const Workflow *workflow, const Settings *settings,
                           Diagnostics *diags)
{
    EACH (job, workflow->jobs) {
        ShardAxis axis;
        if (shard_axis_find(job, setting_lookup(&settings->shards, job->id), &axis)) {
            shard_totals_warn(arena, workflow, job, &axis, diags);
        }
    }
}

void project_warn(const Project *project, const Workflow *workflow, const Settings *settings,
                  Diagnostics *diags)
{
    if (diags == NULL) {
        return;
    }
    Arena *scratch = arena_create();
    EACH (each, project->workflows) {
        if ((workflow == NULL || workflow == *each) && !(*each)->broken) {
            Diagnostics own = {.arena = diags->arena};
            warn_of_shards(scratch, *each, settings, &own);
            traps_of_matrices(scratch, *each, &own);
            traps_of_properties(scratch, *each, &own);
            traps_of_jobs(scratch, *each, &own);
            traps_of_groups(scratch, project, *each, &own);
            faults_sort(&own);
            diag_merge(diags, &own);
            arena_reset(scratch);
        }
    }
    arena_destroy(scratch);
}
