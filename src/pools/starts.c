/* How long a pool takes to start a job that nothing stands before. */
#include "ciplan/pools/learn.h"

#include <math.h>

void starts_add(Arena *arena, Starts *starts, const PoolJob *job, double freed_at)
{
    if (freed_at <= job->queued) {
        PUSH(arena, starts->pickups, job->start - job->queued);
    } else if (!isnan(job->queued)) {
        PUSH(arena, starts->changeovers, fmax(job->start - freed_at, 0));
    }
}

/* Where other repositories use the machines too, many of these times hold a job of theirs. So the
 * usual time is the mean of those that are near the shortest. */
static double usual(Numbers *times, double otherwise)
{
    const double short_share = 0.1;
    double shortest = numbers_select(times, short_share);
    double sum = 0;
    double count = 0;
    EACH (time, *times) {
        if (*time <= 2 * shortest + TELLING_SECONDS) {
            sum += *time;
            count++;
        }
    }
    return count > 0 ? sum / count : otherwise;
}

void starts_settle(Starts *starts, Pool *pool)
{
    pool->pickup_seconds = (float)usual(&starts->pickups, 0);
    pool->changeover_seconds = (float)usual(&starts->changeovers, pool->pickup_seconds);
}
