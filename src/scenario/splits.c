/* Finds where an edit of a matrix cuts a job's work anew. A shard axis divides the work. One that
 * picks a platform or a version repeats it. One that only feeds a command may do either. */
#include "ciplan/lineage/legs.h"
#include "ciplan/lineage/steps.h"
#include "ciplan/scenario/legs.h"
#include "ciplan/workflow/mention.h"
#include "ciplan/workflow/shards.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const Plan *plan;
    const PlanLeg *planned;
    int id; /* of the recorded or the scenario's leg */
} Member;

/* One axis in one version of the job. */
typedef struct {
    VEC(Member) legs;
    const char *axis; /* NULL if this version lacks it */
    Strings values;
} Side;

static Strings values_of(Arena *arena, const Side *side, const char *axis)
{
    Strings values = {0};
    Map seen = {0};
    EACH (leg, side->legs) {
        const char *value = axes_value(&leg->planned->axes, axis);
        if (value != NULL && map_get(&seen, value) == NULL) {
            map_put(arena, &seen, value, value);
            PUSH(arena, values, value);
        }
    }
    return values;
}

static void side_choose(Arena *arena, Side *side, const char *axis)
{
    side->values = axis != NULL ? values_of(arena, side, axis) : (Strings){0};
    side->axis = side->values.count > 0 ? axis : NULL;
}

/* Its own, else that of the nearest caller that has one, with a slash for each level. */
static const char *shard_axis_of(const Assigner *assigner, const Member *leg, ShardAxis *axis)
{
    const SettingPairs *named = &assigner->facts->options.settings->shards;
    const char *slashes = "";
    for (const PlanJob *job = &leg->plan->jobs.items[leg->planned->job]; job->job != NULL;
         job = &leg->plan->jobs.items[leg->plan->legs.items[job->caller].job]) {
        if (shard_axis_find(job->job, setting_lookup(named, job->job->id), axis)) {
            return text_lower(assigner->arena,
                              arena_printf(assigner->arena, "%s%s", slashes, axis->name));
        }
        slashes = arena_printf(assigner->arena, "/%s", slashes);
    }
    return NULL;
}

/* Numbers alone are too little to go by where one side is a single job: `api: [1, 2]` repeats. */
static bool choose_shard_axis(const Assigner *assigner, Side *old, Side *now, Split *split)
{
    ShardAxis axes[2] = {0};
    const char *was = shard_axis_of(assigner, &old->legs.items[0], &axes[0]);
    const char *is = shard_axis_of(assigner, &now->legs.items[0], &axes[1]);
    const ShardAxis *axis = &axes[is != NULL];
    if (was == NULL && is == NULL) {
        return false;
    }
    side_choose(assigner->arena, old, was != NULL ? was : is);
    side_choose(assigner->arena, now, is != NULL ? is : was);
    bool is_plain = !axis->guessed || axis->fractional || name_sense(axis->name) != SENSE_NONE;
    size_t counts[2] = {old->values.count > 0 ? old->values.count : 1,
                        now->values.count > 0 ? now->values.count : 1};
    *split = (Split){.axis = axis->name, .is_shard_axis = true, .axis_is_guessed = axis->guessed};
    return counts[0] != counts[1] &&
           ((was != NULL && is != NULL) || (is_plain && counts[was != NULL] == 1));
}

static bool looks_like_versions(const Strings *values)
{
    size_t count = 0;
    EACH (value, *values) {
        const char *text = *value + (**value == 'v');
        count += isdigit((unsigned char)*text) || (strlen(text) >= strlen("1234567") &&
                                                   text[strspn(text, "0123456789abcdef")] == '\0');
    }
    return 2 * count > values->count;
}

static Strings values_only_in(Arena *arena, const Strings *values, const Strings *others)
{
    Strings own = {0};
    EACH (value, *values) {
        if (!strings_contain(others, *value) || value_is_catch_all(*value)) {
            PUSH(arena, own, *value);
        }
    }
    return own;
}

static bool has_catch_all(const Strings *values)
{
    bool has = false;
    EACH (value, *values) {
        has |= value_is_catch_all(*value);
    }
    return has;
}

/* The one axis whose values changed; NULL if none or several did. */
static const char *changed_axis(Arena *arena, const Side *old, const Side *now)
{
    const char *changed = NULL;
    const Side *sides[] = {old, now};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        EACH (axis, sides[i]->legs.items[0].planned->axes) {
            Strings was = values_of(arena, old, axis->name);
            Strings is = values_of(arena, now, axis->name);
            strings_sort(&was);
            strings_sort(&is);
            if (text_equal(strings_join(arena, &was, "\n"), strings_join(arena, &is, "\n"))) {
                continue;
            }
            if (changed != NULL && !text_equal(changed, axis->name)) {
                return NULL;
            }
            changed = axis->name;
        }
    }
    return changed;
}

/* Leaves each side only the values among which work moves. A value that is merely added is more
 * work, and one that is merely dropped is less, unless another takes whatever is left. */
static bool choose_other_axis(const Assigner *assigner, Side *old, Side *now, Split *split)
{
    Arena *arena = assigner->arena;
    const char *axis = changed_axis(arena, old, now);
    side_choose(arena, old, axis);
    side_choose(arena, now, axis);
    if (axis == NULL || looks_like_versions(&old->values) || looks_like_versions(&now->values)) {
        return false;
    }
    bool on_both = old->axis != NULL && now->axis != NULL;
    bool names_parts = has_catch_all(&old->values) || has_catch_all(&now->values) ||
                       name_sense(axis) != SENSE_NONE || strstr(axis, "suite") != NULL ||
                       strstr(axis, "test") != NULL;
    Strings gone = values_only_in(arena, &old->values, &now->values);
    now->values = values_only_in(arena, &now->values, &old->values);
    old->values = gone;
    *split = (Split){.axis = axis + strspn(axis, "/"), .likely_repeats = !on_both && !names_parts};
    return on_both ? gone.count > 0 && now->values.count > 0 && gone.count != now->values.count
                   : gone.count + now->values.count > 1;
}

static uint64_t other_axes_key(const Member *leg, const char *axis)
{
    uint64_t key = 0;
    EACH (other, leg->planned->axes) {
        key += text_equal(other->name, axis) ? 0 : hash_text(0, other->value);
    }
    return key;
}

static bool env_differs(Arena *arena, const Member *leg, const LegStep *one, const LegStep *other)
{
    EACH (variable, job_traits(leg->plan->jobs.items[leg->planned->job].job)->env) {
        if (!text_equal(leg_step_fill_in(arena, one, variable->value),
                        leg_step_fill_in(arena, other, variable->value))) {
            return true;
        }
    }
    return false;
}

/* The steps that differ between two legs which only the axis sets apart. NULL if it feeds no
 * command, or picks a platform or a tool too. */
static bool *steps_fed(Arena *arena, const Side *side, bool is_shard_axis, LegSteps *steps)
{
    const Member *one = &side->legs.items[0];
    const Member *other = NULL;
    EACH (leg, side->legs) {
        bool is_twin = other_axes_key(leg, side->axis) == other_axes_key(one, side->axis);
        other = other == NULL && leg != one && is_twin ? leg : other;
    }
    if (other == NULL) {
        return NULL;
    }
    *steps = plan_leg_steps(arena, one->plan, one->planned);
    LegSteps others = plan_leg_steps(arena, other->plan, other->planned);
    bool *is_fed = NEW_ARRAY(arena, bool, steps->count);
    bool repeats = !text_equal(one->planned->labels, other->planned->labels);
    bool feeds = false;
    size_t last_work = steps->count;
    for (size_t i = 0; i < steps->count && i < others.count; i++) {
        StepKind kind = steps->items[i].written->kind;
        bool differs = steps->items[i].work != others.items[i].work;
        is_fed[i] = differs && kind == STEP_WORK;
        feeds |= is_fed[i];
        repeats |= differs && (kind == STEP_TOOL || kind == STEP_CHECKOUT);
        last_work = steps->items[i].script != NULL ? i : last_work;
    }
    /* A tool may read the job's env without any step naming it: then the last script is the one. */
    if (!feeds && last_work < steps->count &&
        (env_differs(arena, one, &steps->items[0], &others.items[0]) ||
         (is_shard_axis && side->axis[0] != '/'))) {
        feeds = is_fed[last_work] = true;
    }
    return feeds && (is_shard_axis || !repeats) ? is_fed : NULL;
}

/* By the old steps. Where the old side has no two legs to compare, the new one shows them. */
static const bool *find_work_steps(Assigner *assigner, const Side *old, const Side *now,
                                   bool is_shard_axis)
{
    Arena *arena = assigner->arena;
    LegSteps steps = {0};
    const bool *is_fed = old->axis != NULL ? steps_fed(arena, old, is_shard_axis, &steps) : NULL;
    if (is_fed != NULL || now->axis == NULL ||
        (is_fed = steps_fed(arena, now, is_shard_axis, &steps)) == NULL) {
        return is_fed;
    }
    const LegSteps *before = facts_leg_steps(assigner->facts, old->legs.items[0].id);
    StepPairs pairs = steps_pair_same(arena, before, &steps);
    steps_pair_alike(arena, &pairs);
    bool *was_fed = NEW_ARRAY(arena, bool, before->count);
    bool is_rewritten = false;
    for (size_t i = 0; i < steps.count; i++) {
        if (is_fed[i] && pairs.former[i] != NONE) {
            was_fed[pairs.former[i]] = true;
        }
        is_rewritten |= is_fed[i] && pairs.former[i] == NONE;
    }
    for (size_t i = 0; is_rewritten && i < before->count; i++) {
        was_fed[i] |= !pairs.taken[i] && before->items[i].written->kind == STEP_WORK;
    }
    return was_fed;
}

static int place_of(const Side *side, const Member *leg)
{
    const char *value = side->axis != NULL ? axes_value(&leg->planned->axes, side->axis) : NULL;
    for (size_t i = 0; i < side->values.count; i++) {
        if (text_equal(side->values.items[i], value)) {
            return (int)i;
        }
    }
    return side->axis == NULL ? 0 : NONE;
}

/* The old legs that agree with this one on the most other axes. NULL if some are missing. */
static const Split *split_for(Assigner *assigner, const Side *old, const Member *leg, Split split)
{
    Arena *arena = assigner->arena;
    const Member *likest = old->legs.items;
    size_t most = 0;
    EACH (was, old->legs) {
        size_t score = 0;
        EACH (axis, was->planned->axes) {
            score += !text_equal(axis->name, old->axis) &&
                     text_equal(axis->value, axes_value(&leg->planned->axes, axis->name));
        }
        likest = score > most ? was : likest;
        most = score > most ? score : most;
    }
    size_t count = old->axis != NULL ? old->values.count : 1;
    split.legs = (Indexes){NEW_ARRAY(arena, int, count), count, count};
    split.times = NEW_ARRAY(arena, const StepTimes *, count);
    EACH (was, old->legs) {
        int at = place_of(old, was);
        if (at != NONE && other_axes_key(was, old->axis) == other_axes_key(likest, old->axis)) {
            split.legs.items[at] = was->id;
            split.times[at] = facts_step_times(assigner->facts, was->id);
        }
    }
    double setup = 0;
    double shown = 0;
    for (size_t i = 0; i < count; i++) {
        const StepTimes *times = split.times[i];
        if (times == NULL) {
            return NULL;
        }
        double work = 0;
        for (size_t step = 0; step < times->steps.count; step++) {
            work += split.is_work_step[step] ? times->summaries[step].mean_seconds : 0;
        }
        setup += times->is_timed && work > 0 ? times->mean_seconds - work : 0;
        shown += times->is_timed && work > 0;
    }
    split.setup_seconds = shown > 0 ? (float)(setup / shown) : NAN;
    return arena_copy(arena, &split, 1, sizeof split);
}

static void give_splits(Assigner *assigner, const Side *old, const Side *now, Split split)
{
    Index groups = {0};
    const Split **splits = NEW_ARRAY(assigner->arena, const Split *, now->legs.count);
    size_t split_count = 0;
    EACH (member, now->legs) {
        ScenarioLeg *leg = &assigner->scenario->legs.items[member->id];
        size_t at =
            (size_t)index_number(assigner->arena, &groups, other_axes_key(member, now->axis));
        if (at == split_count) {
            splits[split_count++] = split_for(assigner, old, member, split);
        }
        leg->split_index = place_of(now, member);
        if (leg->leg_id != NONE || leg->split_index == NONE || splits[at] == NULL) {
            continue;
        }
        uint64_t key = leg->key;
        leg_take(assigner, leg, splits[at]->legs.items[0]);
        EACH (id, splits[at]->legs) {
            assigner->is_kept[assigner->facts->legs.items[*id].stable_id] = true;
        }
        leg->leg_id = NONE;
        leg->key = key;
        leg->adapted = true;
        leg->split = splits[at];
        if (!split.is_shard_axis) {
            scenario_note_guess(assigner->scenario, leg->job, GUESS_AXIS);
        }
    }
}

void splits_find(Assigner *assigner, ScenarioJob *job)
{
    Side old = {0};
    Side now = {0};
    EACH (id, *assigner_shape(assigner, job->job_id)) {
        const RecordedLeg *leg = &assigner->facts->legs.items[*id];
        if (!leg->planned->is_call && !leg->plan->jobs.items[leg->planned->job].elastic) {
            PUSH(assigner->arena, old.legs, (Member){leg->plan, leg->planned, *id});
        }
    }
    bool is_folded = false;
    EACH (index, job->legs) {
        const ScenarioLeg *leg = &assigner->scenario->legs.items[*index];
        is_folded |= leg->leg_id != NONE && !assigner->is_settled[*index];
        if (!leg->planned->is_call && !leg->is_pattern) {
            PUSH(assigner->arena, now.legs, (Member){leg->plan, leg->planned, *index});
        }
    }
    Split split;
    if (is_folded || old.legs.count == 0 || now.legs.count == 0 ||
        !(choose_shard_axis(assigner, &old, &now, &split) ||
          choose_other_axis(assigner, &old, &now, &split))) {
        return;
    }
    split.count = now.axis != NULL ? (int)now.values.count : 1;
    split.key = key_hash(job->planned->path);
    split.is_work_step = find_work_steps(assigner, &old, &now, split.is_shard_axis);
    if (split.is_work_step != NULL) {
        give_splits(assigner, &old, &now, split);
    }
}
