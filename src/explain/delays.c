/* Each job's own delay, and the usual ones. A wait that a cap explains is not the job's own: the
 * replay will charge it again. */
#include "ciplan/explain/explain.h"
#include "ciplan/explain/runners.h"

#include <math.h>

enum { DEFAULT_START_SECONDS = 3 }; /* the median on hosted Linux runners */

typedef struct {
    Numbers starts, ends; /* sorted */
    int peak;
} Usage;

static void usage_add(Arena *arena, Usage *usage, const JobRecord *record)
{
    if (record->ran && !isnan(record->started_at)) {
        PUSH(arena, usage->starts, record->started_at);
        PUSH(arena, usage->ends, record->started_at + record->seconds);
    }
}

static Usage usage_of(Arena *arena, const Facts *facts, const bool *counts_runner)
{
    Usage usage = {0};
    EACH (arrival, facts->arrivals) {
        for (int i = 0; i < arrival->fact_count; i++) {
            if (counts_runner[arrival->facts[i].runner]) {
                usage_add(arena, &usage, arrival->facts[i].record);
            }
        }
    }
    usage.peak = numbers_peak(&usage.starts, &usage.ends);
    return usage;
}

/* A pool can only fill up as a job starts, so those moments are the ones to look at. */
static bool was_full(const Usage *usage, int size, double from, double until)
{
    for (double at = from; at < until;) {
        size_t started = numbers_up_to(&usage->starts, at);
        if (started - numbers_up_to(&usage->ends, at) >= (size_t)size) {
            return true;
        }
        at = started < usage->starts.count ? usage->starts.items[started] : INFINITY;
    }
    return false;
}

static void discount_pool(Explainer *explainer, const World *world, int pool)
{
    Facts *facts = explainer->facts;
    arena_reset(explainer->scratch);
    bool *in_pool = NEW_ARRAY(explainer->scratch, bool, world->runners.count);
    for (size_t i = 0; i < world->runners.count; i++) {
        for (int k = 0; k < world->runners.items[i].pool_count; k++) {
            in_pool[i] = in_pool[i] || world->runners.items[i].pools[k] == pool;
        }
    }
    Usage usage = usage_of(explainer->scratch, facts, in_pool);
    EACH (arrival, facts->arrivals) {
        for (Fact *fact = arrival->facts; fact < arrival->facts + arrival->fact_count; fact++) {
            double ready = arrival->at + fact->ready;
            if (in_pool[fact->runner] &&
                was_full(&usage, world->pool_sizes.items[pool], ready, ready + fact->delay)) {
                fact->delay = NAN;
            }
        }
    }
}

static int peak_of_label(Explainer *explainer, const char *pattern)
{
    const Runners *runners = &explainer->facts->runners;
    bool *fits = NEW_ARRAY(explainer->scratch, bool, runners->list.count);
    for (size_t i = 1; i < runners->list.count; i++) {
        fits[i] = runner_is_named(explainer->scratch, &runners->list.items[i], pattern) &&
                  explainer->facts->pools.of_runner.items[i] == NONE;
    }
    return usage_of(explainer->scratch, explainer->facts, fits).peak;
}

static void list_given_capacities(Explainer *explainer)
{
    Facts *facts = explainer->facts;
    EACH (setting, facts->options.settings->runners) {
        if (setting->capacity > 0) {
            PUSH(facts->arena, facts->capacities, *setting);
        }
    }
    facts->given_capacities = facts->capacities.count;
}

static void add_peaks_as_capacities(Explainer *explainer)
{
    Facts *facts = explainer->facts;
    EACH (label, facts->options.resized_labels) {
        bool given = false;
        EACH (setting, facts->capacities) {
            given = given || labels_fit(setting->label, *label);
        }
        given = given || pools_count_carrying(&facts->pools, *label) > 0;
        int peak = given ? 0 : peak_of_label(explainer, *label);
        if (peak > 0) {
            PUSH(facts->arena, facts->capacities,
                 (RunnerSetting){.label = *label, .usd_per_minute = NAN, .capacity = peak});
        }
    }
}

static void learn_peaks(Explainer *explainer)
{
    Facts *facts = explainer->facts;
    arena_reset(explainer->scratch);
    Usage *usages = NEW_ARRAY(explainer->scratch, Usage, facts->runners.list.count);
    EACH (arrival, facts->arrivals) {
        for (int i = 0; i < arrival->fact_count; i++) {
            usage_add(explainer->scratch, &usages[arrival->facts[i].runner],
                      arrival->facts[i].record);
        }
    }
    for (size_t i = 1; i < facts->runners.list.count; i++) {
        facts->runners.list.items[i].recorded_peak =
            numbers_peak(&usages[i].starts, &usages[i].ends);
    }
}

static void learn_usual(Explainer *explainer)
{
    Facts *facts = explainer->facts;
    Numbers hosted = {0};
    /* Runners that are alike share their delays, which gather at the first of them. */
    Index first_of_kind = {0};
    Runner **gatherers = NEW_ARRAY(explainer->arena, Runner *, facts->runners.list.count);
    for (size_t i = 0; i < facts->runners.list.count; i++) {
        uint64_t kind = facts->runners.list.items[i].kind_key;
        if (index_get(&first_of_kind, kind) == NONE) {
            index_put(explainer->arena, &first_of_kind, kind, (int)i);
        }
        gatherers[i] = &facts->runners.list.items[index_get(&first_of_kind, kind)];
    }
    EACH (arrival, facts->arrivals) {
        for (const Fact *fact = arrival->facts; fact < arrival->facts + arrival->fact_count;
             fact++) {
            Runner *runner = gatherers[fact->runner];
            /* A detached job's delay holds the jobs before it. */
            bool own = fact->instance != NONE && !facts->instances.items[fact->instance].detached;
            if (own && fact->record->ran && !isnan(fact->delay)) {
                PUSH(facts->arena, runner->delays, fact->delay);
            }
        }
    }
    EACH (runner, facts->runners.list) {
        numbers_sort(&runner->delays);
        if (runner->price.runner_class == RUNNER_STANDARD && runner->delays.count > 0) {
            PUSH(explainer->arena, hosted, numbers_quantile(&runner->delays, 0.5));
        }
        facts->start_learned = facts->start_learned || runner->delays.count > 0;
    }
    for (size_t i = 0; i < facts->runners.list.count; i++) {
        facts->runners.list.items[i].delays = gatherers[i]->delays;
    }
    double usual = hosted.count > 0 ? numbers_select(&hosted, 0.5) : DEFAULT_START_SECONDS;
    double given = facts->options.settings->start_seconds;
    facts->start_seconds = (float)(isnan(given) ? usual : given);
}

void delays_learn(Explainer *explainer)
{
    Facts *facts = explainer->facts;
    learn_peaks(explainer);
    const GithubPlan *plan = facts->options.settings->plan;
    list_given_capacities(explainer);
    World given = {0};
    runners_cap(explainer->arena, &facts->runners, NULL, &facts->capacities, plan, &given);
    machines_learn(explainer, &given);
    add_peaks_as_capacities(explainer);
    World world = {0};
    runners_cap(explainer->arena, &facts->runners, &facts->pools.of_runner, &facts->capacities,
                plan, &world);
    for (size_t pool = 0; pool < world.pool_sizes.count; pool++) {
        discount_pool(explainer, &world, (int)pool);
    }
    learn_usual(explainer);
}
