#include "ciplan/report/eval.h"

#include "ciplan/report/document.h"

static const char *with_gaps_shown(Arena *arena, const char *text)
{
    Buffer shown = {.arena = arena};
    for (; *text != '\0'; text++) {
        if (*text != UNKNOWN_PART) {
            buffer_putc(&shown, *text);
        } else if (text[1] != UNKNOWN_PART) {
            buffer_puts(&shown, "<?>");
        }
    }
    return buffer_text(&shown);
}

/* Line by line and never wrapped, so that a script can read it. */
static void page_lines(Page *page, const char *text)
{
    char *line = arena_strdup(page->out.arena, text);
    for (char *at = line;; at++) {
        bool is_last = *at == '\0';
        if (is_last || *at == '\n') {
            *at = '\0';
            page_span(page, TONE_PLAIN, line);
            buffer_putc(&page->out, '\n');
            line = at + 1;
        }
        if (is_last) {
            return;
        }
    }
}

static void page_unknown(Page *page, const Value *value, const Strings *paths)
{
    Arena *arena = page->out.arena;
    Truth truth = value_truth(value);
    page_paragraph(page, TONE_WARN, "unknown: it rests on %s", strings_join(arena, paths, ", "));
    if (value->string != NULL && truth == TRUTH_TRUE) {
        page_lines(page,
                   arena_printf(arena, "known so far: %s", with_gaps_shown(arena, value->string)));
    } else if (value->kind == VALUE_UNKNOWN && truth != TRUTH_UNKNOWN) {
        page_paragraph(page, TONE_PLAIN, "as a condition it is %s either way",
                       truth == TRUTH_TRUE ? "true" : "false");
    }
    page_paragraph(page, TONE_FAINT,
                   "Supply what you know with --context PATH=VALUE or --event NAME.");
}

void page_value(Page *page, const Value *value, const Diagnostics *diags)
{
    Arena *arena = page->out.arena;
    Strings paths = {0};
    bool is_known = !value_unknown_paths(arena, value, &paths);
    if (page->format == FORMAT_JSON) {
        cJSON *document = document_create();
        if (is_known) {
            cJSON_AddRawToObject(document, "value", value_to_json(arena, value, JSON_COMPACT));
        } else {
            document_strings(document, "unresolved", &paths);
        }
        page_document(page, document, diags);
    } else if (!is_known) {
        page_unknown(page, value, &paths);
    } else {
        page_lines(page, value->kind == VALUE_STRING ? value->string
                                                     : value_to_json(arena, value, JSON_AS_GITHUB));
    }
}
