/* Asks what knows the default branch, and else guesses it from the runs, the filters and git. */
#include "ciplan/repo/default_branch.h"

#include "ciplan/git/git.h"

#include <string.h>

/* The likeliest first. Only the first two are never anything else. */
static const char *const USUAL[] = {"main", "master", "trunk", "develop"};

/* Schedules run on the default branch, and most pull requests aim at it. */
static const char *shown_by_runs(Arena *arena, const History *history)
{
    enum { SCHEDULE_VOTES = 1000, TARGET_VOTES = 10 };
    Index votes = {0};
    const char *best = NULL;
    int most = 0;
    for (size_t i = 0; history != NULL && i < history->runs.count; i++) {
        const RunRecord *run = &history->runs.items[i];
        const char *branch = run->base_branch;
        int weight = TARGET_VOTES;
        if (text_equal(run->event, "schedule")) {
            branch = run->head_branch;
            weight = SCHEDULE_VOTES;
        } else if (branch == NULL && (text_equal(run->head_branch, USUAL[0]) ||
                                      text_equal(run->head_branch, USUAL[1]))) {
            branch = run->head_branch;
            weight = 1;
        }
        if (branch == NULL) {
            continue;
        }
        int count = index_get(&votes, key_hash(branch));
        count = (count != NONE ? count : 0) + weight;
        index_put(arena, &votes, key_hash(branch), count);
        if (count > most) {
            most = count;
            best = branch;
        }
    }
    return best;
}

static Strings named_by_filters(Arena *arena, const Project *project, const char *event)
{
    Strings names = {0};
    for (size_t i = 0; project != NULL && i < project->workflows.count; i++) {
        const Trigger *trigger = triggers_find(&project->workflows.items[i]->triggers, event);
        for (size_t k = 0; trigger != NULL && k < trigger->branches.patterns.count; k++) {
            const char *pattern = trigger->branches.patterns.items[k];
            if (!trigger->branches.ignore && strpbrk(pattern, "*?+[!") == NULL) {
                PUSH(arena, names, pattern);
            }
        }
    }
    return names;
}

/* Of the first `count` usual names, the likeliest that a filter has; NULL if none. */
static const char *usual_in_filters(Arena *arena, const Project *project, size_t count)
{
    Strings targets = named_by_filters(arena, project, "pull_request");
    Strings pushed = named_by_filters(arena, project, "push");
    for (size_t i = 0; i < count; i++) {
        if (strings_contain(&targets, USUAL[i]) || strings_contain(&pushed, USUAL[i])) {
            return USUAL[i];
        }
    }
    return NULL;
}

static const char *guess(Arena *arena, BranchClues clues)
{
    const char *name = shown_by_runs(arena, clues.history);
    name = name != NULL ? name : usual_in_filters(arena, clues.project, COUNT_OF(USUAL));
    Strings targets = named_by_filters(arena, clues.project, "pull_request");
    name = name == NULL && targets.count > 0 ? targets.items[0] : name;
    for (size_t i = 0; name == NULL && clues.root != NULL && i < COUNT_OF(USUAL); i++) {
        name = git_branch_revision(arena, clues.root, USUAL[i]) != NULL ? USUAL[i] : NULL;
    }
    name = name != NULL ? name : usual_in_filters(arena, clues.edited, 2);
    return name != NULL ? name : USUAL[0];
}

DefaultBranch default_branch_find(Arena *arena, BranchClues clues)
{
    const char *name = clues.history != NULL ? clues.history->default_branch : NULL;
    name = name != NULL ? name : clues.told;
    name = name == NULL && clues.root != NULL ? git_default_branch(arena, clues.root) : name;
    return (DefaultBranch){name != NULL ? name : guess(arena, clues), name == NULL};
}
