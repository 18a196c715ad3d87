/* The JSON document of a command, built with cJSON on the command's arena. Each function adds a
 * member `name` to an object or, with a NULL `name`, an item to an array. */
#ifndef CIPLAN_REPORT_DOCUMENT_H
#define CIPLAN_REPORT_DOCUMENT_H

#include "ciplan/base/diag.h"
#include "ciplan/base/json.h"
#include "ciplan/report/page.h"

/* {"schema": 1} */
cJSON *document_create(void);
cJSON *document_object(cJSON *parent, const char *name);
cJSON *document_array(cJSON *parent, const char *name);
/* NULL is null. */
void document_string(cJSON *parent, const char *name, const char *text);
void document_strings(cJSON *parent, const char *name, const Strings *list);
void document_bool(cJSON *parent, const char *name, bool value);
/* Rounded to six decimals, which suits dollars, seconds, counts and shares. NAN is null. */
void document_number(cJSON *parent, const char *name, double number);
/* With every digit. */
void document_id(cJSON *parent, const char *name, int64_t id);
/* "assumptions": [{text}] */
void document_assumptions(cJSON *document, const Strings *sentences);

/* Adds "warnings" and, if there are any, "errors", and appends the document to the page. */
void page_document(Page *page, cJSON *document, const Diagnostics *diags);

#endif
