/* Every edit comes down to inserting, replacing or removing one entry of one collection. After each
 * such move the text is read again, and must give the tree that the move was meant to make. */
#include "ciplan/edit/patch.h"

#include "ciplan/edit/comments.h"
#include "ciplan/edit/splice.h"
#include "ciplan/edit/tree.h"

#include <string.h>

/* Longer collections are rewritten whole, as each move reads the file again. */
enum { MOST_ENTRIES_MERGED = 256 };

typedef struct {
    YamlDocument document;
    Diagnostics *diags;
} Patcher;

const Source *patch_span(Arena *arena, const Source *source, size_t start, size_t end,
                         const char *text)
{
    if (source == NULL) {
        return NULL;
    }
    Buffer edited = {.arena = arena};
    buffer_append(&edited, source->text, start);
    buffer_puts(&edited, text);
    buffer_append(&edited, source->text + end, source->length - end);
    Source *result = arena_copy(arena, source, 1, sizeof *source);
    result->text = buffer_text(&edited);
    result->length = edited.length;
    return result;
}

static bool patcher_open(Patcher *patcher, Arena *arena, const Source *source, Diagnostics *diags)
{
    const Node *root = source != NULL ? yaml_read(arena, source, diags) : NULL;
    if (root == NULL) {
        return false;
    }
    *patcher = (Patcher){{arena, source, root, yaml_layout_of(source, root)}, diags};
    return (root->kind == NODE_MAP && root->count > 0) ||
           diag_error(diags, (Place){.file = source->path}, "bad-edit",
                      "the file holds no keys to edit");
}

static const Node *find(const Patcher *patcher, KeyPath path)
{
    return key_path_find(patcher->document.root, path);
}

static KeyPath parent_of(KeyPath path)
{
    return key_path_prefix(path, path.count - 1);
}

static const char *shown(const Patcher *patcher, KeyPath path)
{
    return key_path_text(patcher->document.arena, path);
}

/* Takes `edited` as the document, if it reads as `meant`. */
static bool adopt(Patcher *patcher, const Source *edited, const Node *meant, Place place)
{
    YamlDocument *document = &patcher->document;
    const Node *root = yaml_read(document->arena, edited, NULL);
    if (root == NULL || !node_equal(root, meant)) {
        return diag_error(patcher->diags, place, "bad-edit",
                          "this cannot be edited in place without changing what stands around it; "
                          "edit the file instead");
    }
    document->source = edited;
    document->root = root;
    return true;
}

static void collect_anchors(Arena *arena, const Node *node, Strings *anchors)
{
    if (node->anchor != NULL && !node->is_alias) {
        PUSH(arena, *anchors, node->anchor);
    }
    for (size_t i = 0; !node->is_alias && node_is_collection(node) && i < node->count; i++) {
        collect_anchors(arena, node->items[i], anchors);
    }
}

/* The collection that holds the first alias of one of `anchors`, or NULL. */
static const Node *find_alias(const YamlDocument *document, const Node *node,
                              const Strings *anchors, size_t *index)
{
    for (size_t i = 0; node_is_collection(node) && i < node->count; i++) {
        const Node *child = node->items[i];
        if (!child->is_alias) {
            const Node *holder = find_alias(document, child, anchors, index);
            if (holder != NULL) {
                return holder;
            }
        } else if (strings_contain(anchors, arena_strndup(document->arena,
                                                          document->source->text + child->start + 1,
                                                          child->end - child->start - 1))) {
            *index = i;
            return node;
        }
    }
    return NULL;
}

static bool write_out_alias(Patcher *patcher, const Node *holder, size_t index)
{
    Node copy = *holder->items[index];
    copy.is_alias = false;
    return adopt(patcher, splice_replace(&patcher->document, holder, index, &copy),
                 patcher->document.root, copy.place);
}

/* Writes out the aliases through which a change to the collection at `path` would spread, or that
 * would lose their anchor with its entry `doomed` (or NO_ENTRY). */
static bool isolate(Patcher *patcher, KeyPath path, size_t doomed)
{
    Arena *arena = patcher->document.arena;
    Strings anchors = {0};
    for (size_t depth = 1; depth <= path.count; depth++) {
        const Node *holder = find(patcher, key_path_prefix(path, depth - 1));
        size_t index = node_index(holder, path.items[depth - 1]);
        const Node *node = holder->items[index];
        if (node->is_alias) {
            if (!write_out_alias(patcher, holder, index)) {
                return false;
            }
        } else if (node->anchor != NULL) {
            PUSH(arena, anchors, node->anchor);
        }
    }
    if (doomed != NO_ENTRY) {
        collect_anchors(arena, find(patcher, path)->items[doomed], &anchors);
    }
    while (anchors.count > 0) {
        size_t index = 0;
        const Node *holder =
            find_alias(&patcher->document, patcher->document.root, &anchors, &index);
        if (holder == NULL) {
            break;
        }
        if (!write_out_alias(patcher, holder, index)) {
            return false;
        }
    }
    return true;
}

static bool adopt_collection(Patcher *patcher, const Source *edited, KeyPath path,
                             const Node *meant)
{
    YamlDocument *document = &patcher->document;
    return adopt(patcher, edited, tree_with(document->arena, document->root, path, meant),
                 meant->place);
}

/* `value` in the style of the node that it replaces or stands beside. */
static const Node *styled_like(Arena *arena, const Node *value, const Node *model)
{
    bool is_quoted = model->style == STYLE_SINGLE_QUOTED || model->style == STYLE_DOUBLE_QUOTED;
    bool takes_quotes = value->kind == NODE_STRING && value->style == STYLE_PLAIN && is_quoted;
    if (!takes_quotes && !(node_is_collection(value) && value->kind == model->kind)) {
        return value;
    }
    Node *styled = arena_copy(arena, value, 1, sizeof *value);
    styled->style = model->style;
    return styled;
}

static bool replace(Patcher *patcher, KeyPath path, const Node *value)
{
    YamlDocument *document = &patcher->document;
    KeyPath parent = parent_of(path);
    size_t index = node_index(find(patcher, parent), key_path_last(path));
    if (!isolate(patcher, parent, index)) {
        return false;
    }
    const Node *collection = find(patcher, parent);
    return adopt_collection(patcher, splice_replace(document, collection, index, value), parent,
                            node_with_replaced(document->arena, collection, index, value));
}

static bool insert(Patcher *patcher, KeyPath path, size_t index, const Node *key, const Node *value)
{
    YamlDocument *document = &patcher->document;
    Arena *arena = document->arena;
    const Node *collection = find(patcher, path);
    if (collection->count == 0) {
        return replace(patcher, path, node_with_inserted(arena, collection, 0, key, value));
    }
    if (key == NULL) {
        value = styled_like(arena, value, collection->items[index > 0 ? index - 1 : 0]);
    }
    /* A block scalar that ends a file without a last line break gains one when a line follows. */
    const Source *source = document->source;
    if (index == collection->count && collection->style == STYLE_BLOCK &&
        strpbrk(source->text + collection->end - 1, "\r\n") == NULL) {
        source =
            patch_span(arena, source, source->length, source->length, document->layout.line_end);
        if (!patcher_open(patcher, arena, source, patcher->diags)) {
            return false;
        }
    }
    if (!isolate(patcher, path, NO_ENTRY)) {
        return false;
    }
    collection = find(patcher, path);
    return adopt_collection(patcher, splice_insert(document, collection, index, key, value), path,
                            node_with_inserted(arena, collection, index, key, value));
}

static bool remove_entry(Patcher *patcher, KeyPath path, size_t index)
{
    YamlDocument *document = &patcher->document;
    if (!isolate(patcher, path, index)) {
        return false;
    }
    const Node *collection = find(patcher, path);
    return adopt_collection(patcher, splice_remove(document, collection, index), path,
                            node_with_removed(document->arena, collection, index));
}

/* Where `old` has entry `index` of `wanted`, from `index` on; or NO_ENTRY. */
static size_t find_same_entry(const Node *old, const Node *wanted, size_t index)
{
    for (size_t i = index; i < old->count; i++) {
        if (old->kind == NODE_MAP ? text_equal(old->keys[i]->text, wanted->keys[index]->text)
                                  : node_equal(old->items[i], wanted->items[index])) {
            return i;
        }
    }
    return NO_ENTRY;
}

static bool assign(Patcher *patcher, KeyPath path, const Node *value);

/* Makes one collection into another of its kind, leaving alone the entries that they share. */
static bool merge(Patcher *patcher, KeyPath path, const Node *wanted)
{
    Arena *arena = patcher->document.arena;
    bool is_map = wanted->kind == NODE_MAP;
    bool ok = true;
    for (size_t i = 0; ok && i < wanted->count; i++) {
        const Node *key = is_map ? wanted->keys[i] : NULL;
        size_t same = find_same_entry(find(patcher, path), wanted, i);
        if (same == NO_ENTRY) {
            ok = insert(patcher, path, i, key, wanted->items[i]);
            continue;
        }
        for (; ok && same > i; same--) {
            ok = remove_entry(patcher, path, i);
        }
        ok = ok &&
             (!is_map || assign(patcher, key_path_child(arena, path, key->text), wanted->items[i]));
    }
    while (ok && find(patcher, path)->count > wanted->count) {
        ok = remove_entry(patcher, path, wanted->count);
    }
    return ok;
}

static bool can_merge(const Node *old, const Node *value)
{
    if (!node_is_collection(old) || old->kind != value->kind || old->is_alias || old->count == 0 ||
        value->count == 0 || old->count + value->count > MOST_ENTRIES_MERGED) {
        return false;
    }
    /* A key that only changes its case would stand twice for a moment. */
    for (size_t i = 0; old->kind == NODE_MAP && i < value->count; i++) {
        const Node *key = node_get_key(old, value->keys[i]->text);
        if (key != NULL && !text_equal(key->text, value->keys[i]->text)) {
            return false;
        }
    }
    return true;
}

/* Something is at `path` already. */
static bool assign(Patcher *patcher, KeyPath path, const Node *value)
{
    const Node *old = find(patcher, path);
    if (can_merge(old, value)) {
        return merge(patcher, path, value);
    }
    return node_equal(old, value) ||
           replace(patcher, path, styled_like(patcher->document.arena, value, old));
}

/* The mapping that a short form stands for, or NULL. */
static const Node *long_form(Arena *arena, KeyPath path, const Node *node)
{
    const Node *map = node_of_kind(arena, NODE_MAP, STYLE_BLOCK);
    if (node->kind == NODE_NULL) {
        return map;
    }
    if (node->kind == NODE_STRING && text_equal_nocase(key_path_last(path), "concurrency")) {
        return node_with_inserted(arena, map, 0, node_of_string(arena, "group"), node);
    }
    if (path.count != 1 || !text_equal_nocase(path.items[0], "on") || node->kind == NODE_MAP) {
        return NULL;
    }
    const Node *nothing = node_of_kind(arena, NODE_NULL, STYLE_PLAIN);
    for (size_t i = 0; i < (node->kind == NODE_LIST ? node->count : 1); i++) {
        const Node *event = node->kind == NODE_LIST ? node->items[i] : node;
        map = node_with_inserted(arena, map, i, event, nothing);
    }
    return map;
}

/* Where people put it: after the key that it usually follows, else before the long part. */
static size_t place_for_key(const Node *map, KeyPath path, const char *key)
{
    /* For each key of a job, the first row that applies; NULL stands for the job's start. */
    static const char *const follows[][2] = {{"needs", "name"}, {"needs", NULL},
                                             {"if", "needs"},   {"if", "name"},
                                             {"if", NULL},      {"timeout-minutes", "runs-on"}};
    bool is_step = path.count == 4 && key_equal(path.items[2], "steps");
    if (is_step && key_equal(key, "if")) {
        return 1;
    }
    bool is_job = path.count == 2 && key_equal(path.items[0], "jobs");
    for (size_t i = 0; is_job && i < COUNT_OF(follows); i++) {
        const char *earlier = follows[i][1];
        if (key_equal(key, follows[i][0]) && (earlier == NULL || node_get(map, earlier) != NULL)) {
            return earlier != NULL ? node_index(map, earlier) + 1 : 0;
        }
    }
    const char *long_part = path.count == 0 ? "jobs" : is_job ? "steps" : "matrix";
    size_t index = path.count == 1 ? NO_ENTRY : node_index(map, long_part);
    return index != NO_ENTRY ? index : map->count;
}

static bool set(Patcher *patcher, KeyPath path, const Node *value)
{
    Arena *arena = patcher->document.arena;
    KeyPath parent_path = parent_of(path);
    const char *name = key_path_last(path);
    const Node *key = node_of_string(arena, name);
    const Node *parent = find(patcher, parent_path);
    /* `on.push` finds a word of `on: [push]`, which can hold nothing until `on` is a mapping. */
    bool is_event_word = path.count == 3 && text_equal_nocase(path.items[0], "on") &&
                         parent != NULL && parent->kind == NODE_STRING;
    if (parent == NULL || is_event_word) {
        const Node *map = node_of_kind(arena, NODE_MAP, STYLE_BLOCK);
        return set(patcher, parent_path, node_with_inserted(arena, map, 0, key, value));
    }
    const Node *longer = long_form(arena, parent_path, parent);
    if (longer != NULL) {
        const Source *short_form = patcher->document.source;
        return replace(patcher, parent_path,
                       tree_with(arena, longer, KEY_PATH(arena, name), value)) &&
               patcher_open(patcher, arena,
                            comments_restore(arena, short_form, patcher->document.source),
                            patcher->diags);
    }
    if (node_index(parent, name) != NO_ENTRY) {
        return assign(patcher, path, value);
    }
    if (parent->kind == NODE_MAP) {
        return insert(patcher, parent_path, place_for_key(parent, parent_path, name), key, value);
    }
    if (parent->kind == NODE_LIST) {
        return diag_error(patcher->diags, parent->place, "bad-edit",
                          "%s is a list of %zu, numbered from 0, and has no item \"%s\"",
                          shown(patcher, parent_path), parent->count, name);
    }
    return diag_error(patcher->diags, parent->place, "bad-edit",
                      "%s is a single value, so it cannot hold the key \"%s\"",
                      shown(patcher, parent_path), name);
}

static const Node *read_value(Arena *arena, const char *yaml, Diagnostics *diags)
{
    return yaml_read(arena, source_of_text(arena, "the new value", yaml), diags);
}

const Source *patch_set_node(Arena *arena, const Source *source, KeyPath path, const Node *value,
                             Diagnostics *diags)
{
    Patcher patcher;
    bool done = patcher_open(&patcher, arena, source, diags) && set(&patcher, path, value);
    return done ? patcher.document.source : NULL;
}

const Source *patch_set(Arena *arena, const Source *source, KeyPath path, const char *yaml,
                        Diagnostics *diags)
{
    const Node *value = read_value(arena, yaml, diags);
    return value != NULL ? patch_set_node(arena, source, path, value, diags) : NULL;
}

static bool unset(Patcher *patcher, KeyPath path)
{
    Arena *arena = patcher->document.arena;
    KeyPath parent_path = parent_of(path);
    const Node *parent = find(patcher, parent_path);
    if (parent->count > 1) {
        return remove_entry(patcher, parent_path, node_index(parent, key_path_last(path)));
    }
    if (path.count == 1) {
        return diag_error(patcher->diags, parent->place, "bad-edit",
                          "nothing would be left of the file");
    }
    /* Two things mean something even when empty: an event, and a set of permissions. */
    if (path.count == 3 && text_equal_nocase(path.items[0], "on") && parent->kind == NODE_MAP) {
        return replace(patcher, parent_path, node_of_kind(arena, NODE_NULL, STYLE_PLAIN));
    }
    if (text_equal_nocase(key_path_last(parent_path), "permissions")) {
        return replace(patcher, parent_path, node_of_kind(arena, NODE_MAP, STYLE_FLOW));
    }
    return unset(patcher, parent_path);
}

const Source *patch_unset(Arena *arena, const Source *source, KeyPath path, Diagnostics *diags)
{
    Patcher patcher;
    if (!patcher_open(&patcher, arena, source, diags)) {
        return NULL;
    }
    if (find(&patcher, path) == NULL) {
        diag_error(diags, (Place){.file = source->path}, "bad-edit", "there is no %s to remove",
                   shown(&patcher, path));
        return NULL;
    }
    return unset(&patcher, path) ? patcher.document.source : NULL;
}

static bool add_item(Patcher *patcher, KeyPath path, size_t index, const Node *item)
{
    Arena *arena = patcher->document.arena;
    const Node *old = find(patcher, path);
    if (old != NULL && old->kind == NODE_LIST) {
        return insert(patcher, path, index < old->count ? index : old->count, NULL, item);
    }
    if (old != NULL && old->kind == NODE_MAP) {
        return diag_error(patcher->diags, old->place, "bad-edit", "%s is a mapping, not a list",
                          shown(patcher, path));
    }
    const Node *list =
        node_of_kind(arena, NODE_LIST, node_is_collection(item) ? STYLE_BLOCK : STYLE_FLOW);
    if (old != NULL && old->kind != NODE_NULL) {
        list = node_with_inserted(arena, list, 0, NULL, old);
    }
    return set(patcher, path,
               node_with_inserted(arena, list, index > 0 ? list->count : 0, NULL, item));
}

const Source *patch_insert(Arena *arena, const Source *source, KeyPath path, size_t index,
                           const char *yaml, Diagnostics *diags)
{
    Patcher patcher;
    if (!patcher_open(&patcher, arena, source, diags)) {
        return NULL;
    }
    const Node *item = read_value(arena, yaml, diags);
    return item != NULL && add_item(&patcher, path, index, item) ? patcher.document.source : NULL;
}

const Source *patch_insert_key(Arena *arena, const Source *source, KeyPath path, size_t index,
                               const char *yaml)
{
    Patcher patcher;
    const Node *value = read_value(arena, yaml, NULL);
    bool done =
        value != NULL && patcher_open(&patcher, arena, source, NULL) &&
        insert(&patcher, parent_of(path), index, node_of_string(arena, key_path_last(path)), value);
    return done ? patcher.document.source : NULL;
}

const Source *patch_copy(Arena *arena, const Source *source, KeyPath from, KeyPath to, size_t index,
                         const char *name)
{
    Patcher patcher;
    if (!patcher_open(&patcher, arena, source, NULL) || !isolate(&patcher, to, NO_ENTRY)) {
        return NULL;
    }
    const Node *holder = find(&patcher, parent_of(from));
    const Node *value = find(&patcher, from);
    const Node *collection = find(&patcher, to);
    const Node *key = name != NULL ? node_of_string(arena, name) : NULL;
    index = index < collection->count ? index : collection->count;
    /* An anchor must not stand twice, so such an entry is written anew. */
    Strings anchors = {0};
    collect_anchors(arena, value, &anchors);
    const Source *copied =
        anchors.count > 0 || collection->count == 0
            ? NULL
            : splice_copy(&patcher.document, holder, node_index(holder, key_path_last(from)),
                          collection, index, key);
    bool done = (copied != NULL &&
                 adopt_collection(&patcher, copied, to,
                                  node_with_inserted(arena, collection, index, key, value))) ||
                insert(&patcher, to, index, key, value);
    return done ? patcher.document.source : NULL;
}

const Source *patch_cut(Arena *arena, const Source *source, KeyPath path)
{
    Patcher patcher;
    if (!patcher_open(&patcher, arena, source, NULL) ||
        !isolate(&patcher, parent_of(path), NO_ENTRY)) {
        return NULL;
    }
    const Node *holder = find(&patcher, parent_of(path));
    size_t index = node_index(holder, key_path_last(path));
    /* What looks like a comment may end a script, and then it stays. */
    adopt(&patcher, splice_remove_comments(&patcher.document, holder, index), patcher.document.root,
          NOWHERE);
    return unset(&patcher, path) ? patcher.document.source : NULL;
}

/* NULL unless `text` holds `part`. */
static const char *with_part_replaced(Arena *arena, const char *text, const char *part,
                                      const char *replacement)
{
    const char *at = strstr(text, part);
    return at == NULL ? NULL
                      : arena_printf(arena, "%.*s%s%s", (int)(at - text), text, replacement,
                                     at + strlen(part));
}

const Source *patch_replace_text(Arena *arena, const Source *source, KeyPath path, const char *part,
                                 const char *replacement)
{
    Patcher patcher;
    if (!patcher_open(&patcher, arena, source, NULL) ||
        !isolate(&patcher, parent_of(path), NO_ENTRY)) {
        return NULL;
    }
    source = patcher.document.source;
    const Node *old = find(&patcher, path);
    const char *text = with_part_replaced(arena, old->text, part, replacement);
    if (text == NULL) {
        return NULL;
    }
    Node *wanted = node_of_string(arena, text);
    wanted->style = old->style;
    const char *written = with_part_replaced(
        arena, arena_strndup(arena, source->text + old->start, old->end - old->start), part,
        replacement);
    bool done =
        (written != NULL &&
         adopt_collection(&patcher, patch_span(arena, source, old->start, old->end, written), path,
                          wanted)) ||
        replace(&patcher, path, wanted);
    return done ? patcher.document.source : NULL;
}
