/* Runs and jobs in JSON: the native form, the REST API's, and gh's, which differ only in spelling.
 */
#include "ciplan/history/json_fields.h"

#include <math.h>

static bool has(const Fields *fields, Field field)
{
    return fields->members[field] != NULL;
}

static const char *text_of_either(const Fields *fields, Field first, Field second)
{
    const char *text = member_text(fields, first);
    return text != NULL ? text : member_text(fields, second);
}

static const char *read_labels(const Fields *fields)
{
    const cJSON *list = fields->members[FIELD_LABELS];
    if (list == NULL || list->type != cJSON_Array) {
        return member_text(fields, FIELD_LABELS);
    }
    Buffer *labels = &fields->reader->builder->labels;
    labels->length = 0;
    for (const cJSON *label = list->child; label != NULL; label = label->next) {
        if (label->type != cJSON_String) {
            member_refuse(fields, FIELD_LABELS, "a list of names");
            return NULL;
        }
        buffer_append(labels, ",", label != list->child);
        buffer_puts(labels, label->valuestring);
    }
    return labels->length > 0 ? buffer_text(labels) : NULL;
}

/* Releases have read histories whatever stood in these members, so a strange value is no error. */
static double lenient_number(const Fields *fields, Field field, double most)
{
    const cJSON *member = fields->members[field];
    double number = member != NULL && member->type == cJSON_Number ? member->valuedouble : NAN;
    return number >= 0 && number <= most ? number : NAN;
}

/* The steps also stand in for a start that the job lacks. */
static StepRecord read_step(const Fields *step, JobRecord *job)
{
    const char *name = member_text(step, FIELD_NAME);
    double started_at = member_moment(step, FIELD_STARTED_AT);
    double seconds = has(step, FIELD_SECONDS)
                         ? member_seconds(step)
                         : member_moment(step, FIELD_COMPLETED_AT) - started_at;
    job->started_at = isnan(job->started_at) ? started_at : job->started_at;
    double after = isnan(started_at)
                       ? lenient_number(step, FIELD_AFTER_SECONDS, LONGEST_JOB_SECONDS)
                       : started_at - job->started_at;
    double number = lenient_number(step, FIELD_NUMBER, LAST_STEP_NUMBER);
    Outcome outcome = {0};
    outcome_read(cJSON_GetStringValue(step->members[FIELD_CONCLUSION]), &outcome);
    return (StepRecord){.name = builder_step_name(step->reader->builder, name != NULL ? name : "") &
                                LAST_STEP_NAME,
                        .number = (unsigned)fmax(number, 0) & LAST_STEP_NUMBER,
                        .conclusion = outcome.conclusion & 7U,
                        .seconds = seconds > 0 ? (float)seconds : 0,
                        .after_seconds = after < 0 ? 0 : (float)after};
}

static void read_steps(const Fields *fields, JobFacts *facts)
{
    Builder *builder = fields->reader->builder;
    const cJSON *item = member_objects(fields, FIELD_STEPS);
    facts->has_empty_steps = item == NULL && cJSON_IsArray(fields->members[FIELD_STEPS]);
    builder->steps.count = 0;
    for (; item != NULL && builder->steps.count < UINT16_MAX; item = item->next) {
        Fields step;
        fields_read(fields->reader, item, &step);
        StepRecord record = read_step(&step, &facts->record);
        PUSH(builder->scratch, builder->steps, record);
    }
    facts->record.steps = builder->steps.items;
    facts->record.step_count = (uint16_t)builder->steps.count;
}

static JobFacts read_job(const Fields *fields)
{
    Outcome outcome = member_outcome(fields);
    JobFacts facts = {.id = member_id(fields, has(fields, FIELD_JOB_ID) ? FIELD_JOB_ID : FIELD_ID),
                      .unfinished = outcome.unfinished};
    JobRecord *job = &facts.record;
    job->name = text_of_either(fields, FIELD_JOB_NAME, FIELD_NAME);
    job->labels = read_labels(fields);
    job->created_at = member_moment(fields, FIELD_CREATED_AT);
    job->started_at = member_moment(fields, FIELD_STARTED_AT);
    job->completed_at = member_moment(fields, FIELD_COMPLETED_AT);
    job->seconds = (float)member_seconds(fields);
    job->attempt = member_attempt(fields);
    job->conclusion = outcome.conclusion & 7U;
    if (has(fields, FIELD_RUNNER_NAME)) {
        job_facts_set_runner(&facts, member_text(fields, FIELD_RUNNER_NAME));
    }
    if (has(fields, FIELD_RUNNER_HASH)) {
        job->machine = (uint32_t)fmax(lenient_number(fields, FIELD_RUNNER_HASH, UINT32_MAX), 0);
    }
    read_steps(fields, &facts);
    /* Where the status was left out, an empty end says the same. */
    facts.unfinished |= !has(fields, FIELD_STATUS) && outcome.conclusion == CONCLUSION_UNKNOWN &&
                        has(fields, FIELD_COMPLETED_AT) && isnan(job->completed_at) &&
                        isnan(job->seconds);
    return facts;
}

/* What a run says of itself, and a job's row may say of its run, under the same names. */
static RunFacts read_shared_facts(const Fields *fields, int64_t id)
{
    RunFacts facts = run_facts_blank();
    facts.record.id = id;
    facts.record.has_id = id != 0;
    facts.record.workflow_name = member_text(fields, FIELD_WORKFLOW_NAME);
    facts.record.path = member_text(fields, FIELD_PATH);
    facts.record.event = member_text(fields, FIELD_EVENT);
    facts.record.head_branch = member_text(fields, FIELD_BRANCH);
    facts.record.head_sha = member_text(fields, FIELD_SHA);
    return facts;
}

static void read_job_row(const Fields *fields)
{
    JsonReader *reader = fields->reader;
    RunFacts facts = read_shared_facts(fields, member_id(fields, FIELD_RUN_ID));
    facts.is_hearsay = true;
    facts.jobs_total = reader->jobs_total;
    int run = facts.record.has_id ? NONE : reader->loose_run;
    run = run != NONE ? run : builder_add_run(reader->builder, &facts);
    reader->loose_run = facts.record.has_id ? reader->loose_run : run;
    JobFacts job = read_job(fields);
    job.is_on_page = reader->jobs_total > 0;
    builder_add_job(reader->builder, run, &job);
}

static RunFacts read_run_facts(const Fields *fields)
{
    RunFacts facts = read_shared_facts(
        fields, member_id(fields, has(fields, FIELD_ID) ? FIELD_ID : FIELD_RUN_ID));
    RunRecord *run = &facts.record;
    run->workflow_name = text_of_either(fields, FIELD_WORKFLOW_NAME, FIELD_NAME);
    /* With `run-name`, the REST API gives the run's title as its name. */
    bool has_commit_title = text_equal(run->event, "push") && !has(fields, FIELD_WORKFLOW_NAME);
    facts.hides_name = (run->path != NULL || has_commit_title) &&
                       !text_equal(run->event, "schedule") && has(fields, FIELD_TITLE) &&
                       text_equal(run->workflow_name, member_text(fields, FIELD_TITLE));
    run->head_repository = repository_name(fields->members[FIELD_HEAD_REPOSITORY]);
    run->created_at = member_moment(fields, FIELD_CREATED_AT);
    run->updated_at = member_moment(fields, FIELD_UPDATED_AT);
    run->last_attempt_at = member_moment(
        fields, has(fields, FIELD_RUN_STARTED_AT) ? FIELD_RUN_STARTED_AT : FIELD_STARTED_AT);
    run->attempts = member_attempt(fields);
    run->has_jobs = cJSON_IsArray(fields->members[FIELD_JOBS]);
    Outcome outcome = member_outcome(fields);
    run->conclusion = outcome.conclusion;
    facts.unfinished = outcome.unfinished;
    read_run_origin(fields, run);
    run->numbered_in = (uint32_t)fmax(lenient_number(fields, FIELD_NUMBERED_IN, UINT32_MAX), 0);
    return facts;
}

static void read_jobs_of(const Fields *holder, int run, int attempts)
{
    JsonReader *reader = holder->reader;
    const cJSON *item = member_objects(holder, FIELD_JOBS);
    for (; item != NULL && !reader->failed; item = item->next) {
        Fields members;
        fields_read(reader, item, &members);
        /* With --slurp, a run's jobs come as a list of pages. */
        if (has(&members, FIELD_JOBS)) {
            read_jobs_of(&members, run, attempts);
            continue;
        }
        JobFacts job = read_job(&members);
        job.record.attempt = job.record.attempt > 0 ? job.record.attempt : (uint8_t)attempts;
        builder_add_job(reader->builder, run, &job);
    }
}

static void read_run(const Fields *fields)
{
    JsonReader *reader = fields->reader;
    Builder *builder = reader->builder;
    const cJSON *repository = fields->members[FIELD_REPOSITORY];
    builder_set_repository(builder, repository_name(repository));
    builder->history.is_public |= cJSON_IsFalse(json_member(repository, "private")) != 0;
    /* Scripts often put the whole page of jobs in the run. */
    Fields holder = *fields;
    const cJSON *page = fields->members[FIELD_JOBS];
    if (cJSON_IsObject(page)) {
        holder.members[FIELD_JOBS] = json_member(page, "jobs");
    }
    fields = has(&holder, FIELD_JOBS) ? &holder : fields;
    RunFacts facts = read_run_facts(fields);
    double total = json_number(page, "total_count", 0);
    facts.jobs_total = total > 0 && total <= INT32_MAX ? (size_t)total : 0;
    builder->listing += facts.record.has_jobs;
    read_jobs_of(fields, builder_add_run(builder, &facts), facts.record.attempts);
}

static void read_page(const Fields *page, Field list, void (*read_item)(const Fields *))
{
    JsonReader *reader = page->reader;
    double total = cJSON_GetNumberValue(page->members[FIELD_TOTAL_COUNT]);
    bool counts_jobs = !has(page, FIELD_RUNS);
    reader->jobs_total = counts_jobs && total > 0 && total <= INT32_MAX ? (size_t)total : 0;
    const cJSON *item = member_objects(page, list);
    for (; item != NULL && !reader->failed; item = item->next) {
        Fields fields;
        fields_read(reader, item, &fields);
        read_item(&fields);
    }
    reader->jobs_total = 0;
}

/* How the store keeps a row of a metrics export. */
static void read_typical(const Fields *fields)
{
    const cJSON *row = fields->members[FIELD_TYPICAL_JOB];
    TypicalJob job = {.path = json_string(row, "path"),
                      .name = json_string(row, "name"),
                      .labels = json_string(row, "labels"),
                      .seconds = json_number(row, "seconds", NAN),
                      .queue_seconds = json_number(row, "queue_seconds", NAN),
                      .failure_share = json_number(row, "failure_share", NAN),
                      .runs = json_number(row, "runs", NAN),
                      .from_minutes = cJSON_IsTrue(json_member(row, "from_minutes"))};
    if (job.name == NULL || job.name[0] == '\0' ||
        !(job.seconds >= 0 && job.seconds <= LONGEST_JOB_SECONDS)) {
        member_refuse(fields, FIELD_TYPICAL_JOB, "an object with a name and seconds");
    } else {
        builder_add_typical(fields->reader->builder, job);
    }
}

static bool is_page_of_jobs(const Fields *fields)
{
    const cJSON *jobs = fields->members[FIELD_JOBS];
    return cJSON_IsArray(jobs) && !has(fields, FIELD_ID) && !has(fields, FIELD_RUN_ID) &&
           (has(fields, FIELD_TOTAL_COUNT) ||
            (!has(fields, FIELD_CREATED_AT) && json_member(jobs->child, "run_id") != NULL));
}

static bool is_job(const Fields *fields)
{
    if (!has(fields, FIELD_JOBS) && has(fields, FIELD_RUNNER_NAME) &&
        has(fields, FIELD_COMPLETED_AT)) {
        return true;
    }
    if (has(fields, FIELD_JOBS) || has(fields, FIELD_UPDATED_AT) ||
        !(has(fields, FIELD_NAME) || has(fields, FIELD_JOB_NAME))) {
        return !has(fields, FIELD_JOBS) && has(fields, FIELD_RUN_ID) &&
               has(fields, FIELD_COMPLETED_AT);
    }
    return has(fields, FIELD_COMPLETED_AT) || has(fields, FIELD_SECONDS) ||
           has(fields, FIELD_JOB_NAME) || has(fields, FIELD_JOB_ID) ||
           has(fields, FIELD_RUNNER_NAME) || has(fields, FIELD_STEPS) ||
           (has(fields, FIELD_RUN_ID) && (has(fields, FIELD_ID) || has(fields, FIELD_LABELS)));
}

static bool is_run(const Fields *fields)
{
    return has(fields, FIELD_JOBS) || has(fields, FIELD_ID) || has(fields, FIELD_RUN_ID) ||
           has(fields, FIELD_CREATED_AT) || has(fields, FIELD_STARTED_AT) ||
           has(fields, FIELD_EVENT) || has(fields, FIELD_CONCLUSION) ||
           has(fields, FIELD_WORKFLOW_NAME) || has(fields, FIELD_BRANCH);
}

/* A wrapper's own members, such as `jobs`, go with what it wraps. */
static void unwrap(Fields *fields)
{
    const cJSON *inner =
        fields->members[has(fields, FIELD_WRAPPED_JOB) ? FIELD_WRAPPED_JOB : FIELD_WRAPPED_RUN];
    if (!cJSON_IsObject(inner) || is_job(fields)) {
        return;
    }
    Fields outer = *fields;
    fields_read(outer.reader, inner, fields);
    for (int i = 0; i < FIELD_COUNT; i++) {
        fields->members[i] = fields->members[i] != NULL ? fields->members[i] : outer.members[i];
    }
}

ReadStatus read_json_object(JsonReader *reader, const cJSON *object)
{
    Fields fields;
    fields_read(reader, object, &fields);
    unwrap(&fields);
    if (has(&fields, FIELD_RUNS)) {
        read_page(&fields, FIELD_RUNS, read_run);
        read_page(&fields, FIELD_JOBS, read_job_row);
    } else if (is_page_of_jobs(&fields)) {
        read_page(&fields, FIELD_JOBS, read_job_row);
    } else if (is_job(&fields)) {
        read_job_row(&fields);
    } else if (is_run(&fields)) {
        read_run(&fields);
    } else if (has(&fields, FIELD_TYPICAL_JOB)) {
        read_typical(&fields);
    } else if (cJSON_IsString(fields.members[FIELD_MESSAGE])) {
        reader->failed = true;
        diag_error(reader->builder->diags, json_reader_place(reader, NULL), "bad-history",
                   "this is an error from GitHub, not history: %s",
                   fields.members[FIELD_MESSAGE]->valuestring);
    } else {
        return READ_OTHER_FORMAT;
    }
    return reader->failed ? READ_FAILED : READ_DONE;
}
