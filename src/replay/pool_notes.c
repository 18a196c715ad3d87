/* Says which queues answer to an edit, which stay as recorded, and which are in doubt. */
#include "ciplan/replay/fleet.h"
#include "ciplan/replay/queues.h"

#include <math.h>

enum { MOST_NAMES = 2 };

static void assume(const Replayed *replayed, const char *sentence)
{
    strings_add_once(replayed->arena, &replayed->forecast->assumptions, sentence);
}

static void assume_pool(const Replayed *replayed, const Pool *pool)
{
    const Pools *pools = &replayed->ledger->scenario->facts->pools;
    Arena *arena = replayed->arena;
    int current = pool_current_machines(pools, pool);
    const char *sentence =
        pool->is_ceiling
            ? arena_printf(arena,
                           "Jobs on \"%s\" waited whenever %d ran at once, so that is taken as "
                           "their ceiling.",
                           pool->name, current)
            : arena_printf(arena,
                           "The queue for \"%s\" follows the load on the %d machine%s that the "
                           "history shows%s.",
                           pool->name, current, current == 1 ? "" : "s",
                           current + pool->guest_count < pool->machine_count ? " at its end" : "");
    assume(replayed, sentence);
}

static void assume_kept(const Replayed *replayed, const Fleet *fleet, size_t runner)
{
    const uint64_t *fitting = fleet->sim.runners[runner].machines;
    for (int i = 0; fitting != NULL && i < fleet->sim.machine_count; i++) {
        if (fleet->machines.items[i].is_removed && machines_hold(fitting, i)) {
            assume(replayed,
                   arena_printf(replayed->arena,
                                "A machine stays for \"%s\" alone, since no other fits those jobs.",
                                fleet->uses.items[runner].labels));
        }
    }
}

static void assume_queues(const Replayed *replayed)
{
    const Scenario *scenario = replayed->ledger->scenario;
    const Facts *facts = scenario->facts;
    Arena *arena = replayed->arena;
    Strings nameless = {0};
    Strings fleeting = {0};
    for (size_t i = 0; i < scenario->runners.list.count; i++) {
        const Runner *runner = &scenario->runners.list.items[i];
        int pool = scenario->fleet->uses.items[i].pool;
        if (replayed->sums.runners[i].executions == 0) {
            continue;
        }
        if (pool != NONE) {
            assume_pool(replayed, &facts->pools.list.items[pool]);
            assume_kept(replayed, scenario->fleet, i);
        } else if (runner->labels != NULL && runner->price.runner_class == RUNNER_OWN &&
                   i < facts->runners.list.count && runner->delays.count > 0 &&
                   scenario->world.runners.items[i].pool_count == 0) {
            strings_add_once(arena, facts->pools.has_names[i] ? &fleeting : &nameless,
                             runner->labels);
        }
    }
    if (nameless.count > 0) {
        assume(replayed, arena_printf(arena,
                                      "The history names no runners for %s, so queues there stay "
                                      "as recorded, whatever the load. \"ciplan fetch\" gets the "
                                      "names; or give a capacity in .github/ciplan.yml.",
                                      strings_quoted(arena, &nameless, MOST_NAMES)));
    }
    if (fleeting.count > 0) {
        assume(replayed,
               arena_printf(arena,
                            "The history shows no lasting machines and no ceiling for %s, "
                            "so queues there stay as recorded, whatever the load.",
                            strings_quoted(arena, &fleeting, MOST_NAMES)));
    }
}

void pools_assume(const Replayed *replayed)
{
    const Forecast *forecast = replayed->forecast;
    if (!replayed->ledger->scenario->is_record) {
        assume_queues(replayed);
    }
    if (forecast->paid_machines > 0) {
        assume(replayed,
               arena_printf(replayed->arena,
                            "With %d machine%s paid for by the month, the cost holds "
                            "$%.0f a month that is in no job's row.",
                            forecast->paid_machines, forecast->paid_machines == 1 ? "" : "s",
                            forecast->machines_usd_per_month));
    }
}

static void warn_of_fit(Arena *arena, const Pool *pool, const PoolFit *fit, Diagnostics *diags)
{
    const char *reason =
        fit->is_often_away
            ? arena_printf(arena,
                           "the machines of \"%s\" stood idle for %.0f%% of the time in which they "
                           "had work, as when other repositories share them",
                           pool->name, 100 * pool->away_share)
            : arena_printf(arena,
                           "jobs on \"%s\" queued for %s on average, and a model of the machines "
                           "gives %s",
                           pool->name, duration_format(arena, round(pool->mean_queue_seconds)),
                           duration_format(arena, round(fit->modelled_queue_seconds)));
    diag_warn(diags, NOWHERE, "poor-pool-fit",
              "%s; so the change in wait is less sure, and its range is wider", reason);
}

static int count_kept(const Fleet *fleet, int pool)
{
    int count = 0;
    EACH (one, fleet->machines) {
        bool is_kept = !one->is_removed && machine_is_current(&one->machine);
        count += is_kept && one->machine.pool == pool ? one->copies : 0;
    }
    return count;
}

void pools_warn(const Replayed *replayed, Diagnostics *diags)
{
    enum { NOTABLE_PART = 100 };
    const Scenario *scenario = replayed->ledger->scenario;
    const QueueEdit *edit = scenario->queue_edit;
    for (size_t i = 0; edit != NULL && i < scenario->facts->pools.list.count; i++) {
        const Pool *pool = &scenario->facts->pools.list.items[i];
        const PoolChange *change = &edit->changes[i];
        if (change->changed && edit->model->fits[i].is_poor) {
            warn_of_fit(replayed->arena, pool, &edit->model->fits[i], diags);
        }
        if (change->expired_jobs * NOTABLE_PART > change->jobs) {
            diag_warn(diags, NOWHERE, "pool-overloaded",
                      "\"%s\" cannot keep up with %d at once: %.0f%% of its jobs would queue for "
                      "over 24 hours, "
                      "after which GitHub cancels them; the figures let them wait",
                      pool->name, count_kept(scenario->fleet, (int)i),
                      100 * (double)change->expired_jobs / (double)change->jobs);
        }
    }
}
