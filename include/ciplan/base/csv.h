/* Tables as people save them: any of , ; tab and |, a `sep=` line, titles above the header, empty
 * rows, any line ends. */
#ifndef CIPLAN_BASE_CSV_H
#define CIPLAN_BASE_CSV_H

#include "ciplan/base/input.h"
#include "ciplan/base/text.h"

typedef struct {
    Strings cells; /* unquoted and trimmed; at least as many as the header has */
    int line;
} CsvRow;

typedef struct {
    const Source *source;
    char separator;
    CsvRow header;
    VEC(CsvRow) rows;
} CsvTable;

typedef enum { CSV_READ, CSV_NOT_A_TABLE, CSV_BROKEN } CsvStatus;

/* The header is the first row with a cell that is one of `names`, a list that ends with NULL. Names
 * compare without regard to case, blanks and punctuation. Only CSV_BROKEN reports an error. */
CsvStatus csv_read(Arena *arena, const Source *source, const char *const *names, CsvTable *table,
                   Diagnostics *diags);
/* The column of the first of `names` that the header has, or -1. */
int csv_column(const CsvTable *table, const char *const *names);
/* A plain number, with a decimal point or comma as the column shows. An error if it is ambiguous.
 */
bool csv_number(const CsvTable *table, const CsvRow *row, int column, double *number,
                Diagnostics *diags);
/* Seconds, by the cell's own unit or else the header's ("seconds", "time (ms)"). A bare number
 * under a header without a unit is an error. */
bool csv_seconds(const CsvTable *table, const CsvRow *row, int column, double *seconds,
                 Diagnostics *diags);

#endif
