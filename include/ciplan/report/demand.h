/* What the files alone show of an edit, for a `diff` or `check` that has no figures. */
#ifndef CIPLAN_REPORT_DEMAND_H
#define CIPLAN_REPORT_DEMAND_H

#include "ciplan/base/json.h"
#include "ciplan/report/page.h"
#include "ciplan/review/review.h"

/* Adds its sentences to the verdict. */
void say_demand(Buffer *line, const Review *review);
/* At most `most` events, and as many schedules. */
void page_demand(Page *page, const Review *review, size_t most);
/* "demand" */
void document_demand(cJSON *document, const Review *review);

#endif
