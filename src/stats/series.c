/* Exponential smoothing, with chance from the scatter of runs and drift from that of stretches. */
#include "ciplan/stats/series.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    double value, weight;
} Weighted;

typedef VEC(Weighted) Sample;

static int by_value(const void *a, const void *b)
{
    return ORDER(((const Weighted *)a)->value, ((const Weighted *)b)->value);
}

static Sample sample_of(Arena *arena, const Series *series, size_t first, size_t end,
                        double half_life)
{
    Sample sample = {0};
    double decay = exp2(-1 / half_life);
    double weight = 1;
    for (size_t run = end; run > first; run--) {
        for (size_t reading = 0; reading < series->readings; reading++) {
            double value = series->values[reading * series->runs + run - 1];
            if (!isnan(value)) {
                PUSH(arena, sample, (Weighted){value, weight});
            }
        }
        weight *= decay;
    }
    if (series->by_median) {
        SORT(sample, by_value);
    }
    return sample;
}

typedef struct {
    double weight, mean, variance;
    double count; /* of runs that would say as much with equal weights */
} Summary;

static Summary summarise(const Sample *sample, size_t readings)
{
    double sums[4] = {0};
    EACH (one, *sample) {
        sums[0] += one->weight;
        sums[1] += one->weight * one->value;
        sums[2] += one->weight * one->value * one->value;
        sums[3] += one->weight * one->weight;
    }
    double mean = sums[1] / sums[0];
    return (Summary){sums[0], mean, fmax(sums[2] / sums[0] - mean * mean, 0),
                     sums[0] * sums[0] / sums[3] / (double)readings};
}

/* Each value stands in the middle of its weight. */
static double quantile(const Sample *sorted, double weight, double share)
{
    double below = 0;
    double last_place = 0;
    EACH (one, *sorted) {
        double place = (below + one->weight / 2) / weight;
        if (place >= share) {
            double part = (place - share) / (place - last_place);
            return one == sorted->items ? one->value
                                        : one->value - part * (one->value - one[-1].value);
        }
        below += one->weight;
        last_place = place;
    }
    return sorted->count > 0 ? sorted->items[sorted->count - 1].value : NAN;
}

/* A level, and how far chance moves that of `runs` more runs from it, in standard deviations' worth
 * of logarithm. */
typedef struct {
    double level, below, above;
} Level;

static Level level_of(const Series *series, const Sample *sample, double runs, double deviations)
{
    Summary all = summarise(sample, series->readings);
    double share = deviations * sqrt(1 / all.count + 1 / runs);
    if (!series->by_median) {
        double off = share * sqrt(all.variance) / all.mean;
        return (Level){all.mean, off, log1p(off)};
    }
    double median = fmax(quantile(sample, all.weight, 0.5), 1);
    return (Level){quantile(sample, all.weight, 0.5),
                   log(median / fmax(quantile(sample, all.weight, 0.5 - share / 2), 1)),
                   log(fmax(quantile(sample, all.weight, 0.5 + share / 2), 1) / median)};
}

double series_level(const Series *series, size_t first, double half_life)
{
    Arena *scratch = arena_create();
    Sample sample = sample_of(scratch, series, first, series->runs, half_life);
    double level = sample.count > 0 ? level_of(series, &sample, INFINITY, 0).level : NAN;
    arena_destroy(scratch);
    return level;
}

static double foretelling_error(const Series *series, double half_life)
{
    double decay = exp2(-1 / half_life);
    double sum = 0;
    double weight = 0;
    double error = 0;
    for (size_t run = 0; run < series->runs; run++) {
        double value = series->values[run];
        if (!isnan(value)) {
            error += weight > 0 ? (value - sum / weight) * (value - sum / weight) : 0;
            sum += value;
            weight++;
        }
        sum *= decay;
        weight *= decay;
    }
    return error;
}

double series_half_life(const Series *series)
{
    double SHORTEST = atof(getenv("HL") ? getenv("HL") : "10");
    if (getenv("FIX"))
        return fmax(SHORTEST, (double)series->runs * atof(getenv("FIX")));
    double best = INFINITY;
    double least = foretelling_error(series, best);
    for (size_t half_life = series->runs / 2; half_life >= SHORTEST; half_life /= 2) {
        double error = foretelling_error(series, (double)half_life);
        best = error < least ? (double)half_life : best;
        least = fmin(least, error);
    }
    return best;
}

/* The variance of the step from one stretch's level to the next, beyond chance. The usual one
 * counts as two more steps. */
static double drift_variance(Arena *scratch, const Series *series, size_t stretches, double usual)
{
    enum { USUAL_STEPS = 2 };
    double excess = 0;
    double steps = 0;
    Level last = {NAN, 0, 0};
    for (size_t i = 0; i < stretches; i++) {
        Sample sample = sample_of(scratch, series, i * series->runs / stretches,
                                  (i + 1) * series->runs / stretches, INFINITY);
        Level now = sample.count > 0 ? level_of(series, &sample, INFINITY, 1) : (Level){NAN, 0, 0};
        if (now.level > 0 && last.level > 0) {
            excess += pow(log(now.level / last.level), 2) - now.below * now.above -
                      last.below * last.above;
            steps++;
        }
        last = now;
    }
    return (fmax(excess, 0) + USUAL_STEPS * usual * usual) / (steps + USUAL_STEPS);
}

Margins series_margins(const Series *series, double half_life, double next_runs, double usual_drift)
{
    enum { SHORTEST_STRETCH = 10, MOST_STRETCHES = 4 };
    Arena *scratch = arena_create();
    Sample sample = sample_of(scratch, series, 0, series->runs, half_life);
    Margins margins = {0};
    double with_value = (double)sample.count / (double)(series->runs * series->readings);
    if (sample.count > 0) {
        Level chance = level_of(series, &sample, fmax(next_runs * with_value, 1), NINETY_PERCENT);
        size_t stretches = series->runs / SHORTEST_STRETCH;
        stretches = stretches < MOST_STRETCHES ? stretches : MOST_STRETCHES;
        double drift =
            NINETY_PERCENT * sqrt(drift_variance(scratch, series, stretches, usual_drift));
        margins =
            (Margins){hypot(fmax(chance.below, 0), drift), hypot(fmax(chance.above, 0), drift)};
    }
    arena_destroy(scratch);
    return margins;
}
