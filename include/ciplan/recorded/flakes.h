/* Jobs that failed and then passed on the same commit and event. */
#ifndef CIPLAN_RECORDED_FLAKES_H
#define CIPLAN_RECORDED_FLAKES_H

#include "ciplan/recorded/statement.h"
#include "ciplan/recorded/subjects.h"

typedef struct {
    LegSubject of;
    size_t legs;      /* that flaked */
    const char *step; /* that failed in most of its flakes; NULL if not recorded */
    double flakes;    /* one a leg and commit, however many tries it took */
    double tries;     /* the first attempts in which those legs ran to their end */
    Spend reruns;     /* its own, up to the one that passed */
    Spend alongside;  /* its share of the jobs that had run already, and ran again with it */
    /* From the end of the attempt that failed to the end of the one that passed, so with the time
     * that nobody noticed. NAN if no re-run has times. */
    double wait_seconds, wait_p50_seconds;
} FlakyJob;

typedef VEC(FlakyJob) FlakyJobs;

typedef struct {
    FlakyJobs by_leg, by_job; /* the most flakes first */
    FlakyJob total;           /* of all; a wait that several flakes share counts once */
} Flakes;

const Flakes *flakes_of(Arena *arena, const Replay *replay, const Subjects *subjects);

/* It ran, and failed or timed out by its own fault: not as a roll-up of others' failures. */
bool fact_is_at_fault(const Fact *fact);

#endif
