/* What the files of the store share. */
#ifndef CIPLAN_HISTORY_STORE_INTERNAL_H
#define CIPLAN_HISTORY_STORE_INTERNAL_H

#include "ciplan/history/store.h"

const char *store_path(const Store *store, const char *name);
uint32_t checksum_add(uint32_t checksum, const char *bytes, size_t length);

bool manifest_read(Store *store);
/* In the newest format. */
bool manifest_write(const Store *store);

/* Whether runs.jsonl is byte for byte what the manifest says. Format 1 cannot tell. */
bool runs_are_verified(const Store *store);
/* These two are for a store that is not verified. The second needs the lock. */
bool runs_recover(const Store *store, Builder *builder);
bool store_repair(Store *store);

#endif
