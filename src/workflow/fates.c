#include "ciplan/workflow/fates.h"

#include "ciplan/base/file.h"
#include "ciplan/workflow/compiled.h"

/* Each way that the uncertain needs of a job can go is tried, up to this many of them. */
enum { MOST_UNCERTAIN_NEEDS = 8 };

typedef struct {
    Arena *arena;
    const ExpandedJobs *jobs;
    Fate *fates;
    Truth *unbroken; /* by job: it and all its ancestors run, as success() asks */
} FateFinder;

/* A matrix that comes out empty leaves no record, yet counts as failed. */
static Result result_if_run(const ExpandedJob *job)
{
    return job->legs.count > 0 ? RESULT_SUCCESS : RESULT_FAILURE;
}

static Truth ancestors_succeed(const FateFinder *finder, const ExpandedJob *job)
{
    Truth succeed = TRUTH_TRUE;
    EACH (need, job->needs) {
        succeed = truth_and(succeed, finder->unbroken[*need]);
    }
    return succeed;
}

/* Bit n of `skipped` says that the nth uncertain need is skipped. */
static JobStatus status_where(const FateFinder *finder, const ExpandedJob *job, unsigned skipped,
                              uint8_t *results)
{
    JobStatus status = {.success = true, .need_results = results};
    for (size_t i = 0; i < job->needs.count; i++) {
        Truth runs = finder->fates[job->needs.items[i]].runs;
        if (runs == TRUTH_UNKNOWN) {
            runs = truth_of((skipped & 1U) == 0);
            skipped >>= 1U;
        }
        const ExpandedJob *need = &finder->jobs->items[job->needs.items[i]];
        results[i] = (uint8_t)(runs == TRUTH_TRUE ? result_if_run(need) : RESULT_SKIPPED);
        status.success = status.success && results[i] == RESULT_SUCCESS;
        status.failure = status.failure || results[i] == RESULT_FAILURE;
    }
    return status;
}

static Truth condition_in_every_case(const FateFinder *finder, const ExpandedJob *job)
{
    Truth succeed = ancestors_succeed(finder, job);
    unsigned uncertain = 0;
    EACH (need, job->needs) {
        uncertain += finder->fates[*need].runs == TRUTH_UNKNOWN;
    }
    if (job->condition.is_default || uncertain > MOST_UNCERTAIN_NEEDS) {
        return job->condition.is_default ? succeed : TRUTH_UNKNOWN;
    }
    uint8_t *results = NEW_ARRAY(finder->arena, uint8_t, job->needs.count);
    bool seen[TRUTH_UNKNOWN + 1] = {false};
    for (unsigned skipped = 0; skipped < 1U << uncertain; skipped++) {
        JobStatus status = status_where(finder, job, skipped, results);
        if (status.success && succeed != TRUTH_FALSE) {
            seen[condition_holds(&job->condition, &status)] = true;
        }
        if (succeed != TRUTH_TRUE) {
            status.success = false;
            seen[condition_holds(&job->condition, &status)] = true;
        }
    }
    bool differs = seen[TRUTH_UNKNOWN] || (seen[TRUTH_TRUE] && seen[TRUTH_FALSE]);
    return differs ? TRUTH_UNKNOWN : truth_of(seen[TRUTH_TRUE]);
}

static Truth condition_if_all(Arena *arena, const ExpandedJob *job, Result result)
{
    uint8_t *results = NEW_ARRAY(arena, uint8_t, job->needs.count);
    for (size_t i = 0; i < job->needs.count; i++) {
        results[i] = (uint8_t)result;
    }
    JobStatus status = {result == RESULT_SUCCESS, result == RESULT_FAILURE, false, results};
    return condition_holds(&job->condition, &status);
}

/* Follows the needs up to the job that breaks the chain. */
static const char *blame_ancestor(const FateFinder *finder, const ExpandedJob *job, Truth runs)
{
    const char *relation = "needs";
    for (size_t i = 0; i < job->needs.count;) {
        size_t index = job->needs.items[i++];
        const ExpandedJob *need = &finder->jobs->items[index];
        Truth need_runs = finder->fates[index].runs;
        if (finder->unbroken[index] == TRUTH_TRUE ||
            (runs == TRUTH_FALSE && finder->unbroken[index] != TRUTH_FALSE)) {
            continue;
        }
        if (need_runs == runs || need_runs == TRUTH_FALSE || need->legs.count == 0) {
            return arena_printf(finder->arena, "it %s %s, which %s", relation, need->job->id,
                                need_runs == TRUTH_FALSE ? "is skipped"
                                : need->legs.count == 0  ? "fails for want of legs"
                                                         : "may be skipped");
        }
        relation = "comes after";
        job = need;
        i = 0;
    }
    return "its `if` rests on whether earlier jobs are skipped";
}

static const char *reason_for(const FateFinder *finder, const ExpandedJob *job, Truth runs)
{
    Arena *arena = finder->arena;
    Truth alone = condition_if_all(arena, job, RESULT_SUCCESS);
    if (alone == TRUTH_FALSE && runs == TRUTH_FALSE) {
        if (job->needs.count > 0 && condition_if_all(arena, job, RESULT_FAILURE) != TRUTH_FALSE) {
            return "it runs only after a failure";
        }
        const Node *written = node_get(job->job->node, "if");
        return arena_printf(arena, "its `if` is false (%s:%d)", path_basename(written->place.file),
                            written->place.line);
    }
    if (runs == TRUTH_UNKNOWN && job->condition.unknown.count > 0) {
        return arena_printf(arena, "its `if` rests on %s",
                            strings_join(arena, &job->condition.unknown, ", "));
    }
    return blame_ancestor(finder, job, runs);
}

const Fate *fates_of(Arena *arena, const ExpandedJobs *jobs)
{
    FateFinder finder = {arena, jobs, NEW_ARRAY(arena, Fate, jobs->count),
                         NEW_ARRAY(arena, Truth, jobs->count)};
    for (size_t i = 0; i < jobs->count; i++) {
        size_t index = jobs->items[0].workflow->templates->order.items[i];
        const ExpandedJob *job = &jobs->items[index];
        Truth runs = condition_in_every_case(&finder, job);
        finder.fates[index] =
            (Fate){runs, runs == TRUTH_TRUE ? NULL : reason_for(&finder, job, runs)};
        finder.unbroken[index] = truth_and(truth_and(runs, truth_of(job->legs.count > 0)),
                                           ancestors_succeed(&finder, job));
    }
    return finder.fates;
}
