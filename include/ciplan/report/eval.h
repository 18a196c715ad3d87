/* The result of `eval`, as text or JSON. */
#ifndef CIPLAN_REPORT_EVAL_H
#define CIPLAN_REPORT_EVAL_H

#include "ciplan/base/diag.h"
#include "ciplan/expr/value.h"
#include "ciplan/report/page.h"

void page_value(Page *page, const Value *value, const Diagnostics *diags);

#endif
