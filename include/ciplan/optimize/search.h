/* Finds the plan. Proposals are tried one at a time on top of those taken so far, so that no saving
 * counts twice and the limits hold for the whole. */
#ifndef CIPLAN_OPTIMIZE_SEARCH_H
#define CIPLAN_OPTIMIZE_SEARCH_H

#include "ciplan/optimize/judge.h"
#include "ciplan/optimize/safety.h"

typedef struct {
    const Proposal *proposal;
    const Variant *variant;
    Standing standing;
    Safety safety;
    const Project *alone; /* the files as they are, with this edit */
    /* Where it helps only on top of earlier choices: the plan without and with it. Else NULL. */
    const Project *plan_before, *plan_after;
} Choice;

typedef VEC(Choice) Choices;

/* Those that are worth showing, in the order in which their edits are to be made. */
Choices search_choices(const Judge *judge, const Proposals *proposals);

#endif
