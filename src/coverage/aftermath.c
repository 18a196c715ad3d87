/* Follows a run's jobs, through their calls: once where nothing fails, and again for each job whose
 * failure is asked about. */
#include "ciplan/coverage/internal.h"

#include "ciplan/workflow/compiled.h"

#include <assert.h>
#include <string.h>

bool leg_reports(const ExpandedJob *job, const Leg *leg, const char *name)
{
    size_t length = strlen(leg->name);
    bool is_called = job->job->uses != NULL && strncmp(name, leg->name, length) == 0 &&
                     text_starts_with(name + length, " / ");
    return leg->callee_jobs.count == 0 &&
           (is_called || text_matches(leg->name, name, UNKNOWN_PART));
}

static bool is_required(const CoverageQuery *query, const ExpandedJob *job)
{
    EACH (name, query->required_checks) {
        EACH (leg, job->legs) {
            if (leg_reports(job, leg, *name)) {
                return true;
            }
        }
    }
    return false;
}

static size_t add_jobs(CoveredRun *run, const ExpandedJobs *jobs, const CoveredJob *caller,
                       const Leg *calling_leg)
{
    Arena *arena = run->frame->arena;
    size_t first = run->jobs.count;
    CoveredJob *added = NEW_ARRAY(arena, CoveredJob, jobs->count);
    for (size_t i = 0; i < jobs->count; i++) {
        added[i] = (CoveredJob){run,
                                &jobs->items[i],
                                first + i,
                                first,
                                caller,
                                calling_leg,
                                .is_required = is_required(run->frame->query, &jobs->items[i])};
        PUSH(arena, run->jobs, &added[i]);
    }
    for (size_t i = 0; i < jobs->count; i++) {
        EACH (leg, jobs->items[i].legs) {
            if (leg->callee_jobs.count > 0) {
                size_t callee = add_jobs(run, &leg->callee_jobs, &added[i], leg);
                PUSH(arena, added[i].callees, callee);
            }
        }
    }
    return first;
}

typedef struct {
    const CoveredRun *run;
    Logic *logic;
    const CoveredJob *victim; /* NULL if nothing fails */
    Result result;
    JobCourse *courses;
} Play;

static void play_jobs(Play *play, size_t first);

static size_t sibling_count(const CoveredRun *run, size_t first)
{
    return run->jobs.items[first]->expanded->workflow->jobs.count;
}

static bool holds_victim(const Play *play, const CoveredJob *job)
{
    const CoveredJob *inner = play->victim;
    while (inner != NULL && inner != job) {
        inner = inner->caller;
    }
    return inner != NULL;
}

static void play_call(Play *play, const CoveredJob *job, JobCourse *course)
{
    When ends[RESULT_COUNT] = {WHEN_NEVER};
    EACH (first, job->callees) {
        if (play->victim == NULL || holds_victim(play, job)) {
            play_jobs(play, *first);
        }
        for (size_t i = *first; i < *first + sibling_count(play->run, *first); i++) {
            for (Result result = RESULT_FAILURE; result <= RESULT_CANCELLED; result++) {
                ends[result] =
                    when_or(play->logic, ends[result], play->courses[i].ending.by_result[result]);
            }
        }
    }
    course_end(play->logic, course, ends[RESULT_FAILURE], RESULT_FAILURE);
    course_end(play->logic, course, ends[RESULT_CANCELLED], RESULT_CANCELLED);
}

static bool is_affected(const Play *play, const CoveredJob *job)
{
    bool affected = play->victim == NULL || holds_victim(play, job);
    EACH (need, job->expanded->needs) {
        size_t index = job->first_sibling + *need;
        affected = affected || memcmp(&play->courses[index], &play->run->courses[index],
                                      sizeof(JobCourse)) != 0;
    }
    return affected;
}

static void play_jobs(Play *play, size_t first)
{
    const JobCourse *siblings = &play->courses[first];
    EACH (position, play->run->jobs.items[first]->expanded->workflow->templates->order) {
        CoveredJob *job = play->run->jobs.items[first + *position];
        if (!is_affected(play, job)) {
            continue;
        }
        JobCourse course = course_of(play->logic, job->expanded, siblings);
        /* It is asked about only where it runs. */
        if (holds_victim(play, job)) {
            course = (JobCourse){
                WHEN_ALWAYS, {{[RESULT_SUCCESS] = WHEN_ALWAYS}}, WHEN_ALWAYS, course.some_failed};
        }
        if (job == play->victim) {
            course_end(play->logic, &course, WHEN_ALWAYS, play->result);
        } else if (job_is_call(job)) {
            play_call(play, job, &course);
        } else if (course.runs != WHEN_NEVER && job->expanded->needs.count > 0 &&
                   job_traits(job->expanded->job)->is_roll_up) {
            course_end(play->logic, &course, roll_up_fails(job, siblings), RESULT_FAILURE);
        }
        play->courses[job->index] = course;
    }
}

bool run_lay_out(CoveredRun *run)
{
    Arena *arena = run->frame->arena;
    Logic *logic = &run->frame->logic;
    Expansion expansion;
    if (!workflow_expand(arena, run->workflow, run->contexts, &expansion, NULL) ||
        expansion.jobs.count == 0) {
        return false;
    }
    add_jobs(run, &expansion.jobs, NULL, NULL);
    run->courses = NEW_ARRAY(arena, JobCourse, run->jobs.count);
    play_jobs(&(Play){run, logic, .courses = run->courses}, 0);
    EACH (entry, run->jobs) {
        CoveredJob *job = *entry;
        job->runs = when_and(logic, job->caller != NULL ? job->caller->runs : run->starts,
                             run->courses[job->index].runs);
    }
    return true;
}

/* A skipped job reports one check under its plain name, and a skipped call none of its jobs'. */
static When blocks_merge(const CoveredJob *job, const Aftermath *aftermath, Logic *logic)
{
    When is_called = job->caller != NULL ? aftermath->runs[job->caller->index] : WHEN_ALWAYS;
    bool has_plain_name =
        job->expanded->legs.count == 1 && job->expanded->job->uses == NULL &&
        text_equal(job->expanded->legs.items[0].name, job->expanded->skipped_name);
    When is_reported = has_plain_name ? is_called : aftermath->runs[job->index];
    return when_or(logic, aftermath->fails[job->index], when_unless(logic, job->runs, is_reported));
}

const Aftermath *job_aftermath(CoveredJob *job, Result result)
{
    if (job->aftermaths[result] != NULL) {
        return job->aftermaths[result];
    }
    const CoveredRun *run = job->run;
    Arena *arena = run->frame->arena;
    Logic *logic = &run->frame->logic;
    JobCourse courses[COVERAGE_MAX_JOBS];
    assert(run->jobs.count <= COVERAGE_MAX_JOBS);
    memcpy(courses, run->courses, run->jobs.count * sizeof(JobCourse));
    play_jobs(&(Play){run, logic, job, result, courses}, 0);
    Aftermath *aftermath = NEW(arena, Aftermath);
    aftermath->runs = NEW_ARRAY(arena, When, run->jobs.count);
    aftermath->fails = NEW_ARRAY(arena, When, run->jobs.count);
    for (size_t i = 0; i < run->jobs.count; i++) {
        const CoveredJob *other = run->jobs.items[i];
        const When *ends = courses[i].ending.by_result;
        When is_called =
            other->caller != NULL ? aftermath->runs[other->caller->index] : WHEN_ALWAYS;
        aftermath->runs[i] = when_and(logic, is_called, courses[i].runs);
        aftermath->fails[i] = when_and(
            logic, is_called, when_or(logic, ends[RESULT_FAILURE], ends[RESULT_CANCELLED]));
        if (other != job && other->is_required) {
            aftermath->holds_merge =
                when_or(logic, aftermath->holds_merge, blocks_merge(other, aftermath, logic));
        }
    }
    return job->aftermaths[result] = aftermath;
}

When job_holds_job(CoveredJob *job, const CoveredJob *other)
{
    Logic *logic = &job->run->frame->logic;
    CoveredRun *run = other->run;
    if (run->upstream == job->run) {
        run->if_upstream_fails =
            run->if_upstream_fails != NULL ? run->if_upstream_fails : run_after_failure(run);
        return when_unless(logic, other->runs,
                           run->if_upstream_fails->jobs.items[other->index]->runs);
    }
    if (run != job->run || run->jobs.count > COVERAGE_MAX_JOBS) {
        return WHEN_NEVER;
    }
    return when_unless(logic, other->runs, job_aftermath(job, RESULT_FAILURE)->runs[other->index]);
}

When leg_holds_merge(CoveredJob *job, const CoveredLeg *leg)
{
    const CoveredRun *run = job->run;
    return run->frame->query->required_checks.count == 0 || leg->is_required ||
                   run->jobs.count > COVERAGE_MAX_JOBS
               ? WHEN_ALWAYS
               : job_aftermath(job, RESULT_FAILURE)->holds_merge;
}

static void mark_needs(const CoveredJob *job, bool *marks);

static void mark_with_callees(const CoveredJob *job, bool *marks)
{
    if (marks[job->index]) {
        return;
    }
    marks[job->index] = true;
    mark_needs(job, marks);
    EACH (first, job->callees) {
        for (size_t i = *first; i < *first + sibling_count(job->run, *first); i++) {
            mark_with_callees(job->run->jobs.items[i], marks);
        }
    }
}

static void mark_needs(const CoveredJob *job, bool *marks)
{
    EACH (need, job->expanded->needs) {
        mark_with_callees(job->run->jobs.items[job->first_sibling + *need], marks);
    }
}

bool job_waits_for(CoveredJob *job, const CoveredJob *other)
{
    if (job->ancestors == NULL) {
        bool *marks = NEW_ARRAY(job->run->frame->arena, bool, job->run->jobs.count);
        for (const CoveredJob *own = job; own != NULL; own = own->caller) {
            mark_needs(own, marks);
        }
        job->ancestors = marks;
    }
    return job->run == other->run ? job->ancestors[other->index] : job->run->upstream == other->run;
}
