/* What the levers go by: the history and its replay, sorted by the workflow and the job that an
 * edit would touch. */
#ifndef CIPLAN_OPTIMIZE_SURVEY_H
#define CIPLAN_OPTIMIZE_SURVEY_H

#include "ciplan/edit/edits.h"
#include "ciplan/optimize/optimize.h"
#include "ciplan/replay/record.h"
#include "ciplan/review/checks.h"

/* A job's time on a runner. */
typedef struct {
    const RunRecord *run;
    const JobRecord *record;
    const Runner *runner;
} Execution;

/* A job as it is written, over all its legs and callers. One that calls a workflow has the rows and
 * executions of the jobs in that. */
typedef struct {
    const Job *job;
    const Workflow *file;
    const Workflow *top; /* the first workflow whose runs hold it */
    VEC(const JobRow *) rows;
    VEC(Execution) executions; /* an attempt's lie together */
    double spend;
    size_t passes, failures;
    double longest_pass_seconds, mean_pass_seconds;
} JobUse;

typedef VEC(const RunRecord *) Runs;

/* A workflow with runs of its own. */
typedef struct {
    const Workflow *workflow;
    Runs runs; /* oldest first */
    double spend;
} WorkflowUse;

typedef struct {
    Arena *arena;
    const OptimizeRequest *request;
    const Facts *facts;
    const Forecast *baseline;
    const char *default_branch;
    EditScope scope;
    Checks checks; /* of a pull request */
    double spend, linux_usd_per_minute;
    VEC(WorkflowUse) workflows; /* those reported on */
    VEC(JobUse *) jobs;         /* theirs, in the files of this repository */
    Map jobs_by_name;
} Survey;

const Survey *survey_take(Arena *arena, const OptimizeRequest *request, const Replay *replay,
                          const Forecast *baseline);
/* NULL if no run that is reported on holds the job. */
const JobUse *survey_job(const Survey *survey, const Workflow *file, const char *id);
Checks survey_checks(Arena *arena, const Survey *survey, const Project *project, const char *event);
/* Whether a required check is the job's own, or that of a job that it calls. */
bool survey_is_required(const Survey *survey, const Workflow *file, const Job *job);
bool survey_shard_axis(const Survey *survey, const Job *job, ShardAxis *axis);
/* Whether some runs had another number of its shards, so that their times are not today's. */
bool survey_was_resharded(const Survey *survey, const JobUse *use);
/* A push or pull request of the repository's own `branch`. */
Event survey_event(const Survey *survey, const char *name, const char *branch);
const Value *survey_contexts(const Survey *survey, const Workflow *workflow, const Event *event);

/* Spend is what savings are ranked by: dollars, where a minute without a price counts as one on the
 * standard Linux runner. It is never shown. */
double survey_spend(const Survey *survey, double cost_usd, double unpriced_minutes);
/* Whether so much spend is worth a line of the result. */
bool survey_is_notable(const Survey *survey, double spend);

void bill_add(Bill *bill, const Price *price, double seconds);
Bill bill_scaled(Bill bill, double factor);
/* What the job's recorded executions must be multiplied by to stand for all its replayed ones. */
double survey_scale(const JobUse *use);
/* The mean bill of those of `runs` that were recorded with their jobs, times the number of all. */
Bill survey_bill_of_runs(const Survey *survey, const Runs *runs);

#endif
