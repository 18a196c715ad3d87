/* Whether runners that come and go were limited in number. Under a ceiling of n, the job that
 * starts k-th takes the slot of the one that ends (k - n)-th. */
#include "ciplan/pools/learn.h"

#include <math.h>

enum { FEWEST_HELD_JOBS = 10 };
static const double LEAST_HELD_SHARE = 0.8;

static double slot_freed_at(const Numbers *ends, size_t started, int peak)
{
    return started >= (size_t)peak ? ends->items[started - (size_t)peak] + OVERLAP_SECONDS
                                   : -INFINITY;
}

Ceiling ceiling_find(Arena *scratch, const JobList *jobs, Pool *pool)
{
    JobList ran = {0};
    Numbers starts = {0};
    Numbers ends = {0};
    EACH (job, *jobs) {
        if (pool_job_ran(*job) && (*job)->end - OVERLAP_SECONDS > (*job)->start) {
            PUSH(scratch, ran, *job);
            PUSH(scratch, starts, (*job)->start);
            PUSH(scratch, ends, (*job)->end - OVERLAP_SECONDS);
        }
    }
    Ceiling ceiling = {.peak = numbers_peak(&starts, &ends)};
    Starts times = {0};
    for (size_t i = 0; i < ran.count; i++) {
        starts_add(scratch, &times, ran.items[i], slot_freed_at(&ends, i, ceiling.peak));
    }
    Pool found = *pool;
    starts_settle(&times, &found);
    double long_seconds = 2 * found.pickup_seconds + TELLING_SECONDS;
    double waited = 0;
    double held = 0;
    for (size_t i = 0; i < ran.count; i++) {
        const PoolJob *job = ran.items[i];
        if (job->start - job->queued > long_seconds) {
            waited++;
            held += job->start - slot_freed_at(&ends, i, ceiling.peak) <= long_seconds;
        }
    }
    ceiling.is_ceiling = held >= FEWEST_HELD_JOBS && held >= LEAST_HELD_SHARE * waited;
    *pool = ceiling.is_ceiling ? found : *pool;
    return ceiling;
}
