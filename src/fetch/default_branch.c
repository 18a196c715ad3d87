/* Saves the versions that the default branch went through, back to the window's start or to a
 * commit that the clone has.
 *
 * GitHub lists the commits that touch the workflows, but of a merge it gives the branch's commits,
 * with their older dates. So the line of first parents is listed too, and the merges on it that
 * changed the workflows are found by halving. */
#include "ciplan/base/clock.h"
#include "ciplan/fetch/fetch.h"

#include <math.h>

typedef struct {
    const char *id, *first_parent;
    double at;
    bool is_merge, is_in_clone, touches_workflows;
} Commit;

typedef struct {
    Arena *arena;
    Fetch *fetch;
    double share;
    Map commits;
    VEC(Commit *) line; /* newest first */
} Branch;

static Commit *read_commit(Branch *branch, const cJSON *item)
{
    const char *id = json_string(item, "sha");
    const char *date = json_string(json_member(json_member(item, "commit"), "committer"), "date");
    const cJSON *parents = json_member(item, "parents");
    Commit *commit = is_git_id(id) ? map_get(&branch->commits, id) : NULL;
    double at = NAN;
    if (commit == NULL && is_git_id(id) && date != NULL && moment_parse(date, &at)) {
        commit = NEW(branch->arena, Commit);
        *commit = (Commit){.id = arena_strdup(branch->arena, id),
                           .first_parent = arena_strdup(
                               branch->arena, json_string(cJSON_GetArrayItem(parents, 0), "sha")),
                           .at = at,
                           .is_merge = cJSON_GetArraySize(parents) > 1};
        map_put(branch->arena, &branch->commits, commit->id, commit);
    }
    return commit;
}

/* Adds the ids of a page of commits, and moves `path` on to the next. False if there is no answer.
 */
static bool read_page(Branch *branch, const char **path, Strings *ids)
{
    Fetch *fetch = branch->fetch;
    if (!api_is_within(&fetch->api, branch->share)) {
        return false;
    }
    Arena *work = arena_create();
    Reply reply = api_get(work, &fetch->api, *path);
    bool is_read = reply.kind == REPLY_OK && cJSON_IsArray(reply.json);
    fetch->versions.are_refused = reply.kind == REPLY_REFUSED;
    for (const cJSON *item = is_read ? reply.json->child : NULL; item != NULL; item = item->next) {
        const Commit *commit = read_commit(branch, item);
        if (commit != NULL) {
            PUSH(branch->arena, *ids, commit->id);
        }
    }
    *path =
        is_read && reply.json->child != NULL ? arena_strdup(branch->arena, reply.next_page) : NULL;
    arena_destroy(work);
    return is_read;
}

static const char *path_of_commits(const Branch *branch, const char *start)
{
    return arena_printf(branch->arena, "/repos/%s/commits?per_page=100&sha=%s",
                        branch->fetch->repository, url_escape(branch->arena, start));
}

/* Follows first parents as far as they are listed. True once the line is long enough. */
static bool extend_line(Branch *branch, const char *tip)
{
    while (branch->line.count <= branch->commits.count) {
        const Commit *last =
            branch->line.count > 0 ? branch->line.items[branch->line.count - 1] : NULL;
        if (last != NULL && (last->is_in_clone || last->first_parent == NULL ||
                             last->at < branch->fetch->window.from)) {
            return true;
        }
        Commit *next = map_get(&branch->commits, last != NULL ? last->first_parent : tip);
        if (next == NULL) {
            return false;
        }
        PUSH(branch->arena, branch->line, next);
    }
    return true;
}

static bool list_line(Branch *branch)
{
    Fetch *fetch = branch->fetch;
    for (const char *path = path_of_commits(branch, fetch->store.default_branch); path != NULL;) {
        Strings ids = {0};
        if (!read_page(branch, &path, &ids)) {
            return false;
        }
        Strings own = fetch->versions.clone_is_whole ? commits_in_clone(branch->arena, fetch, &ids)
                                                     : (Strings){0};
        EACH (id, own) {
            ((Commit *)map_get(&branch->commits, *id))->is_in_clone = true;
        }
        path = ids.count == 0 || extend_line(branch, ids.items[0]) ? NULL : path;
    }
    return true;
}

static bool mark_touching(Branch *branch)
{
    Arena *arena = branch->arena;
    double since = branch->line.items[branch->line.count - 1]->at;
    Strings ids = {0};
    for (const char *path = arena_printf(arena, "%s&path=.github/workflows&since=%s",
                                         path_of_commits(branch, branch->line.items[0]->id),
                                         url_escape(arena, moment_format(arena, since)));
         path != NULL;) {
        if (!read_page(branch, &path, &ids)) {
            return false;
        }
    }
    EACH (id, ids) {
        ((Commit *)map_get(&branch->commits, *id))->touches_workflows = true;
    }
    return true;
}

/* Leaves the line's ends, and the commits at which the workflows may have changed. */
static void keep_suspects(Branch *branch)
{
    size_t count = 0;
    for (size_t i = 0; i < branch->line.count; i++) {
        Commit *commit = branch->line.items[i];
        if (commit->touches_workflows || commit->is_merge || i + 1 == branch->line.count) {
            branch->line.items[count++] = commit;
        }
    }
    branch->line.count = count;
}

/* NULL if they could not be had. */
static const SavedFile *files_at(Branch *branch, size_t place)
{
    Fetch *fetch = branch->fetch;
    const Commit *commit = branch->line.items[place];
    int number = fetch_version(fetch, commit->id, branch->share);
    SavedVersion *version = number != NONE ? &fetch->versions.saved.items[number] : NULL;
    if (version != NULL && !version->on_default_branch) {
        version->on_default_branch = true;
        version->committed_at = commit->at;
        fetch_stop_unless(fetch, versions_write(&fetch->store, &fetch->versions.saved));
    }
    return version != NULL ? version->files : NULL;
}

/* Saves each change between two places on the line, the newer ones first. */
static bool find_changes(Branch *branch, size_t newer, size_t older)
{
    const SavedFile *new_files = files_at(branch, newer);
    const SavedFile *old_files = new_files != NULL ? files_at(branch, older) : NULL;
    bool may_change = new_files != old_files;
    size_t middle = (newer + older) / 2;
    for (size_t place = newer + 1; place < older; place++) {
        const Commit *commit = branch->line.items[place];
        may_change |= commit->touches_workflows;
        middle = saved_version_of(branch->fetch, commit->id) != NONE ? place : middle;
    }
    return old_files != NULL &&
           (older - newer <= 1 || !may_change ||
            (find_changes(branch, newer, middle) && find_changes(branch, middle, older)));
}

static bool save_changes(Branch *branch)
{
    bool is_listed = list_line(branch);
    if (branch->line.count == 0 || branch->line.items[0]->is_in_clone) {
        return is_listed;
    }
    is_listed = (branch->line.count == 1 || mark_touching(branch)) && is_listed;
    keep_suspects(branch);
    return find_changes(branch, 0, branch->line.count - 1) && is_listed;
}

bool fetch_default_branch_versions(Fetch *fetch, double share)
{
    Branch branch = {.arena = arena_create(), .fetch = fetch, .share = share};
    bool is_done = fetch->store.default_branch == NULL || save_changes(&branch);
    arena_destroy(branch.arena);
    return is_done || fetch->versions.are_refused;
}
