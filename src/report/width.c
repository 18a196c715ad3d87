#include "ciplan/report/width.h"

#include "ciplan/base/utf8.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

enum { FIRST_COMBINING = 0x300, LAST_CHARACTER = 0x10FFFF };

int32_t character_next(const char **text)
{
    static const int32_t least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    if (bytes[0] < 0x80) {
        return bytes[0];
    }
    if (bytes[0] < 0xC0 || bytes[0] >= 0xF8) {
        return NOT_A_CHARACTER;
    }
    int length = 2 + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    int32_t character = bytes[0] & (0x7F >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80) {
            return NOT_A_CHARACTER;
        }
        character = character << 6 | (bytes[i] & 0x3F);
    }
    bool surrogate = character >= 0xD800 && character <= 0xDFFF;
    if (character < least_of_length[length] || character > LAST_CHARACTER || surrogate) {
        return NOT_A_CHARACTER;
    }
    *text += length - 1;
    return character;
}

/* wcwidth needs a UTF-8 locale, and the program itself stays in "C". */
static locale_t utf8_locale(void)
{
    static const char *const names[] = {"C.UTF-8", "en_US.UTF-8"};
    static locale_t locale;
    static size_t tried;
    while (locale == (locale_t)0 && tried < COUNT_OF(names)) {
        locale = newlocale(LC_CTYPE_MASK, names[tried++], (locale_t)0);
    }
    return locale;
}

static size_t width_next(const char **text)
{
    int32_t character = character_next(text);
    if (character < FIRST_COMBINING) {
        return 1;
    }
    locale_t usual = uselocale(utf8_locale());
    int width = wcwidth((wchar_t)character);
    uselocale(usual);
    return width < 0 ? 1 : (size_t)width;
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
