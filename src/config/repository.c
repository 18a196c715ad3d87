#include "ciplan/config/repository.h"

#include "ciplan/base/file.h"
#include "ciplan/config/store_folder.h"
#include "ciplan/git/git.h"
#include "ciplan/workflow/fields.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char FOLDER[] = ".github/workflows";

static const char *real_path(Arena *arena, const char *path)
{
    char *real = realpath(path, NULL);
    const char *copy = arena_strdup(arena, real);
    free(real);
    return copy;
}

const char *repository_root(Arena *arena)
{
    const char *folder = ".";
    for (const char *real = real_path(arena, "."); real != NULL;) {
        if (file_is_folder(path_join(arena, folder, FOLDER)) ||
            file_exists(path_join(arena, folder, ".git"))) {
            return folder;
        }
        folder = path_join(arena, folder, "..");
        real = text_equal(real, "/") ? NULL : path_dirname(arena, real);
    }
    return ".";
}

/* Where the last folder named .github starts in `path`, or NULL. */
static const char *last_github_folder(const char *path)
{
    const char *last = NULL;
    for (const char *at = path; (at = strstr(at, ".github/")) != NULL; at++) {
        last = at == path || at[-1] == '/' ? at : last;
    }
    return last;
}

static bool is_same_folder(const char *one, const char *other)
{
    struct stat first;
    struct stat second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* The repository around the current folder has one name, however it was reached. */
static const char *root_before(Arena *arena, const char *path, const char *folder)
{
    size_t length = (size_t)(folder - path);
    const char *root = arena_strndup(arena, path, length > 1 ? length - 1 : length);
    if (length == 0 || is_same_folder(root, ".")) {
        return ".";
    }
    const char *around = repository_root(arena);
    return is_same_folder(root, around) ? around : root;
}

static Location locate_file(Arena *arena, const char *named)
{
    const char *path = named;
    const char *folder = last_github_folder(path);
    if (folder == NULL || strstr(folder, "./") != NULL || strstr(folder, "//") != NULL) {
        /* Only the folder is resolved: a workflow may be a link to a file elsewhere. */
        const char *real = real_path(arena, path_dirname(arena, named));
        path = real != NULL ? path_join(arena, real, path_basename(named)) : named;
        folder = last_github_folder(path);
    }
    if (folder != NULL) {
        return (Location){root_before(arena, path, folder), folder, named};
    }
    const char *root = repository_root(arena);
    const char *inside = path_join(arena, FOLDER, named);
    if (strchr(named, '/') == NULL && !file_exists(named) &&
        file_exists(path_join(arena, root, inside))) {
        return (Location){root, inside, path_join(arena, root, inside)};
    }
    return (Location){root, named, named};
}

Location repository_locate(Arena *arena, const char *named)
{
    if (!file_is_folder(named)) {
        return locate_file(arena, named);
    }
    const char *workflows = path_join(arena, named, FOLDER);
    Location any =
        locate_file(arena, path_join(arena, file_is_folder(workflows) ? workflows : named, "*"));
    const char *folder = path_dirname(arena, any.path);
    return text_equal(folder, FOLDER) || text_equal(folder, ".github")
               ? (Location){.root = any.root}
               : (Location){any.root, named, named};
}

Location repository_locate_after(Arena *arena, Location last, const char *named)
{
    bool is_neighbour = last.path != NULL && strchr(named, '/') != NULL &&
                        text_equal(path_dirname(arena, last.path), FOLDER) &&
                        text_equal(path_dirname(arena, last.file), path_dirname(arena, named)) &&
                        (text_ends_with(named, ".yml") || text_ends_with(named, ".yaml"));
    return is_neighbour
               ? (Location){last.root, path_join(arena, FOLDER, path_basename(named)), named}
               : repository_locate(arena, named);
}

const Source *repository_read_named(Arena *arena, Location location, Diagnostics *diags)
{
    Diagnostics own = {.arena = arena};
    const Source *file = source_read(arena, location.file, location.path, WORKFLOW_MAX_BYTES, &own);
    if (file != NULL || text_equal(location.file, "-") || file_exists(location.file)) {
        diag_merge(diags, &own);
        return file;
    }
    Strings names = {0};
    folder_list(arena, path_join(arena, location.root, FOLDER), &names);
    diag_error(diags, (Place){.file = location.path}, "no-workflow", "there is no such file%s",
               suggestion(arena, path_basename(location.path), names.items, names.count));
    return NULL;
}

void repository_report_empty(const char *root, Diagnostics *diags)
{
    diag_error(diags, NOWHERE, "no-workflow",
               "there are no workflows in %s; run ciplan in a repository, name one with -C or as "
               "OWNER/REPO, or name a workflow file",
               path_join(diags->arena, root, FOLDER));
}

bool repository_settings(Arena *arena, const char *root, Settings *settings, Diagnostics *diags)
{
    static const char *const paths[] = {SETTINGS_PATH, ".github/ciplan.yaml"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (file_exists(path_join(arena, root, paths[i]))) {
            const Source *source = project_read_file(arena, root, paths[i], diags);
            return settings_read(arena, source, settings, diags) && source != NULL;
        }
    }
    return settings_read(arena, NULL, settings, diags);
}

typedef struct {
    const char *root;
    SettingPairs folders;
} Remotes;

/* One copy serves every ref. */
static const Source *read_remote(const void *state, Arena *arena, const char *repository,
                                 const char *path, const char *ref, Diagnostics *diags)
{
    (void)ref;
    const Remotes *remotes = state;
    const char *shared = file_exists(path_join(arena, remotes->root, STORE_FOLDER))
                             ? NULL
                             : real_path(arena, store_folder(arena, remotes->root));
    const char *saved = path_join(arena, shared != NULL ? shared : STORE_FOLDER, "remotes");
    const char *folders[] = {setting_lookup(&remotes->folders, repository),
                             path_join(arena, saved, repository),
                             path_join(arena, saved, text_lower(arena, repository))};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (folders[i] == NULL) {
            continue;
        }
        const char *whole = path_join(arena, folders[i], path);
        const char *flat = path_join(arena, folders[i], path_basename(path));
        const char *found = file_exists(path_join(arena, remotes->root, whole)) ? whole : flat;
        if (file_exists(path_join(arena, remotes->root, found))) {
            return project_read_file(arena, remotes->root, found, diags);
        }
    }
    if (folders[0] != NULL) {
        diag_error(diags, (Place){.file = SETTINGS_PATH}, "missing-remote",
                   "`remotes` puts %s in %s, which has neither %s nor %s", repository, folders[0],
                   path, path_basename(path));
    }
    return NULL;
}

typedef struct {
    const char *root, *commit;
} Moment;

static const Source *read_at_moment(const void *state, Arena *arena, const char *path)
{
    const Moment *moment = state;
    if (moment->commit == NULL) {
        return file_exists(path_join(arena, moment->root, path))
                   ? project_read_file(arena, moment->root, path, NULL)
                   : NULL;
    }
    const char *commit = *moment->commit != '\0' ? moment->commit : NULL;
    const Blob *blob = git_read_files(arena, moment->root, commit, &(Strings){&path, 1, 1});
    return blob != NULL && blob->data != NULL
               ? source_decode(arena, blob->data, blob->length, path, WORKFLOW_MAX_BYTES, NULL)
               : NULL;
}

LocalActions *repository_actions(Arena *arena, const char *root, const char *commit)
{
    LocalActions *actions = NEW(arena, LocalActions);
    actions->arena = arena;
    actions->reader =
        (FileReader){read_at_moment, arena_copy(arena, &(Moment){root, commit}, 1, sizeof(Moment))};
    return actions;
}

RemoteReader repository_remotes(Arena *arena, const char *root, const Settings *settings)
{
    Remotes *remotes = NEW(arena, Remotes);
    *remotes = (Remotes){root, settings->remotes};
    return (RemoteReader){read_remote, remotes, repository_actions(arena, root, NULL)};
}
