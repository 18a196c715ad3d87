/* Readers hand what they find to a builder, in any order and as often as the files repeat it; the
 * builder makes one History of it. Strings and steps are copied. */
#ifndef CIPLAN_HISTORY_BUILDER_H
#define CIPLAN_HISTORY_BUILDER_H

#include "ciplan/base/map.h"
#include "ciplan/history/history.h"
#include "ciplan/history/periods.h"

enum { MOST_ATTEMPTS = UINT8_MAX, LONGEST_JOB_SECONDS = 366 * 86400 };
enum {
    LAST_STEP_NAME = (1U << STEP_NAME_BITS) - 1,
    LAST_STEP_NUMBER = (1U << STEP_NUMBER_BITS) - 1
};

typedef struct {
    Conclusion conclusion;
    bool unfinished;
} Outcome;

/* Adds a status or a conclusion, in any spelling, to `outcome`. False if the word is neither. */
bool outcome_read(const char *word, Outcome *outcome);
const char *conclusion_name(Conclusion conclusion);

typedef struct {
    RunRecord record; /* without its jobs; `attempts` is 0 if not recorded */
    bool unfinished;
    bool is_hearsay;   /* taken from a job's row, so the run's own record knows better */
    bool hides_name;   /* its name is a title, which may quote a commit message */
    double seen_at;    /* of a table's run: a moment of its first row */
    size_t jobs_total; /* as a page of its jobs announced */
} RunFacts;

/* What stands in the store for any runner's name. */
#define SOME_RUNNER "runner"

typedef enum { RUNNER_NOT_RECORDED, RUNNER_NONE, RUNNER_NAMED } RunnerFact;

typedef struct {
    JobRecord record; /* `seconds` is NAN and `attempt` 0 if not recorded; `ran` is worked out */
    int64_t id;       /* 0 if not recorded */
    bool unfinished;
    RunnerFact runner;
    bool has_empty_steps;
    bool is_on_page; /* of a longer list, whose other pages may hold its namesakes */
} JobFacts;

RunFacts run_facts_blank(void);
JobFacts job_facts_blank(void);
/* GitHub gives such a name to one fresh machine after another. */
bool is_hosted_runner(const char *name);
/* NULL says that no runner took the job. */
void job_facts_set_runner(JobFacts *facts, const char *name);

typedef struct {
    RunFacts facts;
    uint32_t file;
    uint32_t job_count;
} RunEntry;

/* What tells a job's repeats from its namesakes; kept beside the records only while loading. */
typedef struct {
    uint32_t run; /* an index into Builder.runs */
    uint32_t id;  /* a hash of id and name, long enough within one run; 0 for no id */
    unsigned listing : 29;
    unsigned is_on_page : 1;
    unsigned unfinished : 1;
    unsigned dropped : 1;
} JobOrigin;

/* So long a time without runs needs no explanation. */
enum { QUIET_DAYS = 3 };

typedef struct {
    int64_t id;
    double created_at;
    bool is_seen; /* by the fetch that is running */
} UnfinishedRun;

typedef VEC(UnfinishedRun) UnfinishedRuns;

typedef struct {
    Arena *arena;   /* the History's */
    Arena *scratch; /* until the builder is closed */
    Diagnostics *diags;
    History history;
    VEC(RunEntry) runs;
    VEC(JobRecord) jobs;
    VEC(JobOrigin) origins;
    Periods listed; /* these three as the stores that were read have them */
    UnfinishedRuns unfinished;
    Strings former_names;
    Buffer labels; /* these four are for readers to fill, a record at a time */
    VEC(StepRecord) steps;
    VEC(CalledWorkflow) callees;
    Strings request_labels;
    Index run_by_id, typical_by_job;
    Map strings, step_numbers, json_fields;
    size_t records_read; /* runs and typical jobs, repeats too */
    uint32_t file;       /* counts the files read */
    uint32_t listing;    /* counts lists of jobs: within one, like jobs without ids are distinct */
} Builder;

Builder builder_open(Arena *arena, Diagnostics *diags);
void builder_close(Builder *builder);

void builder_start_file(Builder *builder);
/* Gives the run's number. Without an id it is a new run each time. */
int builder_add_run(Builder *builder, const RunFacts *facts);
/* The id for a run that has only a number: that number, unless another run has it already. */
int64_t builder_id_for_number(const Builder *builder, const RunFacts *facts);
void builder_add_job(Builder *builder, int run, const JobFacts *facts);
void builder_add_typical(Builder *builder, TypicalJob job);
void builder_set_repository(Builder *builder, const char *name);
/* Up to LAST_STEP_NAME, which is the empty name that all further ones get. */
uint32_t builder_step_name(Builder *builder, const char *name);

/* The finished runs created within `asked`. The History's window is the first to the last creation
 * of all runs, whether asked for or not. Call it once. */
History builder_finish(Builder *builder, Period asked);
/* Instead of that: the same, with the window that monthly figures may be scaled by. */
History builder_finish_window(Builder *builder, Period asked);

/* The second half of builder_add_run, for facts that the builder owns. */
int builder_join_run(Builder *builder, const RunFacts *facts);
/* Drops repeats and a re-run's copies from a run's jobs and orders the rest, in place. Sets the
 * run's jobs and attempts, and whether it is unfinished. */
void jobs_merge(Arena *scratch, RunFacts *run, JobRecord *jobs, JobOrigin *origins, size_t count);

/* Adds what `other`, a record of the same run, knows and `run` does not. The jobs stay. */
void run_fill_gaps(RunRecord *run, const RunRecord *other);
/* Equal for runs that hold the same of what every format of the store keeps, made-up ids aside. */
uint64_t run_fingerprint(const RunRecord *run);
/* The same with the details that format 1 lacks. */
uint64_t run_detailed_fingerprint(const RunRecord *run);
/* 0 without steps, 1 with only their names and seconds, and more for each further fact. */
int job_step_detail(const JobRecord *job);

#endif
