/* Tells which records are of one run, and joins them. */
#include "ciplan/base/clock.h"
#include "ciplan/base/file.h"
#include "ciplan/base/hash.h"
#include "ciplan/base/utf8.h"
#include "ciplan/history/builder.h"

#include <math.h>

/* Whether `a` describes the run at least as well, and as lately, as `b`. */
static bool knows_better(const RunFacts *a, const RunFacts *b)
{
    if (a->is_hearsay || b->is_hearsay) {
        return !a->is_hearsay;
    }
    int a_attempts = a->record.attempts;
    int b_attempts = b->record.attempts;
    if (a_attempts != b_attempts && a_attempts > 0 && b_attempts > 0) {
        return a_attempts > b_attempts;
    }
    if (a->unfinished != b->unfinished) {
        return b->unfinished;
    }
    return !(a->record.updated_at < b->record.updated_at);
}

static void fill_text(const char **text, const char *other)
{
    *text = *text != NULL ? *text : other;
}

void run_fill_gaps(RunRecord *run, const RunRecord *other)
{
    fill_text(&run->path, other->path);
    fill_text(&run->event, other->event);
    fill_text(&run->head_branch, other->head_branch);
    fill_text(&run->head_sha, other->head_sha);
    fill_text(&run->base_branch, other->base_branch);
    fill_text(&run->head_repository, other->head_repository);
    fill_text(&run->base_sha, other->base_sha);
    fill_text(&run->bot, other->bot);
    run->pull_request = run->pull_request != 0 ? run->pull_request : other->pull_request;
    run->workflow_id = run->workflow_id != 0 ? run->workflow_id : other->workflow_id;
    run->labels = run->labels != NULL ? run->labels : other->labels;
    run->by_bot = run->by_bot != NOT_RECORDED ? run->by_bot : other->by_bot;
    run->is_draft = run->is_draft != NOT_RECORDED ? run->is_draft : other->is_draft;
    run->is_foreign |= other->is_foreign;
    if (run->callee_count == 0) {
        run->callees = other->callees;
        run->callee_count = other->callee_count;
    }
}

static RunFacts combine(RunFacts best, const RunFacts *rest)
{
    RunRecord *run = &best.record;
    const RunRecord *other = &rest->record;
    /* A job's row may give its run's title as the workflow's name. */
    if (run->path == NULL || !rest->is_hearsay) {
        fill_text(&run->workflow_name, other->workflow_name);
    }
    run_fill_gaps(run, other);
    if (run->numbered_in == 0 || other->numbered_in == 0) {
        run->numbered_in = 0;
    } else if (run->numbered_in == 1) {
        run->numbered_in = other->numbered_in;
    }
    best.seen_at = fmin(best.seen_at, rest->seen_at);
    run->created_at = fmin(run->created_at, other->created_at);
    run->updated_at = fmax(run->updated_at, other->updated_at);
    if (run->attempts <= other->attempts) {
        run->attempts = other->attempts;
        run->last_attempt_at = fmax(run->last_attempt_at, other->last_attempt_at);
        run->conclusion =
            run->conclusion != CONCLUSION_UNKNOWN ? run->conclusion : other->conclusion;
    }
    run->has_jobs |= other->has_jobs;
    best.hides_name |= rest->hides_name;
    best.jobs_total = best.jobs_total > rest->jobs_total ? best.jobs_total : rest->jobs_total;
    return best;
}

static bool names_differ(Arena *arena, const char *a, const char *b)
{
    return a != NULL && b != NULL && !text_equal(utf8_loose(arena, a), utf8_loose(arena, b));
}

/* A table may shorten a commit's id. */
static bool commits_differ(const char *a, const char *b)
{
    return a != NULL && b != NULL && !text_starts_with(a, b) && !text_starts_with(b, a);
}

/* Numbers start from 1 in each workflow of each repository, so a shared one proves nothing. */
static bool are_different_runs(Arena *arena, const RunFacts *a, const RunFacts *b)
{
    const RunRecord *x = &a->record;
    const RunRecord *y = &b->record;
    double apart = fabs(fmin(x->created_at, a->seen_at) - fmin(y->created_at, b->seen_at));
    return (x->path != NULL && y->path != NULL
                ? names_differ(arena, path_basename(x->path), path_basename(y->path))
                : names_differ(arena, x->workflow_name, y->workflow_name)) ||
           (x->numbered_in > 1 && y->numbered_in > 1 && x->numbered_in != y->numbered_in) ||
           commits_differ(x->head_sha, y->head_sha) || apart >= DAY_SECONDS;
}

/* The ids that a number leads to are always the same, so a file finds its runs again in a store. */
static int64_t next_id(const RunRecord *run, int64_t id)
{
    uint64_t workflow = hash_text(hash_text(0, run->workflow_name), run->path);
    return (int64_t)(hash_mix(workflow, (uint64_t)id) >> 15U) + 1;
}

int64_t builder_id_for_number(const Builder *builder, const RunFacts *facts)
{
    int64_t id = facts->record.id;
    for (int holder = NONE;
         (holder = index_get(&builder->run_by_id, (uint64_t)id)) != NONE &&
         are_different_runs(builder->scratch, &builder->runs.items[holder].facts, facts);) {
        id = next_id(&facts->record, id);
    }
    return id;
}

/* A run that holds the id only as its number gives way to the one whose id it is. */
static int holder_of_id(Builder *builder, const RunFacts *facts)
{
    int holder = index_get(&builder->run_by_id, (uint64_t)facts->record.id);
    if (holder == NONE || facts->record.numbered_in != 0) {
        return holder;
    }
    RunFacts *known = &builder->runs.items[holder].facts;
    if (known->record.numbered_in == 0 || facts->is_hearsay ||
        !are_different_runs(builder->scratch, known, facts)) {
        return holder;
    }
    do {
        known->record.id = next_id(&known->record, known->record.id);
    } while (index_get(&builder->run_by_id, (uint64_t)known->record.id) != NONE);
    index_put(builder->scratch, &builder->run_by_id, (uint64_t)known->record.id, holder);
    return NONE;
}

int builder_join_run(Builder *builder, const RunFacts *facts)
{
    const RunRecord *run = &facts->record;
    int number = run->has_id ? holder_of_id(builder, facts) : NONE;
    if (number != NONE) {
        RunFacts *known = &builder->runs.items[number].facts;
        *known = knows_better(facts, known) ? combine(*facts, known) : combine(*known, facts);
        return number;
    }
    number = (int)builder->runs.count;
    PUSH(builder->scratch, builder->runs, (RunEntry){.facts = *facts, .file = builder->file});
    if (run->has_id) {
        index_put(builder->scratch, &builder->run_by_id, (uint64_t)run->id, number);
    }
    return number;
}
