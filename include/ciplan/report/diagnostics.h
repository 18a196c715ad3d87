/* Errors and warnings, for a terminal and for GitHub Actions. */
#ifndef CIPLAN_REPORT_DIAGNOSTICS_H
#define CIPLAN_REPORT_DIAGNOSTICS_H

#include "ciplan/base/diag.h"
#include "ciplan/report/page.h"

/* `file:line:column: message [code]`, then the source line and a caret. Warnings come first. */
void page_diagnostics(Page *page, const Diagnostics *diags);
/* `::error file=...,line=...,title=...::text`. `level` is "error", "warning" or "notice". */
void page_annotation(Page *page, const char *level, Place place, const char *title,
                     const char *text);

#endif
