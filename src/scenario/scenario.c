/* Builds a scenario, stage by stage. */
#include "ciplan/scenario/scenario.h"

#include "ciplan/explain/claims.h"
#include "ciplan/explain/runners.h"
#include "ciplan/lineage/lineage.h"
#include "ciplan/scenario/legs.h"

#include <math.h>

static const Claim *claims_of(Scenario *scenario, Arena *scratch, Index *groups,
                              const ScenarioRun *run)
{
    const Planned *planned = run->planned;
    uint64_t stand_in = run->own != NULL ? run->own->group_stand_in : run_branch_key(run->run);
    Claim *claims = NEW_ARRAY(scenario->arena, Claim, planned->claims.count);
    claims[0].group = NONE;
    size_t found = 0;
    for (size_t at = 0; found < planned->claims.count; at++) {
        const PlanLeg *leg = &planned->plan->legs.items[at];
        for (int step = 0; step < CLAIMS_PER_LEG; step++) {
            found += leg->claims[step] != NONE;
            const Concurrency *claim =
                leg->claims[step] != NONE ? &planned->claims.items[leg->claims[step]] : NULL;
            if (claim == NULL || claim->group == NULL) {
                continue;
            }
            bool if_unknown = run->own == NULL || run->own->cancels;
            claims[leg->claims[step]] = (Claim){
                .group = index_number(scenario->arena, groups,
                                      claim_key(scratch, claim, leg, run->run, stand_in)),
                .cancel_in_progress = claim->cancel_in_progress == TRUTH_TRUE ||
                                      (claim->cancel_in_progress == TRUTH_UNKNOWN && if_unknown),
                .queue_max = claim->queue_max};
            scenario->has_unknown_group = scenario->has_unknown_group || claim_is_unknown(claim) ||
                                          claim->cancel_in_progress == TRUTH_UNKNOWN;
        }
    }
    return claims;
}

static void list_arrivals(Scenario *scenario, Arena *scratch)
{
    Index groups = {0};
    EACH (run, scenario->runs) {
        arena_reset(scratch);
        const Claim *claims = claims_of(scenario, scratch, &groups, run);
        PUSH(scenario->arena, scenario->world.arrivals,
             (SimArrival){run->at, run->planned->plan, claims, run->links->most_works, run->run});
    }
    scenario->world.group_count = (int)groups.count;
}

Scenario *scenario_build(Arena *arena, const Facts *facts, ScenarioRequest request,
                         Diagnostics *diags)
{
    static const Suppositions NOTHING = {0};
    const Suppositions *suppose = request.suppose != NULL ? request.suppose : &NOTHING;
    Scenario *scenario = NEW(arena, Scenario);
    *scenario = (Scenario){.arena = arena,
                           .facts = facts,
                           .project = request.project != NULL ? request.project : facts->project,
                           .planner = {.arena = arena, .supplied = request.supplied},
                           .runners = runners_copy(arena, &facts->runners)};
    if (request.supplied == NULL) {
        scenario->planner.supplied = facts->options.supplied;
        scenario->planner.earlier = &facts->planner;
    }
    Arena *scratch = arena_create();
    if (request.project != NULL) {
        scenario->lineage = lineage_of_projects(arena, facts->project, request.project);
        traffic_list(scenario, scratch, request.changed_files);
    } else {
        traffic_as_recorded(scenario);
    }
    links_make(scenario);
    legs_assign(scenario);
    links_finish(scenario);
    list_arrivals(scenario, scratch);
    arena_destroy(scratch);
    bool jobs_fit = suppositions_apply(scenario, suppose, diags);
    return pool_runners(scenario, suppose, diags) && jobs_fit ? scenario : NULL;
}

const char *scenario_path_of(const Scenario *scenario, const ScenarioLeg *leg)
{
    return leg->job != NONE && scenario->lineage != NULL
               ? scenario->jobs.items[leg->job].workflow->path
               : scenario->facts->workflows.items[leg->workflow_id].path;
}

static bool has_times(const Arrival *arrival)
{
    for (int i = 0; i < arrival->fact_count; i++) {
        if (arrival->facts[i].record->ran && isnan(arrival->facts[i].record->started_at)) {
            return false;
        }
    }
    return true;
}

Scenario *scenario_of_record(Arena *arena, const Facts *facts)
{
    Scenario *scenario = NEW(arena, Scenario);
    *scenario = (Scenario){.arena = arena,
                           .facts = facts,
                           .project = facts->project,
                           .runners = facts->runners,
                           .capacities = facts->capacities,
                           .is_record = true};
    scenario->fleet = scenario_fleet(scenario);
    EACH (job, facts->jobs) {
        PUSH(arena, scenario->jobs,
             (ScenarioJob){.workflow_id = job->workflow_id,
                           .workflow = job->version->workflow,
                           .planned = job->planned,
                           .job_id = (int)(job - facts->jobs.items)});
    }
    EACH (recorded, facts->legs) {
        bool is_planned = recorded->planned != NULL && recorded->name == recorded->planned->name;
        ScenarioLeg leg = scenario_leg_blank(recorded->job_id, recorded->workflow_id);
        leg.planned = recorded->planned;
        leg.name = is_planned ? recorded->planned->shown_name : recorded->name;
        leg.leg_id = (int)(recorded - facts->legs.items);
        leg.runner =
            recorded->runners.count > 0 ? recorded_runner(recorded) : recorded->planned_runner;
        leg.is_pattern = is_planned && recorded->plan->jobs.items[recorded->planned->job].elastic;
        PUSH(arena, scenario->legs, leg);
    }
    for (size_t i = 0; !facts->made_up && i < facts->arrivals.count; i++) {
        ScenarioRun run = scenario_run_of(&facts->arrivals.items[i]);
        run.source = run.own;
        run.created = has_times(run.own) ? run.created : NAN;
        PUSH(arena, scenario->runs, run);
    }
    return scenario;
}
