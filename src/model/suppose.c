/* --speedup, --duration and --assume-fail. */
#include "ciplan/base/file.h"
#include "ciplan/model/scenario.h"

#include <string.h>

static bool in_workflow(const Supposition *supposition, const Part *part)
{
    const char *file = supposition->workflow;
    return file == NULL || text_equal(path_basename(file), path_basename(part->workflow->path)) ||
           text_equal(path_basename(file), path_basename(part->job->file->path));
}

/* A call's name stands for all the jobs in it. */
static bool names_role(Arena *arena, const char *name, const Part *part, const Role *role)
{
    const char *id = text_lower(arena, name);
    const char *path = text_lower(arena, part->job->path);
    const char *last = strrchr(path, '/');
    const char *skipped_name = part->job->skipped_name != NULL ? part->job->skipped_name : "";
    return text_matches(id, path, '*') || (last != NULL && text_matches(id, last + 1, '*')) ||
           text_matches(arena_printf(arena, "%s/*", id), path, '*') ||
           text_matches(name, role->name, '*') || text_matches(name, skipped_name, '*') ||
           text_matches(arena_printf(arena, "%s / *", name), role->name, '*');
}

static void apply(const Supposition *supposition, Role *role)
{
    float amount = (float)supposition->amount;
    switch (supposition->kind) {
    case SUPPOSE_SPEEDUP:
        role->speed = role->speed > 0 ? role->speed * amount : amount;
        break;
    case SUPPOSE_DURATION:
        role->fixed_seconds = amount;
        break;
    case SUPPOSE_FAILURE:
        role->fails_after_seconds = amount;
        break;
    }
}

static bool refuse_unfitting(const Scenario *scenario, const Supposition *supposition,
                             Diagnostics *diags)
{
    enum { MOST_LISTED = 30 };
    Arena *arena = scenario->arena;
    Strings choices = {0};
    EACH (part, scenario->parts) {
        strings_add_once(arena, &choices, part->job->path);
    }
    const char *nearest = text_nearest(supposition->name, choices.items, choices.count);
    bool is_cut = choices.count > MOST_LISTED;
    choices.count = is_cut ? MOST_LISTED : choices.count;
    return diag_error(diags, NOWHERE, "unknown-job",
                      "no simulated job is called \"%s\"%s; the jobs are: %s%s", supposition->name,
                      nearest != NULL ? arena_printf(arena, " (did you mean \"%s\"?)", nearest)
                                      : "",
                      strings_join(arena, &choices, ", "), is_cut ? ", ..." : "");
}

static bool apply_one(Scenario *scenario, const Supposition *supposition, Diagnostics *diags)
{
    Arena *arena = scenario->arena;
    Strings workflows = {0};
    Strings files = {0};
    EACH (role, scenario->roles) {
        const Part *part = &scenario->parts.items[role->part];
        if (!role->leg->is_call && in_workflow(supposition, part) &&
            names_role(arena, supposition->name, part, role)) {
            apply(supposition, role);
            strings_add_once(arena, &workflows, path_basename(part->workflow->path));
            strings_add_once(arena, &files, part->job->file->path);
        }
    }
    if (workflows.count == 0) {
        return refuse_unfitting(scenario, supposition, diags);
    }
    if (workflows.count > 1 && files.count > 1 && supposition->workflow == NULL) {
        return diag_error(
            diags, NOWHERE, "ambiguous-job",
            "\"%s\" fits jobs of several workflows: %s; put the file in front, as in \"%s:%s\"",
            supposition->name, strings_join(arena, &workflows, ", "), workflows.items[0],
            supposition->name);
    }
    return true;
}

bool suppositions_apply(Scenario *scenario, const Suppositions *suppose, Diagnostics *diags)
{
    bool all_fit = true;
    EACH (supposition, suppose->jobs) {
        all_fit = apply_one(scenario, supposition, diags) && all_fit;
    }
    return all_fit;
}
