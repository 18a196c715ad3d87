/* When something happens, as a formula over what only a run can tell. Equal formulas are the same
 * number, so two conditions can be compared however they are written. */
#ifndef CIPLAN_EXPR_WHEN_H
#define CIPLAN_EXPR_WHEN_H

#include "ciplan/base/map.h"
#include "ciplan/expr/value.h"

typedef int When;

enum { WHEN_NEVER = 0, WHEN_ALWAYS = 1 };

/* Holds the formulas: `Logic logic = {.arena = arena};` */
typedef struct {
    Arena *arena;
    VEC(struct Decision) decisions;
    VEC(struct Question) questions;
    Index by_decision, by_question, choices;
    bool gave_up; /* the formulas grew past a limit, and some stand for a question of their own */
} Logic;

/* The answer to a question is yes. `key` tells questions apart, and `yes` and `no` word the
 * answers, or are empty if that goes without saying. All are copied. */
When when_asked(Logic *logic, const char *key, const char *yes, const char *no);
When when_choose(Logic *logic, When condition, When then, When otherwise);

/* Answers under which `when` holds and `within` alone would not make it hold, joined by "and". */
const char *when_example(Logic *logic, When when, When within);

static inline When when_not(Logic *logic, When when)
{
    return when_choose(logic, when, WHEN_NEVER, WHEN_ALWAYS);
}

static inline When when_and(Logic *logic, When a, When b)
{
    return when_choose(logic, a, b, WHEN_NEVER);
}

static inline When when_or(Logic *logic, When a, When b)
{
    return when_choose(logic, a, WHEN_ALWAYS, b);
}

static inline When when_unless(Logic *logic, When when, When exception)
{
    return when_choose(logic, exception, WHEN_NEVER, when);
}

static inline Truth when_truth(When when)
{
    return when > WHEN_ALWAYS ? TRUTH_UNKNOWN : truth_of(when == WHEN_ALWAYS);
}

#endif
