/* Which jobs a machine fits. */
#include "ciplan/pools/pools.h"

#include "ciplan/config/prices.h"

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

int pools_count_carrying(const Pools *pools, const char *pattern)
{
    int count = 0;
    EACH (machine, pools->machines) {
        count += machine_is_current(machine) && machine_carries(machine, pattern);
    }
    return count;
}
