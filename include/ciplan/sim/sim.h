/* The event loop: schedules runs under GitHub's rules.
 *
 * It sees plans and numbers only. A run takes memory from its arrival to its end and then hands it
 * on, so a long history needs no more than its busiest moment. Events at one time go by the order
 * of runs and then of legs; runners are handed out after all of them. Cost: O(log n) a job, for n
 * jobs under way. */
#ifndef CIPLAN_SIM_SIM_H
#define CIPLAN_SIM_SIM_H

#include "ciplan/base/map.h"
#include "ciplan/plan/plan.h"
#include "ciplan/sim/cause.h"
#include "ciplan/sim/fleet.h"

enum { POOLS_PER_RUNNER = 3 }; /* its label's, the account's, and the account's for macOS */

typedef struct {
    int pools[POOLS_PER_RUNNER]; /* indexes into `pool_sizes` */
    int pool_count;
    float cap_seconds;     /* ends any job */
    float default_timeout; /* seconds, for a job that sets none */
} SimRunner;

typedef struct {
    int group; /* NONE: no claim */
    bool cancel_in_progress, queue_max;
} Claim;

typedef struct {
    double at;
    const Plan *plan;
    const Claim *claims;
    int most_works;
    const void *identity; /* the same for the attempts of one run */
} SimArrival;

/* What is simulated; all trials share it. */
typedef struct {
    VEC(SimArrival) arrivals; /* by time */
    VEC(SimRunner) runners;
    Indexes pool_sizes;
    int group_count;
} World;

typedef enum {
    PHASE_NEW,
    PHASE_PENDING, /* on a concurrency group */
    PHASE_DELAYED, /* its own delay, before it may queue */
    PHASE_QUEUED,  /* for a runner */
    PHASE_RUNNING, /* from `start` on, which may lie ahead where no pool limits it */
    PHASE_CALLING,
    PHASE_DONE
} Phase;

typedef struct SimRun SimRun;
typedef struct Work Work;

/* One leg of one run. */
struct Work {
    /* Drawn: */
    const PlanLeg *leg;
    int row; /* the drawer's own */
    int runner;
    float delay_seconds, seconds;
    float queue_seconds;     /* for a machine, after its delay; a fleet takes the place of this */
    int machine;             /* on a fleet: the one to take if it is free, or NONE; then its own */
    uint32_t luck;           /* on a fleet: picks among the free machines */
    float *fleet_queue;      /* on a fleet: gets how long it queued, or would have if left alone */
    float cancel_seconds;    /* from its cancellation to its end */
    float overshoot_seconds; /* from its timeout to its end */
    float known_seconds;     /* it is known to last this long; beyond, `seconds` is a guess */
    float known_delay;       /* the same for its delay */
    uint8_t outcome;         /* the Result it has if left alone */
    bool tolerated : 1;      /* continue-on-error */
    bool carried : 1;        /* a partial re-run keeps its earlier result */
    bool echoes : 1;         /* it fails only if a job before it failed or was cancelled */
    bool outlives : 1;       /* it goes on when its run is cancelled */
    bool passed_on_record : 1, failed_on_record : 1;
    bool at_least : 1; /* `seconds` is a lower bound */

    /* Found: */
    uint8_t phase, result, cause;
    uint8_t claims_held;
    bool started;
    double ready, start, end; /* while it is queued, `start` is since when */
    double stopped;           /* when it was cancelled; `end` if it was not */
    const Work *after;        /* the job whose end made it ready, or NULL */
    const Work *failed;       /* with CAUSE_FAIL_FAST: the leg that failed */
    int group;                /* with CAUSE_CONCURRENCY */

    /* The loop's own: */
    int heap_at;   /* from 1; 0 without an event */
    int jobs_left; /* of a call */
    SimRun *run;
    Work *previous, *next; /* in the one queue that it waits in */
};

typedef struct {
    /* Drawn: */
    Work *works;
    int count;
    bool gate;    /* the value of a condition that rests on something unknown */
    bool guessed; /* the gate or the count is a guess */
    bool fails_if_empty;

    /* Found: */
    bool judged; /* its needs ended, and its condition was not plainly false */
    bool open, done;
    bool stopping;               /* no more legs start */
    bool all_passed, any_failed; /* of its ancestors */
    bool any_broken;             /* one failed or was cancelled; its caller's ancestors count */
    bool leg_failed, leg_cancelled, leg_passed;
    uint8_t result;
    int needs_left, legs_left, legs_active, next_leg;
    double opened, closed;
} SimJob;

struct SimRun {
    size_t arrival;
    const Plan *plan;
    SimJob *jobs; /* one for each of the plan's */
    Work *works;  /* in the plan's order; works[0] is the run itself */
    int work_count;
    double person_cancels_at; /* drawn; NAN if nobody does */

    const Claim *claims;
    const Work *last_ended;
    SimRun *next;
    int size_class;
};

typedef struct {
    /* Fills in what is marked "drawn"; the run comes zeroed, with room for `most_works`. */
    void (*draw)(void *state, SimRun *run);
    /* The run has ended, and is gone after this call. */
    void (*ended)(void *state, const SimRun *run);
    void *state;
} SimHooks;

typedef struct Sim Sim;

/* A Sim belongs to one thread, and serves any number of trials. */
Sim *sim_create(Arena *arena, const World *world);
/* The same, where a free machine takes the oldest job that it fits. */
Sim *sim_create_on_fleet(Arena *arena, const World *world, const SimFleet *fleet);
void sim_trial(Sim *sim, const SimHooks *hooks);

#endif
