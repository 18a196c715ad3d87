/* A review's findings, for people and for programs. */
#ifndef CIPLAN_REPORT_FINDINGS_H
#define CIPLAN_REPORT_FINDINGS_H

#include "ciplan/report/document.h"
#include "ciplan/review/review.h"

/* Adds the first line's sentences on them. */
void say_review_findings(Buffer *line, const Review *review);
/* Whether merges would be blocked, and yet the bill falls: that is no saving. */
bool review_saves_in_vain(const Review *review);
void page_one_finding(Page *page, const Finding *finding, const char *prefix);
/* With those that are accepted, and how to accept the others. */
void page_review_findings(Page *page, const Review *review, bool lists_all);
void document_findings(cJSON *parent, const char *name, const Findings *findings);

#endif
