/* What the parts of the event loop share. */
#ifndef CIPLAN_SIM_STATE_H
#define CIPLAN_SIM_STATE_H

#include "ciplan/sim/sim.h"

typedef struct {
    double at;
    Work *work;
} SimEvent;

typedef struct {
    Work *first, *last;
    int count;
} Queue;

typedef struct {
    Work *holder;
    Queue pending;
} Group;

typedef struct {
    Cause cause;
    const Work *failed;
    int group;
} Cancel;

typedef struct {
    double freed_at;
    int absences;
    bool busy;
} SimMachine;

enum { SIZE_CLASSES = 48 };

struct Sim {
    Arena *arena;
    const World *world;
    double now;
    VEC(SimEvent) events; /* a binary heap */
    Group *groups;
    Queue *queues;    /* by runner */
    Indexes waiting;  /* the runners whose queues may hold a job */
    bool *is_waiting; /* by runner */
    int *pool_busy;
    bool may_dispatch;
    const SimFleet *fleet; /* may be NULL */
    SimMachine *machines;
    uint64_t *free_machines;
    size_t next_change;
    Work *spare_ghosts;
    SimRun *ended;
    SimRun *spare[SIZE_CLASSES];
    uint8_t *need_results;
};

/* Which of two works goes first when times tie. */
static inline bool work_precedes(const Work *a, const Work *b)
{
    return a->run == b->run ? a < b : a->run->arrival < b->run->arrival;
}

/* events.c: a work has at most one event. */
void event_set(Sim *sim, Work *work, double at);
void event_clear(Sim *sim, Work *work);

/* queue.c */
void queue_insert_after(Queue *queue, Work *before, Work *work);
void queue_remove(Queue *queue, Work *work);

/* runners.c: from ready to the end of the time on a runner. */
void runner_request(Sim *sim, Work *work, double delay_from);
void runner_enqueue(Sim *sim, Work *work);
void runner_withdraw(Sim *sim, Work *work);
void runner_dispatch(Sim *sim);
void runner_release(Sim *sim, const Work *work);

/* machines.c: only on a fleet. Changes are caught up with when a job needs a machine. */
void machines_reset(Sim *sim);
void machines_catch_up(Sim *sim);
bool machine_is_free_for(const Sim *sim, const Work *work);
/* Only if one is. */
int machine_for(const Sim *sim, const Work *work);
double machine_starts_at(const Sim *sim, const Work *work, int machine);
void machine_take(Sim *sim, int machine);
void machine_release(Sim *sim, int machine);

/* groups.c: takes the work's claims in turn, then begins it. */
void group_claim(Sim *sim, Work *work, bool was_held);
void group_withdraw(Sim *sim, Work *work);
void group_release(Sim *sim, Work *work);

/* jobs.c: needs, conditions, matrices and calls. */
void job_judge(Sim *sim, SimRun *run, int index);
bool job_outlives_cancel(Sim *sim, const SimRun *run, int job);
void work_begin(Sim *sim, Work *work, bool was_held);
void work_finish(Sim *sim, Work *work, Result result);

/* cancel.c */
void cancel_work(Sim *sim, Work *work, Cancel cancel);
void cancel_legs(Sim *sim, SimJob *job, Cancel cancel, bool spare_outliving);

/* The call that a job lies in; a call's job has exactly its plan's legs. */
static inline Work *caller_of(const SimRun *run, int job)
{
    int leg = run->plan->jobs.items[job].caller;
    if (leg == NONE) {
        return NULL;
    }
    int calling_job = run->plan->legs.items[leg].job;
    return &run->jobs[calling_job].works[leg - run->plan->jobs.items[calling_job].first_leg];
}

#endif
