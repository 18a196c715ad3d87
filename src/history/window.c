/* The window that the runs cover. Monthly figures are scaled by it, so a day that nobody recorded
 * must not pass for a day without runs. */
#include "ciplan/base/clock.h"
#include "ciplan/history/builder.h"

#include <math.h>

/* Pauses are measured in days, and in usual gaps between runs. */
enum { QUIET_GAPS = 5, HOLIDAY_DAYS = 21, HOLIDAY_GAPS = 20, WEEK_SECONDS = 7 * DAY_SECONDS };

static void warn_of_gap(const Builder *builder, const Period *after, const char *effect)
{
    const char *from = moment_format(builder->scratch, after[-1].until);
    diag_warn(builder->diags, NOWHERE, "history-gap",
              "no runs were fetched from %.10s to %.10s, so %s; `ciplan fetch --since %.10s` fills "
              "the gap",
              from, moment_format(builder->scratch, after->from), effect, from);
}

/* The newest that is a week long, else the longest: a fetch that was stopped early must not hide
 * all that came before it. */
static const Period *choose_period(const Period *first, const Period *end)
{
    const Period *chosen = first;
    for (const Period *period = first; period < end; period++) {
        double enough = fmin(chosen->until - chosen->from, WEEK_SECONDS);
        chosen = period->until - period->from >= enough ? period : chosen;
    }
    return chosen;
}

/* Keeps to one period that was fetched whole, unless the user chose the start. */
static Period avoid_gaps(const Builder *builder, Period asked)
{
    const Period *first = NULL;
    const Period *end = NULL;
    EACH (period, builder->listed) {
        if (!(period->until < asked.from || period->from > asked.until)) {
            first = first != NULL ? first : period;
            end = period + 1;
        }
    }
    if (first == NULL || first + 1 == end) {
        return asked;
    }
    if (!isnan(asked.from)) {
        warn_of_gap(builder, end - 1, "monthly figures are too low");
        return asked;
    }
    const Period *chosen = choose_period(first, end);
    if (chosen > first) {
        warn_of_gap(builder, chosen, "the runs before it are left out");
        asked.from = chosen->from;
    }
    if (chosen + 1 < end) {
        warn_of_gap(builder, chosen + 1, "the runs after it are left out");
        asked.until = chosen->until;
    }
    return asked;
}

/* A file does not say when its record begins. A bound a little outside its runs is believed; one
 * far outside would spread them over days that were never recorded. */
static void set_window(const Builder *builder, Period asked, History *history)
{
    Period known = {history->from, history->until};
    double slack = 0;
    if (builder->listed.count > 0) {
        /* A long silence before the first run means that there was no CI yet, or that GitHub had
         * expired its runs. */
        double usual_gap = (known.until - known.from) / ((double)builder->runs.count - 1);
        double quiet = fmax(QUIET_DAYS * DAY_SECONDS, QUIET_GAPS * usual_gap);
        double from = builder->listed.items[0].from;
        bool is_silent = builder->runs.count > QUIET_GAPS && known.from - from > quiet;
        known.from = is_silent ? known.from : fmin(known.from, from);
        known.until = fmax(known.until, builder->listed.items[builder->listed.count - 1].until);
    } else {
        slack = QUIET_DAYS * DAY_SECONDS;
    }
    history->from = asked.from >= known.from - slack ? asked.from : known.from;
    history->until = asked.until <= known.until + slack ? asked.until : known.until;
    history->until = history->until < history->from ? history->from : history->until;
}

static bool was_listed(const Builder *builder, Period pause)
{
    EACH (period, builder->listed) {
        if (period->from <= pause.from && period->until >= pause.until) {
            return true;
        }
    }
    return false;
}

/* As between two exports that were made months apart. */
static void warn_of_long_pause(const Builder *builder, const History *history)
{
    const RunRecord *runs = history->runs.items;
    Period longest = {0};
    for (size_t i = 1; i < history->runs.count; i++) {
        Period pause = {runs[i - 1].created_at, runs[i].created_at};
        longest = pause.until - pause.from > longest.until - longest.from ? pause : longest;
    }
    double seconds = longest.until - longest.from;
    double usual = (history->until - history->from - seconds) / (double)history->runs.count;
    if (seconds > HOLIDAY_DAYS * DAY_SECONDS && seconds > HOLIDAY_GAPS * usual &&
        history->runs.count > QUIET_GAPS && !was_listed(builder, longest)) {
        const char *until = moment_format(builder->scratch, longest.until);
        diag_warn(builder->diags, NOWHERE, "history-pause",
                  "the history has no runs from %.10s to %.10s; if they were not recorded, monthly "
                  "figures are too low, and `--since %.10s` puts that right",
                  moment_format(builder->scratch, longest.from), until, until);
    }
}

History builder_finish_window(Builder *builder, Period asked)
{
    asked = avoid_gaps(builder, asked);
    History history = builder_finish(builder, asked);
    set_window(builder, asked, &history);
    warn_of_long_pause(builder, &history);
    EACH (run, builder->unfinished) {
        history.unfinished_runs += run->created_at >= history.from &&
                                   run->created_at <= history.until &&
                                   index_get(&builder->run_by_id, (uint64_t)run->id) == NONE;
    }
    return history;
}
