/* GitHub's expression language: parse once, evaluate in many scopes. */
#ifndef CIPLAN_EXPR_EXPR_H
#define CIPLAN_EXPR_EXPR_H

#include "ciplan/base/diag.h"
#include "ciplan/expr/value.h"

typedef struct Expr Expr;

/* What an expression may name in its position. Lists end with NULL; a NULL list allows all. */
typedef struct {
    const char *const *contexts;
    bool status_functions; /* success(), failure(), cancelled() and always() */
    bool hash_files;
} ExprRules;

/* Every context that GitHub has; ends with NULL. */
extern const char *const EXPR_CONTEXTS[];

typedef struct {
    Arena *arena;          /* for results */
    const Value *contexts; /* an object by context name; a context that it lacks is unknown */
    Diagnostics *diags;    /* for faults at evaluation, such as bad JSON; may be NULL */
    bool read_watched;     /* set when a watched value is read */
} Scope;

/* All three give NULL after reporting an error. `place` is where `text` starts, or the quote or
 * block header before it. `text` is not copied. NULL `rules` allow everything. */
/* A bare expression, without ${{ }}. */
const Expr *expr_parse(Arena *arena, const char *text, Place place, const ExprRules *rules,
                       Diagnostics *diags);
/* A string with any number of ${{ }}. One that is a single ${{ }} keeps its value's type. */
const Expr *expr_parse_template(Arena *arena, const char *text, Place place, const ExprRules *rules,
                                Diagnostics *diags);
/* An `if`, with or without ${{ }}; wrapped in success() unless it calls a status function. */
const Expr *expr_parse_condition(Arena *arena, const char *text, Place place,
                                 const ExprRules *rules, Diagnostics *diags);

/* Status functions other than always() are unknown here; see condition.h. NULL after a fault. */
const Value *expr_evaluate(const Expr *expr, Scope *scope);

/* Whether a sound template has any character outside its ${{ }}. */
bool expr_template_has_text(const char *text);
/* The text of an expression that is just a string, as in ${{ 'a' }}; else NULL. GitHub takes that
 * for the text itself. */
const char *expr_literal_text(const Expr *expr);
/* Whether the expression names this context anywhere. */
bool expr_reads_context(const Expr *expr, const char *context);
/* Whether it calls this function anywhere. */
bool expr_calls(const Expr *expr, const char *function);

/* A context's property that an expression spells out, such as matrix.os. */
typedef struct {
    const char *context, *key;
    const Expr *expr;
} ExprProperty;

typedef VEC(ExprProperty) ExprProperties;

void expr_list_properties(Arena *arena, const Expr *expr, ExprProperties *properties);
/* Takes as long as reading the file up to there. */
Place expr_place(const Expr *expr);

#endif
