#include "ciplan/optimize/lever.h"

#include "ciplan/edit/comments.h"
#include "ciplan/edit/tree.h"

const Lever *const LEVERS[] = {
    &LEVER_DUPLICATE_TRIGGERS, &LEVER_CANCEL_SUPERSEDED, &LEVER_TIMEOUT,  &LEVER_ALWAYS,
    &LEVER_REMOVE_GATE,        &LEVER_ADD_GATE,          &LEVER_SHARDS,   &LEVER_FAIL_FAST,
    &LEVER_PAIRWISE,           &LEVER_DEAR_LEGS,         &LEVER_DEAR_JOB, NULL};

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
        ask(*lever, survey, &proposals);
        for (size_t i = first; i < proposals.count; i++) {
            proposals.items[i].lever = *lever;
        }
    }
    return proposals;
}

void propose(const Survey *survey, Proposals *proposals, const Workflow *file, Place place,
             Variant variant)
{
    Proposal proposal = {.file = file, .place = place};
    PUSH(survey->arena, proposal.variants, variant);
    PUSH(survey->arena, *proposals, proposal);
}

void add_note(Arena *arena, Strings *notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    PUSH(arena, *notes, arena_vprintf(arena, format, arguments));
    va_end(arguments);
}

const char *counted(Arena *arena, size_t count, const char *noun)
{
    bool hisses = text_ends_with(noun, "s") || text_ends_with(noun, "h");
    return arena_printf(arena, "%zu %s%s", count, noun, count == 1 ? "" : hisses ? "es" : "s");
}

const Project *proposal_apply(const Survey *survey, const Project *project,
                              const Proposal *proposal, const Variant *variant)
{
    Arena *arena = survey->arena;
    const Workflow *file = project_find(project, proposal->file->path);
    const Source *edited = variant->rewrite(survey, project, file, variant->state);
    edited = edited != NULL ? comments_restore(arena, file->source, edited) : NULL;
    size_t length = 0;
    const char *bytes = edited != NULL ? source_encode(arena, edited, &length) : NULL;
    const Source *saved =
        bytes != NULL ? source_decode(arena, bytes, length, file->path, WORKFLOW_MAX_BYTES, NULL)
                      : NULL;
    if (saved == NULL || !text_equal(saved->text, edited->text) ||
        text_equal(saved->text, file->source->text)) {
        return NULL;
    }
    const Project *result = project_with_file(arena, project, saved, NULL);
    EACH (workflow, result->workflows) {
        if ((*workflow)->broken && !project_find(project, (*workflow)->path)->broken) {
            return NULL;
        }
    }
    return result;
}

const Source *rewrite_keys(const Survey *survey, const Project *project, const Workflow *file,
                           const void *state)
{
    (void)project;
    const KeySettings *settings = state;
    const Source *source = file->source;
    EACH (setting, *settings) {
        source = setting->yaml != NULL
                     ? patch_set(survey->arena, source, setting->path, setting->yaml, NULL)
                     : patch_unset(survey->arena, source, setting->path, NULL);
    }
    return source;
}
