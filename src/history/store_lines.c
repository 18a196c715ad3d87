/* Records as lines of the native form. Only what a record holds is written, which is why no commit
 * message, author or e-mail address reaches the store. */
#include "ciplan/base/clock.h"
#include "ciplan/history/readers.h"
#include "ciplan/history/store.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static void add_text(cJSON *object, const char *name, const char *text)
{
    if (text != NULL) {
        cJSON_AddStringToObject(object, name, text);
    }
}

static void add_number(cJSON *object, const char *name, double number)
{
    if (!isnan(number)) {
        cJSON_AddNumberToObject(object, name, number);
    }
}

/* 0 is "not recorded". Written in full, where cJSON would round or use an exponent. */
static void add_count(cJSON *object, const char *name, int64_t count)
{
    char digits[24];
    if (count != 0 && snprintf(digits, sizeof digits, "%" PRId64, count) > 0) {
        cJSON_AddRawToObject(object, name, digits);
    }
}

static double to_milliseconds(double seconds)
{
    return round(seconds * 1000) / 1000;
}

static void add_moment(Arena *arena, cJSON *object, const char *name, double moment)
{
    if (!isnan(moment)) {
        const char *whole = moment_format(arena, to_milliseconds(moment));
        long long milliseconds = llround(moment * 1000) % 1000;
        add_text(object, name,
                 milliseconds > 0 ? arena_printf(arena, "%.19s.%03lldZ", whole, milliseconds)
                                  : whole);
    }
}

static bool is_in_address(char byte)
{
    return isalnum((unsigned char)byte) || (byte != '\0' && strchr(".+-_[]", byte) != NULL);
}

/* A step without a name is named after its script, as in `Run git config user.email ...`. */
static const char *without_addresses(Arena *arena, const char *text)
{
    Buffer kept = {.arena = arena};
    for (const char *sign = text; (sign = strchr(sign, '@')) != NULL;) {
        const char *start = sign;
        const char *end = sign + 1;
        while (start > text && is_in_address(start[-1])) {
            start--;
        }
        bool has_domain = false;
        for (; is_in_address(*end); end++) {
            has_domain |=
                *end == '.' && isalpha((unsigned char)end[1]) && isalpha((unsigned char)end[2]);
        }
        bool is_action = start > text && start[-1] == '/';
        if (start < sign && has_domain && !is_action) {
            buffer_printf(&kept, "%.*s***", (int)(start - text), text);
            text = end;
        }
        sign = end;
    }
    buffer_puts(&kept, text);
    return buffer_text(&kept);
}

static cJSON *step_object(Arena *arena, const History *history, const StepRecord *step)
{
    cJSON *object = cJSON_CreateObject();
    add_text(object, "name", without_addresses(arena, history->step_names.items[step->name]));
    add_count(object, "number", step->number);
    add_text(object, "conclusion", conclusion_name(step->conclusion));
    add_number(object, "after_seconds", to_milliseconds(step->after_seconds));
    add_number(object, "seconds", to_milliseconds(step->seconds));
    return object;
}

static cJSON *job_object(Arena *arena, const History *history, const JobRecord *job)
{
    cJSON *object = cJSON_CreateObject();
    add_text(object, "name", job->name);
    add_number(object, "run_attempt", job->attempt);
    add_text(object, "conclusion", conclusion_name(job->conclusion));
    add_moment(arena, object, "created_at", job->created_at);
    add_moment(arena, object, "started_at", job->started_at);
    add_moment(arena, object, "completed_at", job->completed_at);
    if (job->ran && !job->untimed && job->seconds != job->completed_at - job->started_at) {
        add_number(object, "seconds", to_milliseconds(job->seconds));
    }
    if (job->labels != NULL) {
        cJSON *labels = cJSON_AddArrayToObject(object, "labels");
        for (const char *at = job->labels; *at != '\0'; at += *at == ',') {
            size_t length = strcspn(at, ",");
            cJSON_AddItemToArray(labels, cJSON_CreateString(arena_strndup(arena, at, length)));
            at += length;
        }
    }
    /* A runner's name may be a person's. */
    add_text(object, "runner_name", job->ran ? SOME_RUNNER : "");
    add_count(object, "runner_hash", job->machine);
    cJSON *steps = job->step_count > 0 ? cJSON_AddArrayToObject(object, "steps") : NULL;
    for (size_t i = 0; i < job->step_count; i++) {
        cJSON_AddItemToArray(steps, step_object(arena, history, &job->steps[i]));
    }
    return object;
}

static cJSON *request_object(const RunRecord *run)
{
    cJSON *request = cJSON_CreateObject();
    add_count(request, "number", run->pull_request);
    cJSON *base = cJSON_AddObjectToObject(request, "base");
    add_text(base, "ref", run->base_branch);
    add_text(base, "sha", run->base_sha);
    if (run->is_draft != NOT_RECORDED) {
        cJSON_AddBoolToObject(request, "draft", run->is_draft == RECORDED_YES);
    }
    if (run->labels != NULL) {
        json_add_strings(request, "labels", run->labels);
    }
    return request;
}

static void add_origin(cJSON *object, const RunRecord *run)
{
    add_text(object, "event", run->event);
    add_text(object, "head_branch", run->head_branch);
    add_text(object, "head_sha", run->head_sha);
    if (run->head_repository != NULL) {
        add_text(cJSON_AddObjectToObject(object, "head_repository"), "full_name",
                 run->head_repository);
    }
    if (run->by_bot != NOT_RECORDED) {
        cJSON *actor = cJSON_AddObjectToObject(object, "actor");
        add_text(actor, "type", run->by_bot == RECORDED_YES ? "Bot" : "User");
        add_text(actor, "login", run->bot);
    }
    if (run->pull_request != 0 || run->base_branch != NULL || run->base_sha != NULL ||
        run->is_draft != NOT_RECORDED || run->labels != NULL) {
        cJSON_AddItemToArray(cJSON_AddArrayToObject(object, "pull_requests"), request_object(run));
    }
}

static void add_workflows(cJSON *object, const RunRecord *run)
{
    add_text(object, "name", run->workflow_name);
    add_text(object, "path", run->path);
    add_count(object, "workflow_id", run->workflow_id);
    add_text(object, "workflow_url", run->is_foreign ? RULESET_WORKFLOWS : NULL);
    cJSON *callees =
        run->callee_count > 0 ? cJSON_AddArrayToObject(object, "referenced_workflows") : NULL;
    for (size_t i = 0; i < run->callee_count; i++) {
        cJSON *callee = cJSON_CreateObject();
        add_text(callee, "path", run->callees[i].path);
        add_text(callee, "sha", run->callees[i].sha);
        cJSON_AddItemToArray(callees, callee);
    }
}

static void append_line(Buffer *lines, const cJSON *object)
{
    buffer_puts(lines, cJSON_PrintUnformatted(object));
    buffer_putc(lines, '\n');
}

void store_format_run(Buffer *lines, const History *history, const RunRecord *run)
{
    Arena *arena = arena_create();
    Arena *outer = json_use_arena(arena);
    cJSON *object = cJSON_CreateObject();
    add_count(object, "id", run->has_id ? run->id : 0);
    add_count(object, "numbered_in", run->numbered_in);
    add_workflows(object, run);
    add_origin(object, run);
    add_number(object, "run_attempt", run->attempts);
    add_text(object, "status", "completed");
    const char *conclusion = conclusion_name(run->conclusion);
    cJSON_AddItemToObject(object, "conclusion",
                          conclusion != NULL ? cJSON_CreateString(conclusion) : cJSON_CreateNull());
    add_moment(arena, object, "created_at", run->created_at);
    add_moment(arena, object, "run_started_at", run->last_attempt_at);
    add_moment(arena, object, "updated_at", run->updated_at);
    cJSON *jobs = run->has_jobs ? cJSON_AddArrayToObject(object, "jobs") : NULL;
    for (size_t i = 0; i < run->job_count; i++) {
        cJSON_AddItemToArray(jobs, job_object(arena, history, &run->jobs[i]));
    }
    append_line(lines, object);
    json_use_arena(outer);
    arena_destroy(arena);
}

void store_format_typical(Buffer *lines, const TypicalJob *job)
{
    Arena *arena = arena_create();
    Arena *outer = json_use_arena(arena);
    cJSON *line = cJSON_CreateObject();
    cJSON *object = cJSON_AddObjectToObject(line, "typical_job");
    add_text(object, "path", job->path);
    add_text(object, "name", job->name);
    add_text(object, "labels", job->labels);
    add_number(object, "seconds", to_milliseconds(job->seconds));
    add_number(object, "queue_seconds", to_milliseconds(job->queue_seconds));
    add_number(object, "failure_share", round(job->failure_share * 1e6) / 1e6);
    add_number(object, "runs", job->runs);
    cJSON_AddBoolToObject(object, "from_minutes", job->from_minutes);
    append_line(lines, line);
    json_use_arena(outer);
    arena_destroy(arena);
}
