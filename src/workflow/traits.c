/* Works out a job's traits, and keeps them. */
#include "ciplan/base/hash.h"
#include "ciplan/workflow/leg_steps.h"
#include "ciplan/workflow/shards.h"

#include <string.h>

typedef struct TraitCache {
    Arena *arena;
    const Workflow *file;
    const JobTraits *traits;
    const Assignments *surroundings;
    uint64_t work_key;
} TraitCache;

TraitCache *trait_cache_create(Arena *arena, const Workflow *file)
{
    return arena_copy(arena, &(TraitCache){.arena = arena, .file = file}, 1, sizeof(TraitCache));
}

/* needs.JOB.result, or needs.*.result; an output may be called that too. */
static bool names_a_result(const char *text)
{
    for (const char *at = text; at != NULL && (at = strstr(at, "needs.")) != NULL;) {
        at += strlen("needs.");
        if (text_starts_with(at + strcspn(at, ". "), ".result")) {
            return true;
        }
    }
    return false;
}

static bool reads_results(const Node *node)
{
    bool reads =
        node != NULL && node_is_scalar(node) &&
        (names_a_result(node->text) || node_holds_text(node, "(needs)") ||
         node_holds_text(node, "'].result") || node_holds_text(node, "workflow-conclusion"));
    for (size_t i = 0; node != NULL && i < node->count && !reads; i++) {
        reads = reads_results(node->items[i]);
    }
    return reads;
}

/* Its steps look at how its needs ended; or its `if` does, and it has no code to work on. */
static bool sums_up_needs(const Job *job, const Steps *steps)
{
    const Node *condition = node_get(job->node, "if");
    bool judges =
        job->uses == NULL && (reads_results(condition) || node_holds_text(condition, "failure()"));
    EACH (step, *steps) {
        judges = judges && step->kind != STEP_CHECKOUT;
    }
    return job->needs.count > 0 && (judges || reads_results(node_get(job->node, "steps")) ||
                                    reads_results(node_get(job->node, "env")) ||
                                    reads_results(node_get(job->node, "with")));
}

bool value_is_catch_all(const char *value)
{
    static const char *const NAMES[] = {"misc", "other", "others", "rest", "remaining"};
    bool is_one = false;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        is_one |= text_equal_nocase(value, NAMES[i]);
    }
    return is_one;
}

static const char *find_catch_all(const Node *matrix)
{
    for (size_t i = 0; matrix != NULL && matrix->kind == NODE_MAP && i < matrix->count; i++) {
        for (size_t k = 0; k < matrix->items[i]->count; k++) {
            if (value_is_catch_all(matrix->items[i]->items[k]->text)) {
                return matrix->keys[i]->text;
            }
        }
    }
    return NULL;
}

const JobTraits *job_traits(const Job *job)
{
    TraitCache *cache = job->cache;
    if (cache->traits != NULL) {
        return cache->traits;
    }
    Arena *arena = cache->arena;
    const Node *steps = node_get(job->node, "steps");
    const Node *env = node_get(job->node, "env");
    const Node *with = node_get(job->node, "with");
    const Node *name = node_get(job->node, "name");
    const Node *condition = node_get(job->node, "if");
    const Node *tolerance = node_get(job->node, "continue-on-error");
    JobTraits *traits = NEW(arena, JobTraits);
    *traits = (JobTraits){.steps = steps_read(arena, steps),
                          .env = assignments_read(arena, node_get(cache->file->root, "env")),
                          .inputs = assignments_read(arena, with),
                          .outputs = assignments_read(arena, node_get(job->node, "outputs")),
                          .name = name != NULL ? name->text : NULL,
                          .condition = condition != NULL ? condition->text : NULL,
                          .continue_on_error = tolerance != NULL ? tolerance->text : NULL,
                          .has_environment = node_get(job->node, "environment") != NULL};
    traits->is_roll_up = sums_up_needs(job, &traits->steps);
    Assignments own = assignments_read(arena, env);
    EACH (assignment, own) {
        PUSH(arena, traits->env, *assignment);
    }
    ShardAxis axis;
    if (shard_axis_guess(job, NULL, &axis)) {
        traits->shard_axis = arena_copy(arena, &axis, 1, sizeof axis);
    }
    const Node *matrix = node_get(node_get(job->node, "strategy"), "matrix");
    const Node *runs_on = node_get(job->node, "runs-on");
    traits->catch_all_axis = find_catch_all(matrix);
    bool divides = traits->shard_axis != NULL || traits->catch_all_axis != NULL;
    traits->layout_key =
        hash_mix(runs_on != NULL ? node_hash(runs_on) : 0, divides ? node_hash(matrix) : 0);
    return cache->traits = traits;
}

bool job_mentions(const Job *job, const char *key, const char *text)
{
    return node_holds_text(key != NULL ? node_get(job->node, key) : job->node, text);
}

static void add_leaves(Arena *arena, Assignments *leaves, const char *path, const Node *node)
{
    if (node != NULL && node_is_scalar(node)) {
        PUSH(arena, *leaves, (Assignment){path, node->text});
    }
    for (size_t i = 0; node != NULL && i < node->count; i++) {
        add_leaves(arena, leaves,
                   node->kind == NODE_MAP ? arena_printf(arena, "%s.%s", path, node->keys[i]->text)
                                          : arena_printf(arena, "%s.%zu", path, i),
                   node->items[i]);
    }
}

const Assignments *job_surroundings(const Job *job)
{
    static const char *const KEYS[] = {"env", "defaults", "container", "services", "with", "uses"};
    enum { KEYS_OF_FILE = 2 };
    TraitCache *cache = job->cache;
    if (cache->surroundings == NULL) {
        Assignments *leaves = NEW(cache->arena, Assignments);
        for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
            add_leaves(cache->arena, leaves, KEYS[i], node_get(job->node, KEYS[i]));
            if (i < KEYS_OF_FILE && job->uses == NULL) {
                add_leaves(cache->arena, leaves, KEYS[i], node_get(cache->file->root, KEYS[i]));
            }
        }
        cache->surroundings = leaves;
    }
    return cache->surroundings;
}

uint64_t job_work_key(const Job *job)
{
    TraitCache *cache = job->cache;
    if (cache->work_key == 0) {
        Arena *scratch = arena_create();
        uint64_t key = 0;
        EACH (one, *job_surroundings(job)) {
            key += hash_text(key_hash(one->key), one->value);
        }
        LegSteps steps = job_steps(scratch, cache->file, job);
        EACH (step, steps) {
            const Step *outer = leg_step_outermost(step)->written;
            key = hash_text(hash_mix(key, step->work), leg_step_condition(scratch, step));
            key = hash_mix(key, outer->in_background || outer->parallel_group > 0);
            key = hash_text(key, step->written->continue_on_error);
        }
        cache->work_key = key | 1U;
        arena_destroy(scratch);
    }
    return cache->work_key;
}

static uint64_t actions_key(LocalActions *actions, const Steps *steps, Index *seen, Arena *scratch)
{
    uint64_t key = 0;
    EACH (step, *steps) {
        const LocalAction *action = local_action_of(actions, step);
        if (action != NULL && index_get(seen, (uintptr_t)action) == NONE) {
            index_put(scratch, seen, (uintptr_t)action, 0);
            key += hash_text(actions_key(actions, &action->steps, seen, scratch),
                             action->source->text);
        }
    }
    return key;
}

static uint64_t text_key(const Workflow *workflow, Index *seen, Arena *scratch)
{
    uint64_t key = hash_text(hash_text(0, workflow->path), workflow->source->text);
    bool has_actions = strstr(workflow->source->text, "./") != NULL ||
                       strstr(workflow->source->text, "$/") != NULL;
    EACH (job, workflow->jobs) {
        if (job->callee != NULL && index_get(seen, (uintptr_t)job->callee) == NONE) {
            index_put(scratch, seen, (uintptr_t)job->callee, 0);
            key += text_key(job->callee, seen, scratch);
        } else if (has_actions) {
            key += actions_key(workflow->actions, &job_traits(job)->steps, seen, scratch);
        }
    }
    return key;
}

uint64_t workflow_text_key(const Workflow *workflow)
{
    Arena *scratch = arena_create();
    uint64_t key = text_key(workflow, &(Index){0}, scratch);
    arena_destroy(scratch);
    return key;
}
