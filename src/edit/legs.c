/* Ways to name some legs of a matrix: as patterns of values, and in expressions. */
#include "ciplan/edit/editor.h"

#include <string.h>

static const Node *node_of_value(Arena *arena, const Value *value)
{
    if (!value_is_collection(value)) {
        Node *node = node_of_string(arena, value_text(arena, value));
        node->kind = value->kind == VALUE_NULL     ? NODE_NULL
                     : value->kind == VALUE_BOOL   ? NODE_BOOL
                     : value->kind == VALUE_NUMBER ? NODE_NUMBER
                                                   : NODE_STRING;
        node->number = value->number;
        node->boolean = value->boolean;
        return node;
    }
    bool is_map = value->kind == VALUE_OBJECT;
    Node *node = node_of_kind(arena, is_map ? NODE_MAP : NODE_LIST, STYLE_FLOW);
    node->count = value->items.count;
    node->keys = is_map ? NEW_ARRAY(arena, const Node *, node->count) : NULL;
    node->items = NEW_ARRAY(arena, const Node *, node->count);
    for (size_t i = 0; i < node->count; i++) {
        node->items[i] = node_of_value(arena, value->items.items[i]);
        if (is_map) {
            node->keys[i] = node_of_string(arena, value->keys.items[i]);
        }
    }
    return node;
}

const Node *leg_matrix(Arena *arena, const Leg *leg)
{
    return leg->matrix != NULL ? node_of_value(arena, leg->matrix)
                               : node_of_kind(arena, NODE_MAP, STYLE_FLOW);
}

bool leg_fits(const Node *matrix, const Node *pattern)
{
    for (size_t i = 0; i < pattern->count; i++) {
        if (!node_equal(node_get(matrix, pattern->keys[i]->text), pattern->items[i])) {
            return false;
        }
    }
    return true;
}

static bool fits_only_picked(const LegPatterns *matrices, const bool *picked, const Node *pattern)
{
    for (size_t i = 0; i < matrices->count; i++) {
        if (!picked[i] && leg_fits(matrices->items[i], pattern)) {
            return false;
        }
    }
    return pattern->count > 0;
}

/* Starts from all of a leg's values, and lets go of each one that is not needed, last first. */
static const Node *widest_pattern(Arena *arena, const LegPatterns *matrices, const bool *picked,
                                  const Node *matrix, const Strings *keys)
{
    const Node *pattern = node_of_kind(arena, NODE_MAP, STYLE_FLOW);
    EACH (key, *keys) {
        if (node_get(matrix, *key) != NULL) {
            pattern = tree_with(arena, pattern, KEY_PATH(arena, *key), node_get(matrix, *key));
        }
    }
    for (size_t i = pattern->count; i-- > 0;) {
        const Node *wider = node_with_removed(arena, pattern, i);
        pattern = fits_only_picked(matrices, picked, wider) ? wider : pattern;
    }
    return pattern;
}

LegPatterns legs_cover(Arena *arena, const LegPatterns *matrices, const bool *picked,
                       const Strings *keys)
{
    LegPatterns patterns = {0};
    for (size_t i = 0; i < matrices->count; i++) {
        bool is_done = !picked[i];
        EACH (pattern, patterns) {
            is_done |= leg_fits(matrices->items[i], *pattern);
        }
        if (!is_done) {
            PUSH(arena, patterns,
                 widest_pattern(arena, matrices, picked, matrices->items[i], keys));
        }
    }
    return patterns;
}

static Value *value_of_node(Arena *arena, const Node *node)
{
    if (node->kind == NODE_STRING) {
        return value_string(arena, node->text);
    }
    if (node->kind == NODE_NUMBER) {
        return value_number(arena, node->number);
    }
    if (!node_is_collection(node)) {
        return value_copy(arena,
                          node->kind == NODE_BOOL ? value_bool(node->boolean) : value_null());
    }
    Value *value = node->kind == NODE_MAP ? value_object(arena) : value_array(arena);
    for (size_t i = 0; i < node->count; i++) {
        const Value *item = value_of_node(arena, node->items[i]);
        if (node->kind == NODE_MAP) {
            value_set(arena, value, node->keys[i]->text, item);
        } else {
            value_push(arena, value, item);
        }
    }
    return value;
}

static const char *string_literal(Arena *arena, const char *text)
{
    Buffer quoted = {.arena = arena};
    buffer_putc(&quoted, '\'');
    for (; *text != '\0'; text++) {
        buffer_puts(&quoted, *text == '\'' ? "'" : "");
        buffer_putc(&quoted, *text);
    }
    buffer_putc(&quoted, '\'');
    return buffer_text(&quoted);
}

const char *json_literal_of_node(Arena *arena, const Node *node, JsonStyle style)
{
    return string_literal(arena, value_to_json(arena, value_of_node(arena, node), style));
}

const char *expression_of_node(Arena *arena, const Node *node)
{
    if (node_is_collection(node)) {
        return arena_printf(arena, "fromJSON(%s)", json_literal_of_node(arena, node, JSON_COMPACT));
    }
    return node->kind == NODE_STRING
               ? string_literal(arena, node->text)
               : value_to_json(arena, value_of_node(arena, node), JSON_COMPACT);
}

const char *expression_of_condition(Arena *arena, const char *text)
{
    char *line = text_trim(arena, text);
    for (char *at = strchr(line, '\n'); at != NULL; at = strchr(at, '\n')) {
        *at = ' ';
    }
    if (text_starts_with(line, "${{") && text_ends_with(line, "}}") &&
        strstr(line + 1, "${{") == NULL) {
        line[strlen(line) - strlen("}}")] = '\0';
        return text_trim(arena, line + strlen("${{"));
    }
    return line;
}
