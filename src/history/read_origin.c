/* What caused a run and what it ran, from a run's JSON. All of it is optional, so a member of
 * another shape than GitHub's reads as missing. */
#include "ciplan/history/endpoint.h"
#include "ciplan/history/json_fields.h"

#include <string.h>

/* Scripts often reduce an object to its name. */
static const char *name_of(const cJSON *item, const char *key)
{
    return cJSON_IsString(item) ? item->valuestring : json_string(item, key);
}

const char *repository_name(const cJSON *repository)
{
    return name_of(repository, "full_name");
}

static void read_actor(const cJSON *actor, RunRecord *run)
{
    const char *login = name_of(actor, "login");
    const char *type = json_string(actor, "type");
    bool is_bot = text_equal(type, "Bot") || (login != NULL && text_ends_with(login, "[bot]"));
    if (login != NULL || type != NULL) {
        run->by_bot = is_bot ? RECORDED_YES : RECORDED_NO;
        run->bot = is_bot ? login : NULL;
    }
}

/* False where either name is not known. */
static bool is_other_repository(const Fields *fields, const char *name)
{
    const char *own = repository_name(fields->members[FIELD_REPOSITORY]);
    own = own != NULL ? own : fields->reader->builder->history.repository;
    return own != NULL && name != NULL && !text_equal_nocase(own, name);
}

/* True unless the record shows that the pull request goes into another repository. */
static bool targets_repository(const Fields *fields, const cJSON *request)
{
    const cJSON *own = fields->members[FIELD_REPOSITORY];
    const cJSON *target = json_member(json_member(request, "base"), "repo");
    double own_id = json_number(own, "id", 0);
    double target_id = json_number(target, "id", 0);
    if (own_id != 0 && target_id != 0) {
        return own_id == target_id;
    }
    const char *url = json_string(target, "url");
    const char *in_url = url != NULL ? strstr(url, "/repos/") : NULL;
    return !is_other_repository(fields, in_url != NULL ? in_url + strlen("/repos/")
                                                       : repository_name(target));
}

static const Strings *read_labels(Builder *builder, const cJSON *list)
{
    builder->request_labels.count = 0;
    const cJSON *label = NULL;
    cJSON_ArrayForEach (label, list) {
        if (name_of(label, "name") != NULL) {
            PUSH(builder->scratch, builder->request_labels, name_of(label, "name"));
        }
    }
    return cJSON_IsArray(list) ? &builder->request_labels : NULL;
}

/* GitHub lists any open pull request that matches the run's branch, whatever caused the run. */
static void read_pull_request(const Fields *fields, RunRecord *run)
{
    const cJSON *request = member_objects(fields, FIELD_PULL_REQUESTS);
    while (request != NULL && !targets_repository(fields, request)) {
        request = request->next;
    }
    if (request == NULL || run->event == NULL || !text_starts_with(run->event, "pull_request")) {
        return;
    }
    double number = json_number(request, "number", 0);
    run->pull_request = number >= 1 && number <= INT32_MAX ? (int64_t)number : 0;
    run->base_branch = json_string(json_member(request, "base"), "ref");
    run->base_sha = json_string(json_member(request, "base"), "sha");
    run->labels = read_labels(fields->reader->builder, json_member(request, "labels"));
    const cJSON *draft = json_member(request, "draft");
    if (cJSON_IsBool(draft)) {
        run->is_draft = cJSON_IsTrue(draft) ? RECORDED_YES : RECORDED_NO;
    }
}

static void read_callees(Builder *builder, const cJSON *list, RunRecord *run)
{
    builder->callees.count = 0;
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, list) {
        CalledWorkflow callee = {json_string(item, "path"), json_string(item, "sha")};
        if (callee.path != NULL && callee.path[0] != '\0' && callee.path[0] != '@') {
            PUSH(builder->scratch, builder->callees, callee);
        }
    }
    run->callees = builder->callees.items;
    run->callee_count = builder->callees.count;
}

/* A ruleset's workflow shows by its address, or by OWNER/REPO before its path. */
static bool is_from_elsewhere(const Fields *fields, const char *path)
{
    const char *url = cJSON_GetStringValue(fields->members[FIELD_WORKFLOW_URL]);
    const char *folder = path != NULL ? strstr(path, "/.github/workflows/") : NULL;
    const char *home = folder != NULL ? arena_strndup(fields->reader->builder->scratch, path,
                                                      (size_t)(folder - path))
                                      : NULL;
    return (url != NULL && strstr(url, RULESET_WORKFLOWS) != NULL) ||
           (is_repository_name(home) && is_other_repository(fields, home));
}

void read_run_origin(const Fields *fields, RunRecord *run)
{
    read_actor(fields->members[FIELD_ACTOR], run);
    read_pull_request(fields, run);
    read_callees(fields->reader->builder, fields->members[FIELD_CALLEES], run);
    double id = cJSON_GetNumberValue(fields->members[FIELD_WORKFLOW_ID]);
    run->workflow_id = id >= 1 && id <= LARGEST_ID ? (int64_t)id : 0;
    run->is_foreign = is_from_elsewhere(fields, run->path);
}
