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

static const Source *mend_needs(const Editor *editor, const Source *source, const Workflow *file,
                                const Job *job, const Strings *dropped)
{
    EACH (id, *dropped) {
        if (node_holds_text(job->node, arena_printf(editor->arena, "needs.%s.", *id))) {
            diag_warn(editor->diags, job->key->place, "reads-dropped-job",
                      "%s still reads needs.%s, which %s leaves empty", job->id, *id,
                      editor->option);
        }
    }
    return job_bypass_needs(editor->arena, source, file, job, dropped, editor->diags);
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

/* success() is false below a skipped job, however far, so it is spelled out without that. On other
 * events a need that is skipped must still skip the job. */
static const char *success_despite_skips(const Editor *editor, const Job *job,
                                         const Strings *dropped)
{
    Buffer condition = {.arena = editor->arena};
    buffer_puts(&condition, "!failure() && !cancelled()");
    EACH (need, job->needs) {
        if (strings_contain(dropped, *need)) {
            buffer_printf(&condition,
                          " && (needs.%s.result == 'success' || github.event_name == '%s')", *need,
                          editor->event);
        } else {
            buffer_printf(&condition, " && needs.%s.result == 'success'", *need);
        }
    }
    return buffer_text(&condition);
}

static bool is_skipped_with(Arena *arena, const Workflow *file, const Job *job,
                            const Strings *dropped)
{
    EACH (id, *dropped) {
        if (job_descends_from(arena, file, job, *id)) {
            return !job_judges_status(arena, job);
        }
    }
    return false;
}

static bool skip_jobs(Editor *editor, const Source *source, const Workflow *file,
                      const Strings *dropped)
{
    Arena *arena = editor->arena;
    EACH (job, file->jobs) {
        if (strings_contain(dropped, job->id)) {
            source = job_add_condition(
                arena, source, job, arena_printf(arena, "github.event_name != '%s'", editor->event),
                editor->diags);
        } else if (is_skipped_with(arena, file, job, dropped)) {
            if (node_holds_text(node_get(job->node, "if"), "success()")) {
                diag_warn(editor->diags, job->key->place, "reads-dropped-job",
                          "%s asks for success(), so %s skips it too", job->id, editor->option);
                continue;
            }
            source = job_add_condition(arena, source, job,
                                       success_despite_skips(editor, job, dropped), editor->diags);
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
