/* Recorded runs, from any format, in one compact form. Strings are shared; what was not recorded is
 * NULL, NAN or 0. Moments are seconds since 1970. */
#ifndef CIPLAN_HISTORY_HISTORY_H
#define CIPLAN_HISTORY_HISTORY_H

#include "ciplan/base/input.h"
#include "ciplan/base/text.h"

typedef enum {
    CONCLUSION_UNKNOWN,
    CONCLUSION_SUCCESS,   /* neutral too */
    CONCLUSION_FAILURE,   /* startup_failure too */
    CONCLUSION_CANCELLED, /* timed_out and stale too */
    CONCLUSION_SKIPPED    /* action_required too */
} Conclusion;

typedef enum { NOT_RECORDED, RECORDED_NO, RECORDED_YES } YesNo;

enum { STEP_NAME_BITS = 20, STEP_NUMBER_BITS = 9 };

/* Skipped steps are kept, with no seconds. */
typedef struct {
    unsigned name : STEP_NAME_BITS;     /* an index into History.step_names */
    unsigned number : STEP_NUMBER_BITS; /* GitHub's: from 1, with gaps */
    unsigned conclusion : 3;            /* a Conclusion */
    float seconds;
    float after_seconds; /* its start, from the job's */
} StepRecord;

typedef struct {
    const char *name;
    const char *labels; /* joined by commas */
    double created_at, started_at, completed_at;
    const StepRecord *steps;
    float seconds;    /* on a runner: 0 unless it ran, and never negative */
    uint32_t machine; /* a hash of the runner's name; 0 too for GitHub's own, which name none */
    uint16_t step_count;
    uint8_t attempt;         /* from 1: the attempt that executed it, never one that copied it */
    unsigned conclusion : 3; /* a Conclusion */
    unsigned ran : 1;        /* it reached a runner */
    unsigned untimed : 1;    /* it ran, but for how long was not recorded: `seconds` says nothing */
} JobRecord;

/* A reusable workflow as one run called it. */
typedef struct {
    const char *path; /* owner/repo/.github/workflows/file, without @ref */
    const char *sha;
} CalledWorkflow;

typedef struct {
    int64_t id; /* made up, from 1, where the format has none */
    const char *workflow_name;
    const char *path; /* without @ref */
    const char *event, *head_branch, *head_sha, *base_branch;
    const char *head_repository; /* owner/name */
    int64_t workflow_id;
    int64_t pull_request;
    const char *base_sha;  /* the pull request's base when the run was listed: it may be later */
    const Strings *labels; /* of the pull request; an empty list if it had none */
    const char *bot;       /* the actor's login if it is a bot; a person's is never kept */
    const CalledWorkflow *callees;
    size_t callee_count;
    double created_at; /* NAN only if no job has a time either */
    double updated_at;
    double last_attempt_at; /* run_started_at */
    int attempts;           /* at least 1 */
    /* Not 0 if `id` is only a run's number, from a table: a hash of its repository, or 1. */
    uint32_t numbered_in;
    Conclusion conclusion;
    YesNo by_bot : 8, is_draft : 8;
    /* A ruleset ran it from another repository. Its path and name then end in " (ruleset)". */
    bool is_foreign;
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
    const char *path;     /* from the repository's root */
    const char *id;       /* git's id of the blob */
    const char *saved_at; /* for saved_file_read */
} SavedFile;

/* The workflows of one commit, and the local actions that they use, as fetch saved them. */
typedef struct {
    const char *commit;
    double committed_at;
    /* The default branch stood at it from then on, with these files until the next such version. */
    bool on_default_branch;
    const SavedFile *files; /* by path; versions with the same files share the array */
    size_t file_count;
} SavedVersion;

typedef VEC(SavedVersion) SavedVersions;

/* NULL after an error. */
const Source *saved_file_read(Arena *arena, const SavedFile *file, Diagnostics *diags);

typedef struct {
    VEC(RunRecord) runs; /* finished ones, once each, by creation and then id */
    VEC(TypicalJob) typical;
    SavedVersions versions; /* one a commit, in no order */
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
