/* The window that the runs cover. Monthly figures are scaled by it, so a day that nobody recorded
 * must not pass for a day without runs. */
#include "ciplan/base/clock.h"
#include "ciplan/history/builder.h"

#include <math.h>

/* Pauses are measured in days, and in usual gaps between runs. */
enum { QUIET_GAPS = 5, HOLIDAY_DAYS = 21, HOLIDAY_GAPS = 20, WEEK_SECONDS = 7 * DAY_SECONDS };
/* A lull has so many times fewer runs than the other days, and lasts over a long weekend. Unless it
 * outlasts a holiday, it matters only as such a part of the window. */
enum { LULL_THINNESS = 5, LONG_WEEKEND_DAYS = 4, LULL_PARTS = 6 };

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

/* When runs arrived. Those of one push come together, and count once. */
typedef VEC(double) Arrivals;

static Arrivals arrivals_of(Arena *arena, const History *history)
{
    Arrivals arrivals = {0};
    double last = -INFINITY;
    EACH (run, history->runs) {
        if (run->created_at > last + MINUTE_SECONDS) {
            last = run->created_at;
            PUSH(arena, arrivals, last);
        }
    }
    return arrivals;
}

typedef struct {
    Period period; /* from one arrival to another */
    size_t gaps;
} Lull;

/* The stretch whose gaps most exceed twice the mean gap. */
static Lull find_lull(const Arrivals *arrivals, double mean_gap)
{
    Lull best = {0};
    double best_excess = 0;
    double excess = 0;
    for (size_t i = 1, start = 0; i < arrivals->count; i++) {
        excess += arrivals->items[i] - arrivals->items[i - 1] - 2 * mean_gap;
        if (excess <= 0) {
            excess = 0;
            start = i;
        } else if (excess > best_excess) {
            best_excess = excess;
            best = (Lull){{arrivals->items[start], arrivals->items[i]}, i - start};
        }
    }
    return best;
}

/* As after a stray old run, between two exports, or where an export reaches further back for some
 * workflows than for others. The days may have been quiet, so the window stays. */
static void warn_of_lull(const Builder *builder, const History *history)
{
    Arrivals arrivals = arrivals_of(builder->scratch, history);
    if (arrivals.count <= QUIET_GAPS) {
        return;
    }
    Period all = {arrivals.items[0], arrivals.items[arrivals.count - 1]};
    double span = all.until - all.from;
    Lull lull = find_lull(&arrivals, span / (double)(arrivals.count - 1));
    double seconds = lull.period.until - lull.period.from;
    double usual_gap = (span - seconds) / (double)(arrivals.count - lull.gaps);
    bool is_long = seconds > LONG_WEEKEND_DAYS * DAY_SECONDS &&
                   seconds > fmin(HOLIDAY_DAYS * DAY_SECONDS, span / LULL_PARTS);
    if (!is_long || seconds < fmax(HOLIDAY_GAPS, LULL_THINNESS * (double)lull.gaps) * usual_gap ||
        was_listed(builder, lull.period)) {
        return;
    }
    const char *from = moment_format(builder->scratch, lull.period.from);
    const char *until = moment_format(builder->scratch, lull.period.until);
    bool is_last = lull.period.until == all.until;
    diag_warn(builder->diags, NOWHERE, "history-pause",
              "the history has %s runs from %.10s to %.10s; if they were not recorded, monthly "
              "figures are about %.0f%% too low, and `%s %.10s` puts that right",
              lull.gaps > 1 ? "few" : "no", from, until,
              100 * (seconds - (double)lull.gaps * usual_gap) / (history->until - history->from),
              is_last ? "--until" : "--since", is_last ? from : until);
}

/* Weekends and working days differ, and a fetch that was stopped early may have seen only one. */
static void warn_of_short_fetch(const Builder *builder, Period asked, const History *history)
{
    double seconds = history->until - history->from;
    const Periods *listed = &builder->listed;
    double fetched =
        listed->count > 0 ? listed->items[listed->count - 1].until - listed->items[0].from : NAN;
    if (isnan(asked.from) && history->runs.count > 0 && seconds >= DAY_SECONDS &&
        fetched < WEEK_SECONDS && seconds < WEEK_SECONDS) {
        diag_warn(builder->diags, NOWHERE, "short-history",
                  "only %.1f days were fetched, so monthly figures depend on which days of the "
                  "week they were; fetch again for more",
                  seconds / DAY_SECONDS);
    }
}

History builder_finish_window(Builder *builder, Period asked)
{
    asked = avoid_gaps(builder, asked);
    History history = builder_finish(builder, asked);
    set_window(builder, asked, &history);
    warn_of_lull(builder, &history);
    warn_of_short_fetch(builder, asked, &history);
    EACH (run, builder->unfinished) {
        history.unfinished_runs += run->created_at >= history.from &&
                                   run->created_at <= history.until &&
                                   index_get(&builder->run_by_id, (uint64_t)run->id) == NONE;
    }
    return history;
}
