/* --drop. The jobs that needed a dropped one still run. */
#include "ciplan/edit/editor.h"

#include <string.h>

/* The ids of the jobs of one file that go whole. */
static Strings dropped_in(Arena *arena, const Selection *selection, const Workflow *file)
{
    Strings ids = {0};
    EACH (target, selection->targets) {
        if (target->whole && target->job->workflow == file) {
            PUSH(arena, ids, target->job->job->id);
        }
    }
    return ids;
}

/* A dropped need gives way to its own needs. */
static void inherit_needs(Arena *arena, const Workflow *file, const Job *job,
                          const Strings *dropped, Strings *seen, Strings *needs)
{
    EACH (need, job->needs) {
        if (strings_contain(seen, *need)) {
            continue;
        }
        PUSH(arena, *seen, *need);
        if (strings_contain(dropped, *need)) {
            inherit_needs(arena, file, editor_job(file, *need), dropped, seen, needs);
        } else {
            PUSH(arena, *needs, *need);
        }
    }
}

static void warn_of_readers(const Editor *editor, const Job *job, const Strings *dropped)
{
    const char *text = text_lower(editor->arena, yaml_of_node(editor->arena, job->node));
    EACH (id, *dropped) {
        if (strstr(text,
                   text_lower(editor->arena, arena_printf(editor->arena, "needs.%s.", *id)))) {
            diag_warn(editor->diags, job->key->place, "reads-dropped-job",
                      "%s still reads needs.%s, which %s leaves empty", job->id, *id,
                      editor->option);
        }
    }
}

static const Source *mend_needs(const Editor *editor, const Source *source, const Workflow *file,
                                const Job *job, const Strings *dropped)
{
    Arena *arena = editor->arena;
    Strings seen = {0};
    Strings needs = {0};
    inherit_needs(arena, file, job, dropped, &seen, &needs);
    if (needs.count == seen.count) {
        return source;
    }
    warn_of_readers(editor, job, dropped);
    KeyPath path = KEY_PATH(arena, "jobs", job->id, "needs");
    if (needs.count == 0) {
        return patch_unset(arena, source, path, editor->diags);
    }
    const Node *list = node_of_kind(arena, NODE_LIST, STYLE_FLOW);
    EACH (need, needs) {
        list = node_with_inserted(arena, list, list->count, NULL, node_of_string(arena, *need));
    }
    bool stays_single = list->count == 1 && node_get(job->node, "needs")->kind != NODE_LIST;
    return patch_set_node(arena, source, path, stays_single ? list->items[0] : list, editor->diags);
}

static bool remove_jobs(Editor *editor, const Source *source, const Workflow *file,
                        const Strings *dropped);

/* A workflow cannot be empty, so the file goes, and with it the jobs that call it. */
static bool remove_file(Editor *editor, const char *path)
{
    const Project *project = editor->project;
    EACH (listed, project->workflows) {
        const Workflow *caller = project_find(editor->project, (*listed)->path);
        Strings calls = {0};
        for (size_t i = 0; caller != NULL && !caller->broken && i < caller->jobs.count; i++) {
            const Job *job = &caller->jobs.items[i];
            if (job->callee != NULL && text_equal(job->callee->path, path)) {
                PUSH(editor->arena, calls, job->id);
            }
        }
        if (calls.count > 0 && !remove_jobs(editor, caller->source, caller, &calls)) {
            return false;
        }
    }
    editor->project = project_without_file(editor->arena, editor->project, path);
    return true;
}

static bool remove_jobs(Editor *editor, const Source *source, const Workflow *file,
                        const Strings *dropped)
{
    if (dropped->count == file->jobs.count) {
        return remove_file(editor, file->path);
    }
    EACH (job, file->jobs) {
        source = strings_contain(dropped, job->id)
                     ? patch_unset(editor->arena, source, KEY_PATH(editor->arena, "jobs", job->id),
                                   editor->diags)
                     : mend_needs(editor, source, file, job, dropped);
    }
    return editor_save(editor, source);
}

static const Source *add_condition(const Editor *editor, const Source *source, const Job *job,
                                   const char *condition)
{
    Arena *arena = editor->arena;
    const Node *old = node_get(job->node, "if");
    if (old != NULL && old->kind != NODE_NULL) {
        const char *rest = expression_of_condition(arena, old->text);
        condition = arena_printf(arena, strstr(rest, "||") != NULL ? "%s && (%s)" : "%s && %s",
                                 condition, rest);
    }
    if (condition[0] == '!' || (old != NULL && strstr(old->text, "${{") != NULL)) {
        condition = arena_printf(arena, "${{ %s }}", condition);
    }
    return patch_set_node(arena, source, KEY_PATH(arena, "jobs", job->id, "if"),
                          node_of_string(arena, condition), editor->diags);
}

static bool judges_status_itself(Arena *arena, const Job *job)
{
    const Node *condition = node_get(job->node, "if");
    const Expr *expr = condition == NULL
                           ? NULL
                           : expr_parse(arena, expression_of_condition(arena, condition->text),
                                        NOWHERE, NULL, NULL);
    return expr != NULL && (expr_calls(expr, "always") || expr_calls(expr, "success") ||
                            expr_calls(expr, "failure") || expr_calls(expr, "cancelled"));
}

static bool descends_from(Arena *arena, const Workflow *file, const Job *job, const Strings *ids,
                          Strings *seen)
{
    EACH (need, job->needs) {
        if (!strings_contain(seen, *need)) {
            PUSH(arena, *seen, *need);
            if (strings_contain(ids, *need) ||
                descends_from(arena, file, editor_job(file, *need), ids, seen)) {
                return true;
            }
        }
    }
    return false;
}

/* success() is false below a skipped job, however far, so it is spelled out without that. */
static const char *success_despite_skips(Arena *arena, const Job *job, const Strings *dropped)
{
    Buffer condition = {.arena = arena};
    buffer_puts(&condition, "!failure() && !cancelled()");
    EACH (need, job->needs) {
        buffer_printf(&condition, " && needs.%s.result %s", *need,
                      strings_contain(dropped, *need) ? "!= 'cancelled'" : "== 'success'");
    }
    return buffer_text(&condition);
}

static bool skip_jobs(Editor *editor, const Source *source, const Workflow *file,
                      const Strings *dropped)
{
    Arena *arena = editor->arena;
    EACH (job, file->jobs) {
        if (strings_contain(dropped, job->id)) {
            source = add_condition(editor, source, job,
                                   arena_printf(arena, "github.event_name != '%s'", editor->event));
        } else if (descends_from(arena, file, job, dropped, &(Strings){0}) &&
                   !judges_status_itself(arena, job)) {
            source = add_condition(editor, source, job, success_despite_skips(arena, job, dropped));
        }
    }
    return editor_save(editor, source);
}

bool edit_drop(Editor *editor, const char *name)
{
    Selection selection;
    if (!editor_select(editor, name, &selection)) {
        return false;
    }
    EACH (target, selection.targets) {
        if (!target->whole && !edit_drop_legs(editor, &selection, target)) {
            return false;
        }
    }
    Strings done = {0};
    EACH (target, selection.targets) {
        const Workflow *file = target->job->workflow;
        if (!target->whole || strings_contain(&done, file->path)) {
            continue;
        }
        PUSH(editor->arena, done, file->path);
        Strings dropped = dropped_in(editor->arena, &selection, file);
        const Source *source = target_source(editor, target);
        if (!(editor->event != NULL ? skip_jobs : remove_jobs)(editor, source, file, &dropped)) {
            return false;
        }
    }
    return true;
}
