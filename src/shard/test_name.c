/* What a test's name says of its class and file. */
#include "ciplan/shard/timings.h"

#include <string.h>

/* pytest-xdist's `--dist loadgroup` turns a.py::test[1] into a.py::test[1]@group. */
static const char *without_xdist_group(Arena *arena, const char *name)
{
    const char *mark = strrchr(name, '@');
    const char *file_end = mark != NULL ? strstr(name, ".py::") : NULL;
    bool has_group = file_end != NULL && file_end < mark && strchr(mark, ']') == NULL;
    return has_group ? arena_strndup(arena, name, (size_t)(mark - name)) : name;
}

Timing timing_of_name(Arena *arena, const char *name)
{
    name = without_xdist_group(arena, name);
    const char *file_end = strstr(name, "::");
    if (file_end == NULL) {
        /* RSpec's and Playwright's a_spec.rb[1:2] and a.spec.ts:12 */
        const char *dot = strrchr(name, '.');
        const char *place = dot != NULL ? strpbrk(dot, "[:") : NULL;
        bool has_place = place != NULL && place[strspn(place, "[]:0123456789")] == '\0';
        const char *file = has_place ? arena_strndup(arena, name, (size_t)(place - name)) : name;
        return (Timing){.name = name, .class_name = file, .file = file};
    }
    const char *parameters = file_end + strcspn(file_end, "[");
    const char *class_end = file_end;
    for (const char *at = file_end; at != NULL && at < parameters; at = strstr(at + 2, "::")) {
        class_end = at;
    }
    return (Timing){.name = name,
                    .class_name = arena_strndup(arena, name, (size_t)(class_end - name)),
                    .file = arena_strndup(arena, name, (size_t)(file_end - name))};
}

Strings names_around(Arena *arena, const char *name)
{
    enum { DEEPEST = 32 };
    Strings around = {0};
    /* In a path, $ and [ are characters like any other. */
    const char *first_end = strstr(name, "::");
    first_end = first_end != NULL ? first_end : name + strlen(name);
    const char *at = first_end;
    while (at > name && at[-1] != '.' && at[-1] != '/') {
        at--;
    }
    for (; around.count < DEEPEST && (at = strpbrk(at, ":$[")) != NULL; at++) {
        if (*at == '$' || (*at == ':' ? at[1] == ':' : at > first_end)) {
            PUSH(arena, around, arena_strndup(arena, name, (size_t)(at - name)));
        }
    }
    return around;
}

bool path_is_javascript(const char *path)
{
    static const char *const endings[] = {".js", ".jsx", ".mjs", ".cjs",
                                          ".ts", ".tsx", ".mts", ".cts"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (text_ends_with(path, endings[i])) {
            return true;
        }
    }
    return false;
}

const char *path_without_dot(const char *path)
{
    return text_starts_with(path, "./") ? path + 2 : path;
}
