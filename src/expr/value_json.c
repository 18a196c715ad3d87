/* JSON to and from values. cJSON will not do: GitHub's reader takes much that is not JSON, and
 * expressions are evaluated off the main thread. */
#include "ciplan/base/map.h"
#include "ciplan/base/utf8.h"
#include "ciplan/expr/casefold.h"
#include "ciplan/expr/value.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST_JSON = 100, LARGEST_JSON_BYTES = 4 * 1024 * 1024, FEW_KEYS = 16 };

typedef struct {
    Arena *arena;
    const char *at;
    const char *fault;
} Reader;

static void *fail(Reader *reader, const char *reason)
{
    reader->fault = *reader->at == '\0' ? "it ends too soon" : reason;
    return NULL;
}

static void skip_blanks(Reader *reader)
{
    for (;;) {
        reader->at += strspn(reader->at, " \t\r\n");
        const char *comment_end = NULL;
        if (text_starts_with(reader->at, "//")) {
            reader->at += strcspn(reader->at, "\n");
        } else if (text_starts_with(reader->at, "/*") &&
                   (comment_end = strstr(reader->at + 2, "*/")) != NULL) {
            reader->at = comment_end + 2;
        } else {
            return;
        }
    }
}

static bool take(Reader *reader, char mark)
{
    skip_blanks(reader);
    if (*reader->at != mark) {
        return false;
    }
    reader->at++;
    return true;
}

/* The UTF-16 unit of a \uXXXX at `text`. */
static bool read_unit(const char *text, uint32_t *unit)
{
    char digits[5] = {0};
    if (!text_starts_with(text, "\\u")) {
        return false;
    }
    for (size_t i = 0; i < 4; i++) {
        if (!isxdigit((unsigned char)text[2 + i])) {
            return false;
        }
        digits[i] = text[2 + i];
    }
    *unit = (uint32_t)strtoul(digits, NULL, 16);
    return true;
}

static bool read_escape(Reader *reader, Buffer *text)
{
    static const char letters[] = "\"'\\/bfnrt";
    static const char meanings[] = "\"'\\/\b\f\n\r\t";
    const char *letter = reader->at[1] != '\0' ? strchr(letters, reader->at[1]) : NULL;
    if (letter != NULL) {
        buffer_putc(text, meanings[letter - letters]);
        reader->at += 2;
        return true;
    }
    uint32_t code = 0;
    uint32_t low = 0;
    if (!read_unit(reader->at, &code)) {
        return false;
    }
    reader->at += 6;
    if (code >> 10U == 0xD800 >> 10U && read_unit(reader->at, &low) &&
        low >> 10U == 0xDC00 >> 10U) {
        code = 0x10000 + ((code & 0x3FFU) << 10U | (low & 0x3FFU));
        reader->at += 6;
    }
    utf8_append(text, code == 0 || (code >= 0xD800 && code < 0xE000) ? 0xFFFD : code);
    return true;
}

static const char *read_quoted(Reader *reader)
{
    const char stops[] = {*reader->at++, '\\', '\0'};
    Buffer text = {.arena = reader->arena};
    for (;;) {
        size_t length = strcspn(reader->at, stops);
        buffer_append(&text, reader->at, length);
        reader->at += length;
        if (*reader->at == stops[0]) {
            reader->at++;
            return buffer_text(&text);
        }
        if (*reader->at == '\0' || !read_escape(reader, &text)) {
            return fail(reader, "a backslash starts no valid escape");
        }
    }
}

/* Letters, digits and any of `others`. */
static const char *read_word(Reader *reader, const char *others)
{
    const char *start = reader->at;
    while (isalnum((unsigned char)*reader->at) || (unsigned char)*reader->at >= 0x80 ||
           (*reader->at != '\0' && strchr(others, *reader->at) != NULL)) {
        reader->at++;
    }
    return arena_strndup(reader->arena, start, (size_t)(reader->at - start));
}

static const Value *read_bare_value(Reader *reader)
{
    const char *start = reader->at;
    const char *word = read_word(reader, "+-.");
    if (text_equal(word, "true") || text_equal(word, "false")) {
        return value_bool(word[0] == 't');
    }
    if (text_equal(word, "null") || text_equal(word, "undefined")) {
        return value_null();
    }
    double number = value_to_number(&(Value){.kind = VALUE_STRING, .string = word});
    if (word[0] != '\0' && (!isnan(number) || text_equal(word, "NaN"))) {
        return value_number(reader->arena, number);
    }
    reader->at = start;
    return fail(reader, word[0] != '\0' ? "a string needs quotes" : "a value is missing");
}

static const Value *read_value(Reader *reader, int depth);

static const Value *read_array(Reader *reader, int depth)
{
    Value *array = value_array(reader->arena);
    while (!take(reader, ']')) {
        const Value *item = read_value(reader, depth);
        if (item == NULL) {
            return NULL;
        }
        value_push(reader->arena, array, item);
        if (!take(reader, ',') && *reader->at != ']') {
            return fail(reader, "a comma or ] is missing");
        }
    }
    return array;
}

/* value_set, in constant time however many keys there are. */
static void set_member(Arena *arena, Value *object, Map *positions, const char *key,
                       const Value *item)
{
    if (object->keys.count < FEW_KEYS) {
        value_set(arena, object, key, item);
        return;
    }
    for (size_t i = positions->count; i < object->keys.count; i++) {
        map_put(arena, positions, casefold_text(arena, object->keys.items[i]),
                arena_copy(arena, &i, 1, sizeof i));
    }
    const size_t *position = map_get(positions, casefold_text(arena, key));
    if (position != NULL) {
        object->items.items[*position] = item;
    } else {
        PUSH(arena, object->keys, key);
        value_push(arena, object, item);
    }
}

static const Value *read_object(Reader *reader, int depth)
{
    Value *object = value_object(reader->arena);
    Map positions = {0};
    while (!take(reader, '}')) {
        bool quoted = *reader->at == '"' || *reader->at == '\'';
        const char *key = quoted ? read_quoted(reader) : read_word(reader, "_$");
        if (key == NULL) {
            return NULL;
        }
        if (!quoted && key[0] == '\0') {
            return fail(reader, "a key is missing");
        }
        if (!take(reader, ':')) {
            return fail(reader, "a colon is missing after a key");
        }
        const Value *item = read_value(reader, depth);
        if (item == NULL) {
            return NULL;
        }
        set_member(reader->arena, object, &positions, key, item);
        if (!take(reader, ',') && *reader->at != '}') {
            return fail(reader, "a comma or } is missing");
        }
    }
    return object;
}

static const Value *read_value(Reader *reader, int depth)
{
    if (depth > DEEPEST_JSON) {
        return fail(reader, "it is nested deeper than the limit of 100");
    }
    if (take(reader, '[')) {
        return read_array(reader, depth + 1);
    }
    if (take(reader, '{')) {
        return read_object(reader, depth + 1);
    }
    if (*reader->at == '"' || *reader->at == '\'') {
        const char *text = read_quoted(reader);
        return text != NULL ? value_string(reader->arena, text) : NULL;
    }
    return read_bare_value(reader);
}

const Value *value_read_json(Arena *arena, const char *text, JsonStop *stop)
{
    Reader reader = {.arena = arena, .at = text};
    const Value *value = strlen(text) > LARGEST_JSON_BYTES
                             ? fail(&reader, "it is larger than the limit of 4 MiB")
                             : read_value(&reader, 0);
    if (value != NULL) {
        skip_blanks(&reader);
    }
    *stop = (JsonStop){.offset = (size_t)(reader.at - text), .reason = reader.fault};
    return value;
}

const Value *value_from_json(Arena *arena, const char *text, JsonStop *stop)
{
    JsonStop unwanted;
    stop = stop != NULL ? stop : &unwanted;
    const Value *value = value_read_json(arena, text, stop);
    if (value != NULL && text[stop->offset] != '\0') {
        stop->reason = "more text follows the value";
        return NULL;
    }
    return value;
}

static void write_string(Buffer *json, const char *text, bool is_partial)
{
    static const char special[] = "\"\\\b\f\n\r\t";
    static const char letters[] = "\"\\bfnrt";
    buffer_putc(json, '"');
    for (; *text != '\0'; text++) {
        const char *found = strchr(special, *text);
        if (found != NULL) {
            buffer_putc(json, '\\');
            buffer_putc(json, letters[found - special]);
        } else if ((unsigned char)*text < ' ' && !(is_partial && *text == UNKNOWN_PART)) {
            buffer_printf(json, "\\u%04x", (unsigned)*text);
        } else {
            buffer_putc(json, *text);
        }
    }
    buffer_putc(json, '"');
}

static void start_line(Buffer *json, JsonStyle style, int depth)
{
    if (style == JSON_AS_GITHUB) {
        buffer_putc(json, '\n');
        for (int i = 0; i < depth; i++) {
            buffer_puts(json, "  ");
        }
    }
}

static void write_value(Buffer *json, const Value *value, JsonStyle style, int depth);

static void write_collection(Buffer *json, const Value *value, JsonStyle style, int depth)
{
    bool is_object = value->kind == VALUE_OBJECT;
    /* An open object may have other keys, before and after each one that is known. */
    const char *gap = style == JSON_AS_GITHUB && value->open_path != NULL ? "\x1a" : "";
    buffer_putc(json, is_object ? '{' : '[');
    for (size_t i = 0; i < value->items.count; i++) {
        buffer_puts(json, i > 0 ? "," : "");
        buffer_puts(json, gap);
        start_line(json, style, depth + 1);
        if (is_object) {
            write_string(json, value->keys.items[i], false);
            buffer_puts(json, style == JSON_AS_GITHUB ? ": " : ":");
        }
        write_value(json, value->items.items[i], style, depth + 1);
    }
    buffer_puts(json, gap);
    if (value->items.count > 0) {
        start_line(json, style, depth);
    }
    buffer_putc(json, is_object ? '}' : ']');
}

static void write_value(Buffer *json, const Value *value, JsonStyle style, int depth)
{
    bool is_json = value->kind != VALUE_UNKNOWN && isfinite(value->number);
    if (value->kind == VALUE_NULL || (style == JSON_COMPACT && !is_json)) {
        buffer_puts(json, "null");
    } else if (value_is_collection(value)) {
        write_collection(json, value, style, depth);
    } else if (value->string != NULL) {
        write_string(json, value->string, value->kind == VALUE_UNKNOWN);
    } else {
        buffer_puts(json, value_text(json->arena, value));
    }
}

const char *value_to_json(Arena *arena, const Value *value, JsonStyle style)
{
    Buffer json = {.arena = arena};
    write_value(&json, value, style, 0);
    return buffer_text(&json);
}
