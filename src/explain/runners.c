/* The distinct runs-on labels, and the caps that they fall under. */
#include "ciplan/explain/runners.h"

#include "ciplan/base/clock.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { DEFAULT_TIMEOUT_MINUTES = 360, HOSTED_CAP_HOURS = 6, OWN_CAP_DAYS = 5, RUN_ID_DIGITS = 9 };

/* Some vendors put the run's id in the label; all such runs are on one kind of runner. */
static const char *without_run_ids(Arena *arena, const char *labels)
{
    Buffer text = {.arena = arena};
    while (*labels != '\0') {
        size_t digits = strspn(labels, "0123456789");
        if (digits >= RUN_ID_DIGITS) {
            buffer_puts(&text, "<run-id>");
        } else {
            buffer_append(&text, labels, digits > 0 ? digits : 1);
        }
        labels += digits > 0 ? digits : 1;
    }
    return buffer_text(&text);
}

static uint64_t labels_key(const char *labels)
{
    uint64_t sum = 0;
    while (*labels != '\0') {
        size_t length = strcspn(labels, ",");
        uint64_t key = 0;
        for (size_t i = 0; i < length && !text_starts_with(labels, "group:"); i++) {
            key = hash_mix(key, (uint64_t)tolower((unsigned char)labels[i]));
        }
        sum += key;
        labels += length + (labels[length] == ',');
    }
    return sum;
}

int runners_add(Arena *arena, Runners *runners, const Settings *settings, const char *labels)
{
    labels = labels != NULL && *labels != '\0' ? labels : NULL;
    uint64_t text_key = hash_text(0, labels);
    int index = index_get(&runners->by_text, text_key);
    if (index != NONE) {
        return index;
    }
    Runner runner = {.price = {.usd_per_minute = NAN, .runner_class = RUNNER_OWN}};
    if (labels != NULL) {
        runner.labels = without_run_ids(arena, labels);
        runner.key = labels_key(runner.labels);
        runner.price = price_of(arena, settings, runner.labels);
        runner.kind_key = runner.price.hosted_kind != 0 ? runner.price.hosted_kind : runner.key;
        EACH (other, runners->list) {
            runner.delays = runners_alike(other, &runner) ? other->delays : runner.delays;
        }
    }
    if (!text_equal(runner.labels, labels)) {
        index = runners_add(arena, runners, settings, runner.labels);
    } else {
        index = (int)runners->list.count;
        PUSH(arena, runners->list, runner);
    }
    index_put(arena, &runners->by_text, text_key, index);
    return index;
}

Runners runners_copy(Arena *arena, const Runners *runners)
{
    Runners copy = {0};
    EACH (runner, runners->list) {
        index_put(arena, &copy.by_text, hash_text(0, runner->labels), (int)copy.list.count);
        PUSH(arena, copy.list, *runner);
    }
    return copy;
}

bool runners_agree(const Runner *planned, const Runner *recorded)
{
    return planned->key == recorded->key || planned->key == 0 || recorded->key == 0 ||
           planner_has_stand_in(planned->labels);
}

static float cap_seconds(const Price *price)
{
    if (price->cap_minutes > 0) {
        return (float)price->cap_minutes * MINUTE_SECONDS;
    }
    bool hosted = price->runner_class == RUNNER_STANDARD || price->runner_class == RUNNER_LARGER;
    return hosted ? HOSTED_CAP_HOURS * HOUR_SECONDS : OWN_CAP_DAYS * DAY_SECONDS;
}

bool runner_is_named(Arena *arena, const Runner *runner, const char *pattern)
{
    uint64_t kind = runner->price.hosted_kind;
    return runner->labels != NULL &&
           (labels_fit(pattern, runner->labels) ||
            (kind != 0 && kind == price_of(arena, NULL, pattern).hosted_kind));
}

int runner_capacity(Arena *arena, const Runner *runner, const RunnerSettings *capacities)
{
    int alike = NONE;
    for (int i = 0; i < (int)capacities->count; i++) {
        const char *label = capacities->items[i].label;
        if (runner_is_named(arena, runner, label)) {
            if (labels_fit(label, runner->labels)) {
                return i;
            }
            alike = alike == NONE ? i : alike;
        }
    }
    return alike;
}

void runners_cap(Arena *arena, const Runners *runners, const Indexes *pools,
                 const RunnerSettings *capacities, const GithubPlan *plan, World *world)
{
    EACH (setting, *capacities) {
        PUSH(arena, world->pool_sizes, setting->capacity);
    }
    int account = (int)world->pool_sizes.count;
    if (plan != NULL) {
        PUSH(arena, world->pool_sizes, plan->max_jobs);
        PUSH(arena, world->pool_sizes, plan->max_macos_jobs);
    }
    EACH (runner, runners->list) {
        SimRunner pooled = {.cap_seconds = cap_seconds(&runner->price),
                            .default_timeout = DEFAULT_TIMEOUT_MINUTES * MINUTE_SECONDS};
        bool has_machines = pools != NULL && pools->items[runner - runners->list.items] != NONE;
        int capacity = has_machines ? NONE : runner_capacity(arena, runner, capacities);
        if (capacity != NONE) {
            pooled.pools[pooled.pool_count++] = capacity;
        }
        RunnerClass runner_class = runner->price.runner_class;
        if (plan != NULL && runner_class == RUNNER_STANDARD) {
            pooled.pools[pooled.pool_count++] = account;
        }
        if (plan != NULL && runner->price.macos &&
            (runner_class == RUNNER_STANDARD || runner_class == RUNNER_LARGER)) {
            pooled.pools[pooled.pool_count++] = account + 1;
        }
        PUSH(arena, world->runners, pooled);
    }
}
