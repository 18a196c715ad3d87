#include "ciplan/report/diagnostics.h"

#include "ciplan/report/escape.h"
#include "ciplan/report/width.h"

#include <string.h>

/* Characters of a long line that are quoted, on each side of the caret. */
enum { QUOTED_AROUND = 80 };

/* NULL if the text has fewer lines. */
static const char *line_start(const char *text, int line)
{
    for (; line > 1; line--) {
        text += strcspn(text, "\r\n");
        if (*text == '\0') {
            return NULL;
        }
        text += text_starts_with(text, "\r\n") ? 2 : 1;
    }
    return text;
}

static const char *skip_characters(const char *text, int count)
{
    for (; count > 0 && strchr("\r\n", *text) == NULL; count--) {
        character_next(&text);
    }
    return text;
}

static const char *shown(Arena *arena, const char *from, const char *until, bool is_cut)
{
    char *text = arena_printf(arena, "%s%.*s", is_cut ? "..." : "", (int)(until - from), from);
    for (char *tab = strchr(text, '\t'); tab != NULL; tab = strchr(tab, '\t')) {
        *tab = ' ';
    }
    return escape_terminal(arena, text);
}

static void quote(Page *page, Place place, Tone tone)
{
    const char *line = line_start(place.text, place.line);
    if (line == NULL) {
        return;
    }
    Arena *arena = page->out.arena;
    const char *from = skip_characters(line, place.column - 1 - QUOTED_AROUND);
    const char *caret = skip_characters(line, place.column - 1);
    const char *until = skip_characters(caret, QUOTED_AROUND);
    const char *number = arena_printf(arena, "%d", place.line);
    const char *margin = arena_printf(arena, "%*s |", (int)strlen(number), "");

    page_paragraph(page, TONE_FAINT, "%s", margin);
    page_span(page, TONE_FAINT, arena_printf(arena, "%s | ", number));
    buffer_printf(&page->out, "%s%s\n", shown(arena, from, until, from > line),
                  strchr("\r\n", *until) == NULL ? "..." : "");
    if (place.column > 0) {
        page_span(page, TONE_FAINT, margin);
        buffer_printf(&page->out, " %*s", (int)width_of(shown(arena, from, caret, from > line)),
                      "");
        page_span(page, tone, "^");
        buffer_putc(&page->out, '\n');
    }
}

static const char *place_prefix(Arena *arena, Place place)
{
    if (place.file == NULL) {
        return "ciplan: ";
    }
    if (place.line <= 0) {
        return arena_printf(arena, "%s: ", place.file);
    }
    if (place.column <= 0) {
        return arena_printf(arena, "%s:%d: ", place.file, place.line);
    }
    return arena_printf(arena, "%s:%d:%d: ", place.file, place.line, place.column);
}

static void page_diagnostic(Page *page, const Diagnostic *diagnostic)
{
    Arena *arena = page->out.arena;
    Place place = diagnostic->place;
    bool is_error = diagnostic->severity == SEVERITY_ERROR;
    page_span(page, is_error ? TONE_BAD : TONE_WARN,
              arena_printf(arena, "%s%s", place_prefix(arena, place), is_error ? "" : "warning: "));
    page_span(page, TONE_PLAIN, diagnostic->text);
    if (!is_error || place.file != NULL) {
        page_span(page, TONE_FAINT, arena_printf(arena, " [%s]", diagnostic->code));
    }
    buffer_putc(&page->out, '\n');
    if (place.text != NULL && place.line > 0) {
        quote(page, place, is_error ? TONE_BAD : TONE_WARN);
    }
}

void page_diagnostics(Page *page, const Diagnostics *diags)
{
    for (Severity severity = SEVERITY_WARNING; severity <= SEVERITY_ERROR; severity++) {
        EACH (diagnostic, diags->list) {
            if (diagnostic->severity == severity) {
                page_diagnostic(page, diagnostic);
            }
        }
    }
}

void page_annotation(Page *page, const char *level, Place place, const char *title,
                     const char *text)
{
    Buffer *out = &page->out;
    buffer_printf(out, "::%s ", level);
    if (place.file != NULL) {
        buffer_printf(out, "file=%s,", escape_command_property(out->arena, place.file));
    }
    if (place.file != NULL && place.line > 0) {
        buffer_printf(out, "line=%d,", place.line);
    }
    buffer_printf(out, "title=%s::%s\n", escape_command_property(out->arena, title),
                  escape_command_message(out->arena, text));
}
