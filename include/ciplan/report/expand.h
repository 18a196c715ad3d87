/* The result of `expand`, as text or JSON. Workflows are added one by one and nothing of them is
 * kept, so that the memory of one can serve the next. */
#ifndef CIPLAN_REPORT_EXPAND_H
#define CIPLAN_REPORT_EXPAND_H

#include "ciplan/report/document.h"
#include "ciplan/workflow/listing.h"

typedef struct {
    double workflows[TRUTH_UNKNOWN + 1]; /* by whether they start */
    double jobs[TRUTH_UNKNOWN + 1];      /* by whether they run */
    bool open;                           /* there may be more jobs */
} ExpandTally;

/* `ExpandResult result = {.page = page, .event = event};` */
typedef struct {
    Page *page;
    Event event;     /* without a name, nothing is said of what starts or is skipped */
    size_t left_out; /* workflows with errors; the caller counts them */

    cJSON *workflows;
    bool has_needs, has_default_inputs;
    Strings tables, filtered_out, without_trigger, unresolved, missing_callees;
    ExpandTally own, only_called;
} ExpandResult;

void expansion_add(ExpandResult *result, Arena *scratch, const Listing *listing);
void page_expansion(const ExpandResult *result, const Diagnostics *diags);

/* One item of the JSON's `workflows`; the event decides whether it tells what is skipped. */
void document_listing(cJSON *workflows, Arena *scratch, const Listing *listing, const Event *event);

#endif
