/* A job's way to a runner: its own delay, then the queue for a slot or a machine. */
#include "ciplan/sim/state.h"

/* Keeps the place of a job that was cancelled in a fleet's queue, to learn when its turn would have
 * come. It takes no machine. */
typedef struct {
    Work work;
    SimRun run; /* for its place among jobs that are as old */
} Ghost;

static bool needs_machine(const Sim *sim, const Work *work)
{
    return sim->fleet != NULL && sim->fleet->runners[work->runner].machines != NULL;
}

static void start(Sim *sim, Work *work, double at)
{
    const SimRunner *runner = &sim->world->runners.items[work->runner];
    float timeout = work->leg->timeout_seconds;
    timeout = timeout > 0 ? timeout : runner->default_timeout;
    timeout = timeout < runner->cap_seconds ? timeout : runner->cap_seconds;
    work->phase = PHASE_RUNNING;
    work->started = true;
    work->start = at;
    work->end = at + work->seconds;
    if (work->seconds > timeout) {
        work->end = at + timeout + work->overshoot_seconds;
        work->cause = CAUSE_TIMEOUT;
    }
    for (int i = 0; i < runner->pool_count; i++) {
        sim->pool_busy[runner->pools[i]]++;
    }
    event_set(sim, work, work->end);
}

void runner_request(Sim *sim, Work *work, double delay_from)
{
    double at = delay_from + work->delay_seconds;
    bool on_fleet = needs_machine(sim, work);
    at = (at > sim->now ? at : sim->now) + (on_fleet ? 0 : work->queue_seconds);
    if (!on_fleet && sim->world->runners.items[work->runner].pool_count == 0) {
        start(sim, work, at);
    } else if (at > sim->now) {
        work->phase = PHASE_DELAYED;
        event_set(sim, work, at);
    } else {
        runner_enqueue(sim, work);
    }
}

static bool waited_longer(const Work *a, const Work *b)
{
    return a->ready != b->ready ? a->ready < b->ready : work_precedes(a, b);
}

void runner_enqueue(Sim *sim, Work *work)
{
    Queue *queue = &sim->queues[work->runner];
    Work *before = queue->last;
    while (before != NULL && waited_longer(work, before)) {
        before = before->previous;
    }
    queue_insert_after(queue, before, work);
    work->phase = PHASE_QUEUED;
    work->start = sim->now;
    sim->may_dispatch = true;
    if (!sim->is_waiting[work->runner]) {
        sim->is_waiting[work->runner] = true;
        PUSH(sim->arena, sim->waiting, work->runner);
    }
}

void runner_withdraw(Sim *sim, Work *work)
{
    Queue *queue = &sim->queues[work->runner];
    if (needs_machine(sim, work)) {
        Ghost *ghost = (Ghost *)sim->spare_ghosts;
        if (ghost != NULL) {
            sim->spare_ghosts = ghost->work.next;
        } else {
            ghost = NEW(sim->arena, Ghost);
        }
        *ghost = (Ghost){*work, {.arrival = work->run->arrival}};
        ghost->work.run = &ghost->run;
        ghost->work.phase = PHASE_DONE;
        queue_insert_after(queue, work, &ghost->work);
    }
    queue_remove(queue, work);
}

static bool has_room(const Sim *sim, const Work *work)
{
    const SimRunner *runner = &sim->world->runners.items[work->runner];
    for (int i = 0; i < runner->pool_count; i++) {
        if (sim->pool_busy[runner->pools[i]] >= sim->world->pool_sizes.items[runner->pools[i]]) {
            return false;
        }
    }
    return !needs_machine(sim, work) || machine_is_free_for(sim, work);
}

/* The oldest job that can start, or NULL. */
static Work *next_to_start(Sim *sim)
{
    Work *next = NULL;
    size_t kept = 0;
    EACH (runner, sim->waiting) {
        Work *first = sim->queues[*runner].first;
        if (first == NULL) {
            sim->is_waiting[*runner] = false;
            continue;
        }
        sim->waiting.items[kept++] = *runner;
        if ((next == NULL || waited_longer(first, next)) && has_room(sim, first)) {
            next = first;
        }
    }
    sim->waiting.count = kept;
    return next;
}

static void start_on_machine(Sim *sim, Work *work)
{
    work->machine = machine_for(sim, work);
    double at = machine_starts_at(sim, work, work->machine);
    *work->fleet_queue = (float)(at - work->start);
    if (work->phase == PHASE_DONE) {
        work->next = sim->spare_ghosts;
        sim->spare_ghosts = work;
    } else {
        machine_take(sim, work->machine);
        start(sim, work, at);
    }
}

void runner_dispatch(Sim *sim)
{
    sim->may_dispatch = false;
    if (sim->fleet != NULL) {
        machines_catch_up(sim);
    }
    for (Work *next = next_to_start(sim); next != NULL; next = next_to_start(sim)) {
        queue_remove(&sim->queues[next->runner], next);
        if (needs_machine(sim, next)) {
            start_on_machine(sim, next);
        } else {
            start(sim, next, sim->now);
        }
    }
}

void runner_release(Sim *sim, const Work *work)
{
    const SimRunner *runner = &sim->world->runners.items[work->runner];
    for (int i = 0; i < runner->pool_count; i++) {
        sim->pool_busy[runner->pools[i]]--;
        sim->may_dispatch = true;
    }
    if (needs_machine(sim, work)) {
        machine_release(sim, work->machine);
        sim->may_dispatch = true;
    }
}
