/* One fetch, step by step. Each page of runs and each run's jobs is saved as it arrives, so the
 * program may end at any point. A step that meets an error reports it and stops the Api, which
 * leaves the later steps nothing to do. */
#ifndef CIPLAN_FETCH_FETCH_H
#define CIPLAN_FETCH_FETCH_H

#include "ciplan/fetch/api.h"
#include "ciplan/history/store.h"
#include "ciplan/report/page.h"

/* When so many runs in a row give no jobs, the fault is not with those runs. */
enum { MOST_FAILURES_IN_A_ROW = 3 };

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    const char *root;
    const char *repository; /* as it was asked for, then as GitHub names it today */
    Period window;
    bool takes_all;
    Progress progress;
    Api api;
    Store store;

    /* What came of it. */
    size_t listed_pages, new_runs, rerun_runs;
    size_t runs, runs_with_jobs; /* of the window, in the store */
    size_t expired_runs, failed_runs;
    int failures_in_a_row;
    bool listing_was_cut, checks_were_read;
    Strings callees;
} Fetch;

/* Asks for the repository and locks the store. False if the fetch cannot begin. */
bool fetch_open(Fetch *fetch);
void fetch_list_runs(Fetch *fetch);
void fetch_required_checks(Fetch *fetch);
void fetch_callees(Fetch *fetch);
void fetch_sample_jobs(Fetch *fetch);
/* Says what the store holds now, or reports that the fetch stopped before it was of use. */
void fetch_conclude(Fetch *fetch, Page *page);

/* For the steps. The three that may fail return false then. */

/* The stored runs of the window. */
bool fetch_read_store(Arena *arena, Fetch *fetch, History *history);
bool fetch_save(Fetch *fetch, const Buffer *lines);
/* "cannot WHAT: the reply's problem", unless the Api had stopped. Always false. */
bool fetch_fail(Fetch *fetch, const char *what, const Reply *reply);
/* Saves the run with the jobs of all its attempts. REPLY_REFUSED if GitHub has none to give. */
ReplyKind fetch_jobs_of(Fetch *fetch, const RunRecord *run);

#endif
