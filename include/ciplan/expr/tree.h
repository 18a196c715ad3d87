/* What the parser, the evaluator and the condition compiler share; private to src/expr. */
#ifndef CIPLAN_EXPR_TREE_H
#define CIPLAN_EXPR_TREE_H

#include "ciplan/expr/condition.h"

typedef enum {
    EXPR_LITERAL,
    EXPR_CONTEXT,
    EXPR_INDEX,  /* a.b and a[b] */
    EXPR_FILTER, /* a.* */
    EXPR_CALL,
    EXPR_TEMPLATE, /* its operands, joined as text */
    EXPR_NOT,
    EXPR_AND, /* of any number of operands, as is EXPR_OR */
    EXPR_OR,
    EXPR_EQUAL,
    EXPR_NOT_EQUAL,
    EXPR_LESS,
    EXPR_LESS_OR_EQUAL,
    EXPR_GREATER,
    EXPR_GREATER_OR_EQUAL
} ExprKind;

typedef enum {
    FUNCTION_SUCCESS,
    FUNCTION_FAILURE,
    FUNCTION_CANCELLED,
    FUNCTION_ALWAYS,
    FUNCTION_CASE,
    FUNCTION_CONTAINS,
    FUNCTION_STARTS_WITH,
    FUNCTION_ENDS_WITH,
    FUNCTION_FORMAT,
    FUNCTION_JOIN,
    FUNCTION_TO_JSON,
    FUNCTION_FROM_JSON,
    FUNCTION_HASH_FILES,
    FUNCTION_COUNT
} Function;

typedef struct {
    const char *name;
    size_t least_arguments, most_arguments;
} Signature;

extern const Signature SIGNATURES[FUNCTION_COUNT];

/* The string that an expression was read from. */
typedef struct {
    const char *text;
    Place place;
} Origin;

struct Expr {
    ExprKind kind;
    Function function; /* of a call */
    int depth;         /* 1 for a leaf */
    const Value *literal;
    const char *context;
    VEC(const Expr *) operands;
    const Origin *origin;
    const char *at; /* within the origin's text */
};

Expr *expr_node(Arena *arena, ExprKind kind, const Origin *origin, const char *at);
/* Where in the file the character `at` of the origin's text stands. */
Place origin_place(const Origin *origin, const char *at);
/* False after reporting that [start, end) of the origin's text is too long. */
bool expr_fits_length(const Origin *origin, const char *start, const char *end, Diagnostics *diags);
/* The expression in [start, end) of the origin's text. NULL after reporting an error. */
const Expr *expr_parse_span(Arena *arena, const Origin *origin, const char *start, const char *end,
                            const ExprRules *rules, Diagnostics *diags);

/* One evaluation of one expression. */
typedef struct {
    Scope *scope;
    Arena *arena;
    const JobStatus *status; /* NULL leaves the status functions unknown */
    size_t spent_bytes;
    int doubts; /* how many unknowns decide whether this part is evaluated at all */
} Evaluation;

/* All that give a value give NULL after a fault. */
const Value *evaluate(Evaluation *evaluation, const Expr *expr);
const Value *evaluate_call(Evaluation *evaluation, const Expr *call);
/* For a part that may never be reached: a fault in it is no error, and the result is unknown. */
const Value *evaluate_in_doubt(Evaluation *evaluation, const Expr *expr);
const Value *evaluation_fail(Evaluation *evaluation, const Expr *expr, const char *reason);
/* Counts memory against the evaluation's limit; false after a fault. */
bool evaluation_spend(Evaluation *evaluation, const Expr *expr, size_t bytes);
/* Notes that all of `value` was read. */
void evaluation_read_whole(Evaluation *evaluation, const Value *value);

/* A string put together from values, known or not. */
typedef struct {
    Buffer text;
    Value *unknown; /* once a part is */
} Composition;

bool compose(Evaluation *evaluation, const Expr *expr, Composition *into, const Value *part);
const Value *composed(const Composition *composition);
/* A boolean; if it is unknown, it rests on `a` and `b`. */
const Value *truth_value(Arena *arena, Truth truth, const Value *a, const Value *b);

#endif
