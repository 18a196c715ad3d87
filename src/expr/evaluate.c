/* Operators and property access. An unknown operand makes a result unknown only as far as it must:
 * the result keeps the paths that it rests on, and its truth where that is certain. */
#include "ciplan/expr/casefold.h"
#include "ciplan/expr/tree.h"

#include <math.h>
#include <string.h>

enum { MOST_MEBIBYTES = 16 };

const Value *evaluation_fail(Evaluation *evaluation, const Expr *expr, const char *reason)
{
    if (evaluation->doubts == 0 && evaluation->scope->diags != NULL) {
        diag_error(evaluation->scope->diags, origin_place(expr->origin, expr->at),
                   "expression-fails", "%s", reason);
    }
    return NULL;
}

bool evaluation_spend(Evaluation *evaluation, const Expr *expr, size_t bytes)
{
    evaluation->spent_bytes += bytes;
    if (evaluation->spent_bytes <= (size_t)MOST_MEBIBYTES * 1024 * 1024) {
        return true;
    }
    evaluation_fail(evaluation, expr,
                    arena_printf(evaluation->arena,
                                 "the expression's values grow larger than the limit of %d MiB",
                                 MOST_MEBIBYTES));
    return false;
}

void evaluation_read_whole(Evaluation *evaluation, const Value *value)
{
    evaluation->scope->read_watched |= value->watched;
    EACH (item, value->items) {
        evaluation_read_whole(evaluation, *item);
    }
}

bool compose(Evaluation *evaluation, const Expr *expr, Composition *into, const Value *part)
{
    Arena *arena = evaluation->arena;
    const char *text = value_text(arena, part);
    if (part->kind == VALUE_UNKNOWN) {
        into->unknown = into->unknown != NULL ? into->unknown : value_derived(arena, part);
        value_unknown_paths(arena, part, &into->unknown->paths);
    }
    size_t length = strlen(text);
    if (!evaluation_spend(evaluation, expr, length)) {
        return false;
    }
    buffer_append(&into->text, text, length);
    return true;
}

const Value *composed(const Composition *composition)
{
    if (composition->unknown == NULL) {
        return value_string(composition->text.arena, buffer_text(&composition->text));
    }
    composition->unknown->string = buffer_text(&composition->text);
    return composition->unknown;
}

const Value *truth_value(Arena *arena, Truth truth, const Value *a, const Value *b)
{
    if (truth != TRUTH_UNKNOWN) {
        return value_bool(truth == TRUTH_TRUE);
    }
    Value *unknown = value_derived(arena, a);
    value_unknown_paths(arena, b, &unknown->paths);
    unknown->is_boolean = true;
    return unknown;
}

const Value *evaluate_in_doubt(Evaluation *evaluation, const Expr *expr)
{
    evaluation->doubts++;
    const Value *value = evaluate(evaluation, expr);
    evaluation->doubts--;
    return value != NULL ? value : value_derived(evaluation->arena, value_null());
}

static const Value *evaluate_template(Evaluation *evaluation, const Expr *expr)
{
    Composition result = {.text.arena = evaluation->arena};
    EACH (operand, expr->operands) {
        const Value *part = evaluate(evaluation, *operand);
        if (part == NULL || !compose(evaluation, expr, &result, part)) {
            return NULL;
        }
    }
    return composed(&result);
}

/* `a && b` gives its first falsy operand and `a || b` its first truthy one, else the last. */
static const Value *evaluate_chain(Evaluation *evaluation, const Expr *expr)
{
    Truth deciding = truth_of(expr->kind == EXPR_OR);
    Value *either = NULL; /* the operands so far that may have decided it */
    const Value *value = value_null();
    for (size_t i = 0; i < expr->operands.count; i++) {
        const Expr *operand = expr->operands.items[i];
        value =
            either != NULL ? evaluate_in_doubt(evaluation, operand) : evaluate(evaluation, operand);
        if (value == NULL) {
            return NULL;
        }
        Truth truth = value_truth(value);
        if (truth == deciding || i + 1 == expr->operands.count) {
            break;
        }
        if (truth == TRUTH_UNKNOWN) {
            if (either == NULL) {
                either = value_derived(evaluation->arena, value);
                either->is_boolean = true;
            }
            value_unknown_paths(evaluation->arena, value, &either->paths);
            either->is_boolean &= value->is_boolean;
        }
    }
    if (either == NULL) {
        return value;
    }
    bool is_decided = value_truth(value) == deciding;
    either->is_boolean &= value->is_boolean || value->kind == VALUE_BOOL;
    if (is_decided && either->is_boolean) {
        return value_bool(deciding == TRUTH_TRUE);
    }
    value_unknown_paths(evaluation->arena, value, &either->paths);
    either->is_truthy = is_decided && deciding == TRUTH_TRUE;
    either->is_falsy = is_decided && deciding == TRUTH_FALSE;
    return either;
}

static Truth compare(ExprKind kind, const Value *a, const Value *b)
{
    if (kind == EXPR_EQUAL || kind == EXPR_NOT_EQUAL) {
        return kind == EXPR_EQUAL ? value_equal(a, b) : truth_not(value_equal(a, b));
    }
    if (a->kind == VALUE_UNKNOWN || b->kind == VALUE_UNKNOWN) {
        return TRUTH_UNKNOWN;
    }
    if ((kind == EXPR_LESS_OR_EQUAL || kind == EXPR_GREATER_OR_EQUAL) &&
        value_equal(a, b) == TRUTH_TRUE) {
        return TRUTH_TRUE;
    }
    int order = a->kind == VALUE_STRING && b->kind == VALUE_STRING
                    ? casefold_compare(a->string, b->string)
                    : ORDER(value_to_number(a), value_to_number(b));
    return truth_of(kind == EXPR_LESS || kind == EXPR_LESS_OR_EQUAL ? order < 0 : order > 0);
}

/* The item of `container` under a known key; NULL if it has none. */
static const Value *member(Evaluation *evaluation, const Value *container, const Value *key)
{
    Arena *arena = evaluation->arena;
    const Value *found = NULL;
    const char *path = container->open_path;
    if (value_is_collection(key) || container->string != NULL || container->is_boolean) {
        return NULL;
    }
    if (container->kind == VALUE_ARRAY) {
        double position = value_to_number(key);
        if (position >= 0 && position < (double)container->items.count) {
            found = container->items.items[(size_t)position];
        }
    } else if (container->kind == VALUE_OBJECT) {
        found = value_get(container, value_text(arena, key));
    } else if (container->kind == VALUE_UNKNOWN) {
        if (container->derived || container->paths.count != 1) {
            return value_derived(arena, container);
        }
        path = container->paths.items[0];
    }
    if (found == NULL && path != NULL) {
        Buffer longer = {.arena = arena};
        buffer_puts(&longer, path);
        buffer_putc(&longer, '.');
        buffer_puts(&longer, value_text(arena, key));
        return value_unknown(arena, buffer_text(&longer));
    }
    evaluation->scope->read_watched |= found != NULL && found->watched;
    return found;
}

static Value *new_filtered(Arena *arena)
{
    Value *array = value_array(arena);
    array->filtered = true;
    return array;
}

static const Value *index_value(Evaluation *evaluation, const Value *container, const Value *key)
{
    if (key->kind == VALUE_UNKNOWN) {
        if (!value_is_collection(container) && container->kind != VALUE_UNKNOWN) {
            return value_null();
        }
        Value *unknown = value_derived(evaluation->arena, key);
        value_unknown_paths(evaluation->arena, container, &unknown->paths);
        evaluation_read_whole(evaluation, container);
        return unknown;
    }
    if (!container->filtered) {
        const Value *found = member(evaluation, container, key);
        return found != NULL ? found : value_null();
    }
    Value *result = new_filtered(evaluation->arena);
    EACH (item, container->items) {
        const Value *found = member(evaluation, *item, key);
        if (found != NULL) {
            value_push(evaluation->arena, result, found);
        }
    }
    return result;
}

static const Value *filter_value(Evaluation *evaluation, const Expr *expr, const Value *source)
{
    Value *result = new_filtered(evaluation->arena);
    const Value *const *containers = source->filtered ? source->items.items : &source;
    size_t count = source->filtered ? source->items.count : 1;
    for (size_t i = 0; i < count; i++) {
        const Value *container = containers[i];
        if (container->kind == VALUE_UNKNOWN || container->open_path != NULL) {
            evaluation_read_whole(evaluation, source);
            return value_derived(evaluation->arena, source);
        }
        EACH (item, container->items) {
            evaluation->scope->read_watched |= (*item)->watched;
            value_push(evaluation->arena, result, *item);
        }
    }
    return evaluation_spend(evaluation, expr, result->items.count * sizeof(Value *)) ? result
                                                                                     : NULL;
}

static const Value *evaluate_operator(Evaluation *evaluation, const Expr *expr)
{
    const Value *left = evaluate(evaluation, expr->operands.items[0]);
    if (left == NULL) {
        return NULL;
    }
    if (expr->kind == EXPR_NOT) {
        return truth_value(evaluation->arena, truth_not(value_truth(left)), left, left);
    }
    if (expr->kind == EXPR_FILTER) {
        return filter_value(evaluation, expr, left);
    }
    const Value *right = evaluate(evaluation, expr->operands.items[1]);
    if (right == NULL) {
        return NULL;
    }
    if (expr->kind == EXPR_INDEX) {
        return index_value(evaluation, left, right);
    }
    return truth_value(evaluation->arena, compare(expr->kind, left, right), left, right);
}

const Value *evaluate(Evaluation *evaluation, const Expr *expr)
{
    switch (expr->kind) {
    case EXPR_LITERAL:
        return expr->literal;
    case EXPR_CONTEXT: {
        const Value *context = value_get(evaluation->scope->contexts, expr->context);
        evaluation->scope->read_watched |= context != NULL && context->watched;
        return context != NULL ? context : value_unknown(evaluation->arena, expr->context);
    }
    case EXPR_CALL:
        return evaluate_call(evaluation, expr);
    case EXPR_TEMPLATE:
        return evaluate_template(evaluation, expr);
    case EXPR_AND:
    case EXPR_OR:
        return evaluate_chain(evaluation, expr);
    default:
        return evaluate_operator(evaluation, expr);
    }
}

const Value *expr_evaluate(const Expr *expr, Scope *scope)
{
    Evaluation evaluation = {.scope = scope, .arena = scope->arena};
    const Value *value = evaluate(&evaluation, expr);
    if (value == NULL) {
        return NULL;
    }
    evaluation_read_whole(&evaluation, value);
    if (!value->filtered) {
        return value;
    }
    /* Stored in a matrix or an input, it is an array like any other. */
    Value *array = value_copy(scope->arena, value);
    array->filtered = false;
    return array;
}
