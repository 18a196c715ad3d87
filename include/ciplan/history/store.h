/* The folder .ciplan. Runs are only ever appended to runs.jsonl, and store.json, which is replaced
 * atomically, says how many of its bytes count. So a change is whole or absent, and readers need no
 * lock; writers take turns. */
#ifndef CIPLAN_HISTORY_STORE_H
#define CIPLAN_HISTORY_STORE_H

#include "ciplan/history/builder.h"

#define STORE_FOLDER ".ciplan"
#define STORE_IS_BUSY "Waiting for another ciplan to finish writing to " STORE_FOLDER "/."
enum { STORE_FORMAT = 1 };

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    const char *folder;
    int lock; /* -1 unless it is held */
    size_t runs_bytes;
    const char *repository, *default_branch;
    Strings former_names; /* of the repository */
    bool is_public;
    Strings required_checks;
    Periods listed;            /* in which fetch saw every run: in order, and apart */
    UnfinishedRuns unfinished; /* which fetch must look at again */
} Store;

/* Reads store.json. A folder without one is an empty store. */
bool store_open(Arena *arena, const char *folder, Store *store, Diagnostics *diags);
bool store_read_runs(const Store *store, Builder *builder);

/* Makes the folder if need be, waits for any other writer, and reads store.json. `on_wait` is
 * called before waiting, and may be NULL. */
bool store_lock(Arena *arena, const char *folder, Store *store, void (*on_wait)(void *state),
                void *state, Diagnostics *diags);
void store_unlock(Store *store);
/* Appends the lines and saves the store's fields, as one change. */
bool store_commit(Store *store, const Buffer *lines);
/* Another file, by its relative path in the locked store. Never through a link. */
bool store_write_file(const Store *store, const char *name, const Buffer *content);

void store_format_run(Buffer *lines, const History *history, const RunRecord *run);
void store_format_typical(Buffer *lines, const TypicalJob *job);

/* Keeps the periods in order, joining those that overlap or touch. */
void periods_add(Arena *arena, Periods *periods, Period period);

typedef struct {
    size_t new_runs, updated_runs, new_jobs, typical_jobs, unfinished_runs;
    size_t stored_runs;
} Imported;

/* Adds what the files hold beyond the locked store; after an error, nothing. */
bool store_import(Store *store, const Strings *paths, Imported *imported);

#endif
