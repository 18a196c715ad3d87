/* Where there is no clone, writes what the other commands would read from one: the default
 * branch's workflows, the local actions that they use, and the settings. */
#include "ciplan/base/file.h"
#include "ciplan/config/repository.h"
#include "ciplan/fetch/fetch.h"
#include "ciplan/workflow/leg_steps.h"

#include <string.h>
#include <unistd.h>

/* Of the budget; the runs need the rest. */
static const double CHECKOUT_SHARE = 0.4;

static void write_file(Fetch *fetch, const char *path, const char *bytes, size_t length)
{
    const char *file = path_join(fetch->arena, fetch->root, path);
    fetch_stop_unless(fetch, folder_make(path_dirname(fetch->arena, file), fetch->diags) &&
                                 file_write_atomic(file, bytes, length, fetch->diags));
}

/* Brings one file up to date, as far as the budget allows. Gives whether it is there. */
static bool update_file(Fetch *fetch, const char *path)
{
    const char *file = path_join(fetch->arena, fetch->root, path);
    if (api_is_within(&fetch->api, CHECKOUT_SHARE)) {
        Reply reply =
            fetch_file(fetch->arena, fetch, fetch->repository, path, fetch->store.default_branch);
        if (reply.kind == REPLY_OK) {
            write_file(fetch, path, buffer_text(&reply.body), reply.body.length);
        } else if (reply.status == 404) {
            (void)unlink(file);
        }
    }
    return file_exists(file);
}

/* The path comes from a stranger's workflow, and must stay below the root and out of the store. */
static const Source *read_action(const void *state, Arena *arena, const char *path)
{
    Fetch *fetch = (Fetch *)state;
    const char *bounded = text_lower(arena, arena_printf(arena, "/%s", path));
    bool is_safe = strstr(bounded, "//") == NULL && strstr(bounded, "..") == NULL &&
                   strstr(bounded, "/" STORE_FOLDER "/") == NULL &&
                   strstr(bounded, "/.git/") == NULL;
    return is_safe && update_file(fetch, path) ? project_read_file(arena, fetch->root, path, NULL)
                                               : NULL;
}

/* Working out each job's steps asks for every action that they use. */
static void update_actions(Fetch *fetch)
{
    Arena *arena = fetch->arena;
    Diagnostics ignored = {.arena = arena};
    LocalActions actions = {.arena = arena, .reader = {read_action, fetch}};
    const Project *project = project_load(arena, project_read_files(arena, fetch->root, &ignored),
                                          (RemoteReader){.actions = &actions}, &ignored);
    EACH (workflow, project->workflows) {
        for (size_t i = 0; !(*workflow)->broken && i < (*workflow)->jobs.count; i++) {
            job_steps(arena, *workflow, &(*workflow)->jobs.items[i]);
        }
    }
}

static void write_workflows(Fetch *fetch, const SavedVersion *today, bool is_whole)
{
    Arena *arena = fetch->arena;
    Strings written = {0};
    for (const SavedFile *file = today->files; file < today->files + today->file_count; file++) {
        const Source *source = saved_file_read(arena, file, NULL);
        size_t length = 0;
        const char *bytes = source != NULL ? source_encode(arena, source, &length) : NULL;
        if (bytes != NULL) {
            write_file(fetch, file->path, bytes, length);
            PUSH(arena, written, path_basename(file->path));
        }
    }
    const char *folder = path_join(arena, fetch->root, SAVED_WORKFLOWS);
    Strings names = {0};
    fetch_stop_unless(fetch, folder_make(folder, fetch->diags));
    folder_list(arena, folder, &names);
    EACH (name, names) {
        if (is_whole && !strings_contain(&written, *name)) {
            (void)unlink(path_join(arena, folder, *name));
        }
    }
}

void fetch_checkout(Fetch *fetch)
{
    if (fetch->store.default_branch == NULL) {
        return;
    }
    progress_show(&fetch->progress, api_spent_share(&fetch->api), "workflows");
    SavedVersion today = {0};
    Reply reply = fetch_workflow_files(fetch, fetch->store.default_branch, CHECKOUT_SHARE, &today);
    bool is_whole = reply.kind == REPLY_OK || reply.status == 404;
    write_workflows(fetch, &today, is_whole);
    if (reply.kind == REPLY_STOPPED) {
        diag_warn(fetch->diags, NOWHERE, "missing-workflows",
                  "not all the workflows were fetched yet; run it again for the rest");
    } else if (!is_whole) {
        diag_warn(fetch->diags, NOWHERE, "missing-workflows",
                  "cannot get the workflows: %s. The token needs read access to contents",
                  reply.problem);
    } else {
        (void)(update_file(fetch, SETTINGS_PATH) || update_file(fetch, ".github/ciplan.yaml"));
        update_actions(fetch);
    }
}
