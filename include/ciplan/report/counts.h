/* The counts that a Review compares. */
#ifndef CIPLAN_REPORT_COUNTS_H
#define CIPLAN_REPORT_COUNTS_H

#include "ciplan/report/review.h"

/* Which count does best. */
const char *say_best_count(Arena *arena, const Review *review);
/* A row for each and, in HTML, a plot of wait against cost. */
void page_counts(Page *page, const Review *review);

#endif
