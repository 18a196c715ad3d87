/* Follows each job's `if` and `needs`, and says why a job is skipped. */
#include "ciplan/workflow/fates.h"

#include "ciplan/base/file.h"
#include "ciplan/workflow/compiled.h"

void course_end(Logic *logic, JobCourse *course, When when, Result result)
{
    When *endings = course->ending.by_result;
    when = when_and(logic, when, endings[RESULT_SUCCESS]);
    endings[RESULT_SUCCESS] = when_unless(logic, endings[RESULT_SUCCESS], when);
    endings[result] = when_or(logic, endings[result], when);
    course->all_passed = when_unless(logic, course->all_passed, when);
    course->some_failed =
        when_or(logic, course->some_failed, result == RESULT_FAILURE ? when : WHEN_NEVER);
}

JobCourse course_of(Logic *logic, const ExpandedJob *job, const JobCourse *siblings)
{
    const Ending *needs[WORKFLOW_MAX_NEEDS];
    OpenStatus status = {WHEN_ALWAYS, WHEN_NEVER, needs};
    for (size_t i = 0; i < job->needs.count; i++) {
        const JobCourse *need = &siblings[job->needs.items[i]];
        needs[i] = &need->ending;
        status.success = when_and(logic, status.success, need->all_passed);
        status.failure = when_or(logic, status.failure, need->some_failed);
    }
    When runs = condition_when(&job->condition, logic, &status);
    JobCourse course = {
        .runs = runs,
        .ending = {{[RESULT_SUCCESS] = runs, [RESULT_SKIPPED] = when_not(logic, runs)}},
        .all_passed = when_and(logic, status.success, runs),
        .some_failed = status.failure};
    /* A matrix that comes out empty leaves no record, yet counts as failed. */
    course_end(logic, &course, job->legs.count == 0, RESULT_FAILURE);
    return course;
}

typedef struct {
    Arena *arena;
    const ExpandedJobs *jobs;
    Fate *fates;
    JobCourse *courses;
} FateFinder;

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
        if (when_truth(finder->courses[index].all_passed) == TRUTH_TRUE ||
            (runs == TRUTH_FALSE && when_truth(finder->courses[index].all_passed) != TRUTH_FALSE)) {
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

static const char *deciding_path(const FateFinder *finder, const ExpandedJob *job)
{
    const char *path = job->condition.unknown.count > 0 ? job->condition.unknown.items[0] : NULL;
    EACH (need, job->needs) {
        path = path != NULL ? path : finder->fates[*need].rests_on;
    }
    return path;
}

const Fate *fates_of(Arena *arena, const ExpandedJobs *jobs)
{
    Logic logic = {.arena = arena};
    FateFinder finder = {arena, jobs, NEW_ARRAY(arena, Fate, jobs->count),
                         NEW_ARRAY(arena, JobCourse, jobs->count)};
    for (size_t i = 0; i < jobs->count; i++) {
        size_t index = jobs->items[0].workflow->templates->order.items[i];
        const ExpandedJob *job = &jobs->items[index];
        finder.courses[index] = course_of(&logic, job, finder.courses);
        Truth runs = when_truth(finder.courses[index].runs);
        finder.fates[index] =
            (Fate){runs, runs == TRUTH_TRUE ? NULL : reason_for(&finder, job, runs),
                   runs == TRUTH_UNKNOWN ? deciding_path(&finder, job) : NULL};
    }
    return finder.fates;
}
