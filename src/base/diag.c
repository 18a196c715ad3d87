/* Collects errors and warnings, each once. */
#include "ciplan/base/diag.h"

#include "ciplan/base/utf8.h"

/* Nobody reads more, and the search for repeats stays cheap on a file that is all errors. */
enum { MOST_OF_A_SEVERITY = 1000 };

Place place_moved(Place place, const char *from, const char *to)
{
    while (from < to) {
        int32_t character = character_next(&from);
        bool ends_line = character == '\n' || (character == '\r' && *from != '\n');
        place.line += ends_line;
        place.column = ends_line ? 1 : place.column + 1;
    }
    return place;
}

static void add(Diagnostics *diags, Diagnostic diagnostic)
{
    diags->error_count += diagnostic.severity == SEVERITY_ERROR;
    size_t alike = 0;
    EACH (listed, diags->list) {
        alike += listed->severity == diagnostic.severity;
        if (listed->place.line == diagnostic.place.line &&
            listed->place.column == diagnostic.place.column &&
            text_equal(listed->place.file, diagnostic.place.file) &&
            text_equal(listed->text, diagnostic.text)) {
            return;
        }
    }
    if (alike < MOST_OF_A_SEVERITY) {
        diagnostic.place.file = arena_strdup(diags->arena, diagnostic.place.file);
        PUSH(diags->arena, diags->list, diagnostic);
    }
}

PRINTF_LIKE(5, 0)
static void report(Diagnostics *diags, Severity severity, Place place, const char *code,
                   const char *format, va_list arguments)
{
    if (diags != NULL) {
        const char *text = arena_vprintf(diags->arena, format, arguments);
        add(diags, (Diagnostic){severity, code, text, place});
    }
}

bool diag_error(Diagnostics *diags, Place place, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(diags, SEVERITY_ERROR, place, code, format, arguments);
    va_end(arguments);
    return false;
}

void diag_warn(Diagnostics *diags, Place place, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(diags, SEVERITY_WARNING, place, code, format, arguments);
    va_end(arguments);
}

void diag_merge(Diagnostics *into, const Diagnostics *from)
{
    for (size_t i = 0; into != NULL && i < from->list.count; i++) {
        Diagnostic copy = from->list.items[i];
        copy.text = arena_strdup(into->arena, copy.text);
        add(into, copy);
    }
}
