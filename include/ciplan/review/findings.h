/* What an edit gives up, as findings. Private to src/review. */
#ifndef CIPLAN_REVIEW_FINDINGS_H
#define CIPLAN_REVIEW_FINDINGS_H

#include "ciplan/coverage/losses.h"
#include "ciplan/review/compare.h"

/* All that the files alone show. Sets the review's `coverage`, on which the others rest. */
void find_given_up(Reviewer *reviewer);
void find_lost_checks(Reviewer *reviewer);
void find_untested_pushes(Reviewer *reviewer);

/* Its id is made of its code and `key`. One that the edit accepts is listed apart. */
void reviewer_add(Reviewer *reviewer, Finding finding, uint64_t key);

void warn_of_unused_acceptances(const Reviewer *reviewer, Diagnostics *diags);

#endif
