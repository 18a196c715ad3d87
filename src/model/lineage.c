/* Which job each job was before the edit. One that was renamed or moved keeps its history. */
#include "ciplan/model/scenario.h"

#include <limits.h>
#include <string.h>

enum { BODY, ID, NAME, SHOWN_NAME, STRATEGY, RUNS_ON, CONDITION, INPUTS, TRAIT_COUNT };

/* Hashes of what a job is known by; 0 for what it lacks. */
typedef struct {
    uint64_t traits[TRAIT_COUNT];
    int flow;
    bool is_call;
} Looks;

static Looks looks_of(Arena *arena, const PlanJob *planned, int flow)
{
    const Job *job = planned->job;
    const char *keys[TRAIT_COUNT] = {[BODY] = job->uses != NULL ? "uses" : "steps",
                                     [NAME] = "name",
                                     [STRATEGY] = "strategy",
                                     [RUNS_ON] = "runs-on",
                                     [CONDITION] = "if",
                                     [INPUTS] = "with"};
    Looks looks = {.flow = flow, .is_call = job->uses != NULL};
    for (size_t i = 0; i < TRAIT_COUNT; i++) {
        const Node *node = keys[i] != NULL ? node_get(job->node, keys[i]) : NULL;
        looks.traits[i] = node != NULL ? node_hash(node) | 1U : 0;
    }
    looks.traits[ID] = hash_text(0, text_lower(arena, job->id)) | 1U;
    looks.traits[SHOWN_NAME] = hash_text(0, planned->skipped_name) | 1U;
    return looks;
}

static bool shares(const Looks *a, const Looks *b, int trait)
{
    return a->traits[trait] != 0 && a->traits[trait] == b->traits[trait];
}

/* 0 unless there is good reason to take them for one job. */
static int likeness(const Looks *now, const Looks *then)
{
    enum { FOR_BODY = 4, FOR_NAME = 3, ENOUGH = 3, ENOUGH_ELSEWHERE = 5 };
    bool same_name = shares(now, then, NAME) || shares(now, then, SHOWN_NAME);
    int score = FOR_BODY * shares(now, then, BODY) + FOR_NAME * (shares(now, then, ID) + same_name);
    if (score == 0 || now->is_call != then->is_call) {
        return 0;
    }
    for (int trait = STRATEGY; trait < TRAIT_COUNT; trait++) {
        score += shares(now, then, trait);
    }
    bool here = now->flow == then->flow;
    return score >= (here ? ENOUGH : ENOUGH_ELSEWHERE) ? 2 * score + here : 0;
}

/* The likest pairs go first, and of those the first in the files. */
static void adopt_families(Scenario *scenario, bool *taken)
{
    Arena *arena = scenario->arena;
    size_t count = scenario->facts->families.count;
    Looks *families = NEW_ARRAY(arena, Looks, count);
    for (size_t i = 0; i < count; i++) {
        const Family *family = &scenario->facts->families.items[i];
        families[i] = taken[i] ? (Looks){0} : looks_of(arena, family->job, family->flow);
    }
    for (int wanted = INT_MAX, next = 0; wanted > 0; wanted = next, next = 0) {
        EACH (part, scenario->parts) {
            Looks looks =
                part->family == NONE ? looks_of(arena, part->job, part->flow) : (Looks){0};
            for (size_t i = 0; part->family == NONE && i < count; i++) {
                int score = taken[i] ? 0 : likeness(&looks, &families[i]);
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
    EACH (part, scenario->parts) {
        if (part->family != NONE) {
            steps_compare_file(scenario, part);
        }
    }
}
