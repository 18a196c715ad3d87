/* Lists the jobs and legs that the scenario's plans hold. */
#include "ciplan/explain/runners.h"
#include "ciplan/scenario/scenario.h"

#include <math.h>

typedef struct {
    Scenario *scenario;
    Index links, jobs, legs;
} Linker;

static int add_job(Linker *linker, const ScenarioRun *run, const PlanJob *job)
{
    Scenario *scenario = linker->scenario;
    int index = index_number(scenario->arena, &linker->jobs, job_key(run->workflow_id, job->path));
    if ((size_t)index == scenario->jobs.count) {
        PUSH(scenario->arena, scenario->jobs,
             (ScenarioJob){.workflow_id = run->workflow_id,
                           .workflow = run->workflow,
                           .planned = job,
                           .job_id = NONE});
    }
    EACH (path, job->condition.unknown) {
        strings_add_once(scenario->arena, &scenario->jobs.items[index].unknown, *path);
    }
    return index;
}

static int add_leg(Linker *linker, const ScenarioRun *run, const PlanLinks *links, int leg_index)
{
    Scenario *scenario = linker->scenario;
    const PlanLeg *leg = &links->plan->legs.items[leg_index];
    int index =
        index_number(scenario->arena, &linker->legs, key_in_workflow(run->workflow_id, leg->key));
    if ((size_t)index == scenario->legs.count) {
        PUSH(scenario->arena, scenario->legs,
             (ScenarioLeg){.job = links->jobs[leg->job].job,
                           .workflow_id = run->workflow_id,
                           .planned = leg,
                           .name = leg->shown_name,
                           .key = hash_text(leg->key, run->workflow->path),
                           .leg_id = NONE,
                           .instance = NONE,
                           .runner = links->runners[leg_index],
                           .old_runner = NONE,
                           .is_pattern = links->plan->jobs.items[leg->job].elastic,
                           .speed = NAN,
                           .fixed_seconds = NAN,
                           .fails_after_seconds = NAN});
    }
    return index;
}

static PlanLinks *link_plan(Linker *linker, const ScenarioRun *run)
{
    Scenario *scenario = linker->scenario;
    Arena *arena = scenario->arena;
    const Plan *plan = run->planned->plan;
    PlanLinks *links = NEW(arena, PlanLinks);
    *links = (PlanLinks){.plan = plan,
                         .jobs = NEW_ARRAY(arena, JobLink, plan->jobs.count),
                         .legs = NEW_ARRAY(arena, int, plan->legs.count),
                         .runners = NEW_ARRAY(arena, int, plan->legs.count)};
    for (size_t i = 1; i < plan->jobs.count; i++) {
        links->jobs[i] = (JobLink){add_job(linker, run, &plan->jobs.items[i]), NONE};
    }
    for (size_t i = 1; i < plan->legs.count; i++) {
        links->runners[i] =
            runners_add(arena, &scenario->runners, scenario->facts->options.settings,
                        plan->legs.items[i].labels);
        links->legs[i] = add_leg(linker, run, links, (int)i);
    }
    return links;
}

void links_make(Scenario *scenario)
{
    Linker linker = {.scenario = scenario};
    EACH (run, scenario->runs) {
        size_t at =
            (size_t)index_number(scenario->arena, &linker.links, (uintptr_t)run->planned->plan);
        if (at == scenario->links.count) {
            PlanLinks *links = link_plan(&linker, run);
            PUSH(scenario->arena, scenario->links, links);
        }
        run->links = scenario->links.items[at];
    }
}
