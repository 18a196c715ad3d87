#include "ciplan/expr/expr.h"
#include "ciplan/expr/supplied.h"
#include "support/unit.h"

#include <string.h>

typedef struct {
    const char *text, *expected;
} Case;

static const char *const CONTEXTS[] = {"github", "vars", "needs", "matrix", NULL};

static const Value *sample_contexts(Arena *arena)
{
    Value *contexts = value_copy(
        arena,
        value_from_json(arena, "{matrix: {os: 'Linux', list: [{n: 1}, {m: 2}, {n: 3}]}}", NULL));
    Value *branch = value_string(arena, "main");
    branch->watched = true;
    Value *github = value_object(arena);
    value_set(arena, github, "ref_name", branch);
    value_set(arena, github, "event_name", value_string(arena, "push"));
    value_set(arena, contexts, "github", github);
    assert_true(supplied_add(arena, contexts, "vars.KNOWN=3.10", NULL));
    return contexts;
}

/* A known value as JSON; an unknown as "? paths truth text"; an error as "column: message". */
static const char *outcome(Arena *arena, const char *text)
{
    Diagnostics diags = {.arena = arena};
    ExprRules rules = {.contexts = CONTEXTS};
    Place place = {.line = 1, .column = 1};
    const Expr *expr = strstr(text, "${{") != NULL
                           ? expr_parse_template(arena, text, place, &rules, &diags)
                           : expr_parse(arena, text, place, &rules, &diags);
    Scope scope = {.arena = arena, .contexts = sample_contexts(arena), .diags = &diags};
    const Value *value = expr != NULL ? expr_evaluate(expr, &scope) : NULL;
    assert_int_equal(diags.error_count, value == NULL);
    if (value == NULL) {
        return arena_printf(arena, "%d: %s", diags.list.items[0].place.column,
                            diags.list.items[0].text);
    }
    Strings paths = {0};
    if (!value_unknown_paths(arena, value, &paths)) {
        return value_to_json(arena, value, JSON_COMPACT);
    }
    static const char *const truths[] = {" falsy", " truthy", ""};
    return arena_printf(arena, "? %s%s%s%s", strings_join(arena, &paths, ","),
                        truths[value_truth(value)], value->string != NULL ? " " : "",
                        value->string != NULL ? value->string : "");
}

static void check(Arena *arena, const Case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        assert_string_equal(outcome(arena, cases[i].text), cases[i].expected);
    }
}

static void known_values_follow_github(void **state)
{
    static const Case cases[] = {
        {"MATRIX.OS == 'linux' && 'a' || 'b'", "\"a\""},
        {"' 0x10 ' == 16 && null == false && 'abc' != 0", "true"},
        {"'école' == 'ÉCOLE' && 'ı' != 'I'", "true"},
        {"!0 > 0 == true", "true"},
        {"matrix.list.*.n", "[1,3]"},
        {"matrix.list[1.9]['M']", "2"},
        {"matrix.nothing.deeper", "null"},
        {"format('{{{1}}} {0} {1}', 1e15, 0.1e-4)", "\"{1E-05} 1E+15 1E-05\""},
        {"join(matrix.list.*.*, ' ')", "\"1 2 3\""},
        {"case(false, 1, true, 2, fromJSON(''))", "2"},
        {"toJSON(fromJSON('{a: [], ''b'': [1,], /* c */}'))",
         "\"{\\n  \\\"a\\\": [],\\n  \\\"b\\\": [\\n    1\\n  ]\\n}\""},
        {"fromJSON('\"\\ud83d\\ude00\"')", "\"😀\""},
        {"vars.KNOWN", "\"3.10\""},
        {"${{ 5 }}", "5"},
        {"${{ 5 }} ${{ '}}' }}", "\"5 }}\""},
    };
    check(*state, cases, COUNT_OF(cases));
}

static void unknowns_flow_only_as_far_as_they_must(void **state)
{
    static const Case cases[] = {
        {"false && vars.A", "false"},
        {"vars.A && false", "? vars.A falsy"},
        {"vars.A == 1 && false", "false"},
        {"!(vars.A || 'x')", "false"},
        {"(vars.A && '') || 'x'", "\"x\""},
        {"vars.A && vars.B", "? vars.A,vars.B"},
        {"vars.A && fromJSON('')", "? vars.A"},
        {"needs.plan.outputs.legs", "? needs.plan.outputs.legs"},
        {"fromJSON(needs.plan.outputs.legs).include[0].os", "? needs.plan.outputs.legs"},
        {"matrix.list[vars.A].n", "? vars.A"},
        {"case(vars.A == 1, 'a', true, 'b', vars.B)", "? vars.A truthy"},
        {"format('{0}-{1}', matrix.os, vars.A)", "? vars.A truthy Linux-\x1a"},
        {"${{ vars.A }}${{ vars.B }}", "? vars.A,vars.B \x1a\x1a"},
        {"format('v{0}.x', vars.A) == 'main'", "false"},
        {"format('v{0}.x', vars.A) == 'V1.X'", "? vars.A"},
        {"format('v{0}.x', vars.A) == null", "false"},
        {"startsWith(format('refs/pull/{0}', vars.A), 'refs/tags/')", "false"},
        {"startsWith(format('refs/{0}', vars.A), 'refs/tags/')", "? vars.A"},
        {"endsWith(format('{0}/merge', vars.A), 'MERGE')", "true"},
        {"contains(toJSON(vars), '3.10')", "true"},
        {"contains(vars.*, 'x')", "? vars"},
    };
    check(*state, cases, COUNT_OF(cases));
}

static void errors_name_their_column_and_cause(void **state)
{
    static const Case cases[] = {
        {"'é' == matirx.os", "8: unknown context \"matirx\"; did you mean \"matrix\"?"},
        {"fromJSNO('1')", "1: unknown function \"fromJSNO\"; did you mean \"fromJSON\"?"},
        {"env.A",
         "1: the context \"env\" is not available here; these are: github, vars, needs, matrix"},
        {"1 = 2", "3: expected an operator, found `=`; did you mean \"==\"?"},
        {"1 == \"a\"", "6: expected a value, found `\"a\"`; strings take single quotes"},
        {"always()", "1: always() can be used only in an `if`"},
        {"contains(1)", "1: contains() takes 2 arguments, not 1"},
        {"a ${{ vars.A }", "3: this ${{ is never closed by }}"},
        {"a ${{ 1 && }}", "12: the expression ends where a value should follow"},
        {"1 && fromJSON('[1 2]')",
         "6: fromJSON() cannot read `[1 2]`: a comma or ] is missing at `2]`"},
        {"format('{1}', 0)", "1: the format `{1}` needs more arguments than it is given"},
    };
    check(*state, cases, COUNT_OF(cases));
}

static void errors_are_placed_through_quotes_and_folds(void **state)
{
    Diagnostics diags = {.arena = *state};
    Place place = {.line = 2, .column = 5, .text = "a:\nif: '''x'' ==\n    ''y'' && nope()'\n"};
    assert_null(expr_parse(*state, "'x' == 'y' && nope()", place, NULL, &diags));
    assert_int_equal(diags.list.items[0].place.line, 3);
    assert_int_equal(diags.list.items[0].place.column, 14);
}

static const char *nested(Arena *arena, const char *before, const char *inner, const char *after,
                          int times)
{
    for (int i = 0; i < times; i++) {
        inner = arena_printf(arena, "%s%s%s", before, inner, after);
    }
    return inner;
}

static void limits_are_named(void **state)
{
    Arena *arena = *state;
    assert_string_equal(outcome(arena, nested(arena, "!", "false", "", 49)), "true");
    assert_non_null(strstr(outcome(arena, nested(arena, "!", "false", "", 50)), "limit of 50"));
    assert_non_null(strstr(outcome(arena, nested(arena, "(", "1", ")", 1000)), "nested deeper"));
    assert_non_null(
        strstr(outcome(arena, nested(arena, "format('{0}{0}{0}', ", "1", ")", 30)), "16 MiB"));
    assert_non_null(strstr(outcome(arena, nested(arena, "toJSON(", "'a'", ")", 40)), "16 MiB"));
    JsonStop stop;
    assert_null(value_from_json(arena, nested(arena, "[", "", "]", 200), &stop));
    assert_non_null(strstr(stop.reason, "limit of 100"));
}

static bool reads_watched(Arena *arena, const char *text)
{
    Scope scope = {.arena = arena, .contexts = sample_contexts(arena)};
    assert_non_null(expr_evaluate(expr_parse(arena, text, NOWHERE, NULL, NULL), &scope));
    return scope.read_watched;
}

static void every_way_to_a_watched_value_is_noticed(void **state)
{
    assert_true(reads_watched(*state, "github.ref_name == 'x'"));
    assert_true(reads_watched(*state, "contains(toJSON(github), 'x')"));
    assert_true(reads_watched(*state, "contains(github.*, 'x')"));
    assert_true(reads_watched(*state, "github"));
    assert_false(reads_watched(*state, "github.event_name || github.ref_name"));
}

static void a_repeated_key_replaces_the_first_in_large_objects(void **state)
{
    Buffer json = {.arena = *state};
    buffer_putc(&json, '{');
    for (int i = 0; i < 100; i++) {
        buffer_printf(&json, "k%d: %d,", i, i);
    }
    buffer_puts(&json, "K3: -1, K99: -2}");
    const Value *object = value_from_json(*state, buffer_text(&json), NULL);
    assert_int_equal(object->keys.count, 100);
    assert_true(value_get(object, "k3")->number == -1 && value_get(object, "k99")->number == -2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(known_values_follow_github),
        UNIT(unknowns_flow_only_as_far_as_they_must),
        UNIT(errors_name_their_column_and_cause),
        UNIT(errors_are_placed_through_quotes_and_folds),
        UNIT(limits_are_named),
        UNIT(every_way_to_a_watched_value_is_noticed),
        UNIT(a_repeated_key_replaces_the_first_in_large_objects),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
