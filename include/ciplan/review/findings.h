/* What an edit gives up, as findings. Private to src/review. */
#ifndef CIPLAN_REVIEW_FINDINGS_H
#define CIPLAN_REVIEW_FINDINGS_H

#include "ciplan/review/compare.h"

/* All that the files alone show. */
void find_given_up(Reviewer *reviewer);
void find_lost_checks(Reviewer *reviewer);
void find_weak_roll_ups(Reviewer *reviewer);
void find_shard_gaps(Reviewer *reviewer);
void find_untested_pushes(Reviewer *reviewer);

#endif
