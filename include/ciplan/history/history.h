/* Recorded runs, from any format, in one compact form. Strings are shared; what was not recorded is
 * NULL, NAN or 0. Moments are seconds since 1970. */
#ifndef CIPLAN_HISTORY_HISTORY_H
#define CIPLAN_HISTORY_HISTORY_H

#include "ciplan/base/diag.h"
#include "ciplan/base/text.h"

typedef enum {
    CONCLUSION_UNKNOWN,
    CONCLUSION_SUCCESS,   /* neutral too */
    CONCLUSION_FAILURE,   /* startup_failure too */
    CONCLUSION_CANCELLED, /* timed_out and stale too */
    CONCLUSION_SKIPPED    /* action_required too */
} Conclusion;

typedef struct {
    uint32_t name; /* an index into History.step_names */
    float seconds;
} StepRecord;

typedef struct {
    const char *name;
    const char *labels; /* joined by commas */
    double created_at, started_at, completed_at;
    const StepRecord *steps;
    float seconds; /* on a runner: 0 unless it ran, and never negative */
    uint16_t step_count;
    uint8_t attempt;         /* from 1: the attempt that executed it, never one that copied it */
    unsigned conclusion : 3; /* a Conclusion */
    unsigned ran : 1;        /* it reached a runner */
    unsigned untimed : 1;    /* it ran, but for how long was not recorded: `seconds` says nothing */
} JobRecord;

typedef struct {
    int64_t id; /* made up, from 1, where the format has none */
    const char *workflow_name;
    const char *path; /* without @ref */
    const char *event, *head_branch, *head_sha, *base_branch;
    const char *head_repository; /* owner/name */
    int64_t pull_request;
    double created_at; /* NAN only if no job has a time either */
    double updated_at;
    double last_attempt_at; /* run_started_at */
    int attempts;           /* at least 1 */
    Conclusion conclusion;
    bool has_id;
    bool has_jobs; /* its jobs were recorded, even if there were none */
    /* By attempt, then as recorded. A partial re-run's copies of earlier jobs are left out. */
    const JobRecord *jobs;
    size_t job_count;
} RunRecord;

/* A row of GitHub's metrics exports: an average, which cannot be replayed. */
typedef struct {
    const char *path, *name, *labels;
    double seconds, queue_seconds;
    double failure_share; /* 0 to 1 */
    double runs;
    bool from_minutes; /* of the usage export: `seconds` is a guess; no queue time or failures */
} TypicalJob;

typedef struct {
    VEC(RunRecord) runs; /* finished ones, once each, by creation and then id */
    VEC(TypicalJob) typical;
    Strings step_names;
    size_t unfinished_runs;
    double from, until; /* the window that the runs cover */
    const char *repository, *default_branch;
    bool is_public;
    Strings required_checks;
} History;

typedef struct {
    Strings paths;       /* files, folders or "-"; none: the store under `root`, if there is one */
    const char *root;    /* of the repository */
    double since, until; /* NAN: open */
} HistoryRequest;

/* No history at all is no error: there are then no runs. False after errors. */
bool history_load(Arena *arena, const HistoryRequest *request, History *history,
                  Diagnostics *diags);

#endif
