/* ASCII, which is nearly all of any file, takes a short cut; libutf8proc reads the rest. */
#include "ciplan/base/utf8.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

size_t ascii_length(const char *bytes, size_t length)
{
    size_t at = 0;
    for (uint64_t word = 0; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        if ((word & 0x8080808080808080ULL) != 0) {
            break;
        }
    }
    while (at < length && (unsigned char)bytes[at] < 0x80) {
        at++;
    }
    return at;
}

size_t utf8_valid_length(const char *bytes, size_t length)
{
    size_t at = 0;
    utf8proc_ssize_t taken = 0;
    do {
        at += (size_t)taken;
        at += ascii_length(bytes + at, length - at);
        int32_t character = 0;
        taken = utf8proc_iterate((const utf8proc_uint8_t *)bytes + at,
                                 (utf8proc_ssize_t)(length - at), &character);
    } while (taken > 0);
    return at;
}

int32_t character_next(const char **text)
{
    int32_t character = (unsigned char)**text;
    utf8proc_ssize_t taken =
        character < 0x80 ? 1 : utf8proc_iterate((const utf8proc_uint8_t *)*text, -1, &character);
    *text += taken > 0 ? taken : 1;
    return taken > 0 ? character : NOT_A_CHARACTER;
}

uint32_t utf8_next(const char **text)
{
    int32_t character = character_next(text);
    return character != NOT_A_CHARACTER ? (uint32_t)character : 0xFFFD;
}

void utf8_append(Buffer *buffer, uint32_t code)
{
    utf8proc_uint8_t bytes[4];
    utf8proc_ssize_t length = utf8proc_encode_char((int32_t)code, bytes);
    buffer_append(buffer, (const char *)bytes, (size_t)length);
}

const char *utf8_loose(Arena *arena, const char *text)
{
    if (text == NULL || text[ascii_length(text, strlen(text))] == '\0') {
        return text != NULL ? text_lower(arena, text) : NULL;
    }
    utf8proc_uint8_t *folded = utf8proc_NFKC_Casefold((const utf8proc_uint8_t *)text);
    const char *copy = folded != NULL ? arena_strdup(arena, (const char *)folded) : text;
    free(folded);
    return copy;
}
