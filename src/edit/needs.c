/* Reads and edits how the jobs of one file wait for each other. */
#include "ciplan/edit/needs.h"

#include "ciplan/base/map.h"
#include "ciplan/edit/editor.h"

#include <string.h>

const Job *job_find(const Workflow *file, const char *id)
{
    EACH (job, file->jobs) {
        if (text_equal(job->id, id)) {
            return job;
        }
    }
    return NULL;
}

static bool reaches(Arena *arena, const Workflow *file, const Job *job, const char *id, Map *seen)
{
    EACH (need, job->needs) {
        if (map_get(seen, *need) == NULL) {
            map_put(arena, seen, *need, *need);
            if (text_equal(*need, id) || reaches(arena, file, job_find(file, *need), id, seen)) {
                return true;
            }
        }
    }
    return false;
}

bool job_descends_from(Arena *arena, const Workflow *file, const Job *job, const char *id)
{
    return reaches(arena, file, job, id, &(Map){0});
}

bool condition_judges_status(Arena *arena, const char *condition)
{
    const Expr *expr =
        condition == NULL
            ? NULL
            : expr_parse(arena, expression_of_condition(arena, condition), NOWHERE, NULL, NULL);
    return expr != NULL && (expr_calls(expr, "always") || expr_calls(expr, "failure") ||
                            expr_calls(expr, "cancelled"));
}

bool job_judges_status(Arena *arena, const Job *job)
{
    const Node *condition = node_get(job->node, "if");
    return condition != NULL && node_is_scalar(condition) &&
           condition_judges_status(arena, condition->text);
}

const Node *condition_joined(Arena *arena, const char *condition, const Node *old)
{
    if (old != NULL && old->kind != NODE_NULL) {
        const char *rest = expression_of_condition(arena, old->text);
        condition = arena_printf(arena, strstr(rest, "||") != NULL ? "%s && (%s)" : "%s && %s",
                                 condition, rest);
    }
    if (condition[0] == '!' || (old != NULL && strstr(old->text, "${{") != NULL)) {
        condition = arena_printf(arena, "${{ %s }}", condition);
    }
    return node_of_string(arena, condition);
}

const Source *job_add_condition(Arena *arena, const Source *source, const Job *job,
                                const char *condition, Diagnostics *diags)
{
    return patch_set_node(arena, source, KEY_PATH(arena, "jobs", job->id, "if"),
                          condition_joined(arena, condition, node_get(job->node, "if")), diags);
}

const Source *job_add_need(Arena *arena, const Source *source, const Job *job, const char *id)
{
    KeyPath path = KEY_PATH(arena, "jobs", job->id, "needs");
    const char *yaml = yaml_of_string(arena, id);
    return job->needs.count == 0 ? patch_set(arena, source, path, yaml, NULL)
                                 : patch_insert(arena, source, path, PATCH_LAST, yaml, NULL);
}

const Source *job_set_needs(Arena *arena, const Source *source, const Job *job,
                            const Strings *needs, Diagnostics *diags)
{
    KeyPath path = KEY_PATH(arena, "jobs", job->id, "needs");
    if (needs->count == 0) {
        return patch_unset(arena, source, path, diags);
    }
    const Node *list = node_of_strings(arena, needs);
    bool stays_single = list->count == 1 && node_get(job->node, "needs")->kind != NODE_LIST;
    return patch_set_node(arena, source, path, stays_single ? list->items[0] : list, diags);
}

bool job_is_read(Arena *arena, const Workflow *file, const Job *job)
{
    return node_holds_text(file->root, arena_printf(arena, "needs.%s.", job->id)) ||
           node_holds_text(file->root, arena_printf(arena, "jobs.%s.", job->id)) ||
           node_holds_text(file->root, "needs[");
}

const char *job_free_id(Arena *arena, const Workflow *file, const char *wish)
{
    const char *id = wish;
    for (int number = 2; node_get(node_get(file->root, "jobs"), id) != NULL; number++) {
        id = arena_printf(arena, "%s-%d", wish, number);
    }
    return id;
}

/* A bypassed need gives way to its own needs. */
static void inherit_needs(Arena *arena, const Workflow *file, const Job *job,
                          const Strings *bypassed, Strings *seen, Strings *needs)
{
    EACH (need, job->needs) {
        if (strings_contain(seen, *need)) {
            continue;
        }
        PUSH(arena, *seen, *need);
        if (strings_contain(bypassed, *need)) {
            inherit_needs(arena, file, job_find(file, *need), bypassed, seen, needs);
        } else {
            PUSH(arena, *needs, *need);
        }
    }
}

const Source *job_bypass_needs(Arena *arena, const Source *source, const Workflow *file,
                               const Job *job, const Strings *bypassed, Diagnostics *diags)
{
    Strings seen = {0};
    Strings needs = {0};
    inherit_needs(arena, file, job, bypassed, &seen, &needs);
    return needs.count == seen.count ? source : job_set_needs(arena, source, job, &needs, diags);
}
