/* The start of a fetch, and what its steps share. */
#include "ciplan/fetch/fetch.h"

#include "ciplan/history/endpoint.h"

bool fetch_fail(Fetch *fetch, const char *what, const Reply *reply)
{
    if (reply->kind == REPLY_STOPPED) {
        return false;
    }
    const char *hint = "";
    if (reply->kind == REPLY_REFUSED) {
        hint = fetch->api.token.secret != NULL
                   ? ". Check the name, and that the token may read the repository's Actions"
                   : ". A private repository needs a token: set GH_TOKEN or run `gh auth login`";
    }
    fetch->api.stop = STOP_ERROR;
    return diag_error(
        fetch->diags, NOWHERE, "fetch", "cannot %s: %s%s", what,
        reply->kind == REPLY_OK ? "the answer is not that of GitHub's API" : reply->problem, hint);
}

bool fetch_stop_unless(Fetch *fetch, bool is_done)
{
    fetch->api.stop = is_done ? fetch->api.stop : STOP_ERROR;
    return is_done;
}

Reply fetch_file(Arena *arena, Fetch *fetch, const char *repository, const char *path,
                 const char *ref)
{
    return api_get_file(arena, &fetch->api,
                        arena_printf(arena, "/repos/%s/contents/%s?ref=%s", repository,
                                     url_escape(arena, path), url_escape(arena, ref)));
}

bool fetch_save(Fetch *fetch, const Buffer *lines)
{
    return fetch_stop_unless(fetch, store_commit(&fetch->store, lines));
}

bool fetch_read_store(Arena *arena, Fetch *fetch, History *history)
{
    Builder builder = builder_open(arena, fetch->diags);
    bool is_read = store_read_runs(&fetch->store, &builder);
    builder.diags = NULL;
    *history = is_read ? builder_finish(&builder, fetch->window) : (History){0};
    builder_close(&builder);
    return fetch_stop_unless(fetch, is_read);
}

static Reply ask_for_repository(Fetch *fetch, const char *name)
{
    return api_get(fetch->arena, &fetch->api, arena_printf(fetch->arena, "/repos/%s", name));
}

/* A store under another name is this repository's only if GitHub leads from that name to it. */
static bool adopt_store(Fetch *fetch, const char *asked)
{
    Store *store = &fetch->store;
    const char *stored = store->repository;
    if (stored == NULL || text_equal_nocase(stored, fetch->repository)) {
        return true;
    }
    if (store->runs_bytes == 0) {
        store->listed.count = store->unfinished.count = store->required_checks.count = 0;
        return true;
    }
    bool is_renamed = text_equal_nocase(stored, asked);
    if (!is_renamed && is_repository_name(stored)) {
        Reply reply = ask_for_repository(fetch, stored);
        if (reply.kind != REPLY_OK && reply.kind != REPLY_REFUSED) {
            return fetch_fail(fetch, arena_printf(fetch->arena, "read %s", stored), &reply);
        }
        is_renamed = text_equal(json_string(reply.json, "full_name"), fetch->repository);
    }
    if (is_renamed) {
        strings_add_once(fetch->arena, &store->former_names, stored);
    }
    return is_renamed ||
           diag_error(fetch->diags, NOWHERE, "other-repository",
                      "%s/ holds the history of %s, not of %s: fetch in another folder, or move "
                      "it aside",
                      store->folder, stored, fetch->repository);
}

static void say_waiting(void *progress)
{
    progress_say(progress, STORE_IS_BUSY);
}

/* What GitHub says of fetch->repository, which gets today's name. NULL after an error. */
static const cJSON *read_repository(Fetch *fetch)
{
    Arena *arena = fetch->arena;
    const char *asked = fetch->repository;
    Reply reply = ask_for_repository(fetch, asked);
    const char *name = json_string(reply.json, "full_name");
    if (reply.kind != REPLY_OK || !is_repository_name(name)) {
        fetch_fail(fetch, arena_printf(arena, "read %s at %s", asked, fetch->api.base_url), &reply);
        return NULL;
    }
    if (!text_equal_nocase(asked, name)) {
        progress_say(&fetch->progress, arena_printf(arena, "%s is now %s.", asked, name));
    }
    const char *parent = json_string(json_member(reply.json, "parent"), "full_name");
    fetch->repository = name;
    fetch->parent = is_repository_name(parent) ? parent : NULL;
    return reply.json;
}

bool fetch_open(Fetch *fetch)
{
    Arena *arena = fetch->arena;
    const char *asked = fetch->repository;
    const cJSON *about = read_repository(fetch);
    /* A pull request's runs are in the repository that it goes into. */
    if (about != NULL && fetch->is_guess && fetch->parent != NULL) {
        progress_say(&fetch->progress,
                     arena_printf(arena,
                                  "%s is a fork, so these are the runs of %s. `ciplan fetch %s` "
                                  "takes a fork's own.",
                                  fetch->repository, fetch->parent, fetch->repository));
        asked = fetch->repository = fetch->parent;
        about = read_repository(fetch);
    }
    if (about == NULL) {
        return false;
    }
    double before_lock = api_clock();
    bool is_locked = store_lock(arena, store_folder(arena, fetch->root), &fetch->store, say_waiting,
                                &fetch->progress, fetch->diags);
    fetch->api.started_at += api_clock() - before_lock;
    if (!is_locked || !adopt_store(fetch, asked)) {
        return false;
    }
    fetch->store.repository = fetch->repository;
    fetch->store.default_branch = json_string(about, "default_branch");
    fetch->store.is_public = cJSON_IsFalse(json_member(about, "private"));
    fetch_versions_open(fetch);
    return fetch_save(fetch, &(Buffer){0});
}
