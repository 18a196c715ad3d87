#include "ciplan/scenario/scenario.h"

#include "ciplan/explain/claims.h"
#include "ciplan/explain/runners.h"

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

static bool pool_runners(Scenario *scenario, const Suppositions *suppose, Diagnostics *diags)
{
    Arena *arena = scenario->arena;
    RunnerSettings capacities = {0};
    bool all_fit = true;
    EACH (setting, suppose->capacities) {
        Strings labels = {0};
        bool fits = false;
        EACH (runner, scenario->runners.list) {
            if (runner->labels != NULL) {
                fits = fits || labels_fit(setting->label, runner->labels);
                PUSH(arena, labels, runner->labels);
            }
        }
        if (!fits) {
            all_fit = diag_error(diags, NOWHERE, "unknown-label",
                                 "no job runs on \"%s\"; the labels are: %s", setting->label,
                                 strings_join(arena, &labels, "; "));
        }
        PUSH(arena, capacities, *setting);
    }
    EACH (setting, scenario->facts->capacities) {
        PUSH(arena, capacities, *setting);
    }
    runners_pool(arena, &scenario->runners, &capacities, scenario->facts->options.settings->plan,
                 &scenario->world);
    return all_fit;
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

Scenario *scenario_build(Arena *arena, const Facts *facts, const Project *project,
                         const Suppositions *suppose, ChangedFiles changed_files,
                         Diagnostics *diags)
{
    static const Suppositions NOTHING = {0};
    suppose = suppose != NULL ? suppose : &NOTHING;
    Scenario *scenario = NEW(arena, Scenario);
    *scenario = (Scenario){.arena = arena,
                           .facts = facts,
                           .project = project,
                           .planner = {.arena = arena,
                                       .supplied = facts->options.supplied,
                                       .earlier = &facts->planner},
                           .runners = runners_copy(arena, &facts->runners)};
    Arena *scratch = arena_create();
    traffic_list(scenario, scratch, changed_files);
    links_make(scenario);
    lineage_trace(scenario);
    legs_assign(scenario);
    list_arrivals(scenario, scratch);
    arena_destroy(scratch);
    bool jobs_fit = suppositions_apply(scenario, suppose, diags);
    return pool_runners(scenario, suppose, diags) && jobs_fit ? scenario : NULL;
}

const char *scenario_path_of(const Scenario *scenario, const ScenarioLeg *scenario_leg)
{
    return scenario_leg->job != NONE
               ? scenario->jobs.items[scenario_leg->job].workflow->path
               : scenario->facts->workflows.items[scenario_leg->workflow_id].path;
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
                           .is_record = true};
    EACH (recorded_job, facts->jobs) {
        PUSH(arena, scenario->jobs,
             (ScenarioJob){.workflow_id = recorded_job->workflow_id,
                           .workflow = facts->workflows.items[recorded_job->workflow_id].workflow,
                           .planned = recorded_job->planned,
                           .job_id = (int)(recorded_job - facts->jobs.items)});
    }
    EACH (recorded_leg, facts->legs) {
        bool is_planned =
            recorded_leg->planned != NULL && recorded_leg->name == recorded_leg->planned->name;
        size_t runners = recorded_leg->runners.count;
        PUSH(arena, scenario->legs,
             (ScenarioLeg){
                 .job = recorded_leg->job_id,
                 .workflow_id = recorded_leg->workflow_id,
                 .planned = recorded_leg->planned,
                 .name = is_planned ? recorded_leg->planned->shown_name : recorded_leg->name,
                 .leg_id = (int)(recorded_leg - facts->legs.items),
                 .runner = runners > 0 ? recorded_leg->runners.items[runners - 1]
                                       : recorded_leg->planned_runner,
                 .old_runner = NONE,
                 .is_pattern = is_planned && facts->instances.items[recorded_leg->instance].elastic,
                 .speed = NAN,
                 .fixed_seconds = NAN,
                 .fails_after_seconds = NAN});
    }
    for (size_t i = 0; !facts->made_up && i < facts->arrivals.count; i++) {
        const Arrival *arrival = &facts->arrivals.items[i];
        PUSH(arena, scenario->runs,
             (ScenarioRun){.run = arrival->run,
                           .workflow = facts->workflows.items[arrival->workflow_id].workflow,
                           .own = arrival,
                           .source = arrival,
                           .at = arrival->at,
                           .created = has_times(arrival) ? arrival->created : NAN,
                           .workflow_id = arrival->workflow_id,
                           .attempt = arrival->attempt,
                           .first = arrival->first});
    }
    return scenario;
}
