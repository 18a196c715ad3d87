/* Gathers the advice. */
#include "ciplan/optimize/advice.h"

#include <ctype.h>
#include <string.h>

AdviceList advice_collect(const Judge *judge)
{
    AdviceList list = {0};
    advise_capacity(judge, &list);
    advise_larger_runner(judge, &list);
    advise_crons(judge->survey, &list);
    return list;
}

const char *shell_word(Arena *arena, const char *text)
{
    Buffer word = {.arena = arena};
    bool is_plain = true;
    for (const char *at = text; *at != '\0'; at++) {
        is_plain &= isalnum((unsigned char)*at) || strchr("_-.,:=/", *at) != NULL;
        buffer_puts(&word, *at == '\'' ? "'\\'" : "");
        buffer_putc(&word, *at);
    }
    return is_plain ? text : arena_printf(arena, "'%s'", buffer_text(&word));
}
