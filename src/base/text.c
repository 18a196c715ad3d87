#include "ciplan/base/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

void buffer_append(Buffer *buffer, const char *bytes, size_t length)
{
    while (buffer->capacity <= buffer->length + length) {
        if (buffer->capacity == 0) {
            buffer->capacity = length + 32;
            buffer->data = arena_take(buffer->arena, buffer->capacity);
        } else {
            buffer->data =
                arena_grow(buffer->arena, buffer->data, buffer->capacity, &buffer->capacity, 1);
        }
    }
    if (length > 0) {
        memcpy(buffer->data + buffer->length, bytes, length);
    }
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
}

void buffer_puts(Buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_putc(Buffer *buffer, char byte)
{
    buffer_append(buffer, &byte, 1);
}

void buffer_printf(Buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_puts(buffer, arena_vprintf(buffer->arena, format, arguments));
    va_end(arguments);
}

const char *buffer_text(const Buffer *buffer)
{
    return buffer->data != NULL ? buffer->data : "";
}

bool text_equal(const char *a, const char *b)
{
    return a == b || (a != NULL && b != NULL && strcmp(a, b) == 0);
}

bool text_equal_nocase(const char *a, const char *b)
{
    return a == b || (a != NULL && b != NULL && strcasecmp(a, b) == 0);
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

char *text_trim(Arena *arena, const char *text)
{
    while (isspace((unsigned char)*text)) {
        text++;
    }
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1])) {
        length--;
    }
    return arena_strndup(arena, text, length);
}

char *text_lower(Arena *arena, const char *text)
{
    char *lower = arena_strdup(arena, text);
    for (char *at = lower; *at != '\0'; at++) {
        *at = (char)tolower((unsigned char)*at);
    }
    return lower;
}

bool text_matches(const char *pattern, const char *text, char wildcard)
{
    /* Only the last wildcard ever needs to take more, so there is no recursion. */
    const char *after_wildcard = NULL;
    const char *taken_up_to = NULL;
    while (*text != '\0') {
        if (*pattern == wildcard) {
            after_wildcard = ++pattern;
            taken_up_to = text;
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (after_wildcard != NULL) {
            pattern = after_wildcard;
            text = ++taken_up_to;
        } else {
            return false;
        }
    }
    while (*pattern == wildcard) {
        pattern++;
    }
    return *pattern == '\0';
}

enum { LONGEST_WORD = 64 };

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strlen(a);
    size_t columns = strlen(b);
    if (rows > LONGEST_WORD || columns > LONGEST_WORD) {
        return SIZE_MAX;
    }
    uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                best = smaller(cost[i - 1][j], cost[i][j - 1]) + 1;
                best =
                    smaller(best, cost[i - 1][j - 1] + (same_letter(a[i - 1], b[j - 1]) ? 0U : 1U));
            }
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1])) {
                best = smaller(best, cost[i - 2][j - 2] + 1U);
            }
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[rows][columns];
}

const char *text_nearest(const char *word, const char *const *choices, size_t count)
{
    const char *nearest = NULL;
    size_t least = smaller(strlen(word) / 4, 2) + 2;
    for (size_t i = 0; i < count; i++) {
        size_t distance = edit_distance(word, choices[i]);
        if (distance < least) {
            least = distance;
            nearest = choices[i];
        }
    }
    return nearest;
}

bool strings_contain(const Strings *list, const char *text)
{
    EACH (item, *list) {
        if (text_equal(*item, text)) {
            return true;
        }
    }
    return false;
}

void strings_add_once(Arena *arena, Strings *list, const char *text)
{
    if (!strings_contain(list, text)) {
        PUSH(arena, *list, text);
    }
}

static int by_bytes(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(Strings *list)
{
    SORT(*list, by_bytes);
}

const char *strings_join(Arena *arena, const Strings *list, const char *separator)
{
    Buffer joined = {.arena = arena};
    for (size_t i = 0; i < list->count; i++) {
        buffer_puts(&joined, i > 0 ? separator : "");
        buffer_puts(&joined, list->items[i]);
    }
    return buffer_text(&joined);
}

const char *strings_quoted(Arena *arena, const Strings *list, size_t most)
{
    Buffer text = {.arena = arena};
    size_t shown = list->count <= most + 1 ? list->count : most;
    for (size_t i = 0; i < shown; i++) {
        const char *joint = i + 1 == list->count ? " and " : ", ";
        buffer_printf(&text, "%s\"%s\"", i > 0 ? joint : "", list->items[i]);
    }
    if (shown < list->count) {
        buffer_printf(&text, " and %zu more", list->count - shown);
    }
    return buffer_text(&text);
}
