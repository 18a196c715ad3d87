/* Turns a shard into a test runner's arguments. Jest and Playwright read a bare name as a regular
 * expression, and Vitest as any part of a path, so it could select nothing, or too much. */
#include "ciplan/shard/test_runner.h"

#include <string.h>

/* In a regular expression. The dot also matches itself. */
#define SPECIAL "\\^$*+?()[]{}|"

bool test_runner_takes_only_files(TestRunner runner)
{
    return runner != TEST_RUNNER_PYTEST && runner != TEST_RUNNER_ANY;
}

static void put_literally(Buffer *pattern, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (strchr(SPECIAL ".", text[i]) != NULL) {
            buffer_putc(pattern, '\\');
        }
        buffer_putc(pattern, text[i]);
    }
}

/* Where the path counts from is not known, so only its end is matched. */
static const char *path_ending(const char *path)
{
    while (text_starts_with(path, "./") || text_starts_with(path, "../") || *path == '/') {
        path = strchr(path, '/') + 1;
    }
    return path;
}

/* /(?<!/admin)/login\.ts$/ takes login.ts, and leaves admin/login.ts to its own pattern. */
static Strings playwright_patterns(Arena *arena, const Suite *suite, const Strings *names)
{
    Map by_ending = {0};
    Buffer *patterns = NEW_ARRAY(arena, Buffer, names->count);
    for (size_t i = 0; i < names->count; i++) {
        patterns[i].arena = arena;
        buffer_putc(&patterns[i], '/');
        map_put(arena, &by_ending, path_ending(names->items[i]), &patterns[i]);
    }
    EACH (piece, suite->pieces) {
        const char *path = path_ending(piece->name);
        for (const char *slash = path; (slash = strchr(slash, '/')) != NULL; slash++) {
            Buffer *pattern = map_get(&by_ending, slash + 1);
            if (pattern != NULL) {
                buffer_puts(pattern, "(?<!/");
                put_literally(pattern, path, (size_t)(slash - path));
                buffer_putc(pattern, ')');
            }
        }
    }
    Strings arguments = {0};
    for (size_t i = 0; i < names->count; i++) {
        const char *path = path_ending(names->items[i]);
        buffer_putc(&patterns[i], '/');
        put_literally(&patterns[i], path, strlen(path));
        buffer_puts(&patterns[i], "$/");
        PUSH(arena, arguments, buffer_text(&patterns[i]));
    }
    return arguments;
}

static void warn_of_patterns(Arena *arena, const Suite *suite, Diagnostics *diags)
{
    bool are_scripts = true;
    bool has_special = false;
    EACH (piece, suite->pieces) {
        are_scripts = are_scripts && path_is_javascript(piece->name);
        has_special = has_special || strpbrk(piece->name, SPECIAL) != NULL;
    }
    if (are_scripts && (has_special || suite_has_namesakes(arena, suite))) {
        diag_warn(diags, NOWHERE, "names-as-patterns",
                  "Jest, Vitest and Playwright would read some of these names as patterns, and "
                  "run a file twice or never; name yours with --for");
    }
}

/* xargs would start the runner twice, and Jest's second start would lack its option. */
static void warn_of_length(const Strings *arguments, Diagnostics *diags)
{
    enum { XARGS_BYTES = 120 * 1024 };
    size_t bytes = 0;
    EACH (argument, *arguments) {
        bytes += strlen(*argument) + 1;
    }
    if (bytes > XARGS_BYTES) {
        diag_warn(diags, NOWHERE, "long-arguments",
                  "these %zu bytes must reach the runner in one command; give xargs \"-s %zu\"",
                  bytes, 2 * bytes);
    }
}

Strings test_runner_arguments(Arena *arena, TestRunner runner, const Suite *suite,
                              const Strings *names, Diagnostics *diags)
{
    /* pytest fails if it finds no test, and has no option against that. */
    static const char *const FOR_NOTHING[][2] = {
        [TEST_RUNNER_PYTEST] = {"--version"},
        [TEST_RUNNER_JEST] = {"--passWithNoTests", "ciplan-empty-shard"},
        [TEST_RUNNER_VITEST] = {"--passWithNoTests", "ciplan-empty-shard"},
        [TEST_RUNNER_PLAYWRIGHT] = {"--pass-with-no-tests", "ciplan-empty-shard"}};
    Strings arguments = {0};
    if (runner == TEST_RUNNER_ANY) {
        warn_of_patterns(arena, suite, diags);
        return *names;
    }
    if (names->count == 0) {
        for (size_t i = 0; i < 2 && FOR_NOTHING[runner][i] != NULL; i++) {
            PUSH(arena, arguments, FOR_NOTHING[runner][i]);
        }
        return arguments;
    }
    if (runner == TEST_RUNNER_PLAYWRIGHT) {
        return playwright_patterns(arena, suite, names);
    }
    if (runner == TEST_RUNNER_JEST) {
        PUSH(arena, arguments, "--runTestsByPath");
    }
    EACH (name, *names) {
        /* Neither an option, nor pytest's file of arguments. */
        PUSH(arena, arguments,
             **name == '-' || **name == '@' ? arena_printf(arena, "./%s", *name) : *name);
    }
    if (runner != TEST_RUNNER_PYTEST) {
        warn_of_length(&arguments, diags);
    }
    return arguments;
}
