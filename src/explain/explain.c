#include "ciplan/explain/explain.h"

#include "ciplan/explain/runners.h"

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

    arrivals_list(&explainer, workflows_join(&explainer));
    int count = (int)facts->arrivals.count;
    for (int i = 0; i < count; i++) {
        arena_reset(explainer.scratch);
        join_records(&explainer, &facts->arrivals.items[i]);
        timeline_measure_holds(&explainer, i, NULL);
    }
    holds_settle(&explainer);
    size_t next_hold = 0;
    for (int i = 0; i < count; i++) {
        arena_reset(explainer.scratch);
        timeline_explain(&explainer, i, &next_hold);
    }
    delays_learn(&explainer);
    profiles_learn(&explainer);
    peers_find(&explainer);

    arena_destroy(explainer.scratch);
    arena_destroy(explainer.arena);
    return facts;
}
