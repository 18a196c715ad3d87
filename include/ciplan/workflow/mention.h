/* Finds a matrix axis in a job's text, and reads what a name suggests. */
#ifndef CIPLAN_WORKFLOW_MENTION_H
#define CIPLAN_WORKFLOW_MENTION_H

#include "ciplan/workflow/workflow.h"

typedef enum {
    SENSE_NONE,
    SENSE_PART,  /* group, index, chunk...: often a shard, but not always */
    SENSE_SHARD, /* shard, split-group, partition... */
    SENSE_TOTAL  /* shardTotal, num_splits, shards... */
} NameSense;

NameSense name_sense(const char *name);
/* The same for a name that is not followed by NUL. */
NameSense name_sense_of(const char *name, size_t length);
size_t name_length(const char *text);

/* The length of the mention that starts at `at`, within `text`, or 0. It is `matrix.AXIS`,
 * `strategy.job-index`, or a variable of the job's or this step's env that holds one of them.
 * `step` may be NULL. */
size_t mention_at(const Job *job, const Node *step, const char *axis, const char *text,
                  const char *at);
/* `node` may be NULL. */
bool mention_in_node(const Job *job, const char *axis, const Node *node);

#endif
