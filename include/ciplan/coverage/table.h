/* Coverage for people: for each step, where it runs and what its failure holds back. */
#ifndef CIPLAN_COVERAGE_TABLE_H
#define CIPLAN_COVERAGE_TABLE_H

#include "ciplan/coverage/losses.h"

/* One step, on the occasions that treat it alike. */
typedef struct {
    Strings occasions;
    Strings exceptions; /* special cases of those occasions, on which it does not run */
    Strings platforms;
    Strings values;        /* "node 20, 22" */
    const char *condition; /* an example of what must hold besides, or NULL */
    bool counts;           /* its failure can fail its job */
    bool holds_merge;
    Strings holds_jobs;
} StepUse;

typedef VEC(StepUse) StepUses;

typedef struct {
    const char *workflow, *job, *step;
    StepUses uses;
    StepUses former_uses; /* only in a table of changes */
} CoverageRow;

typedef VEC(CoverageRow) CoverageRows;

/* By workflow and job. */
CoverageRows coverage_rows(CoverageFrame *frame, const Coverage *coverages);
/* The steps whose uses differ, under their names after the edit. */
CoverageRows coverage_changed_rows(const CoverageChange *change);

#endif
