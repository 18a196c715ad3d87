/* The values of a workflow's keys, turned into what the plan needs. One set of functions checks
 * them as written and again as evaluated: a fault goes to the scope's diagnostics and leaves the
 * result unknown. Null counts as not set. */
#ifndef CIPLAN_WORKFLOW_FIELDS_H
#define CIPLAN_WORKFLOW_FIELDS_H

#include "ciplan/workflow/expand.h"
#include "ciplan/workflow/template.h"

typedef struct {
    const Value *value;
    const Node *node; /* NULL only if the value is null */
    const char *name; /* for messages */
} Field;

Field field_evaluate(const Template *template, Scope *scope, const char *name);
/* Unknown if `field` is. */
Field field_member(Field field, const char *key);
bool field_is_unset(Field field);

/* Reports that the field should be `wanted`, and returns false. */
bool field_refuse(Scope *scope, Field field, const char *wanted);
/* Whether it is a mapping with no keys but `keys`, which end with NULL. */
bool field_is_mapping_of(Scope *scope, Field field, const char *const *keys);
/* "; did you mean X?", or "". */
const char *suggestion(Arena *arena, const char *word, const char *const *choices, size_t count);

Truth field_truth(Scope *scope, Field field, bool otherwise);
/* 0 if not set, NAN if unknown. */
double field_number(Scope *scope, Field field);
/* With UNKNOWN_PART for what is not known. */
const char *field_text(Scope *scope, Field field);
Strings field_labels(Scope *scope, Field runs_on);
Concurrency field_concurrency(Scope *scope, Field concurrency);

#endif
