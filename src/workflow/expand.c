/* Evaluates a workflow's jobs for one set of contexts. What GitHub would find wrong only during a
 * run fails one job there, so here it is a warning, and leaves that job unknown or without legs. */
#include "ciplan/workflow/expand.h"

#include "ciplan/workflow/compiled.h"

#include <limits.h>
#include <math.h>

typedef struct {
    Arena *arena;
    Diagnostics *diags; /* all as errors at first; NULL if nobody listens */
    const Workflow *top;
    const Value *github, *vars, *supplied_needs;
    Effort effort;
    bool read_watched, too_large, stopped;
} Expander;

/* One workflow as the top file, or as called by one leg. */
typedef struct {
    const Workflow *workflow;
    const Value *inputs;
    const char *path; /* the caller's, or NULL */
    Names names;      /* likewise */
    Strings unresolved;
    const Value **outputs; /* by job: those known before it runs, or NULL */
} Frame;

static Value *contexts_of(const Expander *expander, const Value *inputs)
{
    Value *contexts = value_object(expander->arena);
    value_append(expander->arena, contexts, "github", expander->github);
    value_append(expander->arena, contexts, "inputs", inputs);
    value_append(expander->arena, contexts, "vars", expander->vars);
    return contexts;
}

static bool has_job(const Workflow *workflow, const char *id)
{
    return node_get(node_get(workflow->root, "jobs"), id) != NULL;
}

/* What the user supplies for a job of a called workflow goes by the job's id too, unless the top
 * file has that id: then by caller/id. */
static const Value *need_context(const Expander *expander, const Frame *frame, const char *id,
                                 const Value *known_outputs)
{
    Arena *arena = expander->arena;
    if (frame->path != NULL && has_job(expander->top, id)) {
        id = arena_printf(arena, "%s/%s", frame->path, id);
    }
    Value *need = value_object(arena);
    const Value *outputs = value_open_object(arena, arena_printf(arena, "needs.%s.outputs", id));
    value_append(arena, need, "result",
                 value_unknown(arena, arena_printf(arena, "needs.%s.result", id)));
    value_append(arena, need, "outputs", value_overlay(arena, outputs, known_outputs));
    return value_overlay(arena, need, value_get(expander->supplied_needs, id));
}

static const Value *needs_context(const Expander *expander, const Frame *frame, const Job *job)
{
    /* A job that may run after a skipped need would find its outputs empty. */
    const Expr *condition = job->templates->condition;
    bool needs_succeeded = condition == NULL || !(expr_calls(condition, "always") ||
                                                  expr_calls(condition, "cancelled") ||
                                                  expr_calls(condition, "failure"));
    Value *needs = value_object(expander->arena);
    for (size_t i = 0; i < job->needs.count; i++) {
        const Value *known =
            needs_succeeded ? frame->outputs[job->templates->needs.items[i]] : NULL;
        value_append(expander->arena, needs, job->needs.items[i],
                     need_context(expander, frame, job->needs.items[i], known));
    }
    return needs;
}

static const Value *known_outputs(const Scope *scope, const JobTemplates *templates)
{
    Arena *arena = scope->arena;
    const Scope quiet = {.arena = arena, .contexts = scope->contexts};
    Value *outputs = NULL;
    EACH (output, templates->outputs) {
        const Value *value = evaluate_passing_watch(output->template, &quiet);
        if (value->kind != VALUE_UNKNOWN && !value_is_collection(value)) {
            Value *text = value_string(arena, value_text(arena, value));
            text->watched = value->watched;
            outputs = outputs != NULL ? outputs : value_object(arena);
            value_append(arena, outputs, output->name, text);
        }
    }
    return outputs;
}

static const Value *strategy_context(Arena *arena, const ExpandedJob *job, Field strategy,
                                     size_t count)
{
    const Value *unknown = value_derived(arena, strategy.value);
    const Value *total = job->matrix_unknown ? unknown : value_number(arena, (double)count);
    const Value *max_parallel = field_member(strategy, "max-parallel").value;
    Value *context = value_object(arena);
    value_append(arena, context, "fail-fast",
                 job->fail_fast == TRUTH_UNKNOWN ? unknown
                                                 : value_bool(job->fail_fast == TRUTH_TRUE));
    value_append(arena, context, "job-index",
                 job->matrix_unknown ? unknown : value_number(arena, (double)job->legs.count));
    value_append(arena, context, "job-total", total);
    value_append(arena, context, "max-parallel",
                 job->max_parallel > 0 || max_parallel->kind == VALUE_UNKNOWN ? max_parallel
                                                                              : total);
    return context;
}

static bool may_add_leg(Expander *expander, const Job *job)
{
    expander->effort.jobs++;
    if (!expander->stopped && !effort_check(&expander->effort, expander->arena, expander->top->path,
                                            job->key->place, expander->diags)) {
        expander->stopped = expander->too_large = true;
    }
    return !expander->stopped;
}

static ExpandedJobs expand_frame(Expander *expander, Frame *frame);

static void expand_call(Expander *expander, Scope *scope, const ExpandedJob *job, Names names,
                        Leg *leg)
{
    const Workflow *callee = job->job->callee;
    Frame frame = {.workflow = callee, .path = job->path, .names = names};
    frame.inputs = inputs_of_call(scope, job->job);
    frame.unresolved = leg->unresolved;
    Scope inner = {scope->arena, contexts_of(expander, frame.inputs), scope->diags, false};
    leg->callee_concurrency = field_concurrency(
        &inner, field_evaluate(callee->templates->concurrency, &inner, "concurrency"));
    scope->read_watched |= inner.read_watched;
    leg->callee_jobs = expand_frame(expander, &frame);
}

/* The scope holds the leg's `matrix`. */
static Leg expand_leg(Expander *expander, const Frame *frame, Scope *scope, const ExpandedJob *job,
                      Combination combination)
{
    Arena *arena = expander->arena;
    const JobTemplates *templates = job->job->templates;
    Leg leg = {0};
    EACH (path, frame->unresolved) {
        PUSH(arena, leg.unresolved, *path);
    }
    if (job->has_matrix && templates->matrix == NULL) {
        value_unknown_paths(arena, combination.values, &leg.unresolved);
    }
    if (job->has_matrix && !job->matrix_unknown) {
        leg.matrix = combination.values;
        leg.axes = combination.axes;
    }
    Names names =
        names_join(arena, frame->names,
                   name_evaluate(templates->name, scope, combination.axes, &leg.unresolved));
    leg.name = names.pattern;
    leg.shown_name = names.shown;
    leg.other_name = names.other;
    leg.concurrency =
        field_concurrency(scope, field_evaluate(templates->concurrency, scope, "concurrency"));
    if (job->job->callee != NULL) {
        expand_call(expander, scope, job, names, &leg);
    } else if (job->job->uses == NULL) {
        Field runs_on = field_evaluate(templates->runs_on, scope, "runs-on");
        leg.runs_on = field_labels(scope, runs_on);
        value_unknown_paths(arena, runs_on.value, &leg.unresolved);
        double minutes =
            field_number(scope, field_evaluate(templates->timeout, scope, "timeout-minutes"));
        leg.timeout_minutes = minutes < 0 ? 0 : minutes < 1 ? minutes : trunc(minutes);
        leg.continue_on_error = field_truth(
            scope, field_evaluate(templates->continue_on_error, scope, "continue-on-error"), false);
    }
    return leg;
}

/* Sets what the strategy decides, and gives one combination for each leg. */
static Matrix expand_strategy(Expander *expander, Scope *scope, ExpandedJob *job, Field strategy)
{
    Arena *arena = expander->arena;
    double max_parallel = field_number(scope, field_member(strategy, "max-parallel"));
    job->max_parallel = max_parallel >= 1 && max_parallel < INT_MAX ? (int)max_parallel : 0;
    job->fail_fast = field_truth(scope, field_member(strategy, "fail-fast"), true);
    Field field = field_member(strategy, "matrix");
    job->has_matrix = field.value->kind != VALUE_NULL;
    Matrix matrix = {.state = MATRIX_LISTED};
    if (!job->has_matrix) {
        PUSH(arena, matrix.combinations, (Combination){.values = value_null()});
        return matrix;
    }
    const Matrix *built = job->job->templates->matrix;
    matrix = built != NULL ? *built : matrix_build(scope, field);
    expander->effort.comparisons += built != NULL ? 0 : matrix.comparisons;
    expander->too_large |= matrix.state == MATRIX_TOO_LARGE;
    job->matrix_unknown = matrix.state == MATRIX_UNKNOWN;
    if (job->matrix_unknown) {
        const Value *unknown = value_derived(arena, field.value);
        PUSH(arena, matrix.combinations, (Combination){unknown, unknown});
    }
    return matrix;
}

static ExpandedJob expand_job(Expander *expander, Frame *frame, size_t index)
{
    Arena *arena = expander->arena;
    const Job *source = &frame->workflow->jobs.items[index];
    const JobTemplates *templates = source->templates;
    ExpandedJob job = {.job = source, .workflow = frame->workflow, .path = source->id};
    if (frame->path != NULL) {
        job.path = arena_printf(arena, "%s/%s", frame->path, source->id);
    }
    job.skipped_name = name_join(arena, frame->names.pattern, name_as_written(templates->name));
    EACH (need, templates->needs) {
        PUSH(arena, job.needs, *need);
    }
    Value *contexts = contexts_of(expander, frame->inputs);
    if (templates->reads_needs) {
        value_append(arena, contexts, "needs", needs_context(expander, frame, source));
    }
    job.contexts = contexts;
    Scope scope = {arena, contexts, expander->diags, false};
    job.condition = condition_compile(templates->condition, &source->needs, &scope);
    frame->outputs[index] = known_outputs(&scope, templates);
    Field strategy = field_evaluate(templates->strategy, &scope, "strategy");
    Matrix matrix = expand_strategy(expander, &scope, &job, strategy);
    /* A job without legs counts too, or a tree of them would have no bound. */
    if (matrix.combinations.count == 0) {
        may_add_leg(expander, source);
    }
    for (size_t i = 0; i < matrix.combinations.count && may_add_leg(expander, source); i++) {
        value_set(arena, contexts, "matrix", matrix.combinations.items[i].values);
        if (templates->reads_strategy) {
            value_set(arena, contexts, "strategy",
                      strategy_context(arena, &job, strategy, matrix.combinations.count));
        }
        Leg leg = expand_leg(expander, frame, &scope, &job, matrix.combinations.items[i]);
        PUSH(arena, job.legs, leg);
    }
    expander->read_watched |= scope.read_watched;
    return job;
}

static ExpandedJobs expand_frame(Expander *expander, Frame *frame)
{
    size_t count = frame->workflow->jobs.count;
    ExpandedJobs jobs = {NEW_ARRAY(expander->arena, ExpandedJob, count), count, count};
    frame->outputs = NEW_ARRAY(expander->arena, const Value *, count);
    EACH (index, frame->workflow->templates->order) {
        jobs.items[*index] = expand_job(expander, frame, *index);
        if (expander->stopped) {
            return (ExpandedJobs){0};
        }
    }
    return jobs;
}

static const Value *context_named(Arena *arena, const Value *contexts, const char *name)
{
    const Value *context = value_get(contexts, name);
    return context != NULL ? context : value_unknown(arena, name);
}

static Expander expander_for(Arena *arena, const Workflow *workflow, const Value *contexts)
{
    return (Expander){.arena = arena,
                      .top = workflow,
                      .github = context_named(arena, contexts, "github"),
                      .vars = context_named(arena, contexts, "vars"),
                      .supplied_needs = value_get(contexts, "needs"),
                      .effort.bytes_at_start = arena_size(arena)};
}

bool workflow_expand(Arena *arena, const Workflow *workflow, const Value *contexts,
                     Expansion *expansion, Diagnostics *diags)
{
    *expansion = (Expansion){0};
    if (workflow->broken) {
        return false;
    }
    Diagnostics faults = {.arena = arena};
    Expander expander = expander_for(arena, workflow, contexts);
    expander.diags = diags != NULL ? &faults : NULL;
    Frame frame = {.workflow = workflow, .inputs = inputs_of_run(arena, workflow, contexts)};
    expansion->jobs = expand_frame(&expander, &frame);
    expansion->read_watched = expander.read_watched;
    EACH (fault, faults.list) {
        if (expander.too_large && text_equal(fault->code, "limit")) {
            diag_error(diags, fault->place, fault->code, "%s", fault->text);
        } else {
            diag_warn(diags, fault->place, "fails-at-run-time", "this would fail in a run: %s",
                      fault->text);
        }
    }
    return !expander.too_large;
}

Concurrency workflow_concurrency(Arena *arena, const Workflow *workflow, const Value *contexts)
{
    const Template *template = workflow->templates->concurrency;
    if (template == NULL || workflow->broken) {
        return (Concurrency){0};
    }
    Scope scope = {.arena = arena, .contexts = contexts};
    if (template_reads(template, "inputs")) {
        Expander expander = expander_for(arena, workflow, contexts);
        scope.contexts = contexts_of(&expander, inputs_of_run(arena, workflow, contexts));
    }
    return field_concurrency(&scope, field_evaluate(template, &scope, "concurrency"));
}
