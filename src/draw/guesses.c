/* The readings that a trial takes of what is only guessed. */
#include "ciplan/draw/donors.h"

#include <math.h>

/* The trials take turns through the whole span, by the golden ratio, so that few suffice to reach
 * both of its ends. Each key has a start and a stride of its own. */
static double place_in_span(const TrialDraws *trial, uint64_t key)
{
    static const double STRIDES[] = {0.6180339887, 0.4142135624, 0.7320508076, 0.2360679775,
                                     0.6457513111, 0.3166247904, 0.8228756555, 0.1622776602};
    Random random = random_for(trial->seed, key, PURPOSE_GUESS);
    double start = random_uniform(&random);
    double place = start + STRIDES[random_below(&random, COUNT_OF(STRIDES))] * trial->trial;
    return place - floor(place);
}

double guess_draw(const TrialDraws *trial, Guess guess)
{
    if (!trial->doubts) {
        return guess.likely;
    }
    /* The ends are where the 90% range ends. */
    double off = fmin(fmax((place_in_span(trial, guess.key) - 0.5) / 0.45, -1), 1);
    return guess.likely +
           off * fabs(off) * (off < 0 ? guess.likely - guess.low : guess.high - guess.likely);
}

bool guess_turns(const TrialDraws *trial, uint64_t key)
{
    return trial->doubts && place_in_span(trial, key) < 0.5;
}
