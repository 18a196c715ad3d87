/* The page of `optimize`: its suggestions, its advice and the jobs that matter most. */
#include "ciplan/report/optimize.h"

#include "ciplan/report/document.h"
#include "ciplan/report/figures.h"
#include "ciplan/report/html.h"

#include <inttypes.h>

enum { MOST_NAMES = 3, MOST_RUN_IDS = 3, MOST_SENTENCES = 2 };

/* NULL if nothing is to be said. */
static const char *say_missed(Arena *arena, const Suggestion *suggestion)
{
    const MissedFailures *missed = &suggestion->missed;
    if (suggestion->standing != STANDING_REDUCED || missed->of_failed_runs == 0) {
        return NULL;
    }
    const char *all = figure_counted(arena, (double)missed->of_failed_runs, "failed run");
    const char *hedge =
        missed->undecided == 0
            ? ""
            : arena_printf(
                  arena, " In %zu more, fail-fast cancelled the other legs before they could tell.",
                  missed->undecided);
    if (missed->runs.count == 0 && missed->undecided > 0) {
        return arena_printf(arena,
                            "It may have missed %zu of the %s: fail-fast cancelled the other legs "
                            "before they could tell.",
                            missed->undecided, all);
    }
    if (missed->runs.count == 0) {
        return arena_printf(arena, "It would have missed none of the %s.", all);
    }
    Buffer ids = {.arena = arena};
    for (size_t i = 0; i < missed->runs.count && i < MOST_RUN_IDS; i++) {
        buffer_printf(&ids, "%s%" PRId64, i > 0 ? ", " : "",
                      missed->runs.items[missed->runs.count - 1 - i]->id);
    }
    return arena_printf(arena, "It would have missed %zu of the %s (%s%s)%s%s.%s",
                        missed->runs.count, all,
                        missed->runs.count > MOST_RUN_IDS ? "the latest: " : "", buffer_text(&ids),
                        missed->caught_by.count > 0 ? ", caught only by " : "",
                        strings_quoted(arena, &missed->caught_by, MOST_NAMES), hedge);
}

/* A title with its lines hanging under it; in Markdown, one item. */
static void page_entry(Page *page, const char *label, const char *title, const Strings *lines)
{
    Arena *arena = page->out.arena;
    if (page->format == FORMAT_MARKDOWN) {
        page_note(page, TONE_STRONG, arena_printf(arena, "%s %s", text_trim(arena, label), title),
                  "%s", strings_join(arena, lines, " "));
        return;
    }
    page_note(page, TONE_STRONG, label, "%s", title);
    EACH (line, *lines) {
        page_note(page, TONE_PLAIN, "   ", "%s", *line);
    }
}

static const char *say_title(Arena *arena, const char *title, Place place, const char *lever)
{
    return arena_printf(arena, "%s  [%s%s%s]", title, lever, place.file != NULL ? ", " : "",
                        say_place(arena, place));
}

/* NULL if there is nothing to warn of. */
static const char *say_evidence(Arena *arena, const Forecast *baseline, const Evidence *evidence)
{
    const char *runs = figure_counted(arena, (double)evidence->runs, "run");
    if (evidence->is_bunched) {
        return arena_printf(arena, "It rests on %s of %s, and may not recur.", runs,
                            say_window(arena, evidence->from, evidence->until));
    }
    /* A thin history is warned of once, for all. */
    return evidence->is_few && evidence->runs < baseline->recorded_runs
               ? arena_printf(arena, "It rests on only %s.", runs)
               : NULL;
}

static void add_some(Arena *arena, Strings *lines, const char *label, const Strings *sentences)
{
    for (size_t i = 0; i < sentences->count && i < MOST_SENTENCES; i++) {
        size_t left = i + 1 == MOST_SENTENCES ? sentences->count - MOST_SENTENCES : 0;
        PUSH(arena, *lines,
             arena_printf(arena, "%s: %s%s", label, sentences->items[i],
                          left > 0 ? arena_printf(arena, " (And %zu more, in --format json.)", left)
                                   : ""));
    }
}

static const char *say_sites(Arena *arena, const Suggestion *suggestion)
{
    Strings places = {0};
    for (size_t i = 0; i < suggestion->sites.count && i < MOST_NAMES; i++) {
        const Site *site = &suggestion->sites.items[i];
        const char *place = say_place(arena, site->place);
        PUSH(arena, places,
             text_starts_with(suggestion->title, site->title)
                 ? place
                 : arena_printf(arena, "%s (%s)", site->title, place));
    }
    size_t left = suggestion->sites.count - places.count;
    return arena_printf(arena, "Edits: %s%s.", strings_join(arena, &places, "; "),
                        left > 0 ? arena_printf(arena, "; and %zu more", left) : "");
}

static void page_suggestion(Page *page, const Optimization *result, const Suggestion *suggestion,
                            bool marks_plan)
{
    Arena *arena = page->out.arena;
    size_t number = (size_t)(suggestion - result->suggestions.items) + 1;
    Strings lines = {0};
    if (result->baseline->recorded_runs > 0) {
        Buffer figures = {.arena = arena};
        buffer_printf(&figures, "%s%s.",
                      say_delta(arena, result->baseline, &suggestion->next_delta),
                      suggestion->builds_on_plan ? ", on top of the plan" : "");
        say_next(&figures,
                 saving_may_turn(&suggestion->delta) ? "It may as well cost more." : NULL);
        say_next(&figures, say_evidence(arena, result->baseline, &suggestion->evidence));
        PUSH(arena, lines, buffer_text(&figures));
    }
    bool is_bundle = suggestion->sites.count > 1;
    if (is_bundle) {
        PUSH(arena, lines, say_sites(arena, suggestion));
    }
    EACH (note, suggestion->notes) {
        PUSH(arena, lines, *note);
    }
    add_some(arena, &lines, "Gives up", &suggestion->losses);
    const char *missed = say_missed(arena, suggestion);
    if (missed != NULL) {
        PUSH(arena, lines, missed);
    }
    add_some(arena, &lines, "Unproven", &suggestion->doubts);
    page_entry(
        page,
        arena_printf(arena, "%s%*zu", marks_plan && suggestion->in_plan ? "*" : " ", 2, number),
        say_title(arena, suggestion->title, is_bundle ? NOWHERE : suggestion->sites.items[0].place,
                  suggestion->lever),
        &lines);
}

static const char *heading_of(const Suggestion *suggestion)
{
    static const char *const HEADINGS[] = {[STANDING_PROVEN] = "Giving up nothing",
                                           [STANDING_UNPROVEN] = "Needing a look",
                                           [STANDING_REDUCED] = "Reducing checks"};
    return suggestion->is_trade ? "Trading money against wait" : HEADINGS[suggestion->standing];
}

static void page_suggestions(Page *page, const Optimization *result, bool is_picked)
{
    const char *heading = NULL;
    EACH (suggestion, result->suggestions) {
        if (!text_equal(heading, heading_of(suggestion))) {
            heading = heading_of(suggestion);
            page_heading(page, "%s%s", heading,
                         is_picked             ? " (* picked)"
                         : suggestion->in_plan ? ": the plan"
                                               : ": not in the plan");
        }
        page_suggestion(page, result, suggestion, is_picked);
    }
}

static const char *bullet_of(const Page *page)
{
    return page->format == FORMAT_MARKDOWN ? "" : "  -";
}

static const char *say_worth(Arena *arena, const Forecast *baseline, const Advice *advice)
{
    if (advice->lacks_price) {
        return arena_printf(arena, "Machines at an unknown price; %s.",
                            say_wait_delta(arena, baseline, advice->delta));
    }
    if (advice->delta != NULL) {
        return arena_printf(arena, "%s.", say_delta(arena, baseline, advice->delta));
    }
    Span span = say_span(arena, baseline);
    Strings parts = {0};
    if (advice->saved.usd > 0) {
        PUSH(arena, parts, figure_usd(arena, advice->saved.usd * span.factor));
    }
    if (advice->saved.unpriced_minutes > 0) {
        PUSH(
            arena, parts,
            figure_counted(arena, advice->saved.unpriced_minutes * span.factor, "unpriced minute"));
    }
    return parts.count == 0 ? NULL
                            : arena_printf(arena, "Might save %s %s.",
                                           strings_join(arena, &parts, " and "), span.words);
}

static void page_advice(Page *page, const Optimization *result)
{
    Arena *arena = page->out.arena;
    if (result->advice.count > 0) {
        page_heading(page, "Advice: beyond a patch");
    }
    EACH (advice, result->advice) {
        Buffer text = {.arena = arena};
        say_next(&text, say_worth(arena, result->baseline, advice));
        say_next(&text, strings_join(arena, &advice->notes, " "));
        Strings lines = {0};
        PUSH(arena, lines, buffer_text(&text));
        if (advice->command != NULL) {
            PUSH(arena, lines, arena_printf(arena, "See: %s", advice->command));
        }
        page_entry(page, bullet_of(page),
                   say_title(arena, advice->title, advice->place, advice->lever), &lines);
    }
}

static void page_bottlenecks(Page *page, const Optimization *result)
{
    Arena *arena = page->out.arena;
    EACH (job, result->bottlenecks) {
        const char *measure = job->measure == GOAL_WAIT ? "wait" : "money";
        if (job == result->bottlenecks.items || job[-1].measure != job->measure) {
            bool is_mixed = job->measure == GOAL_COST &&
                            result->baseline->totals.metrics[METRIC_UNPRICED_MINUTES].mean > 0;
            page_heading(page, "Where the %s goes%s", measure,
                         is_mixed ? ", if unpriced minutes cost as Linux does" : "");
        }
        Buffer text = {.arena = arena};
        say_next(&text, strings_join(arena, &job->notes, " "));
        if (job->numbers.count > 0) {
            say_next(&text, arena_printf(arena, "See %s.", say_numbers(arena, &job->numbers)));
        }
        page_entry(page, bullet_of(page),
                   arena_printf(arena, "\"%s\" has %s of the %s  [%s]", job->job,
                                figure_percent(arena, job->share), measure,
                                say_place(arena, job->place)),
                   &(Strings){&(const char *){buffer_text(&text)}, 1, 1});
    }
    if (result->suggestions.count == 0) {
        page_gap(page);
        if (result->tried_levers.count > 0) {
            page_paragraph(page, TONE_PLAIN, "Tried, with too little gain: %s.",
                           strings_join(arena, &result->tried_levers, ", "));
        }
        page_paragraph(page, TONE_FAINT, "Nothing to apply to: %s.",
                       strings_join(arena, &result->unfit_levers, ", "));
    }
}

static void page_next_steps(Page *page, const OptimizeView *view)
{
    const Optimization *result = view->result;
    bool has_plan = result->plan.numbers.count > 0;
    if (result->suggestions.count == 0) {
        return;
    }
    page_gap(page);
    if (result->suggestions.count > 1 && result->baseline->recorded_runs > 0) {
        page_paragraph(page, TONE_FAINT,
                       "Each edit is priced alone; they overlap, so their figures do not add up.");
    }
    if (view->written.count > 0) {
        page_paragraph(page, TONE_GOOD, "Wrote %s. \"ciplan diff\" reviews the change.",
                       strings_join(page->out.arena, &view->written, ", "));
    } else if (has_plan) {
        page_paragraph(
            page, TONE_PLAIN,
            "--format patch prints the plan, --apply writes it, and --pick N,N makes another.");
    } else {
        page_paragraph(page, TONE_PLAIN,
                       "--pick N,N makes a plan of some, for --format patch or --apply.");
    }
    if (page->format == FORMAT_MARKDOWN && has_plan) {
        html_fold_begin(page, "The plan as a patch");
        page_code(page, "diff", result->patch);
        html_fold_end(page);
    }
}

void page_optimization(Page *page, const OptimizeView *view, const Diagnostics *diags)
{
    Arena *arena = page->out.arena;
    const Optimization *result = view->result;
    if (page->format == FORMAT_PATCH) {
        buffer_puts(&page->out, result->patch);
        return;
    }
    if (page->format == FORMAT_JSON) {
        page_document(page, optimization_document(arena, view), diags);
        return;
    }
    const Forecast *baseline = result->baseline;
    bool is_picked = view->request->picks.count > 0;
    page_answer(page, result->plan.meets_limits ? TONE_STRONG : TONE_BAD,
                optimization_verdict(arena, view));
    if (baseline->recorded_runs == 0) {
        page_suggestions(page, result, is_picked);
        page_next_steps(page, view);
        page_history_advice(page);
        return;
    }
    page_plan(page, result);
    page_price_notes(page, baseline, view->request->options->settings, say_span(arena, baseline));
    page_suggestions(page, result, is_picked);
    page_advice(page, result);
    page_bottlenecks(page, result);
    page_frontier(page, result);
    Strings assumptions = optimization_assumptions(arena, result);
    page_assumptions(page, &assumptions);
    page_next_steps(page, view);
    page_source(page, baseline);
}
