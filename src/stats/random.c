#include "ciplan/stats/random.h"

#include <gsl/gsl_randist.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* GSL's own generators ignore half of a 64-bit seed and are slow to seed, so ours is plugged in. */
static double next_double(void *state)
{
    return random_uniform(state);
}

static unsigned long next_integer(void *state)
{
    return (unsigned long)(random_uniform(state) * 0x1p32);
}

static const gsl_rng_type COUNTER = {.name = "counter",
                                     .max = UINT32_MAX,
                                     .size = sizeof(Random),
                                     .get = next_integer,
                                     .get_double = next_double};

double random_exponential(Random *random)
{
    return gsl_ran_exponential(&(gsl_rng){&COUNTER, random}, 1);
}

double random_beta(Random *random, double a, double b)
{
    return gsl_ran_beta(&(gsl_rng){&COUNTER, random}, a, b);
}

double random_factor(Random *random, double spread)
{
    return exp(gsl_ran_gaussian_ziggurat(&(gsl_rng){&COUNTER, random}, spread) -
               spread * spread / 2);
}

void numbers_sort(Numbers *numbers)
{
    /* Moments are gathered nearly in order, where insertion beats a heap by far. */
    enum { MOVES_PER_NUMBER = 48 };
    double *items = numbers->items;
    size_t moves = 0;
    for (size_t i = 1; i < numbers->count; i++) {
        double number = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1] > number; at--) {
            items[at] = items[at - 1];
        }
        items[at] = number;
        moves += i - at;
        if (moves > MOVES_PER_NUMBER * (i + MOVES_PER_NUMBER)) {
            gsl_sort(items, 1, numbers->count);
            return;
        }
    }
}

double numbers_quantile(const Numbers *sorted, double share)
{
    return sorted->count > 0
               ? gsl_stats_quantile_from_sorted_data(sorted->items, 1, sorted->count, share)
               : NAN;
}

double numbers_select(Numbers *numbers, double share)
{
    if (numbers->count == 0) {
        return NAN;
    }
    double place = share * (double)(numbers->count - 1);
    size_t below = (size_t)place;
    double low = gsl_stats_select(numbers->items, 1, numbers->count, below);
    if (below + 1 == numbers->count) {
        return low;
    }
    /* Selecting leaves the larger numbers behind the chosen one. */
    double high = gsl_stats_min(numbers->items + below + 1, 1, numbers->count - below - 1);
    return low + (high - low) * (place - (double)below);
}

size_t numbers_up_to(const Numbers *sorted, double bound)
{
    size_t low = 0;
    for (size_t high = sorted->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (sorted->items[middle] <= bound) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

int numbers_peak(Numbers *starts, Numbers *ends)
{
    numbers_sort(starts);
    numbers_sort(ends);
    int peak = 0;
    size_t ended = 0;
    for (size_t i = 0; i < starts->count; i++) {
        while (ended < ends->count && ends->items[ended] <= starts->items[i]) {
            ended++;
        }
        int open = (int)i + 1 - (int)ended;
        peak = open > peak ? open : peak;
    }
    return peak;
}
