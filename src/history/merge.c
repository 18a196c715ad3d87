/* A job can be listed many times: in overlapping or corrected files, before it finished, and again
 * in every partial re-run, which copies the jobs that it does not execute with their old times but
 * a new id. Yet two legs may share a name and even their times, and both count. */
#include "ciplan/base/hash.h"
#include "ciplan/history/builder.h"

#include <math.h>

/* GitHub's clocks disagree by a second or two. */
enum { CLOCK_SLACK_SECONDS = 5 };
/* The legs of one matrix. */
enum { MOST_NAMESAKES = 256 };

typedef struct {
    const RunRecord *run;
    JobRecord *jobs;
    JobOrigin *origins;
    size_t count;
} Jobs;

/* Jobs of one `work` are the same job, unless they are of one `list` too. */
typedef struct {
    uint64_t work, list;
    size_t index;
} Sighting;

static uint64_t hash_moment(uint64_t seed, double seconds)
{
    return hash_mix(seed, isnan(seconds) ? UINT64_MAX : (uint64_t)llround(seconds * 1000));
}

static bool is_copy(const RunRecord *run, const JobRecord *job)
{
    double born_at = job->created_at;
    if (job->attempt > 1 && job->attempt == run->attempts) {
        born_at = fmax(born_at, run->last_attempt_at);
    }
    return job->completed_at <= born_at &&
           fmin(job->started_at, job->completed_at) + CLOCK_SLACK_SECONDS < born_at;
}

int job_step_detail(const JobRecord *job)
{
    if (job->step_count == 0) {
        return 0;
    }
    const StepRecord *first = job->steps;
    return 1 + (first->number != 0) + (first->conclusion != CONCLUSION_UNKNOWN) +
           !isnan(first->after_seconds);
}

static void fill_gaps(JobRecord *job, const JobRecord *repeat)
{
    job->labels = job->labels != NULL ? job->labels : repeat->labels;
    if (isnan(job->created_at) && repeat->created_at <= job->started_at) {
        job->created_at = repeat->created_at;
    }
    job->machine = job->machine != 0 ? job->machine : repeat->machine;
    if (job_step_detail(repeat) > job_step_detail(job)) {
        job->steps = repeat->steps;
        job->step_count = repeat->step_count;
    }
    if (job->conclusion == CONCLUSION_UNKNOWN) {
        job->conclusion = repeat->conclusion;
    }
}

static int richness(const JobRecord *job)
{
    return !job->untimed + !isnan(job->started_at) + (job->step_count > 0);
}

/* Makes one job of two records. A later listing corrects an earlier one, unless it shows less. */
static void join(Jobs all, size_t kept, size_t repeat)
{
    JobRecord *job = &all.jobs[kept];
    JobRecord other = all.jobs[repeat];
    JobOrigin *origin = &all.origins[kept];
    if (all.origins[repeat].listing > origin->listing && other.attempt == job->attempt) {
        origin->listing = all.origins[repeat].listing;
        origin->is_on_page = all.origins[repeat].is_on_page;
        if (richness(&other) >= richness(job) && !is_copy(all.run, &other)) {
            other = *job;
            *job = all.jobs[repeat];
        }
    }
    fill_gaps(job, &other);
    all.origins[repeat].dropped = true;
}

static void drop_repeated_ids(Arena *scratch, Jobs all)
{
    Index first_with_id = {0};
    for (size_t i = 0; i < all.count; i++) {
        uint32_t id = all.origins[i].id;
        int first = index_get(&first_with_id, id);
        if (first == NONE) {
            if (id != 0) {
                index_put(scratch, &first_with_id, id, (int)i);
            }
            continue;
        }
        JobRecord *kept = &all.jobs[first];
        if (all.origins[first].unfinished) {
            *kept = all.jobs[i];
            all.origins[first] = all.origins[i];
        } else if (!all.origins[i].unfinished) {
            join(all, (size_t)first, i);
            kept->attempt =
                kept->attempt < all.jobs[i].attempt ? kept->attempt : all.jobs[i].attempt;
        }
        all.origins[i].dropped = true;
    }
}

/* Whether a job is unfinished that no other listing shows finished. */
static bool drop_unfinished(Arena *scratch, Jobs all)
{
    bool any = false;
    for (size_t i = 0; i < all.count; i++) {
        any |= all.origins[i].unfinished && !all.origins[i].dropped;
    }
    Index finished_in = {0};
    for (int pass = 0; any && pass < 2; pass++) {
        for (size_t i = 0; i < all.count; i++) {
            JobOrigin *origin = &all.origins[i];
            uint64_t key = hash_text(all.jobs[i].attempt, all.jobs[i].name);
            int listing = index_get(&finished_in, key);
            if (pass == 0 && !origin->unfinished && !origin->dropped) {
                /* A second listing makes it one that no job has. */
                index_put(scratch, &finished_in, key,
                          listing == NONE || listing == origin->listing ? origin->listing : 0);
            } else if (pass == 1 && origin->unfinished && !origin->dropped) {
                if (listing == NONE || listing == origin->listing) {
                    return true;
                }
                origin->dropped = true;
            }
        }
    }
    return false;
}

static Sighting sight(Jobs all, size_t index)
{
    const JobRecord *job = &all.jobs[index];
    const JobOrigin *origin = &all.origins[index];
    /* The copy of a skipped job keeps only its end. Without times, nothing shows a copy. */
    uint64_t work = hash_moment(hash_text(0, job->name), job->completed_at);
    work = job->ran ? hash_moment(work, job->seconds) : work;
    work = isnan(job->completed_at) ? hash_mix(work, job->attempt) : work;
    uint64_t list = (uint64_t)job->attempt << 33U | (uint64_t)is_copy(all.run, job) << 32U |
                    (origin->id != 0 ? 0U : origin->listing);
    return (Sighting){work, list, index};
}

static int by_work_and_list(const void *a, const void *b)
{
    const Sighting *x = a;
    const Sighting *y = b;
    if (x->work != y->work) {
        return ORDER(x->work, y->work);
    }
    return x->list != y->list ? ORDER(x->list, y->list) : ORDER(x->index, y->index);
}

/* Of like jobs, as many stay as the fullest list has: those of the earliest attempt. */
static void drop_repeated_work(Arena *scratch, Jobs all)
{
    Sighting *seen = NEW_ARRAY(scratch, Sighting, all.count);
    size_t *kept = NEW_ARRAY(scratch, size_t, all.count);
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (!all.origins[i].dropped) {
            seen[count++] = sight(all, i);
        }
    }
    sort_items(seen, count, sizeof *seen, by_work_and_list);
    size_t kept_count = 0;
    size_t rank = 0;
    for (size_t i = 0; i < count; i++) {
        bool same_work = i > 0 && seen[i].work == seen[i - 1].work;
        kept_count = same_work ? kept_count : 0;
        rank = same_work && seen[i].list == seen[i - 1].list ? rank + 1 : 0;
        if (rank < kept_count) {
            join(all, kept[rank], seen[i].index);
        } else {
            kept[kept_count++] = seen[i].index;
        }
    }
}

/* Of two namesakes in one attempt, with different times, the second in a later listing. */
static bool is_corrected_by(Jobs all, size_t old, size_t new)
{
    const JobOrigin *origin = &all.origins[new];
    bool both_have_times = !isnan(all.jobs[old].started_at) && !isnan(all.jobs[new].started_at);
    bool is_other_leg =
        (origin->id != 0 && all.origins[old].id != 0) || (origin->is_on_page && both_have_times);
    /* Where attempts were not recorded. */
    bool is_rerun = all.jobs[new].started_at >= all.jobs[old].completed_at ||
                    all.jobs[old].started_at >= all.jobs[new].completed_at;
    return all.origins[old].listing < origin->listing && !is_other_leg && !is_rerun;
}

/* `list` orders namesakes by their listings. Each job corrects at most one. */
static void drop_corrected(Arena *scratch, Jobs all)
{
    Sighting *seen = NEW_ARRAY(scratch, Sighting, all.count);
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (!all.origins[i].dropped) {
            seen[count++] = (Sighting){hash_text(all.jobs[i].attempt, all.jobs[i].name),
                                       all.origins[i].listing, i};
        }
    }
    sort_items(seen, count, sizeof *seen, by_work_and_list);
    for (size_t new = 0, first = 0; new < count; new ++) {
        first = seen[new].work == seen[first].work ? first : new;
        for (size_t old = first; seen[old].list < seen[new].list && old < first + MOST_NAMESAKES;
             old++) {
            if (!all.origins[seen[old].index].dropped &&
                is_corrected_by(all, seen[old].index, seen[new].index)) {
                join(all, seen[old].index, seen[new].index);
                break;
            }
        }
    }
}

static void settle(const RunRecord *run, JobRecord *job)
{
    if (job->attempt > 1 && is_copy(run, job)) {
        job->attempt--;
        job->started_at = fmin(job->started_at, job->completed_at);
        job->created_at = job->created_at <= job->started_at ? job->created_at : NAN;
    }
}

/* Stable, and the count of those that stay. */
static size_t order_by_attempt(Arena *scratch, Jobs all, int attempts)
{
    const JobRecord *listed =
        attempts > 1 ? arena_copy(scratch, all.jobs, all.count, sizeof *all.jobs) : all.jobs;
    size_t count = 0;
    for (int attempt = 1; attempt <= attempts; attempt++) {
        for (size_t i = 0; i < all.count; i++) {
            if (!all.origins[i].dropped && listed[i].attempt == attempt) {
                all.jobs[count++] = listed[i];
            }
        }
    }
    return count;
}

void jobs_merge(Arena *scratch, RunFacts *run, JobRecord *jobs, JobOrigin *origins, size_t count)
{
    RunRecord *record = &run->record;
    Jobs all = {record, jobs, origins, count};
    record->attempts = record->attempts > 0 ? record->attempts : 1;
    int attempts = record->attempts;
    bool may_repeat = false;
    for (size_t i = 0; i < count; i++) {
        jobs[i].attempt = jobs[i].attempt > 0 ? jobs[i].attempt : (uint8_t)record->attempts;
        attempts = jobs[i].attempt > attempts ? jobs[i].attempt : attempts;
        may_repeat |= jobs[i].attempt > 1 || origins[i].listing != origins[0].listing ||
                      is_copy(record, &jobs[i]);
    }
    drop_repeated_ids(scratch, all);
    run->unfinished |= drop_unfinished(scratch, all);
    if (may_repeat) {
        drop_repeated_work(scratch, all);
        for (size_t i = 0; i < count; i++) {
            settle(record, &jobs[i]);
        }
        drop_corrected(scratch, all);
    }
    record->job_count = order_by_attempt(scratch, all, attempts);
    record->jobs = jobs;
    if (attempts > record->attempts) {
        /* The run's own record is older than its jobs. */
        record->attempts = attempts;
        record->last_attempt_at = NAN;
        record->conclusion = CONCLUSION_UNKNOWN;
    }
}

uint64_t run_fingerprint(const RunRecord *run)
{
    const char *texts[] = {run->workflow_name,  run->path,     run->event,
                           run->head_branch,    run->head_sha, run->base_branch,
                           run->head_repository};
    uint64_t hash = hash_mix(run->has_id ? (uint64_t)run->id : 0, (uint64_t)run->pull_request);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        hash = hash_text(hash, texts[i]);
    }
    hash = hash_moment(hash_moment(hash, run->created_at), run->last_attempt_at);
    hash =
        hash_mix(hash_mix(hash_mix(hash, (uint64_t)run->attempts), run->conclusion), run->has_jobs);
    for (size_t i = 0; i < run->job_count; i++) {
        const JobRecord *job = &run->jobs[i];
        hash = hash_text(hash_text(hash, job->name), job->labels);
        hash = hash_moment(hash_moment(hash, job->created_at), job->completed_at);
        hash = hash_mix(hash_moment(hash, job->seconds), job->conclusion);
        hash = hash_mix(hash_mix(hash, job->attempt), job->step_count);
    }
    return hash;
}

uint64_t run_detailed_fingerprint(const RunRecord *run)
{
    uint64_t hash = hash_text(hash_text(run_fingerprint(run), run->base_sha), run->bot);
    const uint64_t facts[] = {
        (uint64_t)run->workflow_id, run->by_bot,        run->is_draft, run->is_foreign,
        run->callee_count,          run->labels != NULL};
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        hash = hash_mix(hash, facts[i]);
    }
    for (size_t i = 0; i < run->job_count; i++) {
        const JobRecord *job = &run->jobs[i];
        hash = hash_mix(hash_mix(hash, job->machine), (uint64_t)job_step_detail(job));
    }
    return hash;
}
