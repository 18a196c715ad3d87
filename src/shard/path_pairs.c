/* Finds the listed files that a report means, where their paths start differently: it comes from
 * another checkout, or counts from the folder of the tests. Two paths that end alike suggest a
 * shift, "this start stands for that one", and the shifts that explain the most files win. */
#include "ciplan/base/hash.h"
#include "ciplan/shard/test_list.h"

#include <string.h>

/* They bound the work on thousands of index.test.js, and on paths that are none. */
enum { MOST_NAMESAKES = 8, LONGEST_PATH = 1024 };

typedef struct {
    const char *timed, *listed;
    size_t shared; /* the length of their common ending */
    int shift;
    int votes;
} Pair;

typedef struct {
    Arena *arena;
    Map by_ending; /* "a/b", and "b", to the shortest listed paths that end so */
    VEC(Pair) pairs;
    Index shifts;
    VEC(int) votes; /* by shift */
} Pairing;

static const char *next_ending(const char *ending)
{
    const char *slash = strchr(ending, '/');
    return slash != NULL ? slash + 1 : NULL;
}

static int shortest_first(const void *a, const void *b)
{
    const char *first = *(const char *const *)a;
    const char *second = *(const char *const *)b;
    int order = ORDER(strlen(first), strlen(second));
    return order != 0 ? order : strcmp(first, second);
}

static void index_endings(Pairing *pairing, const char *path)
{
    for (const char *ending = path; ending != NULL; ending = next_ending(ending)) {
        Strings *namesakes = map_get(&pairing->by_ending, ending);
        if (namesakes == NULL) {
            namesakes = NEW(pairing->arena, Strings);
            map_put(pairing->arena, &pairing->by_ending, ending, namesakes);
        }
        if (namesakes->count < MOST_NAMESAKES) {
            PUSH(pairing->arena, *namesakes, path);
        }
    }
}

static void vote(Pairing *pairing, Pair pair)
{
    uint64_t key = hash_mix(hash_bytes(0, pair.timed, strlen(pair.timed) - pair.shared),
                            hash_bytes(0, pair.listed, strlen(pair.listed) - pair.shared));
    pair.shift = index_number(pairing->arena, &pairing->shifts, key);
    if ((size_t)pair.shift == pairing->votes.count) {
        PUSH(pairing->arena, pairing->votes, 0);
    }
    pairing->votes.items[pair.shift]++;
    PUSH(pairing->arena, pairing->pairs, pair);
}

static void suggest_pairs(Pairing *pairing, const char *timed)
{
    char *slashed = arena_strdup(pairing->arena, timed); /* the report may be from Windows */
    for (char *at = slashed; (at = strchr(at, '\\')) != NULL;) {
        *at = '/';
    }
    for (const char *ending = slashed; ending != NULL; ending = next_ending(ending)) {
        const Strings *namesakes = map_get(&pairing->by_ending, ending);
        for (size_t i = 0; namesakes != NULL && i < namesakes->count; i++) {
            vote(pairing, (Pair){timed, namesakes->items[i], strlen(ending), 0, 0});
        }
    }
}

static int likeliest_first(const void *a, const void *b)
{
    const Pair *first = a;
    const Pair *second = b;
    int order = ORDER(second->votes, first->votes);
    order = order != 0 ? order : ORDER(second->shared, first->shared);
    order = order != 0 ? order : shortest_first(&first->listed, &second->listed);
    return order != 0 ? order : strcmp(first->timed, second->timed);
}

/* One old and one new file of the same name, in different folders, are most likely two files. */
static bool is_credible(const Pair *pair, const Pair *likeliest, bool some_are_equal)
{
    return pair->votes > 1 || (likeliest->votes == 1 && !some_are_equal) ||
           pair->shared == strlen(pair->timed) || pair->shared == strlen(pair->listed);
}

Map paths_pair(Arena *arena, const Strings *timed, const Strings *listed)
{
    Pairing pairing = {.arena = arena};
    Map is_timed = {0};
    Map taken = {0};
    Map paired = {0};
    EACH (path, *timed) {
        map_put(arena, &is_timed, *path, *path);
    }
    Strings unpaired = {0};
    EACH (path, *listed) {
        if (map_get(&is_timed, *path) != NULL) {
            map_put(arena, &paired, *path, *path);
        } else if (strlen(*path) <= LONGEST_PATH) {
            PUSH(arena, unpaired, *path);
        }
    }
    bool some_are_equal = paired.count > 0;
    SORT(unpaired, shortest_first);
    EACH (path, unpaired) {
        index_endings(&pairing, *path);
    }
    EACH (path, *timed) {
        if (map_get(&paired, *path) == NULL && strlen(*path) <= LONGEST_PATH) {
            suggest_pairs(&pairing, *path);
        }
    }
    EACH (pair, pairing.pairs) {
        pair->votes = pairing.votes.items[pair->shift];
    }
    SORT(pairing.pairs, likeliest_first);
    EACH (pair, pairing.pairs) {
        if (map_get(&paired, pair->timed) == NULL && map_get(&taken, pair->listed) == NULL &&
            is_credible(pair, pairing.pairs.items, some_are_equal)) {
            map_put(arena, &paired, pair->timed, pair->listed);
            map_put(arena, &taken, pair->listed, pair->timed);
        }
    }
    return paired;
}
