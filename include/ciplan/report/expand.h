/* The result of `expand`, as text or JSON. */
#ifndef CIPLAN_REPORT_EXPAND_H
#define CIPLAN_REPORT_EXPAND_H

#include "ciplan/report/page.h"
#include "ciplan/workflow/listing.h"

typedef struct {
    Event event; /* without a name, nothing is said of what fires or is skipped */
    VEC(Listing) listings;
    size_t left_out; /* workflows with errors */
} ExpandResult;

void page_expansion(Page *page, const ExpandResult *result, const Diagnostics *diags);

#endif
