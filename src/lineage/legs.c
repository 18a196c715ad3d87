/* Pairs the legs of two versions of one job. */
#include "ciplan/lineage/legs.h"

#include "ciplan/base/hash.h"
#include "ciplan/lineage/likeness.h"

uint64_t axes_values_key(const Axes *axes)
{
    uint64_t sum = 0;
    EACH (axis, *axes) {
        sum += hash_text(0, axis->value);
    }
    return sum;
}

static uint64_t axes_key(const Axes *axes)
{
    uint64_t key = 0;
    EACH (axis, *axes) {
        key = hash_text(hash_text(key, axis->name), axis->value);
    }
    return key;
}

static void pair_equal(Arena *arena, const AxesList *before, const AxesList *after,
                       uint64_t (*key_of)(const Axes *), int *former, bool *taken)
{
    Index first = {0};
    int *next = NEW_ARRAY(arena, int, before->count);
    for (int i = (int)before->count - 1; i >= 0; i--) {
        if (!taken[i]) {
            next[i] = index_get(&first, key_of(&before->items[i]));
            index_put(arena, &first, key_of(&before->items[i]), i);
        }
    }
    for (size_t i = 0; i < after->count; i++) {
        uint64_t key = key_of(&after->items[i]);
        int old = former[i] == NONE ? index_get(&first, key) : NONE;
        if (old != NONE && !taken[old]) {
            former[i] = old;
            taken[old] = true;
            index_put(arena, &first, key, next[old] != NONE ? next[old] : old);
        }
    }
}

static size_t common_start(const char *a, const char *b)
{
    size_t length = 0;
    while (a != NULL && b != NULL && a[length] != '\0' && a[length] == b[length]) {
        length++;
    }
    return length;
}

/* 0 if less than half of the values, other than one, are kept. Among equals, values that begin
 * alike count, as macos-14 and macos-15 do. */
static size_t likeness(const Axes *old, const Axes *now)
{
    enum { PER_VALUE = 1000 };
    size_t most = old->count > now->count ? old->count : now->count;
    size_t shared = axes_shared(now, old);
    size_t score = 1 + PER_VALUE * shared;
    EACH (axis, *now) {
        const char *was = axes_value(old, axis->name);
        score += text_equal(was, axis->value) ? 0 : common_start(was, axis->value);
    }
    return 2 * shared + 1 >= most ? score : 0;
}

int *legs_pair(Arena *arena, const AxesList *before, const AxesList *after)
{
    int *former = NEW_ARRAY(arena, int, after->count);
    bool *taken = NEW_ARRAY(arena, bool, before->count);
    for (size_t i = 0; i < after->count; i++) {
        former[i] = NONE;
    }
    pair_equal(arena, before, after, axes_key, former, taken);
    pair_equal(arena, before, after, axes_values_key, former, taken);
    Candidates candidates = {0};
    for (size_t now = 0; now < after->count; now++) {
        for (size_t old = 0; former[now] == NONE && old < before->count; old++) {
            size_t score = taken[old] ? 0 : likeness(&before->items[old], &after->items[now]);
            if (score > 0) {
                PUSH(arena, candidates, (Candidate){(int)old, (int)now, (double)score});
            }
        }
    }
    candidates_settle(&candidates, former, taken);
    return former;
}
