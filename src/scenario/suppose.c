/* --speedup, --duration and --assume-fail. */
#include "ciplan/base/file.h"
#include "ciplan/scenario/scenario.h"

#include <string.h>

static bool in_workflow(const Supposition *supposition, const ScenarioJob *scenario_job)
{
    const char *file = supposition->workflow;
    return file == NULL ||
           text_equal(path_basename(file), path_basename(scenario_job->workflow->path)) ||
           text_equal(path_basename(file), path_basename(scenario_job->planned->file->path));
}

/* A call's name stands for all the jobs in it. */
static bool names_leg(Arena *arena, const char *name, const ScenarioJob *scenario_job,
                      const ScenarioLeg *scenario_leg)
{
    const char *id = text_lower(arena, name);
    const char *path = text_lower(arena, scenario_job->planned->path);
    const char *last = strrchr(path, '/');
    const char *skipped_name =
        scenario_job->planned->skipped_name != NULL ? scenario_job->planned->skipped_name : "";
    return text_matches(id, path, '*') || (last != NULL && text_matches(id, last + 1, '*')) ||
           text_matches(arena_printf(arena, "%s/*", id), path, '*') ||
           text_matches(name, scenario_leg->name, '*') || text_matches(name, skipped_name, '*') ||
           text_matches(arena_printf(arena, "%s / *", name), scenario_leg->name, '*');
}

static void apply(const Supposition *supposition, ScenarioLeg *scenario_leg)
{
    float amount = (float)supposition->amount;
    switch (supposition->kind) {
    case SUPPOSE_SPEEDUP:
        scenario_leg->speed = scenario_leg->speed > 0 ? scenario_leg->speed * amount : amount;
        break;
    case SUPPOSE_DURATION:
        scenario_leg->fixed_seconds = amount;
        break;
    case SUPPOSE_FAILURE:
        scenario_leg->fails_after_seconds = amount;
        break;
    }
}

static bool refuse_unfitting(const Scenario *scenario, const Supposition *supposition,
                             Diagnostics *diags)
{
    enum { MOST_LISTED = 30 };
    Arena *arena = scenario->arena;
    Strings choices = {0};
    EACH (scenario_job, scenario->jobs) {
        strings_add_once(arena, &choices, scenario_job->planned->path);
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
    EACH (scenario_leg, scenario->legs) {
        const ScenarioJob *scenario_job = &scenario->jobs.items[scenario_leg->job];
        if (!scenario_leg->planned->is_call && in_workflow(supposition, scenario_job) &&
            names_leg(arena, supposition->name, scenario_job, scenario_leg)) {
            apply(supposition, scenario_leg);
            strings_add_once(arena, &workflows, path_basename(scenario_job->workflow->path));
            strings_add_once(arena, &files, scenario_job->planned->file->path);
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
