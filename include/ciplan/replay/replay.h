/* Replays recorded runs through workflows. A Replay explains the history once, each run under the
 * version that it ran; every forecast from it shares its facts and its draws. */
#ifndef CIPLAN_REPLAY_REPLAY_H
#define CIPLAN_REPLAY_REPLAY_H

#include "ciplan/history/history.h"
#include "ciplan/replay/forecast.h"
#include "ciplan/scenario/suppose.h"
#include "ciplan/workflow/project.h"

typedef struct {
    const Settings *settings;
    const Value *supplied;  /* --context; may be NULL */
    const char *repository; /* owner/name; may be NULL */
    const char *default_branch;
    bool default_branch_guessed;
    Strings workflows; /* paths to report on; none: all */
    const char *event; /* report only such runs; may be NULL */
    Strings required_checks;
    ChangedFiles changed_files;
    const struct Versions *versions; /* NULL: the base stands for all */
    /* Labels that a forecast will give a capacity. Where the settings give none, the recorded peak
     * is taken as the present one, so that queueing is not charged twice. */
    Strings resized_labels;
    double report_from;    /* earlier runs are simulated but not reported; 0: all are */
    double runs_per_month; /* 0: by the history's window */
    uint64_t seed;
    int trials;  /* 0: by the size of the input */
    int threads; /* 0: one a core */
    bool trace;
} ReplayOptions;

typedef struct Replay Replay;

/* Broken workflows are left out. The arguments must outlive the Replay. */
Replay *replay_open(Arena *arena, const Project *before, const History *history,
                    const ReplayOptions *options, Diagnostics *diags);

/* Simulates `project`: `before` itself, an edit of it, or NULL for each run under its own version.
 * `suppose` may be NULL. The forecast lives in `arena`. NULL after errors, such as a supposition
 * that fits no job. */
const Forecast *replay_forecast(Arena *arena, Replay *replay, const Project *project,
                                const Suppositions *suppose, Diagnostics *diags);

/* What was recorded, in the same terms: no model, so runs listed without jobs add nothing. Work
 * that fits no job is in the totals and, with a NULL `job`, in the rows. */
const Forecast *replay_observed(Replay *replay);

const ReplayOptions *replay_options(const Replay *replay);

#endif
