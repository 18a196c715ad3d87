/* Lists the jobs and legs that the scenario's plans hold. */
#include "ciplan/model/runners.h"
#include "ciplan/model/scenario.h"

#include <math.h>

typedef struct {
    Scenario *scenario;
    Index casts, parts, roles;
} Caster;

static int add_part(Caster *caster, const ScenarioRun *run, const PlanJob *job)
{
    Scenario *scenario = caster->scenario;
    int index = index_number(scenario->arena, &caster->parts, family_key(run->flow, job->path));
    if ((size_t)index == scenario->parts.count) {
        PUSH(scenario->arena, scenario->parts,
             (Part){.flow = run->flow, .workflow = run->workflow, .job = job, .family = NONE});
    }
    EACH (path, job->condition.unknown) {
        strings_add_once(scenario->arena, &scenario->parts.items[index].unknown, *path);
    }
    return index;
}

static int add_role(Caster *caster, const ScenarioRun *run, const Cast *cast, int leg_index)
{
    Scenario *scenario = caster->scenario;
    const PlanLeg *leg = &cast->plan->legs.items[leg_index];
    int index = index_number(scenario->arena, &caster->roles, key_in_flow(run->flow, leg->key));
    if ((size_t)index == scenario->roles.count) {
        PUSH(scenario->arena, scenario->roles,
             (Role){.part = cast->jobs[leg->job].part,
                    .flow = run->flow,
                    .leg = leg,
                    .name = leg->shown_name,
                    .key = hash_text(leg->key, run->workflow->path),
                    .task = NONE,
                    .job = NONE,
                    .runner = cast->runners[leg_index],
                    .old_runner = NONE,
                    .is_pattern = cast->plan->jobs.items[leg->job].elastic,
                    .speed = NAN,
                    .fixed_seconds = NAN,
                    .fails_after_seconds = NAN});
    }
    return index;
}

static Cast *cast_plan(Caster *caster, const ScenarioRun *run)
{
    Scenario *scenario = caster->scenario;
    Arena *arena = scenario->arena;
    const Plan *plan = run->planned->plan;
    Cast *cast = NEW(arena, Cast);
    *cast = (Cast){.plan = plan,
                   .jobs = NEW_ARRAY(arena, JobCast, plan->jobs.count),
                   .roles = NEW_ARRAY(arena, int, plan->legs.count),
                   .runners = NEW_ARRAY(arena, int, plan->legs.count)};
    for (size_t i = 1; i < plan->jobs.count; i++) {
        cast->jobs[i] = (JobCast){add_part(caster, run, &plan->jobs.items[i]), NONE};
    }
    for (size_t i = 1; i < plan->legs.count; i++) {
        cast->runners[i] = runners_add(arena, &scenario->runners, scenario->facts->options.settings,
                                       plan->legs.items[i].labels);
        cast->roles[i] = add_role(caster, run, cast, (int)i);
    }
    return cast;
}

void cast_runs(Scenario *scenario)
{
    Caster caster = {.scenario = scenario};
    EACH (run, scenario->runs) {
        size_t at =
            (size_t)index_number(scenario->arena, &caster.casts, (uintptr_t)run->planned->plan);
        if (at == scenario->casts.count) {
            Cast *cast = cast_plan(&caster, run);
            PUSH(scenario->arena, scenario->casts, cast);
        }
        run->cast = scenario->casts.items[at];
    }
}
