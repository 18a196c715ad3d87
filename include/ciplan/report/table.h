/* A table for any Page: columns first, then rows cell by cell. A short row ends in empty cells.
 *
 *     Table *table = table_create(arena);
 *     table_column(table, "job", COLUMN_LEFT);
 *     table_column(table, "cost", COLUMN_RIGHT);
 *     table_row(table);
 *     table_cell(table, "%s", job->name);
 *     table_number(table, job->cost_usd, figure_usd(arena, job->cost_usd));
 *     page_table(page, table);
 */
#ifndef CIPLAN_REPORT_TABLE_H
#define CIPLAN_REPORT_TABLE_H

#include "ciplan/report/page.h"

typedef struct Table Table;

/* Flags. In a narrow terminal, optional columns go first, from the right; then long text on the
 * left loses its middle. Columns on the right are never cut. */
enum { COLUMN_LEFT = 0, COLUMN_RIGHT = 1, COLUMN_OPTIONAL = 2 };

Table *table_create(Arena *arena);
/* If every title is "", the terminal shows no header. */
void table_column(Table *table, const char *title, unsigned flags);
/* Indents the table in the terminal, as under a heading. */
void table_indent(Table *table);
void table_row(Table *table);
void table_cell(Table *table, const char *format, ...) PRINTF_LIKE(2, 3);
/* People see `shown`; CSV gets the number, or an empty cell for NAN. */
void table_number(Table *table, double number, const char *shown);
/* Of the last cell, and of every cell that the last row has so far. */
void table_tone(Table *table, Tone tone);
void table_row_tone(Table *table, Tone tone);

void page_table(Page *page, const Table *table);
/* After a gap; nothing at all if it has no row. */
void page_section_table(Page *page, const Table *table);

#endif
