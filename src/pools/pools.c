/* Tells machines from names that come and go, and joins those that share work into pools. */
#include "ciplan/pools/learn.h"

#include "ciplan/base/clock.h"

#include <assert.h>
#include <math.h>

enum {
    FEWEST_JOBS = 3,                     /* of a name that keeps coming back */
    LASTING_SECONDS = 12 * HOUR_SECONDS, /* longer than an autoscaler keeps a runner */
    BOOT_SECONDS = 30                    /* a machine that stands ready starts a job sooner */
};
static const double MOST_OVERLAP_SHARE = 0.1, LEAST_LASTING_SHARE = 0.25;

/* A runner's name, which may be a machine's. */
typedef struct {
    JobList ran;
    size_t overlaps; /* jobs that began while another ran under this name */
    double last_end;
    Machine machine;
} Name;

typedef struct {
    size_t named, lasting; /* jobs with a name, and with one that lasts */
    int joined_to;         /* another runner of its pool, or itself */
} RunnerUse;

typedef struct {
    Arena *arena, *scratch;
    const PoolRunners *runners;
    const PoolJobs *jobs;
    VEC(Name) names;
    RunnerUse *uses;
    Pools pools;
} Learner;

static int by_start(const void *a, const void *b)
{
    const PoolJob *x = a;
    const PoolJob *y = b;
    if (x->start != y->start) {
        return ORDER(x->start, y->start);
    }
    return x->end != y->end ? ORDER(x->end, y->end) : ORDER(x->name, y->name);
}

static bool may_have_machines(const PoolRunner *runner)
{
    return runner->labels != NULL && !runner->is_hosted;
}

static void list_names(Learner *learner)
{
    Index places = {0};
    EACH (job, *learner->jobs) {
        learner->pools.has_names[job->runner] |= job->name != 0;
        if (job->name == 0 || !may_have_machines(&learner->runners->items[job->runner])) {
            continue;
        }
        size_t place = (size_t)index_number(learner->scratch, &places, job->name);
        if (place == learner->names.count) {
            PUSH(learner->scratch, learner->names, (Name){.last_end = -INFINITY});
        }
        assert(learner->names.items != NULL);
        Name *name = &learner->names.items[place];
        name->overlaps += job->start < name->last_end - TELLING_SECONDS;
        name->last_end = fmax(name->last_end, job->end);
        PUSH(learner->scratch, name->ran, job);
    }
}

/* A machine runs one job at a time. */
static bool is_one_runner(const Name *name)
{
    return (double)name->overlaps <= MOST_OVERLAP_SHARE * (double)name->ran.count;
}

static void count_lasting(Learner *learner)
{
    Period all = {INFINITY, -INFINITY};
    EACH (name, learner->names) {
        all = (Period){fmin(all.from, name->ran.items[0]->start), fmax(all.until, name->last_end)};
    }
    double least_life = fmin(LASTING_SECONDS, (all.until - all.from) / 2);
    EACH (name, learner->names) {
        bool lasts = name->ran.count >= FEWEST_JOBS && is_one_runner(name) &&
                     name->last_end - name->ran.items[0]->start >= least_life;
        EACH (job, name->ran) {
            learner->uses[(*job)->runner].named++;
            learner->uses[(*job)->runner].lasting += lasts;
        }
    }
}

static bool is_on_machines(const RunnerUse *use)
{
    return use->lasting > 0 && (double)use->lasting >= LEAST_LASTING_SHARE * (double)use->named;
}

/* Beside lasting machines, names that never return take turns in as few places as will do. */
static void seat_guests(Learner *learner)
{
    VEC(Name *) places = {0};
    EACH (name, learner->names) {
        const PoolJob *job = name->ran.items[0];
        if (name->ran.count > 1 || !is_on_machines(&learner->uses[job->runner])) {
            continue;
        }
        size_t at = 0;
        while (at < places.count && (places.items[at]->ran.items[0]->runner != job->runner ||
                                     places.items[at]->last_end > job->start + OVERLAP_SECONDS)) {
            at++;
        }
        if (at == places.count) {
            name->machine.is_guest = true;
            PUSH(learner->scratch, places, name);
        } else {
            PUSH(learner->scratch, places.items[at]->ran, job);
            places.items[at]->last_end = job->end;
            name->ran.count = 0;
        }
    }
}

static int root_of(const Learner *learner, int runner)
{
    while (learner->uses[runner].joined_to != runner) {
        runner = learner->uses[runner].joined_to;
    }
    return runner;
}

/* Gives the name its labels and, as its pool for now, one runner that it serves. */
static void join_runners(Learner *learner, Name *name)
{
    Machine *machine = &name->machine;
    machine->pool = NONE;
    EACH (job, name->ran) {
        if (is_on_machines(&learner->uses[(*job)->runner]) && is_one_runner(name)) {
            machine_add_labels(learner->arena, machine,
                               learner->runners->items[(*job)->runner].labels);
            machine->pool = (*job)->runner;
        }
    }
    for (size_t i = 0; machine->pool != NONE && i < learner->runners->count; i++) {
        const PoolRunner *runner = &learner->runners->items[i];
        bool may_join = learner->uses[i].named == 0 ? may_have_machines(runner)
                                                    : is_on_machines(&learner->uses[i]);
        if (may_join && machine_fits(machine, runner->labels)) {
            learner->uses[root_of(learner, (int)i)].joined_to = root_of(learner, machine->pool);
        }
    }
}

static JobList jobs_of(const Learner *learner, const Pool *pool)
{
    bool *is_member = NEW_ARRAY(learner->scratch, bool, learner->runners->count);
    EACH (runner, pool->runners) {
        is_member[*runner] = true;
    }
    JobList jobs = {0};
    EACH (job, *learner->jobs) {
        if (is_member[job->runner]) {
            PUSH(learner->scratch, jobs, job);
        }
    }
    return jobs;
}

static void add_pool(Learner *learner, Pool pool, const Machine *machines, const JobList *jobs)
{
    Pools *pools = &learner->pools;
    int number = (int)pools->list.count;
    double count = 0;
    EACH (job, *jobs) {
        if ((*job)->kind == POOL_JOB_REPLAYED && !isnan((*job)->queued)) {
            pool.mean_queue_seconds += (*job)->start - (*job)->queued;
            count++;
        }
    }
    pool.mean_queue_seconds /= fmax(count, 1);
    pool.first_machine = (int)pools->machines.count;
    for (int i = 0; i < pool.machine_count; i++) {
        PUSH(learner->arena, pools->machines, machines[pool.is_ceiling ? 0 : i]);
        pools->machines.items[pools->machines.count - 1].pool = number;
    }
    EACH (runner, pool.runners) {
        pools->of_runner.items[*runner] = number;
    }
    pool_name(learner->arena, pools, &pool);
    PUSH(learner->arena, pools->list, pool);
}

/* Some autoscalers hand out the same names again, as from a range of addresses. Then far more names
 * stand ready than ever work, and yet jobs wait: for a runner to boot, or under a ceiling. */
static bool names_are_reused(Arena *scratch, Pool pool, const Machine *machines,
                             const JobList *jobs)
{
    int current = 0;
    for (int i = 0; i < pool.machine_count; i++) {
        current += machine_is_current(&machines[i]);
    }
    bool boots = pool.pickup_seconds > BOOT_SECONDS;
    Ceiling ceiling = ceiling_find(scratch, jobs, &pool);
    return current > 2 * ceiling.peak && (boots || ceiling.is_ceiling);
}

static void learn_machines(Learner *learner, int root)
{
    Arena *scratch = learner->scratch;
    Pool pool = {0};
    VEC(Machine) machines = {0};
    VEC(JobList) ran = {0};
    Starts starts = {0};
    EACH (name, learner->names) {
        if (name->machine.pool == NONE || root_of(learner, name->machine.pool) != root) {
            continue;
        }
        PUSH(scratch, machines, name->machine);
        PUSH(scratch, ran, name->ran);
        pool.guest_count += name->machine.is_guest;
        for (size_t i = 0; i < name->ran.count; i++) {
            starts_add(scratch, &starts, name->ran.items[i],
                       i > 0 ? name->ran.items[i - 1]->end : -INFINITY);
        }
    }
    for (int i = 0; i < (int)learner->runners->count; i++) {
        if (root_of(learner, i) == root) {
            PUSH(learner->arena, pool.runners, i);
        }
    }
    assert(machines.items != NULL && ran.items != NULL);
    pool.machine_count = (int)machines.count;
    starts_settle(&starts, &pool);
    JobList jobs = jobs_of(learner, &pool);
    absences_learn(learner->arena, scratch, &pool, machines.items, ran.items, &jobs);
    if (!names_are_reused(scratch, pool, machines.items, &jobs)) {
        int number = (int)learner->pools.machines.count;
        EACH (list, ran) {
            EACH (job, *list) {
                index_put(learner->arena, &learner->pools.machines_by_name, (*job)->name, number);
            }
            number++;
        }
        add_pool(learner, pool, machines.items, &jobs);
    }
}

static bool may_have_ceiling(const Learner *learner, size_t runner)
{
    return learner->runners->items[runner].labels != NULL && learner->pools.has_names[runner] &&
           !learner->runners->items[runner].is_capped &&
           learner->pools.of_runner.items[runner] == NONE;
}

static void try_ceiling(Learner *learner, Pool pool, const JobList *jobs)
{
    Ceiling ceiling = ceiling_find(learner->scratch, jobs, &pool);
    if (ceiling.is_ceiling) {
        Machine slot = {.joined = -INFINITY, .left = INFINITY};
        EACH (runner, pool.runners) {
            machine_add_labels(learner->arena, &slot, learner->runners->items[*runner].labels);
        }
        pool.is_ceiling = true;
        pool.machine_count = ceiling.peak;
        add_pool(learner, pool, &slot, jobs);
    }
}

/* An account caps all standard runners together, and an autoscaler may serve many labels. So a
 * ceiling is looked for on each of those two sorts as a whole, and then on each kind by itself. */
static void learn_ceilings(Learner *learner, bool by_sort)
{
    size_t count = learner->runners->count;
    Index places = {0};
    Pool *kinds = NEW_ARRAY(learner->scratch, Pool, count);
    JobList *jobs = NEW_ARRAY(learner->scratch, JobList, count);
    int *kind_of = NEW_ARRAY(learner->scratch, int, count);
    for (size_t i = 0; i < count; i++) {
        const PoolRunner *runner = &learner->runners->items[i];
        kind_of[i] = NONE;
        if (may_have_ceiling(learner, i) &&
            (!by_sort || runner->is_standard || !runner->is_hosted)) {
            kind_of[i] = index_number(learner->scratch, &places,
                                      by_sort ? runner->is_standard : runner->kind_key);
            PUSH(learner->arena, kinds[kind_of[i]].runners, (int)i);
        }
    }
    EACH (job, *learner->jobs) {
        if (kind_of[job->runner] != NONE) {
            PUSH(learner->scratch, jobs[kind_of[job->runner]], job);
        }
    }
    for (size_t i = 0; i < places.count; i++) {
        try_ceiling(learner, kinds[i], &jobs[i]);
    }
}

Pools pools_learn(Arena *arena, const PoolRunners *runners, PoolJobs *jobs)
{
    Arena *scratch = arena_create();
    Learner learner = {arena, scratch, runners, jobs,
                       .uses = NEW_ARRAY(scratch, RunnerUse, runners->count)};
    for (int i = 0; i < (int)runners->count; i++) {
        learner.uses[i].joined_to = i;
        PUSH(arena, learner.pools.of_runner, NONE);
    }
    learner.pools.has_names = NEW_ARRAY(arena, bool, runners->count);
    SORT(*jobs, by_start);
    list_names(&learner);
    count_lasting(&learner);
    seat_guests(&learner);
    EACH (name, learner.names) {
        join_runners(&learner, name);
    }
    for (int i = 0; i < (int)runners->count; i++) {
        if (root_of(&learner, i) == i && is_on_machines(&learner.uses[i])) {
            learn_machines(&learner, i);
        }
    }
    learn_ceilings(&learner, true);
    learn_ceilings(&learner, false);
    arena_destroy(scratch);
    return learner.pools;
}
