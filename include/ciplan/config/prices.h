/* What a minute costs on a runner: the settings' price, else the one in data/prices.csv. */
#ifndef CIPLAN_CONFIG_PRICES_H
#define CIPLAN_CONFIG_PRICES_H

#include "ciplan/base/clock.h"
#include "ciplan/config/settings.h"

typedef enum {
    RUNNER_STANDARD, /* GitHub's; free in public repositories, and under the account's job cap */
    RUNNER_LARGER,
    RUNNER_VENDOR,
    RUNNER_OWN /* self-hosted, or not recognised */
} RunnerClass;

typedef struct {
    double usd_per_minute; /* NAN: no price */
    RunnerClass runner_class;
    uint64_t hosted_kind; /* the same for listed labels of one system and size; 0 for others */
    bool macos;
    bool by_the_second;
    double cap_minutes; /* where the runner ends any job; 0 if not known */
    const char *caveat; /* a sentence to show beside figures that rest on this price, or NULL */
} Price;

/* Drawn times are floats, so two that should be equal can differ by this much. */
static const double ROUNDING_SECONDS = 0.02;

/* What one job is billed for. */
static inline uint64_t billed_seconds(const Price *price, double seconds)
{
    uint64_t whole = (uint64_t)(seconds + 1 - ROUNDING_SECONDS);
    return price->by_the_second ? whole
                                : (whole + MINUTE_SECONDS - 1) / MINUTE_SECONDS * MINUTE_SECONDS;
}

/* `labels` are those of one runs-on, joined by commas. */
Price price_of(Arena *arena, const Settings *settings, const char *labels);
/* Whether a label of the settings, with its wildcards, fits any one of `labels` or all together. */
bool labels_fit(const char *pattern, const char *labels);
/* The plans that the settings can name; NULL past the last. */
const GithubPlan *github_plan_at(size_t index);
/* The date of the built-in list prices. */
const char *prices_date(void);

#endif
