/* Memory by lifetime: allocate freely, release all at once. Running out ends the program with a
 * message, so no allocation returns NULL. An arena belongs to one thread. */
#ifndef CIPLAN_BASE_ARENA_H
#define CIPLAN_BASE_ARENA_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct Arena Arena;

Arena *arena_create(void);
void arena_destroy(Arena *arena);
/* Empties it but keeps its blocks, for an arena that is reused in a loop. */
void arena_reset(Arena *arena);
/* The bytes that it has handed out, for work that must stay within a limit. */
size_t arena_size(const Arena *arena);

/* Aligned for any scalar, but not zeroed. */
void *arena_take(Arena *arena, size_t bytes);
/* The same, zeroed. */
void *arena_alloc(Arena *arena, size_t count, size_t size);
void *arena_copy(Arena *arena, const void *items, size_t count, size_t size);
char *arena_strdup(Arena *arena, const char *text);
char *arena_strndup(Arena *arena, const char *text, size_t length);
char *arena_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vprintf(Arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

#define NEW(arena, Type)                                                                           \
    ((Type *)__builtin_memset(arena_take((arena), sizeof(Type)), 0, sizeof(Type)))
#define NEW_ARRAY(arena, Type, count) ((Type *)arena_alloc((arena), (count), sizeof(Type)))

/* A growing array in an arena; all zeros is an empty one. Pushing may move the items and free their
 * old place, so never push to a copy of a VEC that is still in use. */
#define VEC(Type)                                                                                  \
    struct {                                                                                       \
        Type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* `vec` is an lvalue and is evaluated more than once; the item must not read `vec` itself. */
#define PUSH(arena, vec, ...)                                                                      \
    ((vec).items = arena_grow((arena), (void *)(vec).items, (vec).count, &(vec).capacity,          \
                              sizeof *(vec).items),                                                \
     (void)((vec).items[(vec).count] = (__VA_ARGS__)), (void)(vec).count++)

/* `item` is a pointer to each element of `vec` in turn. */
#define EACH(item, vec)                                                                            \
    for (__typeof__((vec).items + 0)(item) = (vec).items;                                          \
         (item) != NULL && (item) < (vec).items + (vec).count; (item)++)

#define SORT(vec, compare)                                                                         \
    sort_items((void *)(vec).items, (vec).count, sizeof *(vec).items, compare)

void *arena_regrow(Arena *arena, void *items, size_t count, size_t *capacity, size_t size);

/* Room for one item more than `count`. */
static inline void *arena_grow(Arena *arena, void *items, size_t count, size_t *capacity,
                               size_t size)
{
    return count < *capacity ? items : arena_regrow(arena, items, count, capacity, size);
}

/* qsort that accepts an empty array. */
void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

/* For `compare` functions: -1, 0 or 1. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#endif
