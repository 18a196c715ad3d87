#include "ciplan/base/hash.h"

#include <string.h>

/* The same on any byte order; compilers make one load of it. */
static uint64_t half_word(const unsigned char *at)
{
    return (uint32_t)at[0] << 24U | (uint32_t)at[1] << 16U | (uint32_t)at[2] << 8U | at[3];
}

uint64_t hash_bytes(uint64_t seed, const char *bytes, size_t length)
{
    const unsigned char *at = (const unsigned char *)bytes;
    size_t left = length;
    for (; left >= sizeof(uint64_t); left -= sizeof(uint64_t), at += sizeof(uint64_t)) {
        seed = hash_mix(seed, half_word(at) << 32U | half_word(at + 4));
    }
    uint64_t word = 0;
    for (size_t i = 0; i < left; i++) {
        word = word << 8U | at[i];
    }
    return hash_mix(seed + length, word);
}

uint64_t hash_text(uint64_t seed, const char *text)
{
    return text != NULL ? hash_bytes(seed, text, strlen(text)) : hash_mix(seed, UINT64_MAX);
}
