/* store.json: how much of runs.jsonl counts, and what is known of the repository. */
#include "ciplan/base/clock.h"
#include "ciplan/base/file.h"
#include "ciplan/base/json.h"
#include "ciplan/history/store_internal.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

enum { LARGEST_MANIFEST_BYTES = 16 * 1024 * 1024 };

static bool read_moment(const cJSON *text, double *moment)
{
    return cJSON_IsString(text) && moment_parse(text->valuestring, moment);
}

static bool read_names(Arena *arena, const cJSON *list, Strings *names)
{
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, list) {
        if (!cJSON_IsString(item)) {
            return false;
        }
        PUSH(arena, *names, item->valuestring);
    }
    return true;
}

static bool read_periods(Arena *arena, const cJSON *list, Periods *periods)
{
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, list) {
        Period period = {0};
        if (!read_moment(json_member(item, "from"), &period.from) ||
            !read_moment(json_member(item, "until"), &period.until)) {
            return false;
        }
        periods_add(arena, periods, period);
    }
    return true;
}

static bool read_unfinished(Arena *arena, const cJSON *list, UnfinishedRuns *runs)
{
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, list) {
        double id = json_number(item, "id", NAN);
        double created_at = 0;
        if (!(id >= 0 && id < 1e16) || !read_moment(json_member(item, "created_at"), &created_at)) {
            return false;
        }
        PUSH(arena, *runs, (UnfinishedRun){.id = (int64_t)id, .created_at = created_at});
    }
    return true;
}

static bool read_fields(Store *store, const cJSON *manifest)
{
    Arena *arena = store->arena;
    double format = json_number(manifest, "format", NAN);
    double bytes = json_number(manifest, "runs_bytes", NAN);
    double checksum = json_number(manifest, "runs_crc32", 0);
    if (!(format >= 1 && bytes >= 0 && bytes < 1e15 && checksum >= 0 && checksum <= UINT32_MAX)) {
        return false;
    }
    store->format = (int)format;
    store->runs_bytes = (size_t)bytes;
    store->checksum = (uint32_t)checksum;
    store->repository = json_string(manifest, "repository");
    store->default_branch = json_string(manifest, "default_branch");
    store->is_public = cJSON_IsTrue(json_member(manifest, "public"));
    return read_names(arena, json_member(manifest, "former_names"), &store->former_names) &&
           read_names(arena, json_member(manifest, "required_checks"), &store->required_checks) &&
           read_periods(arena, json_member(manifest, "listed"), &store->listed) &&
           read_periods(arena, json_member(manifest, "to_list_again"), &store->to_list_again) &&
           read_unfinished(arena, json_member(manifest, "unfinished"), &store->unfinished);
}

bool manifest_read(Store *store)
{
    const char *path = store_path(store, STORE_MANIFEST);
    if (!file_exists(path)) {
        store->format = file_exists(store_path(store, STORE_RUNS)) ? 0 : STORE_FORMAT;
        return true;
    }
    /* What cannot be opened is not damaged. */
    bool may_read = access(path, R_OK) == 0;
    const cJSON *manifest =
        json_of_source(store->arena, source_read(store->arena, path, path, LARGEST_MANIFEST_BYTES,
                                                 may_read ? NULL : store->diags));
    double format = json_number(manifest, "format", NAN);
    if (format > STORE_FORMAT) {
        return diag_error(store->diags, (Place){.file = path}, "newer-store",
                          "this store has format %g, and this ciplan reads up to format %d: "
                          "install a newer ciplan",
                          format, STORE_FORMAT);
    }
    Store read = *store;
    if (read_fields(&read, manifest)) {
        *store = read;
    }
    return may_read;
}

static void add_periods(Arena *arena, cJSON *manifest, const char *key, const Periods *periods)
{
    cJSON *list = cJSON_AddArrayToObject(manifest, key);
    EACH (period, *periods) {
        cJSON *item = cJSON_CreateObject();
        cJSON_AddStringToObject(item, "from", moment_format(arena, period->from));
        cJSON_AddStringToObject(item, "until", moment_format(arena, period->until));
        cJSON_AddItemToArray(list, item);
    }
}

static cJSON *manifest_of(Arena *arena, const Store *store)
{
    cJSON *manifest = cJSON_CreateObject();
    cJSON_AddNumberToObject(manifest, "format", STORE_FORMAT);
    cJSON_AddNumberToObject(manifest, "runs_bytes", (double)store->runs_bytes);
    cJSON_AddNumberToObject(manifest, "runs_crc32", store->checksum);
    if (store->repository != NULL) {
        cJSON_AddStringToObject(manifest, "repository", store->repository);
        cJSON_AddBoolToObject(manifest, "public", store->is_public);
    }
    if (store->default_branch != NULL) {
        cJSON_AddStringToObject(manifest, "default_branch", store->default_branch);
    }
    json_add_strings(manifest, "former_names", &store->former_names);
    json_add_strings(manifest, "required_checks", &store->required_checks);
    add_periods(arena, manifest, "listed", &store->listed);
    add_periods(arena, manifest, "to_list_again", &store->to_list_again);
    cJSON *unfinished = cJSON_AddArrayToObject(manifest, "unfinished");
    EACH (run, store->unfinished) {
        cJSON *item = cJSON_CreateObject();
        cJSON_AddRawToObject(item, "id", arena_printf(arena, "%" PRId64, run->id));
        cJSON_AddStringToObject(item, "created_at", moment_format(arena, run->created_at));
        cJSON_AddItemToArray(unfinished, item);
    }
    return manifest;
}

bool manifest_write(const Store *store)
{
    Arena *work = arena_create();
    Arena *outer = json_use_arena(work);
    Buffer text = {.arena = work};
    buffer_printf(&text, "%s\n", cJSON_Print(manifest_of(work, store)));
    json_use_arena(outer);
    bool is_saved = store_write_file(store, STORE_MANIFEST, &text);
    arena_destroy(work);
    return is_saved;
}
