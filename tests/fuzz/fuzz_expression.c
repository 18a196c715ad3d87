/* The input is read as a bare expression, as a template, as an `if` and as JSON. */
#include "ciplan/expr/condition.h"
#include "ciplan/workflow/event.h"
#include "fuzz.h"

static void evaluate(const Expr *expr, Scope *scope)
{
    const Value *value = expr != NULL ? expr_evaluate(expr, scope) : NULL;
    if (value != NULL) {
        Strings paths = {0};
        value_text(scope->arena, value);
        value_unknown_paths(scope->arena, value, &paths);
        assert(value->kind != VALUE_UNKNOWN || paths.count > 0);
    }
}

static void judge(const Expr *expr, Scope *scope)
{
    Strings needs = {0};
    PUSH(scope->arena, needs, "a");
    PUSH(scope->arena, needs, "b");
    Condition condition = condition_compile(expr, &needs, scope);
    for (Result result = RESULT_SUCCESS; result <= RESULT_SKIPPED; result++) {
        JobStatus status = {result == RESULT_SUCCESS, result == RESULT_FAILURE,
                            result == RESULT_CANCELLED,
                            (uint8_t[]){(uint8_t)result, RESULT_SUCCESS}};
        Truth holds = condition_holds(&condition, &status);
        assert(!condition.is_default || holds == truth_of(status.success));
    }
}

void fuzz(const FuzzInput *input)
{
    if (input->source == NULL) {
        return;
    }
    Arena *arena = input->arena;
    const char *text = input->source->text;
    Place place = {input->source->path, 1, 1, text};
    Event event = {.name = "pull_request", .branch = "topic", .base_branch = "main"};
    const Value *supplied =
        value_from_json(arena, "{matrix: {os: 'a', n: [1, 2.5, {x: null}]}}", NULL);
    Scope scope = {arena, event_contexts(arena, &event, "CI", place.file, supplied), input->diags,
                   false};

    const Expr *expr = expr_parse(arena, text, place, NULL, input->diags);
    assert(expr != NULL || input->diags->error_count > 0);
    evaluate(expr, &scope);
    evaluate(expr_parse_template(arena, text, place, NULL, input->diags), &scope);
    judge(expr_parse_condition(arena, text, place, NULL, input->diags), &scope);

    const Value *json = value_from_json(arena, text, NULL);
    assert(json == NULL ||
           value_from_json(arena, value_to_json(arena, json, JSON_COMPACT), NULL) != NULL);
}
