#include "ciplan/edit/editor.h"

#include <string.h>

static const char *const OPTION_NAMES[] = {"--set", "--unset", "--drop", "--shards", "--runs-on"};

const char *edit_text(Arena *arena, Edit edit)
{
    return arena_printf(arena, "%s %s", OPTION_NAMES[edit.kind], edit.argument);
}

bool editor_fail(const Editor *editor, Place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(editor->arena, format, arguments);
    va_end(arguments);
    return diag_error(editor->diags, place, "bad-edit", "%s: %s", editor->option, text);
}

bool editor_save(Editor *editor, const Source *edited)
{
    if (edited != NULL) {
        editor->project = project_with_file(editor->arena, editor->project, edited, NULL);
    }
    return edited != NULL;
}

const Project *project_without_file(Arena *arena, const Project *project, const char *path)
{
    Sources others = {0};
    EACH (source, project->files) {
        if (!text_equal((*source)->path, path)) {
            PUSH(arena, others, *source);
        }
    }
    return project_load(arena, others, project->remote, NULL);
}

const char *edit_split_file(Arena *arena, const char *argument, const char **file)
{
    size_t length = strcspn(argument, ":=");
    const char *front = arena_strndup(arena, argument, length);
    bool has_file = argument[length] == ':' &&
                    (text_ends_with(front, ".yml") || text_ends_with(front, ".yaml"));
    *file = has_file ? front : NULL;
    return has_file ? argument + length + 1 : argument;
}

typedef struct {
    KeyPath path;
    bool must_exist;
} KeyEdit;

static bool is_within_job(KeyPath path)
{
    return path.count >= 2 && text_equal_nocase(path.items[0], "jobs");
}

/* The paths that an edit means in one workflow: `*` in a job's id may make several. */
typedef VEC(KeyPath) KeyPaths;

static KeyPaths paths_in(Arena *arena, const Workflow *workflow, const KeyEdit *edit)
{
    KeyPaths paths = {0};
    const Node *jobs = node_get(workflow->root, "jobs");
    if (!is_within_job(edit->path)) {
        if (!edit->must_exist || key_path_find(workflow->root, edit->path) != NULL) {
            PUSH(arena, paths, edit->path);
        }
        return paths;
    }
    const char *pattern = text_lower(arena, edit->path.items[1]);
    for (size_t i = 0; jobs != NULL && jobs->kind == NODE_MAP && i < jobs->count; i++) {
        KeyPath path = key_path_of(arena, edit->path.items, edit->path.count);
        path.items[1] = jobs->keys[i]->text;
        /* A job that calls a workflow takes few keys, so a wildcard passes it by. */
        bool is_passed_by = strchr(pattern, '*') != NULL && !edit->must_exist &&
                            node_get(jobs->items[i], "uses") != NULL;
        if (text_matches(pattern, text_lower(arena, path.items[1]), '*') && !is_passed_by &&
            (!edit->must_exist || key_path_find(workflow->root, path) != NULL)) {
            PUSH(arena, paths, path);
        }
    }
    return paths;
}

static bool has_path(const Editor *editor, const Workflow *workflow, const void *edit)
{
    return paths_in(editor->arena, workflow, edit).count > 0;
}

static bool is_any(const Editor *editor, const Workflow *workflow, const void *state)
{
    (void)editor, (void)workflow, (void)state;
    return true;
}

/* Names the first key of the path that no workflow has, and those that stand in its place. */
static bool report_missing_key(const Editor *editor, KeyPath path)
{
    Arena *arena = editor->arena;
    Workflows candidates = editor_candidates(editor);
    Strings keys = {0};
    size_t depth = path.count;
    while (keys.count == 0 && depth > 0) {
        depth--;
        EACH (workflow, candidates) {
            const Node *node = key_path_find((*workflow)->root, key_path_prefix(path, depth));
            for (size_t i = 0; node_is_collection(node) && i < node->count; i++) {
                strings_add_once(arena, &keys,
                                 node->kind == NODE_MAP ? node->keys[i]->text
                                                        : arena_printf(arena, "%zu", i));
            }
        }
    }
    const char *missing = path.items[depth];
    const char *nearest = text_nearest(missing, keys.items, keys.count);
    const char *holder = depth > 0 ? key_path_text(arena, key_path_prefix(path, depth)) : NULL;
    return editor_fail(editor, NOWHERE, "there is no \"%s\" %s%s.%s The choices are: %s", missing,
                       holder != NULL ? "under " : "at the top of a workflow",
                       holder != NULL ? holder : "",
                       nearest != NULL ? arena_printf(arena, " Did you mean \"%s\"?", nearest) : "",
                       editor_choices(arena, &keys));
}

static bool edit_key(Editor *editor, EditKind kind, const char *argument)
{
    Arena *arena = editor->arena;
    KeyEdit edit = {.must_exist = kind == EDIT_UNSET};
    const char *rest = key_path_parse(arena, argument, &edit.path);
    if (rest == NULL || (*rest == '=') != (kind == EDIT_SET)) {
        return editor_fail(editor, NOWHERE, "write %s",
                           kind == EDIT_SET ? "[FILE:]PATH=YAML, as in jobs.test.timeout-minutes=30"
                                            : "[FILE:]PATH, as in jobs.test.needs");
    }
    const Workflow *workflow = NULL;
    if (!editor_find_workflow(editor, has_path, &edit, &workflow)) {
        return false;
    }
    KeyPaths paths = workflow != NULL ? paths_in(arena, workflow, &edit) : (KeyPaths){0};
    if (workflow == NULL && kind == EDIT_SET && edit.path.count == 2) {
        PUSH(arena, paths, edit.path); /* a new job */
        if (!editor_find_workflow(editor, is_any, NULL, &workflow)) {
            return false;
        }
    }
    if (workflow == NULL) {
        return report_missing_key(editor, edit.path);
    }
    const Source *source = workflow->source;
    EACH (path, paths) {
        source = kind == EDIT_SET ? patch_set(arena, source, *path, rest + 1, editor->diags)
                                  : patch_unset(arena, source, *path, editor->diags);
    }
    return editor_save(editor, source);
}

/* A leg's name may hold an @ too, so only a last word that could be an event counts as one. */
static const char *split_event(Editor *editor, const char *argument)
{
    const char *at = strrchr(argument, '@');
    if (at == NULL || at[1] == '\0' ||
        at[1 + strspn(at + 1, "abcdefghijklmnopqrstuvwxyz_-")] != '\0') {
        return argument;
    }
    editor->event = at + 1;
    return arena_strndup(editor->arena, argument, (size_t)(at - argument));
}

static bool apply(Editor *editor, Edit edit)
{
    Arena *arena = editor->arena;
    editor->option = edit_text(arena, edit);
    editor->event = NULL;
    const char *argument = edit_split_file(arena, edit.argument, &editor->file);
    if (edit.kind == EDIT_SET || edit.kind == EDIT_UNSET) {
        return edit_key(editor, edit.kind, argument);
    }
    if (edit.kind == EDIT_DROP) {
        return edit_drop(editor, split_event(editor, argument));
    }
    /* A name may hold an = within its brackets; a label such as runs-on=1/cpu=2 may too. */
    const char *name_end = strrchr(argument, ')');
    const char *sign = strchr(name_end != NULL ? name_end : argument, '=');
    if (sign == NULL || sign == argument) {
        return editor_fail(editor, NOWHERE, "write %s",
                           edit.kind == EDIT_SHARDS ? "JOB=N, as in e2e=8"
                                                    : "NAME=LABEL, as in test=ubuntu-24.04-arm");
    }
    const char *name = arena_strndup(arena, argument, (size_t)(sign - argument));
    return (edit.kind == EDIT_SHARDS ? edit_shards : edit_runs_on)(editor, name, sign + 1);
}

bool fault_is_listed(const Diagnostics *diags, const Diagnostic *wanted)
{
    EACH (listed, diags->list) {
        if (text_equal(listed->code, wanted->code) && text_equal(listed->text, wanted->text) &&
            text_equal(listed->place.file, wanted->place.file)) {
            return true;
        }
    }
    return false;
}

/* Reports what is wrong with the edited files and was not before. */
static bool report_new_faults(Arena *arena, const Project *before, const Project *after,
                              Diagnostics *diags)
{
    Diagnostics faults = {.arena = arena};
    Diagnostics old_faults = {.arena = arena};
    project_load(arena, after->files, after->remote, &faults);
    if (faults.list.count > 0) {
        project_load(arena, before->files, before->remote, &old_faults);
    }
    bool valid = true;
    EACH (fault, faults.list) {
        if (fault_is_listed(&old_faults, fault)) {
            continue;
        }
        if (fault->severity == SEVERITY_ERROR) {
            valid = diag_error(diags, fault->place, fault->code, "after the edit, %s", fault->text);
        } else {
            diag_warn(diags, fault->place, fault->code, "after the edit, %s", fault->text);
        }
    }
    return valid;
}

const Project *edits_apply(Arena *arena, const Project *project, const EditScope *scope,
                           const Edits *edits, Diagnostics *diags)
{
    Editor editor = {arena, project, scope, .diags = diags};
    EACH (edit, *edits) {
        if (!apply(&editor, *edit)) {
            return NULL;
        }
    }
    return edits->count == 0 || report_new_faults(arena, project, editor.project, diags)
               ? editor.project
               : NULL;
}
