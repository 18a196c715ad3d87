/* Edited copies of YAML trees. They share what is unchanged, and their new nodes have no place. */
#ifndef CIPLAN_EDIT_TREE_H
#define CIPLAN_EDIT_TREE_H

#include "ciplan/edit/patch.h"

bool node_is_collection(const Node *node);
/* A plain string. */
Node *node_of_string(Arena *arena, const char *text);
/* A flow list of plain strings. */
Node *node_of_strings(Arena *arena, const Strings *texts);
/* An empty list or map. */
Node *node_of_kind(Arena *arena, NodeKind kind, NodeStyle style);

#define NO_ENTRY SIZE_MAX
/* The index that `key` names in a map or list, or NO_ENTRY. An item of a list goes by its index or,
 * if it is a string, by its text. */
size_t node_index(const Node *collection, const char *key);

/* `key` is NULL in a list. */
Node *node_with_inserted(Arena *arena, const Node *collection, size_t index, const Node *key,
                         const Node *value);
Node *node_with_replaced(Arena *arena, const Node *collection, size_t index, const Node *value);
Node *node_with_removed(Arena *arena, const Node *collection, size_t index);
/* With `value` at `path`, or without what is there if `value` is NULL. All of the path but its last
 * key must exist. */
const Node *tree_with(Arena *arena, const Node *root, KeyPath path, const Node *value);

/* The first `count` keys, sharing the memory of `path`. */
KeyPath key_path_prefix(KeyPath path, size_t count);
const char *key_path_last(KeyPath path);
KeyPath key_path_item(Arena *arena, KeyPath list, size_t index);
/* Reads a dotted path up to an `=` or the end, and gives what is left; NULL if it is malformed. */
const char *key_path_parse(Arena *arena, const char *text, KeyPath *path);

#endif
