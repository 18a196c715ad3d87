/* Which column of a table of jobs holds what; read_table.c reads its rows. */
#ifndef CIPLAN_HISTORY_JOB_TABLE_H
#define CIPLAN_HISTORY_JOB_TABLE_H

#include "ciplan/base/csv.h"
#include "ciplan/history/readers.h"

enum {
    NAME,
    DURATION,
    CREATED,
    STARTED,
    COMPLETED,
    CONCLUSION,
    STATUS,
    LABELS,
    RUNNER_NAME,
    RUNNER, /* the labels, unless the table has those */
    REPOSITORY,
    JOB_ID,
    RUN_ID,
    RUN_DATE,
    ATTEMPT,
    WORKFLOW,
    PATH,
    EVENT,
    BRANCH,
    SHA,
    COLUMNS
};

/* Fills `table`, which starts as all zeros, and the COLUMNS `columns`; -1 is one that it lacks. */
ReadStatus job_table_open(Arena *arena, const Source *source, CsvTable *table, int *columns,
                          Diagnostics *diags);

#endif
