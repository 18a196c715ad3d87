/* Words the part of a condition that only a run can tell, so that it reads the same wherever it
 * stands: what is known is filled in, and an input goes by what its caller passed. */
#include "ciplan/expr/tree.h"

#include <string.h>

/* The ids of jobs and steps are left out of a key, since they may be renamed. */
static void write_path(Buffer *out, const char *path, bool is_key)
{
    const char *outputs = is_key ? strstr(path, ".outputs.") : NULL;
    buffer_puts(out, outputs != NULL ? outputs : path);
}

static void write_expr(Buffer *out, const Expr *expr, const Value *contexts, bool is_key);

static void write_operands(Buffer *out, const Expr *expr, const char *between,
                           const Value *contexts, bool is_key)
{
    EACH (operand, expr->operands) {
        buffer_puts(out, operand > expr->operands.items ? between : "");
        write_expr(out, *operand, contexts, is_key);
    }
}

static void write_expr(Buffer *out, const Expr *expr, const Value *contexts, bool is_key)
{
    static const char *const OPERATORS[] = {[EXPR_INDEX] = ".",
                                            [EXPR_TEMPLATE] = " ",
                                            [EXPR_AND] = " && ",
                                            [EXPR_OR] = " || ",
                                            [EXPR_EQUAL] = " == ",
                                            [EXPR_NOT_EQUAL] = " != ",
                                            [EXPR_LESS] = " < ",
                                            [EXPR_GREATER] = " > ",
                                            [EXPR_LESS_OR_EQUAL] = " <= ",
                                            [EXPR_GREATER_OR_EQUAL] = " >= "};
    Arena *arena = out->arena;
    const Value *value = expr_evaluate(expr, &(Scope){.arena = arena, .contexts = contexts});
    bool is_path = expr->kind == EXPR_CONTEXT || expr->kind == EXPR_INDEX;
    Strings paths = {0};
    if (value != NULL && !value_unknown_paths(arena, value, &paths)) {
        buffer_puts(out, value->kind == VALUE_STRING ? arena_printf(arena, "'%s'", value->string)
                                                     : value_to_json(arena, value, JSON_COMPACT));
    } else if (value != NULL && is_path && !value->derived && paths.count == 1) {
        write_path(out, paths.items[0], is_key);
    } else if (expr->kind == EXPR_CONTEXT || expr->kind == EXPR_LITERAL) {
        buffer_puts(out, expr->kind == EXPR_CONTEXT ? expr->context : "");
    } else if (expr->kind == EXPR_INDEX && expr_literal_text(expr->operands.items[1]) != NULL) {
        const Expr *owner = expr->operands.items[0];
        if (owner->kind == EXPR_CONTEXT) {
            buffer_puts(out, owner->context);
        } else {
            write_expr(out, owner, contexts, is_key);
        }
        buffer_printf(out, ".%s", expr_literal_text(expr->operands.items[1]));
        for (size_t i = 0; is_key && owner->kind == EXPR_CONTEXT && i < paths.count; i++) {
            write_path(out, paths.items[i], is_key);
        }
    } else if (expr->kind == EXPR_CALL || expr->kind == EXPR_NOT) {
        buffer_printf(out, "%s(", expr->kind == EXPR_NOT ? "!" : SIGNATURES[expr->function].name);
        write_operands(out, expr, ", ", contexts, is_key);
        buffer_putc(out, ')');
    } else {
        write_operands(out, expr, expr->kind == EXPR_FILTER ? "" : OPERATORS[expr->kind], contexts,
                       is_key);
        buffer_puts(out, expr->kind == EXPR_FILTER ? ".*" : "");
    }
}

static const char *text_of(Arena *arena, const Expr *expr, const Value *contexts, bool is_key)
{
    Buffer out = {.arena = arena};
    write_expr(&out, expr, contexts, is_key);
    return is_key ? text_lower(arena, buffer_text(&out)) : buffer_text(&out);
}

When when_true(Logic *logic, const Expr *expr, const Value *contexts)
{
    Arena *arena = logic->arena;
    if (expr->kind != EXPR_EQUAL && expr->kind != EXPR_NOT_EQUAL) {
        const char *text = text_of(arena, expr, contexts, false);
        return when_asked(logic, text_of(arena, expr, contexts, true),
                          arena_printf(arena, "`%s` is true", text),
                          arena_printf(arena, "`%s` is false", text));
    }
    const char *keys[2];
    const char *texts[2];
    for (size_t i = 0; i < 2; i++) {
        keys[i] = text_of(arena, expr->operands.items[i], contexts, true);
        texts[i] = text_of(arena, expr->operands.items[i], contexts, false);
    }
    size_t first = strcmp(keys[0], keys[1]) < 0;
    When equal = when_asked(logic, arena_printf(arena, "%s == %s", keys[first], keys[1 - first]),
                            arena_printf(arena, "`%s == %s`", texts[0], texts[1]),
                            arena_printf(arena, "`%s != %s`", texts[0], texts[1]));
    return expr->kind == EXPR_EQUAL ? equal : when_not(logic, equal);
}
