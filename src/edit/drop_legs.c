/* --drop for some legs of a matrix. A leg that `include` makes loses its entry; a value that no leg
 * keeps leaves its axis; the rest are excluded. An `include` that then fits no leg would become
 * one, so the matrix is expanded again after each step until only the kept legs are left. */
#include "ciplan/edit/comments.h"
#include "ciplan/edit/editor.h"

#include <string.h>

typedef struct {
    Editor *editor;
    const Selection *selection;
    const Target *target;
    KeyPath path; /* of the matrix */
    Strings axes;
    LegPatterns kept;     /* the matrices of the legs that stay */
    LegPatterns excluded; /* the patterns added so far */
} Pruning;

static const Source *source_of(const Pruning *pruning)
{
    return target_source(pruning->editor, pruning->target);
}

static KeyPath path_to(const Pruning *pruning, const char *key)
{
    return key_path_child(pruning->editor->arena, pruning->path, key);
}

static const Node *matrix_part(const Pruning *pruning, const char *key)
{
    const Workflow *file = project_find(pruning->editor->project, source_of(pruning)->path);
    return key_path_find(file->root, path_to(pruning, key));
}

static size_t find_item(const Node *list, const Node *item)
{
    for (size_t i = 0; list != NULL && list->kind == NODE_LIST && i < list->count; i++) {
        if (node_equal(list->items[i], item)) {
            return i;
        }
    }
    return NO_ENTRY;
}

static bool remove_item(Pruning *pruning, const char *key, size_t index)
{
    Editor *editor = pruning->editor;
    KeyPath path = key_path_item(editor->arena, path_to(pruning, key), index);
    return editor_save(editor, patch_unset(editor->arena, source_of(pruning), path, editor->diags));
}

static bool remove_value(Pruning *pruning, const char *axis, size_t index)
{
    const Node *value = matrix_part(pruning, axis)->items[index];
    const Node *exclude = matrix_part(pruning, "exclude");
    bool ok = remove_item(pruning, axis, index);
    for (size_t i = exclude != NULL ? exclude->count : 0; ok && i-- > 0;) {
        ok = !node_equal(node_get(exclude->items[i], axis), value) ||
             remove_item(pruning, "exclude", i);
    }
    return ok;
}

static bool add_exclude(Pruning *pruning, const Node *entry)
{
    Editor *editor = pruning->editor;
    const Node *old = matrix_part(pruning, "exclude");
    const Node *list = old != NULL ? old : node_of_kind(editor->arena, NODE_LIST, STYLE_BLOCK);
    Node styled = *entry;
    styled.style = list->count > 0 ? list->items[list->count - 1]->style : STYLE_BLOCK;
    list = node_with_inserted(editor->arena, list, list->count, NULL, &styled);
    return editor_save(editor, patch_set_node(editor->arena, source_of(pruning),
                                              path_to(pruning, "exclude"), list, editor->diags));
}

static bool cannot(const Pruning *pruning, const char *reason)
{
    const Job *job = pruning->target->job->job;
    return editor_fail(pruning->editor, job->key->place,
                       "these legs cannot be told apart in the matrix of %s: %s. Change the matrix "
                       "with --set",
                       job->id, reason);
}

static bool is_among(const LegPatterns *list, const Node *node)
{
    EACH (listed, *list) {
        if (node_equal(*listed, node)) {
            return true;
        }
    }
    return false;
}

static bool prune_by_pattern(Pruning *pruning, const Node *pattern)
{
    if (pattern->count == 0 || is_among(&pruning->excluded, pattern)) {
        return cannot(pruning, "an expression makes them");
    }
    if (pattern->count == 1 && pruning->editor->event == NULL) {
        const char *axis = pattern->keys[0]->text;
        const Node *values = matrix_part(pruning, axis);
        size_t index = find_item(values, pattern->items[0]);
        if (index != NO_ENTRY && values->count > 1) {
            return remove_value(pruning, axis, index);
        }
    }
    const Node *exclude = matrix_part(pruning, "exclude");
    if (exclude != NULL && exclude->kind != NODE_LIST) {
        return cannot(pruning, "its `exclude` is an expression");
    }
    PUSH(pruning->editor->arena, pruning->excluded, pattern);
    return add_exclude(pruning, pattern);
}

static bool prune_once(Pruning *pruning, bool *done)
{
    Arena *arena = pruning->editor->arena;
    ExpandedJobs jobs = editor_expand(pruning->editor, pruning->selection->workflow->path);
    const ExpandedJob *job =
        expanded_find(&jobs, source_of(pruning)->path, pruning->target->job->job->id);
    if (job == NULL) {
        return cannot(pruning, "it would no longer be valid");
    }
    const Node *include = matrix_part(pruning, "include");
    LegPatterns products = {0}; /* legs that the axes make */
    bool *unwanted = NEW_ARRAY(arena, bool, job->legs.count);
    EACH (leg, job->legs) {
        const Node *matrix = leg_matrix(arena, leg);
        size_t entry = find_item(include, matrix);
        bool is_kept = is_among(&pruning->kept, matrix);
        if (entry != NO_ENTRY && !is_kept) {
            return remove_item(pruning, "include", entry);
        }
        if (entry == NO_ENTRY || pruning->axes.count > 0) {
            unwanted[products.count] = !is_kept;
            PUSH(arena, products, matrix);
        }
    }
    LegPatterns patterns = legs_cover(arena, &products, unwanted, &pruning->axes);
    if (patterns.count > 0) {
        return prune_by_pattern(pruning, patterns.items[0]);
    }
    *done = true;
    return job->legs.count == pruning->kept.count || cannot(pruning, "others would go with them");
}

/* An entry of `exclude` that fits nothing on other events. */
static const Node *exclude_on_event(const Pruning *pruning, const Node *pattern)
{
    Arena *arena = pruning->editor->arena;
    const char *event = pruning->editor->event;
    const Node *value = pattern->items[0];
    const char *literal = expression_of_node(arena, value);
    const char *nothing = node_holds_text(matrix_part(pruning, pattern->keys[0]->text), "none")
                              ? "'no such value'"
                              : "'none'";
    bool is_truthy = value->kind == NODE_STRING && value->text[0] != '\0';
    const char *text = arena_printf(arena, "${{ github.event_name %s '%s' && %s || %s }}",
                                    is_truthy ? "==" : "!=", event, is_truthy ? literal : nothing,
                                    is_truthy ? nothing : literal);
    return node_with_replaced(arena, pattern, 0, node_of_string(arena, text));
}

/* An entry of `include` that is not there on the event: GitHub splices a list, even an empty one,
 * into the list that holds it. A long one keeps a line for each key. */
static const Node *include_off_event(const Editor *editor, const Node *entry)
{
    enum { LONGEST_JSON_LINE = 48 };
    Arena *arena = editor->arena;
    const char *json = json_literal_of_node(arena, entry, JSON_COMPACT);
    bool is_long = strlen(json) > LONGEST_JSON_LINE && entry->style == STYLE_BLOCK;
    Node *node = node_of_string(
        arena, arena_printf(arena, "${{ fromJSON(github.event_name == '%s' && '[]' || %s) }}",
                            editor->event,
                            is_long ? json_literal_of_node(arena, entry, JSON_AS_GITHUB) : json));
    node->style = is_long ? STYLE_BLOCK : STYLE_PLAIN;
    return node;
}

/* Takes back what was pruned, and does it again for the one event. */
static bool confine_to_event(Pruning *pruning, const Source *original)
{
    Editor *editor = pruning->editor;
    Arena *arena = editor->arena;
    const Node *kept = matrix_part(pruning, "include");
    bool ok = editor_save(editor, original);
    EACH (pattern, pruning->excluded) {
        ok = ok && add_exclude(pruning, exclude_on_event(pruning, *pattern));
    }
    const Node *all = matrix_part(pruning, "include");
    for (size_t i = 0; ok && all != NULL && i < all->count; i++) {
        if (find_item(kept, all->items[i]) == NO_ENTRY) {
            KeyPath path = key_path_item(arena, path_to(pruning, "include"), i);
            ok = editor_save(editor, patch_set_node(arena, source_of(pruning), path,
                                                    include_off_event(editor, all->items[i]),
                                                    editor->diags));
        }
    }
    return ok && editor_save(editor, comments_restore(arena, original, source_of(pruning)));
}

bool edit_drop_legs(Editor *editor, const Selection *selection, const Target *target)
{
    Arena *arena = editor->arena;
    const ExpandedJob *job = target->job;
    Pruning pruning = {editor, selection, target,
                       .path = KEY_PATH(arena, "jobs", job->job->id, "strategy", "matrix")};
    const Node *matrix = key_path_find(job->workflow->root, pruning.path);
    if (matrix == NULL || matrix->kind != NODE_MAP) {
        return cannot(&pruning, "it is one expression");
    }
    for (size_t i = 0; i < matrix->count; i++) {
        const char *key = matrix->keys[i]->text;
        if (!text_equal_nocase(key, "include") && !text_equal_nocase(key, "exclude")) {
            PUSH(arena, pruning.axes, key);
        }
    }
    for (size_t i = 0; i < job->legs.count; i++) {
        if (!target->picked[i]) {
            PUSH(arena, pruning.kept, leg_matrix(arena, &job->legs.items[i]));
        }
    }
    const Source *original = source_of(&pruning);
    for (bool done = false; !done;) {
        if (!prune_once(&pruning, &done)) {
            return false;
        }
    }
    return editor->event == NULL || confine_to_event(&pruning, original);
}
