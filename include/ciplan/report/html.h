/* The frame and the pictures of an HTML result: one page that loads nothing and runs no script.
 * On a page of another format these do nothing, so a renderer calls them where they belong. */
#ifndef CIPLAN_REPORT_HTML_H
#define CIPLAN_REPORT_HTML_H

#include "ciplan/report/wording.h"

void html_begin(Page *page, const char *title);
void html_end(Page *page);
/* What lies between is hidden until it is asked for. Also in Markdown. */
void html_fold_begin(Page *page, const char *summary);
void html_fold_end(Page *page);
/* The same, but not in Markdown: for a table that a picture stands in for. */
void html_only_fold_begin(Page *page, const char *summary);
void html_only_fold_end(Page *page);

/* Cost by job and by runner. `before` is NULL where there is nothing to compare. */
void html_costs(Page *page, const Forecast *before, const Forecast *after, Span span);
/* The spread of waits. */
void html_waits(Page *page, const Forecast *before, const Forecast *after);
/* A typical run, job by job; two share one scale. */
void html_timelines(Page *page, const Forecast *before, const Forecast *after);

/* Parts of the pictures, for an HTML page only. */

/* It wraps, since long names often differ in one word only. */
void html_name(Page *page, const char *name);
void html_time_axis(Page *page, double from, double until);
/* A key to a picture's colours: a class, then its meaning, and so on up to a NULL. */
void html_legend(Page *page, const char *const *entries);
/* The round step that divides `seconds` into at most `most` parts. */
double html_time_step(double seconds, int most);

#endif
