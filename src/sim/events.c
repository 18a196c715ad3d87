#include "ciplan/sim/state.h"

static bool earlier(const SimEvent *a, const SimEvent *b)
{
    return a->at != b->at ? a->at < b->at : work_precedes(a->work, b->work);
}

static void put(Sim *sim, size_t at, SimEvent event)
{
    sim->events.items[at] = event;
    event.work->heap_at = (int)at + 1;
}

static void settle(Sim *sim, size_t at, SimEvent event)
{
    const SimEvent *heap = sim->events.items;
    while (at > 0 && earlier(&event, &heap[(at - 1) / 2])) {
        put(sim, at, heap[(at - 1) / 2]);
        at = (at - 1) / 2;
    }
    for (size_t child = 2 * at + 1; child < sim->events.count; child = 2 * at + 1) {
        child += child + 1 < sim->events.count && earlier(&heap[child + 1], &heap[child]);
        if (!earlier(&heap[child], &event)) {
            break;
        }
        put(sim, at, heap[child]);
        at = child;
    }
    put(sim, at, event);
}

void event_set(Sim *sim, Work *work, double at)
{
    SimEvent event = {at, work};
    if (work->heap_at == 0) {
        PUSH(sim->arena, sim->events, event);
        work->heap_at = (int)sim->events.count;
    }
    settle(sim, (size_t)work->heap_at - 1, event);
}

void event_clear(Sim *sim, Work *work)
{
    if (work->heap_at != 0) {
        size_t at = (size_t)work->heap_at - 1;
        work->heap_at = 0;
        if (at < --sim->events.count) {
            settle(sim, at, sim->events.items[sim->events.count]);
        }
    }
}
