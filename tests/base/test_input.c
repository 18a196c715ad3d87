#include "ciplan/base/input.h"
#include "ciplan/base/text.h"
#include "support/unit.h"

#include <string.h>
#include <zlib.h>

enum { NO_LIMIT = 1 << 30 };

/* Long enough for characters to straddle the pieces that a file is read in. */
static const char *repeated(Arena *arena, const char *text)
{
    Buffer all = {.arena = arena};
    for (int i = 0; i < 40000; i++) {
        buffer_puts(&all, text);
    }
    return buffer_text(&all);
}

static const char *refusal(Arena *arena, const char *bytes, size_t length, size_t limit)
{
    Diagnostics diags = {.arena = arena};
    assert_null(source_decode(arena, bytes, length, "f", limit, &diags));
    assert_int_equal(diags.list.count, 1);
    const Diagnostic *error = diags.list.items;
    return arena_printf(arena, "%s:%d", error->code, error->place.line);
}

static void every_encoding_reads_back(void **state)
{
    for (int kind = ENCODING_UTF8; kind <= ENCODING_WINDOWS_1252; kind++) {
        const char *text = repeated(*state, kind == ENCODING_WINDOWS_1252 ? "ü€é\n" : "é😀€\r\n");
        Source *source = source_of_text(*state, "f", text);
        source->encoding = (Encoding)kind;
        size_t length = 0;
        const char *bytes = source_encode(*state, source, &length);
        const Source *read = source_decode(*state, bytes, length, "f", NO_LIMIT, NULL);
        assert_non_null(read);
        assert_int_equal(read->encoding, kind);
        assert_string_equal(read->text, text);
    }
}

static void text_without_a_mark_is_recognised(void **state)
{
    assert_string_equal(source_decode(*state, "o\0n\0", 4, "f", 9, NULL)->text, "on");
    assert_string_equal(source_decode(*state, "\0o\0n", 4, "f", 9, NULL)->text, "on");
    assert_string_equal(source_decode(*state, "caf\xE9", 4, "f", 9, NULL)->text, "café");
    assert_string_equal(source_decode(*state, "", 0, "f", 9, NULL)->text, "");
}

static void what_is_not_text_is_refused(void **state)
{
    assert_string_equal(refusal(*state, "abc\0def", 7, 99), "not-text:0");
    assert_string_equal(refusal(*state, "é\n\n\xE9 ", 6, 99), "not-text:3");
    assert_string_equal(refusal(*state, "é \xF4\x90\x80\x80", 7, 99), "not-text:1");
    assert_string_equal(refusal(*state, "abcdef", 6, 5), "too-large:0");
}

static void gzip_members_are_joined_and_checked(void **state)
{
    const char *text = repeated(*state, "abc");
    char packed[4096];
    z_stream zip = {.next_in = (unsigned char *)text, .avail_in = (uInt)strlen(text)};
    zip.next_out = (unsigned char *)packed;
    zip.avail_out = sizeof packed / 2;
    assert_int_equal(deflateInit2(&zip, 6, Z_DEFLATED, 31, 8, Z_DEFAULT_STRATEGY), Z_OK);
    assert_int_equal(deflate(&zip, Z_FINISH), Z_STREAM_END);
    size_t length = zip.total_out;
    deflateEnd(&zip);
    memcpy(packed + length, packed, length);
    assert_int_equal(source_decode(*state, packed, 2 * length, "f", NO_LIMIT, NULL)->length,
                     240000);
    assert_string_equal(refusal(*state, packed, length - 3, NO_LIMIT), "cannot-read:0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(every_encoding_reads_back),
        UNIT(text_without_a_mark_is_recognised),
        UNIT(what_is_not_text_is_refused),
        UNIT(gzip_members_are_joined_and_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
