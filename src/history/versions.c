/* Reads and writes the index of the workflow files that fetch saved. Most commits share their
 * files, so the index lists each set of files once. */
#include "ciplan/history/versions.h"

#include "ciplan/base/clock.h"
#include "ciplan/base/file.h"
#include "ciplan/base/json.h"
#include "ciplan/history/store_internal.h"
#include "ciplan/workflow/project.h"

#include <math.h>
#include <string.h>

#define INDEX STORE_VERSIONS "/index.json"

enum { LARGEST_INDEX_BYTES = 256 * 1024 * 1024 };

bool is_git_id(const char *text)
{
    size_t length = text != NULL ? strspn(text, "0123456789abcdef") : 0;
    return (length == 40 || length == 64) && text[length] == '\0';
}

bool is_workflow_file_name(const char *name)
{
    return name != NULL && strchr(name, '/') == NULL &&
           (text_ends_with(name, ".yml") || text_ends_with(name, ".yaml"));
}

SavedFile saved_file_of(const Store *store, const char *name, const char *id)
{
    Arena *arena = store->arena;
    return (SavedFile){arena_printf(arena, SAVED_WORKFLOWS "%s", name), arena_strdup(arena, id),
                       store_path(store, path_join(arena, STORE_VERSIONS, id))};
}

const Source *saved_file_read(Arena *arena, const SavedFile *file, Diagnostics *diags)
{
    return source_read(arena, file->saved_at, file->path, WORKFLOW_MAX_BYTES, diags);
}

/* Only its files are set, and they are NULL if one is not `present`. */
static SavedVersion read_file_set(const Store *store, const cJSON *set, const Map *present)
{
    SavedFile *files = NEW_ARRAY(store->arena, SavedFile, (size_t)cJSON_GetArraySize(set) + 1);
    size_t count = 0;
    const cJSON *file = NULL;
    cJSON_ArrayForEach (file, set) {
        const char *id = cJSON_GetStringValue(file);
        if (!is_workflow_file_name(file->string) || !is_git_id(id) ||
            map_get(present, id) == NULL) {
            return (SavedVersion){0};
        }
        files[count++] = saved_file_of(store, file->string, id);
    }
    return (SavedVersion){.files = files, .file_count = count};
}

/* False if anything was left out. */
static bool read_index(Arena *work, const Store *store, const cJSON *index, SavedVersions *versions)
{
    Strings names = {0};
    Map present = {0};
    folder_list(work, store_path(store, STORE_VERSIONS), &names);
    EACH (name, names) {
        map_put(work, &present, *name, *name);
    }
    SavedVersions sets = {0};
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, json_member(index, "file_sets")) {
        PUSH(work, sets, read_file_set(store, item, &present));
    }
    bool is_whole = cJSON_IsArray(json_member(index, "commits"));
    cJSON_ArrayForEach (item, json_member(index, "commits")) {
        double set = json_number(item, "file_set", NAN);
        const char *commit = json_string(item, "commit");
        if (!(set >= 0 && set < (double)sets.count) || sets.items[(size_t)set].files == NULL ||
            !is_git_id(commit)) {
            is_whole = false;
            continue;
        }
        SavedVersion version = sets.items[(size_t)set];
        version.commit = arena_strdup(store->arena, commit);
        version.committed_at = NAN;
        const char *date = json_string(item, "on_default_branch_since");
        version.on_default_branch = date != NULL && moment_parse(date, &version.committed_at);
        PUSH(store->arena, *versions, version);
    }
    return is_whole;
}

void versions_read(const Store *store, SavedVersions *versions)
{
    const char *path = store_path(store, INDEX);
    if (!file_exists(path)) {
        return;
    }
    Arena *work = arena_create();
    const Source *source = source_read(work, path, path, LARGEST_INDEX_BYTES, NULL);
    if (!read_index(work, store, json_of_source(work, source), versions)) {
        diag_warn(store->diags, (Place){.file = path}, "bad-store",
                  "some saved versions of the workflows are damaged, and are left out; `ciplan "
                  "fetch` saves them again");
    }
    arena_destroy(work);
}

static cJSON *index_of(Arena *work, const SavedVersions *versions)
{
    cJSON *index = cJSON_CreateObject();
    cJSON *sets = cJSON_AddArrayToObject(index, "file_sets");
    cJSON *commits = cJSON_AddArrayToObject(index, "commits");
    Index set_numbers = {0};
    EACH (version, *versions) {
        size_t known = set_numbers.count;
        cJSON *item = cJSON_CreateObject();
        cJSON_AddStringToObject(item, "commit", version->commit);
        cJSON_AddNumberToObject(item, "file_set",
                                index_number(work, &set_numbers, (uintptr_t)version->files));
        if (version->on_default_branch) {
            cJSON_AddStringToObject(item, "on_default_branch_since",
                                    moment_format(work, version->committed_at));
        }
        cJSON_AddItemToArray(commits, item);
        if (set_numbers.count > known) {
            cJSON *set = cJSON_CreateObject();
            for (size_t i = 0; i < version->file_count; i++) {
                cJSON_AddStringToObject(set, path_basename(version->files[i].path),
                                        version->files[i].id);
            }
            cJSON_AddItemToArray(sets, set);
        }
    }
    return index;
}

bool versions_write(const Store *store, const SavedVersions *versions)
{
    Arena *work = arena_create();
    Arena *outer = json_use_arena(work);
    Buffer text = {.arena = work};
    buffer_printf(&text, "%s\n", cJSON_PrintUnformatted(index_of(work, versions)));
    json_use_arena(outer);
    bool is_saved = store_write_file(store, INDEX, &text);
    arena_destroy(work);
    return is_saved;
}
