/* A new commit cancels the run of the one before, on pull requests and topic branches. Every other
 * run gets a group of its own: in a shared one, a waiting run is replaced even where none is
 * cancelled in progress. */
#include "ciplan/base/file.h"
#include "ciplan/edit/editor.h"
#include "ciplan/optimize/branches.h"
#include "ciplan/optimize/lever.h"
#include "ciplan/optimize/purpose.h"

#include <string.h>

static const char TOPIC[] = "some-topic";

typedef struct {
    const WorkflowUse *use;
    Strings lasting;
    const char *event; /* pull_request or pull_request_target; NULL if neither may be cancelled */
    bool pushes;       /* those to topic branches may be */
} Cancelling;

static bool path_deploys(Arena *arena, const Workflow *file, const char *path,
                         const Value *contexts)
{
    size_t length = strcspn(path, "/");
    const Job *job = job_find(file, arena_strndup(arena, path, length));
    return job != NULL && (job_deploys(arena, job, contexts) ||
                           (path[length] == '/' && job->callee != NULL &&
                            path_deploys(arena, job->callee, path + length + 1, contexts)));
}

static bool deploys_on(const Survey *survey, const Workflow *workflow, const char *name)
{
    Event event = survey_event(survey, name, TOPIC);
    const Value *contexts = survey_contexts(survey, workflow, &event);
    bool is_listed = false;
    EACH (check, survey->checks) {
        if (text_equal(check->workflow, workflow->path) && text_equal(check->event, name)) {
            is_listed = true;
            if (!check->skipped && path_deploys(survey->arena, workflow, check->job, contexts)) {
                return true;
            }
        }
    }
    /* A filter keeps the usual branch out, so which jobs run is not known. */
    for (size_t i = 0; !is_listed && i < workflow->jobs.count; i++) {
        if (job_may_deploy(survey->arena, &workflow->jobs.items[i])) {
            return true;
        }
    }
    return false;
}

/* A run for a label or a closing may do other work than the run that it would cancel. */
static bool runs_are_alike(const Workflow *workflow, const Trigger *trigger)
{
    bool reads_activity = node_holds_text(workflow->root, "event.action") ||
                          node_holds_text(workflow->root, "event.label");
    return takes_every_commit(trigger) && !strings_contain(&trigger->types, "closed") &&
           !reads_activity;
}

static const char *cancellable_event(const Survey *survey, const Workflow *workflow)
{
    static const char *const events[] = {"pull_request", "pull_request_target"};
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        const Trigger *trigger = triggers_find(&workflow->triggers, events[i]);
        if (trigger != NULL && runs_are_alike(workflow, trigger) &&
            !deploys_on(survey, workflow, events[i])) {
            return events[i];
        }
    }
    return NULL;
}

/* With a path filter, a push's run is about its own changes, which a later one may not repeat. */
static bool has_topic_pushes(const Survey *survey, const Workflow *workflow,
                             const Cancelling *scope)
{
    const Trigger *push = triggers_find(&workflow->triggers, "push");
    EACH (run, scope->use->runs) {
        if (push != NULL && is_topic_push(*run, &scope->lasting)) {
            Event event = survey_event(survey, "push", (*run)->head_branch);
            if (triggers_fire(survey->arena, &workflow->triggers, &event).fires == TRUTH_TRUE) {
                return true;
            }
        }
    }
    return false;
}

static const char *pull_request_key(Arena *arena, const Workflow *workflow, const char *event)
{
    EACH (trigger, workflow->triggers) {
        if (text_starts_with(trigger->event, "pull_request") &&
            !text_equal(trigger->event, event)) {
            return arena_printf(arena, "github.event_name == '%s' && github.event.number", event);
        }
    }
    return "github.event.pull_request.number";
}

static const char *topic_push_key(Arena *arena, const Strings *lasting)
{
    Buffer key = {.arena = arena};
    buffer_puts(&key, "github.event_name == 'push' && github.ref_type == 'branch'");
    EACH (branch, *lasting) {
        size_t length = strcspn(*branch, "*?+[\\");
        const char *literal =
            expression_of_node(arena, node_of_string(arena, arena_strndup(arena, *branch, length)));
        buffer_printf(&key,
                      (*branch)[length] == '\0' ? " && github.ref_name != %s"
                                                : " && !startsWith(github.ref_name, %s)",
                      literal);
    }
    buffer_puts(&key, " && github.ref");
    return buffer_text(&key);
}

static bool has_inner_group(const Workflow *workflow)
{
    EACH (job, workflow->jobs) {
        if (node_get(job->node, "concurrency") != NULL ||
            (job->uses != NULL &&
             (job->callee == NULL || node_get(job->callee->root, "concurrency") != NULL ||
              has_inner_group(job->callee)))) {
            return true;
        }
    }
    return false;
}

/* The workflow's name is the usual prefix, and so the one that another group may have already: a
 * namesake's runs would cancel ours, and a job or a called workflow would deadlock. */
static const char *group_prefix(const Project *project, const Workflow *workflow)
{
    bool is_taken = has_inner_group(workflow);
    EACH (other, project->workflows) {
        is_taken |= *other != workflow && text_equal_nocase((*other)->name, workflow->name);
    }
    return is_taken ? path_basename(workflow->path) : "${{ github.workflow }}";
}

static const Source *add_group(const Survey *survey, const Project *project, const Workflow *file,
                               const void *state)
{
    Arena *arena = survey->arena;
    const Cancelling *scope = state;
    Strings keys = {0};
    if (scope->event != NULL) {
        PUSH(arena, keys, pull_request_key(arena, file, scope->event));
    }
    if (scope->pushes && has_topic_pushes(survey, file, scope)) {
        PUSH(arena, keys, topic_push_key(arena, &scope->lasting));
    }
    if (keys.count == 0) {
        return NULL;
    }
    const char *group =
        arena_printf(arena, "%s-${{ %s || github.run_id }}", group_prefix(project, file),
                     strings_join(arena, &keys, " || "));
    const Source *source =
        patch_set_node(arena, file->source, KEY_PATH(arena, "concurrency", "group"),
                       node_of_string(arena, group), NULL);
    return patch_set(arena, source, KEY_PATH(arena, "concurrency", "cancel-in-progress"), "true",
                     NULL);
}

static Concurrency group_of(const Survey *survey, const Workflow *workflow, const char *name,
                            int64_t pull_request, const char *commit)
{
    const char *branch = pull_request > 0
                             ? arena_printf(survey->arena, "%s-%d", TOPIC, (int)pull_request)
                             : survey->default_branch;
    Event event = survey_event(survey, name, branch);
    event.pull_request = pull_request;
    event.sha = event.head_sha = event.run_id = event.run_number = commit;
    return workflow_concurrency(survey->arena, workflow, survey_contexts(survey, workflow, &event));
}

/* Whether the present group holds the commits of one pull request and nothing else, and lets each
 * run to its end. */
static bool only_queues(const Survey *survey, const Workflow *workflow, const char *event)
{
    Concurrency own = group_of(survey, workflow, event, 1, "1");
    bool is_per_workflow =
        node_holds_text(node_get(workflow->root, "concurrency"), "github.workflow");
    EACH (other, survey->request->project->workflows) {
        bool shares = !is_per_workflow && *other != workflow && !(*other)->broken &&
                      text_equal_nocase(own.group, group_of(survey, *other, event, 1, "1").group);
        if (shares) {
            return false;
        }
    }
    return own.group != NULL && own.cancel_in_progress == TRUTH_FALSE && !own.queue_max &&
           text_equal(own.group, group_of(survey, workflow, event, 1, "2").group) &&
           !text_equal(own.group, group_of(survey, workflow, event, 2, "3").group) &&
           !text_equal(own.group, group_of(survey, workflow, "push", 0, "4").group);
}

static void propose_for(const Survey *survey, const WorkflowUse *use, Proposals *proposals)
{
    Arena *arena = survey->arena;
    const Workflow *workflow = use->workflow;
    /* A called workflow's group also holds the runs of its callers, which may deploy. */
    if (triggers_find(&workflow->triggers, "workflow_call") != NULL) {
        return;
    }
    Cancelling *scope = NEW(arena, Cancelling);
    *scope = (Cancelling){.use = use,
                          .lasting = lasting_branches(survey, workflow),
                          .event = cancellable_event(survey, workflow)};
    scope->pushes =
        has_topic_pushes(survey, workflow, scope) && !deploys_on(survey, workflow, "push");
    Variant variant = {.title = "Cancel a run when a newer commit supersedes it",
                       .rewrite = add_group,
                       .state = scope};
    const Node *old = node_get(workflow->root, "concurrency");

    if (old == NULL && scope->pushes) {
        add_note(arena, &variant.notes,
                 "Superseded commits get no result. Runs on %s and on tags are never cancelled.",
                 strings_join(arena, &scope->lasting, ", "));
        note_unseen_default_branch(survey, &variant.notes);
    } else {
        add_note(arena, &variant.notes,
                 "Superseded commits get no result. Only pull requests are cancelled.");
    }

    const Node *cancels = node_get(old, "cancel-in-progress");
    if (old == NULL && (scope->event != NULL || scope->pushes)) {
        propose(survey, proposals, workflow, node_get_key(workflow->root, "on")->place, variant);
    } else if (old != NULL && scope->event != NULL &&
               (cancels == NULL || cancels->kind == NODE_BOOL) &&
               only_queues(survey, workflow, scope->event)) {
        KeySettings *keys = NEW(arena, KeySettings);
        PUSH(arena, *keys,
             (KeySetting){KEY_PATH(arena, "concurrency", "cancel-in-progress"),
                          arena_printf(arena, "${{ github.event_name == '%s' }}", scope->event)});
        variant.rewrite = rewrite_keys;
        variant.state = keys;

        propose(survey, proposals, workflow, node_get_key(workflow->root, "concurrency")->place,
                variant);
    }
}

const Lever LEVER_CANCEL_SUPERSEDED = {
    .name = "cancel-superseded", .for_workflow = propose_for, .is_free = true};
