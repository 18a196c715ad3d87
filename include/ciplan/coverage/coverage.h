/* What one version of the workflows runs on each occasion, on which platform and matrix values, and
 * what a failure holds back. It rests on the files alone; what only a run can tell stays open, as a
 * When. For the main thread. */
#ifndef CIPLAN_COVERAGE_COVERAGE_H
#define CIPLAN_COVERAGE_COVERAGE_H

#include "ciplan/coverage/occasions.h"
#include "ciplan/coverage/shell.h"
#include "ciplan/workflow/axes.h"
#include "ciplan/workflow/fates.h"
#include "ciplan/workflow/leg_steps.h"

/* A run of more jobs than this is not followed through their failures. */
enum { COVERAGE_MAX_JOBS = 1500 };

typedef struct CoveredRun CoveredRun;
typedef struct CoveredJob CoveredJob;

/* What the versions that are compared must share. */
typedef struct {
    Arena *arena;
    Logic logic;
    const CoverageQuery *query;
    Occasions occasions;
    When some_file;  /* a commit changes one of the example files */
    Index by_script; /* into `scripts` */
    VEC(ShellCommands) scripts;
} CoverageFrame;

/* The circumstances in which a leg runs its steps. */
typedef struct {
    const Leg *leg;
    const char *platform; /* "Linux", "macOS", "Linux on arm"...; NULL if its labels do not tell */
    Axes values;          /* of its matrices, without those that pick its runner or its shard */
    const char *text;     /* all that its steps and containers are given, to look for a value in */
    uint64_t key;         /* equal for legs that differ in nothing that could matter */
    bool is_open;         /* it stands for legs that only a run can list */
    bool is_required;
} CoveredLeg;

typedef enum {
    WORK_CHECKS,   /* it may be a check, for all that can be told */
    WORK_TELLS,    /* it hands something over, or sends a message */
    WORK_STANDS_IN /* a script that starts no program, in a job that does nothing else */
} WorkKind;

typedef enum { CODE_NONE, CODE_OTHER, CODE_OF_EVENT } CodeSource;

/* Which part of a body of tests a command runs. `total` is 0 if it runs no part. */
typedef struct {
    int index, total;
    bool is_stated; /* the command is given the total */
} Share;

/* One command of a script, or one action, as one leg runs it. Those that only fetch, cache or move
 * files about are left out. */
typedef struct {
    CoveredJob *job;
    const CoveredLeg *leg;
    const LegStep *step; /* NULL for a call that is out of reach */
    WorkKind kind;
    Strings words; /* an action's inputs read --name=value */
    const char *folder;
    Assignments env;
    uint64_t key;         /* of its words and folder, whatever its share */
    uint64_t setting_key; /* of its leg and its env */
    Share share;
    CodeSource code;
    When runs;
    When counts;          /* it runs, and its failure fails its job and the run */
    const char *muted_by; /* why it may not count */
    bool runs_after_failure;
} CoveredWork;

/* An upload or a download. */
typedef struct {
    CoveredJob *job;
    const LegStep *step;
    const char *name; /* may hold UNKNOWN_PART, which also stands for a pattern's * */
    bool is_pattern;
    When runs;
} Transfer;

typedef VEC(Transfer) Transfers;

/* What becomes of a run in which one job ends badly. */
typedef struct {
    When *runs, *fails; /* by job */
    When holds_merge;   /* some other required check is not passed */
} Aftermath;

struct CoveredJob {
    CoveredRun *run;
    const ExpandedJob *expanded;
    size_t index, first_sibling; /* into its run's jobs, where those of one call stand together */
    const CoveredJob *caller;    /* NULL in the top file */
    const Leg *calling_leg;
    VEC(size_t) callees; /* the first job of each leg's call */
    When runs;           /* where nothing fails */
    bool is_required;    /* one of its checks is */
    bool is_unproven;    /* a roll-up with a step that could not be read */
    VEC(CoveredWork *) work;
    VEC(CoveredLeg *) legs;
    const Aftermath *aftermaths[RESULT_COUNT];
    const bool *ancestors;
    const uint64_t *steps_if_all_pass;
};

struct CoveredRun {
    CoverageFrame *frame;
    const Workflow *workflow;
    const Happening *happening;
    const Value *contexts;
    const CoveredRun *upstream; /* the run that workflow_run waits for, or NULL */
    When starts;                /* and no later run of the commit cancels it */
    When decides;               /* its checks are the ones that a merge looks at */
    VEC(CoveredJob *) jobs;
    JobCourse *courses; /* by job, where nothing fails */
    Transfers uploads, downloads;
    const CoveredRun *if_upstream_fails;
};

typedef struct {
    const Occasion *occasion;
    VEC(CoveredRun *) runs;
    VEC(CoveredWork *) work;
} Coverage;

/* `workflows` are all that will be covered, of any version. */
CoverageFrame *coverage_frame(Arena *arena, const Workflows *workflows, const Project *project,
                              const CoverageQuery *query);
/* One for each of the frame's occasions. `workflows` are some of `project`. */
Coverage *coverage_of(CoverageFrame *frame, const Project *project, const Workflows *workflows);
/* As it is written: its name, else its action or the start of its script. */
const char *step_title(Arena *arena, const Step *step);

/* `result` is a failure or a cancellation. */
const Aftermath *job_aftermath(CoveredJob *job, Result result);
/* When a failure of `job` keeps `other`, which may be of another run, from running. */
When job_holds_job(CoveredJob *job, const CoveredJob *other);
/* When a failure of this leg of the job holds back a merge, were its run to decide. */
When leg_holds_merge(CoveredJob *job, const CoveredLeg *leg);
bool job_waits_for(CoveredJob *job, const CoveredJob *other);
/* Whether a rule that requires `name` is met by this leg of the job. */
bool leg_reports(const ExpandedJob *job, const Leg *leg, const char *name);

static inline bool job_is_call(const CoveredJob *job)
{
    return job->callees.count > 0;
}

/* "Doc tests" (`make doctest`), or the command alone. */
const char *work_title(Arena *arena, const CoveredWork *work);

#endif
