/* libyaml says which token it missed; people need to hear what they did. */
#include "ciplan/yaml/internal.h"

#include "ciplan/base/text.h"

#include <string.h>

static const char *next_line(const char *line)
{
    line += strcspn(line, "\r\n");
    return line + (line[0] == '\r' && line[1] == '\n' ? 2 : line[0] != '\0');
}

static const char *line_at(Arena *arena, Place place)
{
    const char *line = place.text;
    for (int number = 1; number < place.line; number++) {
        line = next_line(line);
    }
    return arena_strndup(arena, line, strcspn(line, "\r\n"));
}

bool conflict_marker_report(const Source *source, Diagnostics *diags)
{
    int number = 1;
    for (const char *line = source->text; *line != '\0'; line = next_line(line), number++) {
        if (text_starts_with(line, "<<<<<<<") || text_starts_with(line, ">>>>>>>") ||
            text_starts_with(line, "=======")) {
            diag_error(diags, (Place){source->path, number, 1, source->text}, "merge-conflict",
                       "this is the marker of a merge conflict; resolve it first");
            return true;
        }
    }
    return false;
}

/* What follows the line's dashes and its first `key: `. */
static const char *value_in(const char *line)
{
    line += strspn(line, " \t-");
    const char *colon = strstr(line, ": ");
    return colon == NULL ? line : colon + 1 + strspn(colon + 1, " \t");
}

/* A usual mistake that the line shows, or NULL. */
static const char *cause_in(const char *line, const char *problem)
{
    const char *value = value_in(line);
    const char *expression = strstr(value, "${{");
    if (memchr(line, '\t', strspn(line, " \t")) != NULL) {
        return "this line is indented with a tab; YAML takes only spaces";
    }
    if (text_starts_with(line + strspn(line, " "), "\xC2\xA0")) {
        return "this line is indented with no-break spaces; YAML takes only plain ones";
    }
    if (text_starts_with(line, "```")) {
        return "this is the fence of a Markdown code block; remove it, and the one that closes it";
    }
    if (value[0] == '!') {
        return "YAML reads a leading ! as a tag; quote the value, or write ${{ !... }}";
    }
    if (value[0] == '*' && strstr(problem, "alphabetic") != NULL) {
        return "YAML reads a leading * as an alias; quote the value";
    }
    if (expression != NULL && (value[0] == '[' || value[0] == '{')) {
        return "an expression inside [ ] or { } must be quoted: \"${{ ... }}\"";
    }
    if (strstr(problem, "mapping values are not allowed") != NULL) {
        return strstr(value, ": ") != NULL || text_ends_with(value, ":")
                   ? "YAML reads a colon before a blank as the end of a key; quote the value"
                   : "a key cannot start here; check the indentation of this line and the last";
    }
    if (strstr(problem, "cannot start any token") != NULL && value[0] != '\0' &&
        strchr("@`%", value[0]) != NULL) {
        return "a value that starts with @, ` or % must be quoted";
    }
    return NULL;
}

/* Text pasted from a web page. YAML takes such a line for plain text, and stumbles only later. */
static bool no_break_space_report(Diagnostics *diags, Place place)
{
    const char *line = line_at(diags->arena, place);
    const char *colon = strchr(line, ':');
    if (colon == NULL || !text_starts_with(colon + 1, "\xC2\xA0")) {
        return false;
    }
    place.column = (int)(colon - line) + 2;
    diag_error(diags, place, "yaml-syntax",
               "a no-break space follows this colon; YAML takes only a plain one");
    return true;
}

void syntax_error_report(Diagnostics *diags, Place place, const char *problem, Place context,
                         const char *context_text)
{
    Place above = {place.file, place.line > 1 ? place.line - 1 : 1, 1, place.text};
    if (diags == NULL || no_break_space_report(diags, above) ||
        no_break_space_report(diags, place)) {
        return;
    }
    const char *line = line_at(diags->arena, place);
    const char *cause = cause_in(line, problem);
    const char *code = "yaml-syntax";
    if (cause != NULL) {
        diag_error(diags, place, code, "%s", cause);
    } else if (context_text == NULL) {
        diag_error(diags, place, code, "not valid YAML: %s", problem);
    } else if (strstr(context_text, "quoted scalar") != NULL && strstr(problem, "unexpected")) {
        diag_error(diags, context, code, "this quote is never closed");
    } else if (strstr(context_text, "simple key") != NULL) {
        diag_error(diags, context, code, "expected `key: value`; is a colon or a blank missing?");
    } else if (strstr(context_text, "flow") != NULL && line[0] == '\0' && place.line > 1) {
        context.line -= context.line == place.line;
        diag_error(diags, context, code, "the file ends inside a [ or { that is never closed");
    } else if (strstr(context_text, "a block") != NULL && strstr(problem, "did not find") &&
               (size_t)place.column == strspn(line, " ") + 1) {
        diag_error(diags, place, code,
                   "this line does not fit the block that starts on line %d; check its indentation",
                   context.line);
    } else {
        diag_error(diags, place, code, "not valid YAML: %s, %s that starts on line %d", problem,
                   context_text, context.line);
    }
}
