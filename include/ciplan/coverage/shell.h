/* Reads a step's script as far as a file can be read: which commands it runs, whether the failure
 * of each fails the step, and how it ends. Nothing is executed. UNKNOWN_PART stands for what only a
 * run can tell, in the script, its variables and the words that come out. */
#ifndef CIPLAN_COVERAGE_SHELL_H
#define CIPLAN_COVERAGE_SHELL_H

#include "ciplan/expr/value.h"
#include "ciplan/workflow/step.h"

typedef struct {
    const char *text;
    const char *shell; /* as the step or the defaults give it, or NULL */
    Assignments env;   /* later ones win */
} Script;

/* A program that the script starts; what the shell does by itself is not listed. */
typedef struct {
    Strings words;       /* with its variables filled in */
    Strings settings;    /* NAME=VALUE in front of it */
    const char *folder;  /* where `cd` has led; "" at first */
    bool is_conditional; /* a test that only a run can decide may keep it from running */
    bool can_fail_step;
} ShellCommand;

typedef VEC(ShellCommand) ShellCommands;

/* A script in another language, or one that cannot be parsed, is one command. */
ShellCommands script_commands(Arena *arena, const Script *script);
/* Unknown if that rests on a program, or on a test that cannot be decided. */
Truth script_fails(Arena *arena, const Script *script);

#endif
