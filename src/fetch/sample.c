/* Takes jobs in an order that makes every beginning of it a fair sample: that of a hash, which
 * knows nothing of a run's date, length or outcome. The runs of one commit share theirs, since a
 * commit's wait needs them all. Ahead of that, each workflow and event gives one run, so that the
 * model has seen them all. */
#include "ciplan/base/hash.h"
#include "ciplan/fetch/fetch.h"
#include "ciplan/report/figures.h"

#include <math.h>

/* From then on the budget goes to the versions that the jobs so far call for, if any. */
static const double TELLING_VERSIONS_AT = 0.92;

typedef struct {
    const RunRecord *run;
    uint64_t lot;
    bool is_first_of_kind;
} Candidate;

typedef VEC(Candidate) Candidates;

/* Other events, such as a schedule, fire again and again on one commit. */
static uint64_t lot_of(const RunRecord *run)
{
    bool is_of_commit =
        run->head_sha != NULL && run->event != NULL &&
        (text_equal(run->event, "push") || text_equal(run->event, "merge_group") ||
         text_equal(run->event, "pull_request") || text_equal(run->event, "pull_request_target"));
    return is_of_commit ? hash_text(0, run->head_sha) : hash_mix(0, (uint64_t)run->id);
}

static int by_turn(const void *a, const void *b)
{
    const Candidate *x = a;
    const Candidate *y = b;
    if (x->is_first_of_kind != y->is_first_of_kind) {
        return x->is_first_of_kind ? -1 : 1;
    }
    return x->lot != y->lot ? ORDER(x->lot, y->lot) : ORDER(x->run->id, y->run->id);
}

static Candidates in_sampling_order(Arena *arena, const History *history)
{
    Candidates all = {0};
    EACH (run, history->runs) {
        if (run->has_id && run->numbered_in == 0 && !isnan(run->created_at)) {
            PUSH(arena, all, (Candidate){.run = run, .lot = lot_of(run)});
        }
    }
    SORT(all, by_turn);
    Index kinds = {0};
    EACH (candidate, all) {
        const RunRecord *run = candidate->run;
        const char *workflow = run->path != NULL ? run->path : run->workflow_name;
        size_t known = kinds.count;
        index_number(arena, &kinds, hash_text(hash_text(0, workflow), run->event));
        candidate->is_first_of_kind = kinds.count > known;
    }
    SORT(all, by_turn);
    return all;
}

static void show_progress(const Fetch *fetch, double share)
{
    Arena *work = arena_create();
    progress_show(&fetch->progress, share,
                  arena_printf(work, "jobs of %s of %s",
                               figure_count(work, (double)fetch->runs_with_jobs),
                               figure_counted(work, (double)fetch->runs, "run")));
    arena_destroy(work);
}

static bool lacks_details(const RunRecord *run)
{
    for (size_t i = 0; i < run->job_count; i++) {
        if (job_step_detail(&run->jobs[i]) == 1) {
            return true;
        }
    }
    return false;
}

static void take_missing_jobs(Fetch *fetch, const Candidates *candidates)
{
    bool has_telling_versions = false;
    EACH (candidate, *candidates) {
        if (candidate->run->has_jobs || fetch->api.stop != STOP_NONE) {
            continue;
        }
        show_progress(fetch, fmax((double)fetch->runs_with_jobs / (double)fetch->runs,
                                  api_spent_share(&fetch->api)));
        ReplyKind outcome = fetch_jobs_of(fetch, candidate->run);
        fetch->runs_with_jobs += outcome == REPLY_OK;
        fetch->expired_runs += outcome == REPLY_REFUSED;
        fetch->failed_runs += outcome == REPLY_FAILED;
        if (!has_telling_versions && !api_is_within(&fetch->api, TELLING_VERSIONS_AT)) {
            fetch_run_versions(fetch, true);
            has_telling_versions = true;
        }
    }
}

/* The oldest first, since GitHub forgets those first. */
static void fill_in_details(Fetch *fetch, const History *history)
{
    EACH (run, history->runs) {
        if (!run->has_id || run->numbered_in != 0 || !lacks_details(run)) {
            continue;
        }
        progress_show(&fetch->progress, api_spent_share(&fetch->api), "details of older records");
        ReplyKind outcome =
            fetch->api.stop == STOP_NONE ? fetch_jobs_of(fetch, run) : REPLY_STOPPED;
        fetch->runs_lacking_details += outcome == REPLY_STOPPED || outcome == REPLY_FAILED;
    }
}

void fetch_sample_jobs(Fetch *fetch)
{
    Arena *arena = arena_create();
    History history = {0};
    fetch_read_store(arena, fetch, &history);
    Candidates candidates = in_sampling_order(arena, &history);
    fetch->runs = candidates.count;
    EACH (candidate, candidates) {
        fetch->runs_with_jobs += candidate->run->has_jobs;
    }
    take_missing_jobs(fetch, &candidates);
    fill_in_details(fetch, &history);
    arena_destroy(arena);
}
