/* Merges the reasons of legs and events into those that a reader wants: one a step, job or edit. */
#include "ciplan/recorded/spans.h"

#include <math.h>

/* The least size of a reason that is told: with a date, and without one, when it may be chance. */
static const double LEAST_DATED = 0.001;
static const double LEAST_UNDATED = 0.01;
/* Shares of the parts' sizes: those that must be dated for the whole to be, and that one step must
 * have to give an edit its name. */
static const double DATED_SHARE = 0.3;
static const double NAMING_SHARE = 0.75;

static double share_of(double part, double earlier, double later)
{
    return earlier + later > 0 ? 2 * fabs(part) / (earlier + later) : 0;
}

/* In dollars, and in minutes as far as they have no price. */
static double size_of(const SpanChange *change, const Reason *reason)
{
    const SpanTotals *a = &change->sides[EARLIER];
    const SpanTotals *b = &change->sides[LATER];
    return share_of(reason->wait_seconds, a->wait_p50_seconds, b->wait_p50_seconds) +
           fmax(share_of(reason->spend.cost_usd, a->spend.cost_usd, b->spend.cost_usd),
                share_of(reason->spend.unpriced_minutes, a->spend.billed_minutes,
                         b->spend.billed_minutes));
}

static bool is_edit_of_job(ReasonKind kind)
{
    return kind == REASON_ADDED || kind == REASON_REMOVED || kind == REASON_EDITED;
}

/* What one commit did to one job is one story, as when it made more shards and so shorter ones. */
static uint64_t story_key(const Reason *part)
{
    uint64_t job = hash_mix(hash_text(0, part->of.workflow), part->of.job_key);
    if (is_edit_of_job(part->kind)) {
        return hash_text(hash_mix(job, REASON_EDITED), part->shift.commit);
    }
    return hash_text(hash_text(hash_mix(job, part->kind), part->step), part->labels[LATER]);
}

LevelUnit reason_unit(const Reason *reason)
{
    switch (reason->kind) {
    case REASON_RUNS:
    case REASON_TRIGGERS:
    case REASON_RERUNS:
        return LEVEL_COUNT;
    case REASON_JOB_RUNS:
    case REASON_PATH:
    case REASON_CUT_SHORT:
        return LEVEL_SHARE;
    default:
        return LEVEL_SECONDS;
    }
}

static bool measures_the_same(const Reason *a, const Reason *b)
{
    return a->kind == b->kind && text_equal(a->step, b->step);
}

static void merge_levels(Reason *whole, const Reasons *parts)
{
    bool is_count = reason_unit(whole) == LEVEL_COUNT;
    double weight = 0;
    whole->level[EARLIER] = whole->level[LATER] = 0;
    EACH (part, *parts) {
        if (measures_the_same(part, whole)) {
            /* As the effect is the rise times a weight, this is that weight. */
            double times = is_count ? 1 : part->size / fmax(fabs(reason_rise(part)), 1e-9);
            whole->level[EARLIER] += part->level[EARLIER] * times;
            whole->level[LATER] += part->level[LATER] * times;
            weight += times;
        }
    }
    for (Side side = 0; side < SIDE_COUNT && !is_count; side++) {
        whole->level[side] /= weight;
    }
}

/* The largest part speaks for all, and the largest with a date gives that. */
static Reason merge_story(Arena *scratch, const Reasons *parts)
{
    const Reason *largest = parts->items;
    const Reason *dated = NULL;
    double all_size = 0;
    double dated_size = 0;
    EACH (part, *parts) {
        largest = part->size > largest->size ? part : largest;
        all_size += part->size;
        if (!isnan(part->shift.since)) {
            dated = dated == NULL || part->size > dated->size ? part : dated;
            dated_size += part->size;
        }
    }
    Reason whole = {.kind = largest->kind,
                    .of = largest->of,
                    .step = largest->step,
                    .labels = {largest->labels[EARLIER], largest->labels[LATER]},
                    .shift = dated != NULL && dated_size >= DATED_SHARE * all_size
                                 ? dated->shift
                                 : (Shift){.since = NAN}};
    double named_size = 0;
    Index legs = {0};
    EACH (part, *parts) {
        spend_add(&whole.spend, &part->spend, 1);
        whole.wait_seconds += part->wait_seconds;
        named_size += measures_the_same(part, largest) ? part->size : 0;
        /* Legs that only scatter are not counted among those that moved. */
        if (part->of.name != NULL && (isnan(whole.shift.since) || !isnan(part->shift.since))) {
            index_number(scratch, &legs, part->of.leg_key);
            whole.of = part->of;
        }
    }
    whole.legs = legs.count;
    merge_levels(&whole, parts);
    if (named_size < NAMING_SHARE * all_size) {
        whole.kind = REASON_EDITED;
        whole.step = NULL;
    }
    bool is_new_or_gone = whole.kind == REASON_ADDED || whole.kind == REASON_REMOVED;
    if (named_size < NAMING_SHARE * all_size || (is_new_or_gone && whole.step == NULL)) {
        whole.level[EARLIER] = whole.level[LATER] = NAN;
    }
    return whole;
}

static int largest_first(const void *left, const void *right)
{
    const Reason *a = left;
    const Reason *b = right;
    return a->size != b->size ? ORDER(b->size, a->size) : ORDER(story_key(a), story_key(b));
}

Reasons reasons_merge(Arena *arena, const SpanChange *change, const Reasons *parts, Reason whole)
{
    Arena *scratch = arena_create();
    VEC(Reasons) stories = {0};
    Index places = {0};
    EACH (each, *parts) {
        Reason part = *each;
        part.size = size_of(change, &part);
        if (part.size > 1e-12) {
            Reasons *story = KEYED_ROW(scratch, stories, places, story_key(&part));
            PUSH(scratch, *story, part);
        }
    }
    Reasons reasons = {0};
    EACH (story, stories) {
        Reason reason = merge_story(scratch, story);
        reason.size = size_of(change, &reason);
        bool is_certain = !isnan(reason.shift.since) || reason.kind == REASON_RUNS;
        if (reason.size >= (is_certain ? LEAST_DATED : LEAST_UNDATED)) {
            PUSH(arena, reasons, reason);
            spend_add(&whole.spend, &reason.spend, -1);
            whole.wait_seconds -= reason.wait_seconds;
        }
    }
    SORT(reasons, largest_first);
    whole.kind = REASON_REST;
    whole.shift.since = whole.level[EARLIER] = whole.level[LATER] = NAN;
    whole.size = size_of(change, &whole);
    if (whole.size + fabs(whole.spend.billed_minutes) > 1e-7) {
        PUSH(arena, reasons, whole);
    }
    arena_destroy(scratch);
    return reasons;
}
