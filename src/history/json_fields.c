/* Finds the members of a JSON object by any of their spellings, and checks their values. */
#include "ciplan/history/json_fields.h"

#include "ciplan/base/clock.h"
#include "ciplan/base/hash.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_KEYS_REMEMBERED = 4096, LONGEST_SHOWN = 100 };

typedef struct {
    const char *key; /* in lower case, letters only */
    Field field;
} Spelling;

static const Spelling SPELLINGS[] = {
    {"", FIELD_OTHER},
    {"id", FIELD_ID},
    {"databaseid", FIELD_ID},
    {"runid", FIELD_RUN_ID},
    {"jobid", FIELD_JOB_ID},
    {"name", FIELD_NAME},
    {"job", FIELD_JOB_NAME},
    {"jobname", FIELD_JOB_NAME},
    {"workflowname", FIELD_WORKFLOW_NAME},
    {"displaytitle", FIELD_TITLE},
    {"path", FIELD_PATH},
    {"workflowpath", FIELD_PATH},
    {"event", FIELD_EVENT},
    {"headbranch", FIELD_BRANCH},
    {"branch", FIELD_BRANCH},
    {"headsha", FIELD_SHA},
    {"runattempt", FIELD_ATTEMPT},
    {"attempt", FIELD_ATTEMPT},
    {"status", FIELD_STATUS},
    {"conclusion", FIELD_CONCLUSION},
    {"createdat", FIELD_CREATED_AT},
    {"startedat", FIELD_STARTED_AT},
    {"runstartedat", FIELD_RUN_STARTED_AT},
    {"completedat", FIELD_COMPLETED_AT},
    {"finishedat", FIELD_COMPLETED_AT},
    {"updatedat", FIELD_UPDATED_AT},
    {"seconds", FIELD_SECONDS},
    {"durationseconds", FIELD_SECONDS},
    {"durationms", FIELD_MILLISECONDS},
    {"labels", FIELD_LABELS},
    {"runnername", FIELD_RUNNER_NAME},
    {"steps", FIELD_STEPS},
    {"jobs", FIELD_JOBS},
    {"workflowruns", FIELD_RUNS},
    {"runs", FIELD_RUNS},
    {"run", FIELD_WRAPPED_RUN},
    {"workflowrun", FIELD_WRAPPED_RUN},
    {"workflowjob", FIELD_WRAPPED_JOB},
    {"totalcount", FIELD_TOTAL_COUNT},
    {"pullrequests", FIELD_PULL_REQUESTS},
    {"repository", FIELD_REPOSITORY},
    {"headrepository", FIELD_HEAD_REPOSITORY},
    {"number", FIELD_NUMBER},
    {"afterseconds", FIELD_AFTER_SECONDS},
    {"runnerhash", FIELD_RUNNER_HASH},
    {"workflowid", FIELD_WORKFLOW_ID},
    {"workflowdatabaseid", FIELD_WORKFLOW_ID},
    {"workflowurl", FIELD_WORKFLOW_URL},
    {"referencedworkflows", FIELD_CALLEES},
    {"actor", FIELD_ACTOR},
    {"numberedin", FIELD_NUMBERED_IN},
    {"message", FIELD_MESSAGE},
    {"typicaljob", FIELD_TYPICAL_JOB},
};

static bool spells(const char *key, const char *letters)
{
    for (; *key != '\0'; key++) {
        if (*key != '_' && *key != '-' && *key != ' ' &&
            tolower((unsigned char)*key) != *letters++) {
            return false;
        }
    }
    return *letters == '\0';
}

static Field field_of_key(const char *key)
{
    const Spelling *found = &SPELLINGS[COUNT_OF(SPELLINGS) - 1];
    while (found > SPELLINGS && !spells(key, found->key)) {
        found--;
    }
    return found->field;
}

/* Objects repeat their keys in the same order, so the key that followed last time is tried first.
 */
typedef struct KnownKey {
    const char *text;
    Field field;
    struct KnownKey *next;
} KnownKey;

/* NULL once too many are known. */
static KnownKey *find_key(Builder *builder, KnownKey *before, const char *text)
{
    if (before != NULL && before->next != NULL && strcmp(before->next->text, text) == 0) {
        return before->next;
    }
    KnownKey *key = map_get(&builder->json_fields, text);
    if (key == NULL && builder->json_fields.count < MOST_KEYS_REMEMBERED) {
        key = NEW(builder->scratch, KnownKey);
        *key = (KnownKey){arena_strdup(builder->scratch, text), field_of_key(text), NULL};
        map_put(builder->scratch, &builder->json_fields, key->text, key);
    }
    if (before != NULL) {
        before->next = key;
    }
    return key;
}

void fields_read(JsonReader *reader, const cJSON *object, Fields *fields)
{
    *fields = (Fields){.reader = reader};
    const cJSON *member = cJSON_IsObject(object) ? object->child : NULL;
    for (KnownKey *key = NULL; member != NULL; member = member->next) {
        key = find_key(reader->builder, key, member->string);
        fields->members[key != NULL ? key->field : field_of_key(member->string)] = member;
    }
}

Place json_reader_place(const JsonReader *reader, const char *text)
{
    return reader->stream != NULL ? json_stream_place(reader->stream, text)
                                  : (Place){.file = reader->shown};
}

void member_refuse(const Fields *fields, Field field, const char *expected)
{
    JsonReader *reader = fields->reader;
    Arena *arena = reader->builder->scratch;
    const cJSON *member = fields->members[field];
    if (reader->failed) {
        return;
    }
    const char *found = "";
    const char *landmark = arena_printf(arena, "\"%s\"", member->string);
    if (cJSON_IsString(member)) {
        landmark = arena_printf(arena, "\"%s\"", member->valuestring);
        found = strlen(landmark) <= LONGEST_SHOWN ? arena_printf(arena, ", not %s", landmark)
                                                  : ", not a long text";
    } else if (cJSON_IsNumber(member)) {
        found = arena_printf(arena, ", not %.15g", member->valuedouble);
    }
    reader->failed = true;
    diag_error(reader->builder->diags, json_reader_place(reader, landmark), "bad-history",
               "%s must be %s%s", member->string, expected, found);
}

static const cJSON *value_of(const Fields *fields, Field field)
{
    const cJSON *member = fields->members[field];
    if (member == NULL || member->type == cJSON_NULL ||
        (member->type == cJSON_String && member->valuestring[0] == '\0')) {
        return NULL;
    }
    return member;
}

const char *member_text(const Fields *fields, Field field)
{
    const cJSON *value = value_of(fields, field);
    if (value != NULL && value->type != cJSON_String) {
        member_refuse(fields, field, "text in quotes");
    }
    return value != NULL ? value->valuestring : NULL;
}

/* Some exports put numbers in quotes. */
static double number_of(const cJSON *value)
{
    if (value->type != cJSON_String) {
        return value->type == cJSON_Number ? value->valuedouble : NAN;
    }
    char *end = NULL;
    double number = strtod(value->valuestring, &end);
    return *end == '\0' ? number : NAN;
}

double member_moment(const Fields *fields, Field field)
{
    const cJSON *value = value_of(fields, field);
    double moment = NAN;
    if (value != NULL &&
        !(value->type == cJSON_String && moment_parse(value->valuestring, &moment)) &&
        !moment_of_number(number_of(value), &moment)) {
        member_refuse(fields, field, "a time such as 2026-09-01T10:00:00Z");
    }
    /* gh writes the year 1 for "never", and other programs 1970. */
    return moment > 0 ? moment : NAN;
}

double member_seconds(const Fields *fields)
{
    Field field = fields->members[FIELD_SECONDS] != NULL ? FIELD_SECONDS : FIELD_MILLISECONDS;
    const cJSON *value = value_of(fields, field);
    double seconds = value != NULL ? number_of(value) / (field == FIELD_SECONDS ? 1 : 1000) : NAN;
    if (value != NULL && !(seconds >= 0 && seconds <= LONGEST_JOB_SECONDS)) {
        member_refuse(fields, field, "a number, from 0 to a year");
        return NAN;
    }
    return seconds;
}

int64_t id_of_text(const char *text)
{
    char *end = NULL;
    double number = strtod(text, &end);
    if (*end == '\0' && number >= 1 && number <= LARGEST_ID && number == floor(number)) {
        return (int64_t)number;
    }
    return (int64_t)(hash_text(0, text) >> 15U) + 1;
}

int64_t member_id(const Fields *fields, Field field)
{
    const cJSON *value = value_of(fields, field);
    if (value == NULL || value->type == cJSON_String) {
        return value != NULL ? id_of_text(value->valuestring) : 0;
    }
    double number = number_of(value);
    if (!(number >= 0 && number <= LARGEST_ID && number == floor(number))) {
        member_refuse(fields, field, "a whole number below 2^53");
        return 0;
    }
    return number > 0 ? (int64_t)number : id_of_text("0");
}

uint8_t member_attempt(const Fields *fields)
{
    const cJSON *value = value_of(fields, FIELD_ATTEMPT);
    double number = value != NULL ? number_of(value) : 0;
    if (!(number >= 0 && number <= MOST_ATTEMPTS && number == floor(number))) {
        member_refuse(fields, FIELD_ATTEMPT, "a whole number up to 255");
        return 0;
    }
    return (uint8_t)number;
}

Outcome member_outcome(const Fields *fields)
{
    Outcome outcome = {0};
    for (Field field = FIELD_STATUS; field <= FIELD_CONCLUSION; field++) {
        const char *word = member_text(fields, field);
        /* Only a warning, since GitHub may add a word any day. */
        if (!outcome_read(word, &outcome)) {
            diag_warn(fields->reader->builder->diags, (Place){.file = fields->reader->shown},
                      "unknown-conclusion", "the %s \"%s\" is not known, and is taken as missing",
                      fields->members[field]->string, word);
        }
    }
    return outcome;
}

const cJSON *member_objects(const Fields *fields, Field field)
{
    const cJSON *list = value_of(fields, field);
    bool is_fine = list == NULL || list->type == cJSON_Array;
    for (const cJSON *item = list != NULL ? list->child : NULL; item != NULL; item = item->next) {
        is_fine = is_fine && item->type == cJSON_Object;
    }
    if (!is_fine) {
        member_refuse(fields, field, "a list of objects");
    }
    return is_fine && list != NULL ? list->child : NULL;
}
