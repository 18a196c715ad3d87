/* Text files however they were saved: gzip or not; UTF-8, UTF-16, UTF-32 or Windows-1252; with or
 * without a byte order mark. What comes out is valid UTF-8 without a mark or NUL. Line ends are
 * left as they are. */
#ifndef CIPLAN_BASE_INPUT_H
#define CIPLAN_BASE_INPUT_H

#include "ciplan/base/diag.h"

typedef enum {
    ENCODING_UTF8,
    ENCODING_UTF8_BOM,
    ENCODING_UTF16LE,
    ENCODING_UTF16BE,
    ENCODING_UTF32LE,
    ENCODING_UTF32BE,
    ENCODING_WINDOWS_1252
} Encoding;

typedef struct {
    const char *path; /* as shown to the user */
    const char *text;
    size_t length;
    Encoding encoding; /* as saved */
} Source;

/* Reads a whole file ("-" is standard input), shown as `shown`. More than `max_bytes` of text, a
 * missing file or one that is not text is an error, and gives NULL. */
Source *source_read(Arena *arena, const char *path, const char *shown, size_t max_bytes,
                    Diagnostics *diags);
/* The same for bytes that are already in memory. */
Source *source_decode(Arena *arena, const char *bytes, size_t length, const char *shown,
                      size_t max_bytes, Diagnostics *diags);
/* Wraps clean UTF-8, without copying it. */
Source *source_of_text(Arena *arena, const char *shown, const char *text);
/* The bytes to save: the text in its encoding again. NULL if it no longer fits that encoding. */
const char *source_encode(Arena *arena, const Source *source, size_t *length);

/* The same text piece by piece, for files that are too large to hold. */
typedef struct Input Input;

/* Reads the file's first `saved_bytes`; SIZE_MAX for all. */
Input *input_open(const char *path, const char *shown, size_t saved_bytes, Diagnostics *diags);
/* The next piece, valid until the next call. It ends on a whole character, and is not terminated.
 * NULL at the end, or after an error. */
const char *input_next(Input *input, size_t *length);
/* Makes input_next give its last piece again. */
void input_repeat(Input *input);
/* All that is left, as source_read gives it. */
Source *input_rest(Arena *arena, Input *input, size_t max_bytes);
bool input_failed(const Input *input);
void input_close(Input *input);

#endif
