/* The characters of UTF-8 text, through libutf8proc. */
#ifndef CIPLAN_BASE_UTF8_H
#define CIPLAN_BASE_UTF8_H

#include "ciplan/base/text.h"

enum { NOT_A_CHARACTER = -1 };

/* How many of the first `length` bytes come before one that is not ASCII. */
size_t ascii_length(const char *bytes, size_t length);
/* How many are whole, valid characters. */
size_t utf8_valid_length(const char *bytes, size_t length);
/* Takes one character off `*text`, or one byte that starts none. */
int32_t character_next(const char **text);
/* The same, with U+FFFD for such a byte. */
uint32_t utf8_next(const char **text);
void utf8_append(Buffer *buffer, uint32_t code);
/* Equal for names that differ only as they were typed or saved: in case, in how accents are
 * composed, or in width. NULL stays NULL. */
const char *utf8_loose(Arena *arena, const char *text);

#endif
