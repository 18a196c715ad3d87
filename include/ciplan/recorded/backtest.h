/* Holds the model against the history, twice. The replay gives each job its recorded time, so it
 * tests the scheduler and the join of records to jobs. The forecast knows of the newest runs only
 * when they arrived and for what, so it also tests what the model draws. */
#ifndef CIPLAN_RECORDED_BACKTEST_H
#define CIPLAN_RECORDED_BACKTEST_H

#include "ciplan/recorded/past_edits.h"
#include "ciplan/recorded/pool_use.h"

enum { FORECAST_FEWEST_RUNS = 20 };

typedef struct {
    double executions, billed_minutes, cost_usd;
    double wait_seconds; /* its part of a commit's mean wait */
} JobFigures;

/* A job with all its legs. */
typedef struct {
    const char *workflow;
    const char *job; /* NULL for recorded work that fits no job */
    const char *name;
    JobFigures recorded, modelled;
    double blame; /* the larger of its errors, as shares of the recorded bill and wait */
} JobError;

typedef struct {
    const Forecast *recorded, *modelled;
    VEC(JobError) jobs; /* the most to blame first; only those with an error */
} ModelTest;

typedef struct {
    size_t runs;              /* that the replay is tested on */
    size_t runs_without_jobs; /* left out, since nothing is known to compare with */
    bool has_versions;
    ModelTest replay;
    PoolUses pools;
    ModelTest forecast; /* all zeros with too few dated runs */
    size_t older_runs, newer_runs;
    double split;           /* the creation of the first of the newer runs */
    bool newer_runs_differ; /* some ran an earlier version, so each is forecast under its own */
    const TrackRecord *track_record; /* NULL unless it was asked for */
} Backtest;

/* NULL after errors. */
const Backtest *backtest_run(Arena *arena, const Project *project, const History *history,
                             const ReplayOptions *options, bool with_edits, Diagnostics *diags);

History *history_without_runs(Arena *arena, const History *history);

/* As a share of what was recorded: 0 if both are 0, NAN if it cannot be told. */
double relative_error(double recorded, double modelled);

#endif
