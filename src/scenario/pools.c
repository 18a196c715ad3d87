/* Gives the scenario's runners their machines and caps, with the capacities that are supposed. */
#include "ciplan/explain/runners.h"
#include "ciplan/scenario/scenario.h"

/* A runner that no run shows has the pool of one alike, else of a machine that fits it. */
static int pool_of(const Facts *facts, const Runner *runner)
{
    for (size_t i = 0; i < facts->runners.list.count; i++) {
        if (runners_alike(runner, &facts->runners.list.items[i])) {
            return facts->pools.of_runner.items[i];
        }
    }
    return pools_find(&facts->pools, runner->labels);
}

const Fleet *scenario_fleet(const Scenario *scenario)
{
    const Facts *facts = scenario->facts;
    FleetUses uses = {0};
    for (size_t i = 0; i < scenario->runners.list.count; i++) {
        const Runner *runner = &scenario->runners.list.items[i];
        int pool = i < facts->runners.list.count ? facts->pools.of_runner.items[i]
                                                 : pool_of(facts, runner);
        PUSH(scenario->arena, uses, (FleetUse){runner->labels, pool});
    }
    return fleet_build(scenario->arena, &facts->pools, uses, &scenario->capacities);
}

static bool check_label(const Scenario *scenario, const char *label, Diagnostics *diags)
{
    Strings labels = {0};
    EACH (runner, scenario->runners.list) {
        if (runner_is_named(scenario->arena, runner, label)) {
            return true;
        }
        if (runner->labels != NULL) {
            PUSH(scenario->arena, labels, runner->labels);
        }
    }
    return diag_error(diags, NOWHERE, "unknown-label", "no job runs on \"%s\"; the labels are: %s",
                      label, strings_join(scenario->arena, &labels, "; "));
}

bool pool_runners(Scenario *scenario, const Suppositions *suppose, Diagnostics *diags)
{
    Arena *arena = scenario->arena;
    bool all_fit = true;
    EACH (setting, suppose->capacities) {
        all_fit = check_label(scenario, setting->label, diags) && all_fit;
        PUSH(arena, scenario->capacities, *setting);
    }
    EACH (setting, scenario->facts->capacities) {
        PUSH(arena, scenario->capacities, *setting);
    }
    scenario->fleet = scenario_fleet(scenario);
    Indexes pools = {0};
    EACH (use, scenario->fleet->uses) {
        PUSH(arena, pools, use->pool);
    }
    runners_cap(arena, &scenario->runners, &pools, &scenario->capacities,
                scenario->facts->options.settings->plan, &scenario->world);
    return all_fit;
}
