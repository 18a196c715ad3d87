#include "ciplan/report/page.h"

#include "ciplan/report/escape.h"
#include "ciplan/report/width.h"

#include <string.h>

/* Longer lines are hard to read, and shorter ones cannot hang beside a label. */
enum { WIDEST_PARAGRAPH = 100, NARROWEST_PARAGRAPH = 24 };

static const struct {
    const char *terminal, *html_class;
    bool bold;
} TONES[] = {
    [TONE_STRONG] = {"\033[1m", "strong", true}, [TONE_FAINT] = {"\033[2m", "faint", false},
    [TONE_GOOD] = {"\033[32m", "good", false},   [TONE_WARN] = {"\033[33m", "warn", true},
    [TONE_BAD] = {"\033[1;31m", "bad", true},
};

#define FORMAT_ARGUMENTS(text, page, format)                                                       \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    const char *text = arena_vprintf((page)->out.arena, format, arguments);                        \
    va_end(arguments)

void page_span(Page *page, Tone tone, const char *text)
{
    Buffer *out = &page->out;
    bool plain = tone == TONE_PLAIN || text[strspn(text, " ")] == '\0';
    if (page->format == FORMAT_HTML) {
        const char *escaped = escape_html(out->arena, text);
        if (plain) {
            buffer_puts(out, escaped);
        } else {
            buffer_printf(out, "<span class=\"%s\">%s</span>", TONES[tone].html_class, escaped);
        }
    } else if (page->format == FORMAT_MARKDOWN) {
        if (plain || !TONES[tone].bold) {
            buffer_puts(out, escape_markdown(out->arena, text));
        } else {
            buffer_printf(out, "**%s**", escape_markdown(out->arena, text_trim(out->arena, text)));
        }
    } else if (plain || !page->color) {
        buffer_puts(out, escape_terminal(out->arena, text));
    } else {
        buffer_printf(out, "%s%s\033[0m", TONES[tone].terminal, escape_terminal(out->arena, text));
    }
}

static bool ends_in(const Page *page, const char *ending)
{
    size_t length = strlen(ending);
    return page->out.length >= length &&
           memcmp(page->out.data + page->out.length - length, ending, length) == 0;
}

void page_gap(Page *page)
{
    bool has_gaps = page->format != FORMAT_HTML && page->format != FORMAT_CSV;
    if (has_gaps && page->out.length > 0 && !ends_in(page, "\n\n")) {
        buffer_putc(&page->out, '\n');
    }
}

/* The first line goes on from what has been written, which is `indent` columns wide. */
static void wrap(Page *page, Tone tone, const char *text, size_t indent, size_t hanging)
{
    size_t width = page->width < WIDEST_PARAGRAPH ? page->width : WIDEST_PARAGRAPH;
    if (width > 0) {
        width = width > hanging + NARROWEST_PARAGRAPH ? width - hanging : NARROWEST_PARAGRAPH;
    }
    Strings lines = width_wrap(page->out.arena, escape_terminal(page->out.arena, text), width);
    for (size_t i = 0; i < lines.count; i++) {
        buffer_printf(&page->out, "%*s", (int)(i == 0 ? indent : hanging), "");
        page_span(page, tone, lines.items[i]);
        buffer_putc(&page->out, '\n');
    }
}

static void enclose(Page *page, const char *opening, Tone tone, const char *text,
                    const char *closing)
{
    buffer_puts(&page->out, opening);
    page_span(page, tone, text);
    buffer_puts(&page->out, closing);
}

void page_heading(Page *page, const char *format, ...)
{
    FORMAT_ARGUMENTS(text, page, format);
    page_gap(page);
    if (page->format == FORMAT_HTML) {
        enclose(page, "<h2>", TONE_PLAIN, text, "</h2>\n");
    } else if (page->format == FORMAT_MARKDOWN) {
        enclose(page, "### ", TONE_PLAIN, text, "\n\n");
    } else if (page->format != FORMAT_CSV) {
        wrap(page, TONE_STRONG, text, 0, 0);
    }
}

void page_paragraph(Page *page, Tone tone, const char *format, ...)
{
    FORMAT_ARGUMENTS(text, page, format);
    if (page->format == FORMAT_HTML) {
        enclose(page, "<p>", tone, text, "</p>\n");
    } else if (page->format == FORMAT_MARKDOWN) {
        page_gap(page);
        enclose(page, "", tone, text, "\n");
    } else if (page->format != FORMAT_CSV) {
        wrap(page, tone, text, 0, 0);
    }
}

static bool ends_in_markdown_item(const Page *page)
{
    size_t start = page->out.length > 0 ? page->out.length - 1 : 0;
    while (start > 0 && page->out.data[start - 1] != '\n') {
        start--;
    }
    return text_starts_with(buffer_text(&page->out) + start, "- ");
}

/* In Markdown or HTML. Items in a row make one list. */
static void list_item(Page *page, Tone tone, const char *label, const char *text)
{
    static const char list_end[] = "</ul>\n";
    bool html = page->format == FORMAT_HTML;
    if (html && ends_in(page, list_end)) {
        page->out.length -= strlen(list_end);
    } else if (html) {
        buffer_puts(&page->out, "<ul>\n");
    } else if (!ends_in_markdown_item(page)) {
        page_gap(page);
    }
    enclose(page, html ? "<li>" : "- ", tone, label, *label != '\0' ? " " : "");
    enclose(page, "", TONE_PLAIN, text, html ? "</li>\n" : "\n");
    buffer_puts(&page->out, html ? list_end : "");
}

void page_item(Page *page, const char *format, ...)
{
    FORMAT_ARGUMENTS(text, page, format);
    if (page->format == FORMAT_HTML || page->format == FORMAT_MARKDOWN) {
        list_item(page, TONE_PLAIN, "", text);
    } else if (page->format != FORMAT_CSV) {
        wrap(page, TONE_PLAIN, text, 2, 4);
    }
}

void page_note(Page *page, Tone tone, const char *label, const char *format, ...)
{
    FORMAT_ARGUMENTS(text, page, format);
    Arena *arena = page->out.arena;
    if (page->format == FORMAT_HTML || page->format == FORMAT_MARKDOWN) {
        list_item(page, tone, text_trim(arena, label), text);
    } else if (page->format != FORMAT_CSV) {
        page_span(page, tone, label);
        wrap(page, TONE_PLAIN, text, 2, width_of(escape_terminal(arena, label)) + 2);
    }
}

/* Longer than any run of backticks in `lines`, so that they cannot close it. */
static const char *fence_for(Arena *arena, const char *lines)
{
    size_t length = 3;
    for (const char *at = strchr(lines, '`'); at != NULL; at = strchr(at, '`')) {
        size_t run = strspn(at, "`");
        length = run >= length ? run + 1 : length;
        at += run;
    }
    return memset(NEW_ARRAY(arena, char, length + 1), '`', length);
}

static Tone tone_of_code(const char *language, const char *line)
{
    if (!text_equal(language, "diff")) {
        return TONE_PLAIN;
    }
    if (text_starts_with(line, "+++") || text_starts_with(line, "---") || *line == '@') {
        return TONE_FAINT;
    }
    return *line == '+' ? TONE_GOOD : *line == '-' ? TONE_BAD : TONE_PLAIN;
}

void page_code(Page *page, const char *language, const char *lines)
{
    if (page->format == FORMAT_CSV) {
        return;
    }
    Buffer *out = &page->out;
    bool markdown = page->format == FORMAT_MARKDOWN;
    bool html = page->format == FORMAT_HTML;
    const char *fence = fence_for(out->arena, lines);
    if (markdown) {
        page_gap(page);
        buffer_printf(out, "%s%s\n", fence, language);
    }
    buffer_puts(out, html ? "<pre>" : "");
    while (*lines != '\0') {
        size_t length = strcspn(lines, "\n");
        size_t shown = length - (length > 0 && lines[length - 1] == '\r');
        const char *line = arena_strndup(out->arena, lines, shown);
        if (markdown) {
            buffer_printf(out, "%s\n", escape_terminal(out->arena, line));
        } else {
            enclose(page, html || shown == 0 ? "" : "  ", tone_of_code(language, line), line, "\n");
        }
        lines += length + (lines[length] == '\n');
    }
    buffer_puts(out, html ? "</pre>\n" : "");
    if (markdown) {
        buffer_printf(out, "%s\n", fence);
    }
}
