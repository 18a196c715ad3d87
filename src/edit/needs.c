#include "ciplan/edit/needs.h"

#include "ciplan/base/map.h"
#include "ciplan/edit/editor.h"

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

bool job_judges_status(Arena *arena, const Job *job)
{
    const Node *condition = node_get(job->node, "if");
    const Expr *expr = condition == NULL || !node_is_scalar(condition)
                           ? NULL
                           : expr_parse(arena, expression_of_condition(arena, condition->text),
                                        NOWHERE, NULL, NULL);
    return expr != NULL && (expr_calls(expr, "always") || expr_calls(expr, "failure") ||
                            expr_calls(expr, "cancelled"));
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
    if (needs.count == seen.count) {
        return source;
    }
    KeyPath path = KEY_PATH(arena, "jobs", job->id, "needs");
    if (needs.count == 0) {
        return patch_unset(arena, source, path, diags);
    }
    const Node *list = node_of_strings(arena, &needs);
    bool stays_single = list->count == 1 && node_get(job->node, "needs")->kind != NODE_LIST;
    return patch_set_node(arena, source, path, stays_single ? list->items[0] : list, diags);
}
