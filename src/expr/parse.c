/* Recursive descent over one expression, straight from its text. */
#include "ciplan/base/utf8.h"
#include "ciplan/expr/tree.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* GitHub's own limits, but for the brackets, which it does not count. */
enum { DEEPEST_TREE = 50, DEEPEST_BRACKETS = 200 };

const char *const EXPR_CONTEXTS[] = {"github", "inputs", "vars",  "needs",  "strategy",
                                     "matrix", "env",    "steps", "runner", "secrets",
                                     "job",    "jobs",   NULL};

typedef struct {
    Arena *arena;
    const Origin *origin;
    const ExprRules *rules;
    Diagnostics *diags;
    const char *at, *end;
    int nesting;
} Parser;

Expr *expr_node(Arena *arena, ExprKind kind, const Origin *origin, const char *at)
{
    Expr *expr = NEW(arena, Expr);
    *expr = (Expr){.kind = kind, .depth = 1, .origin = origin, .at = at};
    return expr;
}

PRINTF_LIKE(3, 4) static void *fail(Parser *parser, const char *at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    diag_error(parser->diags, origin_place(parser->origin, at), "bad-expression", "%s",
               arena_vprintf(parser->arena, format, arguments));
    va_end(arguments);
    return NULL;
}

/* The next character that is not blank; NUL at the end. */
static char peek(Parser *parser)
{
    while (parser->at < parser->end && isspace((unsigned char)*parser->at)) {
        parser->at++;
    }
    return *(parser->at < parser->end ? parser->at : "");
}

static bool take(Parser *parser, const char *mark)
{
    if (peek(parser) != mark[0] || !text_starts_with(parser->at, mark)) {
        return false;
    }
    parser->at += strlen(mark);
    return true;
}

/* Everything up to the next blank or operator; at least one character. */
static const char *peek_word(Parser *parser, bool with_dots)
{
    const char *after = parser->at + 1;
    while (after < parser->end && !isspace((unsigned char)*after) &&
           strchr("()[],!<>=&|", *after) == NULL && (with_dots || *after != '.')) {
        after++;
    }
    return arena_strndup(parser->arena, parser->at, (size_t)(after - parser->at));
}

static void *fail_unexpected(Parser *parser, const char *wanted)
{
    char next = peek(parser);
    if (next == '\0') {
        return fail(parser, parser->at, "the expression ends where %s should follow", wanted);
    }
    const char *hint = "";
    if (next == '"') {
        hint = "; strings take single quotes";
    } else if (strchr("=&|", next) != NULL && parser->at[1] != next) {
        hint = arena_printf(parser->arena, "; did you mean \"%c%c\"?", next, next);
    } else if (text_starts_with(parser->at, "${{")) {
        hint = "; an expression cannot hold another ${{ }}";
    } else if (strchr("+-*/%", next) != NULL) {
        hint = "; expressions have no arithmetic";
    }
    return fail(parser, parser->at, "expected %s, found `%s`%s", wanted, peek_word(parser, true),
                hint);
}

static const char *suggestion(Parser *parser, const char *word, const Strings *choices)
{
    const char *nearest = text_nearest(word, choices->items, choices->count);
    return nearest != NULL ? arena_printf(parser->arena, "; did you mean \"%s\"?", nearest) : "";
}

static Expr *new_node(Parser *parser, ExprKind kind, const char *at)
{
    return expr_node(parser->arena, kind, parser->origin, at);
}

static Expr *new_literal(Parser *parser, const char *at, const Value *value)
{
    Expr *expr = new_node(parser, EXPR_LITERAL, at);
    expr->literal = value;
    return expr;
}

/* Gives `parent`; NULL if `operand` is, or if the tree grows too deep. */
static Expr *adopt(Parser *parser, Expr *parent, const Expr *operand)
{
    if (parent == NULL || operand == NULL) {
        return NULL;
    }
    if (operand->kind == parent->kind && (parent->kind == EXPR_AND || parent->kind == EXPR_OR)) {
        EACH (inner, operand->operands) {
            PUSH(parser->arena, parent->operands, *inner);
        }
        parent->depth = operand->depth > parent->depth ? operand->depth : parent->depth;
        return parent;
    }
    if (operand->depth == DEEPEST_TREE) {
        return fail(parser, parent->at, "the expression is nested deeper than the limit of %d",
                    DEEPEST_TREE);
    }
    PUSH(parser->arena, parent->operands, operand);
    parent->depth = operand->depth >= parent->depth ? operand->depth + 1 : parent->depth;
    return parent;
}

static bool is_name(const char *word)
{
    for (const char *at = word; *at != '\0'; at++) {
        bool may_start = isalpha((unsigned char)*at) || *at == '_';
        if (!may_start && (at == word || !(isdigit((unsigned char)*at) || *at == '-'))) {
            return false;
        }
    }
    return true;
}

static Expr *parse_or(Parser *parser);

/* string = "'" { character | "''" } "'" */
static Expr *parse_string(Parser *parser)
{
    const char *start = parser->at;
    Buffer text = {.arena = parser->arena};
    for (const char *from = start + 1;;) {
        const char *quote = memchr(from, '\'', (size_t)(parser->end - from));
        if (quote == NULL) {
            return fail(parser, start, "this string is never closed");
        }
        bool doubled = quote + 1 < parser->end && quote[1] == '\'';
        buffer_append(&text, from, (size_t)(quote - from) + doubled);
        if (!doubled) {
            parser->at = quote + 1;
            return new_literal(parser, start, value_string(parser->arena, buffer_text(&text)));
        }
        from = quote + 2;
    }
}

static Expr *parse_number(Parser *parser)
{
    const char *start = parser->at;
    const char *word = peek_word(parser, true);
    double number = value_to_number(&(Value){.kind = VALUE_STRING, .string = word});
    if (isnan(number)) {
        return fail(parser, start, "`%s` is not a number; a string needs single quotes", word);
    }
    parser->at += strlen(word);
    return new_literal(parser, start, value_number(parser->arena, number));
}

static bool find_function(Parser *parser, const char *name, Expr *call)
{
    for (call->function = 0; call->function < FUNCTION_COUNT; call->function++) {
        if (text_equal_nocase(name, SIGNATURES[call->function].name)) {
            break;
        }
    }
    if (call->function == FUNCTION_COUNT) {
        Strings names = {0};
        for (size_t i = 0; i < FUNCTION_COUNT; i++) {
            PUSH(parser->arena, names, SIGNATURES[i].name);
        }
        fail(parser, call->at, "unknown function \"%s\"%s", name, suggestion(parser, name, &names));
        return false;
    }
    if (call->function <= FUNCTION_ALWAYS && !parser->rules->status_functions) {
        fail(parser, call->at, "%s() can be used only in an `if`", name);
        return false;
    }
    if (call->function == FUNCTION_HASH_FILES && !parser->rules->hash_files) {
        fail(parser, call->at, "%s() can be used only in a step", name);
        return false;
    }
    return true;
}

static Expr *check_arguments(Parser *parser, Expr *call)
{
    const Signature *signature = &SIGNATURES[call->function];
    size_t count = call->operands.count;
    if (count < signature->least_arguments || count > signature->most_arguments) {
        bool too_few = count < signature->least_arguments;
        size_t bound = too_few ? signature->least_arguments : signature->most_arguments;
        const char *side = too_few ? "at least " : "at most ";
        return fail(parser, call->at, "%s() takes %s%zu argument%s, not %zu", signature->name,
                    signature->least_arguments == signature->most_arguments ? "" : side, bound,
                    bound == 1 ? "" : "s", count);
    }
    if (call->function == FUNCTION_CASE && count % 2 == 0) {
        return fail(parser, call->at,
                    "case() takes pairs of a condition and a value, then a default");
    }
    return call;
}

/* call = name "(" [ or { "," or } ] ")" */
static Expr *parse_call(Parser *parser, const char *start, const char *name)
{
    Expr *call = new_node(parser, EXPR_CALL, start);
    if (!find_function(parser, name, call)) {
        return NULL;
    }
    while (!take(parser, ")")) {
        if (call->operands.count > 0 && !take(parser, ",")) {
            return fail_unexpected(parser, "`,` or `)`");
        }
        if (adopt(parser, call, parse_or(parser)) == NULL) {
            return NULL;
        }
    }
    return check_arguments(parser, call);
}

static const char *find_name(const char *const *names, const char *name)
{
    while (*names != NULL && !text_equal_nocase(*names, name)) {
        names++;
    }
    return *names;
}

static Expr *parse_context(Parser *parser, const char *start, const char *name)
{
    const char *const *allowed = parser->rules->contexts;
    Expr *expr = new_node(parser, EXPR_CONTEXT, start);
    expr->context = allowed != NULL ? find_name(allowed, name) : text_lower(parser->arena, name);
    if (expr->context != NULL) {
        return expr;
    }
    Strings choices = {0};
    for (; allowed != NULL && *allowed != NULL; allowed++) {
        PUSH(parser->arena, choices, *allowed);
    }
    if (find_name(EXPR_CONTEXTS, name) != NULL) {
        return fail(parser, start, "the context \"%s\" is not available here; %s%s", name,
                    choices.count > 0 ? "these are: " : "none is",
                    strings_join(parser->arena, &choices, ", "));
    }
    static const char *const keywords[] = {"true", "false", "null"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        PUSH(parser->arena, choices, keywords[i]);
    }
    return fail(parser, start, "unknown context \"%s\"%s", name,
                suggestion(parser, name, &choices));
}

static const Value *keyword_value(Arena *arena, const char *word)
{
    if (text_equal(word, "true") || text_equal(word, "false")) {
        return value_bool(word[0] == 't');
    }
    if (text_equal(word, "NaN") || text_equal(word, "Infinity")) {
        return value_number(arena, word[0] == 'N' ? NAN : INFINITY);
    }
    return text_equal(word, "null") ? value_null() : NULL;
}

/* primary = "(" or ")" | string | number | keyword | call | context */
static Expr *parse_primary(Parser *parser)
{
    char next = peek(parser);
    const char *start = parser->at;
    if (take(parser, "(")) {
        Expr *inner = parse_or(parser);
        return inner == NULL || take(parser, ")") ? inner : fail_unexpected(parser, "`)`");
    }
    if (next == '\'') {
        return parse_string(parser);
    }
    if (isdigit((unsigned char)next) || next == '+' || next == '-' || next == '.') {
        return parse_number(parser);
    }
    const char *word = next != '\0' ? peek_word(parser, false) : NULL;
    if (word == NULL || !is_name(word)) {
        return fail_unexpected(parser, "a value");
    }
    parser->at += strlen(word);
    const Value *keyword = keyword_value(parser->arena, word);
    if (keyword != NULL) {
        return new_literal(parser, start, keyword);
    }
    return take(parser, "(") ? parse_call(parser, start, word) : parse_context(parser, start, word);
}

static Expr *parse_property(Parser *parser)
{
    const char *word = peek(parser) != '\0' ? peek_word(parser, false) : NULL;
    if (word == NULL || !is_name(word)) {
        return fail_unexpected(parser, "a property's name");
    }
    Expr *name = new_literal(parser, parser->at, value_string(parser->arena, word));
    parser->at += strlen(word);
    return name;
}

/* postfix = primary { "." ( name | "*" ) | "[" ( or | "*" ) "]" } */
static Expr *parse_postfix(Parser *parser)
{
    Expr *expr = parse_primary(parser);
    while (expr != NULL && (peek(parser) == '.' || peek(parser) == '[')) {
        const char *start = parser->at++;
        bool is_filter = take(parser, "*");
        expr = adopt(parser, new_node(parser, is_filter ? EXPR_FILTER : EXPR_INDEX, start), expr);
        if (expr != NULL && !is_filter) {
            expr = adopt(parser, expr, *start == '.' ? parse_property(parser) : parse_or(parser));
        }
        if (expr != NULL && *start == '[' && !take(parser, "]")) {
            return fail_unexpected(parser, "`]`");
        }
    }
    return expr;
}

/* unary = "!" unary | postfix */
static Expr *parse_unary(Parser *parser)
{
    if (++parser->nesting > DEEPEST_BRACKETS) {
        return fail(parser, parser->at, "the expression is nested deeper than the limit of %d",
                    DEEPEST_TREE);
    }
    Expr *expr = NULL;
    if (take(parser, "!")) {
        Expr *negation = new_node(parser, EXPR_NOT, parser->at - 1);
        expr = adopt(parser, negation, parse_unary(parser));
    } else {
        expr = parse_postfix(parser);
    }
    parser->nesting--;
    return expr;
}

typedef struct {
    const char *mark;
    ExprKind kind;
    int level; /* higher binds tighter */
} Operator;

static const Operator OPERATORS[] = {
    {"||", EXPR_OR, 0},        {"&&", EXPR_AND, 1},           {"==", EXPR_EQUAL, 2},
    {"!=", EXPR_NOT_EQUAL, 2}, {"<=", EXPR_LESS_OR_EQUAL, 3}, {">=", EXPR_GREATER_OR_EQUAL, 3},
    {"<", EXPR_LESS, 3},       {">", EXPR_GREATER, 3}};

static const Operator *take_operator(Parser *parser, int least_level)
{
    for (size_t i = 0; i < COUNT_OF(OPERATORS); i++) {
        if (OPERATORS[i].level >= least_level && take(parser, OPERATORS[i].mark)) {
            return &OPERATORS[i];
        }
    }
    return NULL;
}

/* binary = unary { operator binary }, by precedence and from the left */
static Expr *parse_binary(Parser *parser, int least_level)
{
    Expr *left = parse_unary(parser);
    const Operator *found = NULL;
    while (left != NULL && (found = take_operator(parser, least_level)) != NULL) {
        bool chains =
            left->kind == found->kind && (left->kind == EXPR_AND || left->kind == EXPR_OR);
        if (!chains) {
            left = adopt(parser, new_node(parser, found->kind, parser->at - strlen(found->mark)),
                         left);
        }
        left = left != NULL ? adopt(parser, left, parse_binary(parser, found->level + 1)) : NULL;
    }
    return left;
}

static Expr *parse_or(Parser *parser)
{
    return parse_binary(parser, 0);
}

bool expr_fits_length(const Origin *origin, const char *start, const char *end, Diagnostics *diags)
{
    enum { LONGEST_EXPRESSION = 21000 }; /* GitHub's own limit */
    size_t characters = 0;
    for (const char *at = start; end - start > LONGEST_EXPRESSION && at < end; characters++) {
        utf8_next(&at);
    }
    return characters <= LONGEST_EXPRESSION ||
           diag_error(diags, origin_place(origin, start), "bad-expression",
                      "the expression is longer than the limit of %d characters",
                      LONGEST_EXPRESSION);
}

const Expr *expr_parse_span(Arena *arena, const Origin *origin, const char *start, const char *end,
                            const ExprRules *rules, Diagnostics *diags)
{
    static const ExprRules anything = {.status_functions = true, .hash_files = true};
    Parser parser = {arena, origin, rules != NULL ? rules : &anything, diags, start, end, 0};
    if (peek(&parser) == '\0') {
        return fail(&parser, start, "the expression is empty");
    }
    const Expr *expr = parse_or(&parser);
    if (expr != NULL && peek(&parser) != '\0') {
        return fail_unexpected(&parser, "an operator");
    }
    return expr != NULL && expr_fits_length(origin, start, end, diags) ? expr : NULL;
}
