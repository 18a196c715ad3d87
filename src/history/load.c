/* Finds the files and picks each one's reader. */
#include "ciplan/base/file.h"
#include "ciplan/history/readers.h"
#include "ciplan/history/versions.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

enum { LARGEST_TABLE_BYTES = 256 * 1024 * 1024 };

static size_t skip_blanks(const char *text, size_t length, size_t at)
{
    while (at < length && strchr(" \t\r\n", text[at]) != NULL) {
        at++;
    }
    return at;
}

/* A page or a table may start with a title such as "[fix] ...". */
static bool starts_like_json(const char *text, size_t length)
{
    size_t first = skip_blanks(text, length, 0);
    for (size_t remark = 0; (remark = json_remark_length(text + first, length - first)) > 0;) {
        first = skip_blanks(text, length, first + remark);
    }
    if (first == length || text[first] != '[') {
        return first < length && text[first] == '{';
    }
    size_t second = skip_blanks(text, length, first + 1);
    return second == length || strchr("[]{", text[second]) != NULL;
}

static ReadStatus read_text(Builder *builder, Input *input)
{
    Arena *work = arena_create();
    const Source *source = input_rest(work, input, LARGEST_TABLE_BYTES);
    ReadStatus status = source != NULL ? READ_OTHER_FORMAT : READ_FAILED;
    if (source != NULL && skip_blanks(source->text, source->length, 0) == source->length) {
        status = READ_DONE;
    }
    ReadStatus (*const readers[])(Builder *, Arena *,
                                  const Source *) = {read_usage_page, read_metrics, read_job_table};
    for (size_t i = 0; status == READ_OTHER_FORMAT && i < COUNT_OF(readers); i++) {
        status = readers[i](builder, work, source);
    }
    arena_destroy(work);
    return status;
}

/* What to say of a file that is no history, by how it starts. */
static const char *advice_for(const char *start, size_t length)
{
    static const struct {
        const char *start, *advice;
    } MISTAKES[] = {
        {"HTTP/", "it starts with HTTP headers; save it without -i"},
        {"\033[", "it holds colour codes; save it with NO_COLOR=1"},
        {"$ ", "it starts with a shell's prompt; remove that line"},
        {"\"{", "it is JSON inside a string; save it with jq -r"},
        {"<", "it is HTML or XML; of a Usage page, copy the text"},
        {"version https://git-lfs", "it is a Git LFS pointer; run git lfs pull"},
        {"completed\t", "it is gh's table; save it with --json"},
    };
    for (size_t i = 0; i < COUNT_OF(MISTAKES); i++) {
        size_t known = strlen(MISTAKES[i].start);
        if (length >= known && memcmp(start, MISTAKES[i].start, known) == 0) {
            return MISTAKES[i].advice;
        }
    }
    return "expected runs or jobs in JSON, a run's Usage page, a metrics export, or a table with "
           "the columns \"job\" and \"seconds\"";
}

static bool read_file(Builder *builder, const char *path, bool was_named)
{
    const char *shown = text_equal(path, "-") ? "standard input" : path;
    builder_start_file(builder);
    Input *input = input_open(path, shown, SIZE_MAX, builder->diags);
    size_t length = 0;
    const char *start = input_next(input, &length);
    bool is_json = start != NULL && starts_like_json(start, length);
    const char *advice = advice_for(start != NULL ? start : "", length);
    input_repeat(input);
    size_t records_before = builder->records_read;
    ReadStatus status = is_json ? read_json_file(builder, input, shown) : read_text(builder, input);
    input_close(input);
    if (status == READ_DONE && builder->records_read == records_before) {
        diag_warn(builder->diags, (Place){.file = shown}, "empty-history",
                  "this file holds no runs or jobs");
    } else if (status == READ_OTHER_FORMAT && !was_named) {
        diag_warn(builder->diags, (Place){.file = shown}, "not-history",
                  "this file holds no history that ciplan knows, and is left out");
    } else if (status == READ_OTHER_FORMAT) {
        return diag_error(builder->diags, (Place){.file = shown, .line = 1}, "not-history",
                          "this is no history that ciplan knows: %s", advice);
    }
    return status != READ_FAILED;
}

static bool is_store_file(const char *name)
{
    return text_equal(name, STORE_MANIFEST) || text_equal(name, STORE_RUNS) ||
           strstr(name, STORE_DAMAGED) != NULL || text_equal(name, STORE_VERSIONS) ||
           text_equal(name, "lock") || text_equal(name, "remotes");
}

/* What lies around history without being any. */
static bool is_passed_over(const char *name)
{
    static const char *const ENDINGS[] = {".md", ".yml", ".yaml", ".py", ".sh", ".png", "~"};
    bool is_other = name[0] == '.';
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
        is_other = is_other || text_ends_with(name, ENDINGS[i]);
    }
    return is_other;
}

static bool read_store(Builder *builder, const char *folder)
{
    Store store;
    if (!store_open(builder->arena, folder, &store, builder->diags)) {
        return false;
    }
    EACH (period, store.listed) {
        periods_add(builder->scratch, &builder->listed, *period);
    }
    EACH (run, store.unfinished) {
        PUSH(builder->scratch, builder->unfinished, *run);
    }
    versions_read(&store, &builder->history.versions);
    return store_read_runs(&store, builder);
}

/* Adds the folders within to `folders`. Links to folders are not followed, as they may loop. */
static bool read_folder(Builder *builder, const char *folder, Strings *folders)
{
    Strings names = {0};
    if (!folder_list(builder->scratch, folder, &names)) {
        return diag_error(builder->diags, (Place){.file = folder}, "cannot-read",
                          "cannot read this folder: %s", strerror(errno));
    }
    /* Only ciplan leaves a lock, so without one the runs were put there by hand. */
    bool is_store = strings_contain(&names, STORE_MANIFEST) ||
                    (text_equal(path_basename(folder), STORE_FOLDER) &&
                     strings_contain(&names, STORE_RUNS) && strings_contain(&names, "lock"));
    bool is_read = !is_store || read_store(builder, folder);
    EACH (name, names) {
        if (is_passed_over(*name) || (is_store && is_store_file(*name))) {
            continue;
        }
        const char *path = path_join(builder->scratch, folder, *name);
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
            PUSH(builder->scratch, *folders, path);
        } else if (stat(path, &status) != 0 ||
                   (S_ISREG(status.st_mode) && !text_equal(*name, "lock"))) {
            is_read = read_file(builder, path, false) && is_read;
        }
    }
    return is_read;
}

static bool is_runs_of_store(Arena *arena, const char *path)
{
    const char *name = path_basename(path);
    return (text_equal(name, STORE_RUNS) || text_starts_with(name, STORE_RUNS STORE_DAMAGED)) &&
           file_exists(path) &&
           file_exists(path_join(arena, path_dirname(arena, path), STORE_MANIFEST));
}

bool read_path(Builder *builder, const char *path)
{
    if (is_runs_of_store(builder->scratch, path)) {
        return store_read_loose_runs(builder, path);
    }
    if (text_equal(path, "-") || !file_is_folder(path)) {
        return read_file(builder, path, true);
    }
    Strings folders = {0};
    PUSH(builder->scratch, folders, path);
    bool is_read = true;
    for (size_t i = 0; i < folders.count; i++) {
        is_read = read_folder(builder, folders.items[i], &folders) && is_read;
    }
    return is_read;
}

bool history_load(Arena *arena, const HistoryRequest *request, History *history, Diagnostics *diags)
{
    Builder builder = builder_open(arena, diags);
    bool is_read = true;
    EACH (path, request->paths) {
        is_read = read_path(&builder, *path) && is_read;
    }
    if (request->paths.count == 0) {
        const char *store = store_folder(arena, request->root != NULL ? request->root : ".");
        is_read = !file_is_folder(store) || read_path(&builder, store);
    }
    *history = (History){.from = NAN, .until = NAN};
    if (is_read) {
        *history = builder_finish_window(&builder, (Period){request->since, request->until});
    }
    builder_close(&builder);
    return is_read;
}
