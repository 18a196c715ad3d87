/* Importing reads the store with and without the files, and appends the runs that differ. */
#include "ciplan/history/readers.h"
#include "ciplan/history/store.h"

#include <math.h>

static bool read_with(Arena *arena, const Store *store, const Strings *paths, History *history)
{
    Builder builder = builder_open(arena, store->diags);
    bool is_read = store_read_runs(store, &builder);
    EACH (path, *paths) {
        is_read = read_path(&builder, *path) && is_read;
    }
    if (is_read) {
        builder.diags = paths->count > 0 ? builder.diags : NULL;
        *history = builder_finish(&builder, (Period){NAN, NAN});
    }
    builder_close(&builder);
    return is_read;
}

/* A run without an id is known by its content, so more details must not make it another. */
static uint64_t content_of(const RunRecord *run)
{
    return run->has_id ? run_detailed_fingerprint(run) : run_fingerprint(run);
}

static void add_runs(const History *before, const History *after, Buffer *lines, Imported *imported)
{
    Index copies = {0}; /* by fingerprint, less one */
    Index jobs_by_id = {0};
    /* These go last: one may have just given its number up to a run with that id. */
    Buffer numbered = {.arena = lines->arena};
    EACH (run, before->runs) {
        uint64_t content = content_of(run);
        index_put(lines->arena, &copies, content, index_get(&copies, content) + 1);
        if (run->has_id) {
            index_put(lines->arena, &jobs_by_id, (uint64_t)run->id, (int)run->job_count);
        }
    }
    EACH (run, after->runs) {
        uint64_t content = content_of(run);
        int stored = index_get(&copies, content);
        if (stored != NONE) {
            index_put(lines->arena, &copies, content, stored - 1);
            continue;
        }
        int jobs = run->has_id ? index_get(&jobs_by_id, (uint64_t)run->id) : NONE;
        size_t known_jobs = jobs != NONE ? (size_t)jobs : 0;
        imported->new_runs += jobs == NONE;
        imported->updated_runs += jobs != NONE;
        imported->new_jobs += run->job_count > known_jobs ? run->job_count - known_jobs : 0;
        store_format_run(run->numbered_in != 0 ? &numbered : lines, after, run);
    }
    buffer_puts(lines, buffer_text(&numbered));
    imported->stored_runs = before->runs.count + imported->new_runs;
}

static void add_typical(const History *before, const History *after, Buffer *lines,
                        Imported *imported)
{
    for (size_t i = 0; i < after->typical.count; i++) {
        Buffer old = {.arena = lines->arena};
        Buffer new = {.arena = lines->arena};
        if (i < before->typical.count) {
            store_format_typical(&old, &before->typical.items[i]);
        }
        store_format_typical(&new, &after->typical.items[i]);
        if (!text_equal(buffer_text(&old), buffer_text(&new))) {
            buffer_puts(lines, buffer_text(&new));
            imported->typical_jobs++;
        }
    }
}

bool store_import(Store *store, const Strings *paths, Imported *imported)
{
    Arena *arena = arena_create();
    History before = {0};
    History after = {0};
    bool is_done =
        read_with(arena, store, &(Strings){0}, &before) && read_with(arena, store, paths, &after);
    if (is_done) {
        Buffer lines = {.arena = arena};
        *imported = (Imported){.unfinished_runs = after.unfinished_runs};
        add_runs(&before, &after, &lines, imported);
        add_typical(&before, &after, &lines, imported);
        if (store->repository == NULL) {
            store->repository = arena_strdup(store->arena, after.repository);
            store->is_public = after.is_public;
        }
        is_done = store_commit(store, &lines);
    }
    arena_destroy(arena);
    return is_done;
}
