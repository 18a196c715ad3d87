#include "ciplan/expr/casefold.h"

#include "ciplan/base/utf8.h"

#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <wctype.h>

/* Loaded on the first character beyond ASCII, and never changed. */
static locale_t unicode_locale;

static void load_unicode_locale(void)
{
    static const char *const names[] = {"C.UTF-8", "en_US.UTF-8", "UTF-8"};
    for (size_t i = 0; i < COUNT_OF(names) && unicode_locale == (locale_t)0; i++) {
        unicode_locale = newlocale(LC_CTYPE_MASK, names[i], (locale_t)0);
    }
}

static uint32_t upper(uint32_t code)
{
    if (code < 0x80) {
        return code >= 'a' && code <= 'z' ? code - ('a' - 'A') : code;
    }
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, load_unicode_locale);
    if (unicode_locale == (locale_t)0) {
        return code;
    }
    uint32_t folded = (uint32_t)towupper_l((wint_t)code, unicode_locale);
    /* GitHub never folds into ASCII: the dotless i and the long s stay as they are. */
    return folded < 0x80 ? code : folded;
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
