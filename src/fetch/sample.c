/* Takes jobs in an order that makes every beginning of it a fair sample. Within one workflow and
 * event, runs are ranked by a hash of their id, which knows nothing of their date, length or
 * outcome. Each such group gives one run first, so that the model has seen it; from then on the
 * groups give in proportion to their size. */
#include "ciplan/base/hash.h"
#include "ciplan/fetch/fetch.h"
#include "ciplan/report/figures.h"

#include <math.h>

typedef struct {
    const RunRecord *run;
    uint64_t group, lot;
    size_t group_size;
    double turn; /* its rank in the group, from 0 to 1 */
} Candidate;

typedef VEC(Candidate) Candidates;

static int by_group_and_lot(const void *a, const void *b)
{
    const Candidate *x = a;
    const Candidate *y = b;
    return x->group != y->group ? ORDER(x->group, y->group) : ORDER(x->lot, y->lot);
}

static int by_turn(const void *a, const void *b)
{
    const Candidate *x = a;
    const Candidate *y = b;
    if (x->turn != y->turn) {
        return ORDER(x->turn, y->turn);
    }
    return x->group_size != y->group_size ? ORDER(y->group_size, x->group_size)
                                          : ORDER(x->lot, y->lot);
}

static Candidates in_sampling_order(Arena *arena, const History *history)
{
    Candidates all = {0};
    EACH (run, history->runs) {
        const char *workflow = run->path != NULL ? run->path : run->workflow_name;
        if (run->has_id && !isnan(run->created_at)) {
            PUSH(arena, all,
                 (Candidate){.run = run,
                             .group = hash_text(hash_text(0, workflow), run->event),
                             .lot = hash_mix(0, (uint64_t)run->id)});
        }
    }
    SORT(all, by_group_and_lot);
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && all.items[end].group == all.items[first].group) {
            end++;
        }
        for (size_t i = first; i < end; i++) {
            all.items[i].group_size = end - first;
            all.items[i].turn = (double)(i - first) / (double)(end - first);
        }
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
    EACH (candidate, candidates) {
        if (candidate->run->has_jobs || fetch->api.stop != STOP_NONE) {
            continue;
        }
        show_progress(fetch, fmax((double)fetch->runs_with_jobs / (double)fetch->runs,
                                  api_spent_share(&fetch->api)));
        ReplyKind outcome = fetch_jobs_of(fetch, candidate->run);
        fetch->runs_with_jobs += outcome == REPLY_OK;
        fetch->expired_runs += outcome == REPLY_REFUSED;
        fetch->failed_runs += outcome == REPLY_FAILED;
    }
    arena_destroy(arena);
}
