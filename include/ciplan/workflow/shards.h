/* Recognises a matrix axis that splits one body of tests into shards. */
#ifndef CIPLAN_WORKFLOW_SHARDS_H
#define CIPLAN_WORKFLOW_SHARDS_H

#include "ciplan/workflow/traits.h"

/* `named` is the axis that the settings give for this job, or NULL to guess. */
bool shard_axis_find(const Job *job, const char *named, ShardAxis *axis);
/* What that rests on, for traits.c. */
bool shard_axis_guess(const Job *job, const char *named, ShardAxis *axis);
/* Whether a step does the work that is split: it reads the axis, itself or through the job's env.
 */
bool shard_step_is_work(const Job *job, const ShardAxis *axis, const Node *step);

/* A place where the job states its number of shards again, in a script or under another key. */
typedef struct {
    size_t start, end; /* the digits, as byte offsets into the workflow's text */
    int total;
    Place place;
} ShardTotal;

typedef VEC(ShardTotal) ShardTotals;

/* The totals in the axis's own values are not among them. */
ShardTotals shard_totals_find(Arena *arena, const Workflow *workflow, const Job *job,
                              const ShardAxis *axis);
/* Warns `shard-total-mismatch` of each total that is not the number of shards; true if there was
 * one. */
bool shard_totals_warn(Arena *arena, const Workflow *workflow, const Job *job,
                       const ShardAxis *axis, Diagnostics *diags);

#endif
