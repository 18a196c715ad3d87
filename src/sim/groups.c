#include "ciplan/sim/state.h"

enum { MOST_PENDING = 100 }; /* under `queue: max` */

static const Claim *claim_at(const Work *work, int step)
{
    int index = work->leg->claims[step];
    return index != NONE && work->run->claims[index].group != NONE ? &work->run->claims[index]
                                                                   : NULL;
}

static bool lies_within(const Work *work, const Work *holder)
{
    while (work != NULL && work != holder) {
        work = caller_of(work->run, work->leg->job);
    }
    return work != NULL;
}

/* Nobody can re-run a run before it ends, so where an edit slows it, the re-run just comes later.
 */
static bool is_earlier_attempt(const Sim *sim, const Work *holder, const Work *work)
{
    const SimArrival *arrivals = sim->world->arrivals.items;
    return holder->run != work->run &&
           arrivals[holder->run->arrival].identity == arrivals[work->run->arrival].identity;
}

static void wait_for(Sim *sim, Work *work, const Claim *claim)
{
    Group *group = &sim->groups[claim->group];
    Cancel cancel = {.cause = CAUSE_CONCURRENCY, .group = claim->group};
    if (claim->queue_max && group->pending.count >= MOST_PENDING) {
        cancel_work(sim, work, cancel);
        return;
    }
    /* It joins first, since a cancellation may free the group at once. */
    Work *holder = group->holder;
    bool spares_holder = is_earlier_attempt(sim, holder, work);
    work->phase = PHASE_PENDING;
    queue_insert_after(&group->pending, group->pending.last, work);
    while (!claim->queue_max && work->phase == PHASE_PENDING && work->previous != NULL) {
        cancel_work(sim, work->previous, cancel);
    }
    if (claim->cancel_in_progress && !spares_holder) {
        cancel_work(sim, holder, cancel);
    }
}

void group_claim(Sim *sim, Work *work, bool was_held)
{
    for (; work->claims_held < CLAIMS_PER_LEG; work->claims_held++) {
        const Claim *claim = claim_at(work, work->claims_held);
        if (claim == NULL) {
            continue;
        }
        Group *group = &sim->groups[claim->group];
        if (group->holder == NULL) {
            group->holder = work;
        } else if (lies_within(work, group->holder)) {
            work_finish(sim, work, RESULT_FAILURE); /* GitHub drops a deadlock at once */
            return;
        } else {
            wait_for(sim, work, claim);
            return;
        }
    }
    work_begin(sim, work, was_held);
}

void group_withdraw(Sim *sim, Work *work)
{
    const Claim *claim = &work->run->claims[work->leg->claims[work->claims_held]];
    queue_remove(&sim->groups[claim->group].pending, work);
}

void group_release(Sim *sim, Work *work)
{
    while (work->claims_held > 0) {
        const Claim *claim = claim_at(work, --work->claims_held);
        if (claim == NULL) {
            continue;
        }
        Group *group = &sim->groups[claim->group];
        Work *next = group->pending.first;
        group->holder = next;
        if (next != NULL) {
            queue_remove(&group->pending, next);
            next->phase = PHASE_NEW;
            next->claims_held++;
            group_claim(sim, next, true);
        }
    }
}
