#include "ciplan/expr/condition.h"
#include "support/unit.h"

enum { NEED_COUNT = 5, COMBINATIONS = 1024 };

static const char *need_names[NEED_COUNT] = {"a", "b", "c", "d", "e"};

static Condition compiled(Arena *arena, const char *text)
{
    Strings needs = {.items = need_names, .count = NEED_COUNT};
    Scope scope = {.arena = arena};
    const Expr *expr = expr_parse_condition(scope.arena, text, NOWHERE, NULL, NULL);
    assert_non_null(expr);
    return condition_compile(expr, &needs, &scope);
}

static Truth evaluated(Arena *arena, const Expr *expr, const uint8_t *results)
{
    Value *needs = value_object(arena);
    for (size_t i = 0; i < NEED_COUNT; i++) {
        Value *need = value_object(arena);
        value_set(arena, need, "result", value_string(arena, result_name((Result)results[i])));
        value_set(arena, needs, need_names[i], need);
    }
    Value *contexts = value_object(arena);
    value_set(arena, contexts, "needs", needs);
    return value_truth(expr_evaluate(expr, &(Scope){.arena = arena, .contexts = contexts}));
}

static void programs_agree_with_evaluation_on_every_result(void **state)
{
    static const char *const texts[] = {
        "always() && needs.b.result == 'skipped'",
        "always() && (needs.a.result != 'failure' || !(needs.E.result == 'success' && vars.X))",
        "always() && needs.a.result == needs.d.result",
        "always() && contains(needs.*.result, 'failure')",
        "always() && !contains(needs.*.result, 'success')",
        "always() && contains(join(needs.*.result), 'cancelled')",
        "always() && join(needs.*.result, '') == 'skippedskippedskippedskippedskipped'",
        "always() && contains(fromJSON('[\"success\", \"skipped\"]'), needs['c'].result)",
        "always() && needs.stranger.result == 'success'",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        Condition condition = compiled(*state, texts[i]);
        const Expr *expr = expr_parse(*state, texts[i], NOWHERE, NULL, NULL);
        for (unsigned combination = 0; combination < COMBINATIONS; combination++) {
            uint8_t results[NEED_COUNT];
            for (unsigned need = 0; need < NEED_COUNT; need++) {
                results[need] = (uint8_t)(combination >> (2 * need) & 3U);
            }
            assert_int_equal(condition_holds(&condition, &(JobStatus){.need_results = results}),
                             evaluated(*state, expr, results));
        }
    }
}

static Truth holds(Arena *arena, const char *text, JobStatus status)
{
    static const uint8_t results[NEED_COUNT] = {RESULT_SKIPPED};
    Condition condition = compiled(arena, text);
    status.need_results = results;
    return condition_holds(&condition, &status);
}

static void success_is_implied_unless_a_status_function_is_called(void **state)
{
    assert_int_equal(holds(*state, "needs.a.result == 'skipped'", (JobStatus){0}), TRUTH_FALSE);
    assert_int_equal(holds(*state, "${{ !cancelled() }}", (JobStatus){0}), TRUTH_TRUE);
    assert_int_equal(holds(*state, "cancelled() == false", (JobStatus){.cancelled = true}),
                     TRUTH_FALSE);
    assert_int_equal(holds(*state, "failure() && vars.X", (JobStatus){.failure = true}),
                     TRUTH_UNKNOWN);
    /* Text around ${{ }} makes a string, which is true. Line breaks at its end do not. */
    assert_int_equal(holds(*state, "${{ false }} x", (JobStatus){.success = true}), TRUTH_TRUE);
    assert_int_equal(holds(*state, "${{ false }}\n", (JobStatus){.success = true}), TRUTH_FALSE);
}

static void known_parts_fold_away(void **state)
{
    assert_true(compiled(*state, "1 == 1 || vars.X").is_default);
    assert_true(compiled(*state, "").is_default);
    assert_false(compiled(*state, "always()").is_default);
    assert_int_equal(compiled(*state, "vars.X && false").unknown.count, 0);
    assert_true(compiled(*state, "true && failure()").hash == compiled(*state, "failure()").hash);
    assert_true(compiled(*state, "cancelled()").hash != compiled(*state, "failure()").hash);

    Condition condition = compiled(*state, "needs.a.result == 'success' && needs.a.outputs.go");
    assert_string_equal(strings_join(*state, &condition.unknown, " "), "needs.a.outputs.go");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(programs_agree_with_evaluation_on_every_result),
        UNIT(success_is_implied_unless_a_status_function_is_called),
        UNIT(known_parts_fold_away),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
