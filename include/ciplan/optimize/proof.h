/* What an edit gives up, whatever its lever claims. It rests on the files before and after alone:
 * their coverage, and what each job is able to do. */
#ifndef CIPLAN_OPTIMIZE_PROOF_H
#define CIPLAN_OPTIMIZE_PROOF_H

#include "ciplan/coverage/coverage.h"
#include "ciplan/optimize/lever.h"

typedef struct {
    const char *fault; /* why it must not be offered at all, or NULL */
    Strings losses, doubts;
    Standing standing;
} Proof;

/* By coverage and the required checks, as in `ciplan check`. The result lives with the survey. */
Proof proof_of_coverage(const Survey *survey, const Project *before, const Project *after);
/* That, with the variant's own doubts and one for each job that may act outside and is affected. */
Proof proof_of_variant(const Survey *survey, const Proposal *proposal, const Variant *variant,
                       const Project *before, const Project *after);

/* A job that times out counts as cancelled. A later job that may then do otherwise than after a
 * failure; NULL if there is none. */
const char *job_misled_by_timeout(const Survey *survey, const JobUse *use);

#endif
