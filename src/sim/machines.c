/* Which machines of the fleet can take a job now. */
#include "ciplan/sim/state.h"

#include <math.h>

static void update(Sim *sim, int machine)
{
    const SimMachine *state = &sim->machines[machine];
    uint64_t *word = &sim->free_machines[machine / MACHINES_PER_WORD];
    bool is_free = !state->busy && state->absences == 0;
    *word = is_free ? *word | machine_bit(machine) : *word & ~machine_bit(machine);
}

void machines_reset(Sim *sim)
{
    sim->next_change = 0;
    for (int i = 0; i < sim->fleet->machine_count; i++) {
        sim->machines[i] = (SimMachine){.freed_at = -INFINITY};
        update(sim, i);
    }
}

void machines_catch_up(Sim *sim)
{
    while (sim->next_change < sim->fleet->changes.count &&
           sim->fleet->changes.items[sim->next_change].at <= sim->now) {
        const FleetChange *change = &sim->fleet->changes.items[sim->next_change++];
        sim->machines[change->machine].absences += change->absences;
        update(sim, change->machine);
    }
}

int machine_for(const Sim *sim, const Work *work)
{
    const uint64_t *fitting = sim->fleet->runners[work->runner].machines;
    if (work->machine != NONE && machines_hold(fitting, work->machine) &&
        machines_hold(sim->free_machines, work->machine)) {
        return work->machine;
    }
    for (int word = 0; word < sim->fleet->word_count; word++) {
        uint64_t choices = fitting[word] & sim->free_machines[word];
        if (choices != 0) {
            return word * MACHINES_PER_WORD + __builtin_ctzll(choices);
        }
    }
    return NONE;
}

double machine_starts_at(const Sim *sim, const Work *work, int machine)
{
    const FleetRunner *runner = &sim->fleet->runners[work->runner];
    return fmax(sim->now, fmax(work->start + runner->pickup_seconds,
                               sim->machines[machine].freed_at + runner->changeover_seconds));
}

void machine_take(Sim *sim, int machine)
{
    sim->machines[machine].busy = true;
    update(sim, machine);
}

void machine_release(Sim *sim, int machine)
{
    sim->machines[machine].busy = false;
    sim->machines[machine].freed_at = sim->now;
    update(sim, machine);
}
