/* Takes arrivals, events and changes of the fleet in the order of time. */
#include "ciplan/sim/state.h"

#include <math.h>
#include <string.h>

Sim *sim_create(Arena *arena, const World *world)
{
    Sim *sim = NEW(arena, Sim);
    sim->arena = arena;
    sim->world = world;
    sim->groups = NEW_ARRAY(arena, Group, (size_t)world->group_count);
    sim->queues = NEW_ARRAY(arena, Queue, world->runners.count);
    sim->pool_busy = NEW_ARRAY(arena, int, world->pool_sizes.count);
    sim->is_waiting = NEW_ARRAY(arena, bool, world->runners.count);
    size_t most_jobs = 0;
    EACH (arrival, world->arrivals) {
        most_jobs = arrival->plan->jobs.count > most_jobs ? arrival->plan->jobs.count : most_jobs;
    }
    sim->need_results = NEW_ARRAY(arena, uint8_t, most_jobs);
    return sim;
}

Sim *sim_create_on_fleet(Arena *arena, const World *world, const SimFleet *fleet)
{
    Sim *sim = sim_create(arena, world);
    sim->fleet = fleet;
    sim->machines = NEW_ARRAY(arena, SimMachine, (size_t)fleet->machine_count);
    sim->free_machines = NEW_ARRAY(arena, uint64_t, (size_t)fleet->word_count);
    return sim;
}

static SimRun *take_run(Sim *sim, const SimArrival *arrival)
{
    size_t job_count = arrival->plan->jobs.count;
    size_t bytes =
        sizeof(SimRun) + job_count * sizeof(SimJob) + (size_t)arrival->most_works * sizeof(Work);
    int size_class = 8;
    while ((size_t)1 << (unsigned)size_class < bytes) {
        size_class++;
    }
    SimRun *run = sim->spare[size_class];
    if (run != NULL) {
        sim->spare[size_class] = run->next;
        memset(run, 0, bytes);
    } else {
        run = arena_alloc(sim->arena, (size_t)1 << (unsigned)size_class, 1);
    }
    run->size_class = size_class;
    run->jobs = (SimJob *)(run + 1);
    run->works = (Work *)(run->jobs + job_count);
    return run;
}

static void arrive(Sim *sim, size_t index, const SimHooks *hooks)
{
    const SimArrival *arrival = &sim->world->arrivals.items[index];
    SimRun *run = take_run(sim, arrival);
    run->arrival = index;
    run->plan = arrival->plan;
    run->claims = arrival->claims;
    hooks->draw(hooks->state, run);
    for (size_t i = 0; i < run->plan->jobs.count; i++) {
        run->jobs[i].all_passed = true;
        run->jobs[i].needs_left = (int)run->plan->jobs.items[i].needs.count;
    }
    for (int i = 0; i < run->work_count; i++) {
        run->works[i].run = run;
        run->works[i].result = RESULT_SKIPPED;
    }
    if (!isnan(run->person_cancels_at)) {
        event_set(sim, &run->works[0], fmax(run->person_cancels_at, sim->now));
    }
    job_judge(sim, run, 0);
}

static Result result_at_end(Work *work)
{
    if (work->cause != CAUSE_NONE) {
        return RESULT_CANCELLED;
    }
    if (work->outcome == RESULT_CANCELLED) {
        work->cause = CAUSE_PERSON;
        work->stopped = work->end;
    }
    bool had_reason = !work->echoes || work->run->jobs[work->leg->job].any_broken;
    return had_reason ? (Result)work->outcome : RESULT_SUCCESS;
}

static void fire(Sim *sim, Work *work)
{
    event_clear(sim, work);
    if (work->leg->is_call) {
        cancel_work(sim, work, (Cancel){.cause = CAUSE_PERSON});
    } else if (work->phase == PHASE_DELAYED) {
        runner_enqueue(sim, work);
    } else {
        work_finish(sim, work, result_at_end(work));
    }
}

static void hand_over_ended(Sim *sim, const SimHooks *hooks)
{
    while (sim->ended != NULL) {
        SimRun *run = sim->ended;
        sim->ended = run->next;
        hooks->ended(hooks->state, run);
        run->next = sim->spare[run->size_class];
        sim->spare[run->size_class] = run;
    }
}

/* Runs that hold what the other waits for never end. GitHub would leave them to a person. */
static bool break_deadlock(Sim *sim)
{
    for (int i = 0; i < sim->world->group_count; i++) {
        if (sim->groups[i].pending.last != NULL) {
            cancel_work(sim, sim->groups[i].pending.last, (Cancel){CAUSE_CONCURRENCY, NULL, i});
            return true;
        }
    }
    return false;
}

/* Whether the fleet changes before `until`, while a job waits for that. */
static bool fleet_changes_first(const Sim *sim, double until)
{
    return sim->fleet != NULL && sim->waiting.count > 0 && !sim->may_dispatch &&
           sim->next_change < sim->fleet->changes.count &&
           sim->fleet->changes.items[sim->next_change].at < until;
}

void sim_trial(Sim *sim, const SimHooks *hooks)
{
    const SimArrival *arrivals = sim->world->arrivals.items;
    size_t count = sim->world->arrivals.count;
    size_t next = 0;
    sim->now = -INFINITY;
    if (sim->fleet != NULL) {
        machines_reset(sim);
    }
    for (;;) {
        double event_at = sim->events.count > 0 ? sim->events.items[0].at : INFINITY;
        double arrival_at = next < count ? arrivals[next].at : INFINITY;
        if (sim->may_dispatch && event_at > sim->now && arrival_at > sim->now) {
            runner_dispatch(sim);
        } else if (fleet_changes_first(sim, event_at < arrival_at ? event_at : arrival_at)) {
            sim->now = sim->fleet->changes.items[sim->next_change].at;
            runner_dispatch(sim);
        } else if (sim->events.count > 0 && event_at <= arrival_at) {
            sim->now = event_at;
            fire(sim, sim->events.items[0].work);
        } else if (next < count) {
            sim->now = arrival_at;
            arrive(sim, next++, hooks);
        } else if (!break_deadlock(sim)) {
            return;
        }
        hand_over_ended(sim, hooks);
    }
}
