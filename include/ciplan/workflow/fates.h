/* The one answer to "will this job run?". */
#ifndef CIPLAN_WORKFLOW_FATES_H
#define CIPLAN_WORKFLOW_FATES_H

#include "ciplan/workflow/expand.h"

/* How a job fares, were its caller to run. */
typedef struct {
    When runs;
    Ending ending;
    When all_passed, some_failed; /* of it and its ancestors */
} JobCourse;

/* It passes where it runs, unless it has no legs. `siblings` has one for each job of its file, and
 * those of its needs are set. */
JobCourse course_of(Logic *logic, const ExpandedJob *job, const JobCourse *siblings);
/* Where it would have passed and `when` holds, it ends with `result`. */
void course_end(Logic *logic, JobCourse *course, When when, Result result);

/* The same in short, for a run where nothing fails and nothing is cancelled. */
typedef struct {
    Truth runs;
    const char *reason;   /* for false and unknown: a clause for the user */
    const char *rests_on; /* for unknown: a context path that decides, or NULL */
} Fate;

/* One for each of `jobs`, were their caller to run. */
const Fate *fates_of(Arena *arena, const ExpandedJobs *jobs);

#endif
