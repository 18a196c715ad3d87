/* Gathers the times of tests from any number of reports, in any of the formats. */
#include "ciplan/base/clock.h"
#include "ciplan/base/file.h"
#include "ciplan/shard/readers.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Together they keep sums of microseconds far from overflowing. */
enum { LONGEST_TEST_DAYS = 7, LONGEST_TOTAL_YEARS = 100 };

typedef struct Sample {
    struct Sample *earlier;
    int64_t micros;
    int report;
    bool ran;
} Sample;

struct TimedTest {
    Timing timing;
    Sample *samples; /* one for each report that timed it, the last first */
};

/* Reports may disagree on a test's class or file; the choice must not depend on their order. */
static void keep_least(Arena *arena, const char **kept, const char *text)
{
    if (text != NULL && (*kept == NULL || strcmp(text, *kept) < 0)) {
        *kept = arena_strdup(arena, text);
    }
}

static struct TimedTest *test_for(Timings *timings, Timing timing)
{
    struct TimedTest *test = map_get(&timings->by_name, timing.name);
    if (test == NULL) {
        test = NEW(timings->arena, struct TimedTest);
        test->timing = (Timing){
            .name = arena_strdup(timings->arena, timing.name), .skipped = true, .is_setup = true};
        map_put(timings->arena, &timings->by_name, test->timing.name, test);
        PUSH(timings->arena, timings->tests, test);
    }
    keep_least(timings->arena, &test->timing.class_name, timing.class_name);
    keep_least(timings->arena, &test->timing.file, timing.file);
    test->timing.skipped = test->timing.skipped && timing.skipped;
    test->timing.is_setup = test->timing.is_setup && timing.is_setup;
    return test;
}

bool reader_add(const Reader *reader, Timing timing, double seconds, int line)
{
    Timings *timings = reader->timings;
    Place place = {reader->source->path, line, 0, reader->source->text};
    if (timing.name == NULL || *timing.name == '\0') {
        return diag_error(reader->diags, place, "bad-timing", "a test has no name");
    }
    if ((seconds < 0 && !timing.is_setup) || fabs(seconds) > LONGEST_TEST_DAYS * DAY_SECONDS) {
        return diag_error(
            reader->diags, place, "bad-timing",
            "\"%s\" takes %g seconds; a test's time is from 0 to the limit of %d days", timing.name,
            seconds, LONGEST_TEST_DAYS);
    }
    struct TimedTest *test = test_for(timings, timing);
    if (isnan(seconds)) {
        return true;
    }
    timings->read_seconds += fabs(seconds);
    if (timings->read_seconds > LONGEST_TOTAL_YEARS * 365.0 * DAY_SECONDS) {
        return diag_error(reader->diags, place, "limit",
                          "the tests add up to more than the limit of %d years",
                          LONGEST_TOTAL_YEARS);
    }
    if (test->samples == NULL || test->samples->report != timings->reports) {
        Sample sample = {.earlier = test->samples, .report = timings->reports};
        test->samples = arena_copy(timings->arena, &sample, 1, sizeof sample);
    }
    test->samples->micros += llround(seconds * SECOND_MICROS);
    test->samples->ran = test->samples->ran || !timing.skipped;
    return true;
}

void file_tests_add(FileTests *tests, double seconds)
{
    if (!isnan(seconds)) {
        tests->seconds += seconds;
        tests->longest_seconds = fmax(tests->longest_seconds, seconds);
    }
}

bool reader_add_file_time(const Reader *reader, Timing file, FileTests tests, double seconds)
{
    /* Far less than one of its tests is no measurement, as for a result from Go's cache. */
    bool is_measured = seconds >= tests.longest_seconds / 2;
    return reader_add(reader, file,
                      is_measured ? fmax(seconds, tests.longest_seconds) - tests.seconds : NAN, 0);
}

Place reader_place(const Reader *reader, const char *at)
{
    const Source *source = reader->source;
    return place_moved((Place){source->path, 1, 1, source->text}, source->text, at);
}

const char *reader_join(const Reader *reader, const char *first, const char *second)
{
    if (first == NULL || *first == '\0') {
        return second;
    }
    if (second == NULL || *second == '\0') {
        return first;
    }
    return arena_printf(reader->scratch, "%s::%s", first, second);
}

const char *reader_test_name(const Reader *reader, const char *group, const char *title)
{
    bool is_untitled = group != NULL && (title == NULL || *title == '\0');
    return reader_join(reader, group, is_untitled ? "(untitled)" : title);
}

double reader_number(const cJSON *value)
{
    const char *text = cJSON_GetStringValue(value);
    if (text == NULL) {
        return cJSON_GetNumberValue(value);
    }
    char *end = NULL;
    double number = strtod(text, &end);
    return end > text && text[strspn(text, "0123456789.eE+-")] == '\0' && *end == '\0' ? number
                                                                                       : NAN;
}

const cJSON *reader_parse_json(const Reader *reader, const char **at)
{
    size_t left = reader->source->length - (size_t)(*at - reader->source->text);
    const cJSON *value = cJSON_ParseWithLengthOpts(*at, left + 1, at, false);
    if (value == NULL) {
        diag_error(reader->diags, reader_place(reader, *at), "bad-json", "%s",
                   **at == '\0' ? "the JSON ends too soon" : "this is not valid JSON");
    }
    return value;
}

static ReportStatus read_json(const Reader *reader)
{
    const char *at = reader->source->text + strspn(reader->source->text, " \t\r\n");
    while (text_starts_with(at, "> ")) { /* `npm test` first echoes its script */
        at += strcspn(at, "\r\n");
        at += strspn(at, " \t\r\n");
    }
    if (*at != '{' && *at != '[') {
        return REPORT_UNKNOWN;
    }
    /* Reports that were joined with cat count as so many. */
    for (bool is_first = true; *at != '\0'; is_first = false) {
        const char *start = at;
        const cJSON *document = reader_parse_json(reader, &at);
        if (document == NULL) {
            return REPORT_BROKEN;
        }
        reader->timings->reports += !is_first;
        ReportStatus status = read_jest(reader, document);
        status = status == REPORT_UNKNOWN ? read_playwright(reader, document) : status;
        status = status == REPORT_UNKNOWN ? read_durations(reader, document) : status;
        if (status == REPORT_UNKNOWN && !is_first) {
            diag_error(reader->diags, reader_place(reader, start), "bad-json",
                       "what follows the report is not one");
            return REPORT_BROKEN;
        }
        if (status != REPORT_READ) {
            return status;
        }
        at += strspn(at, " \t\r\n");
    }
    return REPORT_READ;
}

ReportStatus timings_add_report(Timings *timings, const Source *source, Diagnostics *diags)
{
    static ReportStatus (*const readers[])(const Reader *) = {
        read_junit,       read_go_test,        read_json,
        read_ctest_costs, read_parallel_tests, read_timing_table,
    };
    Reader reader = {timings, arena_create(), source, diags};
    Arena *json_arena = json_use_arena(reader.scratch);
    ReportStatus status = REPORT_UNKNOWN;
    timings->reports++;
    for (size_t i = 0; i < COUNT_OF(readers) && status == REPORT_UNKNOWN; i++) {
        status = readers[i](&reader);
    }
    timings->reports -= status == REPORT_UNKNOWN;
    json_use_arena(json_arena);
    arena_destroy(reader.scratch);
    return status;
}

/* Links to folders are not followed, so the walk ends. */
static bool list_files(Arena *arena, const char *folder, Strings *files, Diagnostics *diags)
{
    Strings names = {0};
    if (!folder_list(arena, folder, &names)) {
        return diag_error(diags, (Place){.file = folder}, "unreadable", "%s", strerror(errno));
    }
    bool listed = true;
    EACH (name, names) {
        const char *path = path_join(arena, folder, *name);
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
            listed = list_files(arena, path, files, diags) && listed;
        } else if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
            PUSH(arena, *files, path);
        }
    }
    return listed;
}

/* Folders of reports also hold logs and screenshots. */
static bool add_folder(Timings *timings, const char *folder, Diagnostics *diags)
{
    Strings files = {0};
    Strings passed_over = {0};
    bool read = list_files(timings->arena, folder, &files, diags);
    EACH (path, files) {
        Arena *arena = arena_create();
        const Source *source = source_read(arena, *path, *path, TIMINGS_MAX_BYTES, NULL);
        ReportStatus status =
            source != NULL ? timings_add_report(timings, source, NULL) : REPORT_UNKNOWN;
        arena_destroy(arena);
        if (status == REPORT_BROKEN) { /* again, to keep the text that the errors quote */
            read = timings_add_path(timings, *path, diags) && read;
        } else if (status == REPORT_UNKNOWN) {
            PUSH(timings->arena, passed_over, *path);
        }
    }
    if (passed_over.count > 0) {
        diag_warn(diags, (Place){.file = folder}, "not-timings",
                  "passed over %zu of %zu files as not timings, such as %s", passed_over.count,
                  files.count, passed_over.items[0]);
    }
    return read;
}

bool timings_add_path(Timings *timings, const char *path, Diagnostics *diags)
{
    if (file_is_folder(path)) {
        return add_folder(timings, path, diags);
    }
    const char *shown = text_equal(path, "-") ? "standard input" : path;
    const Source *source = source_read(timings->arena, path, shown, TIMINGS_MAX_BYTES, diags);
    ReportStatus status =
        source != NULL ? timings_add_report(timings, source, diags) : REPORT_BROKEN;
    if (status == REPORT_UNKNOWN) {
        diag_error(diags, (Place){.file = shown}, "unknown-format",
                   "%s; test timings are JUnit XML, JSON of pytest-split, Knapsack, go test, Jest, "
                   "Vitest or Playwright, a parallel_tests log, CTest's cost data, or a CSV with "
                   "the columns \"test\" and \"seconds\"",
                   source->length == 0 ? "the file is empty" : "the format is not known");
    }
    return status == REPORT_READ;
}

static int compare_micros(const void *a, const void *b)
{
    return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

int64_t micros_median(int64_t *micros, size_t count)
{
    sort_items(micros, count, sizeof *micros, compare_micros);
    return (micros[(count - 1) / 2] + micros[count / 2]) / 2;
}

static size_t gather(const Sample *sample, bool ran, int64_t *micros)
{
    size_t count = 0;
    for (; sample != NULL; sample = sample->earlier) {
        if (sample->ran == ran) {
            micros[count++] = sample->micros;
        }
    }
    return count;
}

static void fill_guesses(Arena *arena, TimingList *list)
{
    VEC(int64_t) known = {0};
    EACH (timing, *list) {
        if (!timing->is_guess && !timing->skipped && !timing->is_setup) {
            PUSH(arena, known, timing->micros);
        }
    }
    int64_t typical = known.count > 0 ? micros_median(known.items, known.count) : 0;
    EACH (timing, *list) {
        timing->micros = timing->is_guess ? typical : timing->micros;
    }
}

TimingList timings_typical(const Timings *timings)
{
    TimingList list = {0};
    bool has_guesses = false;
    int64_t *micros = NEW_ARRAY(timings->arena, int64_t, (size_t)timings->reports + 1);
    EACH (test, timings->tests) {
        Timing timing = (*test)->timing;
        size_t count = gather((*test)->samples, !timing.skipped, micros);
        timing.micros = count > 0 ? micros_median(micros, count) : 0;
        timing.is_guess = count == 0 && !timing.skipped && !timing.is_setup;
        has_guesses = has_guesses || timing.is_guess;
        PUSH(timings->arena, list, timing);
    }
    if (has_guesses) {
        fill_guesses(timings->arena, &list);
    }
    return list;
}
