#include "ciplan/base/json_stream.h"

#include "ciplan/base/text.h"

#include <string.h>

enum {
    LOOK_AHEAD_BYTES = 64 * 1024,
    TREE_TO_TEXT = 3,
    LARGEST_VALUE_MB = 64,
    DEEPEST = CJSON_NESTING_LIMIT
};

struct JsonStream {
    Arena *arena, *tree, *outer_tree;
    Input *input;
    Diagnostics *diags;
    Buffer window;
    size_t at, value_at; /* in the window */
    Place place, value_place;
    bool at_end;
};

JsonStream *json_stream_open(Input *input, const char *shown, Diagnostics *diags)
{
    Arena *arena = arena_create();
    JsonStream *stream = NEW(arena, JsonStream);
    *stream = (JsonStream){.arena = arena, .tree = arena_create(), .input = input, .diags = diags};
    stream->window.arena = arena;
    buffer_puts(&stream->window, "");
    stream->place = (Place){.file = shown, .line = 1};
    stream->outer_tree = json_use_arena(stream->tree);
    return stream;
}

void json_stream_close(JsonStream *stream)
{
    json_use_arena(stream->outer_tree);
    arena_destroy(stream->tree);
    arena_destroy(stream->arena);
}

static size_t bytes_ahead(const JsonStream *stream)
{
    return stream->window.length - stream->at;
}

static void read_ahead(JsonStream *stream, size_t wanted)
{
    Buffer *window = &stream->window;
    window->length -= stream->at;
    memmove(window->data, window->data + stream->at, window->length + 1);
    stream->at = 0;
    while (!stream->at_end && window->length < wanted) {
        size_t length = 0;
        const char *piece = input_next(stream->input, &length);
        stream->at_end = piece == NULL;
        buffer_append(window, piece, length);
    }
}

static Place place_after(Place place, const char *from, const char *to)
{
    for (; (from = memchr(from, '\n', (size_t)(to - from))) != NULL; from++) {
        place.line += place.line < INT32_MAX;
    }
    return place;
}

void json_stream_skip(JsonStream *stream, size_t count)
{
    const char *from = stream->window.data + stream->at;
    stream->place = place_after(stream->place, from, from + count);
    stream->at += count;
}

size_t json_remark_length(const char *text, size_t length)
{
    bool is_remark = length >= 3 &&
                     (text[0] == '#' || memcmp(text, "//", 2) == 0 || memcmp(text, "```", 3) == 0);
    const char *end = is_remark ? memchr(text, '\n', length) : NULL;
    return end != NULL ? (size_t)(end + 1 - text) : is_remark * length;
}

const char *json_stream_peek(JsonStream *stream)
{
    while (true) {
        if (bytes_ahead(stream) < LOOK_AHEAD_BYTES && !stream->at_end) {
            read_ahead(stream, (size_t)LOOK_AHEAD_BYTES * 4);
        }
        const char *text = stream->window.data + stream->at;
        /* Files that were joined keep their byte order marks. */
        size_t blanks =
            text_starts_with(text, "\uFEFF") ? strlen("\uFEFF") : strspn(text, " \t\r\n");
        blanks = blanks > 0 ? blanks : json_remark_length(text, bytes_ahead(stream));
        if (blanks == 0) {
            return text;
        }
        json_stream_skip(stream, blanks);
    }
}

/* cJSON gives no reason, so this looks at the brackets up to where it stopped. */
static const char *explain(const char *start, const char *stop, bool is_last_line)
{
    int depth = 0;
    bool in_string = false;
    const char *end = is_last_line ? stop + strlen(stop) : stop;
    for (const char *at = start; at < end && depth < DEEPEST; at++) {
        if (in_string && *at == '\\') {
            at++;
        } else if (*at == '"') {
            in_string = !in_string;
        } else if (!in_string) {
            depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        }
    }
    if (depth >= DEEPEST) {
        return "the JSON is nested too deeply: the limit is 1,000 levels";
    }
    return is_last_line && (depth > 0 || in_string)
               ? "the JSON stops in the middle of a value: the file was cut short"
               : NULL;
}

/* What other languages allow. cJSON stops at the fault or just after it. */
static const char *explain_dialect(const char *start, const char *stop)
{
    if (text_starts_with(stop, "NaN") || text_starts_with(stop, "Infinity")) {
        return "JSON has no NaN or Infinity: write null";
    }
    if (*stop == '\'' || (stop > start && stop[-1] == '\'')) {
        return "JSON puts text in double quotes; in Python, save it with json.dump";
    }
    for (const char *at = stop > start ? stop - 1 : stop; at <= stop && *at != '\0'; at++) {
        const char *before = at;
        while (before > start && strchr(" \t\r\n", before[-1]) != NULL) {
            before--;
        }
        if (before > start && before[-1] == ',' && (*at == '}' || *at == ']')) {
            return "JSON allows no comma before a closing bracket";
        }
    }
    return NULL;
}

static void report_failure(JsonStream *stream, const char *start, const char *stop)
{
    const char *line_end = stop + strcspn(stop, "\n");
    bool is_last_line = stream->at_end && line_end[strspn(line_end, " \t\r\n")] == '\0';
    const char *cause = explain_dialect(start, stop);
    cause = cause != NULL ? cause : explain(start, stop, is_last_line);
    Place place = place_after(stream->place, start, stop);
    if (cause != NULL) {
        diag_error(stream->diags, place, "bad-json", "%s", cause);
        return;
    }
    while (stop > start && ((unsigned char)*stop & 0xC0U) == 0x80) {
        stop--;
    }
    int shown = 0;
    while (stop + shown < line_end &&
           (shown < 24 || ((unsigned char)stop[shown] & 0xC0U) == 0x80)) {
        shown++;
    }
    const char *origin = place.line > stream->place.line
                             ? arena_printf(stream->tree, ", in the value that starts on line %d",
                                            stream->place.line)
                             : "";
    diag_error(stream->diags, place, "bad-json", "this is not valid JSON near `%.*s`%s", shown,
               stop, origin);
}

const cJSON *json_stream_value(JsonStream *stream)
{
    for (const char *start = json_stream_peek(stream);; start = stream->window.data) {
        const char *stop = start;
        arena_reset(stream->tree);
        const cJSON *value = cJSON_ParseWithLengthOpts(start, bytes_ahead(stream), &stop, false);
        if (value != NULL) {
            stream->value_at = stream->at;
            stream->value_place = stream->place;
            json_stream_skip(stream, (size_t)(stop - start));
            return value;
        }
        if (input_failed(stream->input)) {
            return NULL;
        }
        /* No token spans lines, so only on the window's last line can more text help. */
        const char *line_end = strchr(stop, '\n');
        if (stream->at_end || (line_end != NULL && line_end[1] != '\0')) {
            report_failure(stream, start, stop);
            return NULL;
        }
        size_t most = (size_t)LARGEST_VALUE_MB << 20U;
        /* Very many tiny values make a tree many times the size of their text. */
        if (bytes_ahead(stream) >= most || arena_size(stream->tree) >= most * TREE_TO_TEXT) {
            diag_error(stream->diags, stream->place, "too-large",
                       "this JSON object is broken or too large: the limit for one is %d MB, or %d "
                       "MB once read",
                       LARGEST_VALUE_MB, LARGEST_VALUE_MB * TREE_TO_TEXT);
            return NULL;
        }
        read_ahead(stream, bytes_ahead(stream) < most / 2 ? bytes_ahead(stream) * 2 : most);
    }
}

Place json_stream_place(const JsonStream *stream, const char *text)
{
    const char *start = stream->window.data + stream->value_at;
    const char *found = text != NULL ? strstr(start, text) : NULL;
    bool is_inside = found != NULL && found < stream->window.data + stream->at;
    return place_after(stream->value_place, start, is_inside ? found : start);
}

bool json_stream_refuse(JsonStream *stream, const char *expected)
{
    bool at_end = *json_stream_peek(stream) == '\0';
    if (input_failed(stream->input)) {
        return false;
    }
    return diag_error(stream->diags, stream->place, "bad-json", "expected %s%s", expected,
                      at_end ? ", but the file ends: it was cut short" : " here");
}
