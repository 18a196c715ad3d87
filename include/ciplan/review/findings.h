/* What an edit gives up, as findings. Private to src/review. */
#ifndef CIPLAN_REVIEW_FINDINGS_H
#define CIPLAN_REVIEW_FINDINGS_H

#include "ciplan/review/compare.h"

/* All that the files alone show. */
void find_given_up(Reviewer *reviewer);

#endif
