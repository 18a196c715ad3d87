/* The recorded runs, added up at today's list prices. Nothing here is simulated. */
#ifndef CIPLAN_RECORDED_STATEMENT_H
#define CIPLAN_RECORDED_STATEMENT_H

#include "ciplan/recorded/subjects.h"
#include "ciplan/replay/record.h"

typedef struct {
    double executions, failures, cancellations;
    double runner_seconds, billed_minutes, unpriced_minutes, cost_usd;
} Spend;

/* Both are NAN where nothing was timed. */
typedef struct {
    double p50, p90;
} Spread;

/* Of the five names, those that the row does not go by are NULL. */
typedef struct {
    const char *workflow; /* a path, or what the history calls it */
    const char *job;      /* also NULL for work that fits no job */
    const char *name, *labels, *event;
    size_t legs;
    Spend spend;
    Spread job_seconds;   /* on a runner, of the jobs that were not cancelled */
    Spread queue_seconds; /* from a job's creation to its start */
    /* Only by workflow and by event. */
    size_t runs;
    Spread wait_seconds; /* of a run, as in Totals */
} StatementRow;

typedef VEC(StatementRow) StatementRows;

typedef enum {
    BY_WORKFLOW,
    BY_JOB, /* a matrix is one row, named by its id */
    BY_RUNNER,
    BY_EVENT,
    BY_LEG,
    BY_ALL, /* workflow, leg, runner and event at once */
    BREAKDOWN_COUNT
} Breakdown;

/* An attempt is of at most one of the first three kinds. Rounding is a part of every job. */
typedef enum {
    WASTE_FAILED_RUNS,
    WASTE_CANCELLED_RUNS,
    WASTE_RERUNS,
    WASTE_ROUNDING,
    WASTE_COUNT
} WasteKind;

typedef struct {
    Spend spend;
    size_t attempts;
} Waste;

typedef struct {
    const Forecast *observed;
    const Subjects *subjects;
    StatementRows by[BREAKDOWN_COUNT]; /* each adds up to `total`; the heaviest row is first */
    Spend total;
    double built_in_usd; /* the part of it that Dependabot and Pages get for free */
    bool by_minutes;     /* rows are weighed by minutes, since some have no price */
    Waste waste[WASTE_COUNT];
    size_t runs, unfinished_runs;
    size_t untimed_jobs;  /* they ran, but add nothing to the sums */
    Strings other_events; /* of the runs that the options leave out */
    /* A fetch takes the jobs of a sample of runs. `scaled` is `total` as if each of the other runs
     * were an average one of its workflow and event. */
    size_t runs_without_jobs;
    size_t runs_without_peers; /* of those, the ones that `scaled` lacks: no like run has jobs */
    Spend scaled;
} Statement;

const Statement *statement_of(Arena *arena, Replay *replay);

double statement_weight(const Statement *statement, const Spend *spend);
void spend_add(Spend *sum, const Spend *part, double times);
Spend spend_of_minutes(const Price *price, double minutes);
/* All zeros for a job that reached no runner. */
Spend spend_of_fact(const Facts *facts, const Fact *fact);
/* The same for the runs of one workflow and event. */
uint64_t kind_of_run(const Arrival *arrival);
/* For each arrival, how many it stands for where others like it are listed without jobs. */
const double *sample_weights(Arena *arena, const Facts *facts);

#endif
