/* The three forms in which a workflow holds expressions, and where their characters stand. */
#include "ciplan/base/utf8.h"
#include "ciplan/expr/tree.h"

#include <ctype.h>
#include <string.h>

static void step(Place *place, const char **text)
{
    if (utf8_next(text) == '\n') {
        place->line++;
        place->column = 1;
    } else {
        place->column++;
    }
}

/* The text of the file from `place` on; NULL if it is not at hand. */
static const char *file_text_at(Place place)
{
    const char *text = place.text;
    for (int line = 1; text != NULL && line < place.line; line++) {
        text = strchr(text, '\n');
        text = text != NULL ? text + 1 : NULL;
    }
    for (int column = 1; text != NULL && *text != '\0' && column < place.column; column++) {
        utf8_next(&text);
    }
    return text;
}

/* YAML adds quotes, escapes and indentation to a string and folds its lines, but keeps the other
 * characters in order. So each of those is looked for in the file, after the one before it. */
Place origin_place(const Origin *origin, const char *at)
{
    Place place = origin->place;
    if (place.line == 0) {
        return place;
    }
    const char *file = file_text_at(place);
    file = file != NULL ? file : origin->text;
    for (const char *text = origin->text; text <= at && *text != '\0'; utf8_next(&text)) {
        if (isspace((unsigned char)*text)) {
            continue;
        }
        while (*file != *text) {
            if (*file == '\0') {
                return origin->place;
            }
            step(&place, &file);
        }
        if (text < at) {
            step(&place, &file);
        }
    }
    return place;
}

static const Origin *new_origin(Arena *arena, const char *text, Place place)
{
    return arena_copy(arena, &(Origin){text, place}, 1, sizeof(Origin));
}

const Expr *expr_parse(Arena *arena, const char *text, Place place, const ExprRules *rules,
                       Diagnostics *diags)
{
    return expr_parse_span(arena, new_origin(arena, text, place), text, text + strlen(text), rules,
                           diags);
}

/* The first }} outside a string. */
static const char *find_closing(const char *text)
{
    for (bool in_string = false; *text != '\0'; text++) {
        if (*text == '\'') {
            in_string = !in_string;
        } else if (!in_string && text[0] == '}' && text[1] == '}') {
            return text;
        }
    }
    return NULL;
}

static void add_text(Arena *arena, Expr *template, const char *start, size_t length)
{
    Expr *part = expr_node(arena, EXPR_LITERAL, template->origin, start);
    part->literal = value_string(arena, arena_strndup(arena, start, length));
    PUSH(arena, template->operands, part);
}

const Expr *expr_parse_template(Arena *arena, const char *text, Place place, const ExprRules *rules,
                                Diagnostics *diags)
{
    enum { MOST_FAULTS = 10 };
    int faults = 0;
    const Origin *origin = new_origin(arena, text, place);
    Expr *template = expr_node(arena, EXPR_TEMPLATE, origin, text);
    for (const char *opening = NULL; (opening = strstr(text, "${{")) != NULL;) {
        const char *closing = find_closing(opening + 3);
        if (closing == NULL) {
            diag_error(diags, origin_place(origin, opening), "bad-expression", "%s",
                       strstr(opening, "}}") != NULL ? "a string in this ${{ }} is never closed"
                                                     : "this ${{ is never closed by }}");
            return NULL;
        }
        const Expr *part = expr_parse_span(arena, origin, opening + 3, closing, rules, diags);
        faults += part == NULL;
        if (faults == MOST_FAULTS) {
            return NULL;
        }
        if (opening > text) {
            add_text(arena, template, text, (size_t)(opening - text));
        }
        PUSH(arena, template->operands, part);
        text = closing + 2;
    }
    /* GitHub makes one format() call of a text with expressions in it. */
    bool is_joined = template->operands.count > 1;
    if (faults > 0 || (is_joined && !expr_fits_length(origin, origin->text, text, diags))) {
        return NULL;
    }
    if (*text != '\0' || template->operands.count == 0) {
        add_text(arena, template, text, strlen(text));
    }
    return template->operands.count == 1 ? template->operands.items[0] : template;
}

bool expr_template_has_text(const char *text)
{
    while (text_starts_with(text, "${{") && find_closing(text) != NULL) {
        text = find_closing(text) + 2;
    }
    return text[strspn(text, "\n")] != '\0';
}

const char *expr_literal_text(const Expr *expr)
{
    return expr != NULL && expr->kind == EXPR_LITERAL ? expr->literal->string : NULL;
}

static bool calls_status_function(const Expr *expr)
{
    bool calls = expr->kind == EXPR_CALL && expr->function <= FUNCTION_ALWAYS;
    EACH (operand, expr->operands) {
        calls = calls || calls_status_function(*operand);
    }
    return calls;
}

/* GitHub trims them from an `if`, so that `if: |` around one ${{ }} is that expression. */
static const char *without_last_newlines(Arena *arena, const char *text)
{
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == '\n') {
        length--;
    }
    return text[length] == '\0' ? text : arena_strndup(arena, text, length);
}

const Expr *expr_parse_condition(Arena *arena, const char *text, Place place,
                                 const ExprRules *rules, Diagnostics *diags)
{
    Expr *success = expr_node(arena, EXPR_CALL, new_origin(arena, text, place), text);
    success->function = FUNCTION_SUCCESS;
    const Expr *expr = NULL;
    if (strstr(text, "${{") != NULL) {
        expr = expr_parse_template(arena, without_last_newlines(arena, text), place, rules, diags);
        text = expr_literal_text(expr);
    }
    if (text != NULL) {
        bool is_blank = text[strspn(text, " \t\r\n")] == '\0';
        expr = is_blank ? success : expr_parse(arena, text, place, rules, diags);
    }
    if (expr == NULL || calls_status_function(expr)) {
        return expr;
    }
    Expr *both = expr_node(arena, EXPR_AND, success->origin, success->at);
    PUSH(arena, both->operands, success);
    PUSH(arena, both->operands, expr);
    return both;
}

bool expr_reads_context(const Expr *expr, const char *context)
{
    bool reads = expr->kind == EXPR_CONTEXT && text_equal_nocase(expr->context, context);
    EACH (operand, expr->operands) {
        reads = reads || expr_reads_context(*operand, context);
    }
    return reads;
}

void expr_list_properties(Arena *arena, const Expr *expr, ExprProperties *properties)
{
    if (expr->kind == EXPR_INDEX && expr->operands.items[0]->kind == EXPR_CONTEXT) {
        const Expr *context = expr->operands.items[0];
        const char *key = expr_literal_text(expr->operands.items[1]);
        if (key != NULL) {
            PUSH(arena, *properties, (ExprProperty){context->context, key, context});
        }
    }
    EACH (operand, expr->operands) {
        expr_list_properties(arena, *operand, properties);
    }
}

Place expr_place(const Expr *expr)
{
    return origin_place(expr->origin, expr->at);
}

bool expr_calls(const Expr *expr, const char *function)
{
    bool calls =
        expr->kind == EXPR_CALL && text_equal_nocase(SIGNATURES[expr->function].name, function);
    EACH (operand, expr->operands) {
        calls = calls || expr_calls(*operand, function);
    }
    return calls;
}
