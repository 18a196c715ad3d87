/* YAML as GitHub types it (the 1.2 core schema), as a tree that remembers where each node stands.
 */
#ifndef CIPLAN_YAML_YAML_H
#define CIPLAN_YAML_YAML_H

#include "ciplan/base/input.h"
#include "ciplan/base/text.h"

enum {
    YAML_MAX_DEPTH = 50,
    /* What all the aliases of a file may stand for. */
    YAML_MAX_ALIASED_NODES = 100000,
    YAML_MAX_ALIASED_BYTES = 10 * 1024 * 1024
};

typedef enum { NODE_NULL, NODE_BOOL, NODE_NUMBER, NODE_STRING, NODE_LIST, NODE_MAP } NodeKind;

typedef enum {
    STYLE_PLAIN,
    STYLE_SINGLE_QUOTED,
    STYLE_DOUBLE_QUOTED,
    STYLE_BLOCK, /* a | or > scalar, or an indented list or map */
    STYLE_FLOW   /* [...] or {...} */
} NodeStyle;

typedef struct Node Node;
struct Node {
    NodeKind kind;
    NodeStyle style;
    const char *text; /* a scalar's content, whatever its kind: "3.10" for the number 3.1 */
    double number;
    bool boolean;
    /* An alias is a copy of the node it names, sharing its children, with its own place and span.
     */
    bool is_alias;
    const Node **keys;  /* of a map */
    const Node **items; /* a list's items or a map's values */
    size_t count;
    Place place;
    /* Byte offsets into the Source's text: the node without its anchor or tag. A block collection
     * ends where its last scalar does, and a | or > scalar at its last visible character; an empty
     * value has start == end, just after its colon. */
    size_t start, end;
    const char *anchor; /* the name that this node defines, or NULL */
};

/* The one document of `source`; an empty file is a null node. NULL after errors. */
const Node *yaml_read(Arena *arena, const Source *source, Diagnostics *diags);
/* The same, but errors that leave the shape clear, such as a repeated key, still give a tree, in
 * which the caller can look for further errors. */
const Node *yaml_read_despite_errors(Arena *arena, const Source *source, Diagnostics *diags);

/* Keys ignore case, as GitHub's do. NULL if `map` is NULL, is no map or lacks the key. */
const Node *node_get(const Node *map, const char *key);
const Node *node_get_key(const Node *map, const char *key);
bool node_is_scalar(const Node *node);
/* For messages: "a list", "the number 3", "nothing"... */
const char *node_describe(Arena *arena, const Node *node);
/* Equal in content, whatever the style, place or order of keys. NULL equals NULL. */
bool node_equal(const Node *a, const Node *b);
/* Whether any value in it holds `text`, in any case. `node` may be NULL. */
bool node_holds_text(const Node *node, const char *text);
/* Keys that differ only in case hash alike. */
uint64_t key_hash(const char *key);
/* Equal nodes hash alike. */
uint64_t node_hash(const Node *node);

/* Most keys differ in their first letter, in more than the bit that holds its case. */
static inline bool key_equal(const char *a, const char *b)
{
    return ((*a ^ *b) & ~0x20) == 0 && text_equal_nocase(a, b);
}

#endif
