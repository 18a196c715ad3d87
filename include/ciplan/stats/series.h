/* What a series of runs says of those that follow it. */
#ifndef CIPLAN_STATS_SERIES_H
#define CIPLAN_STATS_SERIES_H

#include "ciplan/stats/random.h"

/* Values in the order of their runs; NAN where a run has none. There may be several readings of
 * each run, one after another. */
typedef struct {
    const float *values;
    size_t runs, readings;
    bool by_median; /* its level is their median, not their mean */
} Series;

/* In runs: the memory with which the series best foretells itself. INFINITY if it does not move. */
double series_half_life(const Series *series);
/* Of the runs from `first` on, the newest counting most. NAN if none has a value. */
double series_level(const Series *series, size_t first, double half_life);

/* Logarithms of the factors by which the level of the next runs may lie below and above, at 90%. */
typedef struct {
    double below, above;
} Margins;

/* `usual_drift` is the standard deviation of a level's logarithm from one stretch to the next, as
 * far as the series is too short to show it. */
Margins series_margins(const Series *series, double half_life, double next_runs,
                       double usual_drift);

/* 90% of a normal distribution lies within so many standard deviations. */
static const double NINETY_PERCENT = 1.645;

#endif
