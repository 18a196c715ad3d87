/* With `push` on every branch and `pull_request`, each commit of a pull request runs twice. The
 * edit keeps `push` for the lasting branches and for tags. */
#include "ciplan/base/file.h"
#include "ciplan/optimize/branches.h"
#include "ciplan/optimize/lever.h"
#include "ciplan/optimize/tools.h"
#include "ciplan/repo/commits.h"
#include "ciplan/review/compare.h"
#include "ciplan/workflow/leg_steps.h"

#include <string.h>

typedef struct {
    Runs twins; /* pushes whose commit also ran as a pull request */
    Strings twin_branches;
    Map is_twin_branch;
    Runs lone_pushes; /* to branches that never had one */
} Duplicates;

/* By the record, for conditions that the files leave open. Such a job would be lost. */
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

static void add_twin_branch(Arena *arena, Duplicates *found, const char *branch)
{
    if (map_get(&found->is_twin_branch, branch) == NULL) {
        map_put(arena, &found->is_twin_branch, branch, branch);
        PUSH(arena, found->twin_branches, branch);
    }
}

static Duplicates find_duplicates(const Survey *survey, const WorkflowUse *use,
                                  const Strings *lasting)
{
    Arena *arena = survey->arena;
    Commits commits = {.arena = arena};
    int *numbers = NEW_ARRAY(arena, int, use->runs.count);
    bool *has_pull_request = NEW_ARRAY(arena, bool, use->runs.count);
    Map heads = {0};
    for (size_t i = 0; i < use->runs.count; i++) {
        const RunRecord *run = use->runs.items[i];
        numbers[i] = commit_number(&commits, run, run->created_at);
        if (text_equal(run->event, "pull_request") && run->head_branch != NULL) {
            has_pull_request[numbers[i]] = true;
            map_put(arena, &heads, run->head_branch, run);
        }
    }
    Duplicates found = {0};
    for (size_t i = 0; i < use->runs.count; i++) {
        const RunRecord *push = use->runs.items[i];
        if (is_topic_push(push, lasting) && has_pull_request[numbers[i]]) {
            PUSH(arena, found.twins, push);
            add_twin_branch(arena, &found, push->head_branch);
        } else if (is_topic_push(push, lasting) && map_get(&heads, push->head_branch) == NULL) {
            PUSH(arena, found.lone_pushes, push);
        }
    }
    if (!survey->has_history) {
        add_twin_branch(arena, &found, TOPIC_BRANCH);
    }
    return found;
}

/* A bot that merges its branches by itself, or a queue, has only their pushes to go by. */
static void add_lone_families(Arena *arena, const Duplicates *duplicates, Strings *lasting)
{
    EACH (run, duplicates->lone_pushes) {
        const char *branch = (*run)->head_branch;
        const char *folder = arena_strndup(arena, branch, strcspn(branch, "/*?+[]!\\") + 1);
        bool is_lone = text_ends_with(folder, "/");
        EACH (twin, duplicates->twin_branches) {
            is_lone &= !text_starts_with(*twin, folder);
        }
        size_t siblings = 0;
        EACH (other, duplicates->lone_pushes) {
            siblings += text_starts_with((*other)->head_branch, folder) &&
                        !text_equal((*other)->head_branch, branch);
        }
        if (is_lone && siblings > 0) {
            strings_add_once(arena, lasting, arena_printf(arena, "%s**", folder));
        }
    }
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
                               Strings *doubts)
{
    const Filter *targets = &trigger->branches;
    if (targets->patterns.count > 0 && !strings_contain(&targets->patterns, "**")) {
        const char *key = targets->ignore ? "branches-ignore" : "branches";
        PUSH(arena, *keys, (KeySetting){KEY_PATH(arena, "on", "pull_request", key), NULL});
        add_note(
            arena, doubts,
            "The filter on `pull_request` goes, so that those to other branches still run: see "
            "that they should.");
    }
}

/* Conditions are left to the coverage. What a script makes of the event, no file shows. */
static bool work_may_differ_by_event(Arena *arena, const Workflow *workflow)
{
    static const char JUDGED[] = "if concurrency name run-name key restore-keys";
    EACH (job, workflow->jobs) {
        LegSteps steps = job_steps(arena, workflow, job);
        bool differs = job->callee != NULL && work_may_differ_by_event(arena, job->callee);
        EACH (step, steps) {
            differs =
                differs || (step->caller != NULL && is_told_the_event(step->written->node, JUDGED));
        }
        if (differs) {
            return true;
        }
    }
    return is_told_the_event(workflow->root, JUDGED);
}

static void add_doubts(const Survey *survey, const Workflow *workflow, const Trigger *push,
                       Strings *doubts)
{
    Arena *arena = survey->arena;
    const char *name = path_basename(workflow->path);
    if (!survey->has_history) {
        add_note(arena, doubts,
                 "No runs show which other branches need their pushes tested: add them.");
    } else {
        doubt_default_branch(survey, doubts);
    }
    if (push->branches.patterns.count > 0 && !push->branches.ignore) {
        add_note(arena, doubts, "%s names these branches for `push`: see that they can do without.",
                 name);
    }
    if (work_may_differ_by_event(arena, workflow)) {
        add_note(arena, doubts,
                 "%s tells its steps the event or the branch: see that a push does nothing that a "
                 "pull request does not.",
                 name);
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
    add_lone_families(arena, &duplicates, &lasting);
    Strings branches = narrowed_branches(arena, &push->branches, &duplicates, &lasting);
    KeySettings *keys = NEW(arena, KeySettings);
    Variant variant = {
        .title = LEVER_DUPLICATE_TRIGGERS.summary, .rewrite = rewrite_keys, .state = keys};
    add_note(arena, &variant.notes, "%s twice. %s",
             survey->has_history
                 ? arena_printf(arena, "%s ran", counted(arena, duplicates.twins.count, "commit"))
                 : "Each runs",
             branches.count == 0 ? "No branch is left for `push`."
                                 : arena_printf(arena, "Pushes to %s still run.",
                                                strings_join(arena, &branches, ", ")));
    add_doubts(survey, use->workflow, push, &variant.doubts);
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
    widen_pull_request(arena, pull_request, keys, &variant.doubts);
    Proposal proposal = {
        .file = use->workflow, .place = push->key->place, .evidence = duplicates.twins};
    add_topic_pushes(survey, &branches, &proposal);
    propose(survey, proposals, proposal, variant);
}

const Lever LEVER_DUPLICATE_TRIGGERS = {
    .name = "duplicate-triggers",
    .summary = "Run each commit of a pull request once, not also as a push",
    .for_workflow = propose_for,
    .is_free = true,
    .works_from_files = true};
