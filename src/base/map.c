#include "ciplan/base/map.h"

#include "ciplan/base/hash.h"

#include <string.h>

/* Both tables probe linearly and stay at most half full. */
enum { FIRST_CAPACITY = 16 };

struct MapEntry {
    const char *key;
    const void *value;
    uint64_t hash; /* spares a visit to the key, which is seldom in the cache */
};

static struct MapEntry *map_slot(const Map *map, const char *key, uint64_t hash)
{
    size_t at = (size_t)hash & (map->capacity - 1);
    while (map->entries[at].key != NULL &&
           (map->entries[at].hash != hash || strcmp(map->entries[at].key, key) != 0)) {
        at = (at + 1) & (map->capacity - 1);
    }
    return &map->entries[at];
}

void *map_get(const Map *map, const char *key)
{
    return map->capacity > 0 ? (void *)map_slot(map, key, hash_text(0, key))->value : NULL;
}

void map_put(Arena *arena, Map *map, const char *key, const void *value)
{
    if (map->count * 2 >= map->capacity) {
        Map old = *map;
        map->capacity = old.capacity > 0 ? old.capacity * 2 : FIRST_CAPACITY;
        map->entries = NEW_ARRAY(arena, struct MapEntry, map->capacity);
        for (size_t i = 0; i < old.capacity; i++) {
            if (old.entries[i].key != NULL) {
                *map_slot(map, old.entries[i].key, old.entries[i].hash) = old.entries[i];
            }
        }
    }
    uint64_t hash = hash_text(0, key);
    struct MapEntry *slot = map_slot(map, key, hash);
    map->count += slot->key == NULL;
    *slot = (struct MapEntry){key, value, hash};
}

const char *map_intern(Arena *arena, Map *map, const char *text)
{
    const char *copy = text != NULL ? map_get(map, text) : NULL;
    if (text != NULL && copy == NULL) {
        copy = arena_strdup(arena, text);
        map_put(arena, map, copy, copy);
    }
    return copy;
}

struct IndexEntry {
    uint64_t key;
    int value;
    bool used;
};

static struct IndexEntry *index_slot(const Index *index, uint64_t key)
{
    size_t at = (size_t)hash_mix(0, key) & (index->capacity - 1);
    while (index->entries[at].used && index->entries[at].key != key) {
        at = (at + 1) & (index->capacity - 1);
    }
    return &index->entries[at];
}

int index_get(const Index *index, uint64_t key)
{
    const struct IndexEntry *slot = index->capacity > 0 ? index_slot(index, key) : NULL;
    return slot != NULL && slot->used ? slot->value : NONE;
}

void index_put(Arena *arena, Index *index, uint64_t key, int value)
{
    if (index->count * 2 >= index->capacity) {
        Index old = *index;
        index->capacity = old.capacity > 0 ? old.capacity * 2 : FIRST_CAPACITY;
        index->entries = NEW_ARRAY(arena, struct IndexEntry, index->capacity);
        for (size_t i = 0; i < old.capacity; i++) {
            if (old.entries[i].used) {
                *index_slot(index, old.entries[i].key) = old.entries[i];
            }
        }
    }
    struct IndexEntry *slot = index_slot(index, key);
    index->count += !slot->used;
    *slot = (struct IndexEntry){key, value, true};
}

int index_number(Arena *arena, Index *index, uint64_t key)
{
    int number = index_get(index, key);
    if (number == NONE) {
        number = (int)index->count;
        index_put(arena, index, key, number);
    }
    return number;
}
