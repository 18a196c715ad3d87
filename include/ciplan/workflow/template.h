/* A YAML value whose expressions are parsed once, to be evaluated many times. */
#ifndef CIPLAN_WORKFLOW_TEMPLATE_H
#define CIPLAN_WORKFLOW_TEMPLATE_H

#include "ciplan/expr/expr.h"
#include "ciplan/yaml/yaml.h"

typedef struct Template Template;
struct Template {
    const Node *node;
    const Value *constant; /* if it holds no expression */
    const Expr *expr;      /* of a scalar; NULL too if it did not parse */
    const Template **keys, **items;
};

/* NULL for a NULL node. The scope gives the arena and takes the errors. */
const Template *template_compile(Scope *scope, const Node *node, const ExprRules *rules);
/* Null for a NULL template, and unknown where an expression fails. In a scope without contexts
 * every expression is unknown, which leaves what can be checked before a run. */
const Value *template_evaluate(const Template *template, Scope *scope);
/* Whether an expression in it names this context. */
bool template_reads(const Template *template, const char *context);

/* Where a part of a value was written: `node` itself if an expression made the value. */
const Node *node_of_member(const Node *node, const char *key);
const Node *node_of_key(const Node *node, const char *key);
const Node *node_of_item(const Node *node, size_t index);

#endif
