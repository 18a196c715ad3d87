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

/* `subtests` has the longest subtest of each running test: those that run in parallel are not in
 * their parent's time. */
static bool add_event(const Reader *reader, const cJSON *event, Map *subtests)
{
    const char *action = json_string(event, "Action");
    const char *package = json_string(event, "Package");
    const char *test = json_string(event, "Test");
    bool ran = text_equal(action, "pass") || text_equal(action, "fail");
    if (test == NULL || !(ran || text_equal(action, "skip"))) {
        return true;
    }
    size_t length = strcspn(test, "/");
    const char *name = reader_join(reader, package, arena_strndup(reader->scratch, test, length));
    double *longest = map_get(subtests, name);
    if (longest == NULL) {
        longest = NEW(reader->scratch, double);
        map_put(reader->scratch, subtests, name, longest);
    }
    const cJSON *elapsed = json_member(event, "Elapsed");
    double seconds = elapsed != NULL ? reader_number(elapsed) : 0;
    seconds = *longest > 0 ? fmax(seconds, *longest) : seconds;
    bool is_subtest = test[length] != '\0';
    *longest = is_subtest ? fmax(seconds, 0) : 0;
    Timing timing = {.name = name, .class_name = package, .file = package, .skipped = !ran};
    return is_subtest || reader_add(reader, timing, ran ? seconds : NAN, 0);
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
    Map subtests = {0};
    Arena *events = arena_create();
    json_use_arena(events);
    bool read = true;
    for (; read && *at != '\0'; at = next_event(at)) {
        arena_reset(events);
        const cJSON *event = reader_parse_json(reader, &at);
        read = event != NULL && add_event(reader, event, &subtests);
    }
    json_use_arena(reader->scratch);
    arena_destroy(events);
    return read ? REPORT_READ : REPORT_BROKEN;
}
