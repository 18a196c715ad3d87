/* Gives each leg the recorded task whose facts it takes, or an estimate. */
#include "ciplan/model/estimate.h"
#include "ciplan/model/runners.h"
#include "ciplan/model/scenario.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    Scenario *scenario;
    const Facts *facts;
    bool *kept;                  /* by task: a leg still has its key */
    const AxisEffects **effects; /* by family */
} Assigner;

static const Indexes *kin_of(const Assigner *assigner, const Role *role)
{
    static const Indexes NO_TASKS = {0};
    int family = assigner->scenario->parts.items[role->part].family;
    return family != NONE ? &assigner->facts->families.items[family].tasks : &NO_TASKS;
}

static bool is_other_label(const Assigner *assigner, const Role *role, const Task *task)
{
    const Runner *runners = assigner->scenario->runners.list.items;
    bool other = role->runner != UNKNOWN_RUNNER && task->runners.count > 0;
    EACH (runner, task->runners) {
        other = other && !runners_agree(&runners[role->runner], &runners[*runner]);
    }
    return other;
}

/* The same leg under another label has one other axis value, and is gone from the matrix. */
static bool was_relabelled(const Assigner *assigner, const Role *role, int task_index)
{
    const Task *task = &assigner->facts->tasks.items[task_index];
    const Axes *axes = &role->leg->axes;
    const Runner *runners = assigner->scenario->runners.list.items;
    return !assigner->kept[task_index] && task->leg->axes.count == axes->count &&
           axes_shared(axes, &task->leg->axes) + 1 == axes->count &&
           is_other_label(assigner, role, task) && task->planned_runner != UNKNOWN_RUNNER &&
           !runners_agree(&runners[role->runner], &runners[task->planned_runner]);
}

static int find_task(Assigner *assigner, Role *role)
{
    const Facts *facts = assigner->facts;
    const Axes *axes = &role->leg->axes;
    EACH (index, *kin_of(assigner, role)) {
        const Task *task = &facts->tasks.items[*index];
        if (task->name == task->leg->name && task->leg->is_call == role->leg->is_call &&
            task->leg->axes.count == axes->count &&
            axes_shared(axes, &task->leg->axes) == axes->count) {
            return *index;
        }
    }
    int named = index_get(&facts->tasks_by_key, name_key(role->flow, role->leg->name));
    if (named != NONE && !assigner->kept[named] && !role->leg->is_call) {
        return named;
    }
    EACH (index, *kin_of(assigner, role)) {
        if (was_relabelled(assigner, role, *index)) {
            role->adapted = true;
            assigner->kept[*index] = true;
            return *index;
        }
    }
    return NONE;
}

static int nearest_kin(const Assigner *assigner, const Role *role)
{
    int nearest = NONE;
    size_t most = 0;
    EACH (index, *kin_of(assigner, role)) {
        size_t shared =
            axes_shared(&role->leg->axes, &assigner->facts->tasks.items[*index].leg->axes);
        if (nearest == NONE || shared > most) {
            nearest = *index;
            most = shared;
        }
    }
    return nearest;
}

static void estimate_role(Assigner *assigner, Role *role)
{
    const Part *part = &assigner->scenario->parts.items[role->part];
    if (part->family != NONE && assigner->effects[part->family] == NULL) {
        assigner->effects[part->family] =
            effects_fit(assigner->scenario->arena, assigner->facts, part->family);
    }
    role->estimate =
        estimate_leg(assigner->facts, part->family != NONE ? assigner->effects[part->family] : NULL,
                     part->workflow->path, role->leg->name, &role->leg->axes);
    int guide = role->estimate.task != NONE ? role->estimate.task : nearest_kin(assigner, role);
    if (guide != NONE) {
        const Task *task = &assigner->facts->tasks.items[guide];
        role->job = task->job;
        if (role->runner == UNKNOWN_RUNNER && task->runners.count > 0) {
            role->runner = task->runners.items[task->runners.count - 1];
        }
    }
}

static void take_task(Assigner *assigner, Role *role, int index)
{
    const Task *task = &assigner->facts->tasks.items[index];
    const Part *part = &assigner->scenario->parts.items[role->part];
    role->task = index;
    role->job = task->job;
    role->key = task->key;
    role->estimate = task->estimate;
    int latest =
        task->runners.count > 0 ? task->runners.items[task->runners.count - 1] : UNKNOWN_RUNNER;
    role->old_runner = is_other_label(assigner, role, task) ? latest : NONE;
    role->runner = role->runner != UNKNOWN_RUNNER ? role->runner : latest;
    if (part->removed_steps != NULL) {
        role->removed_seconds =
            fmaxf(steps_mean_seconds(assigner->facts, index, part->removed_steps, &(float){0}), 0);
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
static Indexes old_shards(const Assigner *assigner, const Role *role, const Part *part)
{
    Arena *arena = assigner->scenario->arena;
    Indexes tasks = {.count = (size_t)part->old_axis.count};
    tasks.items = NEW_ARRAY(arena, int, tasks.count);
    size_t *scores = NEW_ARRAY(arena, size_t, tasks.count);
    const char *own_value = axes_value(&role->leg->axes, part->old_axis.name);
    EACH (index, *kin_of(assigner, role)) {
        const Axes *axes = &assigner->facts->tasks.items[*index].leg->axes;
        int at = shard_index(axes, &part->old_axis);
        size_t score = 1 + axes_shared(&role->leg->axes, axes) -
                       (at != NONE && text_equal(own_value, axes_value(axes, part->old_axis.name)));
        if (at != NONE && score > scores[at]) {
            scores[at] = score;
            tasks.items[at] = *index;
        }
    }
    for (size_t i = 0; i < tasks.count; i++) {
        if (scores[i] == 0) {
            return (Indexes){0};
        }
    }
    return tasks;
}

static bool reshard_role(Assigner *assigner, Role *role)
{
    const Part *part = &assigner->scenario->parts.items[role->part];
    Reshard reshard = {.index =
                           part->resharded ? shard_index(&role->leg->axes, &part->axis) : NONE};
    if (reshard.index == NONE || role->leg->is_call) {
        return false;
    }
    reshard.tasks = old_shards(assigner, role, part);
    if (reshard.tasks.count == 0) {
        return false;
    }
    double setup = 0;
    double shown = 0;
    EACH (task, reshard.tasks) {
        float whole = 0;
        float work = steps_mean_seconds(assigner->facts, *task, part->work_steps, &whole);
        setup += isnan(work) ? 0 : whole - work;
        shown += !isnan(work);
    }
    reshard.setup_seconds = shown > 0 ? (float)(setup / shown) : NAN;
    uint64_t key = role->key;
    take_task(assigner, role, reshard.tasks.items[0]);
    role->task = NONE;
    role->key = key;
    role->adapted = true;
    role->reshard = arena_copy(assigner->scenario->arena, &reshard, 1, sizeof reshard);
    return true;
}

static void assign(Assigner *assigner, Role *role)
{
    if (reshard_role(assigner, role)) {
        return;
    }
    int task = role->task != NONE ? role->task : find_task(assigner, role);
    if (task != NONE) {
        take_task(assigner, role, task);
    } else {
        estimate_role(assigner, role);
    }
}

/* Each name that the history shows for an elastic job is a leg of its own. */
static void add_seen_legs(Assigner *assigner, size_t pattern_index)
{
    Scenario *scenario = assigner->scenario;
    Role pattern = scenario->roles.items[pattern_index];
    const Task *tasks = assigner->facts->tasks.items;
    bool was_elastic = pattern.job != NONE && assigner->facts->jobs.items[pattern.job].elastic;
    EACH (index, *kin_of(assigner, &pattern)) {
        const Task *task = &tasks[*index];
        bool fits =
            !was_elastic || (task->name != task->leg->name &&
                             (pattern.task == NONE || task->leg == tasks[pattern.task].leg));
        if (task->job == pattern.job && fits && scenario->role_of_task[*index] == NONE) {
            Role leg = pattern;
            leg.name = task->name;
            leg.is_pattern = false;
            leg.runner = runners_add(scenario->arena, &scenario->runners,
                                     assigner->facts->options.settings, pattern.leg->labels);
            take_task(assigner, &leg, *index);
            scenario->role_of_task[*index] = (int)scenario->roles.count;
            PUSH(scenario->arena, scenario->roles, leg);
        }
    }
}

static void finish_cast(const Scenario *scenario, Cast *cast)
{
    const Plan *plan = cast->plan;
    cast->most_works = (int)plan->legs.count;
    for (size_t i = 1; i < plan->jobs.count; i++) {
        const PlanJob *job = &plan->jobs.items[i];
        int *recorded = &cast->jobs[i].job;
        for (int leg = 0; leg < job->leg_count && *recorded == NONE; leg++) {
            *recorded = scenario->roles.items[cast->roles[job->first_leg + leg]].job;
        }
        if (job->elastic && *recorded != NONE) {
            cast->most_works += scenario->facts->jobs.items[*recorded].most_legs;
        }
    }
}

void roles_assign(Scenario *scenario)
{
    const Facts *facts = scenario->facts;
    Arena *arena = scenario->arena;
    Assigner assigner = {scenario, facts, NEW_ARRAY(arena, bool, facts->tasks.count),
                         NEW_ARRAY(arena, const AxisEffects *, facts->families.count)};
    EACH (role, scenario->roles) {
        role->task = index_get(&facts->tasks_by_key, key_in_flow(role->flow, role->leg->key));
        if (role->task != NONE) {
            assigner.kept[role->task] = true;
        }
    }
    EACH (role, scenario->roles) {
        assign(&assigner, role);
    }
    scenario->role_of_task = NEW_ARRAY(arena, int, facts->tasks.count);
    for (size_t i = 0; i < facts->tasks.count; i++) {
        scenario->role_of_task[i] = NONE;
    }
    for (size_t i = 0, count = scenario->roles.count; i < count; i++) {
        if (scenario->roles.items[i].is_pattern) {
            add_seen_legs(&assigner, i);
        }
    }
    EACH (cast, scenario->casts) {
        finish_cast(scenario, *cast);
    }
}
