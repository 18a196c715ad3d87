/* Asks another program one question. */
#ifndef CIPLAN_BASE_SHELL_H
#define CIPLAN_BASE_SHELL_H

#include "ciplan/base/arena.h"

/* What `command`, a constant, prints; NULL if it fails. `argument` reaches it as the variable
 * CIPLAN_ARGUMENT, never as part of its text. */
const char *shell_output(Arena *arena, const char *command, const char *argument);

#endif
