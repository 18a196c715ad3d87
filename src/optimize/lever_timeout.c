/* Ends a job that hangs long before GitHub's six hours do. */
#include "ciplan/base/clock.h"
#include "ciplan/optimize/proof.h"
#include "ciplan/optimize/tools.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_PASSES = 20,
    ROUND_MINUTES = 5,
    LEAST_MINUTES = 10,
    UNMEASURED_MINUTES = 60,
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
    if (use->job->uses != NULL || use->current_passes < LEAST_PASSES ||
        (present != NULL && present->kind != NODE_NUMBER) || has_unseen_use(survey, use)) {
        return 0;
    }
    double least = TIMEOUT_HEADROOM * use->longest_pass_seconds / MINUTE_SECONDS;
    double minutes = fmax(LEAST_MINUTES, ceil(least / ROUND_MINUTES) * ROUND_MINUTES);
    return minutes < (present != NULL ? present->number : DEFAULT_MINUTES) ? (int)minutes : 0;
}

static KeyPath timeout_path(Arena *arena, const Job *job)
{
    return KEY_PATH(arena, "jobs", job->id, "timeout-minutes");
}

/* An event that the job has never passed on and can tell from the others; NULL if there is none. */
static const char *unseen_event(const JobUse *use)
{
    bool can_tell = false;
    const Node *texts[] = {node_get(use->job->node, "steps"), node_get(use->job->node, "strategy"),
                           node_get(use->job->node, "env"), node_get(use->file->root, "env")};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        can_tell |= is_told_the_event(texts[i], "name") || node_holds_text(texts[i], "inputs.");
    }
    EACH (trigger, use->top->triggers) {
        bool is_seen = !can_tell || text_equal(trigger->event, "workflow_call");
        EACH (execution, use->executions) {
            is_seen |= execution->record->conclusion == CONCLUSION_SUCCESS &&
                       text_equal(execution->run->event, trigger->event);
        }
        if (!is_seen) {
            return trigger->event;
        }
    }
    return NULL;
}

static void add_doubts(const Survey *survey, const JobUse *use, int minutes, Strings *doubts)
{
    Arena *arena = survey->arena;
    const char *event = unseen_event(use);
    if (event != NULL) {
        add_note(arena, doubts, "No run shows \"%s\" on `%s`: see that it does no more work there.",
                 use->job->id, event);
    }
    EACH (step, job_traits(use->job)->steps) {
        if (step->timeout_minutes != NULL && strtod(step->timeout_minutes, NULL) >= minutes) {
            add_note(arena, doubts,
                     "The file gives \"%s\" %s minutes: see that no rare run needs them.",
                     step_title(arena, step), step->timeout_minutes);
        }
    }
    const Node *present = node_get(use->job->node, "timeout-minutes");
    if (present != NULL) {
        add_note(arena, doubts,
                 "The file gives \"%s\" %s minutes: see that no rare run needs them.", use->job->id,
                 present->text);
    }
    const char *misled = job_misled_by_timeout(survey, use);
    if (misled != NULL) {
        add_note(arena, doubts,
                 "A job that times out counts as cancelled, not as failed: see that \"%s\" does "
                 "not take that for a pass.",
                 misled);
    }
}

static void propose_job(const Survey *survey, const JobUse *use, Proposals *proposals)
{
    Arena *arena = survey->arena;
    const Job *job = use->job;
    int minutes = safe_minutes(survey, use);
    Proposal proposal = proposal_for(survey, use, job->key->place);
    EACH (execution, use->executions) {
        if (minutes > 0 && execution->record->seconds > (float)((minutes + 1) * MINUTE_SECONDS)) {
            PUSH(arena, proposal.evidence, execution->run);
        }
    }
    size_t overruns = proposal.evidence.count;
    if (overruns == 0) {
        return;
    }
    Variant variant = variant_setting(
        arena, arena_printf(arena, "Time out \"%s\" after %d minutes", job->id, minutes),
        timeout_path(arena, job), arena_printf(arena, "%d", minutes));
    add_note(arena, &variant.notes,
             "\"%s\" ran past %d minutes %s and never passed then; the longest of its %s took %s.",
             job->id, minutes, overruns == 1 ? "once" : counted(arena, overruns, "time"),
             counted(arena, use->passes, "pass"), say_seconds(arena, use->longest_pass_seconds));
    add_doubts(survey, use, minutes, &variant.doubts);
    propose(survey, proposals, proposal, variant);
}

static void propose_unmeasured(const Survey *survey, const Workflow *file, Proposals *proposals)
{
    Arena *arena = survey->arena;
    KeySettings *keys = NEW(arena, KeySettings);
    Proposal proposal = {.file = file};
    EACH (job, file->jobs) {
        if (job->uses == NULL && node_get(job->node, "timeout-minutes") == NULL &&
            survey_job(survey, file, job->id) != NULL) {
            proposal.place = keys->count == 0 ? job->key->place : proposal.place;
            PUSH(arena, *keys,
                 (KeySetting){timeout_path(arena, job),
                              arena_printf(arena, "%d", UNMEASURED_MINUTES)});
        }
    }
    Variant variant = {
        .title = arena_printf(arena, "Time out jobs after %d minutes", UNMEASURED_MINUTES),
        .rewrite = rewrite_keys,
        .state = keys};
    add_note(arena, &variant.notes, "Without a timeout, a job that hangs is billed for six hours.");
    add_note(arena, &variant.doubts,
             "No runs show how long these jobs need: see that this is enough.");
    if (keys->count > 0) {
        propose(survey, proposals, proposal, variant);
    }
}

static void propose_for(const Survey *survey, const Workflow *file, Proposals *proposals)
{
    if (!survey->has_history) {
        propose_unmeasured(survey, file, proposals);
    }
    EACH (job, file->jobs) {
        const JobUse *use = survey_job(survey, file, job->id);
        if (use != NULL) {
            propose_job(survey, use, proposals);
        }
    }
}

const Lever LEVER_TIMEOUT = {.name = "timeout",
                             .summary = "Time out jobs that were seen to hang",
                             .for_file = propose_for,
                             .is_free = true,
                             .works_from_files = true};
