/* Changes the text of one collection. An "entry" is a key with its value, or an item with its dash.
 */
#include "ciplan/edit/splice.h"

#include "ciplan/edit/tree.h"

#include <string.h>

static bool is_break(char byte)
{
    return byte == '\n' || byte == '\r';
}

static size_t line_start(const char *text, size_t at)
{
    while (at > 0 && !is_break(text[at - 1])) {
        at--;
    }
    return at;
}

/* Before the line's break. */
static size_t line_end(const char *text, size_t at)
{
    return at + strcspn(text + at, "\r\n");
}

static size_t next_line(const char *text, size_t at)
{
    at = line_end(text, at);
    at += text[at] == '\r';
    return at + (text[at] == '\n');
}

/* There must be one. */
static size_t previous_line(const char *text, size_t at)
{
    size_t start = line_start(text, at);
    return line_start(text,
                      start - (start > 1 && text_starts_with(text + start - 2, "\r\n") ? 2 : 1));
}

static size_t skip_blanks(const char *text, size_t at)
{
    return at + strspn(text + at, " \t");
}

static size_t column_of(const char *text, size_t at)
{
    return at - line_start(text, at);
}

static bool starts_line(const char *text, size_t at)
{
    return skip_blanks(text, line_start(text, at)) == at;
}

/* Nothing follows on the line but a comment. */
static bool ends_line(const char *text, size_t at)
{
    at = skip_blanks(text, at);
    return text[at] == '#' || at == line_end(text, at);
}

static bool is_blank_line(const char *text, size_t start)
{
    return is_break(text[skip_blanks(text, start)]);
}

/* Over white space, comments and commas. */
static size_t skip_gap(const char *text, size_t at)
{
    for (;;) {
        at += strspn(text + at, " \t\r\n,");
        if (text[at] != '#') {
            return at;
        }
        at = line_end(text, at);
    }
}

static bool is_block(const Node *node)
{
    return node->style == STYLE_BLOCK && !node->is_alias;
}

static size_t entry_start(const char *text, const Node *collection, size_t index)
{
    if (index > 0) {
        return skip_gap(text, collection->items[index - 1]->end);
    }
    return skip_gap(text, collection->start + (collection->style == STYLE_FLOW));
}

/* The end of a block entry's last line. Comments that are indented under it are part of it. */
static size_t block_entry_end(const char *text, const Node *collection, size_t index)
{
    size_t column = column_of(text, entry_start(text, collection, index));
    size_t end = line_end(text, collection->items[index]->end);
    for (size_t line = next_line(text, end); text[line] != '\0'; line = next_line(text, line)) {
        size_t first = skip_blanks(text, line);
        if (text[first] == '#' && first - line > column) {
            end = line_end(text, first);
        } else if (!is_break(text[first])) {
            break;
        }
    }
    return end;
}

static void learn_indents(const char *text, const Node *node, size_t indents[2])
{
    for (size_t i = 0; is_block(node) && node->kind == NODE_MAP && i < node->count; i++) {
        const Node *value = node->items[i];
        size_t *indent = &indents[value->kind == NODE_LIST];
        if (is_block(value) && node_is_collection(value) && *indent == SIZE_MAX) {
            size_t outer = column_of(text, entry_start(text, node, i));
            size_t inner = column_of(text, entry_start(text, value, 0));
            *indent = inner >= outer ? inner - outer : SIZE_MAX;
        }
        learn_indents(text, value, indents);
    }
}

YamlLayout yaml_layout_of(const Source *source, const Node *root)
{
    const char *first_break = source->text + line_end(source->text, 0);
    size_t indents[2] = {SIZE_MAX, SIZE_MAX};
    learn_indents(source->text, root, indents);
    YamlLayout layout = {.line_end = "\n"};
    if (first_break[0] == '\r') {
        layout.line_end = first_break[1] == '\n' ? "\r\n" : "\r";
    }
    layout.map_indent = indents[0] != SIZE_MAX && indents[0] > 0 ? indents[0] : 2;
    layout.list_indent = indents[1] != SIZE_MAX ? indents[1] : layout.map_indent;
    return layout;
}

static const Source *put(const YamlDocument *document, size_t start, size_t end, const char *text)
{
    return patch_span(document->arena, document->source, start, end, text);
}

static const char *new_line_like(const YamlDocument *document, size_t at)
{
    int column = (int)column_of(document->source->text, at);
    return arena_printf(document->arena, "%s%*s", document->layout.line_end, column, "");
}

/* Where the comments begin that stand right above a block entry, and in line with it. */
static size_t lead_start(const char *text, const Node *collection, size_t index)
{
    size_t start = entry_start(text, collection, index);
    size_t column = column_of(text, start);
    while (column > 0 && starts_line(text, start) && start > column) {
        size_t above = skip_blanks(text, previous_line(text, start));
        if (text[above] != '#' || column_of(text, above) != column) {
            break;
        }
        start = above;
    }
    return start;
}

/* Whether an empty line parts the entries around `index`, or the nearest two. */
static bool is_spaced_out(const char *text, const Node *collection, size_t index)
{
    if (collection->count < 2) {
        return false;
    }
    size_t upper = index == 0 ? 0 : index - 1 - (index == collection->count);
    return is_blank_line(text, next_line(text, block_entry_end(text, collection, upper)));
}

/* `entry` is written to stand in the collection's column. */
static const Source *insert_in_block(const YamlDocument *document, const Node *collection,
                                     size_t index, const char *entry)
{
    Arena *arena = document->arena;
    const char *text = document->source->text;
    size_t first = entry_start(text, collection, 0);
    const char *new_line = new_line_like(document, first);
    bool is_long = strpbrk(entry, "\r\n") != NULL;
    const char *gap =
        is_long && is_spaced_out(text, collection, index) ? document->layout.line_end : "";
    if (index == 0) {
        first = is_long ? lead_start(text, collection, 0) : first;
        return put(document, first, first, arena_printf(arena, "%s%s%s", entry, gap, new_line));
    }
    size_t at = block_entry_end(text, collection, index - 1);
    return put(document, at, at, arena_printf(arena, "%s%s%s", gap, new_line, entry));
}

static size_t block_column(const char *text, const Node *collection)
{
    return column_of(text, entry_start(text, collection, 0));
}

const Source *splice_copy(const YamlDocument *document, const Node *from, size_t from_index,
                          const Node *to, size_t to_index, const Node *key)
{
    const char *text = document->source->text;
    if (!is_block(from) || !is_block(to)) {
        return NULL;
    }
    Buffer entry = {.arena = document->arena};
    buffer_puts(&entry, key != NULL ? yaml_of_node(document->arena, key) : "");
    size_t at = key != NULL ? from->keys[from_index]->end : lead_start(text, from, from_index);
    size_t end = block_entry_end(text, from, from_index);
    size_t old_column = block_column(text, from);
    for (;;) {
        buffer_append(&entry, text + at, line_end(text, at) - at);
        if (line_end(text, at) >= end) {
            return insert_in_block(document, to, to_index, buffer_text(&entry));
        }
        at = next_line(text, at);
        size_t indent = strspn(text + at, " ");
        buffer_printf(&entry, "%s%*s", document->layout.line_end,
                      is_break(text[at]) ? 0 : (int)block_column(text, to), "");
        at += indent < old_column ? indent : old_column;
    }
}

static const Source *insert_in_flow(const YamlDocument *document, const Node *collection,
                                    size_t index, const char *entry)
{
    Arena *arena = document->arena;
    const char *text = document->source->text;
    bool is_last = index == collection->count;
    size_t neighbour = entry_start(text, collection, index - is_last);
    const char *gap = starts_line(text, neighbour) ? new_line_like(document, neighbour) : " ";
    if (!is_last) {
        return put(document, neighbour, neighbour, arena_printf(arena, "%s,%s", entry, gap));
    }
    size_t end = collection->items[index - 1]->end;
    size_t after = skip_blanks(text, end);
    bool has_comma = text[after] == ',';
    if (!starts_line(text, neighbour) || !ends_line(text, after + has_comma)) {
        return put(document, end, end, arena_printf(arena, ",%s%s", gap, entry));
    }
    /* The last entry keeps its comment. */
    int rest = (int)(line_end(text, end) - end);
    return put(document, end, line_end(text, end),
               arena_printf(arena, "%s%.*s%s%s%s", has_comma ? "" : ",", rest, text + end, gap,
                            entry, has_comma ? "," : ""));
}

const Source *splice_insert(const YamlDocument *document, const Node *collection, size_t index,
                            const Node *key, const Node *value)
{
    Arena *arena = document->arena;
    if (is_block(collection)) {
        size_t column = block_column(document->source->text, collection);
        return insert_in_block(document, collection, index,
                               emit_entry(arena, &document->layout, key, value, column));
    }
    const char *entry = yaml_of_node(arena, value);
    if (key != NULL) {
        entry = arena_printf(arena, "%s: %s", yaml_of_node(arena, key), entry);
    }
    return insert_in_flow(document, collection, index, entry);
}

/* The comment on the line where a value begins, with the blanks before it. */
static const char *comment_beside(Arena *arena, const char *text, size_t indicator_end,
                                  const Node *value)
{
    size_t start = is_block(value) ? indicator_end : value->end;
    size_t end = line_end(text, start);
    if (is_block(value) && node_is_collection(value) && value->start < end) {
        return "";
    }
    const char *mark = memchr(text + start, '#', end - start);
    if (mark == NULL) {
        return "";
    }
    while (mark > text + start && (mark[-1] == ' ' || mark[-1] == '\t')) {
        mark--;
    }
    return arena_strndup(arena, mark, (size_t)(text + end - mark));
}

const Source *splice_replace(const YamlDocument *document, const Node *collection, size_t index,
                             const Node *value)
{
    Arena *arena = document->arena;
    const char *text = document->source->text;
    const Node *old = collection->items[index];
    bool was_empty = old->start == old->end;
    if (!is_block(collection)) {
        const char *lead = !was_empty ? "" : text[old->start - 1] == ':' ? " " : ": ";
        return put(document, old->start, old->end,
                   arena_printf(arena, "%s%s", lead, yaml_of_node(arena, value)));
    }
    size_t start = entry_start(text, collection, index);
    size_t column = column_of(text, start);
    bool is_map = collection->kind == NODE_MAP;
    size_t indicator_end = (is_map ? skip_blanks(text, collection->keys[index]->end) : start) + 1;
    Emitted emitted = emit_value(arena, &document->layout, value, column);
    bool has_tag = text[skip_blanks(text, indicator_end)] == '!';
    if (!is_block(old) && !was_empty && !has_tag && emitted.head[0] != '\0' &&
        emitted.body[0] == '\0') {
        return put(document, old->start, old->end, emitted.head);
    }
    const char *comment = comment_beside(arena, text, indicator_end, old);
    size_t end = line_end(text, old->end);
    if (!is_map && emitted.head[0] == '\0' && comment[0] == '\0') {
        return put(document, start, end, emit_entry(arena, &document->layout, NULL, value, column));
    }
    return put(document, indicator_end, end,
               arena_printf(arena, "%s%s%s%s", emitted.head[0] != '\0' ? " " : "", emitted.head,
                            comment, emitted.body));
}

/* Also takes the empty lines before them, where others or nothing would follow. */
static const Source *remove_lines(const YamlDocument *document, size_t from, size_t to)
{
    const char *text = document->source->text;
    size_t start = line_start(text, from);
    size_t end = next_line(text, to);
    while (start > 0 && (text[end] == '\0' || is_blank_line(text, end))) {
        size_t previous = previous_line(text, start);
        if (!is_blank_line(text, previous)) {
            break;
        }
        start = previous;
    }
    return put(document, start, end, "");
}

const Source *splice_remove_comments(const YamlDocument *document, const Node *collection,
                                     size_t index)
{
    const char *text = document->source->text;
    return !is_block(collection) ? document->source
                                 : put(document, lead_start(text, collection, index),
                                       entry_start(text, collection, index), "");
}

const Source *splice_remove(const YamlDocument *document, const Node *collection, size_t index)
{
    const char *text = document->source->text;
    size_t start = entry_start(text, collection, index);
    size_t end = collection->items[index]->end;
    if (starts_line(text, start)) {
        if (is_block(collection)) {
            return remove_lines(document, start, block_entry_end(text, collection, index));
        }
        size_t after = skip_blanks(text, end);
        if (ends_line(text, after + (text[after] == ','))) {
            return remove_lines(document, start, end);
        }
    }
    if (index + 1 == collection->count) {
        return put(document, collection->items[index - 1]->end, end, "");
    }
    size_t next = entry_start(text, collection, index + 1);
    if (!is_block(collection) && index > 0 && next > line_end(text, end) &&
        !starts_line(text, start)) {
        return put(document, collection->items[index - 1]->end, end, "");
    }
    return put(document, start, next, "");
}
