/* Evaluates what a leg's steps say, for one event and one outcome of the job's needs. */
#include "ciplan/coverage/internal.h"

#include <string.h>

uint8_t *likely_results(Arena *arena, const ExpandedJob *job, const JobCourse *siblings)
{
    uint8_t *results = NEW_ARRAY(arena, uint8_t, job->needs.count + 1);
    for (size_t i = 0; i < job->needs.count; i++) {
        const When *ends = siblings[job->needs.items[i]].ending.by_result;
        while (results[i] < RESULT_SKIPPED && ends[results[i]] == WHEN_NEVER) {
            results[i]++;
        }
    }
    return results;
}

/* Where no text names an output, toJSON(needs) is read for its results alone. */
static const Value *needs_context(Arena *arena, const CoveredJob *job, const uint8_t *results)
{
    const Job *written = job->expanded->job;
    const Value *known = value_get(job->expanded->contexts, "needs");
    known = known != NULL || job->caller != NULL ? known : value_get(job->run->contexts, "needs");
    bool reads_outputs =
        job_mentions(written, "steps", ".outputs") || job_mentions(written, "env", ".outputs");
    Value *needs = value_object(arena);
    Value *by_result[RESULT_COUNT] = {0};
    for (size_t i = 0; i < written->needs.count; i++) {
        const char *id = written->needs.items[i];
        Value *need = by_result[results[i]];
        if (need == NULL || reads_outputs) {
            const Value *outputs = value_object(arena);
            if (reads_outputs && results[i] != RESULT_SKIPPED) {
                outputs = value_overlay(
                    arena, value_open_object(arena, arena_printf(arena, "needs.%s.outputs", id)),
                    value_get(value_get(known, id), "outputs"));
            }
            need = by_result[results[i]] = value_object(arena);
            value_append(arena, need, "result",
                         value_string(arena, result_name((Result)results[i])));
            value_append(arena, need, "outputs", outputs);
        }
        value_append(arena, needs, id, need);
    }
    return needs;
}

StepWalk walk_begin(Arena *arena, const CoveredJob *job, const Leg *leg, const uint8_t *results)
{
    StepWalk walk = {arena, &job->run->frame->logic, job, .outcomes = value_object(arena)};
    ExpandedJob seen = *job->expanded;
    Value *contexts = value_copy(arena, seen.contexts);
    value_set(arena, contexts, "needs", needs_context(arena, job, results));
    seen.contexts = contexts;
    walk.steps = leg_steps(arena, &seen, leg);
    return walk;
}

static Scope scope_of(const StepWalk *walk, const LegStep *step, const Expr *expr)
{
    Scope scope = {.arena = walk->arena, .contexts = step->contexts};
    if (expr_reads_context(expr, "steps")) {
        Value *contexts = value_copy(walk->arena, step->contexts);
        value_set(walk->arena, contexts, "steps", walk->outcomes);
        scope.contexts = contexts;
    }
    return scope;
}

const char *walk_text(const StepWalk *walk, const LegStep *step, const char *text)
{
    const Expr *expr = text != NULL && strstr(text, "${{") != NULL
                           ? expr_parse_template(walk->arena, text, NOWHERE, NULL, NULL)
                           : NULL;
    if (expr == NULL) {
        return text;
    }
    Scope scope = scope_of(walk, step, expr);
    const Value *value = expr_evaluate(expr, &scope);
    return value != NULL ? value_text(walk->arena, value) : text;
}

static When condition_of(const StepWalk *walk, const LegStep *step, const char *text,
                         bool after_failure)
{
    const Expr *expr =
        text != NULL ? expr_parse_condition(walk->arena, text, NOWHERE, NULL, NULL) : NULL;
    if (expr == NULL) {
        return !after_failure;
    }
    Scope scope = scope_of(walk, step, expr);
    Condition condition = condition_compile(expr, NULL, &scope);
    return condition_when(&condition, walk->logic,
                          &(OpenStatus){.success = !after_failure, .failure = after_failure});
}

When walk_runs(const StepWalk *walk, const LegStep *step, bool after_failure)
{
    When runs = WHEN_ALWAYS;
    for (; step != NULL && runs != WHEN_NEVER; step = step->caller) {
        runs = when_and(walk->logic, runs,
                        condition_of(walk, step, step->written->condition,
                                     after_failure && step->caller == NULL));
    }
    return runs;
}

When walk_tolerates(const StepWalk *walk, const LegStep *step)
{
    When tolerates = WHEN_NEVER;
    for (; step != NULL; step = step->caller) {
        const char *text = step->written->continue_on_error;
        if (text != NULL) {
            tolerates = when_or(walk->logic, tolerates,
                                condition_of(walk, step, text_lower(walk->arena, text), false));
        }
    }
    return tolerates;
}

const char *walk_default(const StepWalk *walk, const LegStep *step, const char *own,
                         const char *key)
{
    const Assignments *around = job_surroundings(walk->job->expanded->job);
    if (own == NULL && step->caller == NULL && around->count > 0) {
        own = assignments_get(around, arena_printf(walk->arena, "defaults.run.%s", key));
    }
    return walk_text(walk, step, own);
}

static void add_runner_variables(Arena *arena, Script *script, const Value *contexts)
{
    static const char *const VARIABLES[][3] = {
        {"GITHUB_EVENT_NAME", "github", "event_name"}, {"GITHUB_REF", "github", "ref"},
        {"GITHUB_REF_NAME", "github", "ref_name"},     {"GITHUB_BASE_REF", "github", "base_ref"},
        {"GITHUB_REPOSITORY", "github", "repository"}, {"RUNNER_OS", "runner", "os"}};
    for (size_t i = 0; i < COUNT_OF(VARIABLES); i++) {
        const Value *value = strstr(script->text, VARIABLES[i][0]) != NULL
                                 ? value_get(value_get(contexts, VARIABLES[i][1]), VARIABLES[i][2])
                                 : NULL;
        if (value != NULL) {
            PUSH(arena, script->env, (Assignment){VARIABLES[i][0], value_text(arena, value)});
        }
    }
}

Script walk_script(const StepWalk *walk, const LegStep *step)
{
    Arena *arena = walk->arena;
    const char *text = walk_text(walk, step, step->written->script);
    Script script = {text != NULL ? text : "",
                     .shell = walk_default(walk, step, step->written->shell, "shell")};
    const Value *env = value_get(step->contexts, "env");
    for (size_t i = 0; env != NULL && i < env->keys.count; i++) {
        PUSH(arena, script.env,
             (Assignment){env->keys.items[i], value_text(arena, env->items.items[i])});
    }
    add_runner_variables(arena, &script, step->contexts);
    return script;
}

void walk_past(StepWalk *walk, const LegStep *step, const char *outcome)
{
    Arena *arena = walk->arena;
    for (; step != NULL; step = step->caller, outcome = NULL) {
        const char *id = step->written->id;
        if (id == NULL) {
            continue;
        }
        Value *own = value_open_object(arena, arena_printf(arena, "steps.%s", id));
        if (outcome != NULL) {
            bool is_skipped = text_equal(outcome, "skipped");
            value_append(arena, own, "outcome", value_string(arena, outcome));
            value_append(arena, own, "conclusion",
                         value_string(arena, is_skipped ? outcome : "success"));
            if (is_skipped) {
                value_append(arena, own, "outputs", value_object(arena));
            }
        }
        value_set(arena, walk->outcomes, id, own);
    }
}
