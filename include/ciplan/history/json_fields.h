/* The members of a run, a job or a step, under whichever name the REST API, gh or a script gave
 * them. A value of the wrong kind is reported once, and reads as missing. */
#ifndef CIPLAN_HISTORY_JSON_FIELDS_H
#define CIPLAN_HISTORY_JSON_FIELDS_H

#include "ciplan/history/readers.h"

typedef enum {
    FIELD_OTHER,
    FIELD_ID,
    FIELD_RUN_ID,
    FIELD_JOB_ID,
    FIELD_NAME,
    FIELD_JOB_NAME,
    FIELD_WORKFLOW_NAME,
    FIELD_TITLE,
    FIELD_PATH,
    FIELD_EVENT,
    FIELD_BRANCH,
    FIELD_SHA,
    FIELD_ATTEMPT,
    FIELD_STATUS,
    FIELD_CONCLUSION,
    FIELD_CREATED_AT,
    FIELD_STARTED_AT,
    FIELD_RUN_STARTED_AT,
    FIELD_COMPLETED_AT,
    FIELD_UPDATED_AT,
    FIELD_SECONDS,
    FIELD_MILLISECONDS,
    FIELD_LABELS,
    FIELD_RUNNER_NAME,
    FIELD_STEPS,
    FIELD_JOBS,
    FIELD_RUNS,
    FIELD_WRAPPED_RUN, /* as in a webhook, or beside `jobs` */
    FIELD_WRAPPED_JOB,
    FIELD_TOTAL_COUNT,
    FIELD_PULL_REQUESTS,
    FIELD_REPOSITORY,
    FIELD_HEAD_REPOSITORY,
    FIELD_NUMBER,
    FIELD_AFTER_SECONDS,
    FIELD_RUNNER_HASH,
    FIELD_WORKFLOW_ID,
    FIELD_WORKFLOW_URL,
    FIELD_CALLEES,
    FIELD_ACTOR,
    FIELD_NUMBERED_IN,
    FIELD_MESSAGE,
    FIELD_TYPICAL_JOB,
    FIELD_COUNT
} Field;

typedef struct {
    JsonReader *reader;
    const cJSON *members[FIELD_COUNT]; /* a null counts as there */
} Fields;

void fields_read(JsonReader *reader, const cJSON *object, Fields *fields);

/* What is missing, null or "" gives NULL, NAN or 0. */
const char *member_text(const Fields *fields, Field field);
double member_moment(const Fields *fields, Field field);
double member_seconds(const Fields *fields);
int64_t member_id(const Fields *fields, Field field);
uint8_t member_attempt(const Fields *fields);
Outcome member_outcome(const Fields *fields);
/* The first of a list of objects. */
const cJSON *member_objects(const Fields *fields, Field field);
/* Reports that a member is not what was `expected`. */
void member_refuse(const Fields *fields, Field field, const char *expected);
Place json_reader_place(const JsonReader *reader, const char *text);

/* What caused a run and what it ran: its actor, its pull request, and whose workflows. */
void read_run_origin(const Fields *fields, RunRecord *run);
/* Of an object, or of a plain name. */
const char *repository_name(const cJSON *repository);

#endif
