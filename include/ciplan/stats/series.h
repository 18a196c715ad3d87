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

/* Of the runs from `first` on. NAN if none has a value. */
double series_level(const Series *series, size_t first);

/* Logarithms of the factors by which the level of the next runs may lie below and above, at 90%. */
typedef struct {
    double below, above;
} Margins;

/* `usual_drift` is the standard deviation of a level's logarithm from one stretch to the next, as
 * far as the series is too short to show it. */
Margins series_margins(const Series *series, double next_runs, double usual_drift);

/* The level of the values now, over their mean. It is 1 unless, in this series, the newest values
 * have foretold those to come clearly better than all the earlier ones did. */
double series_pace(const double *values, size_t count);

#endif
