/* What the rows of `report` are about: a job, a leg or a step, through all its versions and under
 * its latest name. */
#ifndef CIPLAN_RECORDED_SUBJECTS_H
#define CIPLAN_RECORDED_SUBJECTS_H

#include "ciplan/explain/facts.h"

/* The version of the workflow that an attempt ran, as the default branch got it. One that only a
 * branch had goes by the default branch's at the time. */
typedef struct {
    const char *commit; /* NULL, and `at` 0, where no versions are to be had */
    double at;
} VersionStamp;

typedef enum {
    SPENT_ON_WORK,
    SPENT_ON_CHECKOUT,
    SPENT_ON_INSTALL,
    SPENT_ON_CACHE,
    SPENT_ON_ARTIFACTS,
    SPENT_ON_RUNNER, /* what GitHub adds around a job's steps, and the time outside any step */
    SPENT_ON_COUNT
} SpentOn;

/* The legs of a job share their steps. */
typedef struct {
    const char *title;
    SpentOn spent_on;
} StepSubject;

typedef struct {
    const Facts *facts;
    VersionStamp *stamps;   /* by arrival */
    const char **leg_names; /* by a leg's stable id */
    VEC(StepSubject) steps;
    VEC(const int *) step_lists;
    Index lists_by_record;
} Subjects;

const Subjects *subjects_of(Arena *arena, const Facts *facts);

typedef struct {
    const char *workflow;
    const char *job;  /* its id; NULL for work that fits no job, which goes by its name */
    const char *name; /* the leg's */
    uint64_t job_key, leg_key;
} LegSubject;

LegSubject subject_of_fact(const Subjects *subjects, const Fact *fact);
/* The whole job, with no `name` unless that is all it has. */
LegSubject subject_of_job(LegSubject leg);
VersionStamp version_stamp_of(const Subjects *subjects, const Arrival *arrival);
/* Of two names for one thing, that of the attempt with the higher rank is the later. */
double version_rank(const Subjects *subjects, const Arrival *arrival);

/* step_subjects.c */
void subjects_number_steps(Arena *arena, Subjects *subjects);
/* For each of the fact's recorded steps, its place in `steps`. */
const int *step_subjects_of(const Subjects *subjects, const Arrival *arrival, const Fact *fact);

#endif
