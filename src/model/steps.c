/* What an edit did to a job's steps, and what those steps took. */
#include "ciplan/model/scenario.h"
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

float steps_mean_seconds(const Facts *facts, int task_index, const bool *marked,
                         float *whole_seconds)
{
    const Task *task = &facts->tasks.items[task_index];
    double count = 0;
    double sum = 0;
    double whole = 0;
    EACH (pass, task->passes) {
        const Fact *fact =
            span_fact(arrival_facts(&facts->arrivals.items[pass->arrival], task->job), task_index);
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

static bool same_text_but_total(const char *a, const char *b, const Part *part)
{
    while (*a != '\0' || *b != '\0') {
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) {
            char *a_end = NULL;
            char *b_end = NULL;
            long then = strtol(a, &a_end, 10);
            long now = strtol(b, &b_end, 10);
            if (then != now && (then != part->old_axis.count || now != part->axis.count)) {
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

static bool same_but_total(const Node *then, const Node *now, const Part *part)
{
    if (node_equal(then, now)) {
        return true;
    }
    if (!part->resharded || then == NULL || now == NULL || then->kind != now->kind ||
        then->count != now->count) {
        return false;
    }
    for (size_t i = 0; i < then->count; i++) {
        const Node *item =
            then->kind == NODE_MAP ? node_get(now, then->keys[i]->text) : now->items[i];
        if (!same_but_total(then->items[i], item, part)) {
            return false;
        }
    }
    return then->count > 0 || (then->text != NULL && now->text != NULL &&
                               same_text_but_total(then->text, now->text, part));
}

/* The call around the job, if its number of shards changed. Callers come first among the parts. */
static const Part *resharded_caller(const Scenario *scenario, const Part *part)
{
    const char *slash = strrchr(part->job->path, '/');
    for (const Part *other = scenario->parts.items; slash != NULL && other < part; other++) {
        size_t length = (size_t)(slash - part->job->path);
        if (other->resharded && other->flow == part->flow && strlen(other->job->path) == length &&
            strncmp(other->job->path, part->job->path, length) == 0) {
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
static void inherit_shards(Arena *arena, Part *part, const Part *caller)
{
    part->resharded = reads_any(part->job->job->node, &caller->shard_inputs);
    part->old_axis = caller->old_axis;
    part->axis = caller->axis;
    part->old_axis.name = arena_printf(arena, "/%s", caller->old_axis.name);
    part->axis.name = arena_printf(arena, "/%s", caller->axis.name);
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
static bool is_work(const Part *part, const Job *then, size_t index)
{
    const Job *now = part->job->job;
    const Node *steps = node_get(then->node, "steps");
    const Node *new_steps = node_get(now->node, "steps");
    return shard_step_is_work(then, &part->old_axis, steps->items[index]) ||
           (part->old_axis.count == 1 && new_steps != NULL && new_steps->count == steps->count &&
            shard_step_is_work(now, &part->axis, new_steps->items[index]));
}

/* Splitting a job, or joining its shards, must change the steps that do the work. */
static bool same_but_work(const Part *part, const Job *then)
{
    const Node *old_steps = node_get(then->node, "steps");
    const Node *steps = node_get(part->job->job->node, "steps");
    bool same = part->resharded && (part->axis.count == 1 || part->old_axis.count == 1) &&
                old_steps != NULL && steps != NULL && old_steps->count == steps->count;
    for (size_t i = 0; same && i < steps->count; i++) {
        same = node_equal(old_steps->items[i], steps->items[i]) || is_work(part, then, i);
    }
    return same;
}

static void find_shards(Scenario *scenario, Part *part, const Job *then, const Part *caller)
{
    Arena *arena = scenario->arena;
    const SettingPairs *named = &scenario->facts->options.settings->shards;
    const Job *now = part->job->job;
    if (caller != NULL) {
        inherit_shards(arena, part, caller);
    } else {
        bool was_split = shard_axis_find(then, setting_lookup(named, then->id), &part->old_axis);
        bool is_split = shard_axis_find(now, setting_lookup(named, now->id), &part->axis);
        was_split = was_split || (is_split && as_one_shard(then, &part->axis, &part->old_axis));
        is_split = is_split || (was_split && as_one_shard(now, &part->old_axis, &part->axis));
        part->resharded = was_split && is_split && part->axis.count != part->old_axis.count;
    }
    const Node *steps = node_get(then->node, "steps");
    bool *work = mark(scenario, NULL, "");
    for (size_t i = 0; part->resharded && steps != NULL && i < steps->count; i++) {
        if (caller != NULL ? reads_any(steps->items[i], &caller->shard_inputs)
                           : is_work(part, then, i)) {
            mark(scenario, work, name_pattern(arena, steps->items[i]));
        }
    }
    part->work_steps = work;
    const Node *with = node_get(now->node, "with");
    for (size_t i = 0; part->resharded && with != NULL && with->kind == NODE_MAP && i < with->count;
         i++) {
        if (caller != NULL ? reads_any(with->items[i], &caller->shard_inputs)
                           : mention_in_node(now, part->axis.name, with->items[i])) {
            PUSH(arena, part->shard_inputs, arena_printf(arena, "inputs.%s", with->keys[i]->text));
        }
    }
}

/* With as many steps as before, one that is missing was more likely rewritten than removed. */
static void find_removed(Scenario *scenario, Part *part, const Node *then, const Node *now)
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
    part->removed_steps = removed;
}

void steps_compare(Scenario *scenario, Part *part)
{
    static const char *const KEYS[] = {"steps", "env", "defaults", "container", "services", "with"};
    const PlanJob *before = scenario->facts->families.items[part->family].job;
    const Job *then = before->job;
    const Job *now = part->job->job;
    const Part *caller = resharded_caller(scenario, part);
    if (then == now && caller == NULL) {
        return;
    }
    find_shards(scenario, part, then, caller);
    for (size_t i = same_but_work(part, then) ? 1 : 0; i < COUNT_OF(KEYS); i++) {
        part->not_modelled =
            part->not_modelled ||
            !same_but_total(node_get(then->node, KEYS[i]), node_get(now->node, KEYS[i]), part);
    }
    /* What follows history cannot follow the edit as well. */
    const Node *old_matrix = node_get(node_get(then->node, "strategy"), "matrix");
    const Node *new_matrix = node_get(node_get(now->node, "strategy"), "matrix");
    bool other_callee = now->callee == NULL && !text_equal(then->uses, now->uses);
    part->not_modelled = part->not_modelled || other_callee ||
                         (part->job->elastic && !node_equal(old_matrix, new_matrix));
    find_removed(scenario, part, node_get(then->node, "steps"), node_get(now->node, "steps"));
}

/* A changed shard total of `resharded` does not count. */
static bool same_file_settings(const Workflow *then, const Workflow *now, const Part *resharded)
{
    return same_but_total(node_get(then->root, "env"), node_get(now->root, "env"), resharded) &&
           node_equal(node_get(then->root, "defaults"), node_get(now->root, "defaults"));
}

void steps_compare_file(const Scenario *scenario, Part *part)
{
    const Workflow *then = scenario->facts->families.items[part->family].job->file;
    const Workflow *now = part->job->file;
    bool same = then == now || part->job->job->uses != NULL || same_file_settings(then, now, part);
    EACH (other, scenario->parts) {
        if (same) {
            return;
        }
        same = other->resharded && other->job->file == now && same_file_settings(then, now, other);
    }
    part->not_modelled = part->not_modelled || !same;
}
