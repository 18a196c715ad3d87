/* The result of `backtest` for people: how far off each test is, and the jobs to blame. */
#include "ciplan/report/backtest.h"

#include "ciplan/report/document.h"
#include "ciplan/report/figures.h"
#include "ciplan/report/html.h"
#include "ciplan/report/pools.h"

#include <math.h>

enum { MOST_JOBS = 5 };

static const double EXACT = 0.0005, TRUSTED = 0.05, NOTABLE_COUNT = 0.2;

typedef const char *Figure(Arena *arena, double number);

typedef struct {
    Arena *arena;
    Table *table;
    bool with_ranges;
} Scores;

static double metric_error(const ModelTest *test, Metric metric)
{
    return relative_error(test->recorded->totals.metrics[metric].mean,
                          test->modelled->totals.metrics[metric].mean);
}

typedef struct {
    Strings measures, errors;
    bool is_exact;
} Summary;

static void add_error(Arena *arena, Summary *summary, const char *what, double error)
{
    if (!isnan(error)) {
        PUSH(arena, summary->measures, what);
        PUSH(arena, summary->errors,
             arena_printf(arena, "%s in %s", figure_percent_change(arena, error), what));
        summary->is_exact &= fabs(error) < EXACT;
    }
}

/* Dollars say little where many minutes have no price, and minutes little where prices differ. */
static const char *say_test(Arena *arena, const char *subject, const ModelTest *test)
{
    const Range *recorded = test->recorded->totals.metrics;
    bool has_cost = recorded[METRIC_COST_USD].mean > 0;
    Summary summary = {.is_exact = true};
    if (has_cost) {
        add_error(arena, &summary, "cost", metric_error(test, METRIC_COST_USD));
    }
    if (!has_cost || recorded[METRIC_UNPRICED_MINUTES].mean > 0) {
        add_error(arena, &summary, "minutes", metric_error(test, METRIC_BILLED_MINUTES));
    }
    add_error(arena, &summary, "the median wait", metric_error(test, METRIC_WAIT_P50_SECONDS));
    Strings *parts = summary.is_exact ? &summary.measures : &summary.errors;
    if (parts->count == 0) {
        return arena_printf(arena, "%s has no recorded work to compare with.", subject);
    }
    const char *last = parts->items[--parts->count];
    return arena_printf(arena, "%s %s %s%s%s.", subject,
                        summary.is_exact ? "matches the record in" : "is off by",
                        strings_join(arena, parts, ", "), parts->count > 0 ? " and " : "", last);
}

static void add_score(Scores *scores, const char *name, Figure *figure, double recorded,
                      Range modelled)
{
    if (isnan(recorded) && isnan(modelled.mean)) {
        return;
    }
    Arena *arena = scores->arena;
    double error = relative_error(recorded, modelled.mean);
    table_row(scores->table);
    table_cell(scores->table, "%s", name);
    table_cell(scores->table, "%s", figure(arena, recorded));
    table_cell(scores->table, "%s", figure(arena, modelled.mean));
    table_cell(scores->table, "%s", figure_percent_change(arena, error));
    table_tone(scores->table, fabs(error) > TRUSTED ? TONE_WARN : TONE_PLAIN);
    if (scores->with_ranges && !isnan(modelled.low)) {
        bool missed = recorded < modelled.low - 1e-6 || recorded > modelled.high + 1e-6;
        table_cell(scores->table, "%s to %s%s", figure(arena, modelled.low),
                   figure(arena, modelled.high), missed ? " (missed)" : "");
    }
}

static void page_scores(Page *page, const Backtest *backtest, const ModelTest *test)
{
    bool is_forecast = test == &backtest->forecast;
    static const struct {
        const char *name;
        Figure *figure;
        Metric metric;
        bool unless_none;
    } rows[] = {{"cost", figure_usd, METRIC_COST_USD, true},
                {"minutes", figure_count, METRIC_BILLED_MINUTES, false},
                {"cancelled runs", figure_count, METRIC_CANCELLED_RUNS, true},
                {"wait for a run, median", figure_duration, METRIC_WAIT_P50_SECONDS, false},
                {"wait for a run, p90", figure_duration, METRIC_WAIT_P90_SECONDS, false}};
    Arena *arena = page->out.arena;
    const Totals *recorded = &test->recorded->totals;
    const Totals *modelled = &test->modelled->totals;
    Scores scores = {arena, table_create(arena), is_forecast};
    table_column(scores.table, "", COLUMN_LEFT);
    table_column(scores.table, "recorded", COLUMN_RIGHT);
    table_column(scores.table, is_forecast ? "forecast" : "replayed", COLUMN_RIGHT);
    table_column(scores.table, "error", COLUMN_RIGHT);
    if (is_forecast) {
        table_column(scores.table, "90% range", COLUMN_LEFT | COLUMN_OPTIONAL);
    }
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        double was = recorded->metrics[rows[i].metric].mean;
        Range is = modelled->metrics[rows[i].metric];
        if (!rows[i].unless_none || was > 0 || is.mean > 0) {
            add_score(&scores, rows[i].name, rows[i].figure, was, is);
        }
    }
    const EventWait *was = totals_headline(recorded);
    const EventWait *is = was != NULL ? totals_find_event(modelled, was->event) : NULL;
    /* In a sample, a commit may lack the run that it waited for. */
    if (is != NULL && !text_equal(was->event, "unknown") && backtest->runs_without_jobs == 0) {
        add_score(&scores, arena_printf(arena, "%s, median", was->event), figure_duration,
                  was->wait_p50_seconds.mean, is->wait_p50_seconds);
        add_score(&scores, arena_printf(arena, "%s, p90", was->event), figure_duration,
                  was->wait_p90_seconds.mean, is->wait_p90_seconds);
    }
    page_table(page, scores.table);
}

/* The likeliest reason for a job's error, where its figures show one. */
static const char *say_hint(Arena *arena, const JobError *job)
{
    double recorded = job->recorded.executions;
    double modelled = job->modelled.executions;
    if (job->job == NULL) {
        return "fits no job of the workflows";
    }
    if (recorded == 0) {
        return "did not run in these";
    }
    if (fabs(modelled - recorded) < fmax(0.5, NOTABLE_COUNT * recorded)) {
        return "";
    }
    return arena_printf(arena, "runs %s, not %s", figure_counted(arena, round(modelled), "time"),
                        figure_count(arena, recorded));
}

static void page_blame(Page *page, const ModelTest *test, bool in_full)
{
    Arena *arena = page->out.arena;
    Table *table = table_create(arena);
    table_column(table, "error by job", COLUMN_LEFT);
    table_column(table, "workflow", COLUMN_LEFT | COLUMN_OPTIONAL);
    table_column(table, "cost", COLUMN_RIGHT);
    table_column(table, "minutes", COLUMN_RIGHT);
    table_column(table, "mean wait", COLUMN_RIGHT);
    table_column(table, "", COLUMN_LEFT);
    for (size_t i = 0; i < test->jobs.count; i++) {
        const JobError *job = &test->jobs.items[i];
        if (!in_full && (i == MOST_JOBS || job->blame < EXACT)) {
            break;
        }
        table_row(table);
        table_cell(table, "%s", job->name);
        table_cell(table, "%s", say_workflow(job->workflow));
        table_cell(table, "%s",
                   figure_usd_change(arena, job->modelled.cost_usd - job->recorded.cost_usd));
        table_cell(table, "%s",
                   figure_count_change(arena, job->modelled.billed_minutes -
                                                  job->recorded.billed_minutes));
        table_cell(
            table, "%s",
            figure_duration_change(arena, job->modelled.wait_seconds - job->recorded.wait_seconds));
        table_cell(table, "%s", say_hint(arena, job));
    }
    page_section_table(page, table);
}

static const char *say_answer(Arena *arena, const Backtest *backtest)
{
    if (backtest->runs == 0) {
        return "No recorded run fits this choice.";
    }
    Buffer line = {.arena = arena};
    say_next(&line, say_test(arena, "The replay", &backtest->replay));
    if (backtest->forecast.recorded != NULL) {
        say_next(&line, say_test(arena, "A forecast of the newest runs", &backtest->forecast));
    }
    return buffer_text(&line);
}

static void page_footer(Page *page, const Backtest *backtest)
{
    Arena *arena = page->out.arena;
    page_gap(page);
    if (backtest->forecast.recorded == NULL) {
        page_paragraph(page, TONE_FAINT, "No forecast was tested: that takes %d runs with dates.",
                       FORECAST_FEWEST_RUNS);
    }
    if (backtest->runs_without_jobs > 0) {
        page_paragraph(page, TONE_FAINT, "Left out: %s listed without jobs.",
                       figure_counted(arena, (double)backtest->runs_without_jobs, "run"));
    }
    if (backtest->newer_runs_differ) {
        page_paragraph(page, TONE_FAINT,
                       "The workflows were edited during the newest runs. This forecast does not "
                       "follow work that an edit divides or moves, as \"ciplan diff\" does.");
    }
    page_paragraph(page, TONE_FAINT, "%s",
                   backtest->has_versions
                       ? "Each run is replayed under the workflows that it ran. --edits scores the "
                         "forecasts of past edits."
                       : "No past versions of the workflows are to be had, so an edit since these "
                         "runs shows as error. A clone has them, and \"ciplan fetch\" gets them.");
}

static void page_tests(Page *page, const Backtest *backtest, bool in_full)
{
    Arena *arena = page->out.arena;
    page_answer(page, TONE_STRONG, say_answer(arena, backtest));
    if (backtest->runs == 0) {
        return;
    }
    page_heading(page, "Replay: %s, each job with its recorded time",
                 figure_counted(arena, (double)backtest->runs, "run"));
    page_scores(page, backtest, &backtest->replay);
    page_blame(page, &backtest->replay, in_full);
    page_pool_fits(page, &backtest->pools);
    if (backtest->forecast.recorded != NULL) {
        page_heading(page, "Forecast: the %s from %s on, from the %s before them",
                     figure_counted(arena, (double)backtest->newer_runs, "run"),
                     say_window(arena, backtest->split, backtest->split),
                     figure_count(arena, (double)backtest->older_runs));
        page_scores(page, backtest, &backtest->forecast);
        page_blame(page, &backtest->forecast, in_full);
    }
    page_footer(page, backtest);
}

void page_backtest(Page *page, const Backtest *backtest, const ReportView *view,
                   const Diagnostics *diags)
{
    if (page->format == FORMAT_JSON) {
        page_document(page, backtest_document(page->out.arena, backtest), diags);
        return;
    }
    html_begin(page, "ciplan backtest");
    if (backtest->track_record != NULL) {
        page_track_record(page, backtest->track_record, view->legs);
    } else {
        page_tests(page, backtest, view->legs);
    }
    html_end(page);
}
