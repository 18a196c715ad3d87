/* Reads the list of today's tests from what test runners and git print. */
#include "ciplan/shard/test_list.h"

#include "ciplan/base/file.h"

#include <stdlib.h>
#include <string.h>

/* The last line of `pytest --collect-only -q`. */
static bool is_pytest_count(const char *line)
{
    bool counts = (*line >= '0' && *line <= '9') || text_starts_with(line, "no tests ");
    return counts && strstr(line, "::") == NULL && strstr(line, " collected") != NULL;
}

/* What `go test -list` prints for each package, and `playwright test --list` around its tests. */
static bool is_summary(const char *line)
{
    return text_starts_with(line, "ok  \t") || text_starts_with(line, "?   \t") ||
           text_equal(line, "Listing tests:") || text_matches("Total: * in * file*", line, '*');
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

static const char *without_colours(Arena *arena, const char *line)
{
    if (strchr(line, '\x1b') == NULL) {
        return line;
    }
    Buffer plain = {.arena = arena};
    for (const char *at = NULL; (at = strstr(line, "\x1b[")) != NULL;) {
        buffer_append(&plain, line, (size_t)(at - line));
        line = at + 2 + strspn(at + 2, "0123456789;");
        line += *line != '\0';
    }
    buffer_puts(&plain, line);
    return text_trim(arena, buffer_text(&plain));
}

/* Git writes a path with unusual characters as a string of C. */
static const char *unquoted(Arena *arena, const char *line)
{
    static const char LETTERS[] = "abtnvfr";
    if (!text_matches("\"*\\*\"", line, '*')) {
        return line;
    }
    Buffer path = {.arena = arena};
    for (const char *at = line + 1, *end = line + strlen(line) - 1; at < end; at++) {
        if (*at != '\\') {
            buffer_putc(&path, *at);
        } else if (strspn(++at, "01234567") >= 3) {
            buffer_putc(&path, (char)strtol(arena_strndup(arena, at, 3), NULL, 8));
            at += 2;
        } else {
            const char *letter = strchr(LETTERS, *at);
            buffer_putc(&path, (char)(letter != NULL ? '\a' + (letter - LETTERS) : *at));
        }
    }
    const Source *decoded =
        source_decode(arena, path.data, path.length, line, path.length * 4, NULL);
    return decoded != NULL ? decoded->text : line;
}

/* The file in Vitest's "[project] file > title" and Playwright's "[project] › file:3:5 › title". */
static const char *without_project_and_title(Arena *arena, const char *line)
{
    static const char ARROW[] = "\u203a ";
    const char *project_end = *line == '[' ? strstr(line, "] ") : NULL;
    const char *file = project_end != NULL && !file_exists(line) ? project_end + 2 : line;
    file += text_starts_with(file, ARROW) ? strlen(ARROW) : 0;
    const char *title = strstr(file, " \u203a ");
    title = title != NULL ? title : strstr(file, " > ");
    if (title != NULL) {
        char *place = arena_strndup(arena, file, (size_t)(title - file));
        file = strstr(place, "::") == NULL ? timing_of_name(arena, place).file : line;
    }
    return path_is_javascript(file) ? file : line;
}

/* pytest's warnings and coverage stand between a banner and its count. */
bool test_list_read(Arena *arena, const Source *source, Strings *names, Diagnostics *diags)
{
    bool under_banner = false;
    int number = 0;
    for (const char *at = source->text; *at != '\0';) {
        const char *line = without_colours(arena, timings_next_line(arena, &at));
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
        } else if (*line != '\0' && !under_banner && !is_summary(line)) {
            PUSH(arena, *names, without_project_and_title(arena, unquoted(arena, line)));
        }
    }
    return !under_banner ||
           diag_error(diags, (Place){.file = source->path}, "bad-list",
                      "the list has a banner like pytest's, but not its closing count");
}
