/* Runs made with another number of shards do not fit the workflow as it is: each shard did another
 * part of the work. They are explained against the count that they show, and then re-split. */
#include "ciplan/base/clock.h"
#include "ciplan/edit/edits.h"
#include "ciplan/replay/stages.h"

#include <math.h>
#include <string.h>

enum { MOST_SHARDS = 256 };

typedef struct {
    size_t runs[MOST_SHARDS + 1]; /* by the count that they show */
    double last_other_at;         /* of a run with another count than today's */
} Votes;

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

static size_t usual_count(Arena *arena, const Facts *facts, const RecordedJob *recorded_job,
                          const ShardAxis *axis, Diagnostics *diags)
{
    size_t today = (size_t)axis->count;
    const char *start = common_start(arena, facts, recorded_job);
    Votes votes = {0};
    for (size_t i = 0; *start != '\0' && i < facts->arrivals.count; i++) {
        const Arrival *arrival = &facts->arrivals.items[i];
        bool is_evidence =
            arrival->workflow_id == recorded_job->workflow_id && arrival->cause == CAUSE_NONE;
        size_t shown =
            is_evidence && arrival->attempt == 1 ? count_shown(arrival, start, today) : 0;
        votes.runs[shown]++;
        votes.last_other_at = shown != 0 && shown != today ? arrival->at : votes.last_other_at;
    }
    size_t usual = today;
    size_t total = 0;
    for (size_t count = 1; count <= MOST_SHARDS; count++) {
        usual = votes.runs[count] > votes.runs[usual] ? count : usual;
        total += votes.runs[count];
    }
    enum { STRAY_PART = 20 };
    if ((total - votes.runs[usual]) * STRAY_PART > total) {
        diag_warn(
            diags, recorded_job->planned->job->key->place, "shard-count-changed",
            "%zu of %zu runs show \"%s\" with another number of shards than %zu, so their figures "
            "are off; to keep only the runs with today's number, add --since %s",
            total - votes.runs[usual], total, recorded_job->planned->path, usual,
            moment_format(arena, votes.last_other_at + 1));
    }
    return usual;
}

const Project *project_as_recorded(Arena *arena, const Facts *facts, Diagnostics *diags)
{
    const Project *project = facts->project;
    const SettingPairs *named = &facts->options.settings->shards;
    EACH (recorded_job, facts->jobs) {
        /* An earlier turn may have rewritten the file. */
        const Workflow *file = project_find(project, recorded_job->planned->file->path);
        const Job *job =
            file != NULL
                ? &file->jobs
                       .items[recorded_job->planned->job - recorded_job->planned->file->jobs.items]
                : NULL;
        ShardAxis axis;
        if (job == NULL || recorded_job->legs.count < 2 || recorded_job->planned->elastic ||
            !shard_axis_find(recorded_job->planned->job, setting_lookup(named, job->id), &axis) ||
            axis.count > MOST_SHARDS) {
            continue;
        }
        int count = (int)usual_count(arena, facts, recorded_job, &axis, diags);
        if (count != axis.count && shard_axis_find(job, axis.name, &axis)) {
            const Source *source = edit_shard_count(arena, file, job, &axis, count, NULL);
            const Project *older =
                source != NULL ? project_with_file(arena, project, source, NULL) : NULL;
            project = older != NULL && !project_find(older, file->path)->broken ? older : project;
        }
    }
    return project;
}
