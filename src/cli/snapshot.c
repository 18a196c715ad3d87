/* Reads a repository's workflows and settings as they are in a folder or in git. */
#include "ciplan/cli/snapshot.h"

#include "ciplan/base/file.h"
#include "ciplan/cli/no_clone.h"
#include "ciplan/edit/unified.h"
#include "ciplan/git/git.h"

#include <stdlib.h>
#include <string.h>

static const char *const SETTINGS_PATHS[] = {SETTINGS_PATH, ".github/ciplan.yaml"};

/* NULL if there is no such path. */
static const char *real_path(Arena *arena, const char *path)
{
    char *real = realpath(path, NULL);
    const char *copy = real != NULL ? arena_strdup(arena, real) : NULL;
    free(real);
    return copy;
}

/* A file outside any .github is named from here, which may lie below the root. */
static const char *path_from_root(Arena *arena, Location location)
{
    const char *folder = real_path(arena, path_dirname(arena, location.file));
    if (folder == NULL || text_starts_with(location.path, ".github/")) {
        return location.path;
    }
    const char *real = path_join(arena, folder, path_basename(location.file));
    const char *root = arena_printf(arena, "%s/", real_path(arena, location.root));
    if (text_starts_with(real, root)) {
        return real + strlen(root);
    }
    return text_equal(location.root, ".") ? location.path : real;
}

bool cli_locate(Cli *cli, const char **root, Strings *named)
{
    Arena *arena = cli->arena;
    *root = repository_root(arena);
    if (!cli_use_cached_copy(cli)) {
        return false;
    }
    EACH (argument, cli->operands) {
        Location location = repository_locate(arena, *argument);
        if (argument > cli->operands.items &&
            !text_equal(real_path(arena, location.root), real_path(arena, *root))) {
            cli_usage_error(cli, "%s and %s are in different repositories; name one at a time",
                            cli->operands.items[0], *argument);
            return false;
        }
        *root = location.root;
        if (location.path != NULL) {
            strings_add_once(arena, named, path_from_root(arena, location));
        }
    }
    return true;
}

static bool is_workflow_path(const char *path)
{
    return text_starts_with(path, WORKFLOWS_FOLDER "/") &&
           strchr(path + strlen(WORKFLOWS_FOLDER "/"), '/') == NULL &&
           (text_ends_with(path, ".yml") || text_ends_with(path, ".yaml"));
}

Strings paths_reached_from(Arena *arena, const Sources *files, const Strings *named)
{
    Strings reached = {0};
    EACH (path, *named) {
        PUSH(arena, reached, *path);
    }
    for (size_t i = 0; i < reached.count; i++) {
        const Source *caller = sources_find(files, reached.items[i]);
        for (size_t j = 0; caller != NULL && j < files->count; j++) {
            const char *path = files->items[j]->path;
            if (strstr(caller->text, arena_printf(arena, "/%s", path)) != NULL) {
                strings_add_once(arena, &reached, path);
            }
        }
    }
    return reached;
}

static bool stand_alone(const Strings *named)
{
    EACH (path, *named) {
        if (is_workflow_path(*path)) {
            return false;
        }
    }
    return named->count > 0;
}

/* A draft of a workflow would otherwise lose its runs to the file that it is a draft of. */
static Sources files_that_count(Arena *arena, Sources files, const Strings *named)
{
    if (!stand_alone(named)) {
        return files;
    }
    Strings reached = paths_reached_from(arena, &files, named);
    Sources kept = {0};
    EACH (file, files) {
        if (strings_contain(&reached, (*file)->path)) {
            PUSH(arena, kept, *file);
        }
    }
    return kept;
}

static const Source *read_if_there(Arena *arena, const char *root, const char *path,
                                   Diagnostics *diags)
{
    return file_exists(path_join(arena, root, path)) ? project_read_file(arena, root, path, diags)
                                                     : NULL;
}

Snapshot snapshot_of_folder(Arena *arena, const char *root, const Strings *named,
                            Diagnostics *diags)
{
    Sources files = project_read_files(arena, root, stand_alone(named) ? NULL : diags);
    EACH (path, *named) {
        const Source *file =
            is_workflow_path(*path) ? NULL : read_if_there(arena, root, *path, diags);
        if (file != NULL) {
            PUSH(arena, files, file);
        }
    }
    Snapshot snapshot = {files_that_count(arena, files, named), NULL};
    for (size_t i = 0; i < COUNT_OF(SETTINGS_PATHS) && snapshot.settings == NULL; i++) {
        snapshot.settings = read_if_there(arena, root, SETTINGS_PATHS[i], diags);
    }
    return snapshot;
}

Sources snapshot_of_loose_files(Arena *arena, const char *folder, Diagnostics *diags)
{
    Strings names = {0};
    Sources files = {0};
    folder_list(arena, folder, &names);
    EACH (name, names) {
        const char *path = path_join(arena, WORKFLOWS_FOLDER, *name);
        const char *file = path_join(arena, folder, *name);
        Source *source = is_workflow_path(path)
                             ? source_read(arena, file, file, WORKFLOW_MAX_BYTES, diags)
                             : NULL;
        if (source != NULL) {
            source->path = path;
            PUSH(arena, files, source);
        }
    }
    return files;
}

bool snapshot_of_git(Arena *arena, const char *root, const char *commit, const Strings *named,
                     Snapshot *snapshot, Diagnostics *diags)
{
    Strings listed = {0};
    Strings paths = {0};
    bool readable = git_list_files(arena, root, commit, WORKFLOWS_FOLDER, &listed);
    EACH (path, listed) {
        if (is_workflow_path(*path)) {
            strings_add_once(arena, &paths, *path);
        }
    }
    EACH (path, *named) {
        if (**path != '/' && !text_starts_with(*path, "../")) {
            strings_add_once(arena, &paths, *path);
        }
    }
    size_t workflow_count = paths.count;
    for (size_t i = 0; i < COUNT_OF(SETTINGS_PATHS); i++) {
        PUSH(arena, paths, SETTINGS_PATHS[i]);
    }
    const Blob *contents = readable ? git_read_files(arena, root, commit, &paths) : NULL;
    if (contents == NULL) {
        return diag_error(diags, NOWHERE, "git", "git could not read the workflows of %s",
                          commit != NULL ? commit : "the index");
    }
    *snapshot = (Snapshot){0};
    for (size_t i = 0; i < paths.count; i++) {
        const Source *file = contents[i].data == NULL
                                 ? NULL
                                 : source_decode(arena, contents[i].data, contents[i].length,
                                                 paths.items[i], WORKFLOW_MAX_BYTES, diags);
        if (i >= workflow_count) {
            snapshot->settings = snapshot->settings != NULL ? snapshot->settings : file;
        } else if (file != NULL) {
            PUSH(arena, snapshot->files, file);
        }
    }
    snapshot->files = files_that_count(arena, snapshot->files, named);
    return true;
}

bool cli_has_named(Cli *cli, const Strings *named, const Sources *files, const Sources *others)
{
    Strings present = {0};
    EACH (file, *files) {
        PUSH(cli->arena, present, path_basename((*file)->path));
    }
    bool was_unreadable = cli_failed(cli);
    bool has_all = true;
    EACH (path, *named) {
        if (sources_find(files, *path) != NULL || sources_find(others, *path) != NULL) {
            continue;
        }
        has_all = false;
        const char *nearest = text_nearest(path_basename(*path), present.items, present.count);
        if (!was_unreadable) {
            diag_error(
                &cli->diags, (Place){.file = *path}, "no-workflow", "there is no such file%s",
                nearest != NULL ? arena_printf(cli->arena, "; did you mean %s?", nearest) : "");
        }
    }
    return has_all;
}
