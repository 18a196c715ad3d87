/* Whether path filters leave some pull request without a check. Patterns cannot be compared as
 * text, so each gives an example of a file, and the filters are tried on those. One file is enough:
 * a filter lets a change through if it lets any of its files through. */
#include "ciplan/review/checks.h"

#include <string.h>

static const char *example_of(Arena *arena, const char *pattern)
{
    Buffer file = {.arena = arena};
    for (const char *at = pattern + (pattern[0] == '!'); *at != '\0'; at++) {
        if (text_starts_with(at, "**")) {
            buffer_puts(&file, "x/y");
            at++;
        } else if (*at == '[' && strchr(at, ']') != NULL) {
            buffer_putc(&file, at[1]);
            at = strchr(at, ']');
        } else if (*at == '\\' && at[1] != '\0') {
            buffer_putc(&file, *++at);
        } else if (*at != '?' && *at != '+') {
            buffer_putc(&file, (char)(*at == '*' ? 'x' : *at));
        }
    }
    return buffer_text(&file);
}

static void add_patterns(Arena *arena, const Checks *checks, Strings *patterns)
{
    EACH (check, *checks) {
        const Strings own =
            check->filtered_by != NULL ? check->filtered_by->paths.patterns : (Strings){0};
        EACH (pattern, own) {
            strings_add_once(arena, patterns, *pattern + (**pattern == '!'));
        }
    }
}

/* A pattern for any folder is also tried within each folder that another names. */
static Strings examples_of(Arena *arena, const Strings *patterns)
{
    Strings files = {0};
    EACH (pattern, *patterns) {
        PUSH(arena, files, example_of(arena, *pattern));
    }
    PUSH(arena, files, "x/y");
    for (size_t i = 0; i < patterns->count; i++) {
        for (size_t j = 0; text_starts_with(patterns->items[i], "**") && j < patterns->count; j++) {
            if (text_ends_with(patterns->items[j], "**")) {
                PUSH(arena, files, arena_printf(arena, "%s/%s", files.items[j], files.items[i]));
            }
        }
    }
    return files;
}

static bool is_reported_for(const Checks *checks, const char *file)
{
    EACH (check, *checks) {
        const Trigger *trigger = check->filtered_by;
        if (trigger == NULL ||
            (takes_every_commit(trigger) && filter_passes(&trigger->paths, file))) {
            return true;
        }
    }
    return false;
}

bool checks_lose_changes(Arena *arena, const Checks *before, const Checks *after)
{
    Strings patterns = {0};
    add_patterns(arena, before, &patterns);
    add_patterns(arena, after, &patterns);
    Strings files = examples_of(arena, &patterns);
    EACH (file, files) {
        if ((before->count == 0 || is_reported_for(before, *file)) &&
            !is_reported_for(after, *file)) {
            return true;
        }
    }
    return false;
}
