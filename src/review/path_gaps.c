/* Whether path filters leave some pull request without a check. One file is enough to try: a filter
 * lets a change through if it lets any of its files through. */
#include "ciplan/review/checks.h"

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
    Strings files = filter_example_files(arena, &patterns);
    EACH (file, files) {
        if ((before->count == 0 || is_reported_for(before, *file)) &&
            !is_reported_for(after, *file)) {
            return true;
        }
    }
    return false;
}
