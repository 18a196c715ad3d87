#include "ciplan/base/text.h"
#include "ciplan/yaml/yaml.h"
#include "support/unit.h"

#include <math.h>
#include <string.h>

static const Node *parse(Arena *arena, const char *text)
{
    Diagnostics diags = {.arena = arena};
    const Node *root = yaml_read(arena, source_of_text(arena, "a.yml", text), &diags);
    assert_string_equal(diags.list.count > 0 ? diags.list.items[0].text : "", "");
    return root;
}

static const char *span(Arena *arena, const Node *node)
{
    return arena_strndup(arena, node->place.text + node->start, node->end - node->start);
}

static void plain_scalars_follow_the_core_schema(void **state)
{
    const Node *list = parse(*state, "[on, yes, 010, 0x18, 0o17, 3.10, -1e3, .inf, ~, True, '1', "
                                     "1_000, 1.2.3, !!str 5, !!int '7']");
    const NodeKind kinds[] = {NODE_STRING, NODE_STRING, NODE_NUMBER, NODE_NUMBER, NODE_NUMBER,
                              NODE_NUMBER, NODE_NUMBER, NODE_NUMBER, NODE_NULL,   NODE_BOOL,
                              NODE_STRING, NODE_STRING, NODE_STRING, NODE_STRING, NODE_NUMBER};
    const double numbers[] = {0, 0, 10, 24, 15, 3.1, -1000, INFINITY, 0, 0, 0, 0, 0, 0, 7};
    assert_int_equal(list->count, COUNT_OF(kinds));
    for (size_t i = 0; i < list->count; i++) {
        assert_int_equal(list->items[i]->kind, kinds[i]);
        assert_true(list->items[i]->number == numbers[i]);
    }
    assert_string_equal(list->items[5]->text, "3.10");
    assert_int_equal(parse(*state, "# nothing\n")->kind, NODE_NULL);
}

static void spans_are_exact_bytes(void **state)
{
    const Node *root = parse(*state, "é😀: {é: x, b: [1, 2] }  # c\r\n"
                                     "list: &l # why\r\n- a\r\n- 'b' # d\r\n\r\n"
                                     "run: |\r\n  one\r\n  twö\r\n\r\n"
                                     "empty:  # e\r\n"
                                     "copy: *l\r\n"
                                     "last: &t !!str 5");
    assert_string_equal(span(*state, root->items[0]), "{é: x, b: [1, 2] }");
    assert_string_equal(span(*state, root->items[0]->items[0]), "x");
    assert_int_equal(root->items[0]->items[0]->place.column, 9);
    assert_string_equal(span(*state, node_get(root, "LIST")), "- a\r\n- 'b'");
    assert_int_equal(node_get(root, "list")->place.line, 3);
    assert_string_equal(span(*state, node_get(root, "run")), "|\r\n  one\r\n  twö");
    assert_string_equal(node_get(root, "run")->text, "one\ntwö\n");
    assert_int_equal(node_get(root, "empty")->start, node_get_key(root, "empty")->end + 1);
    assert_string_equal(span(*state, node_get(root, "empty")), "");
    assert_string_equal(span(*state, node_get(root, "copy")), "*l");
    assert_true(node_get(root, "copy")->is_alias);
    assert_int_equal(node_get(root, "copy")->count, 2);
    assert_string_equal(span(*state, node_get(root, "last")), "5");
}

static void what_only_the_old_scanner_refuses_is_read(void **state)
{
    const Node *root = parse(*state, "a: x\xE2\x80\xA8y\xC2\x85z\x1b\n\t\n\t# note\n"
                                     "b:\n  -\tc\n"
                                     "d: \"\\ud83d\\ude00\\0\\\\ud83d\"\n"
                                     "e: '\\ud83d'\n---\n");
    assert_string_equal(node_get(root, "a")->text, "x\xE2\x80\xA8y\xC2\x85z\x1b");
    assert_string_equal(span(*state, node_get(root, "b")->items[0]), "c");
    assert_string_equal(node_get(root, "d")->text, "😀\xEF\xBF\xBD\\ud83d");
    assert_string_equal(node_get(root, "e")->text, "\\ud83d");
    assert_int_equal(node_get(root, "e")->place.line, 7);
}

static void assert_refused(Arena *arena, const char *text, int line, const char *words)
{
    Diagnostics diags = {.arena = arena};
    assert_null(yaml_read(arena, source_of_text(arena, "a.yml", text), &diags));
    assert_int_equal(diags.list.count, 1);
    const Diagnostic *error = diags.list.items;
    if (strstr(error->text, words) == NULL || (line > 0 && error->place.line != line)) {
        fail_msg("%.80s gave %d: %s", text, error->place.line, error->text);
    }
}

static void mistakes_are_named(void **state)
{
    assert_refused(*state, "a:\n\tb: 1\n", 2, "tab");
    assert_refused(*state, "a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> x\n", 2, "conflict");
    assert_refused(*state, "a: 1\nif: !cancelled()\n", 2, "quote");
    assert_refused(*state, "if: !cancelled() && x\n", 1, "leading !");
    assert_refused(*state, "if: ! cancelled()\n", 1, "leading !");
    assert_refused(*state, "a: ${{ x == 'a #b' }}\n", 1, "comment");
    assert_refused(*state, "if: contains(x, 'a #b')\n", 1, "comment");
    assert_refused(*state, "a: 1\nA: 2\n", 2, "line 1");
    assert_refused(*state, "a: &a {b: 1}\nc:\n  <<: *a\n", 3, "merge key");
    assert_refused(*state, "a: [${{ x }}]\n", 1, "quoted");
    assert_refused(*state, "a: {{ x }}\n", 1, "$");
    assert_refused(*state, "run: echo a: b\n", 1, "colon");
    assert_refused(*state, "a:\n  - **/x\n", 2, "alias");
    assert_refused(*state, "a: 'b\nc: 1\n", 1, "never closed");
    assert_refused(*state, "a: [\n", 1, "never closed");
    assert_refused(*state, "a:\n    b: 1\n  c: 2\n", 3, "indentation");
    assert_refused(*state, "a: 1\n---\nb: 2\n", 2, "second");
    assert_refused(*state, "a: *b\n", 1, "no anchor");
    assert_refused(*state, "a: &a [*a]\n", 1, "inside");
    assert_string_equal(parse(*state, "a: it's ${{ 'x' }} # it's\n")->items[0]->text,
                        "it's ${{ 'x' }}");
}

static void limits_are_named(void **state)
{
    Buffer deep = {.arena = *state};
    Buffer wide = {.arena = *state};
    Buffer chain = {.arena = *state};
    buffer_puts(&wide, "a0: &a0 [x]\n");
    buffer_puts(&chain, "a0: &a0 [x]\n");
    for (int i = 1; i < 60; i++) {
        buffer_putc(&deep, '[');
        buffer_printf(&wide, "a%d: &a%d [*a%d , *a%d ]\n", i, i, i - 1, i - 1);
        buffer_printf(&chain, "a%d: &a%d [*a%d ]\n", i, i, i - 1);
    }
    assert_refused(*state, buffer_text(&deep), 1, "limit of 50");
    assert_refused(*state, buffer_text(&wide), 0, "aliases");
    assert_refused(*state, buffer_text(&chain), 0, "limit of 50");
}

static void an_anchor_may_be_redefined(void **state)
{
    assert_string_equal(parse(*state, "[&a x, &a y, *a ]")->items[2]->text, "y");
}

static void equality_ignores_style_and_key_order(void **state)
{
    const Node *a = parse(*state, "a: [1, x]\nb: {c: ~}\n");
    const Node *b = parse(*state, "B:\n  c:\na:\n  - 1.0\n  - 'x'\n");
    const Node *c = parse(*state, "a: ['1', x]\nb: {c: ~}\n");
    assert_true(node_equal(a, b));
    assert_true(node_hash(a) == node_hash(b));
    assert_false(node_equal(a, c));
    assert_false(node_hash(a) == node_hash(c));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(plain_scalars_follow_the_core_schema),
        UNIT(spans_are_exact_bytes),
        UNIT(what_only_the_old_scanner_refuses_is_read),
        UNIT(mistakes_are_named),
        UNIT(limits_are_named),
        UNIT(an_anchor_may_be_redefined),
        UNIT(equality_ignores_style_and_key_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
