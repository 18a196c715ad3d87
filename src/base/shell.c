/* Runs a constant command with no input, and drops its messages. */
#include "ciplan/base/shell.h"

#include "ciplan/base/text.h"

#include <stdio.h>
#include <stdlib.h>

const char *shell_output(Arena *arena, const char *command, const char *argument)
{
    FILE *pipe = setenv("CIPLAN_ARGUMENT", argument, 1) == 0
                     ? popen(arena_printf(arena, "%s </dev/null 2>/dev/null", command), "r")
                     : NULL;
    if (pipe == NULL) {
        return NULL;
    }
    Buffer output = {.arena = arena};
    for (int byte = 0; (byte = getc(pipe)) != EOF;) {
        buffer_putc(&output, (char)byte);
    }
    return pclose(pipe) == 0 ? buffer_text(&output) : NULL;
}
