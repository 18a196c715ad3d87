/* `playwright test --reporter=json`. A test's projects and retries add up. */
#include "ciplan/shard/readers.h"

#include <math.h>

static bool add_spec(const Reader *reader, const cJSON *spec, const char *file, const char *group)
{
    Timing timing = {.name = reader_test_name(reader, group, json_string(spec, "title")),
                     .class_name = group,
                     .file = file,
                     .skipped = true};
    const cJSON *tests = json_member(spec, "tests");
    const cJSON *test = NULL;
    bool added = reader_add(reader, timing, NAN, 0);
    cJSON_ArrayForEach (test, tests) {
        const cJSON *results = json_member(test, "results");
        const cJSON *result = NULL;
        cJSON_ArrayForEach (result, results) {
            /* A test that was cut short has a duration of -1. */
            double ms = reader_number(json_member(result, "duration"));
            timing.skipped = text_equal(json_string(result, "status"), "skipped");
            added =
                added && reader_add(reader, timing, ms < 0 || timing.skipped ? NAN : ms / 1000, 0);
        }
    }
    return added;
}

static bool add_suite(const Reader *reader, const cJSON *suite, const char *file, const char *group)
{
    const cJSON *specs = json_member(suite, "specs");
    const cJSON *suites = json_member(suite, "suites");
    const cJSON *item = NULL;
    bool added = true;
    cJSON_ArrayForEach (item, specs) {
        added = added && add_spec(reader, item, file, group);
    }
    cJSON_ArrayForEach (item, suites) {
        const char *inner = reader_join(reader, group, json_string(item, "title"));
        added = added && add_suite(reader, item, file, inner);
    }
    return added;
}

ReportStatus read_playwright(const Reader *reader, const cJSON *document)
{
    const cJSON *suites = json_member(document, "suites");
    const cJSON *suite = NULL;
    if (!cJSON_IsArray(suites)) {
        return REPORT_UNKNOWN;
    }
    cJSON_ArrayForEach (suite, suites) {
        const char *file = json_string(suite, "file");
        file = file != NULL ? file : json_string(suite, "title");
        if (!add_suite(reader, suite, file, file)) {
            return REPORT_BROKEN;
        }
    }
    return REPORT_READ;
}
