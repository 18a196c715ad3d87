/* A parsed shell script, and the state of one reading of it. Private to the shell_*.c files. */
#ifndef CIPLAN_COVERAGE_SHELL_TREE_H
#define CIPLAN_COVERAGE_SHELL_TREE_H

#include "ciplan/coverage/shell.h"

typedef enum {
    SHELL_COMMAND, /* words */
    SHELL_LIST,    /* any number of parts, as has a pipe */
    SHELL_PIPE,
    SHELL_AND, /* two parts, as has SHELL_OR */
    SHELL_OR,
    SHELL_NOT, /* one part, as have the next three */
    SHELL_BACKGROUND,
    SHELL_SUBSHELL,
    SHELL_FUNCTION, /* its name is its word */
    SHELL_IF,       /* the test, then, and perhaps else */
    SHELL_WHILE,    /* the test and the body */
    SHELL_FOR,      /* the variable and its values as words, and the body */
    SHELL_CASE      /* a word; each part is a list whose words are its patterns */
} ShellKind;

typedef struct ShellNode ShellNode;
struct ShellNode {
    ShellKind kind;
    Strings words; /* as written, with their quotes */
    VEC(const ShellNode *) parts;
    const char *input;    /* the word after <<<, or NULL */
    const char *document; /* the lines of a here-document, or NULL */
    bool is_redirected;   /* its output goes elsewhere */
};

/* NULL if it is not understood. */
const ShellNode *shell_parse(Arena *arena, const char *text);
/* Past the quote, substitution or other character that starts at `at`. */
const char *shell_skip(const char *at, bool in_quotes);

typedef enum {
    STATUS_PASSES,
    STATUS_FAILS,
    STATUS_PRESUMED, /* a program's: it is taken to pass, unless it is there to be tested */
    STATUS_OPEN      /* a test that cannot be decided */
} ShellStatus;

typedef struct {
    const char *name;
    Strings values; /* one, unless it is an array */
} ShellVariable;

typedef struct Shell {
    Arena *arena;
    const Assignments *env;
    VEC(ShellVariable) variables; /* later ones win */
    ShellStatus status;
    /* Gives what the text of a $(...) prints. */
    const char *(*substitute)(struct Shell *shell, const char *text);
} Shell;

/* Appends the words that `word` comes to; without `splits`, always one. */
void shell_expand(Shell *shell, const char *word, bool splits, Strings *words);
const char *shell_expand_whole(Shell *shell, const char *word);
/* False if the word is no assignment. */
bool shell_assign(Shell *shell, const char *word);
/* Of test, [ or [[, whose words are expanded. */
Truth shell_test(const Strings *words);
/* Of grep, on the text that it is given. */
Truth shell_grep(Arena *arena, const Strings *words, const char *input);
Truth shell_matches(const char *pattern, const char *text);

#endif
