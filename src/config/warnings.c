#include "ciplan/config/repository.h"
#include "ciplan/workflow/shards.h"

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
    Arena *scratch = arena_create();
    EACH (each, project->workflows) {
        if ((workflow == NULL || workflow == *each) && !(*each)->broken) {
            warn_of_shards(scratch, *each, settings, diags);
            arena_reset(scratch);
        }
    }
    arena_destroy(scratch);
}
