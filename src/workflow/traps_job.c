#include "ciplan/workflow/compiled.h"
#include "ciplan/workflow/traps.h"
#include "ciplan/workflow/words.h"

#include <string.h>

/* A timeout above this tells of a job that does real work. */
enum { LONGEST_CLEANUP_MINUTES = 15 };

static void warn_of_text_in_condition(Arena *arena, const Job *job, Diagnostics *diags)
{
    const Node *node = node_get(job->node, "if");
    if (node == NULL || strstr(node->text, "${{") == NULL || !expr_template_has_text(node->text)) {
        return;
    }
    diag_warn(diags, node->place, "if-always-true", "%s",
              expr_template_has_text(text_trim(arena, node->text))
                  ? "text outside ${{ }} makes this `if` a string, which is always true; put the "
                    "whole condition inside one ${{ }}"
                  : "the blank outside ${{ }} makes this `if` a string, which counts "
                    "as always true; leave out the ${{ }}");
}

static bool survives_cancellation(Arena *arena, const Job *job)
{
    Scope scope = {.arena = arena, .contexts = value_object(arena)};
    Condition condition = condition_compile(job->templates->condition, &job->needs, &scope);
    JobStatus status = {.cancelled = true,
                        .need_results = NEW_ARRAY(arena, uint8_t, job->needs.count)};
    return condition_holds(&condition, &status) != TRUTH_FALSE;
}

static bool runs_tests(const Job *job)
{
    static const char *const commands[] = {
        "make test", "make check", "npm test",   "npm run test", "yarn test", "pnpm test",
        "pytest",    "go test",    "cargo test", "dotnet test",  "ctest",     "playwright test"};
    const Node *steps = node_get(job->node, "steps");
    for (size_t i = 0; steps != NULL && i < steps->count; i++) {
        const Node *script = node_get(steps->items[i], "run");
        for (size_t at = 0; script != NULL && script->text != NULL && at < COUNT_OF(commands);
             at++) {
            if (strstr(script->text, commands[at]) != NULL) {
                return true;
            }
        }
    }
    return false;
}

/* The file does not say how long a job takes, but may hint at it. NULL if it does not. */
static const char *sign_of_length(Arena *arena, const Workflow *workflow, const Job *job)
{
    const Node *timeout = node_get(job->node, "timeout-minutes");
    if (timeout != NULL && timeout->kind == NODE_NUMBER) {
        return timeout->number > LONGEST_CLEANUP_MINUTES
                   ? arena_printf(arena, "it may take %g minutes", timeout->number)
                   : NULL;
    }
    if (node_get(node_get(job->node, "strategy"), "matrix") != NULL) {
        return "it has a matrix";
    }
    bool cancels = node_get(node_get(workflow->root, "concurrency"), "cancel-in-progress") != NULL;
    return cancels && runs_tests(job) ? "it seems to run tests, which the next push waits for"
                                      : NULL;
}

static void warn_of_always(Arena *arena, const Workflow *workflow, const Job *job,
                           Diagnostics *diags)
{
    const Expr *condition = job->templates->condition;
    if (condition == NULL || !expr_calls(condition, "always")) {
        return;
    }
    const char *sign = sign_of_length(arena, workflow, job);
    if (sign != NULL && survives_cancellation(arena, job)) {
        diag_warn(diags, node_get(job->node, "if")->place, "always-defeats-cancel",
                  "always() keeps \"%s\" going in a cancelled run, and %s; !cancelled() also runs "
                  "it after a failure, but lets it be stopped",
                  job->id, sign);
    }
}

static void warn_of_name(const Job *job, const char *name, Diagnostics *diags)
{
    const Node *written = node_get(job->node, "name");
    diag_warn(diags, (written != NULL ? written : job->key)->place, "duplicate-leg-name",
              "several legs of \"%s\" are named \"%s\"%s, so neither a required check nor the "
              "history can tell them apart",
              job->id, name,
              text_ends_with(name, "...") ? " (GitHub cuts names at 100 characters)" : "");
}

/* Notes that the name is `owner`'s, and tells whether another leg is certain to have it too. */
static bool is_taken(Arena *arena, Map *owners, Names names, const void *owner)
{
    if (names.other != NULL || strchr(names.pattern, UNKNOWN_PART) != NULL) {
        return false;
    }
    const void *earlier = map_get(owners, names.pattern);
    map_put(arena, owners, names.pattern, owner);
    return earlier != NULL && earlier != owner;
}

static void warn_of_own_names(Arena *arena, const Job *job, Diagnostics *diags)
{
    Value *contexts = value_object(arena);
    Scope scope = {.arena = arena, .contexts = contexts};
    Map owners = {0};
    Strings unresolved = {0};
    EACH (leg, job->templates->matrix->combinations) {
        value_set(arena, contexts, "matrix", leg->values);
        Names names = name_evaluate(job->templates->name, &scope, leg->axes, &unresolved);
        if (is_taken(arena, &owners, names, leg)) {
            warn_of_name(job, names.pattern, diags);
            return;
        }
        if (!traps_may_go_on(arena, diags)) {
            return;
        }
    }
}

/* A name under `leg` that another leg of the calling job has too; else NULL. */
static const char *shared_name(Arena *arena, Map *owners, const Leg *owner, const Leg *leg)
{
    EACH (job, leg->callee_jobs) {
        EACH (inner, job->legs) {
            const char *name = shared_name(arena, owners, owner, inner);
            if (name != NULL) {
                return name;
            }
        }
    }
    Names names = {.pattern = leg->name, .other = leg->other_name};
    return leg->callee_jobs.count == 0 && is_taken(arena, owners, names, owner) ? leg->name : NULL;
}

/* Legs of one name may still call jobs whose names differ by their inputs. */
static void warn_of_called_names(Arena *arena, const ExpandedJob *job, Diagnostics *diags)
{
    Map owners = {0};
    EACH (leg, job->legs) {
        const char *name = shared_name(arena, &owners, leg, leg);
        if (name != NULL) {
            warn_of_name(job->job, name, diags);
            return;
        }
    }
}

bool labels_are_retired(const Strings *labels)
{
    static const char RETIRED[] =
        "ubuntu-16.04 ubuntu-18.04 ubuntu-20.04 windows-2016 windows-2019 macos-10.15 "
        "macos-11 macos-12 macos-12-large macos-13 macos-13-large macos-13-xlarge";
    return labels->count == 1 && words_contain(RETIRED, labels->items[0]);
}

static void warn_of_retired_label(const Node *node, Diagnostics *diags)
{
    if (node == NULL || node->kind != NODE_STRING) {
        return;
    }
    const char *label = node->text;
    if (labels_are_retired(&(Strings){.items = &label, .count = 1})) {
        diag_warn(diags, node->place, "runner-retired",
                  "GitHub has retired %s, so no runner takes this job", label);
    }
}

void traps_of_jobs(Arena *arena, const Workflow *workflow, Diagnostics *diags)
{
    bool calls_from_matrix = false;
    EACH (job, workflow->jobs) {
        if (!traps_may_go_on(arena, diags)) {
            return;
        }
        warn_of_text_in_condition(arena, job, diags);
        warn_of_retired_label(node_get(job->node, "runs-on"), diags);
        warn_of_always(arena, workflow, job, diags);
        if (job->templates->matrix != NULL && job->uses == NULL) {
            warn_of_own_names(arena, job, diags);
        }
        calls_from_matrix |= job->templates->matrix != NULL && job->callee != NULL;
    }
    Expansion expansion = {0};
    if (calls_from_matrix) {
        workflow_expand(arena, workflow, value_object(arena), &expansion, NULL);
    }
    EACH (job, expansion.jobs) {
        if (job->job->callee != NULL && job->legs.count > 1) {
            warn_of_called_names(arena, job, diags);
        }
    }
}
