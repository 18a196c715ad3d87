/* Nodes as YAML text, in the styles that they were written in. */
#ifndef CIPLAN_EDIT_EMIT_H
#define CIPLAN_EDIT_EMIT_H

#include "ciplan/base/text.h"
#include "ciplan/yaml/yaml.h"

/* The habits of a file, which new text follows. */
typedef struct {
    const char *line_end;
    size_t map_indent, list_indent; /* from a key to the keys or dashes under it */
} YamlLayout;

/* A value in block context. */
typedef struct {
    const char *head; /* what stands on its key's line; may be "" */
    const char *body; /* further lines, each with a line end before it; may be "" */
} Emitted;

/* `column` is that of the key or dash that the value belongs to, from 0. */
Emitted emit_value(Arena *arena, const YamlLayout *layout, const Node *value, size_t column);
/* "key: value", or "- value" where `key` is NULL, to stand at `column`. No line end follows. */
const char *emit_entry(Arena *arena, const YamlLayout *layout, const Node *key, const Node *value,
                       size_t column);
/* A whole file that holds this mapping. */
const char *emit_document(Arena *arena, const Node *root);

#endif
