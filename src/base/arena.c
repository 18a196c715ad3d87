#include "ciplan/base/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 8, FIRST_BLOCK_BYTES = 16 * 1024, LARGEST_BLOCK_BYTES = 1024 * 1024 };
/* From this size on an allocation has a block of its own, which can grow without leaving a copy. */
enum { OWN_BLOCK_BYTES = 64 * 1024 };

typedef struct Block {
    struct Block *next;
    size_t size;
    char data[];
} Block;

struct Arena {
    Block *shared, *own;
    Block *spare; /* shared blocks from before a reset; fresh pages are dear */
    size_t used;  /* of the first shared block */
    size_t size;
};

static void *or_die(void *memory)
{
    if (memory == NULL) {
        (void)fputs("ciplan: out of memory\n", stderr);
        exit(2);
    }
    return memory;
}

static size_t byte_count(size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4) {
        or_die(NULL);
    }
    return bytes;
}

static void free_blocks(Block *block)
{
    while (block != NULL) {
        Block *next = block->next;
        free(block);
        block = next;
    }
}

Arena *arena_create(void)
{
    return or_die(calloc(1, sizeof(Arena)));
}

void arena_destroy(Arena *arena)
{
    if (arena != NULL) {
        free_blocks(arena->shared);
        free_blocks(arena->own);
        free_blocks(arena->spare);
        free(arena);
    }
}

void arena_reset(Arena *arena)
{
    free_blocks(arena->own);
    arena->own = NULL;
    arena->size = 0;
    arena->used = 0;
    while (arena->shared != NULL) {
        Block *block = arena->shared;
        arena->shared = block->next;
        block->next = arena->spare;
        arena->spare = block;
    }
}

size_t arena_size(const Arena *arena)
{
    return arena->size;
}

static void add_shared_block(Arena *arena, size_t at_least)
{
    size_t size = arena->shared != NULL ? arena->shared->size * 2 : FIRST_BLOCK_BYTES;
    size = size > LARGEST_BLOCK_BYTES ? LARGEST_BLOCK_BYTES : size;
    size = size < at_least ? at_least : size;
    Block *block = arena->spare;
    if (block != NULL && block->size >= at_least) {
        arena->spare = block->next;
    } else {
        block = or_die(malloc(sizeof(Block) + size));
        block->size = size;
    }
    block->next = arena->shared;
    arena->shared = block;
}

/* Not inlined, so that arena_take, which is called for every node and string, saves no registers.
 */
__attribute__((noinline)) static void *take_from_new_block(Arena *arena, size_t bytes)
{
    if (bytes < OWN_BLOCK_BYTES) {
        add_shared_block(arena, bytes);
        arena->used = bytes;
        return arena->shared->data;
    }
    Block *block = or_die(calloc(1, sizeof(Block) + bytes));
    block->next = arena->own;
    block->size = bytes;
    arena->own = block;
    return block->data;
}

void *arena_take(Arena *arena, size_t bytes)
{
    arena->size += bytes;
    size_t start = (arena->used + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (bytes >= OWN_BLOCK_BYTES || arena->shared == NULL || start + bytes > arena->shared->size) {
        return take_from_new_block(arena, bytes);
    }
    arena->used = start + bytes;
    return arena->shared->data + start;
}

void *arena_alloc(Arena *arena, size_t count, size_t size)
{
    size_t bytes = byte_count(count, size);
    void *memory = arena_take(arena, bytes);
    return bytes < OWN_BLOCK_BYTES ? memset(memory, 0, bytes) : memory;
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_take(arena, byte_count(count, size));
    return count > 0 ? memcpy(copy, items, count * size) : copy;
}

void *arena_regrow(Arena *arena, void *items, size_t count, size_t *capacity, size_t size)
{
    bool has_own_block = *capacity * size >= OWN_BLOCK_BYTES;
    *capacity = count < 2 ? 4 : count * 2;
    for (Block **link = &arena->own; has_own_block && *link != NULL; link = &(*link)->next) {
        if ((*link)->data == items) {
            size_t bytes = byte_count(*capacity, size);
            *link = or_die(realloc(*link, sizeof(Block) + bytes));
            arena->size += bytes - (*link)->size;
            (*link)->size = bytes;
            return (*link)->data;
        }
    }
    void *grown = arena_take(arena, byte_count(*capacity, size));
    return count > 0 ? memcpy(grown, items, count * size) : grown;
}

void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1) {
        qsort(items, count, size, compare);
    }
}

char *arena_strndup(Arena *arena, const char *text, size_t length)
{
    char *copy = arena_take(arena, length + 1);
    copy[length] = '\0';
    return length > 0 ? memcpy(copy, text, length) : copy;
}

char *arena_strdup(Arena *arena, const char *text)
{
    return text != NULL ? arena_strndup(arena, text, strlen(text)) : NULL;
}

char *arena_vprintf(Arena *arena, const char *format, va_list arguments)
{
    if (strcmp(format, "%s") == 0) { /* as for most cells of a table */
        const char *whole = va_arg(arguments, const char *);
        return arena_strdup(arena, whole != NULL ? whole : "(null)");
    }
    char small[256];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(small, sizeof small, format, arguments);
    size_t size = length > 0 ? (size_t)length : 0;
    char *text = NULL;
    if (size < sizeof small) {
        text = arena_strndup(arena, small, size);
    } else {
        text = arena_alloc(arena, size + 1, 1);
        (void)vsnprintf(text, size + 1, format, again);
    }
    va_end(again);
    return text;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}
