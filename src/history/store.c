/* Opens, locks and writes the store. */
#include "ciplan/base/file.h"
#include "ciplan/history/readers.h"
#include "ciplan/history/store_internal.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A clone may bring a .ciplan of its own, with links that point anywhere. */
enum { CREATE = O_CREAT | O_NOFOLLOW | O_CLOEXEC };

const char *store_path(const Store *store, const char *name)
{
    return path_join(store->arena, store->folder, name);
}

bool store_open(Arena *arena, const char *folder, Store *store, Diagnostics *diags)
{
    *store = (Store){.arena = arena, .diags = diags, .folder = folder, .lock = -1};
    return manifest_read(store);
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
    if (store->lock < 0 && !runs_are_verified(store)) {
        return runs_recover(store, builder);
    }
    if (store->runs_bytes == 0) {
        return true;
    }
    const char *path = store_path(store, STORE_RUNS);
    Input *input = input_open(path, path, store->runs_bytes, builder->diags);
    ReadStatus status = read_json_file(builder, input, path);
    input_close(input);
    return status != READ_FAILED;
}

static bool refuse_write(const Store *store, const char *name, int cause)
{
    return diag_error(store->diags, NOWHERE, "cannot-write", "cannot write %s: %s",
                      store_path(store, name), strerror(cause));
}

/* The system drops the lock when its holder ends, in whatever way. */
static bool take_lock(Store *store, void (*on_wait)(void *state), void *state)
{
    store->lock = open(store_path(store, "lock"), O_RDWR | CREATE, 0666);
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

/* store.json comes before any run, so runs without it show damage. */
static bool make_ready(Store *store)
{
    const char *ignore = store_path(store, ".gitignore");
    if (!file_exists(ignore) && !file_write_atomic(ignore, "*\n", 2, store->diags)) {
        return false;
    }
    if (!runs_are_verified(store)) {
        return store_repair(store);
    }
    return file_exists(store_path(store, STORE_MANIFEST)) || manifest_write(store);
}

/* Those of writers that were killed. */
static void remove_drafts(const Store *store)
{
    Strings names = {0};
    folder_list(store->arena, store->folder, &names);
    EACH (name, names) {
        if (**name == '.' && text_ends_with(*name, ".tmp")) {
            (void)unlink(store_path(store, *name));
        }
    }
}

bool store_lock(Arena *arena, const char *folder, Store *store, void (*on_wait)(void *state),
                void *state, Diagnostics *diags)
{
    *store = (Store){.arena = arena, .diags = diags, .folder = folder, .lock = -1};
    if (folder_make(folder, diags) && take_lock(store, on_wait, state) && manifest_read(store) &&
        make_ready(store)) {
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
    int file = open(store_path(store, STORE_RUNS), O_WRONLY | O_APPEND | CREATE, 0666);
    bool is_written = file >= 0 && cut_uncounted(store, file) &&
                      file_write_all(file, lines->data, lines->length) && fsync(file) == 0;
    int cause = errno;
    if (file >= 0 && !is_written) {
        cut_uncounted(store, file);
    }
    if (file >= 0) {
        (void)close(file);
    }
    return is_written || refuse_write(store, STORE_RUNS, cause);
}

bool store_commit(Store *store, const Buffer *lines)
{
    Store changed = *store;
    changed.runs_bytes += lines->length;
    changed.checksum = checksum_add(store->checksum, lines->data, lines->length);
    if ((lines->length > 0 && !append_lines(store, lines)) || !manifest_write(&changed)) {
        return false;
    }
    *store = changed;
    return true;
}

bool store_write_file(const Store *store, const char *name, const Buffer *content)
{
    Arena *arena = store->arena;
    for (const char *part = name; !text_equal(part, "."); part = path_dirname(arena, part)) {
        struct stat status;
        if (lstat(store_path(store, part), &status) == 0 && S_ISLNK(status.st_mode)) {
            return diag_error(store->diags, NOWHERE, "cannot-write",
                              "cannot write through the link %s", store_path(store, part));
        }
    }
    const char *path = store_path(store, name);
    return folder_make(path_dirname(arena, path), store->diags) &&
           file_write_atomic(path, buffer_text(content), content->length, store->diags);
}
