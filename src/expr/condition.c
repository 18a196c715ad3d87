/* A condition is split at &&, || and ! into atoms. What an atom makes of job results is found by
 * evaluating it with each of them in turn, so no function needs a second implementation.
 * The program is a tree in prefix order: a step's operands follow it. */
#include "ciplan/base/hash.h"
#include "ciplan/expr/tree.h"

#include <string.h>

enum { STATUS_COUNT = 3, TABLE_INPUTS = 3, TABLE_SIZE = 64 };

typedef enum {
    STEP_CONSTANT,
    STEP_NOT,
    STEP_ALL,
    STEP_ANY,
    STEP_STATUS, /* one status function */
    STEP_TABLE,  /* a truth for each combination of a few inputs */
    STEP_FLIP    /* `truth`, or `flipped` if any need has a result in its mask */
} StepKind;

/* An input is a status function, or STATUS_COUNT plus the index of a need. */
typedef struct ConditionStep {
    StepKind kind;
    Truth truth, flipped;
    size_t size; /* in steps, with its operands */
    size_t input_count, inputs[TABLE_INPUTS];
    size_t byte_count;
    const uint8_t *bytes; /* a table's truths, or a mask for each need */
    const Expr *atom;     /* with `contexts`, the question that an unknown truth stands for */
    const Value *contexts;
} Instruction;

typedef struct {
    Arena *arena;
    Arena *scratch; /* for one probe, where there will be many; else NULL */
    const Strings *needs;
    Scope scope;
    Value *results; /* each need's `result` in the scope, changed from probe to probe */
    uint8_t *need_results;
    JobStatus status;
    VEC(Instruction) steps;
    Strings unknown;
} Compiler;

const char *result_name(Result result)
{
    static const char *const names[] = {"success", "failure", "cancelled", "skipped"};
    return names[result];
}

static size_t input_value(size_t input, const JobStatus *status)
{
    if (input >= STATUS_COUNT) {
        return status->need_results[input - STATUS_COUNT];
    }
    const bool answers[] = {status->success, status->failure, status->cancelled};
    return answers[input];
}

static Truth step_holds(const Instruction *step, const JobStatus *status)
{
    switch (step->kind) {
    case STEP_CONSTANT:
        return step->truth;
    case STEP_NOT:
        return truth_not(step_holds(step + 1, status));
    case STEP_STATUS:
        return truth_of(input_value(step->inputs[0], status) != 0);
    case STEP_TABLE: {
        size_t row = 0;
        for (size_t i = step->input_count; i-- > 0;) {
            row = row * RESULT_COUNT + input_value(step->inputs[i], status);
        }
        return (Truth)step->bytes[row];
    }
    case STEP_FLIP:
        for (size_t need = 0; need < step->byte_count; need++) {
            if ((step->bytes[need] & 1U << status->need_results[need]) != 0) {
                return step->flipped;
            }
        }
        return step->truth;
    default:
        break;
    }
    Truth deciding = truth_of(step->kind == STEP_ANY);
    Truth result = truth_not(deciding);
    for (const Instruction *operand = step + 1; operand < step + step->size;
         operand += operand->size) {
        Truth truth = step_holds(operand, status);
        if (truth == deciding) {
            return truth;
        }
        result = truth == TRUTH_UNKNOWN ? truth : result;
    }
    return result;
}

Truth condition_holds(const Condition *condition, const JobStatus *status)
{
    return condition->is_default ? truth_of(status->success) : step_holds(condition->steps, status);
}

typedef struct {
    Logic *logic;
    const OpenStatus *status;
} Opener;

static When truth_when(const Opener *opener, const Instruction *step, Truth truth)
{
    return truth == TRUTH_UNKNOWN ? when_true(opener->logic, step->atom, step->contexts)
                                  : (When)(truth == TRUTH_TRUE);
}

static When input_when(const Opener *opener, size_t input, size_t value)
{
    const OpenStatus *status = opener->status;
    if (input >= STATUS_COUNT) {
        return status->needs[input - STATUS_COUNT]->by_result[value];
    }
    const When answers[] = {status->success, status->failure, WHEN_NEVER};
    return value > 1    ? WHEN_NEVER
           : value == 1 ? answers[input]
                        : when_not(opener->logic, answers[input]);
}

static When table_when(const Opener *opener, const Instruction *step)
{
    Logic *logic = opener->logic;
    When holds = WHEN_NEVER;
    for (size_t row = 0; row < step->byte_count; row++) {
        When applies = step->bytes[row] != TRUTH_FALSE;
        for (size_t i = 0; i < step->input_count && applies != WHEN_NEVER; i++) {
            applies =
                when_and(logic, applies,
                         input_when(opener, step->inputs[i], (row >> (2 * i)) % RESULT_COUNT));
        }
        if (applies != WHEN_NEVER) {
            holds = when_choose(logic, applies, truth_when(opener, step, step->bytes[row]), holds);
        }
    }
    return holds;
}

static When flip_when(const Opener *opener, const Instruction *step)
{
    When flips = WHEN_NEVER;
    for (size_t need = 0; need < step->byte_count; need++) {
        for (size_t result = 0; result < RESULT_COUNT; result++) {
            if ((step->bytes[need] & 1U << result) != 0) {
                flips =
                    when_or(opener->logic, flips, input_when(opener, STATUS_COUNT + need, result));
            }
        }
    }
    return when_choose(opener->logic, flips, truth_when(opener, step, step->flipped),
                       truth_when(opener, step, step->truth));
}

static When step_when(const Opener *opener, const Instruction *step)
{
    switch (step->kind) {
    case STEP_CONSTANT:
        return truth_when(opener, step, step->truth);
    case STEP_NOT:
        return when_not(opener->logic, step_when(opener, step + 1));
    case STEP_STATUS:
        return input_when(opener, step->inputs[0], 1);
    case STEP_TABLE:
        return table_when(opener, step);
    case STEP_FLIP:
        return flip_when(opener, step);
    default:
        break;
    }
    When holds = step->kind == STEP_ALL;
    for (const Instruction *operand = step + 1; operand < step + step->size;
         operand += operand->size) {
        holds = (step->kind == STEP_ALL ? when_and : when_or)(opener->logic, holds,
                                                              step_when(opener, operand));
    }
    return holds;
}

When condition_when(const Condition *condition, Logic *logic, const OpenStatus *status)
{
    return condition->is_default ? status->success
                                 : step_when(&(Opener){logic, status}, condition->steps);
}

static void set_input(Compiler *compiler, size_t input, size_t value)
{
    JobStatus *status = &compiler->status;
    bool *answers[] = {&status->success, &status->failure, &status->cancelled};
    if (input < STATUS_COUNT) {
        *answers[input] = value != 0;
    } else {
        compiler->need_results[input - STATUS_COUNT] = (uint8_t)value;
        compiler->results[input - STATUS_COUNT].string = result_name((Result)value);
    }
}

static void set_all_needs(Compiler *compiler, size_t result)
{
    for (size_t need = 0; need < compiler->needs->count; need++) {
        set_input(compiler, STATUS_COUNT + need, result);
    }
}

static Truth probe(Compiler *compiler, const Expr *atom)
{
    Arena *arena = compiler->arena;
    if (compiler->scratch != NULL) {
        arena = compiler->scratch;
        arena_reset(arena);
    }
    Evaluation evaluation = {&compiler->scope, arena, &compiler->status, 0, 0};
    const Value *value = evaluate(&evaluation, atom);
    if (value == NULL) {
        strings_add_once(compiler->arena, &compiler->unknown, "if");
        return TRUTH_UNKNOWN;
    }
    Strings paths = {0};
    if (value_truth(value) == TRUTH_UNKNOWN) {
        value_unknown_paths(arena, value, &paths);
    }
    EACH (path, paths) {
        if (!strings_contain(&compiler->unknown, *path)) {
            PUSH(compiler->arena, compiler->unknown, arena_strdup(compiler->arena, *path));
        }
    }
    return value_truth(value);
}

static bool is_needs(const Expr *expr)
{
    return expr->kind == EXPR_CONTEXT && text_equal_nocase(expr->context, "needs");
}

/* The key of `a.key`; NULL for any other expression. */
static const char *fixed_key(const Expr *expr)
{
    const Value *key = expr->kind == EXPR_INDEX ? expr->operands.items[1]->literal : NULL;
    return key != NULL ? key->string : NULL;
}

/* The X of `needs.X`; NULL for any other expression. */
static const char *named_need(const Expr *expr)
{
    return fixed_key(expr) != NULL && is_needs(expr->operands.items[0]) ? fixed_key(expr) : NULL;
}

static void mark_inputs(const Compiler *compiler, const Expr *expr, bool *reads)
{
    if (expr->kind == EXPR_CALL && expr->function < FUNCTION_ALWAYS) {
        reads[expr->function] = true;
    } else if (is_needs(expr) || named_need(expr) != NULL) {
        for (size_t need = 0; need < compiler->needs->count; need++) {
            reads[STATUS_COUNT + need] |=
                is_needs(expr) || text_equal_nocase(named_need(expr), compiler->needs->items[need]);
        }
    } else if (!text_equal_nocase(fixed_key(expr), "outputs") ||
               named_need(expr->operands.items[0]) == NULL) {
        EACH (operand, expr->operands) {
            mark_inputs(compiler, *operand, reads);
        }
    }
}

static Instruction constant_step(Truth truth)
{
    return (Instruction){.kind = STEP_CONSTANT, .truth = truth, .size = 1};
}

static Instruction tabulate(Compiler *compiler, const Expr *atom, Instruction step)
{
    uint8_t truths[TABLE_SIZE] = {0};
    bool varies = false;
    step.byte_count = (size_t)1 << (2 * step.input_count);
    for (size_t row = 0; row < step.byte_count; row++) {
        for (size_t i = 0; i < step.input_count; i++) {
            set_input(compiler, step.inputs[i], (row >> (2 * i)) % RESULT_COUNT);
        }
        truths[row] = (uint8_t)probe(compiler, atom);
        varies = varies || truths[row] != truths[0];
    }
    step.bytes = arena_copy(compiler->arena, truths, step.byte_count, 1);
    return varies ? step : constant_step((Truth)truths[0]);
}

/* Whether the step agrees with the atom when all needs end alike, and when they end in a mix. */
static bool agrees(Compiler *compiler, const Expr *atom, const Instruction *step)
{
    for (size_t first = 0; first < RESULT_COUNT; first++) {
        for (size_t second = 0; second < RESULT_COUNT; second++) {
            for (size_t need = 0; need < compiler->needs->count; need++) {
                set_input(compiler, STATUS_COUNT + need, need % 2 == 0 ? first : second);
            }
            if (probe(compiler, atom) != step_holds(step, &compiler->status)) {
                return false;
            }
        }
    }
    return true;
}

/* Fits a STEP_FLIP to what one need at a time changes while the others have the `usual` result. */
static bool fit_flip(Compiler *compiler, const Expr *atom, size_t usual, Instruction *step)
{
    size_t count = compiler->needs->count;
    uint8_t *masks = NEW_ARRAY(compiler->arena, uint8_t, count);
    set_all_needs(compiler, usual);
    *step = (Instruction){.kind = STEP_FLIP, .size = 1, .byte_count = count, .bytes = masks};
    step->truth = step->flipped = probe(compiler, atom);
    for (size_t need = 0; need < count; need++) {
        for (size_t offset = 1; offset < RESULT_COUNT; offset++) {
            size_t result = (usual + offset) % RESULT_COUNT;
            set_input(compiler, STATUS_COUNT + need, result);
            Truth truth = probe(compiler, atom);
            if (truth != step->truth) {
                if (step->flipped != step->truth && step->flipped != truth) {
                    return false;
                }
                step->flipped = truth;
                masks[need] |= (uint8_t)(1U << result);
            }
        }
        set_input(compiler, STATUS_COUNT + need, usual);
    }
    return agrees(compiler, atom, step);
}

static Instruction compile_atom(Compiler *compiler, const Expr *atom)
{
    if (atom->kind == EXPR_CALL && atom->function < FUNCTION_ALWAYS) {
        return (Instruction){
            .kind = STEP_STATUS, .size = 1, .input_count = 1, .inputs = {atom->function}};
    }
    size_t input_limit = STATUS_COUNT + compiler->needs->count;
    bool *reads = NEW_ARRAY(compiler->arena, bool, input_limit);
    mark_inputs(compiler, atom, reads);
    Instruction step = {.kind = STEP_TABLE, .size = 1};
    for (size_t input = 0; input < input_limit; input++) {
        if (reads[input] && step.input_count++ < TABLE_INPUTS) {
            step.inputs[step.input_count - 1] = input;
        }
    }
    if (step.input_count <= TABLE_INPUTS) {
        return tabulate(compiler, atom, step);
    }
    bool reads_status = memchr(reads, true, STATUS_COUNT) != NULL;
    for (size_t usual = 0; usual < RESULT_COUNT && !reads_status; usual++) {
        if (fit_flip(compiler, atom, usual, &step)) {
            return step.flipped != step.truth ? step : constant_step(step.truth);
        }
    }
    strings_add_once(compiler->arena, &compiler->unknown, "needs");
    return constant_step(TRUTH_UNKNOWN);
}

static void compile(Compiler *compiler, const Expr *expr);

/* Operands that cannot matter are left out, with the unknowns that they rest on. */
static void compile_chain(Compiler *compiler, const Expr *chain)
{
    size_t start = compiler->steps.count;
    size_t unknown_count = compiler->unknown.count;
    Truth deciding = truth_of(chain->kind == EXPR_OR);
    size_t kept = 0;
    PUSH(compiler->arena, compiler->steps,
         (Instruction){.kind = chain->kind == EXPR_OR ? STEP_ANY : STEP_ALL});
    EACH (operand, chain->operands) {
        size_t position = compiler->steps.count;
        compile(compiler, *operand);
        const Instruction *step = &compiler->steps.items[position];
        if (step->kind != STEP_CONSTANT || step->truth == TRUTH_UNKNOWN) {
            kept++;
        } else if (step->truth == deciding) {
            compiler->steps.items[start] = constant_step(deciding);
            compiler->steps.count = start + 1;
            compiler->unknown.count = unknown_count;
            return;
        } else {
            compiler->steps.count = position;
        }
    }
    Instruction *head = &compiler->steps.items[start];
    head->size = compiler->steps.count - start;
    if (kept == 0) {
        *head = constant_step(truth_not(deciding));
    } else if (kept == 1) {
        memmove(head, head + 1, (head->size - 1) * sizeof *head);
        compiler->steps.count--;
    }
}

static void compile(Compiler *compiler, const Expr *expr)
{
    if (expr->kind == EXPR_AND || expr->kind == EXPR_OR) {
        compile_chain(compiler, expr);
        return;
    }
    size_t start = compiler->steps.count;
    Instruction step =
        expr->kind == EXPR_NOT ? (Instruction){.kind = STEP_NOT} : compile_atom(compiler, expr);
    step.atom = expr;
    step.contexts = compiler->scope.contexts;
    PUSH(compiler->arena, compiler->steps, step);
    if (expr->kind == EXPR_NOT) {
        compile(compiler, expr->operands.items[0]);
        Instruction *head = &compiler->steps.items[start];
        head->size = compiler->steps.count - start;
        if (head[1].kind == STEP_CONSTANT && head[1].truth != TRUTH_UNKNOWN) {
            *head = constant_step(truth_not(head[1].truth));
            compiler->steps.count--;
        }
    }
}

/* The scope's contexts, with a `needs` whose results are the compiler's to set. */
static const Value *contexts_to_probe(Compiler *compiler, const Value *contexts)
{
    Arena *arena = compiler->arena;
    Value *needs = value_object(arena);
    for (size_t i = 0; i < compiler->needs->count; i++) {
        const char *name = compiler->needs->items[i];
        const Value *outputs = value_get(value_get(value_get(contexts, "needs"), name), "outputs");
        if (outputs == NULL) {
            outputs = value_open_object(arena, arena_printf(arena, "needs.%s.outputs", name));
        }
        Value *need = value_object(arena);
        compiler->results[i].kind = VALUE_STRING;
        value_set(arena, need, "result", &compiler->results[i]);
        value_set(arena, need, "outputs", outputs);
        value_set(arena, needs, name, need);
    }
    set_all_needs(compiler, RESULT_SUCCESS);
    Value *copy = contexts != NULL ? value_copy(arena, contexts) : value_object(arena);
    value_set(arena, copy, "needs", needs);
    return copy;
}

static Condition condition_of(const Instruction *steps, size_t count, Strings unknown)
{
    Condition condition = {.steps = steps, .step_count = count, .unknown = unknown};
    condition.is_default = steps->kind == STEP_STATUS && steps->inputs[0] == FUNCTION_SUCCESS;
    for (const Instruction *step = steps; step < steps + count; step++) {
        const size_t fields[] = {step->kind,      step->truth,     step->flipped,  step->size,
                                 step->inputs[0], step->inputs[1], step->inputs[2]};
        for (size_t i = 0; i < COUNT_OF(fields); i++) {
            condition.hash = hash_mix(condition.hash, fields[i]);
        }
        for (size_t i = 0; i < step->byte_count; i++) {
            condition.hash = hash_mix(condition.hash, step->bytes[i]);
        }
    }
    EACH (path, unknown) {
        condition.hash = hash_text(condition.hash, *path);
    }
    return condition;
}

Condition condition_compile(const Expr *expr, const Strings *needs, Scope *scope)
{
    static const Instruction success = {
        .kind = STEP_STATUS, .size = 1, .input_count = 1, .inputs = {FUNCTION_SUCCESS}};
    static const Strings no_needs = {0};
    if (expr == NULL) {
        return condition_of(&success, 1, (Strings){0});
    }
    Arena *arena = scope->arena;
    Compiler compiler = {.arena = arena, .needs = &no_needs, .scope = *scope};
    compiler.scope.diags = NULL;
    if (needs != NULL && expr_reads_context(expr, "needs")) {
        compiler.needs = needs;
        compiler.results = NEW_ARRAY(arena, Value, compiler.needs->count);
        compiler.need_results = NEW_ARRAY(arena, uint8_t, compiler.needs->count);
        compiler.status.need_results = compiler.need_results;
        compiler.scope.contexts = contexts_to_probe(&compiler, scope->contexts);
    }
    compiler.scratch = compiler.needs->count > TABLE_INPUTS ? arena_create() : NULL;
    compile(&compiler, expr);
    arena_destroy(compiler.scratch);
    scope->read_watched = compiler.scope.read_watched;
    return condition_of(compiler.steps.items, compiler.steps.count, compiler.unknown);
}
