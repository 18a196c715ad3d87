/* {"test": seconds, ...}, and the [["test", seconds], ...] of early pytest-split. */
#include "ciplan/shard/readers.h"

#include <math.h>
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
    double seconds = reader_number(time_of(item));
    if (name == NULL || (isnan(seconds) && !cJSON_IsNull(time_of(item)))) {
        Place place = {reader->source->path, name != NULL ? line_of(reader, name) : 0, 0,
                       reader->source->text};
        return diag_error(reader->diags, place, "bad-timing",
                          "the time of \"%s\" is not a number of seconds",
                          name != NULL ? name : "");
    }
    Timing timing = timing_of_name(reader->scratch, name);
    Reader quiet = *reader;
    quiet.diags = NULL;
    return reader_add(&quiet, timing, seconds, 0) ||
           reader_add(reader, timing, seconds, line_of(reader, name));
}

ReportStatus read_durations(const Reader *reader, const cJSON *document)
{
    const cJSON *item = NULL;
    bool has_time = false;
    cJSON_ArrayForEach (item, document) {
        bool is_pair = item->string != NULL || cJSON_IsArray(item);
        if (!is_pair || cJSON_IsObject(time_of(item)) || cJSON_IsArray(time_of(item))) {
            return REPORT_UNKNOWN;
        }
        has_time = has_time || !isnan(reader_number(time_of(item)));
    }
    if (!(cJSON_IsObject(document) || cJSON_IsArray(document)) ||
        (!has_time && document->child != NULL)) {
        return REPORT_UNKNOWN;
    }
    cJSON_ArrayForEach (item, document) {
        if (!add_item(reader, item)) {
            return REPORT_BROKEN;
        }
    }
    return REPORT_READ;
}
