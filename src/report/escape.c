/* Keeps users' text as text in a terminal, a log, HTML, Markdown, CSV and JSON.
 * GitHub's runner takes a line of a log for a command if it starts with "::" after any white space,
 * or holds "##[" anywhere. */
#include "ciplan/report/escape.h"

#include "ciplan/base/utf8.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <utf8proc.h>

/* Controls, line separators, and the marks that reorder text. */
static bool is_hidden(int32_t c)
{
    return c < 0x20 || (c >= 0x7F && c <= 0x9F) || c == 0x061C || c == 0x200E || c == 0x200F ||
           (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069) || c == 0xFEFF;
}

static bool is_blank(int32_t c)
{
    return !is_hidden(c) && (utf8proc_category(c) == UTF8PROC_CATEGORY_ZS ||
                             utf8proc_category(c) == UTF8PROC_CATEGORY_CF);
}

/* Whether `at`, within `text`, is the bracket of "##[". */
static bool opens_command(const char *text, const char *at)
{
    return *at == '[' && at - text >= 2 && at[-1] == '#' && at[-2] == '#';
}

static void spell_out(Buffer *out, int32_t character, char first_byte)
{
    if (character == '\n' || character == '\r' || character == '\t') {
        buffer_puts(out, character == '\n' ? "\\n" : character == '\r' ? "\\r" : "\\t");
    } else if (character < 0x80) {
        buffer_printf(out, "\\x%02x", (unsigned char)first_byte);
    } else {
        buffer_printf(out, "\\u%04x", (unsigned)character);
    }
}

/* Most names are, and they need no closer look. */
static bool is_plain_ascii(const char *text)
{
    while (*text >= ' ' && *text <= '~' && (*text != ':' || text[1] != ':') && *text != '[') {
        text++;
    }
    return *text == '\0';
}

const char *escape_terminal(Arena *arena, const char *text)
{
    if (is_plain_ascii(text)) {
        return text;
    }
    Buffer out = {.arena = arena};
    const char *copied = text;
    bool only_blanks = true;
    for (const char *next = text; *next != '\0';) {
        const char *at = next;
        int32_t character = character_next(&next);
        if (is_hidden(character)) {
            buffer_append(&out, copied, (size_t)(at - copied));
            spell_out(&out, character, *at);
            copied = next;
        } else if (opens_command(text, at) || (only_blanks && text_starts_with(at, "::"))) {
            buffer_append(&out, copied, (size_t)(at - copied));
            buffer_putc(&out, '\\');
            copied = at;
        }
        only_blanks = only_blanks && is_blank(character);
    }
    if (out.length == 0) {
        return text;
    }
    buffer_puts(&out, copied);
    return buffer_text(&out);
}

static const char *html_entity(char byte)
{
    switch (byte) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '"':
        return "&quot;";
    case '\'':
        return "&#39;";
    default:
        return NULL;
    }
}

const char *escape_html(Arena *arena, const char *text)
{
    Buffer out = {.arena = arena};
    for (const char *at = escape_terminal(arena, text); *at != '\0'; at++) {
        if (html_entity(*at) != NULL) {
            buffer_puts(&out, html_entity(*at));
        } else {
            buffer_putc(&out, *at);
        }
    }
    return buffer_text(&out);
}

static bool is_alphanumeric(char byte)
{
    return isalnum((unsigned char)byte) != 0;
}

/* Whether the byte at `at`, within `text`, could start or end markup. */
static bool is_markup(const char *text, const char *at)
{
    size_t before = (size_t)(at - text);
    bool after_word = before > 0 && is_alphanumeric(at[-1]);
    switch (*at) {
    case '_':
        return !after_word || !is_alphanumeric(at[1]);
    case '$': /* never the end of a formula before a digit, so amounts can stay as they are */
        return !isdigit((unsigned char)at[1]);
    case '#':
    case '-':
    case '+':
    case '=':
        return before == 0 && !isdigit((unsigned char)at[1]) && at[1] != '$';
    case '.':
    case ')':
        return (before > 0 && (at[1] == ' ' || at[1] == '\0') &&
                strspn(text, "0123456789") == before) ||
               (before >= 3 && strncasecmp(at - 3, "www.", 4) == 0);
    case ':':
        return text_starts_with(at, "://");
    default:
        return strchr("\\`*[]|~", *at) != NULL;
    }
}

/* GitHub finds @name, #12 and :smile: after it has removed backslashes. */
static bool starts_reference(const char *at)
{
    if (*at == ':') {
        return islower((unsigned char)at[1]) &&
               at[1 + strspn(at + 1, "abcdefghijklmnopqrstuvwxyz0123456789_")] == ':';
    }
    return (*at == '@' && is_alphanumeric(at[1])) || (*at == '#' && isdigit((unsigned char)at[1]));
}

const char *escape_markdown(Arena *arena, const char *text)
{
    Buffer out = {.arena = arena};
    const char *clean = escape_terminal(arena, text + strspn(text, " "));
    for (const char *at = clean; *at != '\0'; at++) {
        if (strchr("&<>", *at) != NULL) {
            buffer_puts(&out, html_entity(*at));
            continue;
        }
        if (is_markup(clean, at)) {
            buffer_putc(&out, '\\');
        }
        buffer_putc(&out, *at);
        if (starts_reference(at)) {
            buffer_puts(&out, "&#8203;");
        }
    }
    return buffer_text(&out);
}

const char *escape_csv(Arena *arena, const char *text)
{
    const char *clean = escape_terminal(arena, text);
    const char *first = clean + strspn(clean, " ");
    if (*first != '\0' && strchr("=+-@", *first) != NULL) {
        clean = arena_printf(arena, "'%s", clean);
    }
    if (strpbrk(clean, ",;\"") == NULL) {
        return clean;
    }
    Buffer out = {.arena = arena};
    buffer_putc(&out, '"');
    for (const char *at = clean; *at != '\0'; at++) {
        buffer_append(&out, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
    }
    buffer_putc(&out, '"');
    return buffer_text(&out);
}

static const char *percent_encode(Arena *arena, const char *text, const char *reserved)
{
    Buffer out = {.arena = arena};
    for (const char *at = text; *at != '\0'; at++) {
        if (strchr(reserved, *at) != NULL) {
            buffer_printf(&out, "%%%02X", (unsigned char)*at);
        } else {
            buffer_putc(&out, *at);
        }
    }
    return escape_terminal(arena, buffer_text(&out));
}

const char *escape_command_message(Arena *arena, const char *text)
{
    return percent_encode(arena, text, "%\r\n");
}

const char *escape_command_property(Arena *arena, const char *text)
{
    return percent_encode(arena, text, "%\r\n:,");
}

/* What is replaced here can only stand within a string. */
const char *escape_json(Arena *arena, const char *json)
{
    Buffer out = {.arena = arena};
    const char *copied = json;
    for (const char *next = json; *next != '\0';) {
        const char *at = next;
        int32_t character = character_next(&next);
        if ((is_hidden(character) && *at != '\n' && *at != '\t') || opens_command(json, at)) {
            buffer_append(&out, copied, (size_t)(at - copied));
            buffer_printf(&out, "\\u%04x", character < 0 ? 0xFFFDU : (unsigned)character);
            copied = next;
        }
    }
    if (out.length == 0) {
        return json;
    }
    buffer_puts(&out, copied);
    return buffer_text(&out);
}
