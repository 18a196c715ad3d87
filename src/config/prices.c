/* Looks labels up in the built-in price list and in the settings. */
#include "ciplan/config/prices.h"

#include "ciplan/base/hash.h"
#include "ciplan/expr/casefold.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A row of data/prices.csv; scripts/price_rows.awk explains its cells. */
typedef struct {
    RunnerClass runner_class;
    bool by_the_second;
    const char *name, *date;
    double usd_per_minute, cap_minutes;
    const char *labels;
} Rate;

static const Rate RATES[] = {
#define RATE(...) {__VA_ARGS__},
#define PLAN(...)
#include "price_rows.h"
#undef RATE
#undef PLAN
};

static const GithubPlan PLANS[] = {
#define RATE(...)
#define PLAN(...) {__VA_ARGS__},
#include "price_rows.h"
#undef RATE
#undef PLAN
};

enum { USUAL_VCPUS = 2, SELF_HOSTED_CAP_MINUTES = 5 * 24 * 60 };

const GithubPlan *github_plan_at(size_t index)
{
    return index < COUNT_OF(PLANS) ? &PLANS[index] : NULL;
}

const char *prices_date(void)
{
    return RATES[0].date;
}

bool labels_fit(const char *pattern, const char *labels)
{
    bool fits = casefold_matches(pattern, labels, '*');
    for (const char *at = labels; !fits && strchr(labels, ',') != NULL && *at != '\0';) {
        /* GitHub takes labels of at most 256 characters. */
        char label[1025] = {0};
        size_t length = strcspn(at, ",");
        if (length < sizeof label) {
            memcpy(label, at, length);
            fits = casefold_matches(pattern, label, '*');
        }
        at += length + (at[length] == ',');
    }
    return fits;
}

/* The vCPUs that the label names if it fits the pattern, which ends at a blank; else 0. */
static double vcpus_if_fits(const char *pattern, const char *label)
{
    double vcpus = USUAL_VCPUS;
    for (; *pattern != '\0' && *pattern != ' '; pattern++) {
        size_t digits = strspn(label, "0123456789");
        if ((*pattern == '#' || *pattern == '@') && digits > 0) {
            vcpus = *pattern == '@' ? (double)strtol(label, NULL, 10) : vcpus;
            label += digits;
        } else if (*pattern != '#' && *pattern != '@' &&
                   *pattern == tolower((unsigned char)*label)) {
            label++;
        } else {
            return 0;
        }
    }
    return *label == '\0' ? vcpus : 0;
}

static double vcpus_of(const Rate *rate, const char *label)
{
    if (rate->runner_class != RUNNER_VENDOR && text_equal_nocase(rate->name, label)) {
        return USUAL_VCPUS;
    }
    double vcpus = 0;
    for (const char *at = rate->labels; *at != '\0' && vcpus == 0;) {
        vcpus = vcpus_if_fits(at, label);
        at += strcspn(at, " ");
        at += *at == ' ';
    }
    return vcpus;
}

/* Only a label that stands alone is known: with others, or a group, it picks one's own runner. */
static Price list_price(Arena *arena, const char *label)
{
    for (const Rate *rate = RATES; rate < RATES + COUNT_OF(RATES); rate++) {
        double vcpus = vcpus_of(rate, label);
        if (vcpus == 0) {
            continue;
        }
        Price price = {.usd_per_minute = rate->usd_per_minute,
                       .runner_class = rate->runner_class,
                       .hosted_kind = hash_mix((uint64_t)(rate - RATES), (uint64_t)vcpus),
                       .macos = strstr(rate->name, "macos") != NULL,
                       .by_the_second = rate->by_the_second,
                       .cap_minutes = rate->cap_minutes};
        if (rate->runner_class == RUNNER_VENDOR) {
            price.usd_per_minute *= vcpus;
            price.caveat =
                arena_printf(arena, "%s is priced at %s's list price of %s, $%g a minute.", label,
                             rate->name, rate->date, price.usd_per_minute);
        }
        return price;
    }
    return (Price){.usd_per_minute = NAN,
                   .runner_class = RUNNER_OWN,
                   .cap_minutes = labels_fit("self-hosted", label) ? SELF_HOSTED_CAP_MINUTES : 0};
}

Price price_of(Arena *arena, const Settings *settings, const char *labels)
{
    Price price = list_price(arena, labels);
    /* A label that is spelt out wins over a wildcard; among equals, the first. */
    const RunnerSetting *chosen = NULL;
    for (size_t i = 0; settings != NULL && i < settings->runners.count; i++) {
        const RunnerSetting *runner = &settings->runners.items[i];
        bool prices = !isnan(runner->usd_per_minute) || runner->priced_as != NULL;
        bool closer = chosen == NULL || (strchr(chosen->label, '*') && !strchr(runner->label, '*'));
        if (prices && closer && labels_fit(runner->label, labels)) {
            chosen = runner;
        }
    }
    if (chosen != NULL && chosen->priced_as != NULL) {
        uint64_t hosted_kind = price.hosted_kind; /* a price does not make it another machine */
        price = list_price(arena, chosen->priced_as);
        price.hosted_kind = hosted_kind;
    }
    if (chosen != NULL && !isnan(chosen->usd_per_minute)) {
        price.usd_per_minute = chosen->usd_per_minute;
        price.caveat = NULL;
    }
    return price;
}
