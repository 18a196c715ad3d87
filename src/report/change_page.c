/* The result of `report --compare` for people: how the bill and the wait moved, then why. */
#include "ciplan/report/statement.h"

#include "ciplan/report/figures.h"

#include <math.h>

enum { MOST_REASONS = 8, COMMIT_DIGITS = 7 };

/* A move that is smaller than this share needs no table. */
static const double LEAST_SIZE = 0.001;

static const char *say_length(Arena *arena, double seconds)
{
    return fmod(seconds, DAY_SECONDS) == 0 ? figure_counted(arena, seconds / DAY_SECONDS, "day")
                                           : figure_duration(arena, seconds);
}

/* "up 48% from $6.55" */
static const char *say_move(Arena *arena, const char *(*figure)(Arena *, double), double earlier,
                            double later)
{
    const char *before = figure(arena, earlier);
    if (text_equal(before, figure(arena, later))) {
        return "the same as";
    }
    const char *share =
        earlier > 0 ? arena_printf(arena, " %s", figure_percent(arena, fabs(later / earlier - 1)))
                    : "";
    return arena_printf(arena, "%s%s from %s", later > earlier ? "up" : "down", share, before);
}

static const char *say_bill(Arena *arena, const SpanChange *change)
{
    const Spend *earlier = &change->sides[EARLIER].spend;
    const Spend *later = &change->sides[LATER].spend;
    const char *length = say_length(arena, change->span_seconds);
    const char *about = change->is_sampled ? "about " : "";
    Buffer line = {.arena = arena};
    if (earlier->cost_usd + later->cost_usd > 0) {
        buffer_printf(&line, "The last %s cost %s%s, %s in the %s before.", length, about,
                      figure_usd(arena, later->cost_usd),
                      say_move(arena, figure_usd, earlier->cost_usd, later->cost_usd), length);
    }
    if (earlier->unpriced_minutes + later->unpriced_minutes > 0) {
        say_next(
            &line,
            arena_printf(
                arena, "Runners with no price took %s%s in the last %s, %s in the %s before.",
                about, figure_counted(arena, later->unpriced_minutes, "minute"), length,
                say_move(arena, figure_count, earlier->unpriced_minutes, later->unpriced_minutes),
                length));
    }
    return line.length > 0 ? buffer_text(&line) : "Neither span has a job that cost anything.";
}

static const char *say_change(Arena *arena, const SpanChange *change, bool is_public)
{
    const char *wait = NULL;
    if (change->event != NULL) {
        double earlier = change->sides[EARLIER].wait_p50_seconds;
        double later = change->sides[LATER].wait_p50_seconds;
        const char *move = say_move(arena, figure_duration, earlier, later);
        wait = arena_printf(arena, "%s wait %s, %s%s.", say_waiters(arena, change->event),
                            figure_duration(arena, later), move,
                            text_ends_with(move, " as") ? " before" : "");
    }
    Buffer line = {.arena = arena};
    say_next(&line, is_public ? wait : say_bill(arena, change));
    say_next(&line, is_public ? say_bill(arena, change) : wait);
    return buffer_text(&line);
}

const char *say_reason(Arena *arena, const Reason *reason)
{
    static const char *const WORDS[] = {[REASON_RUNS] = "number of runs",
                                        [REASON_TRIGGERS] = "runs, after an edit of its triggers",
                                        [REASON_JOB_RUNS] = "share of runs that it is in",
                                        [REASON_DURATION] = "duration",
                                        [REASON_ADDED] = "added",
                                        [REASON_REMOVED] = "removed",
                                        [REASON_EDITED] = "edited",
                                        [REASON_RERUNS] = "re-runs",
                                        [REASON_RUNNER] = "price of its runners",
                                        [REASON_QUEUE] = "queue for",
                                        [REASON_PATH] = "on the critical path",
                                        [REASON_CUT_SHORT] = "failed or cancelled",
                                        [REASON_REST] = "all else"};
    const char *words = WORDS[reason->kind];
    if (reason->step != NULL) {
        return arena_printf(arena, "%s: \"%s\"", words, reason->step);
    }
    if (reason->kind == REASON_QUEUE) {
        return arena_printf(arena, "%s %s", words, say_labels(reason->labels[LATER]));
    }
    return reason->labels[LATER] != NULL
               ? arena_printf(arena, "%s to %s", say_labels(reason->labels[EARLIER]),
                              reason->labels[LATER])
               : words;
}

const char *say_reason_place(Arena *arena, const Reason *reason)
{
    if (reason->of.name != NULL) {
        return say_legs(arena, &reason->of, reason->legs);
    }
    if (reason->of.job != NULL) {
        return reason->of.job;
    }
    return reason->of.workflow != NULL ? say_workflow(reason->of.workflow) : "";
}

static const char *say_level(Arena *arena, const Reason *reason, Side side)
{
    double level = reason->level[side];
    if (isnan(level)) {
        return "";
    }
    switch (reason_unit(reason)) {
    case LEVEL_COUNT:
        return figure_count(arena, round(level));
    case LEVEL_SHARE:
        return figure_percent(arena, level);
    default:
        return figure_duration(arena, level);
    }
}

const char *say_commit(Arena *arena, double moment, const char *commit)
{
    return arena_printf(arena, "%s, %.*s", say_date(arena, moment), COMMIT_DIGITS, commit);
}

static const char *say_since(Arena *arena, const Reason *reason)
{
    const Shift *shift = &reason->shift;
    if (isnan(shift->since)) {
        return reason->kind == REASON_REST ? "" : "no clear day";
    }
    const char *day = say_date(arena, shift->since);
    if (shift->commit != NULL) {
        return say_commit(arena, shift->since, shift->commit);
    }
    return shift->is_gradual ? arena_printf(arena, "%s, gradually", day) : day;
}

static void add_reason(Table *table, Arena *arena, const Reason *reason, bool of_wait,
                       bool names_workflows)
{
    const Spend *spend = &reason->spend;
    const char *place = say_reason_place(arena, reason);
    table_row(table);
    if (names_workflows && reason->of.job_key != 0) {
        place = arena_printf(arena, "%s, %s", place, say_workflow(reason->of.workflow));
    }
    table_cell(table, "%s", place);
    table_cell(table, "%s", say_reason(arena, reason));
    if (of_wait) {
        table_cell(table, "%s", figure_duration_change(arena, reason->wait_seconds));
    } else {
        bool is_unpriced = fabs(spend->cost_usd) < 1e-6 && fabs(spend->unpriced_minutes) > 1e-6;
        table_cell(table, "%s",
                   is_unpriced ? "no price" : figure_usd_change(arena, spend->cost_usd));
        table_cell(table, "%s", figure_count_change(arena, spend->billed_minutes));
    }
    table_cell(table, "%s", say_since(arena, reason));
    table_cell(table, "%s", say_level(arena, reason, EARLIER));
    table_cell(table, "%s", say_level(arena, reason, LATER));
}

static void page_reasons(Page *page, const Statement *statement, const Reasons *reasons,
                         bool of_wait, bool in_full)
{
    if (reasons->count == 0 || reasons->items[0].size < LEAST_SIZE) {
        return;
    }
    Arena *arena = page->out.arena;
    Table *table = table_create(arena);
    table_column(table, "where", COLUMN_LEFT);
    table_column(table, "what changed", COLUMN_LEFT);
    table_column(table, of_wait ? "wait" : "cost", COLUMN_RIGHT);
    if (!of_wait) {
        table_column(table, "minutes",
                     COLUMN_RIGHT | (statement->by_minutes ? 0 : COLUMN_OPTIONAL));
    }
    table_column(table, "since", COLUMN_RIGHT);
    table_column(table, "before", COLUMN_RIGHT | COLUMN_OPTIONAL);
    table_column(table, "after", COLUMN_RIGHT | COLUMN_OPTIONAL);
    Reason rest = {.kind = REASON_REST, .level = {NAN, NAN}, .shift = {.since = NAN}};
    EACH (reason, *reasons) {
        if (reason->kind != REASON_REST && (in_full || reason < reasons->items + MOST_REASONS)) {
            add_reason(table, arena, reason, of_wait, statement->by[BY_WORKFLOW].count > 1);
        } else {
            spend_add(&rest.spend, &reason->spend, 1);
            rest.wait_seconds += reason->wait_seconds;
        }
    }
    if (fabs(rest.wait_seconds) >= 0.5 || fabs(rest.spend.billed_minutes) >= 0.5 ||
        fabs(rest.spend.cost_usd) >= 0.005) {
        add_reason(table, arena, &rest, of_wait, false);
    }
    page_heading(page, "Why the %s moved", of_wait ? "wait" : "bill");
    page_table(page, table);
}

static void page_caveats(Page *page, const SpanChange *change)
{
    Arena *arena = page->out.arena;
    const SpanTotals *earlier = &change->sides[EARLIER];
    if (change->earlier_scale > 1) {
        page_paragraph(page, TONE_WARN,
                       "The history has only %s of the earlier span, so its sums are scaled up.",
                       figure_percent(arena, 1 / change->earlier_scale));
    }
    if (change->event == NULL) {
        page_paragraph(
            page, TONE_FAINT,
            "The waits are not compared: %s in the earlier span and %s in the later have one.",
            figure_counted(arena, earlier->commits, "commit"),
            figure_count(arena, change->sides[LATER].commits));
    }
}

void page_change(Page *page, const Statement *statement, const StatementView *view)
{
    Arena *arena = page->out.arena;
    const SpanChange *change = view->change;
    bool is_public = statement->observed->is_public;
    bool in_full = view->view.legs || page->format == FORMAT_HTML;
    page_answer(page, TONE_STRONG, say_change(arena, change, is_public));
    page_caveats(page, change);
    html_trend(page, statement, view);
    page_reasons(page, statement, is_public ? &change->of_wait : &change->of_bill, is_public,
                 in_full);
    page_reasons(page, statement, is_public ? &change->of_bill : &change->of_wait, !is_public,
                 in_full);
    page_gap(page);
    page_paragraph(page, TONE_FAINT, "As recorded: %s against %s. List prices of %s.",
                   say_window(arena, change->sides[LATER].from, change->sides[LATER].until),
                   say_window(arena, change->sides[EARLIER].from, change->sides[EARLIER].until),
                   prices_date());
}
