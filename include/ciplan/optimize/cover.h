/* Chooses the cheapest rows of a table among which every pair of values that the table has, in any
 * two columns, still occurs. */
#ifndef CIPLAN_OPTIMIZE_COVER_H
#define CIPLAN_OPTIMIZE_COVER_H

#include "ciplan/base/arena.h"

typedef struct {
    size_t row_count, column_count;
    const int *values; /* row by row, each from 0 to row_count - 1 */
    const double *costs;
    const bool *forced; /* rows that must be chosen */
} PairTable;

typedef struct {
    bool *chosen;
    double cost;
    bool is_least; /* else the search reached its limit of work, and a cheaper one may exist */
} Cover;

Cover cover_pairs(Arena *arena, const PairTable *table);

#endif
