/* Resizes the learned pools, and lays them out for the event loop. */
#include "ciplan/pools/fleet.h"

#include "ciplan/base/clock.h"

/* More would stand idle anyway, so they are only counted. */
enum { MOST_ADDED = 4096 };

static bool is_kept(const FleetMachine *one)
{
    return !one->is_removed && machine_is_current(&one->machine);
}

static bool is_carrier(const FleetMachine *one, const char *label)
{
    return is_kept(one) && machine_carries(&one->machine, label);
}

static bool is_plainer(const Machine *a, const Machine *b)
{
    return a->labels.count != b->labels.count ? a->labels.count < b->labels.count
                                              : a->joined <= b->joined;
}

/* The carrier with the fewest labels, and of those the one that was there longest; or NULL. */
static FleetMachine *plainest(const Fleet *fleet, const char *label)
{
    FleetMachine *best = NULL;
    EACH (one, fleet->machines) {
        if (is_carrier(one, label) && (best == NULL || is_plainer(&one->machine, &best->machine))) {
            best = one;
        }
    }
    return best;
}

static bool serves(const FleetMachine *one, const FleetUse *use)
{
    return one->machine.pool == use->pool && machine_fits(&one->machine, use->labels);
}

/* The plainest carrier that is not the last machine for some jobs, else the plainest. `serving` is
 * room for a count by runner. */
static FleetMachine *least_missed(const Fleet *fleet, const char *label, int *serving)
{
    enum { ENOUGH = 2 };
    for (size_t i = 0; i < fleet->uses.count; i++) {
        serving[i] = 0;
        for (size_t at = 0; at < fleet->machines.count && serving[i] < ENOUGH; at++) {
            const FleetMachine *one = &fleet->machines.items[at];
            serving[i] += is_kept(one) && serves(one, &fleet->uses.items[i]);
        }
    }
    FleetMachine *best = NULL;
    EACH (one, fleet->machines) {
        bool is_better =
            is_carrier(one, label) && (best == NULL || is_plainer(&one->machine, &best->machine));
        for (size_t i = 0; is_better && i < fleet->uses.count; i++) {
            is_better = serving[i] != 1 || !serves(one, &fleet->uses.items[i]);
        }
        best = is_better ? one : best;
    }
    return best != NULL ? best : plainest(fleet, label);
}

/* Where all that carried the label have left, the last of them comes back. */
static void bring_one_back(Fleet *fleet, const char *label)
{
    Machine *last = NULL;
    EACH (one, fleet->machines) {
        if (!one->is_removed && !one->machine.is_guest && machine_carries(&one->machine, label) &&
            (last == NULL || one->machine.left > last->left)) {
            last = &one->machine;
        }
    }
    if (last != NULL) {
        last->left = INFINITY;
    }
}

static void resize(Arena *arena, Fleet *fleet, const RunnerSetting *capacity)
{
    bring_one_back(fleet, capacity->label);
    const FleetMachine *model = plainest(fleet, capacity->label);
    if (model == NULL) {
        return;
    }
    int lacking = capacity->capacity;
    EACH (one, fleet->machines) {
        lacking -= is_carrier(one, capacity->label) ? one->copies : 0;
    }
    fleet->is_resized = fleet->is_resized || lacking != 0;
    FleetMachine copy = {.machine = {.labels = model->machine.labels,
                                     .pool = model->machine.pool,
                                     .joined = -INFINITY,
                                     .left = INFINITY}};
    for (int added = 1; lacking > 0; added++) {
        copy.copies = added < MOST_ADDED ? 1 : lacking;
        lacking -= copy.copies;
        PUSH(arena, fleet->machines, copy);
    }
    int *serving = NEW_ARRAY(arena, int, fleet->uses.count);
    while (lacking < 0) {
        FleetMachine *one = least_missed(fleet, capacity->label, serving);
        int fewer = one->copies < -lacking ? one->copies : -lacking;
        one->is_removed = fewer == one->copies;
        one->copies -= one->is_removed ? 0 : fewer;
        lacking += fewer;
    }
}

static void resize_all(Arena *arena, Fleet *fleet, const RunnerSettings *capacities)
{
    for (size_t i = capacities->count; i-- > 0;) {
        bool is_overruled = false;
        for (size_t earlier = 0; earlier < i; earlier++) {
            is_overruled = is_overruled || text_equal_nocase(capacities->items[earlier].label,
                                                             capacities->items[i].label);
        }
        if (!is_overruled) {
            resize(arena, fleet, &capacities->items[i]);
        }
    }
}

/* A slot under a ceiling serves every label of its kind, also one that no run shows. */
static void label_slots(Arena *arena, Fleet *fleet, const Pool *pool, int number)
{
    Machine slot = {0};
    EACH (use, fleet->uses) {
        if (use->pool == number) {
            machine_add_labels(arena, &slot, use->labels);
        }
    }
    for (int i = 0; i < pool->machine_count; i++) {
        fleet->machines.items[pool->first_machine + i].machine.labels = slot.labels;
    }
}

/* Old runs are replayed with today's jobs, and late ones may outlast the record. So the first
 * machine for such jobs counts as there from the start, and the last one stays. */
static const uint64_t *machines_for(Arena *arena, const Fleet *fleet, const FleetUse *use,
                                    Period *stays)
{
    uint64_t *set = NEW_ARRAY(arena, uint64_t, (size_t)fleet->sim.word_count);
    Period *first = NULL;
    Period *last = NULL;
    for (int removed = 0; removed <= 1 && last == NULL; removed++) {
        for (int i = 0; i < fleet->sim.machine_count; i++) {
            const FleetMachine *one = &fleet->machines.items[i];
            if (one->is_removed == removed && serves(one, use)) {
                set[i / MACHINES_PER_WORD] |= machine_bit(i);
                first = first == NULL || stays[i].from < first->from ? &stays[i] : first;
                last = last == NULL || stays[i].until > last->until ? &stays[i] : last;
            }
        }
    }
    if (last == NULL) {
        return NULL;
    }
    first->from = -INFINITY;
    last->until = INFINITY;
    return set;
}

static void add_absence(Arena *arena, SimFleet *sim, int machine, Period away)
{
    if (away.from < away.until) {
        PUSH(arena, sim->changes, (FleetChange){away.from, machine, +1});
        PUSH(arena, sim->changes, (FleetChange){away.until, machine, -1});
    }
}

/* Short absences are mostly jobs of other repositories, which the machines that stay now get. */
static void hand_on_absences(Arena *arena, Fleet *fleet, const Pool *pool, const Machine *removed)
{
    Indexes heirs = {0};
    for (int i = pool->first_machine; i < pool->first_machine + pool->machine_count; i++) {
        if (is_kept(&fleet->machines.items[i])) {
            PUSH(arena, heirs, i);
        }
    }
    for (size_t i = 0; heirs.count > 0 && i < removed->absences.count; i++) {
        Period away = removed->absences.items[i];
        if (away.until - away.from < HOUR_SECONDS) {
            add_absence(arena, &fleet->sim, heirs.items[i % heirs.count], away);
        }
    }
}

static int by_time(const void *a, const void *b)
{
    return ORDER(((const FleetChange *)a)->at, ((const FleetChange *)b)->at);
}

static void lay_out(Arena *arena, const Pools *pools, Fleet *fleet)
{
    SimFleet *sim = &fleet->sim;
    sim->machine_count = (int)fleet->machines.count;
    sim->learned_count = (int)pools->machines.count;
    sim->word_count = (sim->machine_count + MACHINES_PER_WORD - 1) / MACHINES_PER_WORD;
    sim->runners = NEW_ARRAY(arena, FleetRunner, fleet->uses.count);
    Period *stays = NEW_ARRAY(arena, Period, fleet->machines.count);
    for (int i = 0; i < sim->machine_count; i++) {
        const Machine *machine = &fleet->machines.items[i].machine;
        stays[i] = (Period){machine->joined, machine->left};
    }
    for (size_t i = 0; i < fleet->uses.count; i++) {
        const FleetUse *use = &fleet->uses.items[i];
        if (use->pool != NONE) {
            const Pool *pool = &pools->list.items[use->pool];
            sim->runners[i] = (FleetRunner){machines_for(arena, fleet, use, stays),
                                            pool->pickup_seconds, pool->changeover_seconds};
        }
    }
    for (int i = 0; i < sim->machine_count; i++) {
        add_absence(arena, sim, i, (Period){-INFINITY, stays[i].from});
        add_absence(arena, sim, i, (Period){stays[i].until, INFINITY});
        const FleetMachine *one = &fleet->machines.items[i];
        EACH (away, one->machine.absences) {
            add_absence(arena, sim, i, *away);
        }
        if (one->is_removed) {
            hand_on_absences(arena, fleet, &pools->list.items[one->machine.pool], &one->machine);
        }
    }
    SORT(sim->changes, by_time);
}

Fleet *fleet_build(Arena *arena, const Pools *pools, FleetUses uses,
                   const RunnerSettings *capacities)
{
    Fleet *fleet = NEW(arena, Fleet);
    fleet->uses = uses;
    EACH (machine, pools->machines) {
        PUSH(arena, fleet->machines, (FleetMachine){.machine = *machine, .copies = 1});
    }
    for (size_t i = 0; i < pools->list.count; i++) {
        if (pools->list.items[i].is_ceiling) {
            label_slots(arena, fleet, &pools->list.items[i], (int)i);
        }
    }
    resize_all(arena, fleet, capacities);
    lay_out(arena, pools, fleet);
    return fleet;
}
