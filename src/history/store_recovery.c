/* A store whose runs no checksum vouches for: one of format 1, or one that was cut, edited or given
 * other line ends. Each line is a record of its own, so they are read one by one. Readers do that
 * in memory; the next writer makes it last, which for format 1 is the whole upgrade. */
#include "ciplan/base/bytes.h"
#include "ciplan/base/file.h"
#include "ciplan/history/readers.h"
#include "ciplan/history/store_internal.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { BLOCK_BYTES = 32 * 1024, MOST_LINES_NAMED = 3 };

typedef struct {
    Arena *arena;
    const char *path;
    const Store *store; /* says what was written; NULL if nothing does */
    Builder *builder;   /* takes the whole records; may be NULL */
    Buffer *lines;      /* takes their lines; may be NULL */

    size_t saved_bytes;    /* as the file has them */
    size_t records, bytes; /* the whole ones, as ciplan writes them */
    uint32_t checksum;     /* of those */
    Strings lost;          /* "line 7 (run 123)" */
} Recovery;

uint32_t checksum_add(uint32_t checksum, const char *bytes, size_t length)
{
    return length > 0 ? (uint32_t)crc32_z(checksum, (const Bytef *)bytes, length) : checksum;
}

bool runs_are_verified(const Store *store)
{
    if (store->format != STORE_FORMAT) {
        return false;
    }
    Arena *work = arena_create();
    Bytes *file = bytes_open(work, store_path(store, STORE_RUNS), store->runs_bytes);
    char *block = arena_take(work, BLOCK_BYTES);
    size_t bytes = 0;
    uint32_t checksum = 0;
    for (size_t got = BLOCK_BYTES; got == BLOCK_BYTES; bytes += got) {
        got = bytes_read(file, block, BLOCK_BYTES);
        checksum = checksum_add(checksum, block, got);
    }
    bytes_close(file);
    arena_destroy(work);
    return bytes == store->runs_bytes && checksum == store->checksum;
}

/* Whatever follows was left by a writer that was killed. */
static bool has_all(const Recovery *recovery)
{
    const Store *store = recovery->store;
    return store != NULL && store->format != 0 && recovery->lost.count == 0 &&
           recovery->bytes == store->runs_bytes &&
           (store->format == 1 || recovery->checksum == store->checksum);
}

static bool read_record(Builder *builder, const char *path, const cJSON *record)
{
    JsonReader reader = {.builder = builder, .shown = path, .loose_run = NONE};
    return read_json_object(&reader, record) == READ_DONE;
}

/* On a builder of its own, since a record that fails halfway leaves that half behind. */
static bool is_whole_record(Arena *work, const cJSON *record)
{
    Builder trial = builder_open(work, NULL);
    bool is_whole = record != NULL && read_record(&trial, "", record);
    builder_close(&trial);
    return is_whole;
}

static void note_lost(Recovery *recovery, const char *line, size_t number)
{
    static const char START[] = "{\"id\":";
    const char *id = text_starts_with(line, START) ? line + strlen(START) : "";
    int digits = (int)strspn(id, "0123456789");
    PUSH(recovery->arena, recovery->lost,
         digits > 0 && digits < 20 && id[digits] == ','
             ? arena_printf(recovery->arena, "line %zu (run %.*s)", number, digits, id)
             : arena_printf(recovery->arena, "line %zu", number));
}

static void take_line(Arena *work, Recovery *recovery, const char *line, size_t length,
                      size_t number)
{
    /* A crash leaves blocks of zeros, and a whole record may follow one. */
    size_t start = length;
    while (start > 0 && line[start - 1] != '\0') {
        start--;
    }
    const Source *source = source_decode(work, line + start, length - start, "", SIZE_MAX, NULL);
    const char *text = source != NULL ? text_trim(work, source->text) : "?";
    const cJSON *record = json_of_source(work, source);
    bool is_whole = is_whole_record(work, record);
    if (start > 0 || (!is_whole && text[0] != '\0')) {
        note_lost(recovery, line, number);
    }
    if (!is_whole) {
        return;
    }
    text = arena_printf(work, "%s\n", text);
    recovery->records++;
    recovery->bytes += strlen(text);
    recovery->checksum = checksum_add(recovery->checksum, text, strlen(text));
    if (recovery->lines != NULL) {
        buffer_puts(recovery->lines, text);
    }
    if (recovery->builder != NULL) {
        read_record(recovery->builder, recovery->path, record);
    }
}

/* A missing file has no lines. */
static bool take_lines(Recovery *recovery, Diagnostics *diags)
{
    FILE *file = fopen(recovery->path, "rb");
    int cause = file == NULL && errno != ENOENT ? errno : 0;
    Arena *work = arena_create();
    char *line = NULL;
    size_t room = 0;
    for (size_t number = 1; file != NULL && !has_all(recovery); number++) {
        ssize_t length = getline(&line, &room, file);
        if (length < 0) {
            cause = feof(file) ? 0 : errno;
            break;
        }
        recovery->saved_bytes += (size_t)length;
        take_line(work, recovery, line, (size_t)length, number);
        arena_reset(work);
    }
    free(line);
    arena_destroy(work);
    if (file != NULL) {
        (void)fclose(file);
    }
    return cause == 0 || diag_error(diags, (Place){.file = recovery->path}, "cannot-read",
                                    "cannot read this file: %s", strerror(cause));
}

static void warn_of_damage(const Recovery *recovery, const char *sequel, Diagnostics *diags)
{
    Arena *arena = recovery->arena;
    const Store *store = recovery->store;
    Strings faults = {0};
    if (store != NULL && store->format == 0) {
        PUSH(arena, faults, STORE_MANIFEST " is lost, with the days that were fetched");
    }
    for (size_t i = 0; i < recovery->lost.count && i < MOST_LINES_NAMED; i++) {
        PUSH(arena, faults, arena_printf(arena, "%s is lost", recovery->lost.items[i]));
    }
    if (recovery->lost.count > MOST_LINES_NAMED) {
        PUSH(arena, faults, arena_printf(arena, "in all %zu lines are lost", recovery->lost.count));
    }
    if (store != NULL && recovery->saved_bytes < store->runs_bytes) {
        PUSH(arena, faults,
             arena_printf(arena, "%zu of its %zu bytes are missing",
                          store->runs_bytes - recovery->saved_bytes, store->runs_bytes));
    }
    diag_warn(diags, (Place){.file = recovery->path}, "bad-store",
              "the store is damaged: %s. Recovered %zu whole %s%s",
              faults.count > 0 ? strings_join(arena, &faults, "; ")
                               : "this file is not as ciplan wrote it",
              recovery->records, recovery->records == 1 ? "record" : "records", sequel);
}

bool store_read_loose_runs(Builder *builder, const char *path)
{
    builder_start_file(builder);
    Recovery recovery = {.arena = builder->scratch, .path = path, .builder = builder};
    bool is_read = take_lines(&recovery, builder->diags);
    if (is_read && recovery.lost.count > 0) {
        warn_of_damage(&recovery, "", builder->diags);
    }
    return is_read;
}

bool runs_recover(const Store *store, Builder *builder)
{
    Recovery recovery = {.arena = builder->scratch,
                         .path = store_path(store, STORE_RUNS),
                         .store = store,
                         .builder = builder};
    bool is_read = take_lines(&recovery, builder->diags);
    if (is_read && !has_all(&recovery)) {
        warn_of_damage(&recovery,
                       "; `ciplan fetch` repairs the store, and gets back what GitHub still has",
                       builder->diags);
    }
    return is_read;
}

/* Copies the file, if there is one, to a name that is free, and adds that to `copies`. */
static bool keep_copy(const Store *store, const char *name, Strings *copies)
{
    FILE *file = fopen(store_path(store, name), "rb");
    if (file == NULL) {
        return true;
    }
    Arena *work = arena_create();
    Buffer content = {.arena = work};
    char *block = arena_take(work, BLOCK_BYTES);
    while (!feof(file) && !ferror(file)) {
        buffer_append(&content, block, fread(block, 1, BLOCK_BYTES, file));
    }
    (void)fclose(file);
    const char *copy = arena_printf(store->arena, "%s" STORE_DAMAGED, name);
    for (int number = 2; file_exists(store_path(store, copy)); number++) {
        copy = arena_printf(store->arena, "%s" STORE_DAMAGED "-%d", name, number);
    }
    PUSH(store->arena, *copies, store_path(store, copy));
    bool is_kept = store_write_file(store, copy, &content);
    arena_destroy(work);
    return is_kept;
}

static bool set_damage_aside(const Store *store, const Recovery *recovery)
{
    Strings copies = {0};
    if (!keep_copy(store, STORE_RUNS, &copies) ||
        (store->format == 0 && !keep_copy(store, STORE_MANIFEST, &copies))) {
        return false;
    }
    const char *kept = strings_join(store->arena, &copies, " and ");
    warn_of_damage(recovery,
                   copies.count > 0 ? arena_printf(store->arena, ", and kept %s", kept) : "",
                   store->diags);
    return true;
}

/* Each step replaces one file whole, and the manifest comes last: until then the next reader or
 * writer finds the same records the same way. */
bool store_repair(Store *store)
{
    Arena *work = arena_create();
    Buffer lines = {.arena = work};
    Recovery recovery = {
        .arena = work, .path = store_path(store, STORE_RUNS), .store = store, .lines = &lines};
    bool is_done = take_lines(&recovery, store->diags);
    bool is_damaged = !has_all(&recovery);
    is_done = is_done && (!is_damaged || set_damage_aside(store, &recovery));
    if (is_done && (is_damaged || recovery.saved_bytes != recovery.bytes)) {
        is_done = store_write_file(store, STORE_RUNS, &lines);
    }
    arena_destroy(work);
    for (size_t i = 0; (is_damaged || store->format < STORE_FORMAT) && i < store->listed.count;
         i++) {
        periods_add(store->arena, &store->to_list_again, store->listed.items[i]);
    }
    store->format = STORE_FORMAT;
    store->runs_bytes = recovery.bytes;
    store->checksum = recovery.checksum;
    return is_done && manifest_write(store);
}
