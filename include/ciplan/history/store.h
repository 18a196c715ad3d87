/* The folder .ciplan. Runs are only ever appended to runs.jsonl, and store.json, which is replaced
 * atomically, says how many of its bytes count. So a change is whole or absent, and readers need no
 * lock; writers take turns. */
#ifndef CIPLAN_HISTORY_STORE_H
#define CIPLAN_HISTORY_STORE_H

#include "ciplan/config/store_folder.h"
#include "ciplan/history/builder.h"

#define STORE_MANIFEST "store.json"
#define STORE_RUNS "runs.jsonl"
#define STORE_DAMAGED ".damaged" /* in the name of a file that was set aside */
#define STORE_VERSIONS "versions"
#define STORE_IS_BUSY "Waiting for another ciplan to finish writing to " STORE_FOLDER "/."
enum { STORE_FORMAT = 2 };

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    const char *folder;
    int lock; /* -1 unless it is held */
    size_t runs_bytes;
    uint32_t checksum; /* the CRC-32 of those bytes */
    int format;        /* as it was found; 0 if store.json is damaged or missing beside runs */
    const char *repository, *default_branch;
    Strings former_names; /* of the repository */
    bool is_public;
    Strings required_checks;
    Periods listed;            /* in which fetch saw every run */
    Periods to_list_again;     /* of those: an older format or damage left their records short */
    UnfinishedRuns unfinished; /* which fetch must look at again */
} Store;

/* Reads store.json. A folder without one is an empty store. */
bool store_open(Arena *arena, const char *folder, Store *store, Diagnostics *diags);
/* Of a damaged store it reads every whole record, and warns. */
bool store_read_runs(const Store *store, Builder *builder);

/* Makes the folder if need be, waits for any other writer, reads store.json, and upgrades or
 * repairs the store. `on_wait` is called before waiting, and may be NULL. */
bool store_lock(Arena *arena, const char *folder, Store *store, void (*on_wait)(void *state),
                void *state, Diagnostics *diags);
void store_unlock(Store *store);
/* Appends the lines and saves the store's fields, as one change. */
bool store_commit(Store *store, const Buffer *lines);
/* Another file, by its relative path in the locked store. Never through a link. */
bool store_write_file(const Store *store, const char *name, const Buffer *content);

void store_format_run(Buffer *lines, const History *history, const RunRecord *run);
void store_format_typical(Buffer *lines, const TypicalJob *job);

/* Every whole record of a file that is, or was, a store's runs.jsonl. */
bool store_read_loose_runs(Builder *builder, const char *path);

typedef struct {
    size_t new_runs, updated_runs, new_jobs, typical_jobs, unfinished_runs;
    size_t stored_runs;
} Imported;

/* Adds what the files hold beyond the locked store; after an error, nothing. */
bool store_import(Store *store, const Strings *paths, Imported *imported);

#endif
