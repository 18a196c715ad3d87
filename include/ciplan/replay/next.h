/* A forecast of the runs to come. It starts from the record and from how the jobs run now, and its
 * range holds the model's doubts, chance, and the drift that the history shows. */
#ifndef CIPLAN_REPLAY_NEXT_H
#define CIPLAN_REPLAY_NEXT_H

#include "ciplan/replay/replay.h"

/* The ranges are NAN without recorded runs. */
typedef struct Next {
    Range runs, billed_minutes_per_run, cost_usd_per_run, wait_p50_seconds;
    Range billed_minutes, cost_usd; /* of all those runs */
    bool is_month, is_asked; /* their number; if neither, there are as many as were recorded */
    /* The leg whose change of pace moves the minutes most, and by what factor its time has moved
     * from its mean; NULL if none matters. */
    const JobRow *moved;
    double moved_by;

    /* For next_change and next_wait: */
    Range sum_factor, wait_factor;
    double paced_minutes, paced_usd; /* what the jobs' pace adds to the edit's change */
} Next;

/* `unedited` is the forecast of the base, and may be `forecast` itself. `runs` is 0 for a month's.
 */
Next replay_next(Replay *replay, const Forecast *unedited, const Forecast *forecast, int runs);

/* The edit's change in a sum over these runs. It keeps its mean, and takes the range that it has
 * over as long a span to come. */
Range next_change(const Next *next, Metric metric, Range change);
/* The same for a wait, or a change in one. */
Range next_wait(const Next *next, Range wait);

#endif
