/* The patcher's moves on the text of one collection. They know nothing of aliases, and check
 * nothing. */
#ifndef CIPLAN_EDIT_SPLICE_H
#define CIPLAN_EDIT_SPLICE_H

#include "ciplan/edit/emit.h"

typedef struct {
    Arena *arena;
    const Source *source;
    const Node *root;
    YamlLayout layout;
} YamlDocument;

YamlLayout yaml_layout_of(const Source *source, const Node *root);

/* `collection` is one of the document's, and not empty. `key` is NULL in a list. */
const Source *splice_insert(const YamlDocument *document, const Node *collection, size_t index,
                            const Node *key, const Node *value);
const Source *splice_replace(const YamlDocument *document, const Node *collection, size_t index,
                             const Node *value);
/* An entry as it is written: an item with the comments above it, a value under the new `key`. NULL
 * unless both collections are indented ones. */
const Source *splice_copy(const YamlDocument *document, const Node *from, size_t from_index,
                          const Node *to, size_t to_index, const Node *key);
/* Those that stand right above an entry. */
const Source *splice_remove_comments(const YamlDocument *document, const Node *collection,
                                     size_t index);
/* Another entry must be left. */
const Source *splice_remove(const YamlDocument *document, const Node *collection, size_t index);

#endif
