/* With `push` on every branch and `pull_request`, each commit of a pull request runs twice. The
 * edit keeps `push` for the lasting branches and for tags. */
#include "ciplan/optimize/branches.h"
#include "ciplan/optimize/lever.h"
#include "ciplan/review/compare.h"

#include <math.h>

/* Where commits were not recorded, runs of one branch that start this close are of one commit. */
enum { SAME_COMMIT_SECONDS = 120 };

typedef struct {
    size_t twins; /* pushes whose commit also ran as a pull request */
    Strings twin_branches;
    Map is_twin_branch;
    Runs lone_pushes; /* to branches that never had one */
} Duplicates;

static bool is_same_commit(const RunRecord *a, const RunRecord *b)
{
    return a->head_sha != NULL && b->head_sha != NULL
               ? text_equal(a->head_sha, b->head_sha)
               : fabs(a->created_at - b->created_at) <= SAME_COMMIT_SECONDS;
}

/* Such a job would be lost: one with `if: github.event_name == 'push'`, or one that already skips
 * the pull requests that do not come from a fork. */
static bool has_push_only_job(const Survey *survey, const Workflow *workflow,
                              const Duplicates *duplicates)
{
    EACH (use, survey->jobs) {
        bool on_push = false;
        bool on_pull_request = false;
        for (size_t i = 0; (*use)->top == workflow && i < (*use)->executions.count; i++) {
            const RunRecord *run = (*use)->executions.items[i].run;
            if (run->head_branch != NULL &&
                map_get(&duplicates->is_twin_branch, run->head_branch) != NULL) {
                on_push |= text_equal(run->event, "push");
                on_pull_request |= text_equal(run->event, "pull_request");
            }
        }
        if (on_push && !on_pull_request) {
            return true;
        }
    }
    return false;
}

static Map pull_requests_by_branch(Arena *arena, const WorkflowUse *use)
{
    Map lists = {0};
    EACH (run, use->runs) {
        if (text_equal((*run)->event, "pull_request") && (*run)->head_branch != NULL) {
            Runs *runs = map_get(&lists, (*run)->head_branch);
            runs = runs != NULL ? runs : NEW(arena, Runs);
            PUSH(arena, *runs, *run);
            map_put(arena, &lists, (*run)->head_branch, runs);
        }
    }
    return lists;
}

static Duplicates find_duplicates(const Survey *survey, const WorkflowUse *use,
                                  const Strings *lasting)
{
    Arena *arena = survey->arena;
    Map pull_requests = pull_requests_by_branch(arena, use);
    Duplicates found = {0};
    EACH (push, use->runs) {
        if (!is_topic_push(*push, lasting)) {
            continue;
        }
        const Runs *others = map_get(&pull_requests, (*push)->head_branch);
        if (others == NULL) {
            PUSH(arena, found.lone_pushes, *push);
            continue;
        }
        EACH (other, *others) {
            if (is_same_commit(*push, *other)) {
                found.twins++;
                if (map_get(&found.is_twin_branch, (*push)->head_branch) == NULL) {
                    map_put(arena, &found.is_twin_branch, (*push)->head_branch, *push);
                    PUSH(arena, found.twin_branches, (*push)->head_branch);
                }
                break;
            }
        }
    }
    return found;
}

static bool matches_any(const char *pattern, const Strings *names)
{
    EACH (name, *names) {
        if (filter_pattern_matches(pattern, *name)) {
            return true;
        }
    }
    return false;
}

static bool lets_through(const Filter *filter, const char *branch)
{
    return filter->patterns.count == 0 || filter_passes(filter, branch);
}

/* The old patterns that bring no duplicate, and the lasting branches that the others brought. */
static Strings narrowed_branches(Arena *arena, const Filter *old, const Duplicates *duplicates,
                                 const Strings *lasting)
{
    Strings patterns = {0};
    for (size_t i = 0; !old->ignore && i < old->patterns.count; i++) {
        const char *pattern = old->patterns.items[i];
        if (pattern[0] == '!' ? patterns.count > 0
                              : !matches_any(pattern, &duplicates->twin_branches)) {
            PUSH(arena, patterns, pattern);
        }
    }
    EACH (branch, *lasting) {
        bool is_in = patterns.count > 0 && filter_passes(&(Filter){.patterns = patterns}, *branch);
        if (!is_in && lets_through(old, *branch)) {
            strings_add_once(arena, &patterns, *branch);
        }
    }
    return patterns;
}

static void narrow_push(Arena *arena, const Trigger *push, const Strings *branches,
                        KeySettings *keys)
{
    bool has_tags = push->tags.patterns.count > 0;
    KeyPath list = KEY_PATH(arena, "on", "push", "branches");
    if (branches->count == 0 && !has_tags) {
        PUSH(arena, *keys, (KeySetting){KEY_PATH(arena, "on", "push"), NULL});
        return;
    }
    if (branches->count > 0 || !push->branches.ignore) {
        PUSH(arena, *keys,
             (KeySetting){list, branches->count > 0
                                    ? yaml_of_node(arena, node_of_strings(arena, branches))
                                    : NULL});
    }
    if (push->branches.ignore && push->branches.patterns.count > 0) {
        PUSH(arena, *keys, (KeySetting){KEY_PATH(arena, "on", "push", "branches-ignore"), NULL});
    }
    /* A branch filter on its own would stop the runs of tags. */
    if (push->branches.patterns.count == 0 && !has_tags) {
        PUSH(arena, *keys, (KeySetting){KEY_PATH(arena, "on", "push", "tags"), "['**']"});
    }
}

/* Whether the pull request's run starts for all the changes that the push's did. */
static bool stands_in_for(const Trigger *pull_request, const Trigger *push)
{
    const char *key = pull_request->paths.ignore ? "paths-ignore" : "paths";
    return takes_every_commit(pull_request) &&
           (pull_request->paths.patterns.count == 0 ||
            node_equal(node_get(pull_request->node, key), node_get(push->node, key)));
}

/* Pull requests to other targets were tested by their pushes alone. */
static void widen_pull_request(Arena *arena, const Trigger *trigger, KeySettings *keys,
                               Strings *notes)
{
    const Filter *targets = &trigger->branches;
    if (targets->patterns.count > 0 && !strings_contain(&targets->patterns, "**")) {
        const char *key = targets->ignore ? "branches-ignore" : "branches";
        PUSH(arena, *keys, (KeySetting){KEY_PATH(arena, "on", "pull_request", key), NULL});
        add_note(arena, notes,
                 "The filter on `pull_request` goes, so that those to other branches still run.");
    }
}

static void propose_for(const Survey *survey, const WorkflowUse *use, Proposals *proposals)
{
    Arena *arena = survey->arena;
    const Trigger *push = triggers_find(&use->workflow->triggers, "push");
    const Trigger *pull_request = triggers_find(&use->workflow->triggers, "pull_request");
    if (push == NULL || pull_request == NULL || !stands_in_for(pull_request, push) ||
        (push->branches.patterns.count == 0 && push->tags.patterns.count > 0)) {
        return;
    }
    Strings lasting = lasting_branches(survey, use->workflow);
    Duplicates duplicates = find_duplicates(survey, use, &lasting);
    bool still_fires = false;
    EACH (branch, duplicates.twin_branches) {
        still_fires |= lets_through(&push->branches, *branch);
    }
    if (!still_fires || has_push_only_job(survey, use->workflow, &duplicates)) {
        return;
    }
    Strings branches = narrowed_branches(arena, &push->branches, &duplicates, &lasting);
    KeySettings *keys = NEW(arena, KeySettings);
    Variant variant = {.title = "Run each commit of a pull request once, not also as a push",
                       .rewrite = rewrite_keys,
                       .state = keys};
    add_note(arena, &variant.notes, "%s ran twice. %s", counted(arena, duplicates.twins, "commit"),
             branches.count == 0 ? "No branch is left for `push`."
                                 : arena_printf(arena, "Pushes to %s still run.",
                                                strings_join(arena, &branches, ", ")));
    note_unseen_default_branch(survey, &variant.notes);
    Strings lone = {0};
    EACH (run, duplicates.lone_pushes) {
        if (branches.count == 0 ||
            !filter_passes(&(Filter){.patterns = branches}, (*run)->head_branch)) {
            strings_add_once(arena, &lone, (*run)->head_branch);
        }
    }
    add_note(arena, &variant.notes, "Other branches get no run until they have a pull request%s.",
             lone.count == 0
                 ? ""
                 : arena_printf(arena, "; %s never had one", quote_names(arena, &lone)));
    narrow_push(arena, push, &branches, keys);
    widen_pull_request(arena, pull_request, keys, &variant.notes);
    propose(survey, proposals, use->workflow, push->key->place, variant);
}

const Lever LEVER_DUPLICATE_TRIGGERS = {
    .name = "duplicate-triggers", .for_workflow = propose_for, .is_free = true};
