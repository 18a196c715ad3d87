/* Random numbers and statistics, on GSL. A stream is named by a key, never by its place among other
 * draws, so two simulations that ask the same question get the same answer. */
#ifndef CIPLAN_STATS_RANDOM_H
#define CIPLAN_STATS_RANDOM_H

#include "ciplan/base/arena.h"
#include "ciplan/base/hash.h"

/* `Random random = {.key = key};` */
typedef struct {
    uint64_t key, count;
} Random;

/* In (0, 1). */
static inline double random_uniform(Random *random)
{
    return ((double)(hash_mix(random->key, random->count++) >> 12U) + 0.5) * 0x1p-52;
}

static inline size_t random_below(Random *random, size_t count)
{
    return (size_t)(random_uniform(random) * (double)count);
}

double random_exponential(Random *random);
double random_beta(Random *random, double a, double b);
/* A factor with mean 1 whose logarithm has this standard deviation. */
double random_factor(Random *random, double spread);

typedef VEC(double) Numbers;

void numbers_sort(Numbers *numbers);
/* Of sorted numbers, interpolated. NAN if there are none. */
double numbers_quantile(const Numbers *sorted, double share);
/* The same without sorting first; it reorders the numbers. */
double numbers_select(Numbers *numbers, double share);
/* How many of the sorted numbers are at most `bound`. */
size_t numbers_up_to(const Numbers *sorted, double bound);
/* The most intervals that are open at once. Sorts both lists. */
int numbers_peak(Numbers *starts, Numbers *ends);

#endif
