/* Joins the steps of records to the steps of the files, by the names that GitHub gives them. */
#include "ciplan/explain/steps.h"

#include <math.h>
#include <string.h>

typedef struct StepCache {
    const LegSteps **steps; /* by leg */
    const StepTimes **times;
    bool has_places;
    Index by_work;
    VEC(StepPlaces) places;
} StepCache;

StepCache *step_cache_create(Arena *arena, size_t legs)
{
    StepCache cache = {.steps = NEW_ARRAY(arena, const LegSteps *, legs),
                       .times = NEW_ARRAY(arena, const StepTimes *, legs)};
    return arena_copy(arena, &cache, 1, sizeof cache);
}

const LegSteps *facts_leg_steps(const Facts *facts, int leg_id)
{
    const RecordedLeg *leg = &facts->legs.items[leg_id];
    const LegSteps **known = &facts->step_cache->steps[leg_id];
    if (*known == NULL) {
        LegSteps steps = leg->planned != NULL
                             ? plan_leg_steps(facts->arena, leg->plan, leg->planned)
                             : (LegSteps){0};
        *known = arena_copy(facts->arena, &steps, 1, sizeof steps);
    }
    return *known;
}

double steps_length(const LegSteps *steps, const float *seconds)
{
    double now = 0;
    double last_end = 0;
    double group_end = 0;
    double ends[steps->count + 1];
    for (size_t i = 0; i < steps->count; i++) {
        const Step *step = leg_step_outermost(&steps->items[i])->written;
        const Step *previous = i > 0 ? leg_step_outermost(&steps->items[i - 1])->written : NULL;
        if (previous != NULL && previous->parallel_group != step->parallel_group) {
            now = fmax(now, group_end);
        }
        for (size_t k = 0; step->awaits.count > 0 && k < i; k++) {
            const char *id = leg_step_outermost(&steps->items[k])->written->id;
            if (strings_contain(&step->awaits, "*") || strings_contain(&step->awaits, id)) {
                now = fmax(now, ends[k]);
            }
        }
        /* The steps of one composite action follow each other, wherever it stands. */
        ends[i] = (previous == step ? ends[i - 1] : now) + (seconds[i] > 0 ? seconds[i] : 0);
        last_end = fmax(last_end, ends[i]);
        group_end = step->parallel_group > 0 ? fmax(group_end, ends[i]) : 0;
        now = step->in_background || step->parallel_group > 0 ? now : ends[i];
    }
    return last_end;
}

/* Where nothing shows it, work takes ten times as long as what only makes it possible. */
static float usual_weight(Arena *scratch, const LegStep *step)
{
    const float of_plumbing = 0.1F;
    if (step->written->kind == STEP_WAIT || leg_step_runs(scratch, step, NULL) == TRUTH_FALSE) {
        return 0;
    }
    return step->written->kind == STEP_WORK ? 1 : of_plumbing;
}

typedef struct {
    const Facts *facts;
    Arena *scratch;
    StepTimes *times;
    float *weights;
    Index known; /* by version and sequence of names */
    VEC(const int *) joins;
} StepJoiner;

const int *record_steps_join(Arena *scratch, const History *history, const LegSteps *steps,
                             const JobRecord *record)
{
    const char **patterns = NEW_ARRAY(scratch, const char *, steps->count);
    bool *is_taken = NEW_ARRAY(scratch, bool, steps->count);
    for (size_t i = 0; i < steps->count; i++) {
        const LegStep *outer = leg_step_outermost(&steps->items[i]);
        if (i == 0 || outer != leg_step_outermost(&steps->items[i - 1])) {
            patterns[i] = leg_step_recorded_name(scratch, outer);
        }
    }
    int *join = NEW_ARRAY(scratch, int, record->step_count);
    for (size_t r = 0, next = 0; r < record->step_count; r++) {
        const char *name = history->step_names.items[record->steps[r].name];
        bool is_post = text_starts_with(name, "Post ");
        join[r] = NONE;
        for (size_t k = 0; k < steps->count && join[r] == NONE; k++) {
            size_t i = (next + k) % steps->count;
            if (patterns[i] != NULL && !is_taken[i] && !text_equal(name, "Set up job") &&
                text_matches(patterns[i], name, UNKNOWN_PART)) {
                join[r] = (int)i;
                is_taken[i] = true;
                next = i + 1;
            }
        }
        for (size_t i = 0; is_post && i < steps->count && join[r] == NONE; i++) {
            if (is_taken[i] && text_matches(patterns[i], name + strlen("Post "), UNKNOWN_PART)) {
                join[r] = (int)i;
            }
        }
    }
    return join;
}

/* The same work has the same steps in the same order, but may have had other names. */
static const int *join_of(StepJoiner *joiner, const Arrival *arrival, const JobRecord *record)
{
    uint64_t key = (uintptr_t)arrival->version;
    for (size_t r = 0; r < record->step_count; r++) {
        key = hash_mix(key, record->steps[r].name);
    }
    size_t at = (size_t)index_number(joiner->scratch, &joiner->known, key);
    if (at == joiner->joins.count) {
        const RecordedLeg *leg = &joiner->facts->legs.items[joiner->times->leg_id];
        LegSteps steps = joiner->times->steps;
        const PlanNumbers *numbers = arrival->numbers;
        for (size_t i = 1; arrival->version != leg->version && i < numbers->plan->legs.count; i++) {
            if (numbers->legs[i] == joiner->times->leg_id) {
                LegSteps then =
                    plan_leg_steps(joiner->scratch, numbers->plan, &numbers->plan->legs.items[i]);
                steps = then.count == steps.count ? then : steps;
            }
        }
        PUSH(joiner->scratch, joiner->joins,
             record_steps_join(joiner->scratch, joiner->facts->history, &steps, record));
    }
    return joiner->joins.items[at];
}

/* The record shows a composite action as one step, whose time its steps share. */
static void share_out(const StepJoiner *joiner, size_t first, float seconds, StepRow *row)
{
    const LegSteps *steps = &joiner->times->steps;
    const LegStep *outer = leg_step_outermost(&steps->items[first]);
    size_t end = first;
    float sum = 0;
    for (; end < steps->count && leg_step_outermost(&steps->items[end]) == outer; end++) {
        sum += joiner->weights[end];
    }
    for (size_t i = first; i < end; i++) {
        float share = sum > 0 ? joiner->weights[i] / sum : 1 / (float)(end - first);
        row->seconds[i] = fmaxf(row->seconds[i], 0) + seconds * share;
    }
}

static void add_row(StepJoiner *joiner, const Arrival *arrival, const Fact *fact)
{
    Arena *arena = joiner->facts->arena;
    StepTimes *times = joiner->times;
    const JobRecord *record = fact->record;
    const int *join = join_of(joiner, arrival, record);
    StepRow row = {fact, NEW_ARRAY(arena, float, times->steps.count), NONE};
    for (size_t i = 0; i < times->steps.count; i++) {
        row.seconds[i] = NAN;
    }
    float joined = 0;
    float stray = 0;
    for (size_t r = 0; r < record->step_count; r++) {
        const StepRecord *step = &record->steps[r];
        bool ended = step->conclusion != CONCLUSION_SKIPPED &&
                     step->conclusion != CONCLUSION_CANCELLED && step->seconds >= 0;
        *(join[r] != NONE ? &joined : &stray) += ended ? step->seconds : 0;
        if (ended && join[r] != NONE) {
            share_out(joiner, (size_t)join[r], step->seconds, &row);
        }
        if (step->conclusion == CONCLUSION_FAILURE && fact->state == FACT_FAILED &&
            row.failed_step == NONE) {
            row.failed_step = join[r];
        }
    }
    /* A record whose time is mostly under other names ran other steps. */
    enum { OVERHEAD_SECONDS = 120 };
    if (joined > 0 && stray <= fmaxf(joined, OVERHEAD_SECONDS)) {
        index_put(arena, &times->row_by_fact, (uintptr_t)fact, (int)times->rows.count);
        PUSH(arena, times->rows, row);
    }
}

static void summarise(const StepJoiner *joiner)
{
    StepTimes *times = joiner->times;
    float passes = 0;
    float whole = 0;
    float weights = 0;
    EACH (row, times->rows) {
        passes += (float)(row->fact->state == FACT_PASSED);
        whole += row->fact->state == FACT_PASSED ? row->fact->seconds : 0;
    }
    times->is_timed = passes > 0;
    times->mean_seconds = passes > 0 ? whole / passes : times->mean_seconds;
    for (size_t i = 0; i < times->steps.count; i++) {
        weights += joiner->weights[i];
    }
    for (size_t i = 0; i < times->steps.count; i++) {
        StepSummary *summary = &times->summaries[i];
        float sum = 0;
        float count = 0;
        EACH (row, times->rows) {
            if (!isnan(row->seconds[i])) {
                PUSH(joiner->facts->arena, summary->rows, (int)(row - times->rows.items));
                sum += row->fact->state == FACT_PASSED ? row->seconds[i] : 0;
                count += (float)(row->fact->state == FACT_PASSED);
            }
        }
        float guess = times->mean_seconds * joiner->weights[i] / fmaxf(weights, 1);
        summary->mean_seconds = times->is_timed ? sum / passes : guess;
        summary->active_seconds = times->is_timed ? sum / fmaxf(count, 1) : guess;
    }
}

const StepTimes *facts_step_times(const Facts *facts, int leg_id)
{
    if (facts->step_cache->times[leg_id] != NULL) {
        return facts->step_cache->times[leg_id];
    }
    const RecordedLeg *leg = &facts->legs.items[leg_id];
    StepTimes *times = NEW(facts->arena, StepTimes);
    *times = (StepTimes){.leg_id = leg_id,
                         .steps = *facts_leg_steps(facts, leg_id),
                         .mean_seconds = leg->estimate.seconds};
    times->summaries = NEW_ARRAY(facts->arena, StepSummary, times->steps.count);
    StepJoiner joiner = {.facts = facts, .scratch = arena_create(), .times = times};
    joiner.weights = NEW_ARRAY(joiner.scratch, float, times->steps.count);
    for (size_t i = 0; i < times->steps.count; i++) {
        joiner.weights[i] = usual_weight(joiner.scratch, &times->steps.items[i]);
    }
    for (size_t i = 0; i < leg->with_steps.count && times->steps.count > 0; i++) {
        const Arrival *arrival = &facts->arrivals.items[leg->with_steps.items[i]];
        add_row(&joiner, arrival, span_fact(arrival_facts(arrival, leg->instance), leg_id));
    }
    summarise(&joiner);
    arena_destroy(joiner.scratch);
    return facts->step_cache->times[leg_id] = times;
}

const StepRow *step_times_row(const StepTimes *times, const Fact *fact)
{
    int at = fact != NULL ? index_get(&times->row_by_fact, (uintptr_t)fact) : NONE;
    return at != NONE ? &times->rows.items[at] : NULL;
}

const StepPlaces *facts_find_work(const Facts *facts, uint64_t work)
{
    StepCache *cache = facts->step_cache;
    for (int id = 0; !cache->has_places && id < (int)facts->legs.count; id++) {
        const LegSteps *steps =
            facts->legs.items[id].passes.count > 0 ? facts_leg_steps(facts, id) : &(LegSteps){0};
        for (size_t i = 0; i < steps->count; i++) {
            size_t at = (size_t)index_number(facts->arena, &cache->by_work, steps->items[i].work);
            if (at == cache->places.count) {
                PUSH(facts->arena, cache->places, (StepPlaces){0});
            }
            PUSH(facts->arena, cache->places.items[at], (StepPlace){id, (int)i});
        }
    }
    cache->has_places = true;
    int at = index_get(&cache->by_work, work);
    return at != NONE ? &cache->places.items[at] : NULL;
}
