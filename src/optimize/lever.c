/* Asks the levers for their proposals, and holds what they share. */
#include "ciplan/optimize/lever.h"

#include "ciplan/base/clock.h"
#include "ciplan/edit/comments.h"
#include "ciplan/edit/needs.h"
#include "ciplan/edit/tree.h"

#include <math.h>

const Lever *const LEVERS[] = {&LEVER_DUPLICATE_TRIGGERS,
                               &LEVER_CANCEL_SUPERSEDED,
                               &LEVER_TIMEOUT,
                               &LEVER_ALWAYS,
                               &LEVER_CACHE,
                               &LEVER_REMOVE_GATE,
                               &LEVER_ADD_GATE,
                               &LEVER_SHARDS,
                               &LEVER_FAIL_FAST,
                               &LEVER_PAIRWISE,
                               &LEVER_DEAR_LEGS,
                               &LEVER_DEAR_JOB,
                               &LEVER_FIRST_SHARDS,
                               &LEVER_MERGE_JOBS,
                               &LEVER_RUNNER,
                               &LEVER_BUILD_ONCE,
                               &LEVER_SPLIT_JOB,
                               &LEVER_PATH_FILTER,
                               NULL};

static void ask(const Lever *lever, const Survey *survey, Proposals *proposals)
{
    if (lever->for_workflow != NULL) {
        EACH (use, survey->workflows) {
            lever->for_workflow(survey, use, proposals);
        }
    } else if (lever->for_file != NULL) {
        EACH (file, survey->request->project->workflows) {
            lever->for_file(survey, *file, proposals);
        }
    } else {
        EACH (use, survey->jobs) {
            lever->for_job(survey, *use, proposals);
        }
    }
}

Proposals levers_propose(const Survey *survey)
{
    Proposals proposals = {0};
    for (const Lever *const *lever = LEVERS; *lever != NULL; lever++) {
        size_t first = proposals.count;
        if (survey->has_history || (*lever)->works_from_files) {
            ask(*lever, survey, &proposals);
        }
        for (size_t i = first; i < proposals.count; i++) {
            proposals.items[i].lever = *lever;
        }
    }
    return proposals;
}

const Source *variant_rewrite(const Draft *draft, const Variant *variant)
{
    Arena *arena = draft->arena;
    const Workflow *file = draft->file;
    const Source *edited =
        comments_restore(arena, file->source, variant->rewrite(draft, variant->state));
    size_t length = 0;
    const char *bytes = edited != NULL ? source_encode(arena, edited, &length) : NULL;
    const Source *saved =
        bytes != NULL ? source_decode(arena, bytes, length, file->path, WORKFLOW_MAX_BYTES, NULL)
                      : NULL;
    bool is_edit = saved != NULL && text_equal(saved->text, edited->text) &&
                   !text_equal(saved->text, file->source->text);
    return is_edit ? saved : NULL;
}

Proposal proposal_for(const Survey *survey, const JobUse *use, Place place)
{
    Proposal proposal = {.file = use->file, .place = place};
    PUSH(survey->arena, proposal.jobs, use);
    return proposal;
}

void propose(const Survey *survey, Proposals *proposals, Proposal proposal, Variant variant)
{
    PUSH(survey->arena, proposal.variants, variant);
    PUSH(survey->arena, *proposals, proposal);
}

void add_note(Arena *arena, Strings *notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    strings_add_once(arena, notes, arena_vprintf(arena, format, arguments));
    va_end(arguments);
}

const char *counted(Arena *arena, size_t count, const char *noun)
{
    bool hisses = text_ends_with(noun, "s") || text_ends_with(noun, "h");
    return arena_printf(arena, "%zu %s%s", count, noun, count == 1 ? "" : hisses ? "es" : "s");
}

const char *say_seconds(Arena *arena, double seconds)
{
    return duration_format(arena, round(seconds));
}

Place place_of_job_key(const Job *job, const char *key)
{
    const Node *node = node_get_key(job->node, key);
    return (node != NULL ? node : job->key)->place;
}

const Job *draft_job(const Draft *draft, const Job *surveyed)
{
    const Job *job = job_find(draft->file, surveyed->id);
    return job != NULL && job_traits(job)->steps.count == job_traits(surveyed)->steps.count ? job
                                                                                            : NULL;
}

KeyPath step_path(Arena *arena, const char *job_id, size_t index)
{
    return key_path_item(arena, KEY_PATH(arena, "jobs", job_id, "steps"), index);
}

bool has_plain_steps(const Job *job)
{
    const Steps *steps = &job_traits(job)->steps;
    EACH (step, *steps) {
        if (step->in_background || step->parallel_group > 0 || step->kind == STEP_WAIT) {
            return false;
        }
    }
    return steps->count > 0;
}

const Source *rewrite_keys(const Draft *draft, const void *state)
{
    const KeySettings *settings = state;
    const Source *source = draft->file->source;
    EACH (setting, *settings) {
        KeyPath path = setting->path;
        if (key_equal(path.items[0], "jobs") && job_find(draft->file, path.items[1]) == NULL) {
            return NULL;
        }
        source = setting->yaml != NULL ? patch_set(draft->arena, source, path, setting->yaml, NULL)
                                       : patch_unset(draft->arena, source, path, NULL);
    }
    return source;
}

Variant variant_setting(Arena *arena, const char *title, KeyPath path, const char *yaml)
{
    KeySettings *keys = NEW(arena, KeySettings);
    PUSH(arena, *keys, (KeySetting){path, yaml});
    return (Variant){.title = title, .rewrite = rewrite_keys, .state = keys};
}
