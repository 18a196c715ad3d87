/* The replay is scaled to the record, so what the model misses of these runs it does not miss of
 * the next. */
#include "ciplan/replay/next.h"

#include "ciplan/base/clock.h"
#include "ciplan/replay/record.h"
#include "ciplan/replay/tally.h"
#include "ciplan/stats/series.h"

#include <math.h>
#include <stdlib.h>

static const Range NO_RANGE = {NAN, NAN, NAN};

static Series series_of(const Forecast *forecast, RunMeasure measure)
{
    const Samples *samples = forecast->samples;
    size_t kept = samples->trials < KEPT_TRIALS ? samples->trials : KEPT_TRIALS;
    return (Series){samples->by_run[measure], samples->run_times.count, kept, measure == RUN_WAIT};
}

static double level_since(const Forecast *forecast, RunMeasure measure, double since, double memory)
{
    Series series = series_of(forecast, measure);
    return series_level(&series, numbers_up_to(&forecast->samples->run_times, since),
                        memory * (double)series.runs);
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
    double since, runs;
} Grounds;

typedef struct {
    Range range, factor;
} Outlook;

/* `whole` is the measure over all these runs, with the model's own range. */
static Outlook look_ahead(const Grounds *grounds, RunMeasure measure, Range whole,
                          double usual_drift)
{
    Series series = series_of(grounds->forecast, measure);
    double half_life = series_half_life(&series);
    double memory = half_life / (double)series.runs;
    double recent = series_level(&series, 0, half_life) / series_level(&series, 0, INFINITY);
    double on_record = level_since(grounds->observed, measure, grounds->since, memory) /
                       level_since(grounds->unedited, measure, grounds->since, memory);
    recent = isfinite(recent) ? recent : 1;
    double mean = whole.mean * recent * (on_record > 0 && isfinite(on_record) ? on_record : 1);
    Margins margins = series_margins(&series, half_life, grounds->runs, usual_drift);
    Range factor = {1, exp(-margins.below), exp(margins.above)};
    if (!(whole.mean > 0)) {
        return (Outlook){whole, factor};
    }
    double below = hypot(margins.below, log(whole.mean / fmax(whole.low, whole.mean / 1000)));
    double above = hypot(margins.above, log(whole.high / whole.mean));
    factor = (Range){1, fmin(factor.low * recent, 1), fmax(factor.high * recent, 1)};
    return (Outlook){{mean, mean * exp(-below), mean * exp(above)}, factor};
}

/* By the days of the history: their number of runs varies by chance, by weekday and by drift. */
static Range runs_in_a_month(const Forecast *forecast, double mean)
{
    const double usual_drift = 0.1;
    enum { WEEK_DAYS = 7 };
    Arena *scratch = arena_create();
    size_t weeks = (size_t)((forecast->until - forecast->from) / (WEEK_DAYS * DAY_SECONDS));
    float *counts = NEW_ARRAY(scratch, float, weeks + 1);
    EACH (at, forecast->samples->run_times) {
        double age = (forecast->until - *at) / (WEEK_DAYS * DAY_SECONDS);
        counts[age >= 0 && age < (double)weeks ? weeks - 1 - (size_t)age : weeks]++;
    }
    Margins margins = weeks > 1 ? series_margins(&(Series){counts, weeks, 1, false}, INFINITY,
                                                 (double)MONTH_DAYS / WEEK_DAYS, usual_drift)
                                : (Margins){0.5, 0.5};
    arena_destroy(scratch);
    return (Range){mean, mean * exp(-margins.below), mean * exp(margins.above)};
}

static Range per_run(const Forecast *forecast, Metric metric)
{
    const Range *metrics = forecast->totals.metrics;
    double runs = metrics[METRIC_RUNS].mean;
    return (Range){metrics[metric].mean / runs, metrics[metric].low / runs,
                   metrics[metric].high / runs};
}

Next replay_next(Replay *replay, const Forecast *unedited, const Forecast *forecast, int runs)
{
    /* Between one stretch of runs and the next, in projects that changed nothing. */
    const double drift_of_minutes = atof(getenv("DM") ? getenv("DM") : "0.04");
    const double drift_of_waits = atof(getenv("DW") ? getenv("DW") : "0.08");
    const Range none = {1, 1, 1};
    double own_runs = forecast->totals.metrics[METRIC_RUNS].mean;
    if (forecast->recorded_runs == 0 || forecast->samples->run_times.count == 0) {
        return (Next){NO_RANGE, NO_RANGE, NO_RANGE, NO_RANGE, none, none, false};
    }
    bool is_month = runs == 0 && !isnan(forecast->month_factor);
    double count = runs > 0 ? runs : is_month ? own_runs * forecast->month_factor : own_runs;
    Grounds grounds = {replay_observed(replay), unedited, forecast, comparable_since(replay),
                       count};
    Outlook minutes = look_ahead(&grounds, RUN_MINUTES, per_run(forecast, METRIC_BILLED_MINUTES),
                                 drift_of_minutes);
    Outlook cost =
        look_ahead(&grounds, RUN_COST, per_run(forecast, METRIC_COST_USD), drift_of_minutes);
    Outlook wait = look_ahead(&grounds, RUN_WAIT, forecast->totals.metrics[METRIC_WAIT_P50_SECONDS],
                              drift_of_waits);
    Range number = is_month && replay_options(replay)->runs_per_month == 0
                       ? runs_in_a_month(forecast, count)
                       : (Range){count, count, count};
    Range sum = cost.range.mean > 0 ? cost.factor : minutes.factor;
    sum = (Range){1, exp(-hypot(log(sum.low), log(number.low / count))),
                  exp(hypot(log(sum.high), log(number.high / count)))};
    return (Next){number, minutes.range, cost.range, wait.range, sum, wait.factor, is_month};
}

Range range_for_next(Range range, Range factor)
{
    return (Range){range.mean, range.low * (range.low < 0 ? factor.high : factor.low),
                   range.high * (range.high < 0 ? factor.low : factor.high)};
}
