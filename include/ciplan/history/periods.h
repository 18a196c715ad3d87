/* Sets of stretches of time, to the second. */
#ifndef CIPLAN_HISTORY_PERIODS_H
#define CIPLAN_HISTORY_PERIODS_H

#include "ciplan/base/arena.h"

typedef struct {
    double from, until; /* both included; NAN is open */
} Period;

/* In order, and apart. */
typedef VEC(Period) Periods;

bool period_holds(Period period, double moment);
/* Joins those that overlap or touch. */
void periods_add(Arena *arena, Periods *periods, Period period);
void periods_remove(Arena *arena, Periods *periods, Period period);
/* The parts of `window` that `periods` leave out. */
Periods periods_missing(Arena *arena, Period window, const Periods *periods);

#endif
