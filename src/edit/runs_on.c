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

static bool set_runs_on(Editor *editor, const Workflow *file, const Job *job, const Node *value)
{
    Arena *arena = editor->arena;
    const Workflow *edited = project_find(editor->project, file->path);
    if (edited == NULL || job->uses != NULL) {
        return editor_fail(editor, job->key->place,
                           "the runner of %s is chosen in another repository's workflow", job->id);
    }
    return editor_save(editor, patch_set_node(arena, edited->source,
                                              KEY_PATH(arena, "jobs", job->id, "runs-on"), value,
                                              editor->diags));
}

static bool move_job(Editor *editor, const Workflow *file, const Job *job, const Node *labels)
{
    if (job->callee == NULL) {
        return set_runs_on(editor, file, job, labels);
    }
    EACH (called, job->callee->jobs) {
        if (!move_job(editor, job->callee, called, labels)) {
            return false;
        }
    }
    return true;
}

static bool move_legs(Editor *editor, const Target *target, const Node *labels)
{
    Arena *arena = editor->arena;
    const Job *job = target->job->job;
    const Node *old = node_get(job->node, "runs-on");
    const char *otherwise = old != NULL ? expression_of_runs_on(arena, old) : NULL;
    if (otherwise == NULL) {
        return editor_fail(editor, job->key->place,
                           "only some legs of %s cannot be moved, as %s. Change it with --set",
                           job->id,
                           old == NULL ? "the workflow that it calls chooses their runners"
                                       : "its `runs-on` is a list or mapping with expressions");
    }
    const char *choice =
        arena_printf(arena, "${{ %s && %s || %s }}", picked_legs_test(arena, target),
                     expression_of_node(arena, labels), otherwise);
    return set_runs_on(editor, target->job->workflow, job, node_of_string(arena, choice));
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
        if (target->whole ? !move_job(editor, target->job->workflow, target->job->job, value)
                          : !move_legs(editor, target, value)) {
            return false;
        }
    }
    return true;
}
