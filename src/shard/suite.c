/* Groups timed tests into the pieces that are laid out. */
#include "ciplan/shard/suite.h"

#include <string.h>

/* A thousand years: sums stay far from overflowing. */
#define MOST_MICROS ((int64_t)(3.2e10 * SECOND_MICROS))

static const char *piece_name(const Timing *timing, Grouping by)
{
    if (by == BY_FILE && timing->file != NULL) {
        return timing->file;
    }
    return by != BY_TEST && timing->class_name != NULL ? timing->class_name : timing->name;
}

int pieces_longest_first(const void *a, const void *b)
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
    Strings around = names_around(arena, name);
    EACH (candidate, around) {
        const char *outer = map_get(groups, *candidate);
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
        if (test->is_setup && suite->by != BY_FILE && map_get(&classes, test->name) == NULL) {
            suite->shared_micros += test->micros > 0 ? test->micros : 0;
            continue;
        }
        const char *name = piece_name(test, suite->by);
        name = suite->by == BY_CLASS ? outermost(arena, &classes, name) : name;
        Piece *piece = map_get(&by_name, name);
        if (piece == NULL) {
            piece = &pieces[suite->pieces.count++];
            piece->name = name;
            if (suite->by != BY_TEST) { /* no two tests have one name */
                map_put(arena, &by_name, name, piece);
            }
        }
        piece->micros += test->micros;
    }
    for (size_t i = 0; i < suite->pieces.count; i++) {
        /* The medians of a file's own time and of its tests' may be from different reports. */
        pieces[i].micros = pieces[i].micros > 0 ? pieces[i].micros : 0;
        suite->total_micros += pieces[i].micros;
        if (suite->total_micros > MOST_MICROS) {
            return diag_error(diags, NOWHERE, "limit",
                              "the tests add up to more than the limit of 1,000 years");
        }
    }
    suite->pieces.items = pieces;
    suite->pieces.capacity = tests->count;
    SORT(suite->pieces, pieces_longest_first);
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
    TimingList tests = *timings;
    if (list != NULL && !suite_apply_list(arena, suite, &tests, list, diags)) {
        return false;
    }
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
    if (suite->shared_micros > suite->total_micros / 4) {
        diag_warn(diags, NOWHERE, "file-time-left-out",
                  "files or packages take %.1f s beyond their tests, which is in no shard's time; "
                  "--by file counts it",
                  (double)suite->shared_micros / SECOND_MICROS);
    }
    if (suite->total_micros == 0) {
        diag_warn(diags, NOWHERE, "no-timings", "every time is 0, so tests are split by count");
    }
    return true;
}
