/* Tells a repository's lasting branches, such as main or release/2.x, from those of pull requests.
 */
#ifndef CIPLAN_OPTIMIZE_BRANCHES_H
#define CIPLAN_OPTIMIZE_BRANCHES_H

#include "ciplan/optimize/lever.h"

/* Names, and folders as in a branch filter; the default branch is first. They are those that pull
 * requests target, that the workflow names, or that have pushes and a name of the usual kind. */
Strings lasting_branches(const Survey *survey, const Workflow *workflow);
void note_unseen_default_branch(const Survey *survey, Strings *notes);
/* A push to a branch that is not among `lasting`, and not of a tag. */
bool is_topic_push(const RunRecord *run, const Strings *lasting);

#endif
