/* The legs of a matrix with what they cost, for the levers that take some away. */
#ifndef CIPLAN_OPTIMIZE_LEGS_H
#define CIPLAN_OPTIMIZE_LEGS_H

#include "ciplan/optimize/lever.h"

typedef struct {
    const Node *matrix;
    const char *name;
    double spend;
    bool is_required;
} PricedLeg;

typedef struct {
    VEC(PricedLeg) legs; /* none unless they are written out, and the same on every event */
    Strings keys;        /* that some leg has, but for the shard axis */
} PricedMatrix;

PricedMatrix matrix_priced(const Survey *survey, const JobUse *use);

/* The part of a leg's matrix that lies under `keys`. */
const Node *leg_pattern(Arena *arena, const Node *matrix, const Strings *keys);

/* The state of rewrite_without_legs. */
typedef struct {
    const JobUse *use;
    const char *event;          /* NULL: on all */
    VEC(const Node *) patterns; /* a leg goes if it has all the values of one */
} LegDrop;

const Source *rewrite_without_legs(const Draft *draft, const void *state);

#endif
