/* Rows that are found by a key, in a VEC with an Index beside it. */
#ifndef CIPLAN_RECORDED_KEYED_H
#define CIPLAN_RECORDED_KEYED_H

#include "ciplan/base/map.h"

/* A pointer to the key's row, which is added, all zeros, if the key is new. As with PUSH, the other
 * rows may move. */
#define KEYED_ROW(arena, vec, index, key)                                                          \
    ((vec).items =                                                                                 \
         arena_grow((arena), (vec).items, (vec).count, &(vec).capacity, sizeof *(vec).items),      \
     (__typeof__((vec).items))keyed_row((arena), (vec).items, &(vec).count, sizeof *(vec).items,   \
                                        &(index), (key)))

void *keyed_row(Arena *arena, void *rows, size_t *count, size_t size, Index *index, uint64_t key);

#endif
