/* The result of `diff` and `check` for people: the verdict, what is given up, then the figures. */
#include "ciplan/report/review.h"

#include "ciplan/base/file.h"
#include "ciplan/report/backtest.h"
#include "ciplan/report/coverage.h"
#include "ciplan/report/demand.h"
#include "ciplan/report/figures.h"
#include "ciplan/report/findings.h"
#include "ciplan/report/forecast.h"
#include "ciplan/report/html.h"

#include <math.h>
#include <string.h>

enum { MOST_EFFECTS = 8, MOST_NAMES = 3 };

static const double TRUSTED_REPLAY_ERROR = 0.05;

static size_t limit(const ReportView *view, size_t most)
{
    return view->legs ? SIZE_MAX - 1 : most;
}

const char *say_at(Arena *arena, const char *sentence, Place place)
{
    return place.file != NULL ? arena_printf(arena, "%s (%s)", sentence, say_place(arena, place))
                              : sentence;
}

static void page_names(Page *page, const char *title, const Strings *names, size_t most)
{
    if (names->count > 0) {
        page_paragraph(page, TONE_PLAIN, "%s: %s.", title,
                       strings_quoted(page->out.arena, names, most));
    }
}

static Strings file_names(Arena *arena, const Strings *paths)
{
    Strings names = {0};
    EACH (path, *paths) {
        PUSH(arena, names, path_basename(*path));
    }
    return names;
}

/* Checks and jobs mostly come and go together, so a job is named only if it is no check, and did
 * not come or go with its whole workflow. */
static Strings jobs_of_one_side(Arena *arena, const Review *review, bool added)
{
    const Strings *checks = added ? &review->checks_added : &review->checks_removed;
    const Strings *files = added ? &review->workflows_added : &review->workflows_removed;
    Strings names = {0};
    EACH (change, review->jobs) {
        const JobRow *job = added ? change->after : change->before;
        if ((added ? change->before : change->after) == NULL &&
            !strings_contain(checks, job->name) && !strings_contain(files, job->workflow)) {
            PUSH(arena, names, job->name);
        }
    }
    return names;
}

static void page_structure(Page *page, const Review *review, size_t most)
{
    Arena *arena = page->out.arena;
    Strings workflows_added = file_names(arena, &review->workflows_added);
    Strings workflows_removed = file_names(arena, &review->workflows_removed);
    Strings jobs_added = jobs_of_one_side(arena, review, true);
    Strings jobs_removed = jobs_of_one_side(arena, review, false);
    page_gap(page);
    page_names(page, "Workflows added", &workflows_added, most);
    page_names(page, "Workflows removed", &workflows_removed, most);
    EACH (move, review->workflows_renamed) {
        page_paragraph(page, TONE_PLAIN, "Renamed, with its history: %s.", *move);
    }
    page_names(page, "Checks added", &review->checks_added, most);
    page_names(page, "Checks removed", &review->checks_removed, most);
    page_names(page, "Jobs added", &jobs_added, most);
    page_names(page, "Jobs removed", &jobs_removed, most);
}

static void page_caveats(Page *page, const Review *review, Span span, size_t most)
{
    Arena *arena = page->out.arena;
    Strings changed = {0};
    EACH (job, review->after->not_modelled) {
        strings_add_once(arena, &changed, job->job);
    }
    if (changed.count > 0) {
        page_paragraph(page, TONE_WARN,
                       "Not modelled: the steps of %s changed; try --speedup or --duration.",
                       strings_quoted(arena, &changed, most));
    }
    if (!review_has_figures(review)) {
        page_history_advice(page);
        return;
    }
    page_runner_speeds(page, review->after, span, most);
    Strings unseen = file_names(arena, &review->edited_unseen);
    page_names(page, "Edited, but left out for lack of recorded runs", &unseen, most);
}

static const char *say_replay_error(Arena *arena, double error)
{
    if (isnan(error)) {
        return "";
    }
    if (fabs(error) < 0.0005) {
        return "; replay matches the recorded bill";
    }
    const char *size = figure_percent(arena, fabs(error));
    if (fabs(error) <= TRUSTED_REPLAY_ERROR) {
        return arena_printf(arena, "; replay is within %s of the recorded bill", size);
    }
    return arena_printf(arena, "; replay is %s %s the recorded bill (\"ciplan backtest\" says why)",
                        size, error > 0 ? "over" : "under");
}

static void page_footer(Page *page, const Review *review)
{
    Arena *arena = page->out.arena;
    Buffer line = {.arena = arena};
    say_next(&line, arena_printf(arena, "%s%s against %s.",
                                 page->format == FORMAT_MARKDOWN ? "ciplan: " : "",
                                 review->after_label, review->before_label));
    if (review->before->recorded_runs > 0) {
        say_next(&line, arena_printf(arena, "%s%s.", say_history(arena, review->before),
                                     say_replay_error(arena, review->replay_error)));
    }
    page_gap(page);
    page_paragraph(page, fabs(review->replay_error) > TRUSTED_REPLAY_ERROR ? TONE_WARN : TONE_FAINT,
                   "%s", buffer_text(&line));
    const char *track_record = say_track_record(arena, review->track_record);
    if (track_record != NULL) {
        page_paragraph(page, TONE_FAINT, "%s", track_record);
    }
}

/* Sentences that are the same up to their first name differ only in the jobs that they list. */
static bool has_sentence_like(const Strings *sentences, const char *sentence)
{
    size_t length = strcspn(sentence, "\"") + 1;
    EACH (listed, *sentences) {
        if (strncmp(*listed, sentence, length) == 0) {
            return true;
        }
    }
    return false;
}

Strings review_assumptions(Arena *arena, const Review *review)
{
    Strings all = {0};
    EACH (sentence, review->after->assumptions) {
        PUSH(arena, all, *sentence);
    }
    EACH (sentence, review->before->assumptions) {
        if (!has_sentence_like(&review->after->assumptions, *sentence)) {
            PUSH(arena, all, arena_printf(arena, "Before the edit: %s", *sentence));
        }
    }
    return all;
}

/* A terminal gets what fits a glance; a comment and a web page can fold the rest away. */
static void page_details(Page *page, const Review *review, const ReportView *view, Span span)
{
    bool has_one_after = review->best_count == NULL;
    if (page->format == FORMAT_HTML && has_one_after) {
        html_costs(page, review->before, review->after, span);
        html_waits(page, review->before, review->after);
        html_timelines(page, review->before, review->after);
    }
    html_fold_begin(page, "Jobs and assumptions");
    bool legs = view->legs || page->format == FORMAT_HTML;
    if (has_one_after && (legs || page->format != FORMAT_TEXT)) {
        page_review_jobs(page, review, legs, span);
    }
    if (view->trace) {
        page_trace(page, &review->after->trace);
    }
    Strings assumptions = review_assumptions(page->out.arena, review);
    page_assumptions(page, &assumptions);
    html_fold_end(page);
}

static void page_change(Page *page, const Review *review, const ReportView *view)
{
    Span span = say_span(page->out.arena, review->before);
    bool has_figures = review_has_figures(review);
    if (has_figures) {
        page_review_figures(page, review);
    } else {
        page_demand(page, review, limit(view, MOST_EFFECTS));
    }
    if (review->best_count == NULL) {
        if (has_figures) {
            page_review_effects(page, review, span, limit(view, MOST_EFFECTS));
        }
        page_structure(page, review, limit(view, MOST_NAMES));
    }
    page_gap(page);
    page_caveats(page, review, span, limit(view, MOST_NAMES));
    if (has_figures) {
        page_price_notes(page, review->after, view->settings, span);
        page_details(page, review, view, span);
    }
    page_coverage_change(page, review->coverage);
}

/* Whole lines go from the end, where the least important stand. */
static void cut_markdown(Page *page, size_t start)
{
    static const char closing[] = "\n</details>\n\nThe rest is cut to fit a comment.\n";
    size_t end = start + MARKDOWN_MAX_BYTES - sizeof closing;
    Buffer *out = &page->out;
    if (out->length <= start + MARKDOWN_MAX_BYTES) {
        return;
    }
    while (end > start && out->data[end - 1] != '\n') {
        end--;
    }
    out->length = end;
    out->data[end] = '\0';
    bool in_fold = false;
    for (const char *at = out->data + start; (at = strstr(at, "details>")) != NULL; at++) {
        in_fold = at[-1] == '<' || (in_fold && at[-1] != '/');
    }
    buffer_puts(out, in_fold ? closing : strchr(closing, '>') + 1);
}

void page_review(Page *page, const Review *review, const ReportView *view, const Diagnostics *diags)
{
    Arena *arena = page->out.arena;
    if (page->format == FORMAT_JSON) {
        page_document(page, review_document(arena, review, view), diags);
        return;
    }
    size_t start = page->out.length;
    bool is_bad = review_is_grave(review) || (review->is_check && !review->passed);
    html_begin(page, review->is_check ? "ciplan check" : "ciplan diff");
    page_answer(page, is_bad ? TONE_BAD : TONE_STRONG, review_verdict(arena, review));
    page_review_findings(page, review, view->legs);
    page_review_budgets(page, review);
    if (!review->unchanged || review->best_count != NULL) {
        page_change(page, review, view);
    } else if (!review->is_check && review->broken.count == 0) {
        page_paragraph(page, TONE_PLAIN,
                       "Edit a workflow, try an edit with an option such as --drop, or name an "
                       "older --base.");
    }
    page_footer(page, review);
    html_end(page);
    if (page->format == FORMAT_MARKDOWN) {
        cut_markdown(page, start);
    }
}
