/* Runs made with another number of shards do not fit the workflow as it is: each shard did another
 * part of the work. Where no commit shows that version, it is made from the base. */
#include "ciplan/edit/edits.h"
#include "ciplan/replay/stages.h"
#include "ciplan/workflow/shards.h"

#include <string.h>

enum { MOST_SHARDS = 256 };

/* What the names of all the job's legs start with. */
static const char *common_start(Arena *arena, const Facts *facts, const RecordedJob *recorded_job)
{
    const char *first = facts->legs.items[recorded_job->legs.items[0]].name;
    size_t length = strcspn(first, (const char[]){UNKNOWN_PART, '\0'});
    EACH (recorded_leg, recorded_job->legs) {
        while (strncmp(first, facts->legs.items[*recorded_leg].name, length) != 0) {
            length--;
        }
    }
    return arena_strndup(arena, first, length);
}

/* 0 if the run does not say. */
static size_t count_shown(const Arrival *arrival, const char *start, size_t count)
{
    size_t planned = 0;
    size_t recorded = 0;
    bool ran = false;
    EACH (leg, arrival->planned->plan->legs) {
        planned += !leg->is_call && text_starts_with(leg->name, start);
    }
    const RunRecord *run = arrival->run;
    for (const JobRecord *job = run->jobs; job < run->jobs + run->job_count; job++) {
        if (job->attempt == 1 && text_starts_with(job->name, start)) {
            recorded++;
            ran = ran || job->ran;
        }
    }
    bool is_whole = ran && planned > 0 && recorded * count % planned == 0;
    return is_whole && recorded * count / planned <= MOST_SHARDS ? recorded * count / planned : 0;
}

/* Marks the counts other than today's that runs of the base show. */
static void find_counts(Arena *arena, const Facts *facts, const RecordedJob *job, size_t today,
                        bool *is_shown)
{
    const char *start = common_start(arena, facts, job);
    for (size_t i = 0; *start != '\0' && i < facts->arrivals.count; i++) {
        const Arrival *arrival = &facts->arrivals.items[i];
        if (arrival->version == job->version && arrival->cause == CAUSE_NONE &&
            arrival->attempt == 1) {
            is_shown[count_shown(arrival, start, today)] = true;
        }
    }
    is_shown[0] = is_shown[today] = false;
}

void shard_counts_recorded(Arena *arena, const Facts *facts, FactsOptions *options)
{
    enum { MOST_SHAPES = 8 };
    const SettingPairs *named = &facts->options.settings->shards;
    EACH (job, facts->jobs) {
        const PlanJob *planned = job->planned;
        ShardAxis axis;
        if (job->version != facts->workflows.items[job->workflow_id].base || job->legs.count < 2 ||
            planned->elastic || project_find(facts->project, planned->file->path) == NULL ||
            !shard_axis_find(planned->job, setting_lookup(named, planned->job->id), &axis) ||
            axis.count > MOST_SHARDS) {
            continue;
        }
        bool is_shown[MOST_SHARDS + 1] = {false};
        find_counts(arena, facts, job, (size_t)axis.count, is_shown);
        for (int count = 1; count <= MOST_SHARDS && options->other_shapes.count < MOST_SHAPES;
             count++) {
            const Source *source =
                is_shown[count]
                    ? edit_shard_count(arena, planned->file, planned->job, &axis, count, NULL)
                    : NULL;
            if (source != NULL) {
                PUSH(arena, options->other_shapes,
                     project_with_file(arena, facts->project, source, NULL));
            }
        }
    }
}
