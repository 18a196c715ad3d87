#include "ciplan/workflow/template.h"

#include <string.h>

static const Value UNKNOWN = {.kind = VALUE_UNKNOWN, .derived = true};

static const Value *scalar_value(Arena *arena, const Node *node)
{
    switch (node->kind) {
    case NODE_NULL:
        return value_null();
    case NODE_BOOL:
        return value_bool(node->boolean);
    case NODE_NUMBER:
        return value_number(arena, node->number);
    default:
        return value_string(arena, node->text);
    }
}

/* The key `${{ insert }}` merges a mapping into its parent. */
static bool is_insert(const Node *key)
{
    return text_matches("${{*insert*}}", key->text, '*') &&
           strspn(key->text, "${} insert") == strlen(key->text);
}

const Template *template_compile(Scope *scope, const Node *node, const ExprRules *rules)
{
    if (node == NULL) {
        return NULL;
    }
    Arena *arena = scope->arena;
    Template *template = NEW(arena, Template);
    template->node = node;
    if (node_is_scalar(node)) {
        if (strstr(node->text, "${{") == NULL) {
            template->constant = scalar_value(arena, node);
        } else {
            template->expr =
                expr_parse_template(arena, node->text, node->place, rules, scope->diags);
        }
        if (expr_literal_text(template->expr) != NULL) {
            template->constant = value_string(arena, expr_literal_text(template->expr));
            template->expr = NULL;
        }
        return template;
    }
    bool constant = true;
    template->items = NEW_ARRAY(arena, const Template *, node->count);
    template->keys = NEW_ARRAY(arena, const Template *, node->count);
    for (size_t i = 0; i < node->count; i++) {
        template->items[i] = template_compile(scope, node->items[i], rules);
        constant = constant && template->items[i]->constant != NULL;
        if (node->kind == NODE_MAP && strstr(node->keys[i]->text, "${{") != NULL) {
            constant = false;
            if (!is_insert(node->keys[i])) {
                template->keys[i] = template_compile(scope, node->keys[i], rules);
            }
        }
    }
    if (constant) {
        template->constant = template_evaluate(template, scope);
    }
    return template;
}

/* An expression that gives a list is spliced into the list that holds it. */
static const Value *evaluate_list(const Template *template, Scope *scope)
{
    Value *list = value_array(scope->arena);
    bool length_known = true;
    for (size_t i = 0; i < template->node->count; i++) {
        const Expr *expr = template->items[i]->expr;
        const Value *item = template_evaluate(template->items[i], scope);
        if (expr != NULL && item->kind == VALUE_ARRAY) {
            EACH (inner, item->items) {
                value_push(scope->arena, list, *inner);
            }
            continue;
        }
        value_push(scope->arena, list, item);
        if (expr != NULL && item->kind == VALUE_UNKNOWN && item->string == NULL) {
            length_known = length_known && !expr_calls(expr, "fromJSON");
        }
    }
    return length_known ? list : value_derived(scope->arena, list);
}

static const Value *evaluate_map(const Template *template, Scope *scope)
{
    Arena *arena = scope->arena;
    Value *map = value_object(arena);
    Value *unknown_keys = NULL;
    bool keys_may_repeat = false;
    for (size_t i = 0; i < template->node->count; i++) {
        const Node *written = template->node->keys[i];
        const Value *item = template_evaluate(template->items[i], scope);
        if (template->keys[i] == NULL && !is_insert(written)) {
            (keys_may_repeat ? value_set : value_append)(arena, map, written->text, item);
            continue;
        }
        keys_may_repeat = true;
        const Value *key = is_insert(written) ? item : template_evaluate(template->keys[i], scope);
        if (key->kind == VALUE_UNKNOWN) {
            unknown_keys = unknown_keys != NULL ? unknown_keys : value_derived(arena, key);
            value_unknown_paths(arena, key, &unknown_keys->paths);
        } else if (!is_insert(written)) {
            value_set(arena, map, value_text(arena, key), item);
        } else {
            for (size_t at = 0; at < item->keys.count; at++) {
                value_set(arena, map, item->keys.items[at], item->items.items[at]);
            }
        }
    }
    return unknown_keys != NULL ? unknown_keys : map;
}

const Value *template_evaluate(const Template *template, Scope *scope)
{
    if (template == NULL) {
        return value_null();
    }
    if (template->constant != NULL) {
        return template->constant;
    }
    if (!node_is_scalar(template->node)) {
        return (template->node->kind == NODE_LIST ? evaluate_list : evaluate_map)(template, scope);
    }
    bool can_evaluate = template->expr != NULL && scope->contexts != NULL;
    const Value *value = can_evaluate ? expr_evaluate(template->expr, scope) : NULL;
    return value != NULL ? value : &UNKNOWN;
}

bool template_reads(const Template *template, const char *context)
{
    if (template == NULL || template->constant != NULL) {
        return false;
    }
    bool reads = template->expr != NULL && expr_reads_context(template->expr, context);
    for (size_t i = 0; !reads && i < template->node->count; i++) {
        reads = template_reads(template->keys[i], context) ||
                template_reads(template->items[i], context);
    }
    return reads;
}

const Node *node_of_member(const Node *node, const char *key)
{
    const Node *member = node_get(node, key);
    return member != NULL ? member : node;
}

const Node *node_of_key(const Node *node, const char *key)
{
    const Node *written = node_get_key(node, key);
    return written != NULL ? written : node;
}

const Node *node_of_item(const Node *node, size_t index)
{
    return node->kind == NODE_LIST && index < node->count ? node->items[index] : node;
}
