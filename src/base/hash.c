#include "ciplan/base/hash.h"

#include <string.h>

uint64_t hash_bytes(uint64_t seed, const char *bytes, size_t length)
{
    uint64_t word = 0;
    for (size_t i = 0; i < length; i++) {
        word = word << 8U | (unsigned char)bytes[i];
        if (i % 8 == 7) {
            seed = hash_mix(seed, word);
            word = 0;
        }
    }
    return hash_mix(seed + length, word);
}

uint64_t hash_text(uint64_t seed, const char *text)
{
    return text != NULL ? hash_bytes(seed, text, strlen(text)) : hash_mix(seed, UINT64_MAX);
}
