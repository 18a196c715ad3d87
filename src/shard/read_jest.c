/* `jest --json` and `vitest --reporter=json`. Times are in milliseconds. */
#include "ciplan/shard/readers.h"

#include <math.h>

static bool is_skip(const char *status)
{
    return text_equal(status, "pending") || text_equal(status, "skipped") ||
           text_equal(status, "todo") || text_equal(status, "disabled");
}

static bool add_file(const Reader *reader, const cJSON *result)
{
    const char *file = json_string(result, "name");
    double file_ms = reader_number(json_member(result, "endTime")) -
                     reader_number(json_member(result, "startTime"));
    FileTests added = {0};
    const cJSON *tests = json_member(result, "assertionResults");
    const cJSON *test = NULL;
    cJSON_ArrayForEach (test, tests) {
        const char *group = file;
        const cJSON *title = NULL;
        const cJSON *ancestors = json_member(test, "ancestorTitles");
        cJSON_ArrayForEach (title, ancestors) {
            group = reader_join(reader, group, cJSON_GetStringValue(title));
        }
        bool skipped = is_skip(json_string(test, "status"));
        double ms = skipped ? NAN : reader_number(json_member(test, "duration"));
        const char *own = json_string(test, "title");
        own = own != NULL ? own : json_string(test, "fullName");
        Timing timing = {.name = reader_test_name(reader, group, own),
                         .class_name = group,
                         .file = file,
                         .skipped = skipped};
        if (!reader_add(reader, timing, ms / 1000, 0)) {
            return false;
        }
        file_tests_add(&added, ms / 1000);
    }
    /* A file that lists no tests failed to load, and still has to run. */
    Timing rest = {
        .name = file, .class_name = file, .file = file, .is_setup = cJSON_GetArraySize(tests) > 0};
    return reader_add_file_time(reader, rest, added, file_ms / 1000);
}

ReportStatus read_jest(const Reader *reader, const cJSON *document)
{
    const cJSON *results = json_member(document, "testResults");
    const cJSON *result = NULL;
    if (!cJSON_IsArray(results)) {
        return REPORT_UNKNOWN;
    }
    cJSON_ArrayForEach (result, results) {
        if (!add_file(reader, result)) {
            return REPORT_BROKEN;
        }
    }
    return REPORT_READ;
}
