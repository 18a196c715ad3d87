/* When a machine was away: it stood idle while a job waited that it could have run. */
#include "ciplan/pools/learn.h"

#include "ciplan/base/clock.h"

#include <math.h>

/* Silence alone shows that a machine is gone if it lasts this many times as long as it must where a
 * job waited. */
enum { SILENT_FACTOR = 3 };

typedef struct {
    Arena *arena, *scratch;
    const Pool *pool;
    Periods *waits; /* by the pool's runners: merged, and in order */
    Index places;   /* of each runner among the pool's */
    Period named;   /* from the first job with a machine's name to the last */
    double away_seconds, busy_seconds;
} Watch;

static int by_beginning(const void *a, const void *b)
{
    return ORDER(((const Period *)a)->from, ((const Period *)b)->from);
}

static void merge(Periods *periods)
{
    SORT(*periods, by_beginning);
    size_t kept = 0;
    EACH (period, *periods) {
        if (kept > 0 && period->from <= periods->items[kept - 1].until) {
            periods->items[kept - 1].until = fmax(periods->items[kept - 1].until, period->until);
        } else {
            periods->items[kept++] = *period;
        }
    }
    periods->count = kept;
}

/* Widens `found` to the merged periods that overlap `within` for a telling time, and returns how
 * long they do. */
static double find_overlaps(const Periods *periods, Period within, Period *found)
{
    size_t first = 0;
    for (size_t high = periods->count; first < high;) {
        size_t middle = first + (high - first) / 2;
        if (periods->items[middle].until <= within.from) {
            first = middle + 1;
        } else {
            high = middle;
        }
    }
    double seconds = 0;
    for (size_t i = first; i < periods->count && periods->items[i].from < within.until; i++) {
        Period both = {fmax(periods->items[i].from, within.from),
                       fmin(periods->items[i].until, within.until)};
        if (both.until - both.from > TELLING_SECONDS) {
            *found = (Period){fmin(found->from, both.from), fmax(found->until, both.until)};
            seconds += both.until - both.from;
        }
    }
    return seconds;
}

static const Period NEVER = {INFINITY, -INFINITY};

/* A wait tells nothing while jobs ran whose machines are not known. */
static void list_waits(Watch *watch, const JobList *jobs)
{
    Periods blind = {0};
    EACH (each, *jobs) {
        const PoolJob *job = *each;
        if (job->kind != POOL_JOB_UNSTARTED && job->name == 0) {
            PUSH(watch->scratch, blind, (Period){job->start, job->end});
        } else if (job->name != 0) {
            watch->named =
                (Period){fmin(watch->named.from, job->start), fmax(watch->named.until, job->end)};
        }
    }
    merge(&blind);
    EACH (each, *jobs) {
        Period wait = {(*each)->queued, (*each)->start};
        if (wait.until - wait.from > 2 * watch->pool->pickup_seconds + TELLING_SECONDS &&
            find_overlaps(&blind, wait, &(Period){0}) == 0) {
            int place = index_get(&watch->places, (uint64_t)(*each)->runner);
            PUSH(watch->scratch, watch->waits[place], wait);
        }
    }
    for (size_t i = 0; i < watch->pool->runners.count; i++) {
        merge(&watch->waits[i]);
    }
}

/* Only the runners that it did serve count, since a group can keep it from others that it fits. */
static Periods waits_for(const Watch *watch, const JobList *ran, Arena *arena)
{
    Periods waits = {0};
    bool *is_added = NEW_ARRAY(arena, bool, watch->pool->runners.count);
    EACH (job, *ran) {
        int place = index_get(&watch->places, (uint64_t)(*job)->runner);
        if (place != NONE && !is_added[place]) {
            is_added[place] = true;
            EACH (wait, watch->waits[place]) {
                PUSH(arena, waits, *wait);
            }
        }
    }
    merge(&waits);
    return waits;
}

typedef struct {
    Period away; /* NEVER if nothing waited */
    double waited_seconds;
} Pause;

/* Either job may be NULL. */
static Pause pause_between(const Watch *watch, const Periods *waits, const PoolJob *last,
                           const PoolJob *next)
{
    Period idle = {last != NULL ? last->end + watch->pool->changeover_seconds : -INFINITY,
                   next != NULL ? next->start : INFINITY};
    Pause pause = {.away = NEVER};
    if (idle.until - idle.from > TELLING_SECONDS) {
        pause.waited_seconds = find_overlaps(waits, idle, &pause.away);
    }
    /* A replay is seldom on time to the second, and a job that starts before an absence runs on
     * through it. So it begins early: halfway through the job that it follows. */
    bool follows = last != NULL && pause.away.from <= idle.from + TELLING_SECONDS;
    pause.away.from = follows ? (last->start + last->end) / 2 : pause.away.from - TELLING_SECONDS;
    return pause;
}

/* Whether the time before a machine's first job, or after its last, shows that it was not there. */
static bool shows_it_gone(Pause pause, double silent_seconds, double longest_pause)
{
    double telling = fmax(longest_pause, DAY_SECONDS);
    return silent_seconds > (pause.waited_seconds > 0 ? telling : SILENT_FACTOR * telling);
}

static void add_absence(Watch *watch, Machine *machine, Pause pause, bool was_member)
{
    if (pause.waited_seconds > 0) {
        PUSH(watch->arena, machine->absences, pause.away);
        watch->away_seconds += was_member ? pause.waited_seconds : 0;
    }
}

static void learn_machine(Watch *watch, Machine *machine, const JobList *ran, const Periods *waits)
{
    const PoolJob *first = ran->items[0];
    const PoolJob *last = NULL;
    double longest_pause = 0;
    EACH (each, *ran) {
        const PoolJob *job = *each;
        if (last != NULL) {
            longest_pause = fmax(longest_pause, job->start - last->end);
            add_absence(watch, machine, pause_between(watch, waits, last, job), true);
        }
        if (job->kind == POOL_JOB_LEFT_OUT ||
            index_get(&watch->places, (uint64_t)job->runner) == NONE) {
            PUSH(watch->arena, machine->absences, (Period){job->start, job->end});
        }
        watch->busy_seconds += job->end - job->start;
        last = last == NULL || job->end > last->end ? job : last;
    }
    last = last != NULL ? last : first;
    Pause before = pause_between(watch, waits, NULL, first);
    Pause after = pause_between(watch, waits, last, NULL);
    bool joined = shows_it_gone(before, first->start - watch->named.from, longest_pause);
    bool left = shows_it_gone(after, watch->named.until - last->end, longest_pause);
    machine->joined = joined ? fmax(first->start - longest_pause, before.away.until) : -INFINITY;
    machine->left = left ? fmin(last->end + longest_pause, after.away.from) : INFINITY;
    add_absence(watch, machine, before, !joined);
    add_absence(watch, machine, after, !left);
}

void absences_learn(Arena *arena, Arena *scratch, Pool *pool, Machine *machines, const JobList *ran,
                    const JobList *jobs)
{
    Watch watch = {.arena = arena,
                   .scratch = scratch,
                   .pool = pool,
                   .waits = NEW_ARRAY(scratch, Periods, pool->runners.count),
                   .named = NEVER};
    EACH (runner, pool->runners) {
        index_number(scratch, &watch.places, (uint64_t)*runner);
    }
    list_waits(&watch, jobs);
    Arena *for_one = arena_create();
    for (int i = 0; i < pool->machine_count; i++) {
        arena_reset(for_one);
        Periods waits = waits_for(&watch, &ran[i], for_one);
        learn_machine(&watch, &machines[i], &ran[i], &waits);
    }
    arena_destroy(for_one);
    pool->away_share = watch.away_seconds / fmax(watch.away_seconds + watch.busy_seconds, 1);
}
