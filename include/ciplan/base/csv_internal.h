/* What the three files of the CSV reader share. */
#ifndef CIPLAN_BASE_CSV_INTERNAL_H
#define CIPLAN_BASE_CSV_INTERNAL_H

#include "ciplan/base/csv.h"

enum { CSV_MOST_COLUMNS = 1000 };

/* Without regard to case, blanks and punctuation. */
bool csv_same_name(const char *cell, size_t length, const char *name);
/* How many of the row's cells are among `names`, a list that ends with NULL. */
size_t csv_count_named(const CsvRow *row, const char *const *names);
/* What a column's name tells of its values. */
CsvStyle csv_style_of(const char *name);
/* Adds what the values show: decimal marks and the order of day and month. */
void csv_learn_styles(CsvTable *table);

#endif
