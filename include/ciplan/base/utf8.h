/* The characters of UTF-8 text. */
#ifndef CIPLAN_BASE_UTF8_H
#define CIPLAN_BASE_UTF8_H

#include "ciplan/base/text.h"

/* How many of the first `length` bytes come before one that is not ASCII. */
size_t ascii_length(const char *bytes, size_t length);
/* The character at `*text`, which moves past it. A stray byte counts as one character. */
uint32_t utf8_next(const char **text);
void utf8_append(Buffer *buffer, uint32_t code);

#endif
