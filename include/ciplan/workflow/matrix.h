/* A strategy's matrix: the product of its axes, less `exclude`, with `include`. */
#ifndef CIPLAN_WORKFLOW_MATRIX_H
#define CIPLAN_WORKFLOW_MATRIX_H

#include "ciplan/workflow/fields.h"

enum {
    MATRIX_MAX_LEGS = 256,
    MATRIX_MAX_KEYS = 256,
    /* Bounds the search of a vast product whose excludes leave few legs: for one matrix, and for
     * all those of a workflow. */
    MATRIX_MAX_COMPARISONS = 4 * 1000 * 1000
};

typedef struct {
    const Value *values; /* the `matrix` context */
    const Value *axes;   /* the part of it that the default name lists */
} Combination;

typedef enum {
    MATRIX_LISTED, /* a faulty one lists nothing */
    MATRIX_UNKNOWN,
    MATRIX_TOO_LARGE
} MatrixState;

typedef struct {
    MatrixState state;
    VEC(Combination) combinations; /* in GitHub's order */
    size_t product_count; /* the first so many come from the axes, the rest from `include` */
    size_t comparisons;   /* what it took to build */
} Matrix;

Matrix matrix_build(Scope *scope, Field matrix);

/* Whether a key of a matrix is an axis, rather than include or exclude. */
bool matrix_key_is_axis(const char *key);
/* Whether every leaf of `filter` equals the same leaf of `value`, which may be NULL. */
Truth matrix_filter_fits(const Value *filter, const Value *value);

#endif
