/* Edits to the text of a YAML file that touch only the lines they must. Comments, quoting,
 * indentation, flow or block style, line ends and the encoding are kept.
 *
 * Each function gives a new Source and leaves the old one alone; NULL after an error. A NULL
 * `source` gives NULL, so that edits can be chained. Every result is read back and compared with
 * the tree that was meant. An edit changes one place only: an alias on the path, or one whose
 * anchor is changed or removed, is first written out in full. */
#ifndef CIPLAN_EDIT_PATCH_H
#define CIPLAN_EDIT_PATCH_H

#include "ciplan/base/text.h"
#include "ciplan/yaml/yaml.h"

/* Keys from the document's root; an item of a list is named by its index, from 0. */
typedef Strings KeyPath;

KeyPath key_path_of(Arena *arena, const char *const *keys, size_t count);
/* KEY_PATH(arena, "jobs", job->id, "timeout-minutes") */
#define KEY_PATH(arena, ...)                                                                       \
    key_path_of((arena), (const char *const[]){__VA_ARGS__},                                       \
                COUNT_OF(((const char *const[]){__VA_ARGS__})))
/* A copy with one more key. */
KeyPath key_path_child(Arena *arena, KeyPath path, const char *key);
/* Dotted, with quotes round a key that needs them. */
const char *key_path_text(Arena *arena, KeyPath path);
/* NULL if nothing is there. */
const Node *key_path_find(const Node *root, KeyPath path);

/* `yaml` is the value as it should stand in the file: `30`, `[a, b]`, `${{ x }}`, or several lines
 * of block YAML that start at column 0. Missing mappings are made. A new key goes where it
 * usually stands, else before `jobs`, `steps` or `matrix`, else last. `on: push`, `on: [push]` and
 * `concurrency: NAME` become their long forms when the path leads into them. A plain string takes
 * the old value's quotes. */
const Source *patch_set(Arena *arena, const Source *source, KeyPath path, const char *yaml,
                        Diagnostics *diags);
const Source *patch_set_node(Arena *arena, const Source *source, KeyPath path, const Node *value,
                             Diagnostics *diags);
/* Removes a key or a list item, and any mapping or list that this leaves empty. */
const Source *patch_unset(Arena *arena, const Source *source, KeyPath path, Diagnostics *diags);

#define PATCH_LAST SIZE_MAX
/* Adds an item to the list at `path`, before item `index` or at PATCH_LAST. A missing list is made,
 * and a scalar becomes a list of one first. */
const Source *patch_insert(Arena *arena, const Source *source, KeyPath path, size_t index,
                           const char *yaml, Diagnostics *diags);

/* These four say nothing when they fail, and what their paths lead through must exist. */
/* Adds the last key of `path` to its mapping, before entry `index`. */
const Source *patch_insert_key(Arena *arena, const Source *source, KeyPath path, size_t index,
                               const char *yaml);
/* Copies an entry, with its comments and layout, into the collection at `to`, before entry `index`
 * or at PATCH_LAST. `name` is its key there, and NULL in a list. */
const Source *patch_copy(Arena *arena, const Source *source, KeyPath from, KeyPath to, size_t index,
                         const char *name);
/* patch_unset, which also takes the comments that stand right above the entry. */
const Source *patch_cut(Arena *arena, const Source *source, KeyPath path);
/* Replaces the first `part` of a string, whose line breaks stay where they are. */
const Source *patch_replace_text(Arena *arena, const Source *source, KeyPath path, const char *part,
                                 const char *replacement);

/* Replaces the bytes from `start` to `end` of the text. Nothing is checked. */
const Source *patch_span(Arena *arena, const Source *source, size_t start, size_t end,
                         const char *text);

/* YAML that reads back as this string, in flow or block context; quoted only if it must be. */
const char *yaml_of_string(Arena *arena, const char *text);
/* YAML on one line that reads back as this node. */
const char *yaml_of_node(Arena *arena, const Node *node);

#endif
