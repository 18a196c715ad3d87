/* What the files that work out one coverage share. Private to src/coverage. */
#ifndef CIPLAN_COVERAGE_INTERNAL_H
#define CIPLAN_COVERAGE_INTERNAL_H

#include "ciplan/coverage/coverage.h"

/* Lists the run's jobs, and follows them where nothing fails. False if it cannot be expanded. */
bool run_lay_out(CoveredRun *run);
/* The same run, laid out as if the one that it waits for had failed. */
const CoveredRun *run_after_failure(const CoveredRun *run);
/* Adds the work, the legs and the transfers of a job that runs. */
void job_list_work(CoveredJob *job);
/* When a roll-up's own steps fail, given how the jobs beside it fare. */
When roll_up_fails(CoveredJob *job, const JobCourse *siblings);

/* One leg's steps, while they are gone through in order. */
typedef struct {
    Arena *arena;
    Logic *logic;
    const CoveredJob *job;
    LegSteps steps;
    Value *outcomes; /* the `steps` context */
} StepWalk;

/* `results` has a Result for each of the job's needs. */
StepWalk walk_begin(Arena *arena, const CoveredJob *job, const Leg *leg, const uint8_t *results);
/* How its needs end at the likeliest. */
uint8_t *likely_results(Arena *arena, const ExpandedJob *job, const JobCourse *siblings);
/* With UNKNOWN_PART for what only a run can tell. `text` may be NULL. */
const char *walk_text(const StepWalk *walk, const LegStep *step, const char *text);
When walk_runs(const StepWalk *walk, const LegStep *step, bool after_failure);
/* When its `continue-on-error`, or that of a step around it, holds. */
When walk_tolerates(const StepWalk *walk, const LegStep *step);
Script walk_script(const StepWalk *walk, const LegStep *step);
/* Its own, else the job's or the file's default: "shell" or "working-directory". */
const char *walk_default(const StepWalk *walk, const LegStep *step, const char *own,
                         const char *key);
/* Tells the later steps how it ended; NULL for an outcome that is not known. */
void walk_past(StepWalk *walk, const LegStep *step, const char *outcome);

/* A leg while its steps are read. */
typedef struct {
    CoveredLeg *leg;
    Buffer text;
    bool is_sharded;
    const Job *sharded_job; /* the one with `axis`: its own or a caller; may be NULL */
    ShardAxis axis;
    int position;
} LegReading;

/* `whole` gives the contexts that the job's own keys see. */
LegReading leg_read(const CoveredJob *job, const Leg *leg, const StepWalk *walk,
                    const LegStep *whole);
void leg_read_step(LegReading *reading, const StepWalk *walk, const LegStep *step,
                   const Script *script);
Share leg_share(const LegReading *reading, const CoveredWork *work);

/* False for one that only prepares: it fetches, installs or moves files about. */
bool command_is_work(const Strings *words, bool is_action, WorkKind *kind);
/* A clause on why `now` may do less than `old`; NULL if their words and env show no reason. */
const char *work_difference(Arena *arena, const CoveredWork *old, const CoveredWork *now);
/* For how grave a loss is, never for whether it is one. */
bool work_is_named_a_check(const CoveredWork *work);
/* What its words or env say; total 0 if they name no share. */
Share share_stated(const Strings *words, const Assignments *env, bool is_sharded);
/* Each run of digits, with the dots in it, as one #. */
const char *without_numbers(Arena *arena, const char *text);
/* The job's axis that surely counts shards; versions may count 1, 2, 3 too. */
bool job_shard_axis(const CoverageFrame *frame, const ExpandedJob *job, ShardAxis *axis);

#endif
