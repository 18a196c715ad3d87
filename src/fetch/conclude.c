/* What a fetch tells at its end: what the store holds, what it lacks, and how to get that. */
#include "ciplan/base/clock.h"
#include "ciplan/fetch/fetch.h"
#include "ciplan/report/document.h"
#include "ciplan/report/figures.h"

#include <math.h>

/* From when on the window's runs are all listed; its end if none are. */
static double listed_since(const Fetch *fetch)
{
    EACH (period, fetch->store.listed) {
        if (period->from <= fetch->window.until && period->until >= fetch->window.until) {
            return fmax(period->from, fetch->window.from);
        }
    }
    return fetch->window.until;
}

static size_t count_unfinished(const Fetch *fetch)
{
    size_t count = 0;
    EACH (run, fetch->store.unfinished) {
        count += period_holds(fetch->window, run->created_at);
    }
    return count;
}

static size_t runs_left(const Fetch *fetch)
{
    return fetch->runs - fetch->runs_with_jobs - fetch->expired_runs;
}

static const char *why_stopped(const Fetch *fetch)
{
    Arena *arena = fetch->arena;
    const Api *api = &fetch->api;
    switch (api->stop) {
    case STOP_TIME_LIMIT:
        return arena_printf(arena, "at the time limit of %s",
                            duration_format(arena, api->time_limit_seconds));
    case STOP_SHARE_SPENT:
        return arena_printf(arena, "after %s, %s of what the rate limit had left",
                            figure_counted(arena, (double)api->requests, "request"),
                            api->request_share < 1 ? "half" : "all");
    case STOP_RATE_LIMIT:
        return arena_printf(arena, "at GitHub's rate limit, which lifts in %s",
                            duration_format(arena, ceil(api->blocked_until - api_clock())));
    default:
        return NULL;
    }
}

static const char *command_for_all(const Fetch *fetch)
{
    return fetch->has_no_clone
               ? arena_printf(fetch->arena, "ciplan report %s --all", fetch->repository)
               : "ciplan fetch --all";
}

static void write_json(const Fetch *fetch, Page *page)
{
    cJSON *document = document_create();
    document_string(document, "repository", fetch->repository);
    document_string(document, "default_branch", fetch->store.default_branch);
    document_bool(document, "public", fetch->store.is_public);
    document_string(document, "since", moment_format(fetch->arena, listed_since(fetch)));
    document_string(document, "until", moment_format(fetch->arena, fetch->window.until));
    document_bool(document, "complete", !fetch->listing_was_cut && runs_left(fetch) == 0);
    document_number(document, "runs", (double)fetch->runs);
    document_number(document, "runs_with_jobs", (double)fetch->runs_with_jobs);
    document_number(document, "new_runs", (double)fetch->new_runs);
    document_number(document, "updated_runs", (double)fetch->rerun_runs);
    document_number(document, "unfinished_runs", (double)count_unfinished(fetch));
    document_number(document, "requests", (double)fetch->api.requests);
    document_strings(document, "required_checks", &fetch->store.required_checks);
    document_strings(document, "called_workflows", &fetch->callees);
    document_number(document, "new_workflow_files", (double)fetch->versions.new_files);
    page_document(page, document, fetch->diags);
}

static void write_runs(const Fetch *fetch, Page *page)
{
    Arena *arena = fetch->arena;
    double since = fetch->listing_was_cut ? listed_since(fetch) : fetch->window.from;
    page_paragraph(
        page, TONE_PLAIN, "%s: %s from %.10s to %.10s (%s new%s), in %s/.", fetch->repository,
        figure_counted(arena, (double)fetch->runs, "run"), moment_format(arena, since),
        moment_format(arena, fetch->window.until), figure_count(arena, (double)fetch->new_runs),
        fetch->rerun_runs > 0 ? arena_printf(arena, ", %zu re-run", fetch->rerun_runs) : "",
        fetch->store.folder);
    if (since > fetch->window.from) {
        page_item(page, "The runs before %s are not listed yet.", moment_format(arena, since));
    }
    if (runs_left(fetch) > fetch->failed_runs) {
        page_item(page,
                  "A random sample of %s (%s) has its jobs; the others are estimated from it.",
                  figure_counted(arena, (double)fetch->runs_with_jobs, "run"),
                  figure_percent(arena, (double)fetch->runs_with_jobs / (double)fetch->runs));
    }
    if (fetch->expired_runs + fetch->failed_runs > 0) {
        page_item(page, "GitHub gave no jobs for %s.",
                  figure_counted(arena, (double)(fetch->expired_runs + fetch->failed_runs), "run"));
    }
    if (fetch->runs_lacking_details > 0) {
        page_item(page, "The details of steps and runners are still missing for %s.",
                  figure_counted(arena, (double)fetch->runs_lacking_details, "older run"));
    }
    if (count_unfinished(fetch) > 0) {
        page_item(page, "Left for the next fetch: %s.",
                  figure_counted(arena, (double)count_unfinished(fetch), "unfinished run"));
    }
}

static void write_repository(const Fetch *fetch, Page *page)
{
    Arena *arena = fetch->arena;
    const Store *store = &fetch->store;
    if (store->default_branch != NULL && !fetch->checks_were_read &&
        store->required_checks.count == 0) {
        page_item(page,
                  "The repository is %s. The checks that %s requires could not be read; "
                  "name them with --require.",
                  store->is_public ? "public" : "private", store->default_branch);
    } else if (store->default_branch != NULL) {
        page_item(page, "The repository is %s. Its default branch %s has %s%s.",
                  store->is_public ? "public" : "private", store->default_branch,
                  figure_counted(arena, (double)store->required_checks.count, "required check"),
                  fetch->checks_were_read ? ""
                                          : " as far as could be read; --require names others");
    }
    if (fetch->parent != NULL) {
        page_item(page, "It is a fork: the runs of pull requests into %s are kept there.",
                  fetch->parent);
    }
    if (fetch->versions.are_refused) {
        page_item(page, "Past versions of the workflows could not be read; that needs read access "
                        "to contents.");
    } else if (fetch->versions.new_files > 0) {
        page_item(page, "Saved %s of the workflow files.",
                  figure_counted(arena, (double)fetch->versions.new_files, "version"));
    }
    if (fetch->callees.count > 0) {
        page_item(page, "Saved %s of other repositories.",
                  figure_counted(arena, (double)fetch->callees.count, "called workflow"));
    }
}

static void write_text(const Fetch *fetch, Page *page)
{
    write_runs(fetch, page);
    write_repository(fetch, page);
    const char *why = why_stopped(fetch);
    if (why != NULL || fetch->listing_was_cut) {
        page_paragraph(page, TONE_PLAIN, "Stopped %s. Run it again for more; `%s` takes the rest.",
                       why != NULL ? why : "listing early, to leave room for jobs",
                       command_for_all(fetch));
    }
    if (fetch->runs == 0) {
        page_paragraph(page, TONE_PLAIN, "--since reaches further back, as in --since 90d.");
    } else if (!fetch->has_no_clone) {
        page_paragraph(page, TONE_PLAIN,
                       "Next: `ciplan report` shows where the money and the time went.");
    }
}

static void report_useless(Fetch *fetch)
{
    const char *what = fetch->listed_pages == 0 ? "runs" : "jobs";
    const char *why = why_stopped(fetch);
    if (why == NULL) {
        diag_error(fetch->diags, NOWHERE, "fetch", "GitHub gave no %s: try again later", what);
    } else {
        diag_error(fetch->diags, NOWHERE, "fetch",
                   "stopped %s, before any %s were fetched. `%s` takes as long as it needs", why,
                   what, command_for_all(fetch));
    }
}

void fetch_conclude(Fetch *fetch, Page *page)
{
    if (fetch->diags->error_count > 0) {
        if (fetch->listed_pages > 0) {
            progress_say(&fetch->progress, "What was fetched is kept; run it again to go on.");
        }
    } else if (fetch->listed_pages == 0 || (fetch->runs_with_jobs == 0 && runs_left(fetch) > 0)) {
        report_useless(fetch);
    } else if (page->format == FORMAT_JSON) {
        write_json(fetch, page);
    } else {
        write_text(fetch, page);
    }
}
