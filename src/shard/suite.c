#include "ciplan/shard/suite.h"

#include <string.h>

/* A thousand years: sums stay far from overflowing. */
#define MOST_MICROS ((int64_t)(3.2e10 * SECOND_MICROS))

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

/* What `pytest --collect-only -q` and `go test -list` print after their tests. */
static bool is_summary(const char *line)
{
    bool counts = *line >= '0' && *line <= '9' && strstr(line, "::") == NULL &&
                  strstr(line, " collected") != NULL;
    return counts || text_starts_with(line, "ok  \t") || text_starts_with(line, "?   \t");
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

static TestList read_list(Arena *arena, const Source *source)
{
    TestList list = {0};
    for (const char *at = source->text; *at != '\0'; at += strspn(at, "\r\n")) {
        size_t length = strcspn(at, "\r\n");
        const char *name = text_trim(arena, arena_strndup(arena, at, length));
        at += length;
        if (*name == '\0' || is_summary(name)) {
            continue;
        }
        Listed *entry = map_get(&list.by_name, without_dot_slash(name));
        if (entry == NULL) {
            entry = NEW(arena, Listed);
            map_put(arena, &list.by_name, without_dot_slash(name), entry);
            PUSH(arena, list.entries, entry);
        }
        if (entry->timing.name == NULL || strcmp(name, entry->timing.name) < 0) {
            entry->timing = timing_of_name(arena, name);
        }
    }
    index_endings(arena, &list);
    return list;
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

static TimingList apply_list(Arena *arena, const TimingList *timings, const Source *source,
                             Suite *suite, Diagnostics *diags)
{
    TestList list = read_list(arena, source);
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
    return listed;
}

static const char *piece_name(const Timing *timing, Grouping by)
{
    if (by == BY_FILE && timing->file != NULL) {
        return timing->file;
    }
    return by != BY_TEST && timing->class_name != NULL ? timing->class_name : timing->name;
}

static int compare_pieces(const void *a, const void *b)
{
    const Piece *first = a;
    const Piece *second = b;
    return first->micros != second->micros ? ORDER(second->micros, first->micros)
                                           : strcmp(first->name, second->name);
}

/* A file with tests of its own beside classes can only be named whole, and then takes in its
 * classes, which would otherwise run twice. Likewise a class takes in those within it. */
static const char *outermost(Arena *arena, const Map *groups, const char *name)
{
    for (const char *at = strstr(name, "::"); at != NULL; at = strstr(at + 2, "::")) {
        const char *outer = map_get(groups, arena_strndup(arena, name, (size_t)(at - name)));
        if (outer != NULL) {
            return outer;
        }
    }
    return name;
}

static bool group(Arena *arena, const TimingList *tests, Suite *suite, Diagnostics *diags)
{
    Map classes = {0};
    EACH (test, *tests) {
        if (suite->by == BY_CLASS && !test->is_setup) {
            map_put(arena, &classes, piece_name(test, BY_CLASS), piece_name(test, BY_CLASS));
        }
    }
    Map by_name = {0};
    Piece *pieces = NEW_ARRAY(arena, Piece, tests->count);
    EACH (test, *tests) {
        if (test->is_setup && suite->by != BY_FILE) {
            continue;
        }
        const char *name = piece_name(test, suite->by);
        name = suite->by == BY_CLASS ? outermost(arena, &classes, name) : name;
        Piece *piece = map_get(&by_name, name);
        if (piece == NULL) {
            piece = &pieces[suite->pieces.count++];
            piece->name = name;
            map_put(arena, &by_name, name, piece);
        }
        piece->micros += test->micros;
        suite->total_micros += test->micros;
        if (suite->total_micros > MOST_MICROS) {
            return diag_error(diags, NOWHERE, "limit",
                              "the tests add up to more than the limit of 1,000 years");
        }
    }
    suite->pieces.items = pieces;
    suite->pieces.capacity = tests->count;
    SORT(suite->pieces, compare_pieces);
    return true;
}

static void warn_of_missing_files(const TimingList *tests, Diagnostics *diags)
{
    EACH (test, *tests) {
        if (test->file == NULL) {
            diag_warn(diags, NOWHERE, "no-file",
                      "the timings name no file for some tests, such as %s; their classes stand in",
                      test->name);
            return;
        }
    }
}

static void warn_of_guesses(const TimingList *timings, Diagnostics *diags)
{
    size_t count = 0;
    const char *first = NULL;
    EACH (timing, *timings) {
        count += timing->is_guess;
        first = first == NULL && timing->is_guess ? timing->name : first;
    }
    if (count > 0) {
        diag_warn(diags, NOWHERE, "no-time",
                  "the median time stands in for tests without one (%zu, such as %s)", count,
                  first);
    }
}

bool suite_build(Arena *arena, const TimingList *timings, const Source *list, Grouping by,
                 Suite *suite, Diagnostics *diags)
{
    *suite = (Suite){.by = by};
    warn_of_guesses(timings, diags);
    TimingList tests = list != NULL ? apply_list(arena, timings, list, suite, diags) : *timings;
    if (by == BY_FILE) {
        warn_of_missing_files(&tests, diags);
    }
    if (!group(arena, &tests, suite, diags)) {
        return false;
    }
    if (suite->pieces.count == 0) {
        return diag_error(diags, (Place){.file = list != NULL ? list->path : NULL}, "no-tests",
                          "%s no tests", list != NULL ? "the list has" : "the timings have");
    }
    if (suite->total_micros == 0) {
        diag_warn(diags, NOWHERE, "no-timings", "every time is 0, so tests are split by count");
    }
    return true;
}
