/* A job with `if: always()` runs on in a cancelled run, and holds up the run that replaces it.
 * !cancelled() still runs it after a failure. */
#include "ciplan/edit/editor.h"
#include "ciplan/optimize/lever.h"
#include "ciplan/workflow/reach.h"

#include <string.h>

static const char ALWAYS[] = "always()";

/* Whether the condition calls it exactly once, as a term of its own. */
static bool has_plain_call(Arena *arena, const char *text)
{
    const char *call = strstr(text, ALWAYS);
    if (call == NULL || strstr(call + 1, ALWAYS) != NULL) {
        return false;
    }
    const char *before = text_trim(arena, arena_strndup(arena, text, (size_t)(call - text)));
    return !text_ends_with(before, "!") && !text_ends_with(before, "=");
}

static const Source *rewrite_condition(const Draft *draft, const void *id)
{
    Arena *arena = draft->arena;
    KeyPath path = KEY_PATH(arena, "jobs", id, "if");
    const Node *old = key_path_find(draft->file->root, path);
    if (old == NULL) {
        return NULL;
    }
    /* A plain scalar cannot start with "!". */
    if (old->style == STYLE_PLAIN && text_starts_with(old->text, ALWAYS)) {
        const char *text = arena_printf(arena, "${{ !cancelled()%s }}", old->text + strlen(ALWAYS));
        return patch_set_node(arena, draft->file->source, path, node_of_string(arena, text), NULL);
    }
    return patch_replace_text(arena, draft->file->source, path, ALWAYS, "!cancelled()");
}

/* Skipped, a roll-up or a required job would count as passing. One that can act outside is likely
 * to clean up there. */
static bool must_outlive_cancellation(const Survey *survey, const JobUse *use)
{
    const Job *job = use->job;
    return node_holds_text(job->node, "cancelled") || job_traits(job)->is_roll_up ||
           job_reach(survey->arena, use->file, job) != NULL ||
           survey_is_required(survey, use->file, job);
}

static void propose_for(const Survey *survey, const JobUse *use, Proposals *proposals)
{
    Arena *arena = survey->arena;
    const Node *condition = node_get(use->job->node, "if");
    if (condition == NULL || condition->kind != NODE_STRING ||
        !has_plain_call(arena, condition->text) || !survey_is_notable(use) ||
        must_outlive_cancellation(survey, use)) {
        return;
    }
    Variant variant = {
        .title = arena_printf(arena, "Change always() to !cancelled() in \"%s\"", use->job->id),
        .rewrite = rewrite_condition,
        .state = use->job->id};
    add_note(arena, &variant.notes, "It still runs after a failure, but not in a cancelled run.");
    add_note(
        arena, &variant.doubts,
        "The file asks for always(): see that \"%s\" has nothing to clean up or to report then.",
        use->job->id);
    propose(survey, proposals, proposal_for(survey, use, condition->place), variant);
}

const Lever LEVER_ALWAYS = {.name = "always-to-not-cancelled",
                            .summary = "Change always() to !cancelled()",
                            .for_job = propose_for,
                            .is_free = true};
