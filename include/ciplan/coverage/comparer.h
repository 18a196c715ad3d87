/* What the files that compare two coverages share. Private to src/coverage. */
#ifndef CIPLAN_COVERAGE_COMPARER_H
#define CIPLAN_COVERAGE_COMPARER_H

#include "ciplan/coverage/losses.h"

/* One thing lost on one occasion. Alike ones become one Loss, which reads
 *
 *     SUBJECTS (job JOBS) VERB DETAILS LINK OCCASIONS TAIL.
 *
 * In `verb`, "{s}" agrees with the subjects. All but `verb` may be missing. */
typedef struct {
    LossLevel level;
    const char *code;
    const char *subject, *job, *verb, *detail, *link, *tail;
    int occasion; /* NONE if it holds for all */
    Blame blame;
} Note;

typedef VEC(Note) Notes;

/* The same command under the same circumstances, in whichever jobs. */
typedef struct WorkGroup {
    VEC(CoveredWork *) members;
    When runs, counts;
    struct WorkGroup *heir; /* of a group before the edit: what does its work now, or NULL */
    bool is_rewritten;      /* its heir may do less */
    bool is_claimed;        /* of a group after the edit: it is some group's heir */
} WorkGroup;

typedef VEC(WorkGroup *) WorkGroups;
typedef VEC(CoveredJob *) CoveredJobs;

/* One version, on the present occasion. */
typedef struct {
    const Project *project;
    const Coverage *coverage;
    WorkGroups groups;
    Map jobs;            /* CoveredJobs, by workflow and path */
    Index keys;          /* of its work on any occasion */
    Map on_pull_request; /* the jobs that a pull request runs */
} ComparedSide;

typedef struct {
    Arena *arena;
    Logic *logic;
    CoverageFrame *frame;
    const Lineage *lineage;
    int occasion;
    ComparedSide before, after;
    Index has_gap;   /* the jobs after the edit whose failure a roll-up is noted to miss */
    Strings missing; /* the first words of commands that found no heir */
    Notes notes;
} Comparer;

/* Sets the present occasion. A NULL link is " on ". */
void note(Comparer *comparer, Note note);
Blame blame_job(const CoveredJob *job, const char *keys);
/* Whether it can happen at all. */
bool is_possible(const Comparer *comparer, When when);
/* " when ...", or "" if `when` is all of `within`. */
const char *say_when(const Comparer *comparer, When when, When within);
const char *key_of_job(Arena *arena, const CoveredJob *job);
const char *quoted_job(Arena *arena, const CoveredJob *job);
/* The same job on the other side, on this occasion; NULL if none is there, skipped or not. */
CoveredJob *job_after(const Comparer *comparer, const CoveredJob *before);
CoveredJob *job_before(const Comparer *comparer, const CoveredJob *after);
bool job_has_checks(const CoveredJob *job);

/* Groups each side's work, and finds the heirs. */
void match_work(Comparer *comparer);
/* Whether the leg has the other's platform, and which of its values it lacks. */
bool leg_keeps_platform(const CoveredLeg *now, const CoveredLeg *old);
Strings leg_lost_values(Arena *arena, const CoveredLeg *now, const CoveredLeg *old);
/* The job's step after the edit that is this one, as lineage has it; NULL if there is none. */
const Step *step_after(const Lineage *lineage, const CoveredWork *old);

void note_lost_work(Comparer *comparer);
void note_untested_queue(Comparer *comparer, const Coverage *pull_request);
void note_roll_up_gaps(Comparer *comparer);
void note_lost_holds(Comparer *comparer);
void note_shard_gaps(Comparer *comparer);
void note_faults(Comparer *comparer);
/* Those that the text of two versions of a workflow shows, whatever the occasion. */
void note_deadlocks(Comparer *comparer, const Workflow *before, const Workflow *after);
void note_rarer_schedule(Comparer *comparer, const Workflow *before, const Workflow *after);

void notes_to_losses(const Comparer *comparer, CoverageChange *change);

#endif
