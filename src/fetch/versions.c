/* Saves the workflow files of a commit. One request lists them with their git ids; a file costs
 * another only if neither the store nor the clone has that id. */
#include "ciplan/base/file.h"
#include "ciplan/base/hash.h"
#include "ciplan/fetch/fetch.h"
#include "ciplan/git/git.h"
#include "ciplan/workflow/project.h"

#include <math.h>
#include <string.h>

static uint64_t key_of_files(const SavedVersion *version)
{
    uint64_t key = 0;
    for (size_t i = 0; i < version->file_count; i++) {
        key = hash_text(hash_text(key, version->files[i].path), version->files[i].id);
    }
    return key;
}

/* Versions with the same files come to share them, so comparing two is comparing pointers. */
static void index_version(Fetch *fetch, int number)
{
    FetchedVersions *versions = &fetch->versions;
    SavedVersion *version = &versions->saved.items[number];
    int twin = index_get(&versions->by_files, key_of_files(version));
    version->files = twin != NONE ? versions->saved.items[twin].files : version->files;
    index_put(fetch->arena, &versions->by_files, key_of_files(version), number);
    index_put(fetch->arena, &versions->by_commit, hash_text(0, version->commit), number);
}

void fetch_versions_open(Fetch *fetch)
{
    Arena *arena = fetch->arena;
    FetchedVersions *versions = &fetch->versions;
    versions_read(&fetch->store, &versions->saved);
    for (int i = 0; i < (int)versions->saved.count; i++) {
        index_version(fetch, i);
    }
    /* Reading a file that a partial clone lacks would make git download it. */
    versions->clone_has_files =
        !fetch->has_no_clone && git_is_repository(arena, fetch->root) &&
        git_line(arena, fetch->root,
                 GIT_ARGUMENTS("config", "--get-regexp", "promisor$|partialclone")) == NULL;
    versions->clone_is_whole = versions->clone_has_files && !git_is_shallow(arena, fetch->root);
}

Strings commits_in_clone(Arena *arena, const Fetch *fetch, const Strings *commits)
{
    return fetch->versions.clone_has_files ? git_known_commits(arena, fetch->root, commits)
                                           : (Strings){0};
}

static Reply content_of(Arena *work, Fetch *fetch, const SavedFile *file, const char *ref,
                        double share)
{
    Blob own =
        fetch->versions.clone_has_files
            ? git_run(work, fetch->root, GIT_ARGUMENTS("cat-file", "blob", file->id), (Blob){0})
            : (Blob){0};
    if (own.data != NULL) {
        Reply reply = {.kind = REPLY_OK, .body.arena = work};
        buffer_append(&reply.body, own.data, own.length);
        return reply;
    }
    return api_is_within(&fetch->api, share)
               ? fetch_file(work, fetch, fetch->repository, file->path, ref)
               : (Reply){.kind = REPLY_STOPPED};
}

/* `size` is NAN if the listing gave none. */
static bool save_file(Fetch *fetch, const SavedFile *file, double size, const char *ref,
                      double share)
{
    if (file_exists(file->saved_at)) {
        return true;
    }
    Arena *work = arena_create();
    Reply reply = content_of(work, fetch, file, ref, share);
    /* A branch may have moved since it was listed. */
    bool is_saved =
        reply.kind == REPLY_OK && (isnan(size) || size == (double)reply.body.length) &&
        fetch_stop_unless(fetch,
                          store_write_file(&fetch->store, path_join(work, STORE_VERSIONS, file->id),
                                           &reply.body));
    fetch->versions.new_files += is_saved;
    arena_destroy(work);
    return is_saved;
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const SavedFile *)a)->path, ((const SavedFile *)b)->path);
}

Reply fetch_workflow_files(Fetch *fetch, const char *ref, double share, SavedVersion *version)
{
    Arena *work = arena_create();
    Reply reply = api_get(work, &fetch->api,
                          arena_printf(work, "/repos/%s/contents/.github/workflows?ref=%s",
                                       fetch->repository, url_escape(work, ref)));
    Reply outcome = {.kind = reply.kind,
                     .status = reply.status,
                     .problem = arena_strdup(fetch->arena, reply.problem)};
    const cJSON *entries = reply.kind == REPLY_OK && cJSON_IsArray(reply.json) ? reply.json : NULL;
    SavedFile *files = NEW_ARRAY(fetch->arena, SavedFile, (size_t)cJSON_GetArraySize(entries) + 1);
    size_t count = 0;
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, entries) {
        const char *name = json_string(entry, "name");
        double size = json_number(entry, "size", NAN);
        if (!text_equal(json_string(entry, "type"), "file") || !is_workflow_file_name(name) ||
            !is_git_id(json_string(entry, "sha")) || size > WORKFLOW_MAX_BYTES) {
            continue;
        }
        files[count] = saved_file_of(&fetch->store, name, json_string(entry, "sha"));
        if (save_file(fetch, &files[count], size, ref, share)) {
            count++;
        } else {
            outcome.kind = REPLY_STOPPED;
        }
    }
    arena_destroy(work);
    sort_items(files, count, sizeof *files, by_path);
    version->files = files;
    version->file_count = count;
    return outcome;
}

int saved_version_of(const Fetch *fetch, const char *commit)
{
    return index_get(&fetch->versions.by_commit, hash_text(0, commit));
}

int fetch_version(Fetch *fetch, const char *commit, double share)
{
    FetchedVersions *versions = &fetch->versions;
    int number = saved_version_of(fetch, commit);
    if (number != NONE || versions->are_refused || !api_is_within(&fetch->api, share)) {
        return number;
    }
    progress_show(&fetch->progress, api_spent_share(&fetch->api), "versions of the workflows");
    SavedVersion version = {.commit = arena_strdup(fetch->arena, commit), .committed_at = NAN};
    Reply reply = fetch_workflow_files(fetch, commit, share, &version);
    versions->are_refused = reply.kind == REPLY_REFUSED && reply.status != 404;
    /* Any other 404 is for a commit that had no workflows. */
    bool has_none = reply.status == 404 && strstr(reply.problem, "No commit") == NULL;
    if (reply.kind != REPLY_OK && !has_none) {
        return NONE;
    }
    number = (int)versions->saved.count;
    PUSH(fetch->arena, versions->saved, version);
    index_version(fetch, number);
    fetch_stop_unless(fetch, versions_write(&fetch->store, &versions->saved));
    return number;
}

/* Whether the run shows a job or a step that no earlier run of its workflow did. */
static bool shows_news(Arena *arena, Index *seen, const RunRecord *run)
{
    size_t known = seen->count;
    for (const JobRecord *job = run->jobs; job != NULL && job < run->jobs + run->job_count; job++) {
        uint64_t key = hash_text(hash_text(hash_text(0, run->path), job->name), job->labels);
        index_put(arena, seen, key, 0);
        for (size_t i = 0; i < job->step_count; i++) {
            index_put(arena, seen, hash_mix(key, job->steps[i].name), 0);
        }
    }
    return seen->count > known;
}

/* A version that one commit gave also serves the later runs that its job names fit, so the commits
 * that show something new come first. */
static Strings commits_to_ask_for(Arena *arena, const History *history, bool only_telling)
{
    Strings telling = {0};
    Strings others = {0};
    Index seen = {0};
    EACH (run, history->runs) {
        if (run->job_count > 0 && is_git_id(run->head_sha) && !run->is_foreign &&
            run->path != NULL && text_starts_with(run->path, SAVED_WORKFLOWS)) {
            Strings *list = shows_news(arena, &seen, run) ? &telling : &others;
            PUSH(arena, *list, run->head_sha);
        }
    }
    for (size_t i = others.count; !only_telling && i > 0; i--) {
        PUSH(arena, telling, others.items[i - 1]);
    }
    return telling;
}

void fetch_run_versions(Fetch *fetch, bool only_telling)
{
    Arena *arena = arena_create();
    History history = {0};
    if (fetch->api.stop == STOP_NONE && !fetch->versions.are_refused) {
        fetch_read_store(arena, fetch, &history);
    }
    Strings commits = commits_to_ask_for(arena, &history, only_telling);
    Strings own = commits.count > 0 ? commits_in_clone(arena, fetch, &commits) : commits;
    Map passed = {0};
    EACH (commit, own) {
        map_put(arena, &passed, *commit, *commit);
    }
    EACH (commit, commits) {
        if (map_get(&passed, *commit) == NULL) {
            map_put(arena, &passed, *commit, *commit);
            fetch_version(fetch, *commit, 1);
        }
    }
    arena_destroy(arena);
}
