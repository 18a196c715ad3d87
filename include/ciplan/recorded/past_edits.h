/* ciplan's track record in this repository: each edit of the default branch, forecast as `diff`
 * would have from the runs that had finished by then, and held against the runs that followed. */
#ifndef CIPLAN_RECORDED_PAST_EDITS_H
#define CIPLAN_RECORDED_PAST_EDITS_H

#include "ciplan/replay/next.h"
#include "ciplan/replay/tally.h"

enum { EDIT_FEWEST_RUNS = 5 };

/* One measure of one edit. NAN where there is nothing to measure. */
typedef struct {
    double naive, observed; /* of the runs before it, and of those after */
    Range forecast;
} EditFigures;

/* Its runs are those of the workflows that it changed, from their edit before to their next. */
typedef struct {
    const char *commit;
    double at;
    Strings workflows; /* their paths after it */
    size_t runs_before, runs_after;
    Next next;
    EditFigures figures[RUN_MEASURE_COUNT];
} PastEdit;

typedef struct {
    size_t edits, held;        /* that have this measure; and whose range held what happened */
    double error, naive_error; /* the mean size, as a share of what happened */
} EditScore;

typedef struct TrackRecord {
    VEC(PastEdit) edits; /* the oldest first */
    size_t thin_edits;   /* within the history, but with too few runs on a side */
    bool has_versions;
    EditScore scores[RUN_MEASURE_COUNT];
    RunMeasure of_bill; /* the cost if all these runs have one, else the minutes */
} TrackRecord;

/* Of the workflows and the event that the replay reports on. `trials` is as in its options. */
const TrackRecord *track_record_of(Arena *arena, const Replay *replay, int trials);
/* The same for the newest few edits, in few trials, at a fraction of the cost of a forecast. NULL
 * if there is none, or the history is too large for that. */
const TrackRecord *track_record_briefly(Arena *arena, const Replay *replay);

/* Whether the range holds what happened. */
bool edit_figures_hold(const EditFigures *figures);

#endif
