/* What an edit does to the checks, by the rules of `ciplan check`, whatever its lever claims. */
#ifndef CIPLAN_OPTIMIZE_SAFETY_H
#define CIPLAN_OPTIMIZE_SAFETY_H

#include "ciplan/optimize/lever.h"

typedef struct {
    bool is_safe;  /* no required check is lost or weakened, and no test goes unheeded */
    Strings lost;  /* checks that a pull request or the default branch no longer runs */
    Strings risks; /* sentences */
} Safety;

Safety safety_of(const Survey *survey, const Lever *lever, const Project *before,
                 const Project *after);

#endif
