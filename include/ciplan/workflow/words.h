/* Lists of words in one string, with blanks between them, which keeps tables of names short. */
#ifndef CIPLAN_WORKFLOW_WORDS_H
#define CIPLAN_WORKFLOW_WORDS_H

#include "ciplan/base/text.h"

bool words_contain(const char *words, const char *word);
Strings words_split(Arena *arena, const char *words);

#endif
