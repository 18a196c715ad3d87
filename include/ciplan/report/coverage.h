/* Coverage as a table: of one version for `expand`, and its change for a review. */
#ifndef CIPLAN_REPORT_COVERAGE_H
#define CIPLAN_REPORT_COVERAGE_H

#include "ciplan/coverage/table.h"
#include "ciplan/report/document.h"

/* A table for each workflow. `knows_rules`: the required checks are known. */
void page_coverage(Page *page, const CoverageRows *rows, bool knows_rules);
/* Appends an item to `list` for each use of each step. */
void document_coverage(cJSON *list, const CoverageRows *rows);
/* Folded away, and so only in Markdown and HTML; nothing if no step's use changes. */
void page_coverage_change(Page *page, const CoverageChange *change);

#endif
