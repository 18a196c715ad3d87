/* Ends a job that hangs long before GitHub's six hours do. */
#include "ciplan/base/clock.h"
#include "ciplan/edit/needs.h"
#include "ciplan/optimize/lever.h"
#include "ciplan/review/compare.h"

#include <math.h>

enum {
    LEAST_PASSES = 20,

    ROUND_MINUTES = 5,
    LEAST_MINUTES = 10,
    DEFAULT_MINUTES = 360
};

/* A leg that has never passed, or a caller whose runs are not in the history, may need longer. */
static bool has_unseen_use(const Survey *survey, const JobUse *use)
{
    Strings seen = {0};
    EACH (row, use->rows) {
        if ((*row)->recorded_passes == 0) {
            return true;
        }
        strings_add_once(survey->arena, &seen, (*row)->workflow);
    }
    EACH (caller, survey->request->project->workflows) {
        bool only_passes_on = (*caller)->triggers.count == 1 &&
                              triggers_find(&(*caller)->triggers, "workflow_call") != NULL;
        if (!only_passes_on && !strings_contain(&seen, (*caller)->path) && *caller != use->file &&
            workflow_reaches(*caller, use->file->path)) {
            return true;
        }
    }
    return false;
}

/* 0 if no timeout is both safe and shorter than the present one. */
static int safe_minutes(const Survey *survey, const JobUse *use)
{
    const Node *present = node_get(use->job->node, "timeout-minutes");
    if (use->job->uses != NULL || use->passes < LEAST_PASSES ||
        (present != NULL && present->kind != NODE_NUMBER) || has_unseen_use(survey, use) ||
        survey_was_resharded(survey, use)) {
        return 0;
    }
    double least = TIMEOUT_HEADROOM * use->longest_pass_seconds / MINUTE_SECONDS;
    double minutes = fmax(LEAST_MINUTES, ceil(least / ROUND_MINUTES) * ROUND_MINUTES);
    return minutes < (present != NULL ? present->number : DEFAULT_MINUTES) ? (int)minutes : 0;
}

static size_t count_overruns(const JobUse *use, int minutes)
{
    size_t count = 0;
    EACH (execution, use->executions) {
        count += execution->record->seconds > (float)((minutes + 1) * MINUTE_SECONDS);
    }
    return count;
}

static const Source *set_timeouts(const Survey *survey, const Project *project,
                                  const Workflow *file, const void *state)
{
    (void)project;
    const SettingPairs *minutes_by_job = state;
    const Source *source = file->source;
    EACH (pair, *minutes_by_job) {
        source = patch_set(survey->arena, source,
                           KEY_PATH(survey->arena, "jobs", pair->key, "timeout-minutes"),
                           pair->value, NULL);
    }
    return source;
}

/* One proposal a file: a hang is cut short in the same way whichever job it is in. */
static void propose_for(const Survey *survey, const Workflow *file, Proposals *proposals)
{
    Arena *arena = survey->arena;
    SettingPairs *timeouts = NEW(arena, SettingPairs);
    Variant variant = {.rewrite = set_timeouts, .state = timeouts};
    Strings ids = {0};
    Place place = NOWHERE;
    EACH (job, file->jobs) {
        const JobUse *use = survey_job(survey, file, job->id);
        int minutes = use != NULL ? safe_minutes(survey, use) : 0;
        size_t overruns = minutes > 0 ? count_overruns(use, minutes) : 0;
        if (overruns == 0) {
            continue;
        }
        place = ids.count == 0 ? job->key->place : place;
        PUSH(arena, ids, job->id);
        PUSH(arena, *timeouts, (SettingPair){job->id, arena_printf(arena, "%d", minutes)});
        add_note(
            arena, &variant.notes,
            "\"%s\" ran past %d minutes %s and never passed then; the longest of its %s took %s.",
            job->id, minutes, overruns == 1 ? "once" : counted(arena, overruns, "time"),
            counted(arena, use->passes, "pass"), duration_format(arena, use->longest_pass_seconds));
    }
    if (ids.count > 0) {
        variant.title = ids.count == 1
                            ? arena_printf(arena, "Time out \"%s\" after %s minutes", ids.items[0],
                                           timeouts->items[0].value)
                            : arena_printf(arena, "Time out %s", quote_names(arena, &ids));
        propose(survey, proposals, file, place, variant);
    }
}

const Lever LEVER_TIMEOUT = {.name = "timeout", .for_file = propose_for, .is_free = true};
