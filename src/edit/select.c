/* Finds the workflow, jobs and legs that an edit option means. */
#include "ciplan/edit/editor.h"

#include "ciplan/base/file.h"
#include "ciplan/expr/casefold.h"

#include <string.h>

enum { MOST_CHOICES_LISTED = 20 };

const char *editor_choices(Arena *arena, const Strings *choices)
{
    if (choices->count <= MOST_CHOICES_LISTED) {
        return choices->count > 0 ? strings_join(arena, choices, ", ") : "none";
    }
    Strings first = key_path_prefix(*choices, MOST_CHOICES_LISTED);
    return arena_printf(arena, "%s and %zu more", strings_join(arena, &first, ", "),
                        choices->count - first.count);
}

static bool is_named_by(const Workflow *workflow, const char *file)
{
    file += text_starts_with(file, "./") ? strlen("./") : 0;
    return text_equal(workflow->path, file) || text_equal(path_basename(workflow->path), file);
}

Workflows editor_candidates(const Editor *editor)
{
    const Strings *named = &editor->scope->workflows;
    Workflows candidates = {0};
    EACH (workflow, editor->project->workflows) {
        if (editor->file != NULL ? is_named_by(*workflow, editor->file)
                                 : named->count == 0 || strings_contain(named, (*workflow)->path)) {
            PUSH(editor->arena, candidates, *workflow);
        }
    }
    return candidates;
}

static Workflows passing(const Editor *editor, const Workflows *workflows, WorkflowTest fits,
                         const void *state)
{
    Workflows passed = {0};
    EACH (workflow, *workflows) {
        if ((*workflow)->root != NULL && fits(editor, *workflow, state)) {
            PUSH(editor->arena, passed, *workflow);
        }
    }
    return passed;
}

static Strings file_names(Arena *arena, const Workflows *workflows)
{
    Strings names = {0};
    EACH (workflow, *workflows) {
        PUSH(arena, names, path_basename((*workflow)->path));
    }
    return names;
}

bool editor_find_workflow(const Editor *editor, WorkflowTest fits, const void *state,
                          const Workflow **found)
{
    Arena *arena = editor->arena;
    Workflows all = {.items = editor->project->workflows.items,
                     .count = editor->project->workflows.count};
    Workflows candidates = editor_candidates(editor);
    if (editor->file != NULL && candidates.count == 0) {
        Strings names = file_names(arena, &all);
        return editor_fail(editor, NOWHERE, "there is no workflow %s; the workflows are: %s",
                           editor->file, editor_choices(arena, &names));
    }
    Workflows passed = passing(editor, &candidates, fits, state);
    if (passed.count == 0 && editor->file == NULL && candidates.count < all.count) {
        passed = passing(editor, &all, fits, state);
    }
    if (passed.count > 1) {
        Strings names = file_names(arena, &passed);
        return editor_fail(editor, NOWHERE,
                           "this fits %zu workflows: %s. Put one in front, with a colon: %s:...",
                           names.count, editor_choices(arena, &names), names.items[0]);
    }
    *found = passed.count > 0 ? passed.items[0] : NULL;
    return true;
}

/* A matrix may differ by event, so the one that people most often mean is taken. */
static const char *event_for(const Editor *editor, const Workflow *workflow)
{
    if (editor->event != NULL) {
        return editor->event;
    }
    if (triggers_find(&workflow->triggers, "push") != NULL) {
        return "push";
    }
    EACH (trigger, workflow->triggers) {
        if (!text_equal(trigger->event, "workflow_call")) {
            return trigger->event;
        }
    }
    return NULL;
}

ExpandedJobs editor_expand(const Editor *editor, const char *path)
{
    const Workflow *workflow = project_find(editor->project, path);
    Expansion expansion = {0};
    if (workflow == NULL || workflow->broken) {
        return expansion.jobs;
    }
    Event event = {.name = event_for(editor, workflow)};
    const Value *contexts =
        event_contexts(editor->arena, &event, workflow->name, path, editor->scope->supplied);
    return workflow_expand(editor->arena, workflow, contexts, &expansion, NULL) ? expansion.jobs
                                                                                : (ExpandedJobs){0};
}

const ExpandedJob *expanded_find(const ExpandedJobs *jobs, const char *path, const char *id)
{
    EACH (job, *jobs) {
        if (text_equal(job->workflow->path, path) && text_equal(job->job->id, id)) {
            return job;
        }
        EACH (leg, job->legs) {
            const ExpandedJob *inner = expanded_find(&leg->callee_jobs, path, id);
            if (inner != NULL) {
                return inner;
            }
        }
    }
    return NULL;
}

const Source *target_source(const Editor *editor, const Target *target)
{
    const Workflow *workflow = project_find(editor->project, target->job->workflow->path);
    return workflow != NULL ? workflow->source : NULL;
}

static bool name_fits(const char *name, const char *text)
{
    return text != NULL && casefold_matches(name, text, '*');
}

/* A called job is met once for each leg of its caller. */
static void add_target(Arena *arena, Selection *selection, Target target)
{
    EACH (listed, selection->targets) {
        if (listed->job->job == target.job->job) {
            return;
        }
    }
    PUSH(arena, selection->targets, target);
}

/* Adds the targets among `jobs`; true if every one of them is picked whole. */
static bool pick(Arena *arena, const ExpandedJobs *jobs, const char *name, Selection *selection)
{
    bool all_whole = jobs->count > 0;
    EACH (job, *jobs) {
        bool is_named = name_fits(name, job->job->id) || name_fits(name, job->path) ||
                        name_fits(name, job->skipped_name);
        bool *picked = NEW_ARRAY(arena, bool, job->legs.count);
        size_t picked_count = 0;
        for (size_t i = 0; i < job->legs.count; i++) {
            const Leg *leg = &job->legs.items[i];
            Selection inner = {0};
            picked[i] = is_named || name_fits(name, leg->shown_name) ||
                        pick(arena, &leg->callee_jobs, name, &inner);
            picked_count += picked[i];
            for (size_t j = 0; !picked[i] && j < inner.targets.count; j++) {
                add_target(arena, selection, inner.targets.items[j]);
            }
        }
        bool whole = is_named || (picked_count > 0 && picked_count == job->legs.count);
        if (whole || picked_count > 0) {
            add_target(arena, selection, (Target){job, picked, whole});
        }
        all_whole &= whole;
    }
    return all_whole;
}

static Selection select_in(const Editor *editor, const Workflow *workflow, const char *name)
{
    Selection selection = {.workflow = workflow};
    bool is_only_called = workflow->triggers.count == 1 &&
                          triggers_find(&workflow->triggers, "workflow_call") != NULL;
    bool is_asked_for =
        editor->file != NULL || strings_contain(&editor->scope->workflows, workflow->path);
    if (is_only_called
            ? is_asked_for
            : editor->event == NULL || triggers_find(&workflow->triggers, editor->event) != NULL) {
        selection.jobs = editor_expand(editor, workflow->path);
        pick(editor->arena, &selection.jobs, name, &selection);
    }
    return selection;
}

static bool holds_name(const Editor *editor, const Workflow *workflow, const void *name)
{
    return select_in(editor, workflow, name).targets.count > 0;
}

static void list_names(Arena *arena, const ExpandedJobs *jobs, Strings *ids, Strings *legs)
{
    EACH (job, *jobs) {
        strings_add_once(arena, ids, job->path);
        EACH (leg, job->legs) {
            if (leg->matrix != NULL) {
                PUSH(arena, *legs, leg->shown_name);
            }
            list_names(arena, &leg->callee_jobs, ids, legs);
        }
    }
}

static bool report_no_fit(const Editor *editor, const char *name)
{
    Arena *arena = editor->arena;
    Strings ids = {0};
    Strings legs = {0};
    Strings events = {0};
    Workflows candidates = editor_candidates(editor);
    EACH (workflow, candidates) {
        Selection selection = select_in(editor, *workflow, name);
        list_names(arena, &selection.jobs, &ids, &legs);
        EACH (trigger, (*workflow)->triggers) {
            strings_add_once(arena, &events, trigger->event);
        }
    }
    if (editor->event != NULL && !strings_contain(&events, editor->event)) {
        return editor_fail(editor, NOWHERE, "no workflow runs on \"%s\"; the events are: %s",
                           editor->event, editor_choices(arena, &events));
    }
    const char *nearest = text_nearest(name, ids.items, ids.count);
    nearest = nearest != NULL ? nearest : text_nearest(name, legs.items, legs.count);
    return editor_fail(editor, NOWHERE, "no job is called \"%s\".%s The jobs are: %s%s", name,
                       nearest != NULL ? arena_printf(arena, " Did you mean \"%s\"?", nearest) : "",
                       editor_choices(arena, &ids),
                       legs.count > 0 ? arena_printf(arena,
                                                     ". Legs have names such as \"%s\", which "
                                                     "`ciplan expand` lists",
                                                     legs.items[0])
                                      : "");
}

/* A called job is one text for all its callers, so an edit of it reaches them all. Gives a leg
 * under `jobs` that would change with `target` though the name does not pick it, or NULL. */
static const Leg *find_bystander(Arena *arena, const ExpandedJobs *jobs, const char *name,
                                 const Target *target)
{
    Selection here = {0};
    pick(arena, jobs, name, &here);
    EACH (job, *jobs) {
        const Target *own = NULL;
        EACH (listed, here.targets) {
            own = listed->job == job ? listed : own;
        }
        for (size_t i = 0; i < job->legs.count; i++) {
            const Leg *leg = &job->legs.items[i];
            if (own != NULL && own->picked[i]) {
                continue;
            }
            if (job->job == target->job->job &&
                (target->whole || (i < target->job->legs.count && target->picked[i]))) {
                return leg;
            }
            const Leg *inner = find_bystander(arena, &leg->callee_jobs, name, target);
            if (inner != NULL) {
                return inner;
            }
        }
    }
    return NULL;
}

static const Leg *find_other_call(const Selection *selection, const ExpandedJobs *jobs,
                                  const char *path)
{
    EACH (job, *jobs) {
        bool is_target = false;
        EACH (target, selection->targets) {
            is_target |= target->whole && target->job->job == job->job;
        }
        for (size_t i = 0; !is_target && job->job->callee != NULL && i < job->legs.count; i++) {
            const Leg *leg = &job->legs.items[i];
            const Leg *found = text_equal(job->job->callee->path, path)
                                   ? leg
                                   : find_other_call(selection, &leg->callee_jobs, path);
            if (found != NULL) {
                return found;
            }
        }
    }
    return NULL;
}

const Leg *selection_other_call(const Selection *selection, const Workflow *callee)
{
    return find_other_call(selection, &selection->jobs, callee->path);
}

bool editor_fail_on_bystander(const Editor *editor, const Job *job, const Leg *leg)
{
    return editor_fail(editor, job->key->place,
                       "this job is called more than once, so \"%s\" would change too. "
                       "Name them all, or change the call with --set",
                       leg->shown_name);
}

bool editor_select(const Editor *editor, const char *name, Selection *selection)
{
    const Workflow *workflow = NULL;
    if (!editor_find_workflow(editor, holds_name, name, &workflow)) {
        return false;
    }
    if (workflow == NULL) {
        report_no_fit(editor, name);
        return false;
    }
    *selection = select_in(editor, workflow, name);
    EACH (target, selection->targets) {
        if (target_source(editor, target) == NULL) {
            return editor_fail(editor, NOWHERE,
                               "job %s lies in %s, which belongs to another repository",
                               target->job->path, target->job->workflow->path);
        }
        const Leg *bystander = find_bystander(editor->arena, &selection->jobs, name, target);
        if (bystander != NULL) {
            return editor_fail_on_bystander(editor, target->job->job, bystander);
        }
    }
    return true;
}
