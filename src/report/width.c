/* Measures, cuts and wraps text by the columns that it takes in a terminal. */
#include "ciplan/report/width.h"

#include <string.h>
#include <utf8proc.h>

/* libutf8proc gives controls no width, but they are shown spelled out. */
enum { FIRST_COMBINING = 0x300 };

static size_t width_next(const char **text)
{
    int32_t character = character_next(text);
    return character < FIRST_COMBINING ? 1 : (size_t)utf8proc_charwidth(character);
}

static size_t width_between(const char *from, const char *until)
{
    size_t width = ascii_length(from, (size_t)(until - from));
    for (from += width; from < until;) {
        width += width_next(&from);
    }
    return width;
}

size_t width_of(const char *text)
{
    return width_between(text, text + strlen(text));
}

const char *width_cut(Arena *arena, const char *text, size_t width)
{
    size_t left = width_of(text);
    if (left <= width) {
        return text;
    }
    /* The ends are kept: names differ in their job at the front and in their leg at the back. */
    size_t tail_width = width / 2;
    size_t head_width = width > 0 ? width - 1 - tail_width : 0;
    const char *head_end = text;
    const char *tail = text;
    for (size_t passed = 0; left > tail_width;) {
        size_t step = width_next(&tail);
        left -= step;
        passed += step;
        head_end = passed <= head_width ? tail : head_end;
    }
    return arena_printf(arena, "%.*s\u2026%s", (int)(head_end - text), text, tail);
}

Strings width_wrap(Arena *arena, const char *text, size_t width)
{
    Strings lines = {0};
    const char *line = text;
    size_t used = 0;
    for (const char *at = text; width > 0 && *at != '\0';) {
        const char *word = at + strspn(at, " ");
        const char *end = word + strcspn(word, " ");
        used += width_between(at, end);
        if (used > width && at > line && word < end) {
            PUSH(arena, lines, arena_strndup(arena, line, (size_t)(at - line)));
            line = word;
            used = width_between(word, end);
        }
        at = end;
    }
    PUSH(arena, lines, line);
    return lines;
}
