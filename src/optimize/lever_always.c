/* A job with `if: always()` runs on in a cancelled run, and holds up the run that replaces it.
 * !cancelled() still runs it after a failure. */
#include "ciplan/edit/editor.h"
#include "ciplan/optimize/lever.h"
#include "ciplan/optimize/purpose.h"

#include <string.h>

static const char ALWAYS[] = "always()";

/* `text` with the call replaced; NULL unless it has exactly one, as a term of its own. */
static const char *replace_call(Arena *arena, const char *text)
{
    const char *lower = text_lower(arena, text);
    const char *call = strstr(lower, ALWAYS);
    if (call == NULL || strstr(call + 1, ALWAYS) != NULL) {
        return NULL;
    }
    const char *before = text_trim(arena, arena_strndup(arena, lower, (size_t)(call - lower)));
    if (text_ends_with(before, "!") || text_ends_with(before, "=")) {
        return NULL;
    }
    return arena_printf(arena, "%.*s!cancelled()%s", (int)(call - lower), text,
                        text + (call - lower) + strlen(ALWAYS));
}

/* A plain scalar cannot start with "!". */
static const char *as_plain(Arena *arena, const Node *old, const char *text)
{
    return old->style == STYLE_PLAIN && text[0] == '!' ? arena_printf(arena, "${{ %s }}", text)
                                                       : text;
}

static const Source *rewrite_condition(const Survey *survey, const Project *project,
                                       const Workflow *file, const void *id)
{
    (void)project;
    Arena *arena = survey->arena;
    const Source *source = file->source;
    KeyPath path = KEY_PATH(arena, "jobs", id, "if");
    const Node *old = key_path_find(file->root, path);
    const char *condition = old != NULL ? replace_call(arena, old->text) : NULL;
    if (condition == NULL) {
        return NULL;
    }
    const Node *wanted = node_of_string(arena, as_plain(arena, old, condition));
    /* In place if that gives the same tree, so that a long condition keeps its line breaks. */
    const char *written =
        replace_call(arena, arena_strndup(arena, source->text + old->start, old->end - old->start));
    const Source *edited = written != NULL ? patch_span(arena, source, old->start, old->end,
                                                        as_plain(arena, old, written))
                                           : NULL;
    if (edited != NULL &&
        node_equal(yaml_read(arena, edited, NULL), tree_with(arena, file->root, path, wanted))) {
        return edited;
    }
    return patch_set_node(arena, source, path, wanted, NULL);
}

/* Skipped, a roll-up or a required job would count as passing. */
static bool must_outlive_cancellation(const Survey *survey, const JobUse *use)
{
    Arena *arena = survey->arena;
    const Job *job = use->job;
    return node_holds_text(job->node, "cancelled") || job_rolls_up(arena, job) ||
           job_cleans_up(arena, job) || job_may_deploy(arena, job) ||
           survey_is_required(survey, use->file, job);
}

static void propose_for(const Survey *survey, const JobUse *use, Proposals *proposals)
{
    Arena *arena = survey->arena;
    const Node *condition = node_get(use->job->node, "if");
    if (!node_holds_text(condition, ALWAYS) || !survey_is_notable(survey, use->spend) ||
        must_outlive_cancellation(survey, use)) {
        return;
    }
    Variant variant = {
        .title = arena_printf(arena, "Change always() to !cancelled() in \"%s\"", use->job->id),
        .rewrite = rewrite_condition,
        .state = use->job->id};
    add_note(arena, &variant.notes, "It still runs after a failure, but not in a cancelled run.");
    propose(survey, proposals, use->file, condition->place, variant);
}

const Lever LEVER_ALWAYS = {
    .name = "always-to-not-cancelled", .for_job = propose_for, .is_free = true};
