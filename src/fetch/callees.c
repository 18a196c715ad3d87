/* Saves the workflows of other repositories that this one's call. The workflows are loaded as for
 * any command, with a reader of remote files that downloads them. */
#include "ciplan/base/file.h"
#include "ciplan/config/repository.h"
#include "ciplan/fetch/fetch.h"
#include "ciplan/history/endpoint.h"

#include <string.h>

typedef struct {
    Fetch *fetch;
    Settings settings;
    RemoteReader on_disk;
    Map ref_by_file;
} Downloader;

/* Its name becomes a path on this machine. */
static bool is_workflow_file(const char *repository, const char *path)
{
    return is_repository_name(repository) && text_starts_with(path, SAVED_WORKFLOWS) &&
           is_workflow_file_name(path + strlen(SAVED_WORKFLOWS));
}

static void download(Fetch *fetch, const char *repository, const char *path, const char *ref)
{
    Arena *arena = fetch->arena;
    const char *name = arena_printf(arena, "%s/%s@%s", repository, path, ref);
    Reply reply = fetch_file(arena, fetch, repository, path, ref);
    if (reply.kind == REPLY_STOPPED) {
        return;
    }
    const Source *source = source_decode(arena, buffer_text(&reply.body), reply.body.length, name,
                                         WORKFLOW_MAX_BYTES, NULL);
    if (reply.kind != REPLY_OK || source == NULL ||
        node_get(yaml_read(arena, source, &(Diagnostics){.arena = arena}), "jobs") == NULL) {
        diag_warn(fetch->diags, NOWHERE, "missing-callee", "cannot get the called workflow %s: %s",
                  name, reply.kind != REPLY_OK ? reply.problem : "the answer is no workflow");
        return;
    }
    const char *file = arena_printf(arena, "remotes/%s/%s", text_lower(arena, repository), path);
    if (fetch_stop_unless(fetch, store_write_file(&fetch->store, file, &reply.body))) {
        PUSH(arena, fetch->callees, name);
    }
}

static const Source *read_remote(const void *state, Arena *arena, const char *repository,
                                 const char *path, const char *ref, Diagnostics *diags)
{
    Downloader *downloader = (Downloader *)state;
    Fetch *fetch = downloader->fetch;
    const char *file = path_join(arena, text_lower(arena, repository), path);
    const char *saved_ref = map_get(&downloader->ref_by_file, file);
    if (saved_ref != NULL && !text_equal(saved_ref, ref)) {
        diag_warn(fetch->diags, NOWHERE, "callee-refs",
                  "%s is called at both %s and %s; the copy of %s stands for both", file, saved_ref,
                  ref, saved_ref);
    } else if (saved_ref == NULL && ref != NULL && is_workflow_file(repository, path) &&
               setting_lookup(&downloader->settings.remotes, repository) == NULL) {
        map_put(arena, &downloader->ref_by_file, file, ref);
        download(fetch, repository, path, ref);
    }
    return downloader->on_disk.read(downloader->on_disk.state, arena, repository, path, ref, diags);
}

void fetch_callees(Fetch *fetch)
{
    Arena *arena = fetch->arena;
    /* Faults in the workflows are for the other commands to report. */
    Diagnostics ignored = {.arena = arena};
    Downloader downloader = {.fetch = fetch};
    repository_settings(arena, fetch->root, &downloader.settings, &ignored);
    downloader.on_disk = repository_remotes(arena, fetch->root, &downloader.settings);
    project_load(arena, project_read_files(arena, fetch->root, &ignored),
                 (RemoteReader){.read = read_remote, .state = &downloader}, &ignored);
}
