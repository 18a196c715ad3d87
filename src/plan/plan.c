#include "ciplan/plan/plan.h"

#include "ciplan/base/clock.h"
#include "ciplan/base/hash.h"

#include <math.h>
#include <string.h>

typedef struct {
    Arena *arena;
    Plan *plan;
    Concurrencies *claims;
    Index leg_keys;
    Condition plain;
} Compiler;

static uint64_t leg_key(Compiler *compiler, uint64_t job_key, const Axes *axes)
{
    uint64_t key = hash_mix(job_key, axes->count);
    EACH (axis, *axes) {
        key = hash_text(hash_text(key, axis->name), axis->value);
    }
    /* `include` can make two legs with the same values. */
    while (index_get(&compiler->leg_keys, key) != NONE) {
        key = hash_mix(key, 1);
    }
    index_put(compiler->arena, &compiler->leg_keys, key, 0);
    return key;
}

static int add_claim(Compiler *compiler, const Concurrency *concurrency, bool stands_for_many)
{
    /* Legs that share one pattern may each have a group of their own. */
    if (concurrency->group == NULL ||
        (stands_for_many && strchr(concurrency->group, UNKNOWN_PART) != NULL)) {
        return NONE;
    }
    PUSH(compiler->arena, *compiler->claims, *concurrency);
    return (int)compiler->claims->count - 1;
}

static void add_leg(Compiler *compiler, int job_index, const Leg *leg, bool stands_for_many)
{
    Arena *arena = compiler->arena;
    const PlanJob *job = &compiler->plan->jobs.items[job_index];
    const char *labels = strings_join(arena, &leg->runs_on, ",");
    PlanLeg added = {
        .job = job_index,
        .is_call = job->job->uses != NULL,
        .claims = {add_claim(compiler, &leg->concurrency, stands_for_many), NONE},
        .timeout_seconds =
            isnan(leg->timeout_minutes) ? INFINITY : (float)(leg->timeout_minutes * MINUTE_SECONDS),
        .continue_on_error = leg->continue_on_error,
        .name = leg->name,
        .shown_name = leg->shown_name,
        .other_name = leg->other_name,
        .expanded = leg,
        .labels = *labels != '\0' && strchr(labels, UNKNOWN_PART) == NULL ? labels : NULL,
        .axes = axes_merge(arena, &compiler->plan->legs.items[job->caller].axes, leg->axes),
    };
    added.claims[1] = add_claim(compiler, &leg->callee_concurrency, stands_for_many);
    added.key = leg_key(compiler, job->key, &added.axes);
    PUSH(arena, compiler->plan->legs, added);
}

static int add_job(Compiler *compiler, PlanJob job)
{
    Plan *plan = compiler->plan;
    int index = (int)plan->jobs.count;
    job.first_leg = (int)plan->legs.count;
    PUSH(compiler->arena, plan->jobs, job);
    PUSH(compiler->arena, plan->legs.items[job.caller].children, index);
    return index;
}

static void add_unreachable_callee(Compiler *compiler, int caller)
{
    Arena *arena = compiler->arena;
    PlanLeg leg = compiler->plan->legs.items[caller];
    PlanJob job = compiler->plan->jobs.items[leg.job];
    int index = add_job(compiler, (PlanJob){.caller = caller,
                                            .leg_count = 1,
                                            .condition = compiler->plain,
                                            .elastic = true,
                                            .detached = true,
                                            .key = hash_text(leg.key, "*"),
                                            .path = job.path,
                                            .job = job.job,
                                            .expanded = job.expanded,
                                            .file = job.file});
    PUSH(arena, compiler->plan->legs,
         (PlanLeg){.job = index,
                   .claims = {NONE, NONE},
                   .timeout_seconds = INFINITY,
                   .continue_on_error = TRUTH_UNKNOWN,
                   .key = hash_text(leg.key, "**"),
                   .name = arena_printf(arena, "%s / %c", leg.name, UNKNOWN_PART),
                   .shown_name = leg.shown_name,
                   .axes = leg.axes});
}

static void link_needs(Compiler *compiler, const ExpandedJobs *jobs, int caller)
{
    PlanJob *all = compiler->plan->jobs.items;
    const int *children = compiler->plan->legs.items[caller].children.items;
    EACH (job, *jobs) {
        int own = children[job - jobs->items];
        EACH (need, job->needs) {
            PUSH(compiler->arena, all[own].needs, children[*need]);
            PUSH(compiler->arena, all[children[*need]].dependents, own);
        }
    }
}

static void add_jobs(Compiler *compiler, const ExpandedJobs *jobs, int caller, bool detached)
{
    Plan *plan = compiler->plan;
    EACH (job, *jobs) {
        bool is_call = job->job->uses != NULL;
        bool many = detached || job->matrix_unknown;
        PlanJob added = {
            .caller = caller,
            .leg_count = (int)job->legs.count,
            .condition = detached ? compiler->plain : job->condition,
            .max_parallel = detached ? 0 : job->max_parallel,
            .fail_fast = !detached && job->has_matrix && job->fail_fast == TRUTH_TRUE,
            .elastic = many && !is_call,
            .detached = detached,
            .key =
                hash_text(plan->legs.items[caller].key, text_lower(compiler->arena, job->job->id)),
            .path = job->path,
            .skipped_name = job->skipped_name,
            .job = job->job,
            .expanded = job,
            .file = job->workflow,
        };
        int index = add_job(compiler, added);
        int first_leg = (int)plan->legs.count;
        EACH (leg, job->legs) {
            add_leg(compiler, index, leg, many);
        }
        for (int i = 0; is_call && i < added.leg_count; i++) {
            const ExpandedJobs *callee = &job->legs.items[i].callee_jobs;
            if (callee->count > 0) {
                add_jobs(compiler, callee, first_leg + i, many);
            } else {
                add_unreachable_callee(compiler, first_leg + i);
            }
        }
    }
    if (!detached) {
        link_needs(compiler, jobs, caller);
    }
}

static uint64_t hash_plan(const Plan *plan)
{
    uint64_t hash = 0;
    EACH (job, plan->jobs) {
        hash = hash_mix(hash_mix(hash, job->key), job->condition.hash);
        hash = hash_mix(hash, (uint64_t)job->max_parallel * 4 + (job->fail_fast ? 2U : 0U) +
                                  job->elastic);
        hash = hash_text(hash, job->skipped_name);
    }
    EACH (leg, plan->legs) {
        hash = hash_text(hash_text(hash_mix(hash, leg->key), leg->name), leg->labels);
        hash = hash_bytes(hash, (const char *)&leg->timeout_seconds, sizeof leg->timeout_seconds);
        hash = hash_bytes(hash, (const char *)leg->claims, sizeof leg->claims);
        hash = hash_mix(hash, leg->continue_on_error);
    }
    return hash;
}

Plan *plan_compile(Arena *arena, const Expansion *expansion, Concurrencies *claims)
{
    Plan *plan = NEW(arena, Plan);
    Scope scope = {.arena = arena, .contexts = value_object(arena)};
    Compiler compiler = {.arena = arena,
                         .plan = plan,
                         .claims = claims,
                         .plain = condition_compile(NULL, &(Strings){0}, &scope)};
    PUSH(arena, *claims, (Concurrency){0});
    PUSH(arena, plan->jobs,
         (PlanJob){.caller = NONE, .leg_count = 1, .condition = compiler.plain, .path = ""});
    PUSH(arena, plan->legs,
         (PlanLeg){.is_call = true, .claims = {0, NONE}, .name = "", .shown_name = ""});
    add_jobs(&compiler, &expansion->jobs, 0, false);
    plan->hash = hash_plan(plan);
    return plan;
}
