/* Adds up the recorded jobs of each pool. */
#include "ciplan/recorded/pool_use.h"

#include "ciplan/replay/fleet.h"
#include "ciplan/replay/queues.h"

#include <assert.h>
#include <string.h>

typedef struct {
    PoolUse use;
    Index runner_places, job_places;
    double busy[WEEK_HOURS];
    bool is_reported;
    bool *used_by; /* by workflow */
} Counter;

/* Whole weeks are added at once, so that a long period costs no more than a short one. */
static void add_hours(double *hours, Period period)
{
    enum { FIRST_HOUR = 3 * DAY_HOURS }; /* 1970 began on a Thursday */
    const double week = (double)WEEK_HOURS * HOUR_SECONDS;
    double weeks = floor((period.until - period.from) / week);
    for (int hour = 0; weeks > 0 && hour < WEEK_HOURS; hour++) {
        hours[hour] += weeks * HOUR_SECONDS;
    }
    for (double at = period.from + fmax(weeks, 0) * week; at < period.until;) {
        double hour = floor(at / HOUR_SECONDS);
        double next = fmin((hour + 1) * HOUR_SECONDS, period.until);
        hours[(int)fmod(fmod(hour + FIRST_HOUR, WEEK_HOURS) + WEEK_HOURS, WEEK_HOURS)] += next - at;
        at = next;
    }
}

static void share_add(Arena *arena, PoolShare *share, const Fact *fact)
{
    share->jobs++;
    share->runner_seconds += fact->record->seconds;
    if (!isnan(fact->queue)) {
        PUSH(arena, share->queues, fact->queue);
    }
}

static PoolShare *share_of(Arena *arena, PoolShares *shares, Index *places, uint64_t key,
                           PoolShare blank)
{
    size_t place = (size_t)index_number(arena, places, key);
    if (place == shares->count) {
        PUSH(arena, *shares, blank);
    }
    assert(shares->items != NULL);
    return &shares->items[place];
}

static void count_fact(Arena *arena, const Facts *facts, Counter *counter, const Fact *fact)
{
    PoolUse *use = &counter->use;
    const RecordedLeg *leg = &facts->legs.items[fact->leg_id];
    PoolShare runner = {.name = facts->runners.list.items[fact->runner].labels};
    PoolShare job = {.workflow = facts->workflows.items[leg->workflow_id].path,
                     .name = leg->job_id != NONE ? facts->jobs.items[leg->job_id].planned->path
                                                 : leg->name};
    uint64_t job_key = hash_text((uint64_t)leg->workflow_id, job.name);
    share_add(arena, &use->whole, fact);
    share_add(
        arena,
        share_of(arena, &use->by_runner, &counter->runner_places, (uint64_t)fact->runner, runner),
        fact);
    share_add(arena, share_of(arena, &use->by_job, &counter->job_places, job_key, job), fact);
    double start = fact->record->started_at;
    add_hours(counter->busy, (Period){start, start + fact->record->seconds});
    counter->used_by[leg->workflow_id] = true;
}

static int by_weight(const void *a, const void *b)
{
    const PoolShare *x = a;
    const PoolShare *y = b;
    return x->runner_seconds != y->runner_seconds ? ORDER(y->runner_seconds, x->runner_seconds)
                                                  : strcmp(x->name, y->name);
}

static void sort_shares(PoolShares *shares)
{
    SORT(*shares, by_weight);
    EACH (share, *shares) {
        numbers_sort(&share->queues);
    }
}

static void finish(const Facts *facts, Counter *counter, Period window)
{
    PoolUse *use = &counter->use;
    double present[WEEK_HOURS] = {0};
    for (int i = 0; i < use->pool->machine_count; i++) {
        const Machine *machine = &facts->pools.machines.items[use->pool->first_machine + i];
        add_hours(present,
                  (Period){fmax(machine->joined, window.from), fmin(machine->left, window.until)});
        if (machine_is_current(machine)) {
            use->usd_per_month += machine_usd_per_month(facts->options.settings, machine);
            EACH (share, use->by_runner) {
                share->machines += machine_fits(machine, share->name);
            }
        }
    }
    double all_present = 0;
    for (int hour = 0; hour < WEEK_HOURS; hour++) {
        all_present += present[hour];
        use->load[hour] = present[hour] > 0 ? fmin(counter->busy[hour] / present[hour], 1) : NAN;
    }
    use->busy_share = all_present > 0 ? fmin(use->whole.runner_seconds / all_present, 1) : NAN;
    numbers_sort(&use->whole.queues);
    sort_shares(&use->by_runner);
    sort_shares(&use->by_job);
    EACH (arrival, facts->arrivals) {
        use->is_sampled =
            use->is_sampled || (!arrival->run->has_jobs && counter->used_by[arrival->workflow_id]);
    }
}

static int by_use(const void *a, const void *b)
{
    return by_weight(&((const PoolUse *)a)->whole, &((const PoolUse *)b)->whole);
}

PoolUses pool_uses(Arena *arena, Replay *replay, bool with_fit)
{
    const Facts *facts = replay_facts(replay);
    const Pools *pools = &facts->pools;
    Counter *counters = NEW_ARRAY(arena, Counter, pools->list.count);
    for (size_t i = 0; i < pools->list.count; i++) {
        const Pool *pool = &pools->list.items[i];
        const PoolFit *fit = with_fit ? &replay_queue_model(replay)->fits[i] : NULL;
        counters[i].used_by = NEW_ARRAY(arena, bool, facts->workflows.count);
        counters[i].use =
            (PoolUse){.pool = pool,
                      .whole = {.name = pool->name, .machines = pool_current_machines(pools, pool)},
                      .modelled_queue_seconds = fit != NULL ? fit->modelled_queue_seconds : NAN,
                      .fits_poorly = fit != NULL && fit->is_poor};
    }
    Period window = {facts->history->from, facts->history->until};
    EACH (arrival, facts->arrivals) {
        bool is_reported = pools->list.count > 0 && replay_reports(replay, arrival);
        for (const Fact *fact = arrival->facts; fact < arrival->facts + arrival->fact_count;
             fact++) {
            int pool = pools->of_runner.items[fact->runner];
            if (pool != NONE && fact->record->ran && !isnan(fact->record->started_at)) {
                counters[pool].is_reported = counters[pool].is_reported || is_reported;
                count_fact(arena, facts, &counters[pool], fact);
                window.until = fmax(window.until, fact->record->completed_at);
            }
        }
    }
    PoolUses uses = {0};
    for (size_t i = 0; i < pools->list.count; i++) {
        if (counters[i].is_reported) {
            finish(facts, &counters[i], window);
            PUSH(arena, uses, counters[i].use);
        }
    }
    SORT(uses, by_use);
    return uses;
}
