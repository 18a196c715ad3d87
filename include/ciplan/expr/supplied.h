/* The context values that a user supplies, gathered in one object by context name:
 * `Value *supplied = value_object(arena);`. Later ones win. Both give false after an error. */
#ifndef CIPLAN_EXPR_SUPPLIED_H
#define CIPLAN_EXPR_SUPPLIED_H

#include "ciplan/base/diag.h"
#include "ciplan/expr/value.h"

/* PATH=VALUE or PATH=@FILE. Outputs, variables and the like are strings; elsewhere a value that
 * reads as JSON is typed. The other keys of the objects along PATH stay unknown. */
bool supplied_add(Arena *arena, Value *supplied, const char *assignment, Diagnostics *diags);
/* A JSON object of contexts. A key that its objects lack is null, unless the context says more. */
bool supplied_add_file(Arena *arena, Value *supplied, const char *path, Diagnostics *diags);

#endif
