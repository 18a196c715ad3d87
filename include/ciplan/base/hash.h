/* Hashes that are the same on every machine, since random draws are keyed by them. */
#ifndef CIPLAN_BASE_HASH_H
#define CIPLAN_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

/* Order matters: hash_mix(a, b) differs from hash_mix(b, a). The finaliser is SplitMix64's. */
static inline uint64_t hash_mix(uint64_t seed, uint64_t value)
{
    uint64_t z = (seed ^ (seed >> 29U)) * 0xD6E8FEB86659FD93ULL + value + 0x9E3779B97F4A7C15ULL;
    z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9ULL;
    z = (z ^ (z >> 27U)) * 0x94D049BB133111EBULL;
    return z ^ (z >> 31U);
}

uint64_t hash_bytes(uint64_t seed, const char *bytes, size_t length);
/* NULL hashes differently from "". */
uint64_t hash_text(uint64_t seed, const char *text);

#endif
