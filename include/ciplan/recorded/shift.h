/* When a series of readings moved, and whether something known changed just then. */
#ifndef CIPLAN_RECORDED_SHIFT_H
#define CIPLAN_RECORDED_SHIFT_H

#include "ciplan/recorded/subjects.h"

typedef struct {
    double at, value;
    VersionStamp version;
    uint64_t state; /* of what could explain a move, such as a job's steps or its runner */
} Reading;

typedef VEC(Reading) Readings;

typedef struct {
    double since;       /* NAN if no move stands out from the readings' own scatter */
    bool is_gradual;    /* a slope from then on fits better than a jump */
    bool with_state;    /* a change of state fits as well as any moment */
    const char *commit; /* that brought that state, if it came with a version */
} Shift;

/* The largest move that has the sign of `direction`. It reorders the readings. */
Shift shift_find(Readings *readings, double direction);

#endif
