/* Makes plans of the suggestions. `choices` are priced and ranked, so that their places are their
 * numbers. */
#ifndef CIPLAN_OPTIMIZE_PLANS_H
#define CIPLAN_OPTIMIZE_PLANS_H

#include "ciplan/optimize/search.h"

/* That of the request's picks, or else the default one. False after an error. */
bool plan_as_asked(const Judge *judge, const Choices *choices, PricedPlan *plan,
                   Diagnostics *diags);
/* `plan` and the least harmful others that it takes to meet the limits, or that do better within
 * them; NULL if none does. */
const PricedPlan *plan_reaching(const Judge *judge, const Choices *choices, const PricedPlan *plan);
void plans_find_frontier(const Judge *judge, const Choices *choices, Optimization *result);

#endif
