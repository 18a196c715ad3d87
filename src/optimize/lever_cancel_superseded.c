/* A new commit cancels the run of the one before, on pull requests and topic branches. Every other
 * run gets a group of its own: in a shared one, a waiting run is replaced even where none is
 * cancelled in progress. */
#include "ciplan/base/file.h"
#include "ciplan/base/hash.h"
#include "ciplan/edit/editor.h"
#include "ciplan/optimize/branches.h"
#include "ciplan/optimize/lever.h"
#include "ciplan/workflow/reach.h"

#include <string.h>

typedef struct {
    const WorkflowUse *use;
    const char *prefix;
    Strings lasting;
    const char *event; /* pull_request or pull_request_target; NULL if neither may be cancelled */
    bool pushes;       /* those to topic branches may be */
} Cancelling;

/* A run for a label or a closing may do other work than the run that it would cancel. */
static bool runs_are_alike(const Workflow *workflow, const Trigger *trigger)
{
    bool reads_activity = node_holds_text(workflow->root, "event.action") ||
                          node_holds_text(workflow->root, "event.label") ||
                          node_holds_text(workflow->root, "event.changes");
    return takes_every_commit(trigger) && !strings_contain(&trigger->types, "closed") &&
           !reads_activity;
}

static const char *cancellable_event(const Workflow *workflow)
{
    static const char *const events[] = {"pull_request", "pull_request_target"};
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        const Trigger *trigger = triggers_find(&workflow->triggers, events[i]);
        if (trigger != NULL && runs_are_alike(workflow, trigger)) {
            return events[i];
        }
    }
    return NULL;
}

/* With a path filter, a push's run is about its own changes, which a later one may not repeat. */
static bool has_topic_pushes(Arena *arena, const Survey *survey, const Workflow *workflow,
                             const Cancelling *scope)
{
    const Trigger *push = triggers_find(&workflow->triggers, "push");
    EACH (run, scope->use->runs) {
        if (push != NULL && is_topic_push(*run, &scope->lasting)) {
            Event event = survey_event(survey, "push", (*run)->head_branch);
            if (triggers_fire(arena, &workflow->triggers, &event).fires == TRUTH_TRUE) {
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

/* A call out of reach may have one. */
static bool may_have_inner_group(const Workflow *workflow)
{
    EACH (job, workflow->jobs) {
        if (job->uses != NULL && (job->callee == NULL || may_have_inner_group(job->callee))) {
            return true;
        }
    }
    return workflow->has_inner_groups;
}

/* The workflow's name is the usual prefix, and so the one that another group may have already: a
 * namesake's runs would cancel ours, and a job or a called workflow would deadlock. */
static const char *group_prefix(const Project *project, const Workflow *workflow)
{
    bool is_taken = may_have_inner_group(workflow);
    EACH (other, project->workflows) {
        is_taken |= *other != workflow && text_equal_nocase((*other)->name, workflow->name);
    }
    return is_taken ? path_basename(workflow->path) : "${{ github.workflow }}";
}

static const Source *add_group(const Draft *draft, const void *state)
{
    Arena *arena = draft->arena;
    const Workflow *file = draft->file;
    const Cancelling *scope = state;
    Strings keys = {0};
    if (scope->event != NULL) {
        PUSH(arena, keys, pull_request_key(arena, file, scope->event));
    }
    if (scope->pushes && has_topic_pushes(arena, draft->survey, file, scope)) {
        PUSH(arena, keys, topic_push_key(arena, &scope->lasting));
    }
    if (keys.count == 0) {
        return NULL;
    }
    const char *group = arena_printf(arena, "%s-${{ %s || github.run_id }}", scope->prefix,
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
                             ? arena_printf(survey->arena, "%s-%d", TOPIC_BRANCH, (int)pull_request)
                             : survey->default_branch;
    Event event = survey_event(survey, name, branch);
    event.pull_request = pull_request;
    event.base_branch = pull_request > 0 ? survey->default_branch : NULL;
    event.head_repository = event.repository;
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

/* The runs that were still going when the next of their branch came. */
static Runs superseded_runs(Arena *arena, const WorkflowUse *use, const Cancelling *scope)
{
    Runs superseded = {0};
    Index latest = {0};
    for (size_t i = 0; i < use->runs.count; i++) {
        const RunRecord *run = use->runs.items[i];
        if (!text_equal(run->event, scope->event) &&
            !(scope->pushes && is_topic_push(run, &scope->lasting))) {
            continue;
        }
        uint64_t key = hash_text(run_branch_key(run), run->event);
        int previous = index_get(&latest, key);
        index_put(arena, &latest, key, (int)i);
        const RunRecord *earlier = previous != NONE ? use->runs.items[previous] : NULL;
        for (size_t job = 0; earlier != NULL && job < earlier->job_count; job++) {
            if (earlier->jobs[job].completed_at > run->created_at) {
                PUSH(arena, superseded, earlier);
                break;
            }
        }
    }
    return superseded;
}

/* Such a run may do only what its own commits call for, which the next does not make up for. */
static bool picks_its_work(const Workflow *workflow, bool on_push)
{
    bool picks = node_holds_text(workflow->root, "event.before") ||
                 (on_push && (node_holds_text(workflow->root, ".outputs.") ||
                              node_holds_text(workflow->root, "event.commits") ||
                              node_holds_text(workflow->root, "head_commit")));
    EACH (job, workflow->jobs) {
        picks = picks || (job->callee != NULL && picks_its_work(job->callee, on_push));
    }
    return picks;
}

static Variant new_group(const Survey *survey, Cancelling *scope)
{
    Arena *arena = survey->arena;
    const Workflow *workflow = scope->use->workflow;
    /* Pushes are left alone where they alone would put the edit in doubt. */
    bool are_pushes_clear = !picks_its_work(workflow, true) &&
                            workflow_reach(arena, workflow) == NULL &&
                            default_branch_is_known(survey);
    scope->pushes = (scope->event == NULL || are_pushes_clear) &&
                    has_topic_pushes(arena, survey, workflow, scope);
    scope->prefix = group_prefix(survey->request->project, workflow);
    return (Variant){.rewrite = add_group, .state = scope};
}

static void describe(const Survey *survey, const Cancelling *scope, Variant *variant)
{
    Arena *arena = survey->arena;
    const Workflow *workflow = scope->use->workflow;
    variant->title = LEVER_CANCEL_SUPERSEDED.summary;
    add_note(arena, &variant->notes, "Superseded commits get no result. %s",
             scope->pushes ? arena_printf(arena, "Runs on %s and on tags are never cancelled.",
                                          strings_join(arena, &scope->lasting, ", "))
                           : "Only pull requests are cancelled.");
    if (scope->pushes) {
        doubt_default_branch(survey, &variant->doubts);
    }
    if (picks_its_work(workflow, scope->pushes)) {
        add_note(arena, &variant->doubts,
                 "%s may choose its work by what one push changed: see that the next run makes up "
                 "for a cancelled one.",
                 path_basename(workflow->path));
    }
    if (text_equal(scope->event, "pull_request_target") &&
        node_get(workflow->root, "permissions") == NULL) {
        add_note(
            arena, &variant->doubts,
            "On `pull_request_target` the token may write: see that %s can be stopped halfway.",
            path_basename(workflow->path));
    }
    if (node_get(node_get(workflow->root, "concurrency"), "cancel-in-progress") != NULL) {
        add_note(arena, &variant->doubts, "%s says not to cancel runs: see why it does.",
                 path_basename(workflow->path));
    }
}

static void propose_for(const Survey *survey, const WorkflowUse *use, Proposals *proposals)
{
    Arena *arena = survey->arena;
    const Workflow *workflow = use->workflow;
    /* A called workflow's group also holds the runs of its callers. */
    if (triggers_find(&workflow->triggers, "workflow_call") != NULL) {
        return;
    }
    Cancelling *scope = NEW(arena, Cancelling);
    *scope = (Cancelling){.use = use,
                          .lasting = lasting_branches(survey, workflow),
                          .event = cancellable_event(workflow)};
    const Node *old = node_get(workflow->root, "concurrency");
    const Node *cancels = node_get(old, "cancel-in-progress");
    Variant variant = {0};
    if (old == NULL) {
        variant = new_group(survey, scope);
    } else if (scope->event != NULL && (cancels == NULL || cancels->kind == NODE_BOOL) &&
               only_queues(survey, workflow, scope->event)) {
        variant =
            variant_setting(arena, NULL, KEY_PATH(arena, "concurrency", "cancel-in-progress"),
                            arena_printf(arena, "${{ github.event_name == '%s' }}", scope->event));
    }
    if (variant.rewrite == NULL || (scope->event == NULL && !scope->pushes)) {
        return;
    }
    describe(survey, scope, &variant);
    Proposal proposal = {
        .file = workflow,
        .place = node_get_key(workflow->root, old != NULL ? "concurrency" : "on")->place,
        .evidence = superseded_runs(arena, use, scope)};
    if (scope->pushes) {
        add_topic_pushes(survey, &scope->lasting, &proposal);
    }
    if (scope->event != NULL) {
        PUSH(arena, proposal.events, survey_event(survey, scope->event, NULL));
    }
    propose(survey, proposals, proposal, variant);
}

const Lever LEVER_CANCEL_SUPERSEDED = {.name = "cancel-superseded",
                                       .summary = "Cancel a run when a newer commit supersedes it",
                                       .for_workflow = propose_for,
                                       .is_free = true,
                                       .works_from_files = true};
