/* Which jobs run, and how often they fail, is taken from the whole history: it varies too much from
 * day to day for the newest runs to say more. How long a job takes is taken from its newest passes,
 * where they show that it has moved. */
#include "ciplan/replay/next.h"

#include "ciplan/base/clock.h"
#include "ciplan/replay/record.h"
#include "ciplan/replay/tally.h"
#include "ciplan/stats/series.h"

#include <math.h>

static const Range NO_RANGE = {NAN, NAN, NAN};

/* From one stretch of runs to the next, where a history is too short to show its own. */
static const double USUAL_DRIFT[RUN_MEASURE_COUNT] = {
    [RUN_MINUTES] = 0.04, [RUN_COST] = 0.04, [RUN_WAIT] = 0.08};

static int by_arrival(const void *a, const void *b)
{
    return ORDER(((const Pass *)a)->arrival, ((const Pass *)b)->arrival);
}

/* Its time now over its mean time. */
static double pace_of(Arena *scratch, const RecordedLeg *leg)
{
    size_t count = leg->passes.count;
    VEC(Pass) passes = {arena_copy(scratch, leg->passes.items, count, sizeof(Pass)), count, count};
    SORT(passes, by_arrival);
    double *seconds = NEW_ARRAY(scratch, double, count);
    for (size_t i = 0; i < count; i++) {
        seconds[i] = fmax(passes.items[i].seconds, 1);
    }
    return series_pace(seconds, count);
}

typedef struct {
    double sums[RUN_MEASURE_COUNT], gains[RUN_MEASURE_COUNT];
    const JobRow *moved;
    double moved_by;
} Pace;

/* `known` has each recorded leg's, or 0. */
static Pace pace_of_jobs(Arena *scratch, const Facts *facts, const Forecast *forecast,
                         double *known)
{
    const double notable_share = 0.02;
    Pace pace = {0};
    double most = notable_share * forecast->totals.metrics[METRIC_BILLED_MINUTES].mean;
    EACH (row, forecast->jobs) {
        int id = row->recorded_leg;
        if (id != NONE && known[id] == 0) {
            known[id] = pace_of(scratch, &facts->legs.items[id]);
        }
        double gain = id != NONE && row->runner_seconds > 0 ? known[id] - 1 : 0;
        double on_runner = row->runner_seconds / fmax(row->runner_seconds + row->queue_seconds, 1);
        const double weights[] = {[RUN_MINUTES] = row->billed_minutes,
                                  [RUN_COST] = row->cost_usd,
                                  [RUN_WAIT] = row->critical_seconds};
        for (size_t i = 0; i < RUN_MEASURE_COUNT; i++) {
            pace.sums[i] += weights[i];
            pace.gains[i] += weights[i] * gain * (i == RUN_WAIT ? on_runner : 1);
        }
        if (fabs(gain) * row->billed_minutes > most) {
            most = fabs(gain) * row->billed_minutes;
            pace.moved = row;
            pace.moved_by = 1 + gain;
        }
    }
    return pace;
}

static Series series_of(const Forecast *forecast, RunMeasure measure)
{
    const Samples *samples = forecast->samples;
    size_t kept = samples->trials < KEPT_TRIALS ? samples->trials : KEPT_TRIALS;
    return (Series){samples->by_run[measure], samples->run_times.count, kept, measure == RUN_WAIT};
}

static double level_since(const Forecast *forecast, RunMeasure measure, double since)
{
    Series series = series_of(forecast, measure);
    return series_level(&series, numbers_up_to(&forecast->samples->run_times, since));
}

/* From when on every reported run ran the base, with its jobs on record; INFINITY if too few did.
 */
static double comparable_since(const Replay *replay)
{
    const Facts *facts = replay_facts(replay);
    double since = -INFINITY;
    size_t runs = 0;
    EACH (arrival, facts->arrivals) {
        const WorkflowVersion *base = facts->workflows.items[arrival->workflow_id].base;
        bool is_older =
            arrival->version != base &&
            (arrival->version == NULL || !isnan(arrival->version->since) || base == NULL);
        if (replay_reports(replay, arrival) && arrival->first) {
            bool differs =
                is_older || (arrival->kind == ARRIVAL_UNRECORDED && !arrival->run->has_jobs);
            since = differs ? arrival->at : since;
            runs = differs ? 0 : runs + 1;
        }
    }
    return runs >= ENOUGH_PASSES ? since : INFINITY;
}

typedef struct {
    const Forecast *observed, *unedited, *forecast;
    Pace pace;
    double since, runs;
} Grounds;

/* What the replay misses of these runs, it should not miss of the next. Recorded work that the
 * files do not explain is no part of what an edit multiplies, and counts only until it explains it.
 */
static double held_to_record(const Grounds *grounds, RunMeasure measure, double mean)
{
    double recorded = level_since(grounds->observed, measure, grounds->since);
    double replayed = level_since(grounds->unedited, measure, grounds->since);
    if (!(recorded > 0 && replayed > 0 && mean > 0)) {
        return mean;
    }
    if (measure == RUN_WAIT || recorded < replayed) {
        return mean * recorded / replayed;
    }
    double unmatched = forecast_unmatched_seconds(grounds->unedited);
    double left = unmatched > 0 ? forecast_unmatched_seconds(grounds->forecast) / unmatched : 1;
    return mean + (recorded - replayed) * fmin(left, 1);
}

/* Two doubts that have nothing to do with each other. */
static Range widened(Range range, Range factor)
{
    const double next_to_nothing = 0.001;
    if (!(range.mean > 0)) {
        return range;
    }
    double below = hypot(log(fmax(range.low / range.mean, next_to_nothing)), log(factor.low));
    double above = hypot(log(range.high / range.mean), log(factor.high));
    return (Range){range.mean, range.mean * exp(-below), range.mean * exp(above)};
}

static Range factor_of(Margins margins)
{
    return (Range){1, exp(-margins.below), exp(margins.above)};
}

typedef struct {
    Range range;
    Range factor; /* of chance and drift; its mean is that of the jobs' pace */
} Outlook;

static Outlook look_ahead(const Grounds *grounds, RunMeasure measure, Metric metric)
{
    const Range *metrics = grounds->forecast->totals.metrics;
    Range these =
        range_scaled(metrics[metric], measure == RUN_WAIT ? 1 : 1 / metrics[METRIC_RUNS].mean);
    Series series = series_of(grounds->forecast, measure);
    Range factor = factor_of(series_margins(&series, grounds->runs, USUAL_DRIFT[measure]));
    const Pace *pace = &grounds->pace;
    factor.mean += pace->sums[measure] > 0 ? pace->gains[measure] / pace->sums[measure] : 0;
    double mean = held_to_record(grounds, measure, these.mean) * factor.mean;
    return (Outlook){widened(range_scaled(these, these.mean > 0 ? mean / these.mean : 1), factor),
                     factor};
}

/* By the weeks of the history, whose numbers of runs vary by chance and by drift. */
static Range runs_factor(Arena *scratch, const Forecast *forecast)
{
    const double usual_drift = 0.1;
    const Margins without_weeks = {0.5, 0.5};
    enum { WEEK_DAYS = 7 };
    size_t weeks = (size_t)((forecast->until - forecast->from) / (WEEK_DAYS * DAY_SECONDS));
    float *counts = NEW_ARRAY(scratch, float, weeks + 1);
    EACH (at, forecast->samples->run_times) {
        double age = (forecast->until - *at) / (WEEK_DAYS * DAY_SECONDS);
        counts[age >= 0 && age < (double)weeks ? weeks - 1 - (size_t)age : weeks]++;
    }
    Series series = {counts, weeks, 1, false};
    return factor_of(weeks > 1
                         ? series_margins(&series, (double)MONTH_DAYS / WEEK_DAYS, usual_drift)
                         : without_weeks);
}

Next replay_next(Replay *replay, const Forecast *unedited, const Forecast *forecast, int runs)
{
    const Range one = {1, 1, 1};
    Next next = {NO_RANGE, NO_RANGE, NO_RANGE,          NO_RANGE,
                 NO_RANGE, NO_RANGE, .sum_factor = one, .wait_factor = one};
    if (forecast->recorded_runs == 0 || forecast->samples->run_times.count == 0) {
        return next;
    }
    Arena *scratch = arena_create();
    const Facts *facts = replay_facts(replay);
    double *paces = NEW_ARRAY(scratch, double, facts->legs.count);
    double these = forecast->totals.metrics[METRIC_RUNS].mean;
    next.is_asked = runs > 0;
    next.is_month = runs == 0 && !isnan(forecast->month_factor);
    Grounds grounds = {replay_observed(replay),
                       unedited,
                       forecast,
                       pace_of_jobs(scratch, facts, forecast, paces),
                       comparable_since(replay),
                       runs > 0 ? runs : these * (next.is_month ? forecast->month_factor : 1)};
    Outlook minutes = look_ahead(&grounds, RUN_MINUTES, METRIC_BILLED_MINUTES);
    Outlook cost = look_ahead(&grounds, RUN_COST, METRIC_COST_USD);
    Outlook wait = look_ahead(&grounds, RUN_WAIT, METRIC_WAIT_P50_SECONDS);
    Range number = next.is_month && replay_options(replay)->runs_per_month == 0
                       ? runs_factor(scratch, forecast)
                       : one;
    next.runs = range_scaled(number, grounds.runs);
    next.billed_minutes_per_run = minutes.range;
    next.cost_usd_per_run = cost.range;
    next.wait_p50_seconds = wait.range;
    next.billed_minutes = range_scaled(widened(minutes.range, number), grounds.runs);
    next.cost_usd = range_scaled(widened(cost.range, number), grounds.runs);
    next.sum_factor = widened(number, cost.range.mean > 0 ? cost.factor : minutes.factor);
    next.wait_factor = wait.factor;
    Pace before = pace_of_jobs(scratch, facts, unedited, paces);
    next.moved = grounds.pace.moved != NULL ? grounds.pace.moved : before.moved;
    next.moved_by = grounds.pace.moved != NULL ? grounds.pace.moved_by : before.moved_by;
    next.paced_minutes = grounds.pace.gains[RUN_MINUTES] - before.gains[RUN_MINUTES];
    next.paced_usd = grounds.pace.gains[RUN_COST] - before.gains[RUN_COST];
    arena_destroy(scratch);
    return next;
}

/* Chance and drift scale a change, and never turn its sign. */
static Range stretched(Range range, Range factor, double pace)
{
    double sign = range.mean < 0 ? -1 : 1;
    Range size = range_scaled(range, sign);
    Range wide = size.low > 0 ? widened(size, factor)
                              : (Range){size.mean, size.low * factor.high, size.high * factor.high};
    wide = range_scaled(wide, fmax(pace, 0));
    return range_scaled((Range){size.mean, fmin(wide.low, size.mean), fmax(wide.high, size.mean)},
                        sign);
}

Range next_change(const Next *next, Metric metric, Range change)
{
    double gain = metric == METRIC_COST_USD         ? next->paced_usd
                  : metric == METRIC_BILLED_MINUTES ? next->paced_minutes
                                                    : 0;
    return stretched(change, next->sum_factor,
                     change.low * change.high > 0 ? 1 + gain / change.mean : 1);
}

Range next_wait(const Next *next, Range wait)
{
    return stretched(wait, next->wait_factor, next->wait_factor.mean);
}
