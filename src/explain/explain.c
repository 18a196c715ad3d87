#include "ciplan/explain/explain.h"

#include "ciplan/explain/runners.h"

static const char *branch_of_filters(const Project *project)
{
    int lead_of_master = 0;
    EACH (workflow, project->workflows) {
        const Node *triggers = node_get((*workflow)->root, "on");
        lead_of_master += node_holds_text(triggers, "master") - node_holds_text(triggers, "main");
    }
    return lead_of_master > 0 ? "master" : "main";
}

/* Schedules run on the default branch, and most pull requests aim at it. */
static const char *likely_default_branch(Arena *arena, const Project *project,
                                         const History *history)
{
    enum { SCHEDULE_VOTES = 1000, TARGET_VOTES = 10 };
    Map votes = {0};
    const char *best = branch_of_filters(project);
    size_t most = 0;
    EACH (run, history->runs) {
        const char *branch = run->base_branch;
        size_t weight = TARGET_VOTES;
        if (text_equal(run->event, "schedule")) {
            branch = run->head_branch;
            weight = SCHEDULE_VOTES;
        } else if (branch == NULL && (text_equal(run->head_branch, "main") ||
                                      text_equal(run->head_branch, "master"))) {
            branch = run->head_branch;
            weight = 1;
        }
        if (branch == NULL) {
            continue;
        }
        if (map_get(&votes, branch) == NULL) {
            map_put(arena, &votes, branch, NEW(arena, size_t));
        }
        size_t *count = map_get(&votes, branch);
        *count += weight;
        if (*count > most) {
            most = *count;
            best = branch;
        }
    }
    return best;
}

static void settle_repository(Facts *facts, Arena *scratch)
{
    FactsOptions *options = &facts->options;
    if (options->repository == NULL) {
        options->repository = facts->history->repository;
    }
    if (options->default_branch == NULL) {
        options->default_branch = facts->history->default_branch;
    }
    if (options->default_branch == NULL) {
        options->default_branch = likely_default_branch(scratch, facts->project, facts->history);
        facts->default_branch_guessed = true;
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
    settle_repository(facts, explainer.arena);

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
