/* Which machines of the fleet can take a job now. */
#include "ciplan/sim/state.h"

#include <assert.h>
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

static uint64_t choices_in(const Sim *sim, const Work *work, int word)
{
    return sim->fleet->runners[work->runner].machines[word] & sim->free_machines[word];
}

bool machine_is_free_for(const Sim *sim, const Work *work)
{
    int word = 0;
    while (word < sim->fleet->word_count && choices_in(sim, work, word) == 0) {
        word++;
    }
    return word < sim->fleet->word_count;
}

static int machine_by_luck(const Sim *sim, const Work *work)
{
    unsigned count = 0;
    for (int word = 0; word < sim->fleet->word_count; word++) {
        count += (unsigned)__builtin_popcountll(choices_in(sim, work, word));
    }
    assert(count > 0);
    unsigned skip = work->luck % count;
    for (int word = 0;; word++) {
        for (uint64_t choices = choices_in(sim, work, word); choices != 0; choices &= choices - 1) {
            if (skip-- == 0) {
                return word * MACHINES_PER_WORD + __builtin_ctzll(choices);
            }
        }
    }
}

/* Any free machine may take a job. Among the learned ones, the record shows which did. */
int machine_for(const Sim *sim, const Work *work)
{
    int lucky = machine_by_luck(sim, work);
    bool as_recorded = lucky < sim->fleet->learned_count && work->machine != NONE &&
                       (choices_in(sim, work, work->machine / MACHINES_PER_WORD) &
                        machine_bit(work->machine)) != 0;
    return as_recorded ? work->machine : lucky;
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
