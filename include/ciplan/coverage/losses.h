/* What an edit gives up: the difference of two coverages, in sentences. Only the workflows that the
 * edit reaches are looked at, and a fault that was there before is no loss. */
#ifndef CIPLAN_COVERAGE_LOSSES_H
#define CIPLAN_COVERAGE_LOSSES_H

#include "ciplan/coverage/coverage.h"
#include "ciplan/lineage/lineage.h"

typedef enum {
    LOSS_BLOCKS, /* merges would be blocked */
    LOSS_UNSAFE, /* a check would pass without doing its work, or a job act in spite of a failure */
    LOSS_RISK
} LossLevel;

/* Where to look for the edit that brought it. */
typedef struct {
    const char *workflow;   /* whose runs it is about */
    const char *file, *job; /* the job's own file and id, after the edit if it is still there */
    const char *keys;       /* of the job or the workflow, with blanks between them */
    Place place;            /* after the edit; NOWHERE if nothing is left to point at */
} Blame;

typedef struct {
    LossLevel level;
    const char *code; /* see docs/coverage.md */
    const char *text;
    uint64_t key; /* of all that is lost, of which `text` may name only some */
    Blame blame;
} Loss;

typedef struct CoverageChange {
    VEC(Loss) losses;
    const Lineage *lineage;
    CoverageFrame *frame;
    const Coverage *before, *after; /* one for each of the frame's occasions */
} CoverageChange;

/* `query` must last as long as the result. */
const CoverageChange *coverage_compare_along(Arena *arena, const Project *before,
                                             const Project *after, const Lineage *lineage,
                                             const CoverageQuery *query);

static inline const CoverageChange *coverage_compare(Arena *arena, const Project *before,
                                                     const Project *after,
                                                     const CoverageQuery *query)
{
    return coverage_compare_along(arena, before, after, lineage_of_projects(arena, before, after),
                                  query);
}

#endif
