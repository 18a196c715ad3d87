/* Gives the scenario's runners their pools, with the capacities that are supposed. */
#include "ciplan/explain/runners.h"
#include "ciplan/scenario/scenario.h"

bool pool_runners(Scenario *scenario, const Suppositions *suppose, Diagnostics *diags)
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
