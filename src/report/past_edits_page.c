/* The track record for people: in a sentence, as tables, and as a plot. */
#include "ciplan/report/backtest.h"

#include "ciplan/report/figures.h"
#include "ciplan/report/html.h"
#include "ciplan/report/statement.h"

#include <math.h>

enum { MOST_EDITS = 12 };

static const struct {
    const char *title, *words;
    const char *(*figure)(Arena *, double);
} MEASURES[] = {[RUN_MINUTES] = {"Billed minutes a run", "minutes", figure_count},
                [RUN_COST] = {"Cost of a run", "cost", figure_usd},
                [RUN_WAIT] = {"Median wait for a run", "the wait", figure_duration}};

static const char *say_errors(Arena *arena, const TrackRecord *record, const char *edits)
{
    const RunMeasure measures[] = {record->of_bill, RUN_WAIT};
    Strings own = {0};
    Strings naive = {0};
    for (size_t i = 0; i < COUNT_OF(measures); i++) {
        const EditScore *score = &record->scores[measures[i]];
        if (score->edits > 0) {
            PUSH(arena, own,
                 arena_printf(arena, "%s in %s", figure_percent(arena, score->error),
                              MEASURES[measures[i]].words));
            PUSH(arena, naive, figure_percent(arena, score->naive_error));
        }
    }
    if (own.count == 0) {
        return NULL;
    }
    return arena_printf(arena, "On %s, ciplan was off by %s%s; \"nothing changes\" by %s", edits,
                        record->edits.count > 1 ? "an average of " : "",
                        strings_join(arena, &own, " and "), strings_join(arena, &naive, " and "));
}

const char *say_track_record(Arena *arena, const TrackRecord *record)
{
    const char *errors =
        record != NULL
            ? say_errors(arena, record,
                         record->edits.count > 1
                             ? arena_printf(arena, "%zu recent edits here", record->edits.count)
                             : "one recent edit here")
            : NULL;
    return errors != NULL ? arena_printf(arena, "%s (ciplan backtest --edits).", errors) : NULL;
}

static const char *say_answer(Arena *arena, const TrackRecord *record)
{
    if (!record->has_versions) {
        return "No past edit can be scored, since the workflows' past is not to be had. Run this "
               "in a clone with its commits, or get the versions with \"ciplan fetch\".";
    }
    const char *errors =
        say_errors(arena, record, figure_counted(arena, (double)record->edits.count, "past edit"));
    if (errors == NULL) {
        return record->thin_edits > 0
                   ? "No past edit can be scored."
                   : "These workflows were not edited within the history, so there is nothing to "
                     "score. \"ciplan fetch --since 90d\" reaches further back.";
    }
    const EditScore *bill = &record->scores[record->of_bill];
    const EditScore *wait = &record->scores[RUN_WAIT];
    return arena_printf(arena, "%s. Its 90%% ranges held in %zu of %zu cases.", errors,
                        bill->held + wait->held, bill->edits + wait->edits);
}

static const char *say_edit(Arena *arena, const PastEdit *edit)
{
    return say_commit(arena, edit->at, edit->commit);
}

static const char *say_edited(Arena *arena, const PastEdit *edit)
{
    const char *first = say_workflow(edit->workflows.items[0]);
    return edit->workflows.count > 1
               ? arena_printf(arena, "%s and %zu more", first, edit->workflows.count - 1)
               : first;
}

/* The edits that are shown. */
typedef struct {
    const PastEdit *items;
    size_t count;
} Shown;

static void page_figures(Page *page, Shown edits, RunMeasure measure)
{
    Arena *arena = page->out.arena;
    const char *(*figure)(Arena *, double) = MEASURES[measure].figure;
    Table *table = table_create(arena);
    table_column(table, "edit", COLUMN_LEFT);
    table_column(table, "workflow", COLUMN_LEFT | COLUMN_OPTIONAL);
    table_column(table, "runs", COLUMN_RIGHT | COLUMN_OPTIONAL);
    table_column(table, "before", COLUMN_RIGHT);
    table_column(table, "forecast", COLUMN_RIGHT);
    table_column(table, "after", COLUMN_RIGHT);
    table_column(table, "error", COLUMN_RIGHT);
    table_column(table, "90% range", COLUMN_LEFT);
    EACH (edit, edits) {
        const EditFigures *figures = &edit->figures[measure];
        if (isnan(figures->forecast.mean + figures->observed)) {
            continue;
        }
        bool holds = edit_figures_hold(figures);
        table_row(table);
        table_cell(table, "%s", say_edit(arena, edit));
        table_cell(table, "%s", say_edited(arena, edit));
        table_cell(table, "%zu, %zu", edit->runs_before, edit->runs_after);
        table_cell(table, "%s", figure(arena, figures->naive));
        table_cell(table, "%s", figure(arena, figures->forecast.mean));
        table_cell(table, "%s", figure(arena, figures->observed));
        table_cell(table, "%s",
                   figure_percent_change(
                       arena, relative_error(figures->observed, figures->forecast.mean)));
        table_cell(table, "%s to %s%s", figure(arena, figures->forecast.low),
                   figure(arena, figures->forecast.high), holds ? "" : " (missed)");
        table_tone(table, holds ? TONE_PLAIN : TONE_WARN);
    }
    page_table(page, table);
}

/* Changes from the runs before, as shares. Beyond doubling, a mark stays at the edge. */
typedef struct {
    double low, high, step;
} Scale;

static Scale scale_of(Shown edits, RunMeasure measure)
{
    static const double STEPS[] = {0.02, 0.05, 0.1, 0.25, 0.5};
    enum { MOST_TICKS = 7 };
    Scale scale = {-STEPS[0], STEPS[0], 0};
    EACH (edit, edits) {
        const EditFigures *figures = &edit->figures[measure];
        scale.low = fmin(scale.low, relative_error(figures->naive,
                                                   fmin(figures->forecast.low, figures->observed)));
        scale.high =
            fmax(scale.high,
                 relative_error(figures->naive, fmax(figures->forecast.high, figures->observed)));
    }
    scale.high = fmin(scale.high, 1);
    for (size_t i = 0; i < COUNT_OF(STEPS) && scale.step * MOST_TICKS < scale.high - scale.low;
         i++) {
        scale.step = STEPS[i];
    }
    return (Scale){scale.low - scale.step / 4, scale.high + scale.step / 4, scale.step};
}

static double percent_at(Scale scale, double change)
{
    return 100 * fmin(fmax((change - scale.low) / (scale.high - scale.low), 0), 1);
}

static void draw_edit(Page *page, const PastEdit *edit, RunMeasure measure, Scale scale)
{
    Arena *arena = page->out.arena;
    const EditFigures *figures = &edit->figures[measure];
    double forecast = relative_error(figures->naive, figures->forecast.mean);
    double observed = relative_error(figures->naive, figures->observed);
    if (isnan(forecast + observed)) {
        return;
    }
    double low = percent_at(scale, relative_error(figures->naive, figures->forecast.low));
    double high = percent_at(scale, relative_error(figures->naive, figures->forecast.high));
    html_name(page, arena_printf(arena, "%s: %s", say_edit(arena, edit), say_edited(arena, edit)));
    buffer_printf(&page->out,
                  "<div class=\"lane edit\" title=\"forecast %s, happened %s\">"
                  "<i class=\"queued\" style=\"left:%.2f%%;width:%.2f%%\"></i>"
                  "<i class=\"naive\" style=\"left:%.2f%%\"></i>"
                  "<i class=\"forecast\" style=\"left:%.2f%%\"></i>"
                  "<i class=\"observed\" style=\"left:%.2f%%\"></i></div>\n",
                  figure_percent_change(arena, forecast), figure_percent_change(arena, observed),
                  low, high - low, percent_at(scale, 0), percent_at(scale, forecast),
                  percent_at(scale, observed));
}

static void draw_edits(Page *page, Shown edits, RunMeasure measure)
{
    static const double ROOM_FOR_LABEL = 93;
    Scale scale = scale_of(edits, measure);
    buffer_puts(&page->out, "<div class=\"timeline\">\n");
    EACH (edit, edits) {
        draw_edit(page, edit, measure, scale);
    }
    buffer_puts(&page->out, "<div></div><div class=\"axis\">");
    for (int tick = (int)ceil(scale.low / scale.step);
         percent_at(scale, tick * scale.step) < ROOM_FOR_LABEL; tick++) {
        buffer_printf(&page->out, "<span style=\"left:%.2f%%\">%s</span>",
                      percent_at(scale, tick * scale.step),
                      figure_percent_change(page->out.arena, tick * scale.step));
    }
    buffer_puts(&page->out, "</div>\n</div>\n");
    html_legend(page,
                (const char *const[]){"observed", "what happened", "forecast", "forecast", "queued",
                                      "its 90% range", "naive", "nothing changes", NULL});
}

void page_track_record(Page *page, const TrackRecord *record, bool in_full)
{
    Arena *arena = page->out.arena;
    bool has_room = in_full || page->format == FORMAT_HTML || record->edits.count <= MOST_EDITS;
    size_t hidden = has_room ? 0 : record->edits.count - MOST_EDITS;
    page_answer(page, TONE_STRONG, say_answer(arena, record));
    const RunMeasure measures[] = {record->of_bill, RUN_WAIT};
    for (size_t i = 0; i < COUNT_OF(measures); i++) {
        if (record->scores[measures[i]].edits > 0) {
            Shown edits = {record->edits.items + hidden, record->edits.count - hidden};
            page_heading(page, "%s%s", MEASURES[measures[i]].title,
                         page->format == FORMAT_HTML ? ": the change from before the edit" : "");
            if (page->format == FORMAT_HTML) {
                draw_edits(page, edits, measures[i]);
            }
            html_only_fold_begin(page, "The figures");
            page_figures(page, edits, measures[i]);
            html_only_fold_end(page);
        }
    }
    page_gap(page);
    if (hidden > 0) {
        page_paragraph(page, TONE_FAINT, "These are the newest %d; --legs shows all.", MOST_EDITS);
    }
    if (record->thin_edits > 0) {
        page_paragraph(page, TONE_FAINT, "Left out: %s with fewer than %d runs before or after.",
                       figure_counted(arena, (double)record->thin_edits, "edit"), EDIT_FEWEST_RUNS);
    }
    if (record->edits.count > 0) {
        page_paragraph(
            page, TONE_FAINT,
            "Each forecast is that of \"ciplan diff\", from the runs that had finished before "
            "the edit. \"Nothing changes\" expects what was before.");
    }
}
