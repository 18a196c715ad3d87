/* Records as lines of the native form. Only what a record holds is written, which is why no commit
 * message, author or e-mail address reaches the store. */
#include "ciplan/base/clock.h"
#include "ciplan/base/json.h"
#include "ciplan/history/store.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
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
    /* Only whether there was a runner matters, and its name may be a person's. */
    add_text(object, "runner_name", job->ran ? "runner" : "");
    cJSON *steps = job->step_count > 0 ? cJSON_AddArrayToObject(object, "steps") : NULL;
    for (size_t i = 0; i < job->step_count; i++) {
        cJSON *step = cJSON_CreateObject();
        add_text(step, "name",
                 without_addresses(arena, history->step_names.items[job->steps[i].name]));
        add_number(step, "seconds", to_milliseconds(job->steps[i].seconds));
        cJSON_AddItemToArray(steps, step);
    }
    return object;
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
    if (run->pull_request != 0 || run->base_branch != NULL) {
        cJSON *request = cJSON_CreateObject();
        add_number(request, "number", (double)run->pull_request);
        add_text(cJSON_AddObjectToObject(request, "base"), "ref", run->base_branch);
        cJSON_AddItemToArray(cJSON_AddArrayToObject(object, "pull_requests"), request);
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
    if (run->has_id) {
        cJSON_AddRawToObject(object, "id", arena_printf(arena, "%" PRId64, run->id));
    }
    add_text(object, "name", run->workflow_name);
    add_text(object, "path", run->path);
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
