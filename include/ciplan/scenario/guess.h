/* What neither the files nor the history settle. The mean of a forecast takes the likely reading of
 * each guess; further trials take the others, and only widen its range. */
#ifndef CIPLAN_SCENARIO_GUESS_H
#define CIPLAN_SCENARIO_GUESS_H

#include <stdint.h>

/* Those that can be furthest off come first. */
typedef enum {
    GUESS_VARIABLE, /* a label or a matrix rests on something that no run shows */
    GUESS_CONDITION,
    GUESS_AXIS, /* whether it divides the work or repeats it */
    GUESS_NEW_JOB,
    GUESS_RUNNER,
    GUESS_CACHE,
    GUESS_NEW_STEP,
    GUESS_CHANGED_STEPS, /* they keep their old time */
    GUESS_STEP_SHARES,   /* steps moved or went, and no record shows their times */
    GUESS_KIND_COUNT
} GuessKind;

/* Guesses with one key are off together. */
typedef struct {
    float low, likely, high;
    uint64_t key;
} Guess;

#define NO_GUESS ((Guess){1, 1, 1, 0})

static inline Guess guess_times(Guess a, Guess b)
{
    return (Guess){a.low * b.low, a.likely * b.likely, a.high * b.high, a.key + b.key};
}

#endif
