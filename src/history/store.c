#include "ciplan/history/store.h"

#include "ciplan/base/clock.h"
#include "ciplan/base/file.h"
#include "ciplan/history/readers.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MANIFEST "store.json"
#define RUNS "runs.jsonl"

enum { LARGEST_MANIFEST_BYTES = 16 * 1024 * 1024 };
/* A clone may bring a .ciplan of its own, with links that point anywhere. */
enum { CREATE = O_CREAT | O_NOFOLLOW | O_CLOEXEC };

static int by_start(const void *a, const void *b)
{
    return ORDER(((const Period *)a)->from, ((const Period *)b)->from);
}

void periods_add(Arena *arena, Periods *periods, Period period)
{
    PUSH(arena, *periods, period);
    SORT(*periods, by_start);
    Period *last = periods->items;
    EACH (next, *periods) {
        if (next->from <= last->until + 1) {
            last->until = fmax(last->until, next->until);
        } else {
            *++last = *next;
        }
    }
    periods->count = (size_t)(last - periods->items) + 1;
}

static const char *path_in(const Store *store, const char *name)
{
    return path_join(store->arena, store->folder, name);
}

static bool store_exists(Arena *arena, const char *folder)
{
    return file_exists(path_join(arena, folder, MANIFEST));
}

static bool refuse_damaged(const Store *store, const char *name, const char *cause)
{
    return diag_error(store->diags, (Place){.file = path_in(store, name)}, "bad-store",
                      "the store is damaged: %s. Move %s aside and import its " RUNS
                      ", or fetch again",
                      cause, store->folder);
}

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

static bool read_lists(Store *store, const cJSON *manifest)
{
    const cJSON *item = NULL;
    bool is_fine =
        read_names(store->arena, json_member(manifest, "former_names"), &store->former_names) &&
        read_names(store->arena, json_member(manifest, "required_checks"), &store->required_checks);
    cJSON_ArrayForEach (item, json_member(manifest, "listed")) {
        Period period = {0};
        is_fine = is_fine && read_moment(json_member(item, "from"), &period.from) &&
                  read_moment(json_member(item, "until"), &period.until);
        periods_add(store->arena, &store->listed, period);
    }
    cJSON_ArrayForEach (item, json_member(manifest, "unfinished")) {
        double id = json_number(item, "id", NAN);
        is_fine = is_fine && id >= 0 && id < 1e16;
        UnfinishedRun run = {.id = is_fine ? (int64_t)id : 0};
        is_fine = is_fine && read_moment(json_member(item, "created_at"), &run.created_at);
        PUSH(store->arena, store->unfinished, run);
    }
    return is_fine;
}

static bool read_manifest(Store *store)
{
    const char *path = path_in(store, MANIFEST);
    if (!file_exists(path)) {
        return true;
    }
    const Source *source =
        source_read(store->arena, path, path, LARGEST_MANIFEST_BYTES, store->diags);
    if (source == NULL) {
        return false;
    }
    Arena *outer = json_use_arena(store->arena);
    const cJSON *manifest = cJSON_ParseWithLength(source->text, source->length);
    json_use_arena(outer);
    double format = json_number(manifest, "format", NAN);
    if (format > STORE_FORMAT) {
        return diag_error(store->diags, (Place){.file = path}, "newer-store",
                          "this store has format %g, and this ciplan reads up to format %d: "
                          "install a newer ciplan",
                          format, STORE_FORMAT);
    }
    double bytes = json_number(manifest, "runs_bytes", NAN);
    if (format != STORE_FORMAT || !(bytes >= 0 && bytes < 1e15) || !read_lists(store, manifest)) {
        return refuse_damaged(store, MANIFEST, "this file is not as ciplan wrote it");
    }
    store->runs_bytes = (size_t)bytes;
    store->repository = json_string(manifest, "repository");
    store->default_branch = json_string(manifest, "default_branch");
    store->is_public = cJSON_IsTrue(json_member(manifest, "public"));
    struct stat runs;
    if (bytes > 0 && (stat(path_in(store, RUNS), &runs) != 0 || (double)runs.st_size < bytes)) {
        return refuse_damaged(store, RUNS, "this file is missing or has lost its end");
    }
    return true;
}

bool store_open(Arena *arena, const char *folder, Store *store, Diagnostics *diags)
{
    *store = (Store){.arena = arena, .diags = diags, .folder = folder, .lock = -1};
    return read_manifest(store);
}

bool store_read_runs(const Store *store, Builder *builder)
{
    builder_start_file(builder);
    EACH (name, store->former_names) {
        PUSH(builder->scratch, builder->former_names, *name);
    }
    if (store->repository != NULL) {
        builder_set_repository(builder, store->repository);
        builder->history.is_public = store->is_public;
    }
    if (store->default_branch != NULL) {
        builder->history.default_branch = store->default_branch;
        builder->history.required_checks = store->required_checks;
    }
    if (store->runs_bytes == 0) {
        return true;
    }
    const char *path = path_in(store, RUNS);
    Input *input = input_open(path, path, store->runs_bytes, builder->diags);
    ReadStatus status = read_json_file(builder, input, path);
    input_close(input);
    return status == READ_OTHER_FORMAT ? refuse_damaged(store, RUNS, "this file holds no runs")
                                       : status == READ_DONE;
}

static bool refuse_write(const Store *store, const char *name, int cause)
{
    return diag_error(store->diags, NOWHERE, "cannot-write", "cannot write %s: %s",
                      path_in(store, name), strerror(cause));
}

/* The system drops the lock when its holder ends, in whatever way. */
static bool take_lock(Store *store, void (*on_wait)(void *state), void *state)
{
    store->lock = open(path_in(store, "lock"), O_RDWR | CREATE, 0666);
    if (store->lock < 0) {
        return refuse_write(store, "lock", errno);
    }
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(store->lock, F_SETLK, &whole) == 0) {
        return true;
    }
    if (on_wait != NULL) {
        on_wait(state);
    }
    return fcntl(store->lock, F_SETLKW, &whole) == 0 || refuse_write(store, "lock", errno);
}

/* store.json comes before any run, so runs without it are not ciplan's to overwrite. */
static bool make_files(Store *store)
{
    const char *ignore = path_in(store, ".gitignore");
    if (!file_exists(ignore) && !file_write_atomic(ignore, "*\n", 2, store->diags)) {
        return false;
    }
    if (store_exists(store->arena, store->folder)) {
        return true;
    }
    return file_exists(path_in(store, RUNS))
               ? refuse_damaged(store, MANIFEST, "this file is missing")
               : store_commit(store, &(Buffer){0});
}

/* Those of writers that were killed. */
static void remove_drafts(const Store *store)
{
    Strings names = {0};
    folder_list(store->arena, store->folder, &names);
    EACH (name, names) {
        if (text_starts_with(*name, "." MANIFEST ".") && text_ends_with(*name, ".tmp")) {
            (void)unlink(path_in(store, *name));
        }
    }
}

bool store_lock(Arena *arena, const char *folder, Store *store, void (*on_wait)(void *state),
                void *state, Diagnostics *diags)
{
    *store = (Store){.arena = arena, .diags = diags, .folder = folder, .lock = -1};
    if (folder_make(folder, diags) && take_lock(store, on_wait, state) && read_manifest(store) &&
        make_files(store)) {
        remove_drafts(store);
        return true;
    }
    store_unlock(store);
    return false;
}

void store_unlock(Store *store)
{
    if (store->lock >= 0) {
        (void)close(store->lock);
        store->lock = -1;
    }
}

static bool cut_uncounted(const Store *store, int file)
{
    return ftruncate(file, (off_t)store->runs_bytes) == 0;
}

/* A writer that was killed may have left bytes behind; one that fills the disk gives them back. */
static bool append_lines(const Store *store, const Buffer *lines)
{
    int file = open(path_in(store, RUNS), O_WRONLY | O_APPEND | CREATE, 0666);
    bool is_written = file >= 0 && cut_uncounted(store, file) &&
                      file_write_all(file, lines->data, lines->length) && fsync(file) == 0;
    int cause = errno;
    if (file >= 0 && !is_written) {
        cut_uncounted(store, file);
    }
    if (file >= 0) {
        (void)close(file);
    }
    return is_written || refuse_write(store, RUNS, cause);
}

static const char *format_manifest(Arena *arena, const Store *store, size_t runs_bytes)
{
    cJSON *manifest = cJSON_CreateObject();
    cJSON_AddNumberToObject(manifest, "format", STORE_FORMAT);
    cJSON_AddNumberToObject(manifest, "runs_bytes", (double)runs_bytes);
    if (store->repository != NULL) {
        cJSON_AddStringToObject(manifest, "repository", store->repository);
        cJSON_AddBoolToObject(manifest, "public", store->is_public);
    }
    if (store->default_branch != NULL) {
        cJSON_AddStringToObject(manifest, "default_branch", store->default_branch);
    }
    json_add_strings(manifest, "former_names", &store->former_names);
    json_add_strings(manifest, "required_checks", &store->required_checks);
    cJSON *listed = cJSON_AddArrayToObject(manifest, "listed");
    EACH (period, store->listed) {
        cJSON *item = cJSON_CreateObject();
        cJSON_AddStringToObject(item, "from", moment_format(arena, period->from));
        cJSON_AddStringToObject(item, "until", moment_format(arena, period->until));
        cJSON_AddItemToArray(listed, item);
    }
    cJSON *unfinished = cJSON_AddArrayToObject(manifest, "unfinished");
    EACH (run, store->unfinished) {
        cJSON *item = cJSON_CreateObject();
        cJSON_AddRawToObject(item, "id", arena_printf(arena, "%" PRId64, run->id));
        cJSON_AddStringToObject(item, "created_at", moment_format(arena, run->created_at));
        cJSON_AddItemToArray(unfinished, item);
    }
    return arena_printf(arena, "%s\n", cJSON_Print(manifest));
}

bool store_commit(Store *store, const Buffer *lines)
{
    if (lines->length > 0 && !append_lines(store, lines)) {
        return false;
    }
    Arena *work = arena_create();
    Arena *outer = json_use_arena(work);
    const char *text = format_manifest(work, store, store->runs_bytes + lines->length);
    json_use_arena(outer);
    bool is_saved = file_write_atomic(path_in(store, MANIFEST), text, strlen(text), store->diags);
    arena_destroy(work);
    store->runs_bytes += is_saved ? lines->length : 0;
    return is_saved;
}

bool store_write_file(const Store *store, const char *name, const Buffer *content)
{
    Arena *arena = store->arena;
    for (const char *part = name; !text_equal(part, "."); part = path_dirname(arena, part)) {
        struct stat status;
        if (lstat(path_in(store, part), &status) == 0 && S_ISLNK(status.st_mode)) {
            return diag_error(store->diags, NOWHERE, "cannot-write",
                              "cannot write through the link %s", path_in(store, part));
        }
    }
    const char *path = path_in(store, name);
    return folder_make(path_dirname(arena, path), store->diags) &&
           file_write_atomic(path, buffer_text(content), content->length, store->diags);
}
