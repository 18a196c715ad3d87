/* `go test -json`: a stream of events, among which the go tool prints lines of its own. A subtest
 * is part of its test, and a package stands for both class and file. */
#include "ciplan/shard/readers.h"

#include <math.h>
#include <string.h>

static const char *next_event(const char *at)
{
    for (at += strspn(at, " \t\r\n"); *at != '\0' && *at != '{'; at += strspn(at, " \t\r\n")) {
        at += strcspn(at, "\r\n");
    }
    return at;
}

/* What has ended so far within a running package or test. */
static FileTests *parts_of(const Reader *reader, Map *running, const char *name)
{
    FileTests *parts = map_get(running, name);
    if (parts == NULL) {
        parts = NEW(reader->scratch, FileTests);
        map_put(reader->scratch, running, arena_strdup(reader->scratch, name), parts);
    }
    return parts;
}

/* A package's own time has its TestMain, and its parallel tests only as far as they hold it up. */
static bool end_package(const Reader *reader, const char *package, FileTests *tests, double seconds)
{
    FileTests ended = *tests;
    *tests = (FileTests){0};
    Timing timing = {.name = package, .class_name = package, .file = package, .is_setup = true};
    return package == NULL || reader_add_file_time(reader, timing, ended, seconds);
}

static bool add_event(const Reader *reader, const cJSON *event, Map *running)
{
    const char *action = json_string(event, "Action");
    const char *package = json_string(event, "Package");
    const char *test = json_string(event, "Test");
    bool ran = text_equal(action, "pass") || text_equal(action, "fail");
    if (!ran && !text_equal(action, "skip")) {
        return true;
    }
    const cJSON *elapsed = json_member(event, "Elapsed");
    double seconds = elapsed != NULL ? reader_number(elapsed) : 0;
    FileTests *tests = parts_of(reader, running, package != NULL ? package : "");
    if (test == NULL) {
        return end_package(reader, package, tests, seconds);
    }
    size_t length = strcspn(test, "/");
    const char *name = reader_join(reader, package, arena_strndup(reader->scratch, test, length));
    FileTests *subtests = parts_of(reader, running, name);
    if (test[length] != '\0') {
        file_tests_add(subtests, seconds);
        return true;
    }
    /* Subtests that run in parallel are not in their parent's time. */
    seconds = subtests->longest_seconds > 0 ? fmax(seconds, subtests->longest_seconds) : seconds;
    seconds = ran ? seconds : NAN;
    *subtests = (FileTests){0};
    file_tests_add(tests, seconds);
    Timing timing = {.name = name, .class_name = package, .file = package, .skipped = !ran};
    return reader_add(reader, timing, seconds, 0);
}

static bool starts_with_event(const char *at)
{
    const char *action = *at == '{' ? strstr(at, "\"Action\"") : NULL;
    if (action == NULL || action > at + strcspn(at, "}")) {
        return false;
    }
    const char *value = action + strlen("\"Action\"");
    return value[strspn(value, ": ")] == '"';
}

ReportStatus read_go_test(const Reader *reader)
{
    const char *at = next_event(reader->source->text);
    if (!starts_with_event(at)) {
        return REPORT_UNKNOWN;
    }
    Map running = {0};
    Arena *events = arena_create();
    json_use_arena(events);
    bool read = true;
    for (; read && *at != '\0'; at = next_event(at)) {
        arena_reset(events);
        const cJSON *event = reader_parse_json(reader, &at);
        read = event != NULL && add_event(reader, event, &running);
    }
    json_use_arena(reader->scratch);
    arena_destroy(events);
    return read ? REPORT_READ : REPORT_BROKEN;
}
