/* {"test": seconds, ...}, and the [["test", seconds], ...] of early pytest-split. */
#include "ciplan/shard/readers.h"

#include <string.h>

static const char *name_of(const cJSON *item)
{
    return item->string != NULL ? item->string : cJSON_GetStringValue(cJSON_GetArrayItem(item, 0));
}

static const cJSON *time_of(const cJSON *item)
{
    return item->string != NULL ? item : cJSON_GetArrayItem(item, 1);
}

/* cJSON keeps no places, so a faulty name is looked for in the text. 0 if it has escapes. */
static int line_of(const Reader *reader, const char *name)
{
    const char *at = strstr(reader->source->text, arena_printf(reader->scratch, "\"%s\"", name));
    return at != NULL ? reader_place(reader, at).line : 0;
}

static bool add_item(const Reader *reader, const cJSON *item)
{
    const char *name = name_of(item);
    if (name == NULL || !cJSON_IsNumber(time_of(item))) {
        Place place = {reader->source->path, name != NULL ? line_of(reader, name) : 0, 0,
                       reader->source->text};
        return diag_error(reader->diags, place, "bad-timing",
                          "the time of \"%s\" is not a number of seconds",
                          name != NULL ? name : "");
    }
    Timing timing = timing_of_name(reader->scratch, name);
    double seconds = time_of(item)->valuedouble;
    Reader quiet = *reader;
    quiet.diags = NULL;
    return reader_add(&quiet, timing, seconds, 0) ||
           reader_add(reader, timing, seconds, line_of(reader, name));
}

ReportStatus read_durations(const Reader *reader, const cJSON *document)
{
    const cJSON *item = NULL;
    size_t timed = 0;
    size_t others = 0;
    cJSON_ArrayForEach (item, document) {
        bool is_pair = item->string != NULL || cJSON_IsArray(item);
        if (!is_pair || cJSON_IsObject(time_of(item)) || cJSON_IsArray(time_of(item))) {
            return REPORT_UNKNOWN;
        }
        timed += cJSON_IsNumber(time_of(item)) != 0;
        others += cJSON_IsNumber(time_of(item)) == 0;
    }
    if ((timed == 0 && others > 0) || !(cJSON_IsObject(document) || cJSON_IsArray(document))) {
        return REPORT_UNKNOWN;
    }
    cJSON_ArrayForEach (item, document) {
        if (!add_item(reader, item)) {
            return REPORT_BROKEN;
        }
    }
    return REPORT_READ;
}
