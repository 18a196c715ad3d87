/* A result under construction. The same calls give terminal text, Markdown or HTML; as CSV, only
 * tables come out. All text is escaped here, so pass names as they are, and no markup. */
#ifndef CIPLAN_REPORT_PAGE_H
#define CIPLAN_REPORT_PAGE_H

#include "ciplan/base/text.h"

typedef enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_MARKDOWN,
    FORMAT_HTML,
    FORMAT_CSV,
    FORMAT_PATCH,
    FORMAT_COUNT
} Format;

/* In HTML these are the classes "strong", "faint", "good", "warn" and "bad". */
typedef enum { TONE_PLAIN, TONE_STRONG, TONE_FAINT, TONE_GOOD, TONE_WARN, TONE_BAD } Tone;

/* `Page page = {.out = {.arena = arena}, .format = FORMAT_MARKDOWN};` */
typedef struct {
    Buffer out; /* append to it for what must come out as it is: a patch, your own markup */
    Format format;
    bool color;
    size_t width; /* in columns; 0, as in a pipe: nothing is wrapped or cut */
} Page;

/* An empty line, unless the page is empty or ends in one. Markdown gets those it needs anyway. */
void page_gap(Page *page);
/* Has a gap before it. */
void page_heading(Page *page, const char *format, ...) PRINTF_LIKE(2, 3);
/* Wrapped to the width. */
void page_paragraph(Page *page, Tone tone, const char *format, ...) PRINTF_LIKE(3, 4);
/* An item of a list: indented in the terminal, with a bullet elsewhere. */
void page_item(Page *page, const char *format, ...) PRINTF_LIKE(2, 3);
/* "BLOCKS  text": the label has the tone, and the text hangs beside it. In the terminal, blanks
 * that end the label line it up with others. */
void page_note(Page *page, Tone tone, const char *label, const char *format, ...) PRINTF_LIKE(4, 5);
/* Lines to read or copy, never wrapped: a command, a patch. `language` is for Markdown, or "". */
void page_code(Page *page, const char *language, const char *lines);
/* Appends escaped text in a tone, with no line end, for a layout of your own. */
void page_span(Page *page, Tone tone, const char *text);

#endif
