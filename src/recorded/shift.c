/* Finds one change point by least squares. Three shapes compete: a jump at some moment, a slope
 * from some moment on, and a jump where the state changes. The last goes by versions and not by
 * time, since branches run old and new versions side by side. */
#include "ciplan/recorded/shift.h"

#include <math.h>

enum { FEWEST_READINGS = 6, FEWEST_ON_A_SIDE = 3, LASTING = 5 };

/* The square of Student's t. The best of all splits of pure noise passes it about once in 300. */
static const double CLEAR = 16;
/* Twice the log-likelihood by which two fits can differ by chance (95%, for a change point). */
static const double AS_GOOD = 7.35;
/* A variance, so that readings without any scatter still compare. */
static const double LEAST_SCATTER = 1e-6;

typedef struct {
    size_t first;     /* reading after the change; 0 if there is none */
    double explained; /* of the sum of squares */
    bool is_slope;
} Fit;

typedef struct {
    const Reading *items;
    size_t count;
    double mean, squares, direction;
} Series;

static int by_time(const void *left, const void *right)
{
    const Reading *a = left;
    const Reading *b = right;
    return a->at != b->at ? ORDER(a->at, b->at) : ORDER(a->value, b->value);
}

static int by_version(const void *left, const void *right)
{
    double a = ((const Reading *)left)->version.at;
    double b = ((const Reading *)right)->version.at;
    return a != b ? ORDER(a, b) : by_time(left, right);
}

/* A regression on some x, given its sum of products with the readings and its own sum of squares.
 */
static void consider(Fit *best, const Series *series, size_t first, double product, double squares)
{
    if (product * series->direction > 0 && squares > 0 &&
        product * product / squares > best->explained) {
        best->first = first;
        best->explained = product * product / squares;
    }
}

static bool has_both_sides(const Series *series, size_t first)
{
    return first >= FEWEST_ON_A_SIDE && series->count - first >= FEWEST_ON_A_SIDE;
}

/* A state that comes and goes all the time would fit any moment. */
static bool state_changes_at(const Series *series, size_t first)
{
    for (size_t before = first; before-- > 0 && first - before <= LASTING;) {
        for (size_t after = first; after < series->count && after < first + LASTING; after++) {
            if (series->items[before].state == series->items[after].state) {
                return false;
            }
        }
    }
    return true;
}

static Fit fit_jump(const Series *series, bool at_states)
{
    Fit best = {0};
    double excess = 0;
    for (size_t first = series->count - 1; first > 0; first--) {
        excess += series->items[first].value - series->mean;
        if (at_states ? state_changes_at(series, first) : has_both_sides(series, first)) {
            consider(&best, series, first, excess,
                     (double)first * (double)(series->count - first) / (double)series->count);
        }
    }
    return best;
}

static Fit fit_slope(const Series *series)
{
    Fit best = {.is_slope = true};
    double excess = 0;
    double product = 0;
    for (size_t first = series->count - 1; first > 0; first--) {
        double later = (double)(series->count - first);
        double sum = later * (later + 1) / 2;
        excess += series->items[first].value - series->mean;
        product += excess;
        if (later >= 2 * FEWEST_ON_A_SIDE) {
            consider(&best, series, first, product,
                     sum * (2 * later + 1) / 3 - sum * sum / (double)series->count);
        }
    }
    return best;
}

static double scatter_left(const Series *series, Fit fit)
{
    return fmax((series->squares - fit.explained) / (double)(series->count - 2), LEAST_SCATTER);
}

/* The x that a fit regresses on, less its mean: 0 before the change, then 1, or 1, 2, 3... */
static double shape_at(const Series *series, Fit fit, size_t at)
{
    double later = (double)(series->count - fit.first);
    double x = at < fit.first ? 0 : fit.is_slope ? (double)(at - fit.first + 1) : 1;
    return x - (fit.is_slope ? later * (later + 1) / 2 : later) / (double)series->count;
}

/* Also by the scatter of the readings that carry the fit (White's estimate), or else one rare event
 * near either end would pass for a change. */
static bool is_clear(const Series *series, Fit fit)
{
    if (fit.explained < CLEAR * scatter_left(series, fit)) {
        return false;
    }
    double squares = 0;
    for (size_t i = 0; i < series->count; i++) {
        squares += pow(shape_at(series, fit, i), 2);
    }
    double factor = copysign(sqrt(fit.explained / squares), series->direction);
    double scatter = 0;
    for (size_t i = 0; i < series->count; i++) {
        double x = shape_at(series, fit, i);
        scatter += pow(x * (series->items[i].value - series->mean - factor * x), 2) / squares;
    }
    return fit.explained >= CLEAR * scatter;
}

static bool is_as_good(const Series *series, Fit fit, Fit rival)
{
    return (double)series->count * log(scatter_left(series, fit) / scatter_left(series, rival)) <=
           AS_GOOD;
}

static Shift shift_at_state(const Reading *first)
{
    bool by_commit = first->version.commit != NULL && first->version.at != first[-1].version.at;
    return (Shift){.since = by_commit ? first->version.at : first->at,
                   .with_state = true,
                   .commit = by_commit ? first->version.commit : NULL};
}

Shift shift_find(Readings *readings, double direction)
{
    Shift shift = {.since = NAN};
    if (readings->count < FEWEST_READINGS) {
        return shift;
    }
    Series series = {.items = readings->items, .count = readings->count, .direction = direction};
    EACH (reading, *readings) {
        series.mean += reading->value / (double)series.count;
    }
    EACH (reading, *readings) {
        series.squares += (reading->value - series.mean) * (reading->value - series.mean);
    }
    SORT(*readings, by_time);
    Fit jump = fit_jump(&series, false);
    Fit slope = fit_slope(&series);
    Fit in_time = is_as_good(&series, jump, slope) ? jump : slope;
    if (is_clear(&series, in_time)) {
        shift = (Shift){.since = series.items[in_time.first].at, .is_gradual = in_time.is_slope};
    }
    SORT(*readings, by_version);
    Fit at_state = fit_jump(&series, true);
    return is_clear(&series, at_state) && is_as_good(&series, at_state, in_time)
               ? shift_at_state(&series.items[at_state.first])
               : shift;
}
