/* --runs-on. Legs move through an expression, not through their matrix values, so that they keep
 * their names and with them their history and any rule that requires them. */
#include "ciplan/edit/editor.h"

#include <string.h>

/* An expression that gives what a `runs-on` gives; NULL for a collection that holds expressions. */
static const char *expression_of_runs_on(Arena *arena, const Node *node)
{
    if (strstr(yaml_of_node(arena, node), "${{") == NULL) {
        return expression_of_node(arena, node);
    }
    if (node_is_collection(node)) {
        return NULL;
    }
    Buffer format = {.arena = arena};
    Strings parts = {0};
    for (const char *at = node->text; *at != '\0';) {
        const char *end = text_starts_with(at, "${{") ? strstr(at, "}}") : NULL;
        if (end == NULL) {
            buffer_putc(&format, *at++);
            continue;
        }
        end += strlen("}}");
        buffer_printf(&format, "{%zu}", parts.count);
        PUSH(arena, parts,
             expression_of_condition(arena, arena_strndup(arena, at, (size_t)(end - at))));
        at = end;
    }
    if (parts.count == 1 && text_equal(text_trim(arena, buffer_text(&format)), "{0}")) {
        return parts.items[0];
    }
    return arena_printf(arena, "format(%s, %s)",
                        expression_of_node(arena, node_of_string(arena, buffer_text(&format))),
                        strings_join(arena, &parts, ", "));
}

/* Adds "matrix.KEY == VALUE" for each scalar within `node`. */
static void add_tests(Arena *arena, const char *path, const Node *node, Strings *tests)
{
    if (!node_is_collection(node)) {
        PUSH(arena, *tests, arena_printf(arena, "%s == %s", path, expression_of_node(arena, node)));
    }
    for (size_t i = 0; node_is_collection(node) && i < node->count; i++) {
        const char *inner = arena_printf(arena, "%s[%zu]", path, i);
        if (node->kind == NODE_MAP) {
            const char *key = node->keys[i]->text;
            inner =
                strpbrk(key, " ./:") == NULL
                    ? arena_printf(arena, "%s.%s", path, key)
                    : arena_printf(arena, "%s[%s]", path, expression_of_node(arena, node->keys[i]));
        }
        add_tests(arena, inner, node->items[i], tests);
    }
}

static const char *picked_legs_test(Arena *arena, const Target *target)
{
    LegPatterns matrices = {0};
    Strings keys = {0};
    EACH (leg, target->job->legs) {
        const Node *matrix = leg_matrix(arena, leg);
        PUSH(arena, matrices, matrix);
        for (size_t i = 0; i < matrix->count; i++) {
            strings_add_once(arena, &keys, matrix->keys[i]->text);
        }
    }
    LegPatterns patterns = legs_cover(arena, &matrices, target->picked, &keys);
    Strings choices = {0};
    EACH (pattern, patterns) {
        Strings tests = {0};
        add_tests(arena, "matrix", *pattern, &tests);
        PUSH(arena, choices, strings_join(arena, &tests, " && "));
    }
    return arena_printf(arena, choices.count > 1 ? "(%s)" : "%s",
                        strings_join(arena, &choices, " || "));
}

/* Gives the target's legs `labels` at `path`, and leaves the others what `old` gives. */
static bool set_for_legs(Editor *editor, const Target *target, KeyPath path, const Node *old,
                         const Node *labels)
{
    Arena *arena = editor->arena;
    if (!target->whole) {
        const char *otherwise = old != NULL ? expression_of_runs_on(arena, old) : NULL;
        if (otherwise == NULL) {
            return editor_fail(
                editor, target->job->job->key->place,
                "only some legs of %s cannot be moved, as its `%s` is %s. Change it with --set",
                target->job->job->id, key_path_last(path),
                old == NULL ? "not set" : "a list or mapping with expressions");
        }
        labels = node_of_string(arena, arena_printf(arena, "${{ %s && %s || %s }}",
                                                    picked_legs_test(arena, target),
                                                    expression_of_node(arena, labels), otherwise));
    }
    return editor_save(
        editor, patch_set_node(arena, target_source(editor, target), path, labels, editor->diags));
}

/* The one input that all the jobs of `callee` have for their `runs-on`, or NULL. */
static const char *runner_input(Arena *arena, const Workflow *callee)
{
    const char *input = NULL;
    EACH (job, callee->jobs) {
        const Node *runs_on = node_get(job->node, "runs-on");
        const char *path = runs_on != NULL && runs_on->kind == NODE_STRING
                               ? expression_of_condition(arena, runs_on->text)
                               : "";
        if (!text_starts_with(path, "inputs.") || strpbrk(path, " |&[(") != NULL ||
            (input != NULL && !key_equal(input, path + strlen("inputs.")))) {
            return NULL;
        }
        input = path + strlen("inputs.");
    }
    return input;
}

/* Edits the jobs of a called workflow, and of those that it calls. */
static bool move_called(Editor *editor, const Selection *selection, const Job *caller,
                        const Node *labels)
{
    const Workflow *callee = caller->callee;
    if (callee == NULL || project_find(editor->project, callee->path) == NULL) {
        return editor_fail(editor, caller->key->place,
                           "the runner of %s is chosen in another repository's workflow",
                           caller->id);
    }
    const Leg *bystander = selection_other_call(selection, callee);
    bool ok = bystander == NULL || editor_fail_on_bystander(editor, callee->jobs.items, bystander);
    for (const Job *job = callee->jobs.items; ok && job < callee->jobs.items + callee->jobs.count;
         job++) {
        const Source *source = project_find(editor->project, callee->path)->source;
        KeyPath path = KEY_PATH(editor->arena, "jobs", job->id, "runs-on");
        ok = job->uses != NULL ? move_called(editor, selection, job, labels)
                               : editor_save(editor, patch_set_node(editor->arena, source, path,
                                                                    labels, editor->diags));
    }
    return ok;
}

/* An input may also stand in names and steps, so it is changed only where the called file cannot
 * be. */
static bool move(Editor *editor, const Selection *selection, const Target *target,
                 const Node *labels)
{
    Arena *arena = editor->arena;
    const Job *job = target->job->job;
    if (job->uses == NULL) {
        return set_for_legs(editor, target, KEY_PATH(arena, "jobs", job->id, "runs-on"),
                            node_get(job->node, "runs-on"), labels);
    }
    const Workflow *callee = job->callee;
    const char *input =
        callee != NULL && labels->kind == NODE_STRING ? runner_input(arena, callee) : NULL;
    if (input == NULL || (project_find(editor->project, callee->path) != NULL &&
                          selection_other_call(selection, callee) == NULL)) {
        return move_called(editor, selection, job, labels);
    }
    const Node *old = node_get(node_get(job->node, "with"), input);
    old = old != NULL ? old
                      : key_path_find(callee->root, KEY_PATH(arena, "on", "workflow_call", "inputs",
                                                             input, "default"));
    return set_for_legs(editor, target, KEY_PATH(arena, "jobs", job->id, "with", input), old,
                        labels);
}

/* One label, or a list of those between commas. NULL if one is empty. */
static const Node *read_labels(Arena *arena, const char *text)
{
    const Node *list = node_of_kind(arena, NODE_LIST, STYLE_FLOW);
    text += text[0] == '[';
    do {
        size_t length = strcspn(text, ",]");
        const char *label = text_trim(arena, arena_strndup(arena, text, length));
        if (label[0] == '\0') {
            return NULL;
        }
        list = node_with_inserted(arena, list, list->count, NULL, node_of_string(arena, label));
        text += length;
    } while (*text++ == ',');
    return list->count == 1 ? list->items[0] : list;
}

bool edit_runs_on(Editor *editor, const char *name, const char *labels)
{
    const Node *value = read_labels(editor->arena, labels);
    if (value == NULL) {
        return editor_fail(editor, NOWHERE, "a label is missing; write NAME=LABEL");
    }
    Selection selection;
    if (!editor_select(editor, name, &selection)) {
        return false;
    }
    EACH (target, selection.targets) {
        if (!move(editor, &selection, target, value)) {
            return false;
        }
    }
    return true;
}
