/* Fills a leg's values into its steps, and works out what each does. */
#include "ciplan/workflow/leg_steps.h"

#include "ciplan/base/hash.h"

#include <string.h>

enum { MOST_ACTION_LEVELS = 10, MOST_STEPS = 2000 };

static const char OPEN[] = "${{";

/* NULL unless its value is the same in every run. */
static const char *settled_text(Arena *arena, const Value *contexts, const char *source)
{
    const Expr *expr = expr_parse(arena, source, NOWHERE, NULL, NULL);
    if (expr == NULL || (expr_reads_context(expr, "github") && !text_equal(source, "github.job"))) {
        return NULL;
    }
    Scope scope = {.arena = arena, .contexts = contexts};
    const Value *value = expr_evaluate(expr, &scope);
    return value != NULL && value->kind != VALUE_UNKNOWN && !scope.read_watched
               ? value_text(arena, value)
               : NULL;
}

/* An expression that is not settled gives way to `otherwise`, or stays if that is NULL. */
static const char *fill_in(Arena *arena, const Value *contexts, const char *text,
                           const char *otherwise)
{
    Buffer filled = {.arena = arena};
    const char *open = NULL;
    const char *close = NULL;
    while (text != NULL && (open = strstr(text, OPEN)) != NULL &&
           (close = strstr(open, "}}")) != NULL) {
        const char *inner = open + strlen(OPEN);
        const char *source = text_trim(arena, arena_strndup(arena, inner, (size_t)(close - inner)));
        const char *value = settled_text(arena, contexts, source);
        value = value != NULL ? value : otherwise;
        buffer_append(&filled, text, (size_t)(open - text));
        buffer_puts(&filled, value != NULL ? value : arena_printf(arena, "${{ %s }}", source));
        text = close + strlen("}}");
    }
    if (filled.data == NULL) {
        return text;
    }
    buffer_puts(&filled, text);
    return buffer_text(&filled);
}

static Assignments fill_all(Arena *arena, const Value *contexts, const Assignments *written)
{
    Assignments filled = {0};
    EACH (one, *written) {
        PUSH(arena, filled, (Assignment){one->key, fill_in(arena, contexts, one->value, NULL)});
    }
    return filled;
}

/* `contexts` with the assignments laid over one of them. Steps can add to `env`, so it is open. */
static const Value *with_assignments(Arena *arena, const Value *contexts, const char *name,
                                     const Assignments *written, const Value *seen_from)
{
    if (written->count == 0) {
        return contexts;
    }
    const Value *old = value_get(contexts, name);
    Value *context = old != NULL ? value_copy(arena, old) : value_open_object(arena, name);
    EACH (one, *written) {
        Scope scope = {.arena = arena, .contexts = seen_from};
        const Expr *expr = expr_parse_template(arena, one->value, NOWHERE, NULL, NULL);
        const Value *value = expr != NULL ? expr_evaluate(expr, &scope) : NULL;
        Value *text = value != NULL && value->kind != VALUE_UNKNOWN
                          ? value_string(arena, value_text(arena, value))
                          : value_unknown(arena, arena_printf(arena, "%s.%s", name, one->key));
        text->watched = scope.read_watched || (expr != NULL && expr_reads_context(expr, "github"));
        value_set(arena, context, one->key, text);
    }
    Value *all = value_copy(arena, contexts);
    value_set(arena, all, name, context);
    return all;
}

/* Blanks, comment lines and the ids of other jobs and steps say nothing of the work. */
static uint64_t hash_work_text(uint64_t hash, const char *text)
{
    bool starts_line = true;
    while (text != NULL && *text != '\0') {
        size_t length = strcspn(text, " \t\r\n");
        if (starts_line && *text == '#') {
            length = strcspn(text, "\n");
        } else if (text_starts_with(text, "needs.") || text_starts_with(text, "steps.")) {
            size_t skipped = strlen("needs.") + strcspn(text + strlen("needs."), ". \t\r\n");
            hash = hash_bytes(hash, text + skipped, length - skipped);
        } else if (length > 0) {
            hash = hash_bytes(hash, text, length);
        }
        starts_line = length == 0 && (starts_line || *text == '\n');
        text += length > 0 ? length : 1;
    }
    return hash;
}

static uint64_t hash_assignments(const Assignments *assignments)
{
    uint64_t sum = 0;
    EACH (one, *assignments) {
        sum += hash_work_text(key_hash(one->key), one->value);
    }
    return sum;
}

static uint64_t work_of(Arena *arena, const LegStep *step)
{
    uint64_t hash = hash_work_text(hash_text(0, step->written->action), step->script);
    hash = hash_work_text(hash, leg_step_fill_in(arena, step, step->written->working_directory));
    return hash_mix(hash_mix(hash, hash_assignments(&step->inputs)), hash_assignments(&step->env));
}

typedef struct {
    Arena *arena;
    LocalActions *actions;
    LegSteps steps;
    size_t visited;
} Lister;

static void list_steps(Lister *lister, const Steps *steps, const Value *contexts,
                       const LegStep *caller, int level)
{
    Arena *arena = lister->arena;
    for (size_t i = 0; i < steps->count && lister->visited++ < MOST_STEPS; i++) {
        const Step *written = &steps->items[i];
        const Value *own = with_assignments(arena, contexts, "env", &written->env, contexts);
        LegStep step = {.written = written,
                        .caller = caller,
                        .script = fill_in(arena, own, written->script, NULL),
                        .inputs = fill_all(arena, own, &written->inputs),
                        .env = fill_all(arena, contexts, &written->env),
                        .contexts = own};
        const LocalAction *action =
            level < MOST_ACTION_LEVELS ? local_action_of(lister->actions, written) : NULL;
        if (action == NULL) {
            step.work = work_of(arena, &step);
            PUSH(arena, lister->steps, step);
            continue;
        }
        Value *inside = value_copy(arena, own);
        value_set(arena, inside, "inputs", value_object(arena));
        const Value *defaults = with_assignments(arena, inside, "inputs", &action->defaults, own);
        list_steps(lister, &action->steps,
                   with_assignments(arena, defaults, "inputs", &written->inputs, own),
                   arena_copy(arena, &step, 1, sizeof step), level + 1);
    }
}

static LegSteps steps_under(Arena *arena, const Workflow *file, const Job *job, Value *contexts)
{
    const Value *known = value_get(contexts, "github");
    Value *github = known != NULL && known->kind == VALUE_OBJECT
                        ? value_copy(arena, known)
                        : value_open_object(arena, "github");
    value_set(arena, github, "job", value_string(arena, job->id));
    value_set(arena, contexts, "github", github);
    const JobTraits *traits = job_traits(job);
    Lister lister = {.arena = arena, .actions = file->actions};
    list_steps(&lister, &traits->steps,
               with_assignments(arena, contexts, "env", &traits->env, contexts), NULL, 0);
    return lister.steps;
}

LegSteps job_steps(Arena *arena, const Workflow *file, const Job *job)
{
    return steps_under(arena, file, job, value_object(arena));
}

/* A label says which system it is, by the convention of GitHub and of other vendors. */
static const Value *runner_context(Arena *arena, const Strings *labels)
{
    static const char *const SYSTEMS[][2] = {
        {"windows", "Windows"}, {"macos", "macOS"}, {"ubuntu", "Linux"}, {"linux", "Linux"}};
    const char *all = text_lower(arena, strings_join(arena, labels, ","));
    Value *runner = value_open_object(arena, "runner");
    for (size_t i = 0; i < COUNT_OF(SYSTEMS) && runner->keys.count == 0; i++) {
        if (strstr(all, SYSTEMS[i][0]) != NULL) {
            value_append(arena, runner, "os", value_string(arena, SYSTEMS[i][1]));
        }
    }
    return runner;
}

LegSteps leg_steps(Arena *arena, const ExpandedJob *job, const Leg *leg)
{
    Value *contexts = value_copy(arena, job->contexts);
    Value *strategy = value_open_object(arena, "strategy");
    const Value *matrix = job->has_matrix ? value_unknown(arena, "matrix") : value_null();
    if (leg != NULL && !job->matrix_unknown) {
        matrix = leg->matrix != NULL ? leg->matrix : matrix;
        value_append(arena, strategy, "job-index",
                     value_number(arena, (double)(leg - job->legs.items)));
        value_append(arena, strategy, "job-total", value_number(arena, (double)job->legs.count));
    }
    if (leg != NULL) {
        value_set(arena, contexts, "runner", runner_context(arena, &leg->runs_on));
    }
    value_set(arena, contexts, "matrix", matrix);
    value_set(arena, contexts, "strategy", strategy);
    return steps_under(arena, job->workflow, job->job, contexts);
}

Truth leg_step_runs(Arena *arena, const LegStep *step, const Value *known)
{
    Truth runs = step->caller != NULL ? leg_step_runs(arena, step->caller, known) : TRUTH_TRUE;
    const char *text = step->written->condition;
    if (text == NULL || runs == TRUTH_FALSE) {
        return runs;
    }
    const Expr *expr = expr_parse_condition(arena, text, NOWHERE, NULL, NULL);
    if (expr == NULL) {
        return TRUTH_UNKNOWN;
    }
    Scope scope = {.arena = arena, .contexts = value_overlay(arena, step->contexts, known)};
    Condition condition = condition_compile(expr, NULL, &scope);
    return truth_and(runs, condition_holds(&condition, &(JobStatus){.success = true}));
}

const char *leg_step_condition(Arena *arena, const LegStep *step)
{
    const char *around = step->caller != NULL ? leg_step_condition(arena, step->caller) : "";
    if (step->written->condition == NULL) {
        return around;
    }
    return arena_printf(arena, "%s%s%s", around, *around != '\0' ? " && " : "",
                        text_trim(arena, step->written->condition));
}

const char *leg_step_fill_in(Arena *arena, const LegStep *step, const char *text)
{
    return fill_in(arena, step->contexts, text, NULL);
}

const LegStep *leg_step_outermost(const LegStep *step)
{
    return step->caller != NULL ? leg_step_outermost(step->caller) : step;
}

static const char *first_line(Arena *arena, const char *text)
{
    text = text != NULL ? text + strspn(text, " \t\r\n") : "";
    return text_trim(arena, arena_strndup(arena, text, strcspn(text, "\n")));
}

const char *leg_step_recorded_name(Arena *arena, const LegStep *step)
{
    static const char UNKNOWN[] = {UNKNOWN_PART, '\0'};
    const Step *written = step->written;
    if (written->name != NULL) {
        return first_line(arena, fill_in(arena, step->contexts, written->name, UNKNOWN));
    }
    if (written->uses == NULL) {
        const char *line = first_line(arena, written->script);
        return arena_printf(arena, "Run %s", fill_in(arena, value_object(arena), line, UNKNOWN));
    }
    /* The history may have had another version. A local action is recorded with a slash in front.
     */
    const char *uses = first_line(arena, written->uses);
    int length = (int)strcspn(uses, "@");
    return uses[length] == '@' ? arena_printf(arena, "Run %.*s@%s", length, uses, UNKNOWN)
                               : arena_printf(arena, "Run %s%s", UNKNOWN, uses);
}

const char *leg_step_title(Arena *arena, const LegStep *step)
{
    const Step *written = step->written;
    if (written->name != NULL) {
        return first_line(arena, leg_step_fill_in(arena, step, written->name));
    }
    return first_line(arena, written->action != NULL ? written->action : step->script);
}
