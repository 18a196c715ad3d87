#include "ciplan/sim/state.h"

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
    at = at > sim->now ? at : sim->now;
    if (sim->world->runners.items[work->runner].pool_count == 0) {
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
    sim->may_dispatch = true;
}

static bool has_room(const Sim *sim, const SimRunner *runner)
{
    for (int i = 0; i < runner->pool_count; i++) {
        if (sim->pool_busy[runner->pools[i]] >= sim->world->pool_sizes.items[runner->pools[i]]) {
            return false;
        }
    }
    return true;
}

void runner_dispatch(Sim *sim)
{
    sim->may_dispatch = false;
    for (;;) {
        Work *next = NULL;
        EACH (runner, sim->limited) {
            Work *first = sim->queues[*runner].first;
            if (first != NULL && (next == NULL || waited_longer(first, next)) &&
                has_room(sim, &sim->world->runners.items[*runner])) {
                next = first;
            }
        }
        if (next == NULL) {
            return;
        }
        queue_remove(&sim->queues[next->runner], next);
        start(sim, next, sim->now);
    }
}

void runner_release(Sim *sim, const Work *work)
{
    const SimRunner *runner = &sim->world->runners.items[work->runner];
    for (int i = 0; i < runner->pool_count; i++) {
        sim->pool_busy[runner->pools[i]]--;
        sim->may_dispatch = true;
    }
}
