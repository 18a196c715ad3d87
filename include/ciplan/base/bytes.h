/* The bytes of a file or of memory, piece by piece, unpacked if they are gzip. */
#ifndef CIPLAN_BASE_BYTES_H
#define CIPLAN_BASE_BYTES_H

#include "ciplan/base/arena.h"

typedef struct Bytes Bytes;

/* Up to `length` bytes of a file; "-" is standard input. A failure shows in bytes_failure. */
Bytes *bytes_open(Arena *arena, const char *path, size_t length);
Bytes *bytes_of_memory(Arena *arena, const char *data, size_t length);
/* Fills `into`; less than `room` means the end, or a failure. */
size_t bytes_read(Bytes *bytes, char *into, size_t room);
/* Why reading stopped early, or NULL. */
const char *bytes_failure(const Bytes *bytes);
void bytes_close(Bytes *bytes);

#endif
