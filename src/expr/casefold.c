/* Compares strings without regard to case, as GitHub's expressions do. */
#include "ciplan/expr/casefold.h"

#include "ciplan/base/utf8.h"

#include <string.h>
#include <utf8proc.h>

enum { SHARP_S = 0xDF };

static uint32_t upper(uint32_t code)
{
    if (code < 0x80) {
        return code >= 'a' && code <= 'z' ? code - ('a' - 'A') : code;
    }
    uint32_t folded = (uint32_t)utf8proc_toupper((int32_t)code);
    /* GitHub never folds into ASCII, as the dotless i would, and knows no capital sharp s. */
    return folded < 0x80 || code == SHARP_S ? code : folded;
}

int casefold_compare(const char *a, const char *b)
{
    if (strcmp(a, b) == 0) {
        return 0;
    }
    for (; *a == *b && (unsigned char)*a < 0x80; a++) {
        b++;
    }
    for (;;) {
        uint32_t from_a = upper(utf8_next(&a));
        uint32_t from_b = upper(utf8_next(&b));
        if (from_a != from_b || from_a == 0) {
            return ORDER(from_a, from_b);
        }
    }
}

const char *casefold_text(Arena *arena, const char *text)
{
    Buffer folded = {.arena = arena};
    while (*text != '\0') {
        utf8_append(&folded, upper(utf8_next(&text)));
    }
    return buffer_text(&folded);
}

bool casefold_matches(const char *pattern, const char *text, char wildcard)
{
    Arena *scratch = arena_create();
    bool matches =
        text_matches(casefold_text(scratch, pattern), casefold_text(scratch, text), wildcard);
    arena_destroy(scratch);
    return matches;
}
