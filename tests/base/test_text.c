#include "ciplan/base/map.h"
#include "ciplan/base/text.h"
#include "support/unit.h"

static void wildcards_take_any_run(void **state)
{
    (void)state;
    assert_true(text_matches("test (*, 3.12)", "test (a, b, 3.12)", '*'));
    assert_true(text_matches("**", "", '*'));
    assert_false(text_matches("test (*)", "test (a) b", '*'));
    assert_false(text_matches("[a]", "a", '*'));
}

static void only_near_words_are_suggested(void **state)
{
    (void)state;
    const char *choices[] = {"build", "fail-fast", "test"};
    assert_string_equal(text_nearest("biuld", choices, 3), "build");
    assert_string_equal(text_nearest("FAIL_FAST", choices, 3), "fail-fast");
    assert_null(text_nearest("deploy", choices, 3));
}

static void containers_keep_their_items_as_they_grow(void **state)
{
    Arena *arena = *state;
    Buffer text = {.arena = arena};
    Strings words = {0};
    Map map = {0};
    Index index = {0};
    for (int i = 0; i < 50000; i++) {
        const char *word = arena_printf(arena, "%05d", i);
        buffer_puts(&text, word);
        PUSH(arena, words, map_intern(arena, &map, word));
        assert_int_equal(index_number(arena, &index, (uint64_t)i * 7), i);
    }
    assert_int_equal(text.length, 250000);
    assert_true(text_ends_with(buffer_text(&text), "4999849999"));
    assert_ptr_equal(map_intern(arena, &map, "00123"), words.items[123]);
    assert_int_equal(index_get(&index, 700), 100);
    assert_int_equal(index_get(&index, 701), NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(wildcards_take_any_run),
        UNIT(only_near_words_are_suggested),
        UNIT(containers_keep_their_items_as_they_grow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
