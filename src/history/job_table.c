/* Finds the columns of a table of jobs by their headers. */
#include "ciplan/history/job_table.h"

#include "ciplan/base/hash.h"

/* Of several that a table has, the first counts. */
static const char *const NAMES[COLUMNS][28] = {
    [NAME] = {"job name", "job", "name"},
    [DURATION] = {"seconds",
                  "duration",
                  "run time",
                  "job duration",
                  "elapsed",
                  "elapsed time",
                  "execution time",
                  "minutes",
                  "secs",
                  "mins",
                  "ms",
                  "milliseconds",
                  "hours",
                  "time",
                  "sec",
                  "run duration",
                  "total duration",
                  "total time",
                  "total seconds",
                  "runner seconds",
                  "wall time",
                  "avg duration",
                  "average duration",
                  "mean duration",
                  "median duration"},
    [CREATED] = {"created at", "created", "queued at"},
    [STARTED] = {"started at", "started", "start", "start time"},
    [COMPLETED] = {"completed at", "completed", "finished at", "finished", "ended at", "end",
                   "end time"},
    [CONCLUSION] = {"conclusion", "result", "outcome"},
    [STATUS] = {"status"},
    [LABELS] = {"labels", "runner labels", "runs on", "label"},
    [RUNNER_NAME] = {"runner name"},
    [RUNNER] = {"runner"},
    [REPOSITORY] = {"repository", "repo"},
    [JOB_ID] = {"job id", "id"},
    [RUN_ID] = {"run id", "workflow run id", "run", "run number"},
    [RUN_DATE] = {"run created at", "run date", "date", "timestamp"},
    [ATTEMPT] = {"run attempt", "attempt"},
    [WORKFLOW] = {"workflow name", "workflow"},
    [PATH] = {"workflow path", "path"},
    [EVENT] = {"event"},
    [BRANCH] = {"head branch", "branch"},
    [SHA] = {"head sha", "sha", "commit"},
};

static bool has_times(const int *columns)
{
    return columns[DURATION] >= 0 || (columns[STARTED] >= 0 && columns[COMPLETED] >= 0);
}

static size_t count_distinct(Arena *arena, const CsvTable *table, int column)
{
    Index seen = {0};
    EACH (row, table->rows) {
        index_put(arena, &seen, hash_text(0, csv_cell(row, column)), 0);
    }
    return seen.count;
}

/* Beside "job", a "name" is the workflow's if it says less, and the leg's if it says more. */
static void choose_name_column(Arena *arena, const CsvTable *table, int *columns)
{
    int name = csv_column(table, (const char *[]){"name", NULL});
    int job = csv_column(table, (const char *[]){"job", NULL});
    if (name >= 0 && job >= 0 && job == columns[NAME] &&
        count_distinct(arena, table, name) > count_distinct(arena, table, job)) {
        columns[NAME] = name;
    }
}

/* Whether "minutes" and "seconds" are the two parts of one time, not the same time twice. */
static bool splits_duration(const CsvTable *table, const int *columns)
{
    int minutes = csv_column(table, (const char *[]){"minutes", "mins", "min", NULL});
    int seconds = columns[DURATION];
    bool is_over = false;
    if (minutes < 0 || seconds < 0 || table->styles[seconds].unit_seconds != 1) {
        return false;
    }
    EACH (row, table->rows) {
        double whole = 0;
        double rest = 0;
        if (!csv_number(table, row, minutes, &whole, NULL) ||
            !csv_number(table, row, seconds, &rest, NULL) || rest >= MINUTE_SECONDS) {
            return false;
        }
        is_over = is_over || whole > 1;
    }
    return is_over;
}

static bool check_columns(const CsvTable *table, const int *columns, Diagnostics *diags)
{
    Place place = csv_place(table, &table->header);
    if (columns[NAME] < 0 || !has_times(columns)) {
        return diag_error(diags, place, "bad-history", "this table needs %s",
                          has_times(columns)
                              ? "a column \"job\" with the jobs' names"
                              : "a column \"seconds\", or \"started_at\" and \"completed_at\"");
    }
    for (int i = 0; i < COLUMNS; i++) {
        if (i != JOB_ID && i != RUNNER && i != REPOSITORY &&
            csv_twin_column(table, columns[i]) >= 0) {
            return diag_error(diags, place, "bad-history",
                              "two columns are named \"%s\", and they differ: rename one",
                              table->header.cells.items[columns[i]]);
        }
    }
    return !splits_duration(table, columns) ||
           diag_error(diags, place, "bad-history",
                      "the times seem split into minutes and seconds: give each in one column");
}

ReadStatus job_table_open(Arena *arena, const Source *source, CsvTable *table, int *columns,
                          Diagnostics *diags)
{
    Strings names = {0};
    for (int i = 0; i < COLUMNS; i++) {
        for (const char *const *name = NAMES[i]; *name != NULL; name++) {
            PUSH(arena, names, *name);
        }
    }
    PUSH(arena, names, NULL);
    Diagnostics notes = {.arena = arena};
    CsvStatus status = csv_read(arena, source, names.items, table, &notes);
    for (int i = 0; i < COLUMNS; i++) {
        columns[i] = csv_column(table, NAMES[i]);
    }
    if (columns[NAME] < 0 && !has_times(columns)) {
        return READ_OTHER_FORMAT;
    }
    diag_merge(diags, &notes);
    if (status != CSV_READ || !check_columns(table, columns, diags)) {
        return READ_FAILED;
    }
    choose_name_column(arena, table, columns);
    return READ_DONE;
}
