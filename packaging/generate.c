/* Usage: generate FILE, where FILE is one of the names below. Writes its text to stdout. */
#include "generate.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    void (*generate)(Buffer *out);
} FILES[] = {
    {"ciplan.1", generate_manual},
    {"ciplan.bash", generate_bash},
    {"ciplan.zsh", generate_zsh},
    {"ciplan.fish", generate_fish},
};

OptionId next_option(OptionId from, const Command *command)
{
    while (from < OPTION_COUNT && !option_fits(from, command)) {
        from++;
    }
    return from;
}

const char *backslashed(Arena *arena, const char *text, const char *special)
{
    Buffer out = {.arena = arena};
    for (; *text != '\0'; text++) {
        buffer_printf(&out, "%s%c", strchr(special, *text) != NULL ? "\\" : "", *text);
    }
    return buffer_text(&out);
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 2 && i < COUNT_OF(FILES); i++) {
        if (text_equal(argv[1], FILES[i].name)) {
            Buffer out = {.arena = arena_create()};
            FILES[i].generate(&out);
            bool written = fputs(buffer_text(&out), stdout) >= 0 && fflush(stdout) == 0;
            arena_destroy(out.arena);
            return written ? STATUS_DONE : STATUS_BAD_INPUT;
        }
    }
    fputs("usage: generate ciplan.1|ciplan.bash|ciplan.zsh|ciplan.fish\n", stderr);
    return STATUS_BAD_INPUT;
}
