/* Hides from libyaml the characters that it refuses and GitHub accepts, and brings them back. */
#include "ciplan/yaml/internal.h"

#include "ciplan/base/text.h"
#include "ciplan/base/utf8.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A stand-in is U+10FF00, in a private plane, plus a code: a character below U+00A0 itself, or the
 * last byte of U+2028 or U+2029. */
enum { FIRST_STAND_IN = 0x10FF00, STAND_IN_BYTES = 4, ESCAPE_BYTES = 6, SUBSTITUTE = 0x1a };

/* The code unit that `uXXXX` spells, if it is half of a surrogate pair; else 0. */
static uint32_t surrogate_at(const char *text)
{
    char digits[5] = {0};
    for (size_t i = 0; i < 4; i++) {
        if (text[0] != 'u' || !isxdigit((unsigned char)text[i + 1])) {
            return 0;
        }
        digits[i] = text[i + 1];
    }
    uint32_t unit = (uint32_t)strtoul(digits, NULL, 16);
    return unit >= 0xD800 && unit <= 0xDFFF ? unit : 0;
}

/* The length of the character at `at` if it needs a stand-in, whose code is then its last byte. */
static size_t awkward_length(const char *text, size_t at)
{
    const unsigned char *bytes = (const unsigned char *)text + at;
    switch (bytes[0]) {
    case '\\':
        return surrogate_at(text + at + 1) != 0 && (at == 0 || text[at - 1] != '\\');
    case 0xC2:
        return bytes[1] < 0xA0 ? 2 : 0;
    case 0xE2:
        return bytes[1] == 0x80 && (bytes[2] == 0xA8 || bytes[2] == 0xA9) ? 3 : 0;
    default:
        return bytes[0] == 0x7F || (bytes[0] < ' ' && strchr("\t\r\n", bytes[0]) == NULL);
    }
}

/* The length of the blanks at `at`, which start with a tab, if they only separate: they follow a
 * list's dash, or fill a line that has at most a comment. */
static size_t idle_tab_length(const char *text, size_t at)
{
    size_t before = at;
    while (before > 0 && (text[before - 1] == ' ' || text[before - 1] == '-')) {
        before--;
    }
    if (before > 0 && text[before - 1] != '\n' && text[before - 1] != '\r') {
        return 0;
    }
    size_t length = strspn(text + at, " \t");
    bool after_dash = memchr(text + before, '-', at - before) != NULL;
    return after_dash || strchr("#\r\n", text[at + length]) != NULL ? length : 0;
}

static const char ORDINARY[] =
    "\n\r !\"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[]^_`"
    "abcdefghijklmnopqrstuvwxyz{|}~";

const char *stand_ins_put(Arena *arena, const Source *source)
{
    const char *text = source->text;
    Buffer copy = {.arena = arena};
    size_t copied = 0;
    for (size_t at = 0; (at += strspn(text + at, ORDINARY)) < source->length; at++) {
        unsigned char byte = (unsigned char)text[at];
        size_t length = byte == '\t' ? idle_tab_length(text, at) : awkward_length(text, at);
        if (length == 0) {
            continue;
        }
        buffer_append(&copy, text + copied, at - copied);
        if (byte == '\t') {
            buffer_printf(&copy, "%*s", (int)length, "");
        } else {
            utf8_append(&copy, (uint32_t)FIRST_STAND_IN + (unsigned char)text[at + length - 1]);
        }
        copied = at + length;
        at = copied - 1;
    }
    if (copied == 0) {
        return text;
    }
    buffer_append(&copy, text + copied, source->length - copied);
    return buffer_text(&copy);
}

/* The code of the stand-in at `text`, or -1. */
static int stand_in_at(const char *text)
{
    int32_t character = character_next(&text);
    return character >= FIRST_STAND_IN ? character - FIRST_STAND_IN : -1;
}

/* Decodes the \uD83D\uDE00 whose first backslash stands in at `text`; gives the bytes used. */
static size_t take_surrogates(Buffer *out, const char *text)
{
    const size_t half = STAND_IN_BYTES + ESCAPE_BYTES - 1;
    uint32_t high = surrogate_at(text + STAND_IN_BYTES);
    if (high == 0) {
        buffer_append(out, text, STAND_IN_BYTES);
        return STAND_IN_BYTES;
    }
    bool paired = high < 0xDC00 && stand_in_at(text + half) == '\\';
    uint32_t low = paired ? surrogate_at(text + half + STAND_IN_BYTES) : 0;
    if (low < 0xDC00) {
        utf8_append(out, 0xFFFD);
        return half;
    }
    utf8_append(out, 0x10000 + ((high - 0xD800) << 10U) + (low - 0xDC00));
    return 2 * half;
}

const char *stand_ins_take(Arena *arena, const char *text, size_t length, bool double_quoted)
{
    Buffer out = {.arena = arena};
    for (size_t at = 0; at < length;) {
        int code = stand_in_at(text + at);
        if (code == '\\' && double_quoted) {
            at += take_surrogates(&out, text + at);
            continue;
        }
        /* NUL would cut the string short, and SUBSTITUTE marks an unknown part elsewhere. */
        int character = code >= 0 ? code : text[at];
        if (character == '\0' || character == SUBSTITUTE) {
            utf8_append(&out, 0xFFFD);
        } else if (code >= 0) {
            utf8_append(&out, (uint32_t)(code < 0xA0 ? code : 0x2028 + code - 0xA8));
        } else {
            buffer_putc(&out, text[at]);
        }
        at += code >= 0 ? STAND_IN_BYTES : 1;
    }
    return buffer_text(&out);
}
