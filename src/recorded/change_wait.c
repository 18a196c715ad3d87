/* Splits the change of the median wait, by the critical paths of the middle half of each span's
 * commits. A second more in a job adds a second in the commits whose path it is on. Where a job
 * came onto the path or left it, it first used up its slack, which the record does not show: its
 * effect lies between those on the old paths and on the new. One point between the two, the same
 * for all jobs, is taken so that the effects come nearest to the change. */
#include "ciplan/recorded/spans.h"

#include <math.h>

enum { FEWEST_COMMITS = 5 };

/* A leg, or a runner's queue, on the paths of the middle commits: means over those commits. */
typedef struct {
    const SpanLeg *leg;
    int runner; /* NONE for a leg */
    double share[SIDE_COUNT], seconds[SIDE_COUNT];
    bool several_jobs;
} OnPath;

/* The reason has the effect that is surest; it can be moved as far as these. */
typedef struct {
    Reason reason;
    double low, high;
} Effect;

typedef struct {
    Spans *spans;
    VEC(const CommitWait *) commits; /* of the event, in both spans */
    VEC(OnPath) on_path;
    Index places;
    VEC(Effect) effects;
} WaitSplit;

static double queue_seconds(const AwaitedJob *job)
{
    return fmax(job->seconds - job->fact->record->seconds, 0);
}

static void note(WaitSplit *split, OnPath what, Side side, double seconds, double weight)
{
    uint64_t key = what.runner == NONE ? (uintptr_t)what.leg
                                       : split->spans->facts->runners.list.items[what.runner].key;
    OnPath *entry = KEYED_ROW(split->spans->arena, split->on_path, split->places, key);
    *entry = entry->leg != NULL ? *entry : what;
    entry->several_jobs |= entry->leg->of.job_key != what.leg->of.job_key;
    entry->share[side] += weight;
    entry->seconds[side] += seconds * weight;
}

/* False if the span has too few commits. */
static bool follow_paths(WaitSplit *split, Side side)
{
    Spans *spans = split->spans;
    Numbers waits = {0};
    EACH (commit, split->commits) {
        if (side_of(spans->change, (*commit)->created) == side) {
            PUSH(spans->arena, waits, (*commit)->seconds);
        }
    }
    numbers_sort(&waits);
    spans->change->sides[side].commits = (double)waits.count;
    spans->change->sides[side].wait_p50_seconds = numbers_quantile(&waits, 0.5);
    if (waits.count < FEWEST_COMMITS) {
        return false;
    }
    double low = waits.items[waits.count / 4];
    double high = waits.items[waits.count - 1 - waits.count / 4];
    double middle =
        (double)(numbers_up_to(&waits, high) - numbers_up_to(&waits, nextafter(low, -INFINITY)));
    EACH (commit, split->commits) {
        const CommitWait *wait = *commit;
        if (side_of(spans->change, wait->created) != side || wait->seconds < low ||
            wait->seconds > high) {
            continue;
        }
        EACH (job, wait->path) {
            const SpanLeg *leg = spans_leg(spans, wait->arrival, job->fact);
            if (leg != NULL) {
                note(split, (OnPath){.leg = leg, .runner = NONE}, side, job->fact->record->seconds,
                     1 / middle);
                note(split, (OnPath){.leg = leg, .runner = job->fact->runner}, side,
                     queue_seconds(job), 1 / middle);
            }
        }
    }
    return true;
}

static void add_effect(WaitSplit *split, Reason reason, double surest, double one_end,
                       double other_end)
{
    reason.wait_seconds = surest;
    PUSH(split->spans->arena, split->effects,
         (Effect){reason, fmin(one_end, other_end), fmax(one_end, other_end)});
}

static void add_leg(WaitSplit *split, const OnPath *entry)
{
    const SpanLeg *leg = entry->leg;
    const double *share = entry->share;
    EACH (time, leg->times) {
        double least = reason_rise(time) * fmin(share[EARLIER], share[LATER]);
        add_effect(split, *time, least, least,
                   reason_rise(time) * fmax(share[EARLIER], share[LATER]));
    }
    double more_often = share[LATER] - share[EARLIER];
    if (!isnan(leg->presence.shift.since) && more_often * reason_rise(&leg->presence) > 0) {
        Side side = more_often > 0 ? LATER : EARLIER;
        add_effect(split, leg->presence, 0, 0, more_often * entry->seconds[side] / share[side]);
    }
}

static void add_queue(WaitSplit *split, const OnPath *entry)
{
    const Runner *runners = split->spans->facts->runners.list.items;
    const Runner *runner = &runners[entry->runner];
    Reason queue = {.kind = REASON_QUEUE,
                    .of = entry->several_jobs ? (LegSubject){0} : subject_of_job(entry->leg->of),
                    .labels = {runner->labels, runner->labels},
                    .level = {entry->seconds[EARLIER], entry->seconds[LATER]}};
    Arena *scratch = arena_create();
    Readings readings = {0};
    EACH (commit, split->commits) {
        double seconds = 0;
        EACH (job, (*commit)->path) {
            seconds += runners[job->fact->runner].key == runner->key ? queue_seconds(job) : 0;
        }
        PUSH(scratch, readings,
             reading_of(split->spans, (*commit)->arrival, log1p(seconds / MINUTE_SECONDS), 0));
    }
    queue.shift = shift_find(&readings, reason_rise(&queue));
    arena_destroy(scratch);
    const double *share = entry->share;
    double steady = fmin(share[EARLIER], share[LATER]) / fmax(share[EARLIER], share[LATER]);
    /* Queues are so uneven that their mean can move where the median wait does not. */
    add_effect(split, queue, reason_rise(&queue) * steady, 0, reason_rise(&queue));
}

static double room_of(const Effect *effect, double direction)
{
    return (direction > 0 ? effect->high : effect->low) - effect->reason.wait_seconds;
}

/* Returns what is left over. */
static double settle_effects(WaitSplit *split, Reasons *parts, double rise)
{
    double left = rise;
    EACH (effect, split->effects) {
        left -= effect->reason.wait_seconds;
    }
    double room = 0;
    EACH (effect, split->effects) {
        room += room_of(effect, left);
    }
    double point = room != 0 ? fmin(left / room, 1) : 0;
    EACH (effect, split->effects) {
        effect->reason.wait_seconds += point * room_of(effect, left);
        PUSH(split->spans->arena, *parts, effect->reason);
    }
    return left - point * room;
}

/* An edit of `needs` changes no job's time, only which jobs are on the path. */
static void add_new_order(WaitSplit *split, Reasons *parts, double left)
{
    const OnPath *mover = NULL;
    double most = fabs(left) / 2;
    EACH (entry, split->on_path) {
        double gain = entry->share[LATER] - entry->share[EARLIER];
        Side side = gain > 0 ? LATER : EARLIER;
        double seconds = gain * entry->seconds[side] / entry->share[side];
        if (entry->runner == NONE && seconds * left > 0 && fabs(seconds) > most) {
            mover = entry;
            most = fabs(seconds);
        }
    }
    if (mover == NULL) {
        return;
    }
    Readings readings = {0};
    EACH (commit, split->commits) {
        bool is_on_path = false;
        EACH (job, (*commit)->path) {
            is_on_path |= spans_leg(split->spans, (*commit)->arrival, job->fact) == mover->leg;
        }
        PUSH(split->spans->arena, readings,
             reading_by_version(split->spans, (*commit)->arrival, is_on_path));
    }
    Reason order = {.kind = REASON_PATH,
                    .of = mover->leg->of,
                    .level = {mover->share[EARLIER], mover->share[LATER]},
                    .shift = shift_find(&readings, left),
                    .wait_seconds = copysign(fmin(fabs(left), most), left)};
    if (!isnan(order.shift.since)) {
        PUSH(split->spans->arena, *parts, order);
    }
}

Reasons wait_reasons(Spans *spans, const Forecast *observed)
{
    const EventWait *headline = totals_headline(&observed->totals);
    WaitSplit split = {.spans = spans};
    EACH (commit, observed->commit_waits) {
        if (text_equal(commit->event, headline->event) &&
            side_of(spans->change, commit->created) != SIDE_COUNT) {
            PUSH(spans->arena, split.commits, commit);
        }
    }
    Reasons parts = {0};
    bool has_earlier = follow_paths(&split, EARLIER);
    if (!follow_paths(&split, LATER) || !has_earlier) {
        return parts;
    }
    spans->change->event = headline->event;
    EACH (entry, split.on_path) {
        (entry->runner == NONE ? add_leg : add_queue)(&split, entry);
    }
    const SpanTotals *sides = spans->change->sides;
    double rise = sides[LATER].wait_p50_seconds - sides[EARLIER].wait_p50_seconds;
    add_new_order(&split, &parts, settle_effects(&split, &parts, rise));
    return parts;
}
