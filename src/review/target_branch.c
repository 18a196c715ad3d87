/* The branch that pull requests aim at. With a wrong one, branch filters hide every check. */
#include "ciplan/review/compare.h"

#include <string.h>

static bool runs_show(const History *history, const char *branch)
{
    EACH (run, history->runs) {
        if (text_equal(run->base_branch, branch) ||
            (text_equal(run->head_branch, branch) && !text_equal(run->event, "pull_request"))) {
            return true;
        }
    }
    return false;
}

static void add_named(Arena *arena, const Project *project, const char *event, Strings *names)
{
    EACH (workflow, project->workflows) {
        const Trigger *trigger = triggers_find(&(*workflow)->triggers, event);
        if (trigger == NULL || trigger->branches.ignore) {
            continue;
        }
        EACH (pattern, trigger->branches.patterns) {
            if (strpbrk(*pattern, "*?+[!") == NULL) {
                PUSH(arena, *names, *pattern);
            }
        }
    }
}

/* The likeliest default branch among those that filters name, or NULL. */
static const char *usual_name(Arena *arena, const Project *project)
{
    static const char *const usual[] = {"main", "master", "trunk", "develop"};
    Strings names = {0};
    add_named(arena, project, "pull_request", &names);
    add_named(arena, project, "push", &names);
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        if (strings_contain(&names, usual[i])) {
            return usual[i];
        }
    }
    return NULL;
}

const char *target_branch(Arena *arena, const Comparison *sides, const char *guess)
{
    if (sides->options->default_branch != NULL || runs_show(sides->history, guess)) {
        return guess;
    }
    const char *usual = usual_name(arena, sides->before);
    if (usual != NULL) {
        return usual;
    }
    Strings targets = {0};
    add_named(arena, sides->before, "pull_request", &targets);
    if (targets.count > 0) {
        return targets.items[0];
    }
    /* A new filter may be the very mistake to find, unless it names the other common default. */
    return text_equal(usual_name(arena, sides->after), "master") ? "master" : guess;
}
