/* Which jobs a machine fits, and what a pool is called. */
#include "ciplan/pools/pools.h"

#include "ciplan/base/hash.h"
#include "ciplan/config/prices.h"

#include <assert.h>
#include <string.h>
#include <strings.h>

static const char SELF_HOSTED[] = "self-hosted";

static bool is_label(const char *label, const char *text, size_t length)
{
    return strncasecmp(label, text, length) == 0 && label[length] == '\0';
}

static bool has_label(const Machine *machine, const char *text, size_t length)
{
    EACH (label, machine->labels) {
        if (is_label(*label, text, length)) {
            return true;
        }
    }
    return false;
}

/* The label after the first, or "". */
static const char *next_label(const char *labels)
{
    labels += strcspn(labels, ",");
    return labels + strspn(labels, ", ");
}

void machine_add_labels(Arena *arena, Machine *machine, const char *labels)
{
    for (; *labels != '\0'; labels = next_label(labels)) {
        size_t length = strcspn(labels, ",");
        if (!has_label(machine, labels, length)) {
            PUSH(arena, machine->labels, text_lower(arena, arena_strndup(arena, labels, length)));
        }
    }
}

bool machine_fits(const Machine *machine, const char *labels)
{
    bool has_one = false;
    for (; *labels != '\0'; labels = next_label(labels)) {
        size_t length = strcspn(labels, ",");
        if (has_label(machine, labels, length)) {
            has_one = true;
        } else if (!is_label(SELF_HOSTED, labels, length)) {
            return false;
        }
    }
    return has_one;
}

bool machine_carries(const Machine *machine, const char *pattern)
{
    EACH (label, machine->labels) {
        if (labels_fit(pattern, *label)) {
            return true;
        }
    }
    return machine_fits(machine, pattern);
}

int pools_find(const Pools *pools, const char *labels)
{
    EACH (machine, pools->machines) {
        if (machine_fits(machine, labels)) {
            return machine->pool;
        }
    }
    return NONE;
}

int pool_current_machines(const Pools *pools, const Pool *pool)
{
    int count = 0;
    for (int i = 0; i < pool->machine_count; i++) {
        count += machine_is_current(&pools->machines.items[pool->first_machine + i]);
    }
    return count;
}

int pools_count_carrying(const Pools *pools, const char *pattern)
{
    int count = 0;
    EACH (machine, pools->machines) {
        count += machine_is_current(machine) && machine_carries(machine, pattern);
    }
    return count;
}

typedef struct {
    const char *label;
    int machines;
} LabelCount;

static int by_machines(const void *a, const void *b)
{
    const LabelCount *x = a;
    const LabelCount *y = b;
    return x->machines != y->machines ? ORDER(y->machines, x->machines)
                                      : strcmp(x->label, y->label);
}

void pool_name(Arena *arena, const Pools *pools, Pool *pool)
{
    enum { MOST_IN_NAME = 3 };
    VEC(LabelCount) counts = {0};
    Index places = {0};
    for (int i = 0; i < pool->machine_count; i++) {
        EACH (label, pools->machines.items[pool->first_machine + i].labels) {
            size_t place = (size_t)index_number(arena, &places, hash_text(0, *label));
            if (place == counts.count) {
                PUSH(arena, counts, (LabelCount){*label, 0});
            }
            assert(counts.items != NULL);
            counts.items[place].machines++;
        }
    }
    SORT(counts, by_machines);
    Strings telling = {0};
    EACH (count, counts) {
        PUSH(arena, pool->labels, count->label);
        if (counts.count == 1 || !text_equal(count->label, SELF_HOSTED)) {
            PUSH(arena, telling, count->label);
        }
    }
    bool is_cut = telling.count > MOST_IN_NAME;
    telling.count = is_cut ? MOST_IN_NAME : telling.count;
    pool->name =
        arena_printf(arena, "%s%s", strings_join(arena, &telling, ", "), is_cut ? ", ..." : "");
}
