/* The input is a store's manifest, index of versions and runs, with form feeds between them.
 * However they are damaged, a repair keeps every run that reading gave. */
#include "ciplan/base/file.h"
#include "ciplan/history/history.h"
#include "ciplan/history/store.h"
#include "fuzz.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void write_store(const FuzzInput *input, const char *folder)
{
    static const char *const NAMES[] = {STORE_MANIFEST, STORE_VERSIONS "/index.json", STORE_RUNS};
    bool is_made = folder_make(path_join(input->arena, folder, STORE_VERSIONS), NULL);
    assert(is_made);
    const char *end = input->bytes + input->length;
    const char *at = input->bytes;
    for (size_t i = 0; i < COUNT_OF(NAMES) && at < end; i++) {
        const char *stop = memchr(at, '\f', (size_t)(end - at));
        stop = stop != NULL ? stop : end;
        if (stop > at) {
            FILE *file = fopen(path_join(input->arena, folder, NAMES[i]), "wb");
            assert(file != NULL);
            fwrite(at, 1, (size_t)(stop - at), file);
            fclose(file);
        }
        at = stop + (stop < end);
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static size_t job_count(const History *history)
{
    size_t count = 0;
    EACH (run, history->runs) {
        count += run->job_count;
    }
    return count;
}

void fuzz(const FuzzInput *input)
{
    Arena *arena = input->arena;
    const char *root = mkdtemp(arena_strdup(arena, P_tmpdir "/ciplan-fuzz-XXXXXX"));
    assert(root != NULL);
    const char *folder = path_join(arena, root, STORE_FOLDER);
    write_store(input, folder);

    HistoryRequest request = {.root = root, .since = NAN, .until = NAN};
    History found;
    History repaired;
    Store store;
    if (history_load(arena, &request, &found, input->diags)) {
        bool is_locked = store_lock(arena, folder, &store, NULL, NULL, input->diags);
        assert(is_locked);
        store_unlock(&store);
        bool is_read = history_load(arena, &request, &repaired, input->diags);
        assert(is_read && repaired.runs.count >= found.runs.count);
        assert(job_count(&repaired) >= job_count(&found));
    } else {
        assert(input->diags->error_count > 0);
    }
    nftw(root, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}
