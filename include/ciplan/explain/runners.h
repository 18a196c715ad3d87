/* Numbers the distinct runs-on labels, and gives them their prices and pools. */
#ifndef CIPLAN_EXPLAIN_RUNNERS_H
#define CIPLAN_EXPLAIN_RUNNERS_H

#include "ciplan/base/clock.h"
#include "ciplan/explain/facts.h"
#include "ciplan/sim/sim.h"

enum { UNKNOWN_RUNNER = 0 };

/* `labels` may be NULL. */
int runners_add(Arena *arena, Runners *runners, const Settings *settings, const char *labels);
Runners runners_copy(Arena *arena, const Runners *runners);
/* Whether a job planned on the one can be recorded on the other. */
bool runners_agree(const Runner *planned, const Runner *recorded);

/* Drawn times are floats, so two that should be equal can differ by this much. */
static const double ROUNDING_SECONDS = 0.02;

static inline uint64_t billed_seconds(const Price *price, double seconds)
{
    uint64_t whole = (uint64_t)(seconds + 1 - ROUNDING_SECONDS);
    return price->by_the_second ? whole
                                : (whole + MINUTE_SECONDS - 1) / MINUTE_SECONDS * MINUTE_SECONDS;
}

/* Fills the world's runners and pools. Labels that fit one capacity share it; the first that fits
 * counts. */
void runners_pool(Arena *arena, const Runners *runners, const RunnerSettings *capacities,
                  const GithubPlan *plan, World *world);

#endif
