/* Tells a repository's lasting branches, such as main or release/2.x, from those of pull requests.
 */
#ifndef CIPLAN_OPTIMIZE_BRANCHES_H
#define CIPLAN_OPTIMIZE_BRANCHES_H

#include "ciplan/optimize/lever.h"

static const char TOPIC_BRANCH[] = "some-topic";

/* Names, and folders as in a branch filter; the default branch is first. They are those that pull
 * requests target, that the workflow or one that follows it names, and those that were pushed to
 * for weeks without a pull request or have a name of the usual kind. */
Strings lasting_branches(const Survey *survey, const Workflow *workflow);
bool default_branch_is_known(const Survey *survey);
void doubt_default_branch(const Survey *survey, Strings *doubts);
/* Adds to the proposal's events a push to each kind of branch, outside `lasting`, that the
 * conditions of its file's jobs could tell apart. */
void add_topic_pushes(const Survey *survey, const Strings *lasting, Proposal *proposal);
/* A push to a branch that is not among `lasting`, and not of a tag. */
bool is_topic_push(const RunRecord *run, const Strings *lasting);

#endif
