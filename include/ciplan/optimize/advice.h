/* What is said beside the suggestions: changes that are no patch, and the jobs that matter most. */
#ifndef CIPLAN_OPTIMIZE_ADVICE_H
#define CIPLAN_OPTIMIZE_ADVICE_H

#include "ciplan/optimize/search.h"

AdviceList advice_collect(const Judge *judge);
/* Quoted, if it must be, for a command that the reader may paste. */
const char *shell_word(Arena *arena, const char *text);

void advise_larger_runner(const Judge *judge, AdviceList *list);
void advise_capacity(const Judge *judge, AdviceList *list);
void advise_crons(const Survey *survey, AdviceList *list);

/* `choices` are the result's suggestions. */
void bottlenecks_find(const Survey *survey, const Proposals *proposals, const Choices *choices,
                      Optimization *result);

#endif
