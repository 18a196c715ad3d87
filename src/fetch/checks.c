/* The checks that the default branch requires, by branch protection and by rulesets. */
#include "ciplan/fetch/fetch.h"

enum { MOST_PAGES_OF_RULES = 10 };

/* A check is a name, or an object with one under "context". */
static void add_checks(Arena *arena, Strings *checks, const cJSON *list)
{
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, list) {
        const char *name = cJSON_IsString(item) ? item->valuestring : json_string(item, "context");
        if (name != NULL) {
            strings_add_once(arena, checks, name);
        }
    }
}

/* These two return whether they got to know all there is. */

/* Anyone may read the branch, which sums up its protection; the rest is for administrators. */
static bool read_protection(Fetch *fetch, const char *branch, Strings *checks)
{
    Arena *arena = fetch->arena;
    const char *path = arena_printf(arena, "/repos/%s/branches/%s", fetch->repository, branch);
    Reply reply = api_get(arena, &fetch->api, path);
    if (cJSON_IsFalse(json_member(reply.json, "protected"))) {
        return true;
    }
    const cJSON *required =
        json_member(json_member(reply.json, "protection"), "required_status_checks");
    if (required == NULL) {
        reply = api_get(arena, &fetch->api,
                        arena_printf(arena, "%s/protection/required_status_checks", path));
        required = reply.kind == REPLY_OK ? reply.json : NULL;
    }
    if (!text_equal(json_string(required, "enforcement_level"), "off")) {
        add_checks(arena, checks, json_member(required, "contexts"));
        add_checks(arena, checks, json_member(required, "checks"));
    }
    return required != NULL;
}

static bool read_rulesets(Fetch *fetch, const char *branch, Strings *checks)
{
    Arena *arena = fetch->arena;
    const char *path =
        arena_printf(arena, "/repos/%s/rules/branches/%s?per_page=100", fetch->repository, branch);
    for (int page = 0; path != NULL && page < MOST_PAGES_OF_RULES; page++) {
        Reply reply = api_get(arena, &fetch->api, path);
        if (reply.kind != REPLY_OK) {
            /* Older servers have no rulesets, nor have private repositories on the free plan. */
            const char *message = json_string(reply.json, "message");
            return reply.status == 404 || (message != NULL && text_starts_with(message, "Upgrade"));
        }
        const cJSON *rule = NULL;
        cJSON_ArrayForEach (rule, reply.json) {
            add_checks(arena, checks,
                       json_member(json_member(rule, "parameters"), "required_status_checks"));
        }
        path = reply.next_page;
    }
    return path == NULL;
}

void fetch_required_checks(Fetch *fetch)
{
    Store *store = &fetch->store;
    if (store->default_branch == NULL || fetch->api.stop != STOP_NONE) {
        return;
    }
    const char *branch = url_escape(fetch->arena, store->default_branch);
    Strings checks = {0};
    bool knows_protection = read_protection(fetch, branch, &checks);
    fetch->checks_were_read = read_rulesets(fetch, branch, &checks) && knows_protection;
    /* What a token with more rights has read stays. */
    for (size_t i = 0; !fetch->checks_were_read && i < store->required_checks.count; i++) {
        strings_add_once(fetch->arena, &checks, store->required_checks.items[i]);
    }
    strings_sort(&checks);
    store->required_checks = checks;
    fetch_save(fetch, &(Buffer){0});
}
