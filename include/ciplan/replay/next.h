/* A forecast of the runs to come. It starts from the record and from how the jobs run now, and its
 * range holds the model's doubts, chance, and the drift that the history shows. */
#ifndef CIPLAN_REPLAY_NEXT_H
#define CIPLAN_REPLAY_NEXT_H

#include "ciplan/replay/replay.h"

/* All NAN without recorded runs. */
typedef struct Next {
    Range runs, billed_minutes_per_run, cost_usd_per_run, wait_p50_seconds;
    /* What chance and drift may multiply a month's sums by, the number of runs included, and a
     * wait. Each holds 1. */
    Range month_factor, wait_factor;
    bool is_month; /* the number of runs was not asked for */
} Next;

/* `unedited` is the forecast of the base, and may be `forecast` itself. `runs` is 0 for a month's.
 */
Next replay_next(Replay *replay, const Forecast *unedited, const Forecast *forecast, int runs);

/* A sum or a change for these runs, with the range that it has among the runs to come. */
Range range_for_next(Range range, Range factor);

#endif
