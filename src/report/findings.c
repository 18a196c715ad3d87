/* Says what an edit gives up: in the verdict, line by line, and in JSON. */
#include "ciplan/report/findings.h"

#include "ciplan/config/repository.h"
#include "ciplan/report/figures.h"
#include "ciplan/report/forecast.h"
#include "ciplan/report/review.h"
#include "ciplan/workflow/words.h"

enum { MOST_FINDINGS = 12 };

bool review_saves_in_vain(const Review *review)
{
    return review->findings.count > 0 && review->findings.items[0].level == FINDING_BLOCKS &&
           review->delta.metrics[METRIC_COST_USD].mean < 0;
}

static const char *say_harm(const Finding *finding)
{
    if (finding->level == FINDING_BLOCKS) {
        return "Blocks merges.";
    }
    if (text_starts_with(finding->code, "shard-")) {
        return "The shards no longer cover the tests.";
    }
    if (words_contain("artifact-missing group-deadlock runner-retired", finding->code)) {
        return "Breaks a job.";
    }
    return text_starts_with(finding->code, "job-") ? "Lets a job act unguarded."
                                                   : "Lets failures merge.";
}

void say_review_findings(Buffer *line, const Review *review)
{
    Arena *arena = line->arena;
    Strings harms = {0};
    EACH (finding, review->findings) {
        if (finding->level != FINDING_RISK) {
            strings_add_once(arena, &harms, say_harm(finding));
        }
    }
    EACH (harm, harms) {
        say_next(line, *harm);
    }
    if (harms.count == 0 && review->findings.count > 0) {
        say_next(line, arena_printf(arena, "Carries %s.",
                                    figure_counted(arena, (double)review->findings.count, "risk")));
    }
    if (review->accepted.count > 0) {
        say_next(line,
                 arena_printf(arena, "Accepts %s.",
                              figure_counted(arena, (double)review->accepted.count, "finding")));
    }
}

void page_one_finding(Page *page, const Finding *finding, const char *prefix)
{
    static const char *const LABELS[] = {
        [FINDING_BLOCKS] = "BLOCKS", [FINDING_UNTESTED] = "UNSAFE", [FINDING_RISK] = "RISK  "};
    const char *text = say_at(page->out.arena, finding->text, finding->place);
    if (finding->reason != NULL) {
        page_note(page, TONE_FAINT, "ACCEPTED", "%s%s Reason: %s", prefix, text, finding->reason);
    } else {
        page_note(page, finding->level == FINDING_RISK ? TONE_WARN : TONE_BAD,
                  LABELS[finding->level], "%s%s", prefix, text);
    }
}

static void page_list(Page *page, const Findings *findings, size_t most)
{
    for (size_t i = 0; i < findings->count && i < most; i++) {
        page_one_finding(page, &findings->items[i], "");
    }
    if (findings->count > most) {
        page_paragraph(page, TONE_FAINT, "And %zu more; --legs lists them all.",
                       findings->count - most);
    }
}

/* A risk fails nothing, so its id is shown only on request. */
static void page_how_to_accept(Page *page, const Review *review, size_t most, bool with_risks)
{
    Buffer lines = {.arena = page->out.arena};
    for (size_t i = 0; i < review->findings.count && i < most; i++) {
        const Finding *finding = &review->findings.items[i];
        if (with_risks || finding->level != FINDING_RISK) {
            buffer_printf(&lines, "%s\n  %s: YOUR REASON", i == 0 ? "accept:" : "", finding->id);
        }
    }
    if (lines.length > 0) {
        page_gap(page);
        page_paragraph(page, TONE_FAINT,
                       "If that is meant, say why in %s, in this same change:", SETTINGS_PATH);
        page_code(page, "yaml", buffer_text(&lines));
        page_gap(page);
    }
}

void page_review_findings(Page *page, const Review *review, bool lists_all)
{
    size_t most = lists_all ? SIZE_MAX : MOST_FINDINGS;
    page_gap(page);
    page_list(page, &review->findings, most);
    page_list(page, &review->accepted, most);
    if (review->is_check) {
        page_how_to_accept(page, review, most, lists_all);
    }
}

void document_findings(cJSON *parent, const char *name, const Findings *findings)
{
    static const char *const LEVELS[] = {
        [FINDING_BLOCKS] = "blocks", [FINDING_UNTESTED] = "unsafe", [FINDING_RISK] = "risk"};
    cJSON *rows = document_array(parent, name);
    EACH (finding, *findings) {
        cJSON *row = document_object(rows, NULL);
        document_string(row, "id", finding->id);
        document_string(row, "level", LEVELS[finding->level]);
        document_string(row, "code", finding->code);
        document_place(row, finding->place);
        document_string(row, "text", finding->text);
        if (finding->reason != NULL) {
            document_string(row, "reason", finding->reason);
        }
    }
}
