/* Adds stretches of time to a set, and takes them out. */
#include "ciplan/history/periods.h"

#include <math.h>

bool period_holds(Period period, double moment)
{
    return !(moment < period.from || moment > period.until);
}

static int by_start(const void *a, const void *b)
{
    return ORDER(((const Period *)a)->from, ((const Period *)b)->from);
}

void periods_add(Arena *arena, Periods *periods, Period period)
{
    PUSH(arena, *periods, period);
    SORT(*periods, by_start);
    Period *last = periods->items;
    EACH (next, *periods) {
        if (next->from <= last->until + 1) {
            last->until = fmax(last->until, next->until);
        } else {
            *++last = *next;
        }
    }
    periods->count = (size_t)(last - periods->items) + 1;
}

void periods_remove(Arena *arena, Periods *periods, Period period)
{
    Periods rest = {0};
    EACH (old, *periods) {
        if (old->from < period.from) {
            PUSH(arena, rest, (Period){old->from, fmin(old->until, period.from - 1)});
        }
        if (old->until > period.until) {
            PUSH(arena, rest, (Period){fmax(old->from, period.until + 1), old->until});
        }
    }
    *periods = rest;
}

Periods periods_missing(Arena *arena, Period window, const Periods *periods)
{
    Periods missing = {0};
    PUSH(arena, missing, window);
    EACH (period, *periods) {
        periods_remove(arena, &missing, *period);
    }
    return missing;
}
