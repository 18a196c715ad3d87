/* GitHub reads a property that does not exist as null, so a slip in a name silently skips a job or
 * empties a label. */
#include "ciplan/workflow/compiled.h"
#include "ciplan/workflow/traps.h"

/* Each search for the name that was meant compares against every name. */
enum { MOST_SEARCHES = 50 };

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    const Workflow *workflow;
    Strings inputs;
    int searches;
} Check;

static void list_properties(Arena *arena, const Template *template, ExprProperties *properties)
{
    if (template == NULL || template->constant != NULL) {
        return;
    }
    if (template->expr != NULL) {
        expr_list_properties(arena, template->expr, properties);
    }
    for (size_t i = 0; i < template->node->count; i++) {
        list_properties(arena, template->items[i], properties);
    }
}

static ExprProperties properties_of(Arena *arena, const Job *job)
{
    const JobTemplates *all = job->templates;
    const Template *templates[] = {
        name_expression(all->name), all->strategy,    all->runs_on, all->timeout,
        all->continue_on_error,     all->concurrency, all->with};
    ExprProperties properties = {0};
    if (all->condition != NULL) {
        expr_list_properties(arena, all->condition, &properties);
    }
    for (size_t i = 0; i < COUNT_OF(templates); i++) {
        list_properties(arena, templates[i], &properties);
    }
    return properties;
}

static bool has_name(const Strings *names, const char *name)
{
    EACH (each, *names) {
        if (text_equal_nocase(*each, name)) {
            return true;
        }
    }
    return false;
}

static void check_need(Check *check, const Job *job, const ExprProperty *property)
{
    if (has_name(&job->needs, property->key)) {
        return;
    }
    check->searches++;
    bool is_job = node_get(node_get(check->workflow->root, "jobs"), property->key) != NULL;
    diag_warn(check->diags, expr_place(property->expr), "undefined-property",
              "needs.%s is always null, since \"%s\" does not need that job%s", property->key,
              job->id,
              is_job ? "; add it to `needs`"
                     : suggestion(check->arena, property->key, job->needs.items, job->needs.count));
}

/* People read a matrix key or an input that is absent on purpose, as in `matrix.flags || ''`. So
 * only one that is close to a real one counts. */
static void check_spelling(Check *check, const ExprProperty *property, const Strings *names)
{
    if (has_name(names, property->key)) {
        return;
    }
    check->searches++;
    const char *hint = suggestion(check->arena, property->key, names->items, names->count);
    if (hint[0] != '\0') {
        diag_warn(check->diags, expr_place(property->expr), "undefined-property",
                  "%s.%s is not defined, so it is always null%s", property->context, property->key,
                  hint);
    }
}

static bool some_leg_has(const Matrix *matrix, const char *key)
{
    EACH (leg, matrix->combinations) {
        if (value_get(leg->values, key) != NULL) {
            return true;
        }
    }
    return false;
}

static void check_job(Check *check, const Job *job)
{
    const Matrix *matrix = job->templates->matrix;
    ExprProperties properties = properties_of(check->arena, job);
    for (size_t i = 0; i < properties.count && check->searches < MOST_SEARCHES; i++) {
        const ExprProperty *property = &properties.items[i];
        if (text_equal_nocase(property->context, "needs")) {
            check_need(check, job, property);
        } else if (text_equal_nocase(property->context, "inputs")) {
            check_spelling(check, property, &check->inputs);
        } else if (text_equal_nocase(property->context, "matrix") && matrix != NULL &&
                   matrix->combinations.count > 0 && !some_leg_has(matrix, property->key)) {
            check_spelling(check, property, &matrix->combinations.items[0].values->keys);
        }
    }
}

void traps_of_properties(Arena *arena, const Workflow *workflow, Diagnostics *diags)
{
    Check check = {.arena = arena, .diags = diags, .workflow = workflow};
    EACH (input, workflow->templates->call_inputs) {
        PUSH(arena, check.inputs, input->name);
    }
    EACH (input, workflow->templates->dispatch_inputs) {
        PUSH(arena, check.inputs, input->name);
    }
    EACH (job, workflow->jobs) {
        check_job(&check, job);
    }
}
