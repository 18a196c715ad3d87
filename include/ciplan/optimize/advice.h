/* What may be worth doing, where no patch is safe. */
#ifndef CIPLAN_OPTIMIZE_ADVICE_H
#define CIPLAN_OPTIMIZE_ADVICE_H

#include "ciplan/optimize/lever.h"

typedef VEC(const JobUse *) JobUses;

AdviceList advice_collect(const Survey *survey);
/* Adds the advice, in the order of savings, if this one is notable. */
void advise_saving(const Survey *survey, AdviceList *list, Advice advice, Bill saved);
/* The priced runner that all of a job's executions were on; NULL if there is no such one. */
const Runner *only_runner(const JobUse *use);
/* Quoted, if it must be, for a command that the reader may paste. */
const char *shell_word(Arena *arena, const char *text);

void advise_merging(const Survey *survey, AdviceList *list);
void advise_runners(const Survey *survey, AdviceList *list);
void advise_capacity(const Survey *survey, AdviceList *list);
void advise_path_filters(const Survey *survey, AdviceList *list);
void advise_crons(const Survey *survey, AdviceList *list);

#endif
