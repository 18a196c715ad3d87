/* Explains a history, stage by stage. */
#include "ciplan/explain/explain.h"

#include "ciplan/explain/runners.h"
#include "ciplan/explain/steps.h"

static void settle_repository(Facts *facts)
{
    FactsOptions *options = &facts->options;
    if (options->repository == NULL) {
        options->repository = facts->history->repository;
    }
}

Facts *facts_explain(Arena *arena, const Project *project, const History *history,
                     const FactsOptions *options)
{
    Facts *facts = NEW(arena, Facts);
    *facts = (Facts){.arena = arena,
                     .project = project,
                     .history = history,
                     .options = *options,
                     .planner = {.arena = arena, .supplied = options->supplied}};
    Explainer explainer = {.facts = facts, .arena = arena_create(), .scratch = arena_create()};
    runners_add(arena, &facts->runners, options->settings, NULL);
    settle_repository(facts);

    const int *workflow_of_run = workflows_join(&explainer);
    versions_list(&explainer);
    arrivals_list(&explainer, workflow_of_run);
    int count = (int)facts->arrivals.count;
    for (int i = 0; i < count; i++) {
        arena_reset(explainer.scratch);
        join_records(&explainer, &facts->arrivals.items[i]);
        timeline_measure_holds(&explainer, i, NULL);
    }
    bases_number(&explainer);
    holds_settle(&explainer);
    size_t next_hold = 0;
    for (int i = 0; i < count; i++) {
        arena_reset(explainer.scratch);
        timeline_explain(&explainer, i, &next_hold);
    }
    delays_learn(&explainer);
    profiles_learn(&explainer);
    peers_find(&explainer);
    facts->step_cache = step_cache_create(arena, facts->legs.count);

    arena_destroy(explainer.scratch);
    arena_destroy(explainer.arena);
    return facts;
}
