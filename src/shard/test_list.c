/* The list of today's tests, and how its names find their times. */
#include "ciplan/shard/suite.h"

#include <string.h>

/* A line of the list, with the time of all that it stands for. */
typedef struct {
    Timing timing;
    bool is_timed;
} Listed;

typedef struct {
    VEC(Listed *) entries;
    Map by_name;
    Map by_ending; /* "b/c" and "c" for "a/b/c"; of several names, the least has it */
} TestList;

static const char *without_dot_slash(const char *name)
{
    return text_starts_with(name, "./") ? name + 2 : name;
}

/* The last line of `pytest --collect-only -q`. */
static bool is_pytest_count(const char *line)
{
    bool counts = (*line >= '0' && *line <= '9') || text_starts_with(line, "no tests ");
    return counts && strstr(line, "::") == NULL && strstr(line, " collected") != NULL;
}

/* What `go test -list` prints for each package. */
static bool is_go_summary(const char *line)
{
    return text_starts_with(line, "ok  \t") || text_starts_with(line, "?   \t");
}

/* Shards made from a list that is not whole would pass without running the rest. */
static const char *fault_of(const char *line)
{
    if (text_matches("=*= ERRORS =*=", line, '*') || text_starts_with(line, "FAIL\t")) {
        return "the test runner could not list all the tests";
    }
    if (text_matches("=*= test session starts =*=", line, '*')) {
        return "this is pytest's tree of tests, not their ids; give it --verbosity=-1";
    }
    return NULL;
}

static void add_entry(Arena *arena, TestList *list, const char *name)
{
    Listed *entry = map_get(&list->by_name, without_dot_slash(name));
    if (entry == NULL) {
        entry = NEW(arena, Listed);
        map_put(arena, &list->by_name, without_dot_slash(name), entry);
        PUSH(arena, list->entries, entry);
    }
    if (entry->timing.name == NULL || strcmp(name, entry->timing.name) < 0) {
        entry->timing = timing_of_name(arena, name);
    }
}

static void index_endings(Arena *arena, TestList *list)
{
    EACH (entry, list->entries) {
        const char *name = (*entry)->timing.name;
        for (const char *at = strchr(name, '/'); at != NULL; at = strchr(at + 1, '/')) {
            const Listed *other = map_get(&list->by_ending, at + 1);
            if (other == NULL || strcmp(name, other->timing.name) < 0) {
                map_put(arena, &list->by_ending, at + 1, *entry);
            }
        }
    }
}

/* pytest's warnings and coverage stand between a banner and its count. */
static bool read_list(Arena *arena, const Source *source, TestList *list, Diagnostics *diags)
{
    bool under_banner = false;
    int number = 0;
    for (const char *at = source->text; *at != '\0';) {
        const char *line = timings_next_line(arena, &at);
        const char *fault = fault_of(line);
        number++;
        if (fault != NULL) {
            return diag_error(diags, (Place){source->path, number, 0, source->text}, "bad-list",
                              "%s", fault);
        }
        if (is_pytest_count(line)) {
            under_banner = false;
        } else if (text_matches("===*= * =*===", line, '*') ||
                   text_matches("---*- coverage: *", line, '*')) {
            under_banner = true;
        } else if (*line != '\0' && !under_banner && !is_go_summary(line)) {
            add_entry(arena, list, line);
        }
    }
    if (under_banner) {
        return diag_error(diags, (Place){.file = source->path}, "bad-list",
                          "the list has a banner like pytest's, but not its closing count");
    }
    index_endings(arena, list);
    return true;
}

/* A report may have /home/me/app/src/a.test.js where the list has src/a.test.js, and
 * example.com/pkg::TestA where it has TestA. */
static Listed *find_by_ending(const TestList *list, const char *name)
{
    for (const char *at = name; (at = strpbrk(at, "/:")) != NULL;) {
        at += text_starts_with(at, "::") ? 2 : 1;
        Listed *entry = map_get(&list->by_name, at);
        if (entry != NULL) {
            return entry;
        }
    }
    return NULL;
}

/* The entry for the test itself, else for its class, else for its file. */
static Listed *find_entry(const TestList *list, const Timing *timing)
{
    const char *names[] = {timing->name, timing->class_name, timing->file};
    Listed *entry = NULL;
    for (size_t i = 0; i < COUNT_OF(names) && entry == NULL; i++) {
        entry = names[i] != NULL ? map_get(&list->by_name, without_dot_slash(names[i])) : NULL;
    }
    for (size_t i = 0; i < COUNT_OF(names) && entry == NULL; i++) {
        entry = names[i] != NULL ? find_by_ending(list, names[i]) : NULL;
    }
    /* Playwright's reports leave out the folder of the tests. */
    for (size_t i = 0; i < COUNT_OF(names) && entry == NULL; i++) {
        entry = names[i] != NULL ? map_get(&list->by_ending, without_dot_slash(names[i])) : NULL;
    }
    return entry;
}

bool suite_apply_list(Arena *arena, Suite *suite, TimingList *timings, const Source *source,
                      Diagnostics *diags)
{
    TestList list = {0};
    if (!read_list(arena, source, &list, diags)) {
        return false;
    }
    EACH (timing, *timings) {
        Listed *entry = find_entry(&list, timing);
        suite->dropped_tests += entry == NULL && !timing->is_setup;
        if (entry != NULL) {
            entry->timing.micros += timing->micros;
            entry->is_timed = true;
        }
    }
    VEC(int64_t) known = {0};
    EACH (entry, list.entries) {
        if ((*entry)->is_timed) {
            PUSH(arena, known, (*entry)->timing.micros);
        }
    }
    suite->new_tests = list.entries.count - known.count;
    suite->typical_micros =
        known.count > 0 ? micros_median(known.items, known.count) : (int64_t)SECOND_MICROS;
    if (known.count == 0 && list.entries.count > 0) {
        diag_warn(diags, (Place){.file = source->path}, "no-timings",
                  "no listed test has a time, so they are split by count%s%s",
                  timings->count > 0 ? "; the timings have names such as " : "",
                  timings->count > 0 ? timings->items[0].name : "");
    }
    TimingList listed = {0};
    EACH (entry, list.entries) {
        Timing timing = (*entry)->timing;
        timing.micros = (*entry)->is_timed ? timing.micros : suite->typical_micros;
        PUSH(arena, listed, timing);
    }
    *timings = listed;
    return true;
}
