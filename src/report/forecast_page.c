/* The result of `simulate` for people: the answer, then where the money and the wait go. */
#include "ciplan/report/forecast.h"

#include "ciplan/base/clock.h"
#include "ciplan/base/file.h"
#include "ciplan/report/document.h"
#include "ciplan/report/figures.h"
#include "ciplan/report/html.h"
#include "ciplan/report/job_groups.h"

#include <math.h>

enum { MOST_JOBS = 10, MOST_NAMES = 3 };

/* From this share of the minutes on, a doubt is part of the answer. */
static const double NOTABLE_SHARE = 0.02;

static const char *say_bill(Arena *arena, const Forecast *forecast, Span span)
{
    const Range *metrics = forecast->totals.metrics;
    Money money = {metrics[METRIC_COST_USD].mean * span.factor,
                   metrics[METRIC_BILLED_MINUTES].mean * span.factor,
                   metrics[METRIC_UNPRICED_MINUTES].mean * span.factor};
    bool rough = span.monthly || forecast->recorded_runs == 0 ||
                 range_is_wide(metrics[METRIC_BILLED_MINUTES], 0.5);
    const char *bound = forecast->at_least ? "at least " : rough ? "about " : "";
    bool priced = !money_is_unpriced(money);
    const char *words = arena_printf(arena, " %s%s", span.words,
                                     forecast->is_public && priced ? " at list price" : "");
    return arena_printf(arena, "%s %s%s.", priced ? "Costs" : "Uses", bound,
                        say_money(arena, money, words));
}

/* NULL unless made-up times are a part, and not the whole, of the answer. */
static const char *say_guessed_part(Arena *arena, const Forecast *forecast)
{
    double minutes = 0;
    EACH (job, forecast->jobs) {
        minutes += job->basis == BASIS_DEFAULT ? job->billed_minutes : 0;
    }
    double share = minutes / forecast->totals.metrics[METRIC_BILLED_MINUTES].mean;
    if (!(share >= NOTABLE_SHARE) || forecast_is_all_guesses(forecast)) {
        return NULL;
    }
    return arena_printf(arena, "%s of the minutes are a guess.", figure_percent(arena, share));
}

/* NULL unless much of what was recorded is missing from the answer. */
static const char *say_unmatched_part(Arena *arena, const Forecast *forecast)
{
    double seconds = forecast_unmatched_seconds(forecast);
    if (!(seconds > NOTABLE_SHARE * forecast->totals.metrics[METRIC_RUNNER_SECONDS].mean)) {
        return NULL;
    }
    return arena_printf(arena, "This leaves out %s of recorded work that fits no job.",
                        figure_duration(arena, seconds));
}

static const char *say_answer(Arena *arena, const Forecast *forecast, Span span)
{
    if (!(forecast->totals.metrics[METRIC_RUNS].mean > 0)) {
        return "Nothing runs: no recorded run fits these workflows and their triggers.";
    }
    const char *bill = say_bill(arena, forecast, span);
    const char *wait = say_wait(arena, &forecast->totals, forecast->at_least);
    Buffer line = {.arena = arena};
    if (forecast->recorded_runs == 0) {
        say_next(&line, forecast_is_all_guesses(forecast)
                            ? "Only a guess, for lack of history."
                            : "Only an estimate, for lack of recorded runs.");
    } else if (forecast_is_all_guesses(forecast) && forecast->runners.count > 0) {
        say_next(&line, "Only a guess: the history has no times for these jobs.");
    }
    say_next(&line, forecast->is_public ? wait : bill);
    say_next(&line, forecast->is_public ? bill : wait);
    say_next(&line, say_guessed_part(arena, forecast));
    say_next(&line, say_unmatched_part(arena, forecast));
    return buffer_text(&line);
}

static const char *say_range(Arena *arena, Range range, const char *figure(Arena *, double))
{
    return arena_printf(arena, "%s to %s", figure(arena, range.low), figure(arena, range.high));
}

static const char *say_minutes(Arena *arena, double minutes)
{
    return figure_count(arena, round(minutes));
}

void page_next(Page *page, const Forecast *forecast, const Next *next, bool is_edit)
{
    Arena *arena = page->out.arena;
    const Range *minutes = &forecast->totals.metrics[METRIC_BILLED_MINUTES];
    bool is_drawn = !is_edit && range_is_wide(*minutes, fmax(1, minutes->mean * NOTABLE_SHARE));
    if (!(next->billed_minutes.mean > 0) || !(next->is_month || next->is_asked || is_drawn)) {
        return;
    }
    double runs = round(next->runs.mean);
    const char *when = next->is_month ? "Next month"
                       : runs == 1
                           ? "The next run"
                           : arena_printf(arena, "The next %s runs", figure_count(arena, runs));
    const char *bill = next->cost_usd.mean > 0
                           ? say_range(arena, next->cost_usd, figure_usd)
                           : arena_printf(arena, "%s minutes",
                                          say_range(arena, next->billed_minutes, say_minutes));
    const EventWait *wait = totals_headline(&forecast->totals);
    page_paragraph(
        page, TONE_PLAIN, "%s%s: %s%s%s (90%% range, with chance and drift).", when,
        is_edit ? ", after the edit" : "", bill, wait != NULL ? ", and a median wait of " : "",
        wait != NULL ? say_range(arena, next_wait(next, wait->wait_p50_seconds), figure_duration)
                     : "");
    if (next->moved != NULL) {
        page_paragraph(page, TONE_PLAIN,
                       "\"%s\" now takes %s %s than its mean in this history; the ranges start "
                       "from there.",
                       next->moved->name, figure_percent(arena, fabs(next->moved_by - 1)),
                       next->moved_by > 1 ? "more time" : "less time");
    }
}

/* For a few runs, whose times people have just seen on GitHub and expect to find again. */
static void page_rounding(Page *page, const Forecast *forecast)
{
    Arena *arena = page->out.arena;
    double seconds = forecast->totals.metrics[METRIC_RUNNER_SECONDS].mean;
    double minutes = forecast->totals.metrics[METRIC_BILLED_MINUTES].mean;
    double jobs = 0;
    EACH (job, forecast->jobs) {
        jobs += job->executions;
    }
    if (jobs > 1 && minutes - seconds / MINUTE_SECONDS >= 1 && !forecast_is_all_guesses(forecast)) {
        page_paragraph(
            page, TONE_PLAIN, "%s ran for %s in all; each is rounded up to a whole minute.",
            figure_counted(arena, round(jobs), "job"), duration_format(arena, round(seconds)));
    }
}

static void add_job_row(Table *table, Arena *arena, const JobGroups *groups, const JobGroup *group,
                        Span span)
{
    table_row(table);
    table_cell(table, "%s", group->label);
    if (groups->several_workflows) {
        table_cell(table, "%s", group->workflow);
    }
    table_cost(table, arena, group->cost_usd * span.factor, group->billed_minutes,
               group->unpriced_minutes);
    table_cell(table, "%s", figure_count(arena, group->billed_minutes * span.factor));
    table_cell(table, "%s", figure_percent(arena, group->weight / groups->weight));
    table_cell(table, "%s", figure_duration(arena, group->runner_seconds / group->executions));
}

static void page_jobs(Page *page, const Forecast *forecast, bool legs, Span span)
{
    Arena *arena = page->out.arena;
    JobGroups groups = job_groups_of(arena, forecast, legs);
    size_t count = groups.rows.count;
    size_t shown = legs || count <= MOST_JOBS + 1 ? count : MOST_JOBS;
    bool has_caveats = false;
    EACH (group, groups.rows) {
        has_caveats |= group->estimated_legs + group->default_legs > 0;
    }
    Table *table = table_create(arena);
    table_column(table, "job", COLUMN_LEFT);
    if (groups.several_workflows) {
        table_column(table, "workflow", COLUMN_LEFT);
    }
    table_column(table, span.monthly ? "cost a month" : "cost", COLUMN_RIGHT);
    table_column(table, "minutes", COLUMN_RIGHT);
    table_column(table, "share", COLUMN_RIGHT | COLUMN_OPTIONAL);
    table_column(table, "mean time", COLUMN_RIGHT | COLUMN_OPTIONAL);
    if (has_caveats) {
        table_column(table, "times", COLUMN_LEFT);
    }
    for (size_t i = 0; i < count && i <= shown; i++) {
        JobGroup row = i < shown ? groups.rows.items[i] : job_groups_rest(arena, &groups, shown);
        add_job_row(table, arena, &groups, &row, span);
        if (has_caveats) {
            table_cell(table, "%s", job_group_caveat(arena, &row));
            table_tone(table, TONE_WARN);
        }
    }
    page_section_table(page, table);
}

static void page_runners(Page *page, const Forecast *forecast, Span span)
{
    Arena *arena = page->out.arena;
    Table *table = table_create(arena);
    table_column(table, "runner", COLUMN_LEFT);
    table_column(table, span.monthly ? "cost a month" : "cost", COLUMN_RIGHT);
    table_column(table, "minutes", COLUMN_RIGHT);
    table_column(table, "per minute", COLUMN_RIGHT | COLUMN_OPTIONAL);
    table_column(table, "mean queue", COLUMN_RIGHT | COLUMN_OPTIONAL);
    table_column(table, "most at once", COLUMN_RIGHT | COLUMN_OPTIONAL);
    EACH (runner, forecast->runners) {
        if (!(runner->executions > 0)) {
            continue;
        }
        double price = runner->price.usd_per_minute;
        table_row(table);
        table_cell(table, "%s", say_labels(runner->labels));
        table_cost(table, arena, runner->cost_usd * span.factor, runner->billed_minutes,
                   isnan(price) ? runner->billed_minutes : 0);
        table_cell(table, "%s", figure_count(arena, runner->billed_minutes * span.factor));
        table_cell(table, "%s", isnan(price) ? "-" : arena_printf(arena, "$%.3f", price));
        table_cell(table, "%s", figure_duration(arena, runner->queue_seconds / runner->executions));
        table_cell(table, "%d", runner->peak_jobs);
    }
    page_section_table(page, table);
}

static void page_cancelled(Page *page, const Forecast *forecast, Span span)
{
    static const char *const causes[CAUSE_COUNT] = {
        [CAUSE_FAIL_FAST] = "a failed leg (fail-fast)",
        [CAUSE_TIMEOUT] = "a timeout",
        [CAUSE_CONCURRENCY] = "a newer run (concurrency)",
        [CAUSE_PERSON] = "a person",
    };
    Arena *arena = page->out.arena;
    Table *table = table_create(arena);
    table_column(table, "cancelled by", COLUMN_LEFT);
    table_column(table, span.monthly ? "jobs a month" : "jobs", COLUMN_RIGHT);
    table_column(table, "in runs", COLUMN_RIGHT);
    table_column(table, "minutes used", COLUMN_RIGHT);
    for (size_t cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++) {
        const Cancellations *cancelled = &forecast->cancelled[cause];
        if (cancelled->jobs > 0 || cancelled->runs > 0) {
            table_row(table);
            table_cell(table, "%s", causes[cause]);
            table_cell(table, "%s", figure_count(arena, cancelled->jobs * span.factor));
            table_cell(table, "%s", figure_count(arena, cancelled->runs * span.factor));
            table_cell(table, "%s", figure_count(arena, cancelled->billed_minutes * span.factor));
        }
    }
    page_section_table(page, table);
    double lost = forecast->totals.metrics[METRIC_LOST_RESULTS].mean * span.factor;
    if (lost >= 0.05) {
        page_paragraph(page, TONE_WARN,
                       "Commits left without a result, though newest on their branch: %s%s.",
                       figure_count(arena, lost), span.monthly ? " a month" : "");
    }
}

static void page_left_out(Page *page, const Forecast *forecast)
{
    Arena *arena = page->out.arena;
    Strings unmatched = {0};
    Strings unseen = {0};
    Strings changed = {0};
    EACH (work, forecast->unmatched) {
        PUSH(arena, unmatched, work->name);
    }
    EACH (path, forecast->without_history) {
        PUSH(arena, unseen, path_basename(*path));
    }
    EACH (job, forecast->not_modelled) {
        strings_add_once(arena, &changed, job->job);
    }
    if (unmatched.count + unseen.count + changed.count > 0) {
        page_heading(page, "Left out");
    }
    if (unmatched.count > 0) {
        page_item(page, "%s of recorded work that fits no job: %s.",
                  figure_duration(arena, forecast_unmatched_seconds(forecast)),
                  strings_quoted(arena, &unmatched, MOST_NAMES));
    }
    if (unseen.count > 0) {
        page_item(page, "Workflows with no recorded run of their own: %s.",
                  strings_quoted(arena, &unseen, MOST_NAMES));
    }
    if (changed.count > 0) {
        page_item(page, "The changed steps of %s; try --speedup or --duration.",
                  strings_quoted(arena, &changed, MOST_NAMES));
    }
}

void page_trace(Page *page, const Trace *trace)
{
    Arena *arena = page->out.arena;
    Table *table = table_create(arena);
    table_column(table, "run", COLUMN_LEFT);
    table_column(table, "job", COLUMN_LEFT);
    table_column(table, "start", COLUMN_RIGHT);
    table_column(table, "end", COLUMN_RIGHT);
    table_column(table, "result", COLUMN_LEFT);
    EACH (job, *trace) {
        table_row(table);
        table_cell(table, "%lld%s", (long long)job->run,
                   job->attempt > 1 ? arena_printf(arena, " (attempt %d)", job->attempt) : "");
        table_cell(table, "%s", job->name);
        table_cell(table, "%s", isnan(job->start) ? "-" : duration_format(arena, job->start));
        table_cell(table, "%s", isnan(job->end) ? "-" : duration_format(arena, job->end));
        table_cell(table, "%s%s%s", result_name(job->result),
                   job->cancelled_by != NULL ? " by " : "",
                   job->cancelled_by != NULL ? job->cancelled_by : "");
    }
    page_heading(page, "Trace of the first trial, from each run's creation");
    page_table(page, table);
}

void page_forecast(Page *page, const Forecast *forecast, const Next *next, const ReportView *view,
                   const Diagnostics *diags)
{
    if (page->format == FORMAT_JSON) {
        page_document(page, forecast_document(page->out.arena, forecast, next, view), diags);
        return;
    }
    if (page->format == FORMAT_CSV) {
        page_forecast_csv(page, forecast, view);
        return;
    }
    Arena *arena = page->out.arena;
    Span span = say_span(arena, forecast);
    html_begin(page, "ciplan simulate");
    page_answer(page, TONE_STRONG, say_answer(arena, forecast, span));
    page_next(page, forecast, next, false);
    if (forecast->recorded_runs == 0 && forecast->unmatched.count > 0) {
        page_paragraph(
            page, TONE_PLAIN,
            "A job is found by its name as GitHub shows it; \"ciplan expand\" lists them.");
    } else if (forecast->recorded_runs == 0) {
        page_history_advice(page);
    } else if (!span.monthly) {
        page_rounding(page, forecast);
    }
    page_runner_speeds(page, forecast, span, view->legs ? SIZE_MAX : MOST_NAMES);
    page_price_notes(page, forecast, view->settings, span);
    html_costs(page, NULL, forecast, span);
    html_only_fold_begin(page, "Every leg and runner");
    page_jobs(page, forecast, view->legs || page->format == FORMAT_HTML, span);
    page_runners(page, forecast, span);
    html_only_fold_end(page);
    page_wait_explained(page, forecast, view->legs);
    page_cancelled(page, forecast, span);
    if (view->trace) {
        page_trace(page, &forecast->trace);
    }
    page_left_out(page, forecast);
    page_assumptions(page, &forecast->assumptions);
    page_source(page, forecast);
    if (page->format == FORMAT_TEXT && !span.monthly && forecast->recorded_runs > 0) {
        page_paragraph(page, TONE_FAINT,
                       "Add --runs-per-month N for a monthly figure, or --legs for every leg. "
                       "\"ciplan diff\" prices an edit.");
    }
    html_end(page);
}
