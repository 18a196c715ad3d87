/* Gives each name in the list of today's tests the time of all that it stands for. */
#include "ciplan/shard/suite.h"
#include "ciplan/shard/test_list.h"

#include <string.h>

typedef struct {
    Timing timing;
    bool is_timed;
} Listed;

typedef struct {
    Arena *arena;
    VEC(Listed *) entries;
    Map by_name;
    Map files;  /* each listed file, to its spelling in the list */
    Map paired; /* the listed file for each timed one */
} TestList;

/* What a name starts with: its file, else its package or class. */
static const char *file_of(Arena *arena, const Timing *timing)
{
    bool starts_name = timing->file != NULL && text_starts_with(timing->name, timing->file);
    return path_without_dot(starts_name ? timing->file : timing_of_name(arena, timing->name).file);
}

static void add_entry(TestList *list, const char *name)
{
    Listed *entry = map_get(&list->by_name, path_without_dot(name));
    if (entry == NULL) {
        entry = NEW(list->arena, Listed);
        map_put(list->arena, &list->by_name, path_without_dot(name), entry);
        PUSH(list->arena, list->entries, entry);
    }
    if (entry->timing.name == NULL || strcmp(name, entry->timing.name) < 0) {
        entry->timing = timing_of_name(list->arena, name);
    }
}

static void add_file(Arena *arena, const Timing *timing, Map *seen, Strings *files)
{
    const char *file = file_of(arena, timing);
    if (map_get(seen, file) == NULL) {
        map_put(arena, seen, file, timing->file != NULL ? timing->file : file);
        PUSH(arena, *files, file);
    }
}

static void pair_files(TestList *list, const TimingList *timings)
{
    Map seen = {0};
    Strings timed = {0};
    Strings listed = {0};
    EACH (timing, *timings) {
        add_file(list->arena, timing, &seen, &timed);
    }
    EACH (entry, list->entries) {
        add_file(list->arena, &(*entry)->timing, &list->files, &listed);
    }
    list->paired = paths_pair(list->arena, &timed, &listed);
}

/* The entry for the test itself, else for the nearest class or file around it. */
static Listed *find_entry(const TestList *list, const Timing *timing)
{
    const char *timed_file = file_of(list->arena, timing);
    const char *rest = path_without_dot(timing->name) + strlen(timed_file);
    const char *file = map_get(&list->paired, timed_file);
    file = file != NULL ? file : timed_file;
    const char *name = arena_printf(list->arena, "%s%s", file, rest);
    Listed *entry = map_get(&list->by_name, name);
    if (entry != NULL) {
        return entry;
    }
    Strings around = names_around(list->arena, name);
    for (size_t i = around.count; entry == NULL && i > 0; i--) {
        entry = map_get(&list->by_name, around.items[i - 1]);
    }
    entry = entry != NULL ? entry : map_get(&list->by_name, file);
    /* `go test -list` gives TestA for example.com/pkg::TestA. */
    for (const char *at = rest; entry == NULL && (at = strstr(at, "::")) != NULL;) {
        at += 2;
        entry = map_get(&list->by_name, at);
    }
    return entry;
}

/* A file's own time still counts by file where the list names its tests. */
static void keep_file_time(const TestList *list, Timing timing, TimingList *kept)
{
    const char *file = map_get(&list->paired, file_of(list->arena, &timing));
    if (file != NULL) {
        timing.name = timing.class_name = timing.file = map_get(&list->files, file);
        PUSH(list->arena, *kept, timing);
    }
}

static void warn_of_untimed(const TestList *list, const Suite *suite, const char *dropped,
                            Place place, Diagnostics *diags)
{
    enum { USUAL_NEW_SHARE = 5 };
    const char *untimed = NULL;
    EACH (entry, list->entries) {
        untimed = untimed == NULL && !(*entry)->is_timed ? (*entry)->timing.name : untimed;
    }
    const char *others =
        dropped != NULL ? arena_printf(list->arena, "; the timings have names such as %s", dropped)
                        : "";
    if (untimed != NULL && suite->new_tests == list->entries.count) {
        diag_warn(diags, place, "no-timings",
                  "no listed test has a time, so they are split by count%s", others);
    } else if (suite->new_tests > 1 && suite->new_tests * USUAL_NEW_SHARE > list->entries.count) {
        diag_warn(
            diags, place, "many-untimed",
            "%zu of %zu listed names, such as %s, have no time, so the shards may be uneven%s",
            suite->new_tests, list->entries.count, untimed, others);
    }
}

bool suite_apply_list(Arena *arena, Suite *suite, TimingList *timings, const Source *source,
                      Diagnostics *diags)
{
    Strings names = {0};
    if (!test_list_read(arena, source, &names, diags)) {
        return false;
    }
    TestList list = {.arena = arena};
    EACH (name, names) {
        add_entry(&list, *name);
    }
    pair_files(&list, timings);
    TimingList listed = {0};
    const char *dropped = NULL;
    EACH (timing, *timings) {
        Listed *entry = find_entry(&list, timing);
        if (entry != NULL) {
            entry->timing.micros += timing->micros;
            entry->is_timed = true;
        } else if (timing->is_setup) {
            keep_file_time(&list, *timing, &listed);
        } else if (suite->dropped_tests++ == 0) {
            dropped = timing->name;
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
    warn_of_untimed(&list, suite, dropped, (Place){.file = source->path}, diags);
    EACH (entry, list.entries) {
        Timing timing = (*entry)->timing;
        timing.micros = (*entry)->is_timed ? timing.micros : suite->typical_micros;
        PUSH(arena, listed, timing);
    }
    *timings = listed;
    return true;
}
