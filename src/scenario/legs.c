/* Gives each leg the recorded recorded leg whose facts it takes, or an estimate. */
#include "ciplan/explain/estimate.h"
#include "ciplan/explain/runners.h"
#include "ciplan/scenario/scenario.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    Scenario *scenario;
    const Facts *facts;
    bool *kept;                  /* by recorded leg: a leg still has its key */
    const AxisEffects **effects; /* by job */
} Assigner;

static const Indexes *kin_of(const Assigner *assigner, const ScenarioLeg *scenario_leg)
{
    static const Indexes NO_TASKS = {0};
    int recorded_job = assigner->scenario->jobs.items[scenario_leg->job].job_id;
    return recorded_job != NONE ? &assigner->facts->jobs.items[recorded_job].legs : &NO_TASKS;
}

static bool is_other_label(const Assigner *assigner, const ScenarioLeg *scenario_leg,
                           const RecordedLeg *recorded_leg)
{
    const Runner *runners = assigner->scenario->runners.list.items;
    bool other = scenario_leg->runner != UNKNOWN_RUNNER && recorded_leg->runners.count > 0;
    EACH (runner, recorded_leg->runners) {
        other = other && !runners_agree(&runners[scenario_leg->runner], &runners[*runner]);
    }
    return other;
}

/* The same leg under another label has one other axis value, and is gone from the matrix. */
static bool was_relabelled(const Assigner *assigner, const ScenarioLeg *scenario_leg, int leg_id)
{
    const RecordedLeg *recorded_leg = &assigner->facts->legs.items[leg_id];
    const Axes *axes = &scenario_leg->planned->axes;
    const Runner *runners = assigner->scenario->runners.list.items;
    return !assigner->kept[leg_id] && recorded_leg->planned->axes.count == axes->count &&
           axes_shared(axes, &recorded_leg->planned->axes) + 1 == axes->count &&
           is_other_label(assigner, scenario_leg, recorded_leg) &&
           recorded_leg->planned_runner != UNKNOWN_RUNNER &&
           !runners_agree(&runners[scenario_leg->runner], &runners[recorded_leg->planned_runner]);
}

static int find_recorded(Assigner *assigner, ScenarioLeg *scenario_leg)
{
    const Facts *facts = assigner->facts;
    const Axes *axes = &scenario_leg->planned->axes;
    EACH (index, *kin_of(assigner, scenario_leg)) {
        const RecordedLeg *recorded_leg = &facts->legs.items[*index];
        if (recorded_leg->name == recorded_leg->planned->name &&
            recorded_leg->planned->is_call == scenario_leg->planned->is_call &&
            recorded_leg->planned->axes.count == axes->count &&
            axes_shared(axes, &recorded_leg->planned->axes) == axes->count) {
            return *index;
        }
    }
    int named = index_get(&facts->legs_by_key,
                          name_key(scenario_leg->workflow_id, scenario_leg->planned->name));
    if (named != NONE && !assigner->kept[named] && !scenario_leg->planned->is_call) {
        return named;
    }
    EACH (index, *kin_of(assigner, scenario_leg)) {
        if (was_relabelled(assigner, scenario_leg, *index)) {
            scenario_leg->adapted = true;
            assigner->kept[*index] = true;
            return *index;
        }
    }
    return NONE;
}

static int nearest_kin(const Assigner *assigner, const ScenarioLeg *scenario_leg)
{
    int nearest = NONE;
    size_t most = 0;
    EACH (index, *kin_of(assigner, scenario_leg)) {
        size_t shared = axes_shared(&scenario_leg->planned->axes,
                                    &assigner->facts->legs.items[*index].planned->axes);
        if (nearest == NONE || shared > most) {
            nearest = *index;
            most = shared;
        }
    }
    return nearest;
}

static void estimate_unseen(Assigner *assigner, ScenarioLeg *scenario_leg)
{
    const ScenarioJob *scenario_job = &assigner->scenario->jobs.items[scenario_leg->job];
    if (scenario_job->job_id != NONE && assigner->effects[scenario_job->job_id] == NULL) {
        assigner->effects[scenario_job->job_id] =
            effects_fit(assigner->scenario->arena, assigner->facts, scenario_job->job_id);
    }
    scenario_leg->estimate = estimate_leg(
        assigner->facts,
        scenario_job->job_id != NONE ? assigner->effects[scenario_job->job_id] : NULL,
        scenario_job->workflow->path, scenario_leg->planned->name, &scenario_leg->planned->axes);
    int guide = scenario_leg->estimate.leg_id != NONE ? scenario_leg->estimate.leg_id
                                                      : nearest_kin(assigner, scenario_leg);
    if (guide != NONE) {
        const RecordedLeg *recorded_leg = &assigner->facts->legs.items[guide];
        scenario_leg->instance = recorded_leg->instance;
        if (scenario_leg->runner == UNKNOWN_RUNNER && recorded_leg->runners.count > 0) {
            scenario_leg->runner = recorded_leg->runners.items[recorded_leg->runners.count - 1];
        }
    }
}

static void take_recorded(Assigner *assigner, ScenarioLeg *scenario_leg, int index)
{
    const RecordedLeg *recorded_leg = &assigner->facts->legs.items[index];
    const ScenarioJob *scenario_job = &assigner->scenario->jobs.items[scenario_leg->job];
    scenario_leg->leg_id = index;
    scenario_leg->instance = recorded_leg->instance;
    scenario_leg->key = recorded_leg->key;
    scenario_leg->estimate = recorded_leg->estimate;
    int latest = recorded_leg->runners.count > 0
                     ? recorded_leg->runners.items[recorded_leg->runners.count - 1]
                     : UNKNOWN_RUNNER;
    scenario_leg->old_runner = is_other_label(assigner, scenario_leg, recorded_leg) ? latest : NONE;
    scenario_leg->runner = scenario_leg->runner != UNKNOWN_RUNNER ? scenario_leg->runner : latest;
    if (scenario_job->removed_steps != NULL) {
        scenario_leg->removed_seconds = fmaxf(
            steps_mean_seconds(assigner->facts, index, scenario_job->removed_steps, &(float){0}),
            0);
    }
}

static int shard_index(const Axes *axes, const ShardAxis *axis)
{
    if (axis->count == 1) {
        return 0;
    }
    const char *value = axes_value(axes, axis->name);
    long index = value != NULL ? strtol(value, NULL, 10) - axis->first : NONE;
    return index >= 0 && index < axis->count ? (int)index : NONE;
}

/* The old shards are those that agree with this one on the most other axes. */
static Indexes old_shards(const Assigner *assigner, const ScenarioLeg *scenario_leg,
                          const ScenarioJob *scenario_job)
{
    Arena *arena = assigner->scenario->arena;
    Indexes leg_ids = {.count = (size_t)scenario_job->old_axis.count};
    leg_ids.items = NEW_ARRAY(arena, int, leg_ids.count);
    size_t *scores = NEW_ARRAY(arena, size_t, leg_ids.count);
    const char *own_value = axes_value(&scenario_leg->planned->axes, scenario_job->old_axis.name);
    EACH (index, *kin_of(assigner, scenario_leg)) {
        const Axes *axes = &assigner->facts->legs.items[*index].planned->axes;
        int at = shard_index(axes, &scenario_job->old_axis);
        size_t score =
            1 + axes_shared(&scenario_leg->planned->axes, axes) -
            (at != NONE && text_equal(own_value, axes_value(axes, scenario_job->old_axis.name)));
        if (at != NONE && score > scores[at]) {
            scores[at] = score;
            leg_ids.items[at] = *index;
        }
    }
    for (size_t i = 0; i < leg_ids.count; i++) {
        if (scores[i] == 0) {
            return (Indexes){0};
        }
    }
    return leg_ids;
}

static bool reshard_leg(Assigner *assigner, ScenarioLeg *scenario_leg)
{
    const ScenarioJob *scenario_job = &assigner->scenario->jobs.items[scenario_leg->job];
    Reshard reshard = {.index = scenario_job->resharded
                                    ? shard_index(&scenario_leg->planned->axes, &scenario_job->axis)
                                    : NONE};
    if (reshard.index == NONE || scenario_leg->planned->is_call) {
        return false;
    }
    reshard.legs = old_shards(assigner, scenario_leg, scenario_job);
    if (reshard.legs.count == 0) {
        return false;
    }
    double setup = 0;
    double shown = 0;
    EACH (recorded_leg, reshard.legs) {
        float whole = 0;
        float work =
            steps_mean_seconds(assigner->facts, *recorded_leg, scenario_job->work_steps, &whole);
        setup += isnan(work) ? 0 : whole - work;
        shown += !isnan(work);
    }
    reshard.setup_seconds = shown > 0 ? (float)(setup / shown) : NAN;
    uint64_t key = scenario_leg->key;
    take_recorded(assigner, scenario_leg, reshard.legs.items[0]);
    scenario_leg->leg_id = NONE;
    scenario_leg->key = key;
    scenario_leg->adapted = true;
    scenario_leg->reshard = arena_copy(assigner->scenario->arena, &reshard, 1, sizeof reshard);
    return true;
}

static void assign(Assigner *assigner, ScenarioLeg *scenario_leg)
{
    if (reshard_leg(assigner, scenario_leg)) {
        return;
    }
    int recorded_leg =
        scenario_leg->leg_id != NONE ? scenario_leg->leg_id : find_recorded(assigner, scenario_leg);
    if (recorded_leg != NONE) {
        take_recorded(assigner, scenario_leg, recorded_leg);
    } else {
        estimate_unseen(assigner, scenario_leg);
    }
}

/* Each name that the history shows for an elastic job is a leg of its own. */
static void add_seen_legs(Assigner *assigner, size_t pattern_index)
{
    Scenario *scenario = assigner->scenario;
    ScenarioLeg pattern = scenario->legs.items[pattern_index];
    const RecordedLeg *leg_ids = assigner->facts->legs.items;
    bool was_elastic =
        pattern.instance != NONE && assigner->facts->instances.items[pattern.instance].elastic;
    EACH (index, *kin_of(assigner, &pattern)) {
        const RecordedLeg *recorded_leg = &leg_ids[*index];
        bool fits =
            !was_elastic ||
            (recorded_leg->name != recorded_leg->planned->name &&
             (pattern.leg_id == NONE || recorded_leg->planned == leg_ids[pattern.leg_id].planned));
        if (recorded_leg->instance == pattern.instance && fits &&
            scenario->leg_of_recorded[*index] == NONE) {
            ScenarioLeg leg = pattern;
            leg.name = recorded_leg->name;
            leg.is_pattern = false;
            leg.runner = runners_add(scenario->arena, &scenario->runners,
                                     assigner->facts->options.settings, pattern.planned->labels);
            take_recorded(assigner, &leg, *index);
            scenario->leg_of_recorded[*index] = (int)scenario->legs.count;
            PUSH(scenario->arena, scenario->legs, leg);
        }
    }
}

static void finish_links(const Scenario *scenario, PlanLinks *links)
{
    const Plan *plan = links->plan;
    links->most_works = (int)plan->legs.count;
    for (size_t i = 1; i < plan->jobs.count; i++) {
        const PlanJob *job = &plan->jobs.items[i];
        int *recorded = &links->jobs[i].instance;
        for (int leg = 0; leg < job->leg_count && *recorded == NONE; leg++) {
            *recorded = scenario->legs.items[links->legs[job->first_leg + leg]].instance;
        }
        if (job->elastic && *recorded != NONE) {
            links->most_works += scenario->facts->instances.items[*recorded].most_legs;
        }
    }
}

void legs_assign(Scenario *scenario)
{
    const Facts *facts = scenario->facts;
    Arena *arena = scenario->arena;
    Assigner assigner = {scenario, facts, NEW_ARRAY(arena, bool, facts->legs.count),
                         NEW_ARRAY(arena, const AxisEffects *, facts->jobs.count)};
    EACH (scenario_leg, scenario->legs) {
        scenario_leg->leg_id =
            index_get(&facts->legs_by_key,
                      key_in_workflow(scenario_leg->workflow_id, scenario_leg->planned->key));
        if (scenario_leg->leg_id != NONE) {
            assigner.kept[scenario_leg->leg_id] = true;
        }
    }
    EACH (scenario_leg, scenario->legs) {
        assign(&assigner, scenario_leg);
    }
    scenario->leg_of_recorded = NEW_ARRAY(arena, int, facts->legs.count);
    for (size_t i = 0; i < facts->legs.count; i++) {
        scenario->leg_of_recorded[i] = NONE;
    }
    for (size_t i = 0, count = scenario->legs.count; i < count; i++) {
        if (scenario->legs.items[i].is_pattern) {
            add_seen_legs(&assigner, i);
        }
    }
    EACH (links, scenario->links) {
        finish_links(scenario, *links);
    }
}
