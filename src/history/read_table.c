/* A table with a row for each job, and either its duration or its start and end. */
#include "ciplan/base/hash.h"
#include "ciplan/history/job_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Anything smaller is a run's number. */
enum { LEAST_REAL_RUN_ID = 10000000 };

typedef struct {
    Builder *builder;
    Arena *arena;
    CsvTable table;
    int columns[COLUMNS];
    Index run_by_key; /* the run of rows that have only a number, or not even that */
    bool has_run_ids, has_runner_names;
    double seconds_so_far;
    const CsvRow *row;
    Index rows_by_job;    /* of those without a run id */
    const CsvRow *repeat; /* the first such row whose job came before */
    size_t rows_to_the_minute;
} Reader;

const char *labels_tidy(Arena *arena, const char *cell)
{
    Strings labels = {0};
    for (const char *at = cell; at != NULL && *(at += strspn(at, "[]\"', ")) != '\0';) {
        size_t length = strcspn(at, "[]\"',");
        PUSH(arena, labels, text_trim(arena, arena_strndup(arena, at, length)));
        at += length;
    }
    return labels.count > 0 ? strings_join(arena, &labels, ",") : NULL;
}

static const char *cell(const Reader *reader, int name)
{
    return (name == NAME ? csv_cell : csv_value)(reader->row, reader->columns[name]);
}

static bool refuse(const Reader *reader, int name, const char *cause)
{
    return diag_error(reader->builder->diags, csv_place(&reader->table, reader->row), "bad-cell",
                      "\"%s\" under \"%s\" %s", reader->row->cells.items[reader->columns[name]],
                      reader->table.header.cells.items[reader->columns[name]], cause);
}

static bool read_moment(const Reader *reader, int name, double *moment)
{
    bool is_fine =
        cell(reader, name) == NULL || csv_moment(&reader->table, reader->row, reader->columns[name],
                                                 moment, reader->builder->diags);
    *moment = *moment > 0 ? *moment : NAN;
    return is_fine;
}

/* Of a start and an end that have no duration beside them. */
static bool check_precision(Reader *reader, const JobRecord *job)
{
    const char *end = cell(reader, COMPLETED);
    const char *colon = strchr(end, ':');
    if (colon == NULL && fmod(job->started_at, DAY_SECONDS) == 0 &&
        fmod(job->completed_at, DAY_SECONDS) == 0) {
        return refuse(reader, COMPLETED, "has no time of day, so the job has no duration");
    }
    reader->rows_to_the_minute +=
        colon != NULL && colon[strspn(colon + 1, "0123456789") + 1] != ':';
    return true;
}

/* A start and an end say more than a duration beside them, which may lack its unit. */
static bool read_times(Reader *reader, JobRecord *job)
{
    if (!read_moment(reader, CREATED, &job->created_at) ||
        !read_moment(reader, STARTED, &job->started_at) ||
        !read_moment(reader, COMPLETED, &job->completed_at)) {
        return false;
    }
    double seconds = job->completed_at - job->started_at;
    if (cell(reader, DURATION) != NULL) {
        bool is_needed = isnan(seconds);
        double stated = NAN;
        if (csv_seconds(&reader->table, reader->row, reader->columns[DURATION], &stated,
                        is_needed ? reader->builder->diags : NULL)) {
            /* Spreadsheets drop the seconds of a time, so a duration that fits is the finer one. */
            bool is_coarse = fmod(job->started_at, MINUTE_SECONDS) == 0 &&
                             fabs(stated - seconds) < MINUTE_SECONDS;
            seconds = is_needed || is_coarse ? stated : seconds;
        } else if (is_needed) {
            return false;
        }
    } else if (!isnan(seconds) && !check_precision(reader, job)) {
        return false;
    }
    if (seconds > LONGEST_JOB_SECONDS) {
        return refuse(reader, cell(reader, COMPLETED) != NULL ? COMPLETED : DURATION,
                      "makes the job last more than a year");
    }
    job->seconds = (float)seconds;
    return true;
}

static bool read_attempt(const Reader *reader, JobRecord *job)
{
    int64_t attempt = cell(reader, ATTEMPT) != NULL ? id_of_text(cell(reader, ATTEMPT)) : 1;
    job->attempt = (uint8_t)attempt;
    return attempt <= MOST_ATTEMPTS || refuse(reader, ATTEMPT, "is not a number from 1 to 255");
}

static void read_runner(const Reader *reader, JobFacts *facts)
{
    const char *runner = cell(reader, RUNNER);
    bool is_name = runner != NULL && (reader->columns[LABELS] >= 0 || is_hosted_runner(runner));
    const char *labels = runner != NULL && !is_name ? runner : cell(reader, LABELS);
    facts->record.labels = labels_tidy(reader->arena, labels);
    /* A blank may mean that no runner took the job, or only that nobody noted which. */
    const char *name = cell(reader, RUNNER_NAME);
    bool may_not_have_run = facts->record.conclusion != CONCLUSION_SUCCESS ||
                            (labels == NULL && reader->columns[LABELS] >= 0);
    if (name != NULL || (reader->has_runner_names && may_not_have_run)) {
        job_facts_set_runner(facts, name);
    } else if (is_name) {
        job_facts_set_runner(facts, runner);
    }
}

static bool read_job(Reader *reader, JobFacts *facts)
{
    JobRecord *job = &facts->record;
    Place place = csv_place(&reader->table, reader->row);
    Outcome outcome = {0};
    for (int name = STATUS; name >= CONCLUSION; name--) {
        if (!outcome_read(cell(reader, name), &outcome)) {
            return refuse(reader, name, "is not one of success, failure, cancelled and skipped");
        }
    }
    job->name = cell(reader, NAME);
    if (job->name == NULL) {
        return diag_error(reader->builder->diags, place, "bad-cell", "this row names no job");
    }
    if (!read_times(reader, job) || !read_attempt(reader, job)) {
        return false;
    }
    /* As on a Usage page. */
    if (outcome.conclusion == CONCLUSION_UNKNOWN && isnan(job->seconds) &&
        csv_is_dash(reader->row, reader->columns[DURATION])) {
        outcome.conclusion = CONCLUSION_SKIPPED;
    }
    bool did_work = outcome.conclusion <= CONCLUSION_FAILURE && !outcome.unfinished;
    if (did_work && !(job->seconds >= 0)) {
        return diag_error(reader->builder->diags, place, "bad-cell", "the job \"%s\" %s", job->name,
                          isnan(job->seconds) ? "has no duration, nor a start and an end"
                                              : "ends before it starts");
    }
    job->conclusion =
        (outcome.conclusion != CONCLUSION_UNKNOWN ? outcome.conclusion : CONCLUSION_SUCCESS) & 7U;
    facts->id = cell(reader, JOB_ID) != NULL ? id_of_text(cell(reader, JOB_ID)) : 0;
    facts->unfinished = outcome.unfinished;
    read_runner(reader, facts);
    return true;
}

static bool is_real_id(const char *text, int64_t id)
{
    return id >= LEAST_REAL_RUN_ID && strtod(text, NULL) == (double)id;
}

static int add_run(Reader *reader, double created_at, const JobRecord *job)
{
    RunFacts facts = run_facts_blank();
    RunRecord *run = &facts.record;
    facts.is_hearsay = true;
    run->created_at = created_at;
    run->has_id = cell(reader, RUN_ID) != NULL;
    run->id = run->has_id ? id_of_text(cell(reader, RUN_ID)) : 0;
    run->workflow_name = cell(reader, WORKFLOW);
    run->path = cell(reader, PATH);
    if (run->path == NULL && run->workflow_name != NULL &&
        text_starts_with(run->workflow_name, ".github/")) {
        run->path = run->workflow_name;
        run->workflow_name = NULL;
    }
    run->event = cell(reader, EVENT);
    run->head_branch = cell(reader, BRANCH);
    run->head_sha = cell(reader, SHA);
    if (run->has_id && is_real_id(cell(reader, RUN_ID), run->id)) {
        return builder_add_run(reader->builder, &facts);
    }
    const char *repository = cell(reader, REPOSITORY);
    uint32_t scope = repository != NULL ? (uint32_t)hash_text(0, repository) | 2U : 1;
    uint64_t key =
        hash_text(hash_text(hash_mix(scope, (uint64_t)run->id), run->workflow_name), run->path);
    int number = index_get(&reader->run_by_key, key);
    if (run->has_id) {
        run->numbered_in = scope;
        facts.seen_at = fmin(job->created_at, job->started_at);
        run->id = number != NONE ? reader->builder->runs.items[number].facts.record.id
                                 : builder_id_for_number(reader->builder, &facts);
    }
    number = number == NONE || run->has_id ? builder_add_run(reader->builder, &facts) : number;
    index_put(reader->arena, &reader->run_by_key, key, number);
    return number;
}

static bool read_row(Reader *reader)
{
    /* A spreadsheet shows 17000000001 as 1.7E+10, and saves what it shows. */
    const char *id = cell(reader, RUN_ID);
    const char *exponent = id != NULL ? strstr(id, "E+") : NULL;
    if (exponent != NULL && exponent - id <= 7 && strlen(exponent) == 4 && exponent[2] != '0') {
        return refuse(reader, RUN_ID,
                      "has lost digits in a spreadsheet: format the column as text");
    }
    /* Merged cells are saved so, and a formula that failed as #REF! or the like. */
    if ((id == NULL && reader->has_run_ids) ||
        (id != NULL && id[0] == '#' && (text_ends_with(id, "!") || text_equal(id, "#N/A")))) {
        return refuse(reader, RUN_ID, "names no run: give every row its run");
    }
    JobFacts job = job_facts_blank();
    if (!read_job(reader, &job)) {
        return false;
    }
    /* A job's own times date its run better than a day does. */
    double run_date = NAN;
    if (id != NULL && isnan(job.record.created_at) && isnan(job.record.started_at) &&
        !read_moment(reader, RUN_DATE, &run_date)) {
        return false;
    }
    reader->seconds_so_far += job.record.seconds;
    int run = add_run(reader, run_date, &job.record);
    builder_add_job(reader->builder, run, &job);
    if (id == NULL && reader->repeat == NULL) {
        size_t known = reader->rows_by_job.count;
        uint64_t key = hash_text(hash_mix((uint64_t)run, job.record.attempt), job.record.name);
        index_put(reader->arena, &reader->rows_by_job, key, 0);
        reader->repeat = reader->rows_by_job.count == known ? reader->row : NULL;
    }
    return true;
}

/* A Usage page that went through a spreadsheet ends with its total, which has no name. */
static bool is_bare_total(const Reader *reader)
{
    const CsvTable *table = &reader->table;
    double seconds = 0;
    return reader->row == &table->rows.items[table->rows.count - 1] && cell(reader, NAME) == NULL &&
           cell(reader, DURATION) != NULL &&
           csv_seconds(table, reader->row, reader->columns[DURATION], &seconds, NULL) &&
           fabs(seconds - reader->seconds_so_far) < (double)table->rows.count;
}

static void warn_of_doubts(const Reader *reader)
{
    const CsvTable *table = &reader->table;
    if (reader->rows_to_the_minute == table->rows.count && table->rows.count > 0) {
        diag_warn(reader->builder->diags, csv_place(table, &table->header), "coarse-times",
                  "the times have no seconds, so each job may be a minute off; a spreadsheet "
                  "drops them unless the column is text");
    }
    if (reader->repeat != NULL) {
        diag_warn(reader->builder->diags, csv_place(table, reader->repeat), "repeated-job",
                  "\"%s\" comes again, but a table without run ids is one run; if these are "
                  "several runs, add a column \"run_id\"",
                  csv_cell(reader->repeat, reader->columns[NAME]));
    }
}

ReadStatus read_job_table(Builder *builder, Arena *arena, const Source *source)
{
    Reader reader = {.builder = builder, .arena = arena};
    ReadStatus status =
        job_table_open(arena, source, &reader.table, reader.columns, builder->diags);
    if (status != READ_DONE) {
        return status;
    }
    EACH (row, reader.table.rows) {
        reader.row = row;
        reader.has_run_ids |= cell(&reader, RUN_ID) != NULL;
        reader.has_runner_names |= cell(&reader, RUNNER_NAME) != NULL;
    }
    EACH (row, reader.table.rows) {
        reader.row = row;
        if (!is_bare_total(&reader) && !read_row(&reader)) {
            return READ_FAILED;
        }
    }
    warn_of_doubts(&reader);
    return READ_DONE;
}
