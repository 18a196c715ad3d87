/* Steps through arrays and pages, however large, and hands on one run or job at a time. */
#include "ciplan/history/readers.h"

#include <stdlib.h>
#include <string.h>

enum { DEEPEST_LIST = 8 };

typedef struct {
    JsonReader reader;
    JsonStream *stream;
    bool is_recognised;
    int depth;
    bool is_page[DEEPEST_LIST + 1]; /* of each open list */
} Walk;

static bool take_token(const char **at, const char *token)
{
    const char *next = *at + strspn(*at, " \t\r\n");
    bool found = text_starts_with(next, token);
    *at = found ? next + strlen(token) : *at;
    return found;
}

/* The length of `{"total_count": 3, "jobs": [` or the like, else 0. */
static size_t page_opening_length(const char *text, size_t *jobs_total)
{
    const char *at = text;
    if (!take_token(&at, "{")) {
        return 0;
    }
    bool has_total = take_token(&at, "\"total_count\"") && take_token(&at, ":");
    char *end = NULL;
    unsigned long total = has_total ? strtoul(at, &end, 10) : 0;
    at = has_total ? end : at;
    if (has_total && !take_token(&at, ",")) {
        return 0;
    }
    bool has_jobs = has_total && take_token(&at, "\"jobs\"");
    if (!(has_jobs || take_token(&at, "\"workflow_runs\"") || take_token(&at, "\"runs\"")) ||
        !take_token(&at, ":") || !take_token(&at, "[")) {
        return 0;
    }
    *jobs_total = has_jobs ? total : 0;
    return (size_t)(at - text);
}

static bool take(JsonStream *stream, char token)
{
    bool found = *json_stream_peek(stream) == token;
    json_stream_skip(stream, found);
    return found;
}

/* A page of runs may go on with their jobs. */
static bool close_page(Walk *walk)
{
    JsonStream *stream = walk->stream;
    while (take(stream, ',')) {
        const char *start = json_stream_peek(stream);
        const char *at = start;
        if (take_token(&at, "\"jobs\"") && take_token(&at, ":") && take_token(&at, "[")) {
            json_stream_skip(stream, (size_t)(at - start));
            walk->is_page[++walk->depth] = true;
            return true;
        }
        if (json_stream_value(stream) == NULL ||
            !(take(stream, ':') || json_stream_refuse(stream, "a colon")) ||
            json_stream_value(stream) == NULL) {
            return false;
        }
    }
    return take(stream, '}') || json_stream_refuse(stream, "the } that ends the page");
}

static ReadStatus read_item(Walk *walk)
{
    const cJSON *value = json_stream_value(walk->stream);
    if (value == NULL) {
        return READ_FAILED;
    }
    ReadStatus status = read_json_object(&walk->reader, value);
    if (status == READ_OTHER_FORMAT && walk->is_recognised) {
        diag_error(walk->reader.builder->diags, json_stream_place(walk->stream, NULL),
                   "bad-history", "this value is neither a run, a job nor a page of them");
        return READ_FAILED;
    }
    walk->is_recognised = true;
    return status;
}

static ReadStatus step(Walk *walk, const char *next)
{
    size_t opening = *next == '[' ? 1 : page_opening_length(next, &walk->reader.jobs_total);
    bool is_fine = true;
    if (opening > 0 && walk->depth == DEEPEST_LIST) {
        is_fine = json_stream_refuse(walk->stream, "a run or a job (the limit is 8 nested lists)");
    } else if (opening > 0) {
        walk->is_page[++walk->depth] = *next != '[';
        json_stream_skip(walk->stream, opening);
    } else if (*next == ']' && walk->depth > 0) {
        json_stream_skip(walk->stream, 1);
        walk->reader.jobs_total = 0;
        is_fine = !walk->is_page[walk->depth--] || close_page(walk);
    } else if (*next == ',') {
        json_stream_skip(walk->stream, 1);
    } else {
        return read_item(walk);
    }
    return is_fine ? READ_DONE : READ_FAILED;
}

ReadStatus read_json_file(Builder *builder, Input *input, const char *shown)
{
    JsonStream *stream = json_stream_open(input, shown, builder->diags);
    Walk walk = {
        .reader = {.builder = builder, .stream = stream, .shown = shown, .loose_run = NONE},
        .stream = stream};
    ReadStatus status = READ_DONE;
    for (const char *next = NULL;
         status == READ_DONE && *(next = json_stream_peek(stream)) != '\0';) {
        status = step(&walk, next);
    }
    if (status == READ_DONE && walk.depth > 0) {
        json_stream_refuse(stream, "the ] that ends the list");
        status = READ_FAILED;
    }
    json_stream_close(stream);
    return input_failed(input) ? READ_FAILED : status;
}
