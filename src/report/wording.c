#include "ciplan/report/wording.h"

#include "ciplan/base/file.h"
#include "ciplan/report/escape.h"
#include "ciplan/report/figures.h"

#include <ctype.h>
#include <math.h>
#include <time.h>

Span say_span(Arena *arena, const Forecast *forecast)
{
    if (!isnan(forecast->month_factor)) {
        return (Span){forecast->month_factor, "a month", true};
    }
    double runs = round(forecast->totals.metrics[METRIC_RUNS].mean);
    if (runs == 1) {
        return (Span){1, forecast->recorded_runs > 0 ? "for this run" : "for one run", false};
    }
    if (runs == 0) {
        return (Span){1, "for these runs", false};
    }
    const char *these = forecast->recorded_runs > 0 ? "these " : "";
    return (Span){1, arena_printf(arena, "for %s%s runs", these, figure_count(arena, runs)), false};
}

static bool nothing_is_priced(double minutes, double unpriced_minutes)
{
    return unpriced_minutes > 0 && unpriced_minutes >= minutes * (1 - 1e-9);
}

bool money_is_unpriced(Money money)
{
    return nothing_is_priced(money.minutes, money.unpriced_minutes);
}

const char *say_money(Arena *arena, Money money, const char *words)
{
    const char *unpriced = figure_counted(arena, money.unpriced_minutes, "minute");
    if (money_is_unpriced(money)) {
        return arena_printf(arena, "%s%s, on runners with no price", unpriced, words);
    }
    const char *priced = arena_printf(
        arena, "%s%s (%s)", figure_usd(arena, money.cost_usd), words,
        figure_counted(arena, money.minutes - money.unpriced_minutes, "billed minute"));
    return money.unpriced_minutes > 0
               ? arena_printf(arena, "%s, plus %s with no price", priced, unpriced)
               : priced;
}

const char *say_cost(Arena *arena, double cost_usd, double minutes, double unpriced_minutes)
{
    if (nothing_is_priced(minutes, unpriced_minutes)) {
        return "no price";
    }
    return arena_printf(arena, "%s%s", figure_usd(arena, cost_usd),
                        unpriced_minutes > 0 ? "+" : "");
}

void table_cost(Table *table, Arena *arena, double cost_usd, double minutes,
                double unpriced_minutes)
{
    table_number(table, nothing_is_priced(minutes, unpriced_minutes) ? NAN : cost_usd,
                 say_cost(arena, cost_usd, minutes, unpriced_minutes));
}

const char *say_waiters(Arena *arena, const char *event)
{
    static const char *const waiters[][2] = {
        {"pull_request", "Pull requests"},    {"push", "Pushes"},
        {"merge_group", "Merge groups"},      {"schedule", "Scheduled runs"},
        {"workflow_dispatch", "Manual runs"}, {"unknown", "Runs"},
    };
    for (size_t i = 0; i < COUNT_OF(waiters); i++) {
        if (text_equal(event, waiters[i][0])) {
            return waiters[i][1];
        }
    }
    return arena_printf(arena, "Runs on %s", event);
}

const char *say_wait(Arena *arena, const Totals *totals, bool at_least)
{
    const EventWait *wait = totals_headline(totals);
    if (wait == NULL || isnan(wait->wait_p50_seconds.mean)) {
        return NULL;
    }
    const char *bound = at_least ? "at least " : "";
    const char *median = figure_duration(arena, wait->wait_p50_seconds.mean);
    const char *slow = figure_duration(arena, wait->wait_p90_seconds.mean);
    if (round(wait->commits) <= 1 && totals->by_event.count == 1) {
        return arena_printf(arena, "The wait for its result is %s%s.", bound, median);
    }
    const char *waiters = say_waiters(arena, wait->event);
    if (wait->commits < 10 || text_equal(median, slow)) {
        return arena_printf(arena, "%s wait %s%s.", waiters, bound, median);
    }
    return arena_printf(arena, "%s wait %s%s, and 1 in 10 over %s.", waiters, bound, median, slow);
}

static const char *say_day(Arena *arena, const struct tm *day, bool with_year)
{
    char rest[32];
    size_t length = strftime(rest, sizeof rest, with_year ? "%b %Y" : "%b", day);
    return arena_printf(arena, "%d %.*s", day->tm_mday, (int)length, rest);
}

const char *say_date(Arena *arena, double moment)
{
    time_t seconds = (time_t)moment;
    struct tm day;
    return gmtime_r(&seconds, &day) != NULL ? say_day(arena, &day, false) : "-";
}

const char *say_window(Arena *arena, double from, double until)
{
    if (!(from > 0 && until >= from)) {
        return NULL;
    }
    /* A window that ends at midnight does not take in the day that starts then. */
    time_t start = (time_t)from;
    time_t end = (time_t)fmax(from, until - 1);
    struct tm first;
    struct tm last;
    if (gmtime_r(&start, &first) == NULL || gmtime_r(&end, &last) == NULL) {
        return NULL;
    }
    if (first.tm_year == last.tm_year && first.tm_yday == last.tm_yday) {
        return say_day(arena, &last, true);
    }
    return arena_printf(arena, "%s to %s", say_day(arena, &first, first.tm_year != last.tm_year),
                        say_day(arena, &last, true));
}

const char *say_history(Arena *arena, const Forecast *forecast)
{
    const char *runs = figure_counted(arena, (double)forecast->recorded_runs, "run");
    const char *window = say_window(arena, forecast->from, forecast->until);
    return window != NULL ? arena_printf(arena, "%s, %s", runs, window) : runs;
}

const char *say_place(Arena *arena, Place place)
{
    if (place.file == NULL) {
        return "";
    }
    const char *file = path_basename(place.file);
    return place.line > 0 ? arena_printf(arena, "%s:%d", file, place.line) : file;
}

const char *say_workflow(const char *path)
{
    if (path == NULL || path[0] == '\0') {
        return "unknown workflow";
    }
    /* What the history calls a workflow may be a name, and hold a slash. */
    return text_ends_with(path, ".yml") || text_ends_with(path, ".yaml") ? path_basename(path)
                                                                         : path;
}

const char *say_labels(const char *labels)
{
    return labels != NULL && labels[0] != '\0' ? labels : "unknown runner";
}

static const char *say_capitalised(Arena *arena, const char *text)
{
    char *copy = arena_strdup(arena, text);
    if (copy[0] >= 'a' && copy[0] <= 'z') {
        copy[0] = (char)toupper(copy[0]);
    }
    return copy;
}

void say_next(Buffer *line, const char *sentence)
{
    if (sentence != NULL) {
        buffer_printf(line, "%s%s", line->length > 0 ? " " : "", sentence);
    }
}

bool range_is_wide(Range range, double least)
{
    return range.high - range.low >= least;
}

bool forecast_is_all_guesses(const Forecast *forecast)
{
    EACH (job, forecast->jobs) {
        if (job->executions > 0 && job->basis != BASIS_DEFAULT) {
            return false;
        }
    }
    return true;
}

/* What is really charged: the list price, less free use in a public repository. */
static double forecast_charged_usd(const Forecast *forecast)
{
    double charged = 0;
    EACH (runner, forecast->runners) {
        bool is_free = forecast->is_public && runner->price.runner_class == RUNNER_STANDARD;
        charged += is_free || isnan(runner->price.usd_per_minute) ? 0 : runner->cost_usd;
    }
    return charged;
}

void page_answer(Page *page, Tone tone, const char *text)
{
    if (page->format == FORMAT_HTML) {
        buffer_printf(&page->out, "<h1%s>%s</h1>\n", tone == TONE_BAD ? " class=\"bad\"" : "",
                      escape_html(page->out.arena, text));
    } else {
        page_paragraph(page, tone, "%s", text);
    }
}

static const char *public_note(Arena *arena, const Forecast *forecast, Span span)
{
    double charged = forecast_charged_usd(forecast);
    if (!forecast->is_public || forecast->totals.metrics[METRIC_COST_USD].mean - charged < 1e-6) {
        return NULL;
    }
    const char *reason = "GitHub's standard runners are free in this public repository";
    if (charged == 0) {
        return arena_printf(arena, "Dollars are list prices, not charges: %s.", reason);
    }
    return arena_printf(arena, "Of the list price, %s %s is charged: %s.",
                        figure_usd(arena, charged * span.factor), span.words, reason);
}

static const char *allowance_note(Arena *arena, const Forecast *forecast, const GithubPlan *plan)
{
    if (plan == NULL || !(plan->allowance_usd > 0) || !(forecast_charged_usd(forecast) > 0)) {
        return NULL;
    }
    return arena_printf(arena,
                        "Dollars are list prices, before the %s a month that the %s plan includes.",
                        figure_usd(arena, plan->allowance_usd), say_capitalised(arena, plan->name));
}

void page_price_notes(Page *page, const Forecast *forecast, const Settings *settings, Span span)
{
    Arena *arena = page->out.arena;
    const char *notes[] = {public_note(arena, forecast, span),
                           allowance_note(arena, forecast, settings->plan)};
    for (size_t i = 0; i < COUNT_OF(notes); i++) {
        if (notes[i] != NULL) {
            page_paragraph(page, TONE_FAINT, "%s", notes[i]);
        }
    }
}

static const char *say_speeds(Arena *arena, const RunnerChange *change, Span span)
{
    const char *runner = say_labels(change->to_labels);
    if (!isnan(change->speed_seen)) {
        return arena_printf(arena,
                            "\"%s\" is taken to run at %s times the speed on %s, as like "
                            "steps do in this history.",
                            change->job, figure_plain(arena, change->speed_seen, 2), runner);
    }
    if (isnan(change->break_even_speed)) {
        return arena_printf(arena, "\"%s\" is taken to be no faster or slower on %s.", change->job,
                            runner);
    }
    return arena_printf(
        arena,
        "\"%s\" is taken to be no faster on %s: %s instead of %s, or %s at twice the "
        "speed. It breaks even at %s times the speed.",
        change->job, runner, figure_usd(arena, change->cost_usd * span.factor),
        figure_usd(arena, change->before_cost_usd * span.factor),
        figure_usd(arena, change->cost_at_double_speed_usd * span.factor),
        figure_plain(arena, change->break_even_speed, 2));
}

void page_runner_speeds(Page *page, const Forecast *forecast, Span span, size_t most)
{
    for (size_t i = 0; i < forecast->runner_changes.count && i < most; i++) {
        page_paragraph(page, TONE_WARN, "%s",
                       say_speeds(page->out.arena, &forecast->runner_changes.items[i], span));
    }
}

void page_assumptions(Page *page, const Strings *assumptions)
{
    if (assumptions->count > 0) {
        page_heading(page, "Assumed");
    }
    EACH (sentence, *assumptions) {
        page_item(page, "%s", *sentence);
    }
}

void page_history_advice(Page *page)
{
    page_paragraph(page, TONE_PLAIN,
                   "For real costs and waits, run \"ciplan fetch\", or name a file of runs with "
                   "--history.");
}

void page_source(Page *page, const Forecast *forecast)
{
    Arena *arena = page->out.arena;
    page_gap(page);
    if (forecast->recorded_runs == 0) {
        page_paragraph(page, TONE_FAINT, "No recorded runs. Prices of %s.", prices_date());
        return;
    }
    page_paragraph(page, TONE_FAINT, "Replayed %s%s. Prices of %s.", say_history(arena, forecast),
                   isnan(forecast->month_factor) ? "" : ", scaled to a month", prices_date());
}
