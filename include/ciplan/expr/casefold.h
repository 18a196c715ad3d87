/* Expressions compare strings by simple Unicode upper-casing, whatever the user's locale. */
#ifndef CIPLAN_EXPR_CASEFOLD_H
#define CIPLAN_EXPR_CASEFOLD_H

#include "ciplan/base/text.h"

/* Below, at or above 0, as strcmp. */
int casefold_compare(const char *a, const char *b);
const char *casefold_text(Arena *arena, const char *text);
/* text_matches, blind to case. */
bool casefold_matches(const char *pattern, const char *text, char wildcard);

#endif
