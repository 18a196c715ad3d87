/* The names that GitHub shows for jobs, which are all that joins a job to its history. */
#ifndef CIPLAN_WORKFLOW_NAMES_H
#define CIPLAN_WORKFLOW_NAMES_H

#include "ciplan/workflow/template.h"

/* The three forms of a Leg's name. */
typedef struct {
    const char *pattern, *shown, *other;
} Names;

typedef struct NameTemplate NameTemplate;

/* `name` may be NULL, for a job that goes by its id. */
const NameTemplate *name_compile(Scope *scope, const char *id, const Template *name);
/* `axes` is NULL without a matrix, and unknown if that is. Adds what the name rests on to
 * `unresolved`. */
Names name_evaluate(const NameTemplate *template, Scope *scope, const Value *axes,
                    Strings *unresolved);
/* NULL unless the name holds an expression. */
const Template *name_expression(const NameTemplate *template);
/* As it stands in the file, which is how a skipped job is listed. */
const char *name_as_written(const NameTemplate *template);

/* "caller / own"; `caller` may be NULL. */
const char *name_join(Arena *arena, const char *caller, const char *own);
Names names_join(Arena *arena, Names caller, Names own);

/* `text` with an ellipsis for each UNKNOWN_PART. */
const char *pattern_shown(Arena *arena, const char *text);

#endif
