/* libyaml's events to a tree. Depth and the weight of aliases are checked as the events arrive, so
 * a file past a limit costs no more than one at it. */
#include "ciplan/yaml/internal.h"

#include "ciplan/base/map.h"
#include "ciplan/base/text.h"
#include "ciplan/base/utf8.h"

#include <string.h>
#include <yaml.h>

/* What a node stands for once its aliases are expanded. */
typedef struct {
    size_t nodes, bytes;
    int depth;
} Weight;

typedef struct {
    const Node *node; /* NULL until its last event is read */
    Weight weight;
} Anchor;

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    const Source *source;
    bool has_stand_ins;
    size_t faults;
    yaml_parser_t parser;
    yaml_event_t event;
    /* A mark counts characters. This is the last one that was turned into an offset, and where the
     * ASCII that follows it ends; marks mostly move forward. */
    size_t index, offset, ascii_end;
    Map anchors;
    Weight aliased;
    VEC(const Node *) open_items; /* the children of every unfinished collection */
} Reader;

static void move_to(Reader *reader, size_t index)
{
    const Source *source = reader->source;
    size_t skipped = index > reader->index ? reader->ascii_end - reader->offset : 0;
    const char *at = source->text + reader->offset + skipped;
    reader->index += skipped;
    for (; reader->index > index; reader->index--) {
        while ((*--at & 0xC0) == 0x80) {
        }
    }
    for (; reader->index < index && *at != '\0'; reader->index++) {
        utf8_next(&at);
    }
    enum { LOOK_AHEAD = 4096 };
    reader->offset = (size_t)(at - source->text);
    size_t left = source->length - reader->offset;
    reader->ascii_end = reader->offset + ascii_length(at, left < LOOK_AHEAD ? left : LOOK_AHEAD);
}

static size_t offset_of(Reader *reader, yaml_mark_t mark)
{
    if (mark.index < reader->index ||
        mark.index - reader->index > reader->ascii_end - reader->offset) {
        move_to(reader, mark.index);
    }
    return reader->offset + (mark.index - reader->index);
}

static Place place_of(const Reader *reader, yaml_mark_t mark)
{
    const Source *source = reader->source;
    return (Place){source->path, (int)mark.line + 1, (int)mark.column + 1, source->text};
}

PRINTF_LIKE(4, 5)
static void fault(Reader *reader, Place place, const char *code, const char *format, ...)
{
    enum { MOST_REPORTED = 100 };
    if (reader->faults++ >= MOST_REPORTED) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    diag_error(reader->diags, place, code, "%s", arena_vprintf(reader->arena, format, arguments));
    va_end(arguments);
}

static bool advance(Reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event)) {
        return true;
    }
    const char *problem = parser->problem != NULL ? parser->problem : "out of memory";
    if (parser->error == YAML_READER_ERROR) {
        diag_error(reader->diags, (Place){.file = reader->source->path}, "yaml-syntax",
                   "not valid YAML: %s, near byte %zu", problem, parser->problem_offset);
    } else if (!conflict_marker_report(reader->source, reader->diags)) {
        syntax_error_report(reader->diags, place_of(reader, parser->problem_mark), problem,
                            place_of(reader, parser->context_mark), parser->context);
    }
    return false;
}

/* Moves the node's start past its anchor and tag, and the blanks and comments after them. */
static void skip_properties(Node *node, const char *text, int count)
{
    const char *at = text + node->start;
    for (; count > 0; count--) {
        at += strcspn(at, *at == '&' ? " \t\r\n,]}" : " \t\r\n");
        for (at += strspn(at, " \t\r\n"); *at == '#'; at += strspn(at, " \t\r\n")) {
            at += strcspn(at, "\r\n");
        }
    }
    node->place = place_moved(node->place, text + node->start, at);
    node->start = (size_t)(at - text);
}

static size_t trim_end(const char *text, size_t end)
{
    while (end > 0 && (unsigned char)text[end - 1] <= ' ' &&
           strchr(" \t\r\n", text[end - 1]) != NULL) {
        end--;
    }
    return end;
}

static void apply_tag(Reader *reader, Node *node, const char *tag, Place place)
{
    static const char *const core[] = {"null", "bool", "int", "float", "seq", "map"};
    static const NodeKind kinds[] = {NODE_NULL,   NODE_BOOL, NODE_NUMBER,
                                     NODE_NUMBER, NODE_LIST, NODE_MAP};
    const char *prefix = "tag:yaml.org,2002:";
    if (!text_starts_with(tag, prefix)) {
        fault(reader, place, "yaml-tag",
              "YAML reads a leading ! as a tag; quote the value, or write ${{ !... }}");
        return;
    }
    const char *name = tag + strlen(prefix);
    if (node_is_scalar(node)) {
        if (text_equal(name, "str")) {
            return;
        }
        scalar_resolve(node);
    }
    for (size_t i = 0; i < COUNT_OF(core); i++) {
        if (text_equal(name, core[i]) && node->kind == kinds[i]) {
            return;
        }
    }
    fault(reader, place, "yaml-tag", "GitHub does not take the tag !!%s on this value", name);
}

static void read_scalar(Reader *reader, Node *node, Weight *weight)
{
    const yaml_event_t *event = &reader->event;
    const char *value = (const char *)event->data.scalar.value;
    size_t length = event->data.scalar.length;
    switch (event->data.scalar.style) {
    case YAML_PLAIN_SCALAR_STYLE:
        node->style = STYLE_PLAIN;
        break;
    case YAML_SINGLE_QUOTED_SCALAR_STYLE:
        node->style = STYLE_SINGLE_QUOTED;
        break;
    case YAML_DOUBLE_QUOTED_SCALAR_STYLE:
        node->style = STYLE_DOUBLE_QUOTED;
        break;
    default:
        node->style = STYLE_BLOCK;
    }
    bool escapes = node->style == STYLE_DOUBLE_QUOTED;
    node->kind = NODE_STRING;
    node->text = reader->has_stand_ins || (escapes && strcspn(value, "\x1a") < length)
                     ? stand_ins_take(reader->arena, value, length, escapes)
                     : arena_strndup(reader->arena, value, length);
    node->end = trim_end(reader->source->text, offset_of(reader, event->end_mark));
    if (node->style == STYLE_PLAIN && length == 0) {
        node->start = node->end;
    }
    if (node->style == STYLE_PLAIN && event->data.scalar.tag == NULL) {
        scalar_resolve(node);
    }
    weight->bytes = length;
}

/* In a plain scalar ` #` starts a comment, even between an expression's quotes. */
static void check_cut_by_comment(Reader *reader, const Node *key, const Node *value)
{
    const char *after = reader->source->text + value->end;
    if (value->kind != NODE_STRING || value->style != STYLE_PLAIN || value->is_alias ||
        *after == '\n' || after[strspn(after, " \t")] != '#' || strchr(value->text, '\'') == NULL) {
        return;
    }
    bool in_expression = key != NULL && text_equal(key->text, "if");
    bool in_string = false;
    for (const char *at = value->text; *at != '\0'; at++) {
        if (in_expression && *at == '\'') {
            in_string = !in_string;
        } else if (!in_string && (text_starts_with(at, "${{") || text_starts_with(at, "}}"))) {
            in_expression = *at == '$';
        }
    }
    if (in_string) {
        fault(reader, value->place, "comment-in-expression",
              "YAML reads \" #\" as the start of a comment, which leaves this expression "
              "unclosed; quote the whole value");
    }
}

/* The earlier key that this one repeats, or NULL. Only a large map is worth an index: `seen`. */
static const Node *earlier_key(Arena *arena, const Node *map, const Node *key, Index *seen)
{
    enum { SMALL_MAP = 16 };
    if (map->count < SMALL_MAP) {
        return node_get_key(map, key->text);
    }
    for (size_t i = seen->count; i < map->count; i++) {
        index_put(arena, seen, key_hash(map->keys[i]->text), (int)i);
    }
    int earlier = index_get(seen, key_hash(key->text));
    return earlier != NONE ? map->keys[earlier] : NULL;
}

/* Whether the map can take `key` after those that it has. */
static bool check_key(Reader *reader, const Node *map, const Node *key, Index *seen)
{
    if (!node_is_scalar(key)) {
        fault(reader, key->place, "yaml-key", "a key must be text, not %s%s",
              node_describe(reader->arena, key),
              key->kind == NODE_MAP ? "; is the $ of ${{ }} missing?" : "");
        return false;
    }
    if (key->style == STYLE_PLAIN && key->text[0] == '<' && text_equal(key->text, "<<")) {
        fault(reader, key->place, "merge-key",
              "GitHub takes anchors and aliases, but not the merge key <<; alias the whole "
              "value, or write the keys out");
        return false;
    }
    const Node *earlier = earlier_key(reader->arena, map, key, seen);
    if (earlier != NULL) {
        fault(reader, key->place, "duplicate-key",
              "\"%s\" is already defined on line %d (keys ignore case)", key->text,
              earlier->place.line);
    }
    return earlier == NULL;
}

/* Moves the open items from `first` on into the node. */
static void adopt_items(Reader *reader, Node *node, size_t first)
{
    size_t stride = node->kind == NODE_MAP ? 2 : 1;
    size_t count = (reader->open_items.count - first) / stride;
    node->items = NEW_ARRAY(reader->arena, const Node *, count);
    node->keys = stride == 2 ? NEW_ARRAY(reader->arena, const Node *, count) : NULL;
    Index seen = {0};
    for (size_t at = first; at < reader->open_items.count; at += stride) {
        const Node *key = stride == 2 ? reader->open_items.items[at] : NULL;
        const Node *item = reader->open_items.items[at + stride - 1];
        check_cut_by_comment(reader, key, item);
        if (key != NULL) {
            if (!check_key(reader, node, key, &seen)) {
                continue;
            }
            node->keys[node->count] = key;
        }
        node->items[node->count++] = item;
    }
    reader->open_items.count = first;
}

static Node *read_node(Reader *reader, int depth, Weight *weight);

static bool read_collection(Reader *reader, Node *node, int depth, Weight *weight)
{
    size_t first = reader->open_items.count;
    node->end = node->start;
    while (advance(reader)) {
        const yaml_event_t *event = &reader->event;
        if (event->type == YAML_SEQUENCE_END_EVENT || event->type == YAML_MAPPING_END_EVENT) {
            /* The pair in `[a: b]` is a map without braces of its own. */
            if (node->style == STYLE_FLOW && event->end_mark.index > event->start_mark.index) {
                node->end = offset_of(reader, event->end_mark);
            }
            adopt_items(reader, node, first);
            return true;
        }
        Weight inner = {0};
        const Node *item = read_node(reader, depth + 1, &inner);
        if (item == NULL) {
            return false;
        }
        PUSH(reader->arena, reader->open_items, item);
        node->end = item->end;
        weight->nodes += inner.nodes;
        weight->bytes += inner.bytes;
        weight->depth = inner.depth >= weight->depth ? inner.depth + 1 : weight->depth;
    }
    return false;
}

static bool fits_depth(Reader *reader, Place place, int depth)
{
    return depth <= YAML_MAX_DEPTH ||
           diag_error(reader->diags, place, "limit", "nested deeper than the limit of %d levels",
                      YAML_MAX_DEPTH);
}

static bool read_alias(Reader *reader, Node *node, int depth, Weight *weight)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    const Anchor *anchor = map_get(&reader->anchors, name);
    if (anchor == NULL || anchor->node == NULL) {
        return diag_error(reader->diags, node->place, "yaml-alias",
                          anchor == NULL ? "no anchor &%s is defined above; if this is no alias, "
                                           "quote it"
                                         : "the alias *%s stands inside the value that it names",
                          name);
    }
    *weight = anchor->weight;
    reader->aliased.nodes += weight->nodes;
    reader->aliased.bytes += weight->bytes;
    if (reader->aliased.nodes > YAML_MAX_ALIASED_NODES ||
        reader->aliased.bytes > YAML_MAX_ALIASED_BYTES) {
        return diag_error(reader->diags, node->place, "limit",
                          "aliases expand past the limit of %d values or %d MiB of text",
                          YAML_MAX_ALIASED_NODES, YAML_MAX_ALIASED_BYTES >> 20);
    }
    Node copy = *anchor->node;
    copy.place = node->place;
    copy.start = node->start;
    copy.end = offset_of(reader, reader->event.end_mark);
    copy.anchor = NULL;
    copy.is_alias = true;
    *node = copy;
    return fits_depth(reader, node->place, depth + weight->depth);
}

static const char *copy_or_null(Arena *arena, const yaml_char_t *text)
{
    return text != NULL ? arena_strdup(arena, (const char *)text) : NULL;
}

/* The node that the current event starts, inside `depth` collections. NULL ends the reading. */
static Node *read_node(Reader *reader, int depth, Weight *weight)
{
    const yaml_event_t *event = &reader->event;
    Node *node = NEW(reader->arena, Node);
    Place place = node->place = place_of(reader, event->start_mark);
    node->start = offset_of(reader, event->start_mark);
    if (event->type == YAML_ALIAS_EVENT) {
        return read_alias(reader, node, depth, weight) ? node : NULL;
    }
    /* The three events that are left start alike, with an anchor and a tag. */
    node->anchor = copy_or_null(reader->arena, event->data.scalar.anchor);
    const char *tag = copy_or_null(reader->arena, event->data.scalar.tag);
    Anchor *anchor = node->anchor != NULL ? NEW(reader->arena, Anchor) : NULL;
    if (anchor != NULL) {
        map_put(reader->arena, &reader->anchors, node->anchor, anchor);
    }
    bool is_scalar = event->type == YAML_SCALAR_EVENT;
    bool is_empty = is_scalar && event->data.scalar.length == 0 &&
                    event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if ((anchor != NULL || tag != NULL) && !is_empty) {
        skip_properties(node, reader->source->text, (anchor != NULL) + (tag != NULL));
    }
    *weight = (Weight){.nodes = 1, .depth = !is_scalar};
    if (is_scalar) {
        read_scalar(reader, node, weight);
    } else {
        node->kind = event->type == YAML_MAPPING_START_EVENT ? NODE_MAP : NODE_LIST;
        bool flow = node->kind == NODE_MAP
                        ? event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
                        : event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
        node->style = flow ? STYLE_FLOW : STYLE_BLOCK;
        if (!fits_depth(reader, place, depth + 1) ||
            !read_collection(reader, node, depth, weight)) {
            return NULL;
        }
    }
    if (tag != NULL) {
        apply_tag(reader, node, tag, place);
    }
    if (anchor != NULL) {
        *anchor = (Anchor){node, *weight};
    }
    return node;
}

/* An empty document, as a stray `---` makes, does not count. */
static const Node *read_stream(Reader *reader)
{
    Node *root = NEW(reader->arena, Node);
    *root = (Node){.text = "", .place = place_of(reader, (yaml_mark_t){0})};
    while (advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT) {
            return root;
        }
        if (reader->event.type != YAML_DOCUMENT_START_EVENT) {
            continue;
        }
        Place start = place_of(reader, reader->event.start_mark);
        Weight weight = {0};
        Node *document = advance(reader) ? read_node(reader, 0, &weight) : NULL;
        if (document == NULL) {
            return NULL;
        }
        if (root->kind == NODE_NULL) {
            root = document;
        } else if (document->kind != NODE_NULL) {
            fault(reader, start, "second-document",
                  "a second YAML document starts here; a file holds only one");
            return root;
        }
    }
    return NULL;
}

static const Node *read_source(Arena *arena, const Source *source, Diagnostics *diags,
                               bool *has_errors)
{
    const char *text = stand_ins_put(arena, source);
    Reader reader = {.arena = arena, .diags = diags, .source = source};
    reader.has_stand_ins = text != source->text;
    /* libyaml does not count a byte order mark, which is here only if the file had two. */
    reader.offset = reader.ascii_end = text_starts_with(text, "\uFEFF") ? strlen("\uFEFF") : 0;
    if (!yaml_parser_initialize(&reader.parser)) {
        diag_error(diags, (Place){.file = source->path}, "yaml-syntax", "out of memory");
        return NULL;
    }
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text,
                                 reader.has_stand_ins ? strlen(text) : source->length);
    const Node *root = read_stream(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    *has_errors = reader.faults > 0;
    return root;
}

const Node *yaml_read(Arena *arena, const Source *source, Diagnostics *diags)
{
    bool has_errors = false;
    const Node *root = read_source(arena, source, diags, &has_errors);
    return has_errors ? NULL : root;
}

const Node *yaml_read_despite_errors(Arena *arena, const Source *source, Diagnostics *diags)
{
    bool has_errors = false;
    return read_source(arena, source, diags, &has_errors);
}
