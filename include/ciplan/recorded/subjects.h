/* What the rows of `report` are about: a job, a leg or a step, through all its versions. */
#ifndef CIPLAN_RECORDED_SUBJECTS_H
#define CIPLAN_RECORDED_SUBJECTS_H

#include "ciplan/explain/facts.h"

typedef struct {
    const char *workflow;
    const char *job;  /* its id; NULL for work that fits no job, which goes by its name */
    const char *name; /* the leg's, as this fact recorded it */
    uint64_t job_key, leg_key;
} LegSubject;

LegSubject subject_of_fact(const Facts *facts, const Fact *fact);
/* The whole job, with no `name` unless that is all it has. */
LegSubject subject_of_job(LegSubject leg);

typedef enum {
    SPENT_ON_WORK,
    SPENT_ON_CHECKOUT,
    SPENT_ON_INSTALL,
    SPENT_ON_CACHE,
    SPENT_ON_ARTIFACTS,
    SPENT_ON_RUNNER, /* what GitHub adds around a job's steps, and the time outside any step */
    SPENT_ON_COUNT
} SpentOn;

typedef struct {
    const char *title;
    SpentOn spent_on;
} StepSubject;

/* Numbers the steps of all jobs from 0; the legs of a job share theirs.
 * `StepSubjects steps = {.arena = arena, .facts = facts};` */
typedef struct {
    Arena *arena;
    const Facts *facts;
    VEC(StepSubject) list;
    Index by_key, by_record;
} StepSubjects;

/* The number of the fact's recorded step `index`. */
int step_subject_number(StepSubjects *steps, const Fact *fact, size_t index);

/* The version of the workflow that an attempt ran. */
typedef struct {
    const char *commit; /* NULL, and `at` 0, where no versions are to be had */
    double at;
} VersionStamp;

VersionStamp version_stamp_of(const Arrival *arrival);

#endif
