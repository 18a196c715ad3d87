/* A pattern is read piece by piece, keeping every position in the name that the pieces so far can
 * reach. Nothing is tried twice, so no pattern takes exponential time. */
#include "ciplan/workflow/filter.h"

#include "ciplan/base/utf8.h"

#include <string.h>

enum { SHORT_NAME = 256 };

typedef struct {
    const char *name;
    size_t length;
    bool *reached; /* length + 1 of them */
    size_t first;  /* none before this one is reached; beyond `length` if none is */
} Reach;

/* One character of a name: the bytes of a literal, or what stands between [ and ]. */
typedef struct {
    const char *text;
    size_t length;
    bool is_class;
} Piece;

static Piece read_piece(const char **pattern)
{
    const char *start = *pattern;
    size_t inside = *start == '[' ? strcspn(start + 1, "[]") : 0;
    if (inside > 0 && start[inside + 1] == ']') {
        *pattern += inside + 2;
        return (Piece){start + 1, inside, true};
    }
    if (start[0] == '\\' && start[1] != '\0') {
        *pattern = ++start;
    }
    utf8_next(pattern);
    return (Piece){start, (size_t)(*pattern - start), false};
}

/* The bytes that the piece takes from the start of `text`; 0 if it does not fit. */
static size_t piece_takes(const Piece *piece, const char *text)
{
    if (!piece->is_class) {
        return *text == *piece->text && strncmp(text, piece->text, piece->length) == 0
                   ? piece->length
                   : 0;
    }
    for (size_t i = 0; i < piece->length && *text != '\0'; i++) {
        char low = piece->text[i];
        i += i + 2 < piece->length && piece->text[i + 1] == '-' ? 2 : 0;
        if (*text >= low && *text <= piece->text[i]) {
            return 1;
        }
    }
    return 0;
}

static void take_piece(Reach *reach, const Piece *piece, char repeat)
{
    for (size_t at = reach->length + 1; at-- > reach->first;) {
        size_t taken = reach->reached[at] ? piece_takes(piece, reach->name + at) : 0;
        reach->reached[at] = reach->reached[at] && repeat == '?';
        reach->reached[at + taken] |= taken > 0;
    }
    for (size_t at = reach->first; repeat == '+' && at < reach->length; at++) {
        if (reach->reached[at]) {
            reach->reached[at + piece_takes(piece, reach->name + at)] = true;
        }
    }
    while (reach->first <= reach->length && !reach->reached[reach->first]) {
        reach->first++;
    }
}

/* `start` is the whole pattern's, since two stars that are a whole segment may match no folder. */
static const char *take_stars(Reach *reach, const char *pattern, const char *start)
{
    size_t stars = strspn(pattern, "*");
    bool whole_folders =
        stars > 1 && pattern[stars] == '/' && (pattern == start || pattern[-1] == '/');
    for (size_t at = reach->first; at < reach->length; at++) {
        bool is_slash = reach->name[at] == '/';
        reach->reached[at + 1] |=
            whole_folders ? is_slash : stars > 1 || (reach->reached[at] && !is_slash);
    }
    return pattern + stars + (whole_folders ? 1 : strspn(pattern + stars, "?+"));
}

bool filter_pattern_matches(const char *pattern, const char *name)
{
    if (strpbrk(pattern, "*?+[\\") == NULL) {
        return text_equal(pattern, name);
    }
    bool on_stack[SHORT_NAME] = {0};
    Reach reach = {.name = name, .length = strlen(name), .reached = on_stack};
    Arena *scratch = reach.length >= SHORT_NAME ? arena_create() : NULL;
    if (scratch != NULL) {
        reach.reached = NEW_ARRAY(scratch, bool, reach.length + 1);
    }
    reach.reached[0] = true;
    for (const char *at = pattern; *at != '\0' && reach.first <= reach.length;) {
        if (*at == '*') {
            at = take_stars(&reach, at, pattern);
            continue;
        }
        Piece piece = read_piece(&at);
        take_piece(&reach, &piece, *at);
        at += *at == '?' || *at == '+';
    }
    bool matches = reach.reached[reach.length];
    arena_destroy(scratch);
    return matches;
}

const char *filter_pattern_fault(const char *pattern)
{
    pattern += *pattern == '!';
    if (*pattern == '\0') {
        return "is empty";
    }
    if (*pattern == '?' || *pattern == '+') {
        return "starts with ? or +, which repeat the character before them";
    }
    if (*pattern == '/' || text_starts_with(pattern, "./")) {
        return "matches nothing, since no name starts with / or ./";
    }
    while (*pattern != '\0') {
        bool opens = *pattern == '[';
        if (!read_piece(&pattern).is_class && opens) {
            return "has a [ that opens no list of characters; write \\[ for the character itself";
        }
    }
    return NULL;
}

bool filter_passes(const Filter *filter, const char *name)
{
    for (size_t i = filter->patterns.count; i-- > 0;) {
        const char *pattern = filter->patterns.items[i];
        bool negated = pattern[0] == '!';
        if (filter_pattern_matches(pattern + negated, name)) {
            return negated == filter->ignore;
        }
    }
    return filter->ignore || filter->patterns.count == 0;
}

const char *filter_example(Arena *arena, const char *pattern, char filler)
{
    Buffer name = {.arena = arena};
    for (const char *at = pattern + (pattern[0] == '!'); *at != '\0'; at++) {
        if (text_starts_with(at, "**")) {
            buffer_printf(&name, "%c/%c", filler, filler);
            at += strspn(at, "*") - 1;
        } else if (*at == '[' && strchr(at, ']') != NULL) {
            buffer_putc(&name, at[1]);
            at = strchr(at, ']');
        } else if (*at == '\\' && at[1] != '\0') {
            buffer_putc(&name, *++at);
        } else if (*at != '?' && *at != '+') {
            buffer_putc(&name, (char)(*at == '*' ? filler : *at));
        }
    }
    return buffer_text(&name);
}

Strings filter_example_files(Arena *arena, const Strings *patterns)
{
    enum { MOST_COMBINED = 300 };
    Strings files = {0};
    EACH (pattern, *patterns) {
        PUSH(arena, files, filter_example(arena, *pattern, 'x'));
    }
    PUSH(arena, files, "x/x");
    for (size_t i = 0; i < patterns->count && files.count < MOST_COMBINED; i++) {
        for (size_t j = 0; text_starts_with(patterns->items[i], "**") && j < patterns->count; j++) {
            if (text_ends_with(patterns->items[j], "**")) {
                const char *file = arena_printf(arena, "%s/%s", files.items[j], files.items[i]);
                PUSH(arena, files, file);
            }
        }
    }
    return files;
}
