/* Turns what the files show an edit to give up into findings. */
#include "ciplan/review/findings.h"

void find_given_up(Reviewer *reviewer)
{
    find_lost_checks(reviewer);
    find_weak_roll_ups(reviewer);
    find_shard_gaps(reviewer);
    find_untested_pushes(reviewer);
}
