/* Which job each job was before the edit. One that was renamed or moved keeps its history. */
#include "ciplan/model/scenario.h"

#include <limits.h>
#include <string.h>

static bool same_value(const Job *a, const Job *b, const char *key)
{
    const Node *own = node_get(a->node, key);
    return own != NULL && node_equal(own, node_get(b->node, key));
}

/* 0 unless there is good reason to take them for one job. */
static int likeness(const Part *part, const Family *family)
{
    enum { BODY = 4, NAME = 3, ENOUGH = 3, ENOUGH_ELSEWHERE = 5 };
    const Job *now = part->job->job;
    const Job *then = family->job->job;
    if ((now->uses == NULL) != (then->uses == NULL)) {
        return 0;
    }
    bool same_id = text_equal_nocase(now->id, then->id);
    bool same_name = same_value(now, then, "name") ||
                     text_equal(part->job->skipped_name, family->job->skipped_name);
    int score = (same_value(now, then, "steps") || same_value(now, then, "uses") ? BODY : 0) +
                (same_id ? NAME : 0) + (same_name ? NAME : 0);
    if (score == 0) {
        return 0;
    }
    score += same_value(now, then, "strategy") + same_value(now, then, "runs-on") +
             same_value(now, then, "if") + same_value(now, then, "with");
    bool here = part->flow == family->flow;
    return score >= (here ? ENOUGH : ENOUGH_ELSEWHERE) ? 2 * score + here : 0;
}

/* The likest pairs go first, and of those the first in the files. */
static void adopt_families(Scenario *scenario, bool *taken)
{
    const Facts *facts = scenario->facts;
    for (int wanted = INT_MAX, next = 0; wanted > 0; wanted = next, next = 0) {
        EACH (part, scenario->parts) {
            for (size_t i = 0; part->family == NONE && i < facts->families.count; i++) {
                int score = taken[i] ? 0 : likeness(part, &facts->families.items[i]);
                if (score == wanted) {
                    part->family = (int)i;
                    taken[i] = true;
                } else if (score > next) {
                    next = score;
                }
            }
        }
    }
}

static bool rests_on_more(const Part *part, const Family *family)
{
    EACH (path, part->unknown) {
        if (!strings_contain(&family->unknown, *path)) {
            return true;
        }
    }
    return false;
}

/* An output is the same unknown after the job that gives it is renamed. */
static const char *as_before(const Scenario *scenario, const Part *reader, const char *path)
{
    EACH (part, scenario->parts) {
        const char *prefix = arena_printf(scenario->arena, "needs.%s.", part->job->job->id);
        if (part->flow == reader->flow && part->family != NONE && text_starts_with(path, prefix)) {
            const Job *then = scenario->facts->families.items[part->family].job->job;
            return arena_printf(scenario->arena, "needs.%s.%s", then->id, path + strlen(prefix));
        }
    }
    return path;
}

void lineage_trace(Scenario *scenario)
{
    const Facts *facts = scenario->facts;
    bool *taken = NEW_ARRAY(scenario->arena, bool, facts->families.count);
    EACH (part, scenario->parts) {
        part->family = index_get(&facts->families_by_key, family_key(part->flow, part->job->path));
        if (part->family != NONE) {
            taken[part->family] = true;
        }
    }
    adopt_families(scenario, taken);
    EACH (part, scenario->parts) {
        if (part->family == NONE) {
            continue;
        }
        const Family *family = &facts->families.items[part->family];
        if (rests_on_more(part, family)) {
            Part renamed = {0};
            EACH (path, part->unknown) {
                PUSH(scenario->arena, renamed.unknown, as_before(scenario, part, *path));
            }
            part->newly_unknown = rests_on_more(&renamed, family);
        }
        steps_compare(scenario, part);
    }
}
