#include "ciplan/edit/emit.h"

#include "ciplan/edit/patch.h"
#include "ciplan/edit/tree.h"

#include <string.h>

/* The length of the character at `text` if only an escape can hold it, else 0. libyaml takes
 * U+0085, U+2028 and U+2029 for line breaks. */
static size_t needs_escape(const char *text, unsigned *code)
{
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x20 || bytes[0] == 0x7F) {
        *code = bytes[0];
        return 1;
    }
    if (bytes[0] == 0xC2 && bytes[1] < 0xA0) {
        *code = bytes[1];
        return 2;
    }
    if (bytes[0] == 0xE2 && bytes[1] == 0x80 && (bytes[2] == 0xA8 || bytes[2] == 0xA9)) {
        *code = 0x2028U + (bytes[2] == 0xA9);
        return 3;
    }
    return 0;
}

static bool is_printable(const char *text, const char *also)
{
    unsigned code = 0;
    for (; *text != '\0'; text++) {
        if (needs_escape(text, &code) > 0 && strchr(also, *text) == NULL) {
            return false;
        }
    }
    return true;
}

static bool can_be_plain(Arena *arena, const char *text, bool in_flow)
{
    if (text[0] == '\0' || strchr(" ?:,[]{}#&*!|>'\"%@`", text[0]) != NULL ||
        !is_printable(text, "") || strstr(text, ": ") != NULL || strstr(text, " #") != NULL ||
        text_ends_with(text, ":") || text_ends_with(text, " ") ||
        (in_flow && strpbrk(text, ",[]{}?") != NULL)) {
        return false;
    }
    bool may_be_typed = strchr("0123456789+-.~", text[0]) != NULL ||
                        text_equal_nocase(text, "true") || text_equal_nocase(text, "false") ||
                        text_equal_nocase(text, "null");
    const Node *read =
        may_be_typed ? yaml_read(arena, source_of_text(arena, "", text), NULL) : NULL;
    return !may_be_typed ||
           (read != NULL && read->kind == NODE_STRING && text_equal(read->text, text));
}

static void put_double_quoted(Buffer *out, const char *text)
{
    buffer_putc(out, '"');
    while (*text != '\0') {
        unsigned code = 0;
        size_t length = needs_escape(text, &code);
        if (*text == '\n') {
            buffer_puts(out, "\\n");
        } else if (length > 0) {
            buffer_printf(out, "\\u%04X", code);
        } else {
            buffer_puts(out, *text == '"' || *text == '\\' ? "\\" : "");
            buffer_putc(out, *text);
        }
        text += length > 0 ? length : 1;
    }
    buffer_putc(out, '"');
}

static void put_string(Buffer *out, const char *text, NodeStyle style, bool in_flow)
{
    if (style == STYLE_PLAIN && can_be_plain(out->arena, text, in_flow)) {
        buffer_puts(out, text);
    } else if (style == STYLE_DOUBLE_QUOTED || !is_printable(text, "") ||
               (style != STYLE_SINGLE_QUOTED && strchr(text, '\'') != NULL)) {
        put_double_quoted(out, text);
    } else {
        buffer_putc(out, '\'');
        for (; *text != '\0'; text++) {
            buffer_puts(out, *text == '\'' ? "'" : "");
            buffer_putc(out, *text);
        }
        buffer_putc(out, '\'');
    }
}

static void put_inline(Buffer *out, const Node *node, bool in_flow)
{
    if (node->kind == NODE_STRING) {
        put_string(out, node->text, node->style, in_flow);
    } else if (!node_is_collection(node)) {
        bool is_empty = node->text == NULL || node->text[0] == '\0';
        buffer_puts(out, !is_empty ? node->text : in_flow ? "null" : "");
    } else {
        buffer_putc(out, node->kind == NODE_MAP ? '{' : '[');
        for (size_t i = 0; i < node->count; i++) {
            buffer_puts(out, i > 0 ? ", " : "");
            if (node->kind == NODE_MAP) {
                put_inline(out, node->keys[i], true);
                buffer_puts(out, ": ");
            }
            put_inline(out, node->items[i], true);
        }
        buffer_putc(out, node->kind == NODE_MAP ? '}' : ']');
    }
}

const char *yaml_of_node(Arena *arena, const Node *node)
{
    Buffer out = {.arena = arena};
    put_inline(&out, node, true);
    return buffer_text(&out);
}

const char *yaml_of_string(Arena *arena, const char *text)
{
    return yaml_of_node(arena, node_of_string(arena, text));
}

static void put_new_line(Buffer *out, const YamlLayout *layout, size_t column)
{
    buffer_printf(out, "%s%*s", layout->line_end, (int)column, "");
}

/* Text that would need an indentation indicator or `|+` is quoted instead. */
static bool can_be_literal(const Node *node)
{
    return node->kind == NODE_STRING && node->style == STYLE_BLOCK && node->text[0] != '\0' &&
           strchr(" \t\n", node->text[0]) == NULL && !text_ends_with(node->text, "\n\n") &&
           is_printable(node->text, "\n\t");
}

static bool is_block_collection(const Node *node)
{
    return node_is_collection(node) && node->style == STYLE_BLOCK && node->count > 0;
}

static void put_entries(Buffer *out, const YamlLayout *layout, const Node *node, size_t column)
{
    for (size_t i = 0; i < node->count; i++) {
        if (i > 0) {
            put_new_line(out, layout, column);
        }
        const Node *key = node->kind == NODE_MAP ? node->keys[i] : NULL;
        buffer_puts(out, emit_entry(out->arena, layout, key, node->items[i], column));
    }
}

Emitted emit_value(Arena *arena, const YamlLayout *layout, const Node *value, size_t column)
{
    Buffer head = {.arena = arena};
    Buffer body = {.arena = arena};
    if (is_block_collection(value)) {
        column += value->kind == NODE_MAP ? layout->map_indent : layout->list_indent;
        put_new_line(&body, layout, column);
        put_entries(&body, layout, value, column);
    } else if (can_be_literal(value)) {
        buffer_puts(&head, text_ends_with(value->text, "\n") ? "|" : "|-");
        for (const char *line = value->text; *line != '\0';) {
            size_t length = strcspn(line, "\n");
            put_new_line(&body, layout, length > 0 ? column + layout->map_indent : 0);
            buffer_append(&body, line, length);
            line += length + (line[length] == '\n');
        }
    } else {
        put_inline(&head, value, false);
    }
    return (Emitted){buffer_text(&head), buffer_text(&body)};
}

const char *emit_entry(Arena *arena, const YamlLayout *layout, const Node *key, const Node *value,
                       size_t column)
{
    Buffer out = {.arena = arena};
    if (key == NULL && is_block_collection(value)) {
        buffer_puts(&out, "- ");
        put_entries(&out, layout, value, column + strlen("- "));
        return buffer_text(&out);
    }
    if (key != NULL) {
        put_inline(&out, key, false);
    }
    Emitted emitted = emit_value(arena, layout, value, column);
    buffer_printf(&out, "%s%s%s%s", key != NULL ? ":" : "-", emitted.head[0] != '\0' ? " " : "",
                  emitted.head, emitted.body);
    return buffer_text(&out);
}

const char *emit_document(Arena *arena, const Node *root)
{
    Buffer out = {.arena = arena};
    put_entries(&out, &(YamlLayout){"\n", 2, 2}, root, 0);
    buffer_putc(&out, '\n');
    return buffer_text(&out);
}
