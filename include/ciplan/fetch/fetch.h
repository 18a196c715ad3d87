/* One fetch, step by step. Each page of runs and each run's jobs is saved as it arrives, so the
 * program may end at any point. A step that meets an error reports it and stops the Api, which
 * leaves the later steps nothing to do. */
#ifndef CIPLAN_FETCH_FETCH_H
#define CIPLAN_FETCH_FETCH_H

#include "ciplan/fetch/api.h"
#include "ciplan/history/versions.h"
#include "ciplan/report/page.h"

/* When so many runs in a row give no jobs, the fault is not with those runs. */
enum { MOST_FAILURES_IN_A_ROW = 3 };

/* The versions of the workflows, as the store has them. */
typedef struct {
    SavedVersions saved;
    Index by_commit, by_files; /* hashes, to indexes into `saved` */
    bool clone_has_files;      /* of the commits that it has: it is no partial clone */
    bool clone_is_whole;       /* nor a shallow one */
    bool are_refused;          /* the token may not read the repository's files */
    size_t new_files;
} FetchedVersions;

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    const char *root;
    const char *repository; /* as it was asked for, then as GitHub names it today */
    Period window;
    bool takes_all;
    bool is_guess;     /* see Endpoint */
    bool has_no_clone; /* `root` is in the cache, and gets today's workflows too */
    Progress progress;
    Api api;
    Store store;
    FetchedVersions versions;

    /* What came of it. */
    size_t listed_pages, new_runs, rerun_runs;
    size_t runs, runs_with_jobs; /* of the window, in the store */
    size_t expired_runs, failed_runs;
    size_t runs_lacking_details; /* their jobs were saved in format 1 */
    const char *parent;          /* if the repository is a fork */
    int failures_in_a_row;
    bool listing_was_cut, checks_were_read;
    Strings callees;
} Fetch;

/* Asks for the repository and locks the store. False if the fetch cannot begin. */
bool fetch_open(Fetch *fetch);
/* Today's workflows, their local actions and the settings, into `root`. */
void fetch_checkout(Fetch *fetch);
void fetch_list_runs(Fetch *fetch);
void fetch_required_checks(Fetch *fetch);
void fetch_callees(Fetch *fetch);
/* These two stop when that share of the budget is gone, and return whether they were done by then.
 */
bool fetch_pull_requests(Fetch *fetch, double share);
bool fetch_default_branch_versions(Fetch *fetch, double share);
void fetch_sample_jobs(Fetch *fetch);
/* The versions of the runs' own commits; with `only_telling`, of those that show a new job or step.
 */
void fetch_run_versions(Fetch *fetch, bool only_telling);
/* Says what the store holds now, or reports that the fetch stopped before it was of use. */
void fetch_conclude(Fetch *fetch, Page *page);

/* For the steps. Those that may fail return false then. */

/* The stored runs of the window. */
bool fetch_read_store(Arena *arena, Fetch *fetch, History *history);
bool fetch_save(Fetch *fetch, const Buffer *lines);
/* Stops the Api unless `is_done`, which it returns. */
bool fetch_stop_unless(Fetch *fetch, bool is_done);
/* "cannot WHAT: the reply's problem", unless the Api had stopped. Always false. */
bool fetch_fail(Fetch *fetch, const char *what, const Reply *reply);
/* Saves the run with the jobs of all its attempts. REPLY_REFUSED if GitHub has none to give. */
ReplyKind fetch_jobs_of(Fetch *fetch, const RunRecord *run);

void fetch_versions_open(Fetch *fetch);
/* The file as of a commit or a branch. */
Reply fetch_file(Arena *arena, Fetch *fetch, const char *repository, const char *path,
                 const char *ref);
/* Saves the workflow files of a commit or a branch, as far as `share` of the budget reaches, and
 * sets those in `version`. REPLY_OK if it has them all; a missing folder is REPLY_REFUSED. */
Reply fetch_workflow_files(Fetch *fetch, const char *ref, double share, SavedVersion *version);
/* The commit's index among the saved versions, or NONE. The second saves it if need be. */
int saved_version_of(const Fetch *fetch, const char *commit);
int fetch_version(Fetch *fetch, const char *commit, double share);
/* Those of `commits` whose files are in the clone. */
Strings commits_in_clone(Arena *arena, const Fetch *fetch, const Strings *commits);

#endif
