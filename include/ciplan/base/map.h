/* Hash tables in an arena; all zeros is an empty one. They have no order and no removal: keep a
 * VEC beside one to walk its entries. */
#ifndef CIPLAN_BASE_MAP_H
#define CIPLAN_BASE_MAP_H

#include "ciplan/base/arena.h"

/* String to pointer. Keys are not copied. */
typedef struct {
    struct MapEntry *entries;
    size_t count, capacity;
} Map;

void *map_get(const Map *map, const char *key);
void map_put(Arena *arena, Map *map, const char *key, const void *value);
/* The one copy of `text` that the map holds, so that equal strings share their memory. */
const char *map_intern(Arena *arena, Map *map, const char *text);

/* 64-bit key (an id or a hash) to an index into some array. */
typedef struct {
    struct IndexEntry *entries;
    size_t count, capacity;
} Index;

enum { NONE = -1 };

/* NONE if absent. */
int index_get(const Index *index, uint64_t key);
void index_put(Arena *arena, Index *index, uint64_t key, int value);
/* Numbers keys 0, 1, 2... in the order they are first seen. */
int index_number(Arena *arena, Index *index, uint64_t key);

#endif
