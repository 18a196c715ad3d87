/* Files that are made from the tables of commands and options when ciplan is built. */
#ifndef CIPLAN_PACKAGING_GENERATE_H
#define CIPLAN_PACKAGING_GENERATE_H

#include "ciplan/cli/cli.h"

#define EACH_COMMAND(command)                                                                      \
    for (const Command *command = COMMANDS; command < COMMANDS + COMMAND_COUNT; command++)

/* `id` is each option of `command` in turn; with NULL, each that all commands have. */
#define EACH_OPTION(id, command)                                                                   \
    for (OptionId id = next_option(0, command); id < OPTION_COUNT;                                 \
         id = next_option(id + 1, command))

OptionId next_option(OptionId from, const Command *command);
/* Puts a backslash before each of the `special` bytes. */
const char *backslashed(Arena *arena, const char *text, const char *special);

void generate_manual(Buffer *out);
void generate_bash(Buffer *out);
void generate_zsh(Buffer *out);
void generate_fish(Buffer *out);

#endif
