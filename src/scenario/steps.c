/* What an edit did to a job's steps, and what those steps took. */
#include "ciplan/scenario/scenario.h"
#include "ciplan/workflow/mention.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

float steps_seconds(const JobRecord *record, const bool *marked)
{
    float sum = NAN;
    for (size_t i = 0; i < record->step_count; i++) {
        if (marked[record->steps[i].name]) {
            sum = fmaxf(sum, 0) + fmaxf(record->steps[i].seconds, 0);
        }
    }
    return sum;
}

float steps_mean_seconds(const Facts *facts, int leg_id, const bool *marked, float *whole_seconds)
{
    const RecordedLeg *recorded_leg = &facts->legs.items[leg_id];
    double count = 0;
    double sum = 0;
    double whole = 0;
    EACH (pass, recorded_leg->passes) {
        const Fact *fact = span_fact(
            arrival_facts(&facts->arrivals.items[pass->arrival], recorded_leg->instance), leg_id);
        float seconds = fact != NULL ? steps_seconds(fact->record, marked) : NAN;
        if (!isnan(seconds)) {
            count++;
            sum += seconds;
            whole += pass->seconds;
        }
    }
    *whole_seconds = count > 0 ? (float)(whole / count) : NAN;
    return count > 0 ? (float)(sum / count) : NAN;
}

/* The name that GitHub records for a step, with its expressions unknown. */
static const char *name_pattern(Arena *arena, const Node *step)
{
    const Node *name = node_get(step, "name");
    const Node *body =
        node_get(step, "uses") != NULL ? node_get(step, "uses") : node_get(step, "run");
    const Node *shown = name != NULL ? name : body;
    const char *text = shown != NULL && shown->text != NULL ? text_trim(arena, shown->text) : "";
    Buffer pattern = {.arena = arena};
    buffer_puts(&pattern, name != NULL ? "" : "Run ");
    while (*text != '\0' && *text != '\n') {
        const char *close = text_starts_with(text, "${{") ? strstr(text, "}}") : NULL;
        buffer_putc(&pattern, (char)(close != NULL ? UNKNOWN_PART : *text));
        text = close != NULL ? close + 2 : text + 1;
    }
    return text_trim(arena, buffer_text(&pattern));
}

static bool *mark(Scenario *scenario, bool *marked, const char *pattern)
{
    const Strings *names = &scenario->facts->history->step_names;
    marked = marked != NULL ? marked : NEW_ARRAY(scenario->arena, bool, names->count + 1);
    for (size_t i = 0; i < names->count; i++) {
        marked[i] = marked[i] || text_matches(pattern, names->items[i], UNKNOWN_PART);
    }
    return marked;
}

static bool same_text_but_total(const char *a, const char *b, const ScenarioJob *scenario_job)
{
    while (*a != '\0' || *b != '\0') {
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) {
            char *a_end = NULL;
            char *b_end = NULL;
            long then = strtol(a, &a_end, 10);
            long now = strtol(b, &b_end, 10);
            if (then != now &&
                (then != scenario_job->old_axis.count || now != scenario_job->axis.count)) {
                return false;
            }
            a = a_end;
            b = b_end;
        } else if (*a++ != *b++) {
            return false;
        }
    }
    return true;
}

static bool same_but_total(const Node *then, const Node *now, const ScenarioJob *scenario_job)
{
    if (node_equal(then, now)) {
        return true;
    }
    if (!scenario_job->resharded || then == NULL || now == NULL || then->kind != now->kind ||
        then->count != now->count) {
        return false;
    }
    for (size_t i = 0; i < then->count; i++) {
        const Node *item =
            then->kind == NODE_MAP ? node_get(now, then->keys[i]->text) : now->items[i];
        if (!same_but_total(then->items[i], item, scenario_job)) {
            return false;
        }
    }
    return then->count > 0 || (then->text != NULL && now->text != NULL &&
                               same_text_but_total(then->text, now->text, scenario_job));
}

/* The call around the job, if its number of shards changed. Callers come first among the parts. */
static const ScenarioJob *resharded_caller(const Scenario *scenario,
                                           const ScenarioJob *scenario_job)
{
    const char *slash = strrchr(scenario_job->planned->path, '/');
    for (const ScenarioJob *other = scenario->jobs.items; slash != NULL && other < scenario_job;
         other++) {
        size_t length = (size_t)(slash - scenario_job->planned->path);
        if (other->resharded && other->workflow_id == scenario_job->workflow_id &&
            strlen(other->planned->path) == length &&
            strncmp(other->planned->path, scenario_job->planned->path, length) == 0) {
            return other;
        }
    }
    return NULL;
}

static bool reads_any(const Node *node, const Strings *inputs)
{
    EACH (input, *inputs) {
        if (node_holds_text(node, *input)) {
            return true;
        }
    }
    return false;
}

/* A called job that never reads the shard is not split: each new call repeats it whole. */
static void inherit_shards(Arena *arena, ScenarioJob *scenario_job, const ScenarioJob *caller)
{
    scenario_job->resharded = reads_any(scenario_job->planned->job->node, &caller->shard_inputs);
    scenario_job->old_axis = caller->old_axis;
    scenario_job->axis = caller->axis;
    scenario_job->old_axis.name = arena_printf(arena, "/%s", caller->old_axis.name);
    scenario_job->axis.name = arena_printf(arena, "/%s", caller->axis.name);
}

/* A job that lacks the other side's axis, or has one value of it, is one shard. Numbers alone are
 * too little to go by here: `api: [1, 2]` repeats the work. */
static bool as_one_shard(const Job *job, const ShardAxis *other, ShardAxis *axis)
{
    const Node *matrix = node_get(node_get(job->node, "strategy"), "matrix");
    const Node *values = node_get(matrix, other->name);
    *axis = (ShardAxis){.name = other->name, .count = 1, .guessed = other->guessed};
    bool is_plain = !other->guessed || other->fractional || name_sense(other->name) != SENSE_NONE;
    return is_plain &&
           (matrix == NULL || (matrix->kind == NODE_MAP && (values == NULL || values->count == 1)));
}

/* Before its first split a job's steps read no shard, so they are known by their place. */
static bool is_work(const ScenarioJob *scenario_job, const Job *then, size_t index)
{
    const Job *now = scenario_job->planned->job;
    const Node *steps = node_get(then->node, "steps");
    const Node *new_steps = node_get(now->node, "steps");
    return shard_step_is_work(then, &scenario_job->old_axis, steps->items[index]) ||
           (scenario_job->old_axis.count == 1 && new_steps != NULL &&
            new_steps->count == steps->count &&
            shard_step_is_work(now, &scenario_job->axis, new_steps->items[index]));
}

/* Splitting a job, or joining its shards, must change the steps that do the work. */
static bool same_but_work(const ScenarioJob *scenario_job, const Job *then)
{
    const Node *old_steps = node_get(then->node, "steps");
    const Node *steps = node_get(scenario_job->planned->job->node, "steps");
    bool same = scenario_job->resharded &&
                (scenario_job->axis.count == 1 || scenario_job->old_axis.count == 1) &&
                old_steps != NULL && steps != NULL && old_steps->count == steps->count;
    for (size_t i = 0; same && i < steps->count; i++) {
        same = node_equal(old_steps->items[i], steps->items[i]) || is_work(scenario_job, then, i);
    }
    return same;
}

static void find_shards(Scenario *scenario, ScenarioJob *scenario_job, const Job *then,
                        const ScenarioJob *caller)
{
    Arena *arena = scenario->arena;
    const SettingPairs *named = &scenario->facts->options.settings->shards;
    const Job *now = scenario_job->planned->job;
    if (caller != NULL) {
        inherit_shards(arena, scenario_job, caller);
    } else {
        bool was_split =
            shard_axis_find(then, setting_lookup(named, then->id), &scenario_job->old_axis);
        bool is_split = shard_axis_find(now, setting_lookup(named, now->id), &scenario_job->axis);
        was_split = was_split ||
                    (is_split && as_one_shard(then, &scenario_job->axis, &scenario_job->old_axis));
        is_split = is_split ||
                   (was_split && as_one_shard(now, &scenario_job->old_axis, &scenario_job->axis));
        scenario_job->resharded =
            was_split && is_split && scenario_job->axis.count != scenario_job->old_axis.count;
    }
    const Node *steps = node_get(then->node, "steps");
    bool *work = mark(scenario, NULL, "");
    for (size_t i = 0; scenario_job->resharded && steps != NULL && i < steps->count; i++) {
        if (caller != NULL ? reads_any(steps->items[i], &caller->shard_inputs)
                           : is_work(scenario_job, then, i)) {
            mark(scenario, work, name_pattern(arena, steps->items[i]));
        }
    }
    scenario_job->work_steps = work;
    const Node *with = node_get(now->node, "with");
    for (size_t i = 0;
         scenario_job->resharded && with != NULL && with->kind == NODE_MAP && i < with->count;
         i++) {
        if (caller != NULL ? reads_any(with->items[i], &caller->shard_inputs)
                           : mention_in_node(now, scenario_job->axis.name, with->items[i])) {
            PUSH(arena, scenario_job->shard_inputs,
                 arena_printf(arena, "inputs.%s", with->keys[i]->text));
        }
    }
}

/* With as many steps as before, one that is missing was more likely rewritten than removed. */
static void find_removed(Scenario *scenario, ScenarioJob *scenario_job, const Node *then,
                         const Node *now)
{
    Arena *arena = scenario->arena;
    if (then == NULL || now == NULL || now->count >= then->count) {
        return;
    }
    Strings kept = {0};
    for (size_t i = 0; i < now->count; i++) {
        PUSH(arena, kept, name_pattern(arena, now->items[i]));
    }
    Strings gone = {0};
    for (size_t i = 0; i < then->count; i++) {
        const char *name = name_pattern(arena, then->items[i]);
        if (!strings_contain(&kept, name)) {
            PUSH(arena, gone, name);
        }
    }
    bool *removed = NULL;
    for (size_t i = 0; gone.count <= then->count - now->count && i < gone.count; i++) {
        removed = mark(scenario, removed, gone.items[i]);
        mark(scenario, removed, arena_printf(arena, "Post %s", gone.items[i]));
    }
    scenario_job->removed_steps = removed;
}

void steps_compare(Scenario *scenario, ScenarioJob *scenario_job)
{
    static const char *const KEYS[] = {"steps", "env", "defaults", "container", "services", "with"};
    const PlanJob *before = scenario->facts->jobs.items[scenario_job->job_id].planned;
    const Job *then = before->job;
    const Job *now = scenario_job->planned->job;
    const ScenarioJob *caller = resharded_caller(scenario, scenario_job);
    if (then == now && caller == NULL) {
        return;
    }
    find_shards(scenario, scenario_job, then, caller);
    for (size_t i = same_but_work(scenario_job, then) ? 1 : 0; i < COUNT_OF(KEYS); i++) {
        scenario_job->not_modelled = scenario_job->not_modelled ||
                                     !same_but_total(node_get(then->node, KEYS[i]),
                                                     node_get(now->node, KEYS[i]), scenario_job);
    }
    /* What follows history cannot follow the edit as well. */
    const Node *old_matrix = node_get(node_get(then->node, "strategy"), "matrix");
    const Node *new_matrix = node_get(node_get(now->node, "strategy"), "matrix");
    bool other_callee = now->callee == NULL && !text_equal(then->uses, now->uses);
    scenario_job->not_modelled =
        scenario_job->not_modelled || other_callee ||
        (scenario_job->planned->elastic && !node_equal(old_matrix, new_matrix));
    find_removed(scenario, scenario_job, node_get(then->node, "steps"),
                 node_get(now->node, "steps"));
}

/* A changed shard total of `resharded` does not count. */
static bool same_file_settings(const Workflow *then, const Workflow *now,
                               const ScenarioJob *resharded)
{
    return same_but_total(node_get(then->root, "env"), node_get(now->root, "env"), resharded) &&
           node_equal(node_get(then->root, "defaults"), node_get(now->root, "defaults"));
}

void steps_compare_file(const Scenario *scenario, ScenarioJob *scenario_job)
{
    const Workflow *then = scenario->facts->jobs.items[scenario_job->job_id].planned->file;
    const Workflow *now = scenario_job->planned->file;
    bool same = then == now || scenario_job->planned->job->uses != NULL ||
                same_file_settings(then, now, scenario_job);
    EACH (other, scenario->jobs) {
        if (same) {
            return;
        }
        same =
            other->resharded && other->planned->file == now && same_file_settings(then, now, other);
    }
    scenario_job->not_modelled = scenario_job->not_modelled || !same;
}
