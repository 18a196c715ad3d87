/* The phrases that every result shares, so that a figure is qualified the same way everywhere. */
#ifndef CIPLAN_REPORT_WORDING_H
#define CIPLAN_REPORT_WORDING_H

#include "ciplan/replay/forecast.h"
#include "ciplan/report/table.h"

typedef struct {
    const Settings *settings;
    bool legs;  /* every leg has a row, and no list is cut short */
    bool trace; /* the forecast has one, and it is to be shown */
} ReportView;

/* How sums are shown: for a month if the history is long enough to say, else as they are. */
typedef struct {
    double factor;
    const char *words; /* "a month", "for this run", "for these 3 runs" */
    bool monthly;
} Span;

typedef struct {
    double cost_usd, minutes, unpriced_minutes;
} Money;

bool money_is_unpriced(Money money);
/* "$4.76 WORDS (145 billed minutes)", with what has no price; `words` starts with a blank. */
const char *say_money(Arena *arena, Money money, const char *words);
Span say_span(Arena *arena, const Forecast *forecast);
/* For a table: "$4.76", "$4.76+" if some of the minutes have no price, "no price" if none has. */
const char *say_cost(Arena *arena, double cost_usd, double minutes, double unpriced_minutes);
void table_cost(Table *table, Arena *arena, double cost_usd, double minutes,
                double unpriced_minutes);
/* Who waits, in the plural: "Pull requests". */
const char *say_waiters(Arena *arena, const char *event);
/* "Pull requests wait 14m (median; 1 in 10 waits over 26m)." NULL if nothing has a wait. */
const char *say_wait(Arena *arena, const Totals *totals, bool at_least);
/* "25 Nov", in UTC */
const char *say_date(Arena *arena, double moment);
/* "25 Nov to 24 Dec 2026"; NULL without dates. */
const char *say_window(Arena *arena, double from, double until);
/* "612 runs, 25 Nov to 24 Dec 2026" */
const char *say_history(Arena *arena, const Forecast *forecast);
/* "ci.yml:24"; "" for nowhere. */
const char *say_place(Arena *arena, Place place);
/* Its file's name; also for NULL. */
const char *say_workflow(const char *path);
const char *say_labels(const char *labels);
/* Adds a sentence to a line of them; NULL adds nothing. */
void say_next(Buffer *line, const char *sentence);

/* Whether the trials differ by enough to show. */
bool range_is_wide(Range range, double least);
/* Whether no job that ran has a time from any record. */
bool forecast_is_all_guesses(const Forecast *forecast);

/* The first line of a result. */
void page_answer(Page *page, Tone tone, const char *text);
/* What stands beside a price: free public use, and the plan's allowance. */
void page_price_notes(Page *page, const Forecast *forecast, const Settings *settings, Span span);
/* For the first `most` jobs that moved to another runner: what other speeds would mean. */
void page_runner_speeds(Page *page, const Forecast *forecast, Span span, size_t most);
void page_assumptions(Page *page, const Strings *assumptions);
/* Says how to get a history. */
void page_history_advice(Page *page);
/* The closing line: the runs that the figures rest on, and the prices' date. */
void page_source(Page *page, const Forecast *forecast);

#endif
