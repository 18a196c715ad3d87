#include "ciplan/base/utf8.h"

#include <string.h>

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

uint32_t utf8_next(const char **text)
{
    uint32_t code = (unsigned char)*(*text)++;
    if (code < 0xC0) {
        return code;
    }
    unsigned following = code >= 0xF0 ? 3 : code >= 0xE0 ? 2 : 1;
    code &= 0x3FU >> following;
    for (; following > 0 && ((unsigned char)**text & 0xC0U) == 0x80; following--) {
        code = code << 6U | ((unsigned char)*(*text)++ & 0x3FU);
    }
    return code != 0 ? code : 0xFFFD;
}

void utf8_append(Buffer *buffer, uint32_t code)
{
    static const uint32_t lead[] = {0, 0xC0, 0xE0, 0xF0};
    unsigned following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    buffer_putc(buffer, (char)(lead[following] | code >> (6 * following)));
    while (following-- > 0) {
        buffer_putc(buffer, (char)(0x80U | (code >> (6 * following) & 0x3FU)));
    }
}
