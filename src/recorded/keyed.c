/* The work of KEYED_ROW, once there is room for one row more. */
#include "ciplan/recorded/keyed.h"

#include <string.h>

void *keyed_row(Arena *arena, void *rows, size_t *count, size_t size, Index *index, uint64_t key)
{
    size_t at = (size_t)index_number(arena, index, key);
    char *row = (char *)rows + at * size;
    if (at == *count) {
        memset(row, 0, size);
        ++*count;
    }
    return row;
}
