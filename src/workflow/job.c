/* Reads one job. Only the keys that the plan rests on are parsed here; steps are in traits.c. */
#include "ciplan/workflow/compiled.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_ID = 100 };

static const char *const BEFORE_MATRIX[] = {"github", "inputs", "vars", "needs", NULL};
static const char *const WITH_MATRIX[] = {"github", "inputs",   "vars", "needs",
                                          "matrix", "strategy", NULL};

static const KeyRule JOB_KEYS[] = {
    {"name", true, NULL},
    {"needs", true, NULL},
    {"if", true, NULL},
    {"runs-on", true, NULL},
    {"strategy", true, NULL},
    {"timeout-minutes", true, NULL},
    {"continue-on-error", true, NULL},
    {"concurrency", true, NULL},
    {"uses", true, NULL},
    {"with", true, NULL},
    {"steps", false, NULL},
    {"secrets", false, NULL},
    {"permissions", false, NULL},
    {"environment", false, NULL},
    {"outputs", false, NULL},
    {"env", false, NULL},
    {"defaults", false, NULL},
    {"container", false, NULL},
    {"services", false, NULL},
    {"cancel-timeout-minutes", false, NULL},
    {"snapshot", false, NULL},
    {"cache-mode", false, NULL},
    {"matrix", true, "strategy"},
    {"fail-fast", true, "strategy"},
    {"max-parallel", true, "strategy"},
    {"include", true, "strategy.matrix"},
    {"exclude", true, "strategy.matrix"},
    {"cancel-in-progress", true, "concurrency"},
};

static void check_id(Scope *scope, const Job *job)
{
    bool sound = isalpha((unsigned char)job->id[0]) || job->id[0] == '_';
    for (const char *at = job->id; *at != '\0'; at++) {
        sound = sound && (isalnum((unsigned char)*at) || *at == '_' || *at == '-');
    }
    if (!sound || strlen(job->id) > LONGEST_ID) {
        diag_error(scope->diags, job->key->place, "bad-job-id",
                   "a job's id starts with a letter or _, and has at most %d letters, digits, - "
                   "and _; other text goes under name",
                   LONGEST_ID);
    }
}

/* ./PATH, $/PATH or OWNER/REPO/PATH@REF */
static CallTarget read_target(Scope *scope, const Node *uses)
{
    Arena *arena = scope->arena;
    const char *text = uses->kind == NODE_STRING ? text_trim(arena, uses->text) : "";
    const char *folder = strstr(text, "/.github/workflows/");
    const char *at_sign = folder != NULL ? strchr(folder, '@') : NULL;
    CallTarget target = {0};
    if (text_starts_with(text, "./") || text_starts_with(text, "$/")) {
        target.path = folder == text + 1 && at_sign == NULL ? text + 2 : NULL;
    } else if (at_sign != NULL && at_sign[1] != '\0' && text[0] != '/') {
        target.repository = arena_strndup(arena, text, (size_t)(folder - text));
        const char *slash = strchr(target.repository, '/');
        if (slash != NULL && slash[1] != '\0' && strchr(slash + 1, '/') == NULL) {
            target.path = arena_strndup(arena, folder + 1, (size_t)(at_sign - folder - 1));
            target.ref = at_sign + 1;
        }
    }
    if (target.path == NULL || strstr(text, "../") != NULL || strstr(text, "${{") != NULL) {
        diag_error(scope->diags, uses->place, "bad-call",
                   "a job's uses must be ./.github/workflows/FILE or "
                   "OWNER/REPO/.github/workflows/FILE@REF, without expressions");
        return (CallTarget){0};
    }
    return target;
}

static void read_call(Scope *scope, Job *job, JobTemplates *templates)
{
    static const char *const refused[] = {"runs-on", "steps", "timeout-minutes",
                                          "continue-on-error"};
    const Node *uses = node_get(job->node, "uses");
    job->uses = uses->text != NULL ? uses->text : "";
    templates->target = read_target(scope, uses);
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        const Node *key = node_get_key(job->node, refused[i]);
        if (key != NULL) {
            diag_error(scope->diags, key->place, "bad-call",
                       "a job that calls a workflow cannot have %s; set it in the called workflow",
                       refused[i]);
        }
    }
    Field with = field_evaluate(templates->with, scope, "with");
    if (!field_is_unset(with) && with.value->kind != VALUE_OBJECT &&
        with.value->kind != VALUE_UNKNOWN) {
        field_refuse(scope, with, "a mapping");
    }
}

static bool has_key_like(const Node *map, const char *key)
{
    bool found = false;
    for (size_t i = 0; i < map->count && !found; i++) {
        found = text_nearest(map->keys[i]->text, &key, 1) != NULL;
    }
    return found;
}

static void check_runner_job(Scope *scope, const Job *job, const JobTemplates *templates)
{
    if (templates->runs_on != NULL) {
        field_labels(scope, field_evaluate(templates->runs_on, scope, "runs-on"));
    } else if (!has_key_like(job->node, "runs-on")) {
        diag_error(scope->diags, job->key->place, "missing-key",
                   "the job \"%s\" needs runs-on, or uses to call a workflow", job->id);
    }
    field_number(scope, field_evaluate(templates->timeout, scope, "timeout-minutes"));
    field_truth(scope, field_evaluate(templates->continue_on_error, scope, "continue-on-error"),
                false);
    const Node *steps = node_get(job->node, "steps");
    if (steps != NULL && steps->kind != NODE_LIST) {
        diag_error(scope->diags, steps->place, "bad-value", "steps must be a list, not %s",
                   node_describe(scope->arena, steps));
    }
}

static void read_strategy(Scope *scope, JobTemplates *templates)
{
    static const char *const keys[] = {"matrix", "fail-fast", "max-parallel", NULL};
    Field strategy = field_evaluate(templates->strategy, scope, "strategy");
    if (strategy.value->kind == VALUE_NULL || strategy.value->kind == VALUE_UNKNOWN) {
        return;
    }
    field_is_mapping_of(scope, strategy, keys);
    field_truth(scope, field_member(strategy, "fail-fast"), true);
    field_number(scope, field_member(strategy, "max-parallel"));
    Field written = field_member(strategy, "matrix");
    if (written.value->kind != VALUE_NULL) {
        Matrix matrix = matrix_build(scope, written);
        templates->matrix_comparisons = matrix.comparisons;
        Strings paths = {0};
        if (!value_unknown_paths(scope->arena, written.value, &paths)) {
            templates->matrix = arena_copy(scope->arena, &matrix, 1, sizeof matrix);
        }
    }
}

static void read_condition(Scope *scope, const Node *node, JobTemplates *templates)
{
    const ExprRules rules = {.contexts = BEFORE_MATRIX, .status_functions = true};
    if (node == NULL || node->kind == NODE_NULL) {
        return;
    }
    if (!node_is_scalar(node)) {
        diag_error(scope->diags, node->place, "bad-value", "if must be an expression, not %s",
                   node_describe(scope->arena, node));
        return;
    }
    const char *text = node->kind == NODE_BOOL ? (node->boolean ? "true" : "false") : node->text;
    templates->condition =
        expr_parse_condition(scope->arena, text, node->place, &rules, scope->diags);
}

/* An output that names anything else, such as a step, stays unknown. */
static void read_outputs(Arena *arena, const Node *outputs, JobTemplates *templates)
{
    const ExprRules rules = {.contexts = BEFORE_MATRIX};
    Scope quiet = {.arena = arena};
    for (size_t i = 0; outputs != NULL && outputs->kind == NODE_MAP && i < outputs->count; i++) {
        const Node *node = outputs->items[i];
        if (node_is_scalar(node) && strstr(node->text, "steps.") == NULL) {
            Output output = {outputs->keys[i]->text, template_compile(&quiet, node, &rules)};
            PUSH(arena, templates->outputs, output);
            templates->reads_needs |= template_reads(output.template, "needs");
        }
    }
}

static const Template *compile(Scope *scope, const Job *job, JobTemplates *templates,
                               const char *key)
{
    const ExprRules rules = {.contexts = text_equal(key, "strategy") ? BEFORE_MATRIX : WITH_MATRIX};
    const Template *template = template_compile(scope, node_get(job->node, key), &rules);
    templates->reads_needs |= template_reads(template, "needs");
    templates->reads_strategy |= template_reads(template, "strategy");
    return template;
}

JobTemplates *job_read(Scope *scope, Job *job)
{
    JobTemplates *templates = NEW(scope->arena, JobTemplates);
    job->templates = templates;
    check_id(scope, job);
    if (job->node->kind != NODE_MAP) {
        diag_error(scope->diags, job->key->place, "bad-value",
                   "the job \"%s\" must be a mapping with runs-on or uses, not %s", job->id,
                   node_describe(scope->arena, job->node));
        return templates;
    }
    keys_check(scope, job->node, JOB_KEYS, COUNT_OF(JOB_KEYS));
    read_condition(scope, node_get(job->node, "if"), templates);
    templates->reads_needs =
        templates->condition != NULL && expr_reads_context(templates->condition, "needs");
    templates->name = name_compile(scope, job->id, compile(scope, job, templates, "name"));
    templates->strategy = compile(scope, job, templates, "strategy");
    templates->runs_on = compile(scope, job, templates, "runs-on");
    templates->timeout = compile(scope, job, templates, "timeout-minutes");
    templates->continue_on_error = compile(scope, job, templates, "continue-on-error");
    templates->concurrency = compile(scope, job, templates, "concurrency");
    templates->with = compile(scope, job, templates, "with");
    read_strategy(scope, templates);
    read_outputs(scope->arena, node_get(job->node, "outputs"), templates);
    field_concurrency(scope, field_evaluate(templates->concurrency, scope, "concurrency"));
    if (node_get(job->node, "uses") != NULL) {
        read_call(scope, job, templates);
    } else {
        check_runner_job(scope, job, templates);
    }
    return templates;
}
