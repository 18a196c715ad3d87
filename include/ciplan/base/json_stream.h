/* JSON too large to hold: the caller steps over brackets and commas itself, and has one value at a
 * time parsed. While a stream is open, cJSON allocates from it. */
#ifndef CIPLAN_BASE_JSON_STREAM_H
#define CIPLAN_BASE_JSON_STREAM_H

#include "ciplan/base/input.h"
#include "ciplan/base/json.h"

typedef struct JsonStream JsonStream;

JsonStream *json_stream_open(Input *input, const char *shown, Diagnostics *diags);
void json_stream_close(JsonStream *stream);

/* The length of a comment or of Markdown's fence that starts here, with its line's end; else 0. */
size_t json_remark_length(const char *text, size_t length);

/* The text from the next token on: a few kilobytes at least, unless it ends sooner. */
const char *json_stream_peek(JsonStream *stream);
/* Steps over bytes that json_stream_peek showed. */
void json_stream_skip(JsonStream *stream, size_t count);
/* The next value, valid until the next call on the stream; NULL after an error. */
const cJSON *json_stream_value(JsonStream *stream);
/* The line in the last value where `text` first stands, else the line where that value starts. */
Place json_stream_place(const JsonStream *stream, const char *text);
/* Reports that the next token is not what was `expected`. Returns false. */
bool json_stream_refuse(JsonStream *stream, const char *expected);

#endif
