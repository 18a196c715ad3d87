/* A fuzz target defines fuzz(), and asserts what must hold for any input. */
#ifndef CIPLAN_TESTS_FUZZ_H
#define CIPLAN_TESTS_FUZZ_H

#include "ciplan/base/input.h"
#include "ciplan/base/text.h"

#include <assert.h>

typedef struct {
    Arena *arena;
    const char *bytes; /* as they came */
    size_t length;
    const Source *source; /* decoded, as from a file; NULL if they are not text */
    Diagnostics *diags;   /* rendered afterwards, which checks their places */
} FuzzInput;

void fuzz(const FuzzInput *input);

/* Takes the first line off `*text`. */
const char *fuzz_line(Arena *arena, const char **text);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

#endif
