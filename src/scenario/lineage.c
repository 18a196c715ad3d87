/* Which job each job was before the edit. One that was renamed or moved keeps its history. */
#include "ciplan/scenario/scenario.h"

#include <limits.h>
#include <string.h>

enum { BODY, ID, NAME, SHOWN_NAME, STRATEGY, RUNS_ON, CONDITION, INPUTS, TRAIT_COUNT };

/* Hashes of what a job is known by; 0 for what it lacks. */
typedef struct {
    uint64_t traits[TRAIT_COUNT];
    int workflow_id;
    bool is_call;
} Looks;

static Looks looks_of(Arena *arena, const PlanJob *planned, int workflow_id)
{
    const Job *job = planned->job;
    const char *keys[TRAIT_COUNT] = {[BODY] = job->uses != NULL ? "uses" : "steps",
                                     [NAME] = "name",
                                     [STRATEGY] = "strategy",
                                     [RUNS_ON] = "runs-on",
                                     [CONDITION] = "if",
                                     [INPUTS] = "with"};
    Looks looks = {.workflow_id = workflow_id, .is_call = job->uses != NULL};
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
    bool here = now->workflow_id == then->workflow_id;
    return score >= (here ? ENOUGH : ENOUGH_ELSEWHERE) ? 2 * score + here : 0;
}

/* The likest pairs go first, and of those the first in the files. */
static void adopt_jobs(Scenario *scenario, bool *taken)
{
    Arena *arena = scenario->arena;
    size_t count = scenario->facts->jobs.count;
    Looks *jobs = NEW_ARRAY(arena, Looks, count);
    for (size_t i = 0; i < count; i++) {
        const RecordedJob *recorded_job = &scenario->facts->jobs.items[i];
        jobs[i] = taken[i] ? (Looks){0}
                           : looks_of(arena, recorded_job->planned, recorded_job->workflow_id);
    }
    for (int wanted = INT_MAX, next = 0; wanted > 0; wanted = next, next = 0) {
        EACH (scenario_job, scenario->jobs) {
            Looks looks = scenario_job->job_id == NONE
                              ? looks_of(arena, scenario_job->planned, scenario_job->workflow_id)
                              : (Looks){0};
            for (size_t i = 0; scenario_job->job_id == NONE && i < count; i++) {
                int score = taken[i] ? 0 : likeness(&looks, &jobs[i]);
                if (score == wanted) {
                    scenario_job->job_id = (int)i;
                    taken[i] = true;
                } else if (score > next) {
                    next = score;
                }
            }
        }
    }
}

static bool rests_on_more(const ScenarioJob *scenario_job, const RecordedJob *recorded_job)
{
    EACH (path, scenario_job->unknown) {
        if (!strings_contain(&recorded_job->unknown, *path)) {
            return true;
        }
    }
    return false;
}

/* An output is the same unknown after the job that gives it is renamed. */
static const char *as_before(const Scenario *scenario, const ScenarioJob *reader, const char *path)
{
    EACH (scenario_job, scenario->jobs) {
        const char *prefix =
            arena_printf(scenario->arena, "needs.%s.", scenario_job->planned->job->id);
        if (scenario_job->workflow_id == reader->workflow_id && scenario_job->job_id != NONE &&
            text_starts_with(path, prefix)) {
            const Job *then = scenario->facts->jobs.items[scenario_job->job_id].planned->job;
            return arena_printf(scenario->arena, "needs.%s.%s", then->id, path + strlen(prefix));
        }
    }
    return path;
}

void lineage_trace(Scenario *scenario)
{
    const Facts *facts = scenario->facts;
    bool *taken = NEW_ARRAY(scenario->arena, bool, facts->jobs.count);
    EACH (scenario_job, scenario->jobs) {
        scenario_job->job_id = index_get(
            &facts->jobs_by_key, job_key(scenario_job->workflow_id, scenario_job->planned->path));
        if (scenario_job->job_id != NONE) {
            taken[scenario_job->job_id] = true;
        }
    }
    adopt_jobs(scenario, taken);
    EACH (scenario_job, scenario->jobs) {
        if (scenario_job->job_id == NONE) {
            continue;
        }
        const RecordedJob *recorded_job = &facts->jobs.items[scenario_job->job_id];
        if (rests_on_more(scenario_job, recorded_job)) {
            ScenarioJob renamed = {0};
            EACH (path, scenario_job->unknown) {
                PUSH(scenario->arena, renamed.unknown, as_before(scenario, scenario_job, *path));
            }
            scenario_job->newly_unknown = rests_on_more(&renamed, recorded_job);
        }
        steps_compare(scenario, scenario_job);
    }
    EACH (scenario_job, scenario->jobs) {
        if (scenario_job->job_id != NONE) {
            steps_compare_file(scenario, scenario_job);
        }
    }
}
