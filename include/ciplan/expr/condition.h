/* A job's `if`, folded to a small program over the results of other jobs, so that the simulator
 * can judge it without strings or allocation. */
#ifndef CIPLAN_EXPR_CONDITION_H
#define CIPLAN_EXPR_CONDITION_H

#include "ciplan/expr/expr.h"
#include "ciplan/expr/when.h"

typedef enum { RESULT_SUCCESS, RESULT_FAILURE, RESULT_CANCELLED, RESULT_SKIPPED } Result;

enum { RESULT_COUNT = RESULT_SKIPPED + 1 };

/* "success", "failure", "cancelled" or "skipped" */
const char *result_name(Result result);

typedef struct {
    bool success, failure, cancelled; /* what the status functions return */
    const uint8_t *need_results;      /* a Result for each direct need, in the job's order */
} JobStatus;

typedef struct {
    const struct ConditionStep *steps;
    size_t step_count;
    bool is_default; /* folds to plain success() */
    Strings unknown; /* the context paths that it still rests on; empty if none */
    uint64_t hash;   /* equal programs hash alike */
} Condition;

/* `expr` comes from expr_parse_condition, or is NULL for a job without `if`. The scope's `needs`
 * context gives the outputs; the results are left to the program. A fault counts as unknown.
 * With NULL for `needs`, the results too are those of the scope. */
Condition condition_compile(const Expr *expr, const Strings *needs, Scope *scope);
Truth condition_holds(const Condition *condition, const JobStatus *status);

/* When a job ends with each result. */
typedef struct {
    When by_result[RESULT_COUNT];
} Ending;

/* A JobStatus that rests on what only a run can tell, in a run that nobody cancels. */
typedef struct {
    When success, failure;
    const Ending *const *needs;
} OpenStatus;

When condition_when(const Condition *condition, Logic *logic, const OpenStatus *status);
/* When an expression whose value is unknown is true. Its operators are not looked into. */
When when_true(Logic *logic, const Expr *expr, const Value *contexts);

#endif
