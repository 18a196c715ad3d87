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
    int leg_id;
} Execution;

/* A job as it is written, over all its legs and callers. One that calls a workflow has the rows and
 * executions of the jobs in that. */
typedef struct {
    const Job *job;
    const Workflow *file;
    const Workflow *top; /* the first workflow whose runs hold it */
    VEC(const JobRow *) rows;
    VEC(Execution) executions; /* an attempt's lie together */
    double spend, critical_seconds;
    double workflow_spend; /* of `top` */
    size_t passes, failures;
    size_t current_passes; /* of the job as it is written now */
    double longest_pass_seconds, mean_pass_seconds;
    Strings *obstacles; /* sentences: why a lever that suits it has no edit */
} JobUse;

typedef VEC(const JobUse *) JobUses;
typedef VEC(const RunRecord *) Runs;

/* A workflow with runs of its own; without any history, one that can start. */
typedef struct {
    const Workflow *workflow;
    Runs runs; /* oldest first */
    double spend, critical_seconds;
} WorkflowUse;

typedef struct {
    Arena *arena;
    const OptimizeRequest *request;
    const Facts *facts;
    const Forecast *baseline;
    Next next;
    const char *default_branch;
    EditScope scope;
    Checks checks; /* of a pull request */
    bool has_history;
    double spend, critical_seconds, linux_usd_per_minute;
    VEC(WorkflowUse) workflows; /* those reported on */
    VEC(JobUse *) jobs;         /* theirs, in the files of this repository */
    Map jobs_by_name;
} Survey;

const Survey *survey_take(Arena *arena, const OptimizeRequest *request, Replay *replay,
                          const Forecast *baseline);
/* NULL if no run that is reported on holds the job. */
const JobUse *survey_job(const Survey *survey, const Workflow *file, const char *id);
Checks survey_checks(Arena *arena, const Survey *survey, const Project *project, const char *event);
/* Whether a required check is the job's own, or that of a job that it calls. */
bool survey_is_required(const Survey *survey, const Workflow *file, const Job *job);
/* Without them, any check may be one that a branch rule names. */
bool survey_knows_required(const Survey *survey);
/* The mean time of each of the job's own steps in a pass; NULL if the records show no steps. */
const double *survey_step_seconds(const Survey *survey, const JobUse *use);
/* The one runner that all of a job's executions were on, or NULL. */
const Runner *survey_only_runner(const JobUse *use);
/* A file of the repository, by its path from the root; NULL if there is none. */
const Source *survey_file(const Survey *survey, const char *path);
bool survey_has_file(const Survey *survey, const char *path);
bool survey_shard_axis(const Survey *survey, const Job *job, ShardAxis *axis);

/* A push or pull request of `branch`, which may be NULL. Its target and its author stay unknown. */
Event survey_event(const Survey *survey, const char *name, const char *branch);
const Value *survey_contexts(const Survey *survey, const Workflow *workflow, const Event *event);

/* Spend is what savings are ranked by: dollars, where a minute without a price counts as one on the
 * standard Linux runner. It is never shown. */
double survey_spend(const Survey *survey, double cost_usd, double unpriced_minutes);
/* Whether the job is enough of its own workflow's spend or wait to try edits on. Savings that are
 * small for the repository still add up. */
bool survey_is_notable(const JobUse *use);
void survey_progress(const Survey *survey, double share, const char *text);

#endif
