#include "ciplan/model/scenario.h"

#include "ciplan/model/claims.h"
#include "ciplan/model/runners.h"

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
             (SimArrival){run->at, run->planned->plan, claims, run->cast->most_works, run->run});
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
    cast_runs(scenario);
    lineage_trace(scenario);
    roles_assign(scenario);
    list_arrivals(scenario, scratch);
    arena_destroy(scratch);
    bool jobs_fit = suppositions_apply(scenario, suppose, diags);
    return pool_runners(scenario, suppose, diags) && jobs_fit ? scenario : NULL;
}

const char *scenario_path_of(const Scenario *scenario, const Role *role)
{
    return role->part != NONE ? scenario->parts.items[role->part].workflow->path
                              : scenario->facts->flows.items[role->flow].path;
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
    EACH (family, facts->families) {
        PUSH(arena, scenario->parts,
             (Part){.flow = family->flow,
                    .workflow = facts->flows.items[family->flow].workflow,
                    .job = family->job,
                    .family = (int)(family - facts->families.items)});
    }
    EACH (task, facts->tasks) {
        bool is_planned = task->leg != NULL && task->name == task->leg->name;
        size_t runners = task->runners.count;
        PUSH(arena, scenario->roles,
             (Role){.part = task->family,
                    .flow = task->flow,
                    .leg = task->leg,
                    .name = is_planned ? task->leg->shown_name : task->name,
                    .task = (int)(task - facts->tasks.items),
                    .runner = runners > 0 ? task->runners.items[runners - 1] : task->planned_runner,
                    .old_runner = NONE,
                    .is_pattern = is_planned && facts->jobs.items[task->job].elastic,
                    .speed = NAN,
                    .fixed_seconds = NAN,
                    .fails_after_seconds = NAN});
    }
    for (size_t i = 0; !facts->made_up && i < facts->arrivals.count; i++) {
        const Arrival *arrival = &facts->arrivals.items[i];
        PUSH(arena, scenario->runs,
             (ScenarioRun){.run = arrival->run,
                           .workflow = facts->flows.items[arrival->flow].workflow,
                           .own = arrival,
                           .source = arrival,
                           .at = arrival->at,
                           .created = has_times(arrival) ? arrival->created : NAN,
                           .flow = arrival->flow,
                           .attempt = arrival->attempt,
                           .first = arrival->first});
    }
    return scenario;
}
