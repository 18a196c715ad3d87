/* Chance comes from the scatter of runs, and drift from that of stretches of them. */
#include "ciplan/stats/series.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* 90% of a normal distribution lies within so many standard deviations. */
static const double NINETY_PERCENT = 1.645;

/* With how far chance moves that of more runs from it, as logarithms. */
typedef struct {
    double level;
    Margins chance;
} Level;

static Level level_of(const Series *series, size_t first, size_t end, double more_runs,
                      double deviations)
{
    Arena *scratch = arena_create();
    Numbers sample = {0};
    for (size_t i = 0; i < series->readings; i++) {
        for (size_t run = first; run < end; run++) {
            double value = series->values[i * series->runs + run];
            if (!isnan(value)) {
                PUSH(scratch, sample, value);
            }
        }
    }
    double count = (double)sample.count / (double)series->readings;
    double more = fmax(more_runs * count / (double)(end - first), 1);
    double share = deviations * sqrt(1 / count + 1 / more);
    Level level = {NAN, {0, 0}};
    if (sample.count > 0 && series->by_median) {
        numbers_sort(&sample);
        double median = numbers_quantile(&sample, 0.5);
        double low = numbers_quantile(&sample, fmax(0.5 - share / 2, 0));
        double high = numbers_quantile(&sample, fmin(0.5 + share / 2, 1));
        level = (Level){
            median, {log(fmax(median, 1) / fmax(low, 1)), log(fmax(high, 1) / fmax(median, 1))}};
    } else if (sample.count > 0) {
        double mean = gsl_stats_mean(sample.items, 1, sample.count);
        double spread = gsl_stats_sd_with_fixed_mean(sample.items, 1, sample.count, mean);
        double off = mean > 0 ? share * spread / mean : 0;
        level = (Level){mean, {off, log1p(off)}};
    }
    arena_destroy(scratch);
    return level;
}

double series_level(const Series *series, size_t first)
{
    return level_of(series, first, series->runs, INFINITY, 0).level;
}

/* The variance of the step from one stretch's level to the next, beyond chance. The usual one
 * counts as two more steps. */
static double drift_variance(const Series *series, double usual)
{
    enum { SHORTEST_STRETCH = 10, MOST_STRETCHES = 4, USUAL_STEPS = 2 };
    size_t stretches = series->runs / SHORTEST_STRETCH;
    stretches = stretches < MOST_STRETCHES ? stretches : MOST_STRETCHES;
    double excess = 0;
    double steps = 0;
    Level last = {NAN, {0, 0}};
    for (size_t i = 0; i < stretches; i++) {
        Level now = level_of(series, i * series->runs / stretches,
                             (i + 1) * series->runs / stretches, INFINITY, 1);
        if (now.level > 0 && last.level > 0) {
            excess += pow(log(now.level / last.level), 2) - now.chance.below * now.chance.above -
                      last.chance.below * last.chance.above;
            steps++;
        }
        last = now;
    }
    return (fmax(excess, 0) + USUAL_STEPS * usual * usual) / (steps + USUAL_STEPS);
}

Margins series_margins(const Series *series, double next_runs, double usual_drift)
{
    Margins chance = level_of(series, 0, series->runs, next_runs, NINETY_PERCENT).chance;
    double drift = NINETY_PERCENT * sqrt(drift_variance(series, usual_drift));
    return (Margins){hypot(chance.below, drift), hypot(chance.above, drift)};
}

typedef struct {
    double level, error;
} Smoothed;

/* Each level is held against the mean of a quarter of the series after it. Held against the next
 * value alone, it would follow every burst, such as a day of cold caches. */
static Smoothed smooth(const double *values, size_t count, double half_life)
{
    double decay = exp2(-1 / half_life);
    Smoothed smoothed = {0};
    double weight = 0;
    double ahead = 0;
    for (size_t at = 0, end = 0; at < count; at++) {
        for (; end < count && end <= at + count / 4; end++) {
            ahead += values[end];
        }
        smoothed.error += at > 0 ? pow(smoothed.level - ahead / (double)(end - at), 2) : 0;
        ahead -= values[at];
        weight = weight * decay + 1;
        smoothed.level += (values[at] - smoothed.level) / weight;
    }
    return smoothed;
}

double series_pace(const double *values, size_t count)
{
    enum { SHORTEST_HALF_LIFE = 5 };
    const double clearly_better = 0.8;
    Smoothed whole = smooth(values, count, INFINITY);
    Smoothed best = {whole.level, whole.error * clearly_better};
    for (size_t half_life = SHORTEST_HALF_LIFE; 2 * half_life <= count; half_life *= 2) {
        Smoothed other = smooth(values, count, (double)half_life);
        best = other.error < best.error ? other : best;
    }
    return whole.level > 0 ? best.level / whole.level : 1;
}
