/* Tables as people save them: any of , ; tab and |, a `sep=` line, titles above the header, empty
 * rows, any line ends. */
#ifndef CIPLAN_BASE_CSV_H
#define CIPLAN_BASE_CSV_H

#include "ciplan/base/clock.h"
#include "ciplan/base/input.h"
#include "ciplan/base/text.h"

typedef struct {
    Strings cells; /* unquoted and trimmed; at least as many as the header has */
    int line;
} CsvRow;

/* How a column writes its values, as far as they show it. */
typedef struct {
    char decimal_mark; /* '.', ',' or 0 */
    DateOrder date_order;
    double unit_seconds;         /* from the header; 0 if it names no unit of time */
    double before_colon_seconds; /* likewise, of the 1 in 1:30, by "mm:ss" or "hh:mm" */
} CsvStyle;

typedef struct {
    const Source *source;
    char separator;
    CsvRow header;
    VEC(CsvRow) rows;
    CsvStyle *styles; /* one a column */
} CsvTable;

typedef enum { CSV_READ, CSV_NOT_A_TABLE, CSV_BROKEN } CsvStatus;

/* The header is the row near the top with the most cells among `names`, a list that ends with NULL.
 * Names compare without regard to case, blanks and punctuation, and "time" also finds "Time (ms)".
 * Rows of totals and averages at either end are left out, with a warning. Only CSV_BROKEN reports
 * an error. */
CsvStatus csv_read(Arena *arena, const Source *source, const char *const *names, CsvTable *table,
                   Diagnostics *diags);
/* The column of the first of `names` that the header has, or -1. */
int csv_column(const CsvTable *table, const char *const *names);
/* A later column of the same name that holds something else, or -1. */
int csv_twin_column(const CsvTable *table, int column);
/* A plain number, with a decimal point or comma as the column shows. An error if it is ambiguous.
 */
bool csv_number(const CsvTable *table, const CsvRow *row, int column, double *number,
                Diagnostics *diags);
/* Seconds, by the cell's own unit or else the header's ("seconds", "time (ms)"). A bare number
 * under a header without a unit is an error. */
bool csv_seconds(const CsvTable *table, const CsvRow *row, int column, double *seconds,
                 Diagnostics *diags);
/* A date and time, with day and month in the order that the table shows. */
bool csv_moment(const CsvTable *table, const CsvRow *row, int column, double *moment,
                Diagnostics *diags);
/* NULL if the cell is empty or `column` is -1. */
const char *csv_cell(const CsvRow *row, int column);
/* NULL too where a script wrote a word for "no value", or a person a dash. */
const char *csv_value(const CsvRow *row, int column);
bool csv_is_dash(const CsvRow *row, int column);
Place csv_place(const CsvTable *table, const CsvRow *row);

#endif
