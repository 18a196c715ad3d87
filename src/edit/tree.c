#include "ciplan/edit/tree.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

bool node_is_collection(const Node *node)
{
    return node != NULL && (node->kind == NODE_LIST || node->kind == NODE_MAP);
}

Node *node_of_kind(Arena *arena, NodeKind kind, NodeStyle style)
{
    Node *node = NEW(arena, Node);
    *node = (Node){.kind = kind, .style = style, .text = ""};
    return node;
}

Node *node_of_string(Arena *arena, const char *text)
{
    Node *node = node_of_kind(arena, NODE_STRING, STYLE_PLAIN);
    node->text = text;
    return node;
}

Node *node_of_strings(Arena *arena, const Strings *texts)
{
    Node *list = node_of_kind(arena, NODE_LIST, STYLE_FLOW);
    list->items = NEW_ARRAY(arena, const Node *, texts->count);
    EACH (text, *texts) {
        list->items[list->count++] = node_of_string(arena, *text);
    }
    return list;
}

size_t node_index(const Node *collection, const char *key)
{
    if (!node_is_collection(collection)) {
        return NO_ENTRY;
    }
    bool is_list = collection->kind == NODE_LIST;
    if (is_list && key[0] != '\0' && key[strspn(key, "0123456789")] == '\0') {
        size_t index = strtoul(key, NULL, 10);
        return index < collection->count ? index : NO_ENTRY;
    }
    for (size_t i = 0; i < collection->count; i++) {
        const Node *name = is_list ? collection->items[i] : collection->keys[i];
        if (!node_is_collection(name) && text_equal_nocase(name->text, key)) {
            return i;
        }
    }
    return NO_ENTRY;
}

/* `nodes` with `dropped` of them, from `index` on, giving way to `added` if there is one. */
static const Node **spliced(Arena *arena, const Node *const *nodes, size_t count, size_t index,
                            size_t dropped, const Node *added)
{
    const Node **copy = NEW_ARRAY(arena, const Node *, count + 1);
    size_t length = 0;
    for (size_t i = 0; i <= count; i++) {
        if (i == index && added != NULL) {
            copy[length++] = added;
        }
        if (i < count && (i < index || i >= index + dropped)) {
            copy[length++] = nodes[i];
        }
    }
    return copy;
}

static Node *with_entry(Arena *arena, const Node *collection, size_t index, size_t dropped,
                        const Node *key, const Node *value)
{
    Node *copy = arena_copy(arena, collection, 1, sizeof *collection);
    copy->items = spliced(arena, collection->items, collection->count, index, dropped, value);
    if (collection->kind == NODE_MAP) {
        copy->keys = spliced(arena, collection->keys, collection->count, index, dropped, key);
    }
    copy->count = collection->count - dropped + (value != NULL);
    return copy;
}

Node *node_with_inserted(Arena *arena, const Node *collection, size_t index, const Node *key,
                         const Node *value)
{
    return with_entry(arena, collection, index, 0, key, value);
}

Node *node_with_replaced(Arena *arena, const Node *collection, size_t index, const Node *value)
{
    const Node *key = collection->kind == NODE_MAP ? collection->keys[index] : NULL;
    return with_entry(arena, collection, index, 1, key, value);
}

Node *node_with_removed(Arena *arena, const Node *collection, size_t index)
{
    return with_entry(arena, collection, index, 1, NULL, NULL);
}

const Node *tree_with(Arena *arena, const Node *root, KeyPath path, const Node *value)
{
    if (path.count == 0) {
        return value;
    }
    assert(node_is_collection(root));
    size_t index = node_index(root, path.items[0]);
    if (index == NO_ENTRY) {
        const Node *key = node_of_string(arena, path.items[0]);
        return value != NULL ? node_with_inserted(arena, root, root->count, key, value) : root;
    }
    KeyPath rest = {.items = path.items + 1, .count = path.count - 1};
    const Node *child = tree_with(arena, root->items[index], rest, value);
    return child != NULL ? node_with_replaced(arena, root, index, child)
                         : node_with_removed(arena, root, index);
}

KeyPath key_path_of(Arena *arena, const char *const *keys, size_t count)
{
    KeyPath path = {0};
    for (size_t i = 0; i < count; i++) {
        PUSH(arena, path, keys[i]);
    }
    return path;
}

KeyPath key_path_child(Arena *arena, KeyPath path, const char *key)
{
    KeyPath child = key_path_of(arena, path.items, path.count);
    PUSH(arena, child, key);
    return child;
}

KeyPath key_path_item(Arena *arena, KeyPath list, size_t index)
{
    return key_path_child(arena, list, arena_printf(arena, "%zu", index));
}

KeyPath key_path_prefix(KeyPath path, size_t count)
{
    return (KeyPath){.items = path.items, .count = count};
}

const char *key_path_last(KeyPath path)
{
    return path.count > 0 ? path.items[path.count - 1] : "";
}

const char *key_path_text(Arena *arena, KeyPath path)
{
    Buffer text = {.arena = arena};
    EACH (key, path) {
        const char *quote = strpbrk(*key, ".=[: ") != NULL ? "\"" : "";
        buffer_printf(&text, "%s%s%s%s", key > path.items ? "." : "", quote, *key, quote);
    }
    return buffer_text(&text);
}

const Node *key_path_find(const Node *root, KeyPath path)
{
    EACH (key, path) {
        size_t index = node_index(root, *key);
        if (index == NO_ENTRY) {
            return NULL;
        }
        root = root->items[index];
    }
    return root;
}

/* key: a bare word, one in either kind of quotes, or an index in brackets */
static const char *read_key(Arena *arena, const char *text, KeyPath *path)
{
    bool is_enclosed = *text == '"' || *text == '\'' || *text == '[';
    const char closer[] = {(char)(*text == '[' ? ']' : *text), '\0'};
    const char *start = text + is_enclosed;
    size_t length = strcspn(start, is_enclosed ? closer : ".=[");
    if (length == 0 || (is_enclosed && start[length] == '\0')) {
        return NULL;
    }
    PUSH(arena, *path, arena_strndup(arena, start, length));
    return start + length + is_enclosed;
}

const char *key_path_parse(Arena *arena, const char *text, KeyPath *path)
{
    *path = (KeyPath){0};
    text = read_key(arena, text, path);
    while (text != NULL && (*text == '.' || *text == '[')) {
        text = read_key(arena, text + (*text == '.'), path);
    }
    return text != NULL && (*text == '=' || *text == '\0') ? text : NULL;
}
