#include "ciplan/workflow/compiled.h"
#include "ciplan/workflow/traps.h"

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
                  : "the blank or line break outside ${{ }} makes this `if` a string, which counts "
                    "as always true; leave out the ${{ }}");
}

static bool survives_cancellation(Arena *arena, const Job *job)
{
    const Expr *expr = job->templates->condition;
    if (expr == NULL || !expr_calls(expr, "always")) {
        return false;
    }
    Scope scope = {.arena = arena, .contexts = value_object(arena)};
    Condition condition = condition_compile(expr, &job->needs, &scope);
    JobStatus status = {.cancelled = true,
                        .need_results = NEW_ARRAY(arena, uint8_t, job->needs.count)};
    return condition_holds(&condition, &status) != TRUTH_FALSE;
}

/* The file does not say how long a job takes, but may hint at it. NULL if it does not. */
static const char *sign_of_length(Arena *arena, const Job *job)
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
    return NULL;
}

static void warn_of_always(Arena *arena, const Job *job, Diagnostics *diags)
{
    const char *sign = sign_of_length(arena, job);
    if (sign != NULL && survives_cancellation(arena, job)) {
        diag_warn(diags, node_get(job->node, "if")->place, "always-defeats-cancel",
                  "always() keeps \"%s\" going in a cancelled run, and %s; !cancelled() also runs "
                  "it after a failure, but lets it be stopped",
                  job->id, sign);
    }
}

/* A name that `leg`, or a job that it calls, shares with another leg of its matrix; else NULL. */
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
    bool is_certain = leg->other_name == NULL && strchr(leg->name, UNKNOWN_PART) == NULL;
    if (leg->callee_jobs.count > 0 || !is_certain) {
        return NULL;
    }
    const Leg *earlier = map_get(owners, leg->name);
    map_put(arena, owners, leg->name, owner);
    return earlier != NULL && earlier != owner ? leg->name : NULL;
}

static void warn_of_names(Arena *arena, const ExpandedJob *job, Diagnostics *diags)
{
    Map owners = {0};
    for (size_t i = 0; job->legs.count > 1 && i < job->legs.count; i++) {
        const char *name = shared_name(arena, &owners, &job->legs.items[i], &job->legs.items[i]);
        if (name != NULL) {
            const Node *written = node_get(job->job->node, "name");
            diag_warn(diags, (written != NULL ? written : job->job->key)->place,
                      "duplicate-leg-name",
                      "several legs of \"%s\" are named \"%s\"%s, so neither a required check nor "
                      "the history can tell them apart",
                      job->job->id, name,
                      text_ends_with(name, "...") ? " (GitHub cuts names at 100 characters)" : "");
            return;
        }
    }
}

void traps_of_jobs(Arena *arena, const Workflow *workflow, Diagnostics *diags)
{
    bool has_strategy = false;
    EACH (job, workflow->jobs) {
        warn_of_text_in_condition(arena, job, diags);
        warn_of_always(arena, job, diags);
        has_strategy = has_strategy || job->templates->strategy != NULL;
    }
    Expansion expansion = {0};
    if (has_strategy) {
        workflow_expand(arena, workflow, value_object(arena), &expansion, NULL);
    }
    EACH (job, expansion.jobs) {
        warn_of_names(arena, job, diags);
    }
}
