#include "ciplan/workflow/compiled.h"

#include <string.h>

enum { GITHUB_MAX_KILOBYTES = 500 };

static const KeyRule WORKFLOW_KEYS[] = {
    {"name", false, NULL},
    {"run-name", false, NULL},
    {"description", false, NULL},
    {"cache-mode", false, NULL},
    {"on", true, NULL},
    {"jobs", true, NULL},
    {"concurrency", true, NULL},
    {"permissions", false, NULL},
    {"env", false, NULL},
    {"defaults", false, NULL},
    {"cancel-in-progress", true, "concurrency"},
    {"timeout-minutes", true, "a job"},
    {"strategy", true, "a job"},
    {"runs-on", true, "a job"},
    {"if", true, "a job"},
};

bool effort_check(const Effort *effort, const Arena *arena, const char *path, Place place,
                  Diagnostics *diags)
{
    const struct {
        size_t used, most;
        const char *unit;
    } limits[] = {
        {effort->jobs, WORKFLOW_MAX_JOBS, "jobs"},
        {effort->comparisons, MATRIX_MAX_COMPARISONS, "comparisons with include and exclude"},
        {(arena_size(arena) - effort->bytes_at_start) >> 20U, WORKFLOW_MAX_MEBIBYTES, "MiB"},
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        if (limits[i].used > limits[i].most) {
            return diag_error(diags, place, "limit", "%s expands to more than the limit of %zu %s",
                              path, limits[i].most, limits[i].unit);
        }
    }
    return true;
}

static void read_jobs(Scope *scope, Workflow *workflow, WorkflowTemplates *whole)
{
    const Node *jobs = node_get(workflow->root, "jobs");
    if (jobs == NULL || jobs->kind != NODE_MAP || jobs->count == 0) {
        diag_error(scope->diags, node_of_key(workflow->root, "jobs")->place, "missing-key",
                   "a workflow needs \"jobs\", a mapping with at least one job");
        return;
    }
    if (jobs->count > WORKFLOW_MAX_JOBS) {
        diag_error(scope->diags, jobs->place, "limit",
                   "this workflow has more than the limit of %d jobs", WORKFLOW_MAX_JOBS);
        return;
    }
    JobTemplates **templates = NEW_ARRAY(scope->arena, JobTemplates *, jobs->count);
    Effort effort = {.bytes_at_start = arena_size(scope->arena)};
    for (size_t i = 0; i < jobs->count; i++) {
        Job job = {.id = jobs->keys[i]->text, .key = jobs->keys[i], .node = jobs->items[i]};
        job.cache = trait_cache_create(scope->arena, workflow);
        templates[i] = job_read(scope, &job);
        PUSH(scope->arena, workflow->jobs, job);
        workflow->has_inner_groups |= templates[i]->concurrency != NULL;
        const Matrix *matrix = templates[i]->matrix;
        effort.jobs += matrix != NULL ? matrix->combinations.count : 1;
        effort.comparisons += templates[i]->matrix_comparisons;
        /* A matrix that is past the limit by itself has said so. */
        if (templates[i]->matrix_comparisons > MATRIX_MAX_COMPARISONS ||
            scope->diags->error_count >= WORKFLOW_MAX_ERRORS ||
            !effort_check(&effort, scope->arena, workflow->path, job.key->place, scope->diags)) {
            return;
        }
    }
    needs_link(scope, workflow, templates, whole);
}

static void read_root(Scope *scope, Workflow *workflow, WorkflowTemplates *whole)
{
    static const char *const contexts[] = {"github", "inputs", "vars", NULL};
    const Node *root = workflow->root;
    if (root->kind != NODE_MAP) {
        diag_error(scope->diags, root->place, "not-a-workflow",
                   "a workflow is a mapping with \"on\" and \"jobs\", but this file holds %s",
                   node_describe(scope->arena, root));
        return;
    }
    keys_check(scope, root, WORKFLOW_KEYS, COUNT_OF(WORKFLOW_KEYS));
    const Node *name = node_get(root, "name");
    if (name != NULL && node_is_scalar(name) && name->kind != NODE_NULL && name->text[0] != '\0') {
        workflow->name = name->text;
    }
    const Node *on = node_get(root, "on");
    if (on == NULL) {
        diag_error(scope->diags, root->place, "missing-key",
                   "a workflow needs \"on\", the events that start it");
    } else {
        triggers_read(scope->arena, on, &workflow->triggers, scope->diags);
    }
    whole->call_inputs = inputs_read(scope, on, "workflow_call");
    whole->dispatch_inputs = inputs_read(scope, on, "workflow_dispatch");
    whole->concurrency =
        template_compile(scope, node_get(root, "concurrency"), &(ExprRules){.contexts = contexts});
    field_concurrency(scope, field_evaluate(whole->concurrency, scope, "concurrency"));
    read_jobs(scope, workflow, whole);
}

static int by_place(const void *a, const void *b)
{
    const Diagnostic *first = a;
    const Diagnostic *second = b;
    int order = strcmp(first->place.file != NULL ? first->place.file : "",
                       second->place.file != NULL ? second->place.file : "");
    order = order != 0 ? order : ORDER(first->place.line, second->place.line);
    order = order != 0 ? order : ORDER(first->place.column, second->place.column);
    return order != 0 ? order : strcmp(first->text, second->text);
}

void faults_sort(Diagnostics *diags)
{
    SORT(diags->list, by_place);
}

Workflow *workflow_read(Arena *arena, const Source *source, Diagnostics *diags)
{
    Diagnostics own = {.arena = arena};
    Scope scope = {.arena = arena, .diags = &own};
    WorkflowTemplates *whole = NEW(arena, WorkflowTemplates);
    Workflow *workflow = NEW(arena, Workflow);
    *workflow = (Workflow){
        .path = source->path, .name = source->path, .source = source, .templates = whole};
    if (source->length > (size_t)GITHUB_MAX_KILOBYTES * 1024) {
        diag_error(&own, (Place){.file = source->path}, "too-large",
                   "this file has %zu KB, and GitHub starts no run of one over %d KB",
                   (source->length + 1023) / 1024, GITHUB_MAX_KILOBYTES);
    }
    workflow->root = yaml_read_despite_errors(arena, source, &own);
    if (workflow->root != NULL) {
        read_root(&scope, workflow, whole);
    }
    workflow->broken = whole->has_errors = own.error_count > 0;
    faults_sort(&own);
    diag_merge(diags, &own);
    return workflow;
}

bool workflow_can_start(const Workflow *workflow)
{
    EACH (trigger, workflow->triggers) {
        if (!text_equal(trigger->event, "workflow_call")) {
            return true;
        }
    }
    return false;
}

bool workflow_follows(const Workflow *follower, const Workflow *workflow)
{
    const Trigger *trigger = triggers_find(&follower->triggers, "workflow_run");
    for (size_t i = 0; trigger != NULL && i < trigger->workflows.count; i++) {
        const char *name = trigger->workflows.items[i];
        if (text_equal_nocase(name, workflow->name) ||
            filter_pattern_matches(name, workflow->name)) {
            return true;
        }
    }
    return false;
}

bool workflow_reaches(const Workflow *workflow, const char *path)
{
    if (workflow == NULL || text_equal(workflow->path, path)) {
        return workflow != NULL;
    }
    const Workflow *previous = NULL;
    EACH (job, workflow->jobs) {
        if (!workflow->broken && job->callee != previous && workflow_reaches(job->callee, path)) {
            return true;
        }
        previous = job->callee;
    }
    return false;
}
