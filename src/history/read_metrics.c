/* The CSV exports of GitHub's Actions metrics: a row of averages for each job. */
#include "ciplan/base/csv.h"
#include "ciplan/history/readers.h"

#include <math.h>
#include <string.h>

enum {
    JOB,
    WORKFLOW,
    LABELS,
    RUNS,
    WORKFLOW_RUNS,
    RUN_TIME,
    QUEUE_TIME,
    FAILURES,
    MINUTES,
    COLUMNS
};

static const char *const NAMES[COLUMNS + 1] = {
    "job",          "workflow",       "runner labels", "job runs",     "workflow runs",
    "avg run time", "avg queue time", "failure rate",  "total minutes"};

typedef struct {
    CsvTable table;
    int columns[COLUMNS];
    Diagnostics *diags;
} Metrics;

static bool read_number(const Metrics *metrics, const CsvRow *row, int name, double *number)
{
    int column = metrics->columns[name];
    if (csv_cell(row, column) == NULL) {
        return true;
    }
    return csv_number(&metrics->table, row, column, number, metrics->diags) &&
           (*number >= 0 || diag_error(metrics->diags, csv_place(&metrics->table, row), "bad-cell",
                                       "\"%s\" is negative", NAMES[name]));
}

static bool read_time(const Metrics *metrics, const CsvRow *row, int name, double *seconds)
{
    int column = metrics->columns[name];
    if (csv_cell(row, column) == NULL) {
        return true;
    }
    CsvStyle *style = &metrics->table.styles[column];
    style->unit_seconds = style->unit_seconds > 0 ? style->unit_seconds : 0.001;
    return csv_seconds(&metrics->table, row, column, seconds, metrics->diags);
}

static bool read_row(Builder *builder, Arena *arena, const Metrics *metrics, CsvRow *row)
{
    const char *failures = csv_cell(row, metrics->columns[FAILURES]);
    if (failures != NULL && text_ends_with(failures, "%")) {
        row->cells.items[metrics->columns[FAILURES]] =
            text_trim(arena, arena_strndup(arena, failures, strlen(failures) - 1));
    }
    TypicalJob job = {.path = csv_cell(row, metrics->columns[WORKFLOW]),
                      .name = csv_cell(row, metrics->columns[JOB]),
                      .labels = labels_tidy(arena, csv_cell(row, metrics->columns[LABELS])),
                      .seconds = NAN,
                      .queue_seconds = NAN,
                      .runs = NAN};
    double percent = NAN;
    double minutes = NAN;
    if (!read_number(metrics, row, RUNS, &job.runs) ||
        !read_number(metrics, row, FAILURES, &percent) ||
        !read_number(metrics, row, MINUTES, &minutes) ||
        !read_time(metrics, row, RUN_TIME, &job.seconds) ||
        !read_time(metrics, row, QUEUE_TIME, &job.queue_seconds)) {
        return false;
    }
    job.failure_share = percent > 100 ? 1 : percent / 100;
    job.from_minutes = isnan(job.seconds);
    if (job.from_minutes) {
        /* Each job was rounded up, by half a minute on average. */
        double billed = job.runs > 0 ? minutes / job.runs * MINUTE_SECONDS : minutes * 0;
        job.seconds = billed >= MINUTE_SECONDS ? billed - MINUTE_SECONDS / 2.0 : billed;
    }
    if (job.name == NULL || !(job.seconds <= LONGEST_JOB_SECONDS)) {
        return diag_error(builder->diags, csv_place(&metrics->table, row), "bad-history",
                          "this row needs a job's name and its average run time or total minutes");
    }
    builder_add_typical(builder, job);
    return true;
}

ReadStatus read_metrics(Builder *builder, Arena *arena, const Source *source)
{
    Metrics metrics = {.diags = builder->diags};
    const char *const *own_names = NAMES + RUNS;
    CsvStatus status = csv_read(arena, source, own_names, &metrics.table, builder->diags);
    if (status != CSV_READ) {
        return status == CSV_BROKEN ? READ_FAILED : READ_OTHER_FORMAT;
    }
    int *columns = metrics.columns;
    for (int i = 0; i < COLUMNS; i++) {
        columns[i] = csv_column(&metrics.table, (const char *[]){NAMES[i], NULL});
    }
    if (columns[RUN_TIME] < 0 &&
        (columns[MINUTES] < 0 || columns[RUNS] + columns[WORKFLOW_RUNS] == -2)) {
        return READ_OTHER_FORMAT;
    }
    if (columns[JOB] < 0) {
        diag_error(builder->diags, csv_place(&metrics.table, &metrics.table.header), "bad-history",
                   "these metrics have no \"Job\" column: export the Jobs tab");
        return READ_FAILED;
    }
    EACH (row, metrics.table.rows) {
        if (!read_row(builder, arena, &metrics, row)) {
            return READ_FAILED;
        }
    }
    return READ_DONE;
}
