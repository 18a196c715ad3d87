/* Numbers the recorded steps. One that the files show is followed through their versions by
 * lineage; any other goes by its name. Also tells set-up from work. */
#include "ciplan/explain/steps.h"
#include "ciplan/lineage/steps.h"
#include "ciplan/recorded/keyed.h"
#include "ciplan/recorded/subjects.h"

#include <string.h>

/* Each step that one job has had, as it was last seen. */
typedef struct {
    LegSteps steps;
    Indexes identities; /* of the job's own step that holds it */
} KnownSteps;

/* Where a subject's title came from. */
typedef struct {
    double rank;
    const Step *written;
} TitleSource;

typedef struct {
    Arena *arena, *scratch;
    Subjects *subjects;
    VEC(KnownSteps) jobs;
    VEC(TitleSource) sources; /* by subject */
    Index by_job, identities /* by job and written step */, by_key;
    int identity_count;
} Numberer;

static bool matches_any(const char *const *patterns, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++) {
        if (text_matches(patterns[i], text, '*')) {
            return true;
        }
    }
    return false;
}

static SpentOn spent_on_kind(StepKind kind)
{
    static const SpentOn SPENT_ON[] = {
        [STEP_WORK] = SPENT_ON_WORK,        [STEP_CHECKOUT] = SPENT_ON_CHECKOUT,
        [STEP_TOOL] = SPENT_ON_INSTALL,     [STEP_CACHE] = SPENT_ON_CACHE,
        [STEP_UPLOAD] = SPENT_ON_ARTIFACTS, [STEP_DOWNLOAD] = SPENT_ON_ARTIFACTS,
        [STEP_WAIT] = SPENT_ON_WORK};
    return SPENT_ON[kind];
}

/* A step without a name is recorded as "Run" and its action or command. */
static SpentOn spent_on_name(Arena *arena, const char *name)
{
    static const char *const OF_RUNNER[] = {
        "set up job",      "set up runner",         "complete job",
        "complete runner", "initialize containers", "stop containers"};
    static const char *const INSTALLS[] = {"install*", "set up *", "setup*", "run * install*",
                                           "run npm ci*"};
    const char *lower = text_lower(arena, name);
    if (text_matches("run */*@*", lower, '*')) {
        return spent_on_kind(step_kind_of_action(lower));
    }
    if (matches_any(OF_RUNNER, COUNT_OF(OF_RUNNER), lower)) {
        return SPENT_ON_RUNNER;
    }
    return matches_any(INSTALLS, COUNT_OF(INSTALLS), lower) ? SPENT_ON_INSTALL : SPENT_ON_WORK;
}

/* A script is an install only if that is all it does: one may well go on to test. */
static SpentOn spent_on_step(Arena *arena, const LegStep *step)
{
    const Step *written = step->written;
    if (written->kind != STEP_WORK) {
        return spent_on_kind(written->kind);
    }
    const char *script = text_trim(arena, step->script != NULL ? step->script : "");
    bool installs =
        (written->name != NULL && spent_on_name(arena, written->name) == SPENT_ON_INSTALL) ||
        (strpbrk(script, "\n;&") == NULL &&
         spent_on_name(arena, arena_printf(arena, "Run %s", script)) == SPENT_ON_INSTALL);
    return installs ? SPENT_ON_INSTALL : SPENT_ON_WORK;
}

/* A composite action that holds only set-up is an install, unless all its steps are of one kind. */
static SpentOn spent_on_outermost(Arena *arena, const LegSteps *steps, size_t first)
{
    const LegStep *outer = leg_step_outermost(&steps->items[first]);
    SpentOn all = spent_on_step(arena, &steps->items[first]);
    for (size_t i = first + 1;
         i < steps->count && leg_step_outermost(&steps->items[i]) == outer && all != SPENT_ON_WORK;
         i++) {
        SpentOn one = spent_on_step(arena, &steps->items[i]);
        all = one == all || one == SPENT_ON_WORK ? one : SPENT_ON_INSTALL;
    }
    return all != SPENT_ON_WORK ? all : spent_on_step(arena, outer);
}

static uint64_t written_key(int job_id, const LegStep *step)
{
    return hash_mix((uint64_t)job_id, (uintptr_t)leg_step_outermost(step)->written);
}

static void trace_version(Numberer *numberer, int job_id, const ExpandedJob *job)
{
    Arena *scratch = numberer->scratch;
    KnownSteps *known = KEYED_ROW(scratch, numberer->jobs, numberer->by_job, (uint64_t)job_id);
    LegSteps steps = leg_steps(scratch, job, NULL);
    StepPairs pairs = steps_pair_same(scratch, &known->steps, &steps);
    steps_pair_alike(scratch, &pairs);
    Index taken = {0};
    for (size_t i = 0; i < steps.count; i++) {
        int former = pairs.former[i];
        uint64_t key = written_key(job_id, &steps.items[i]);
        int identity = index_get(&numberer->identities, key);
        if (identity == NONE) {
            identity = former != NONE ? known->identities.items[former] : NONE;
            bool is_free = identity != NONE && index_get(&taken, (uint64_t)identity) == NONE;
            identity = is_free ? identity : numberer->identity_count++;
            index_put(scratch, &taken, (uint64_t)identity, 0);
            index_put(scratch, &numberer->identities, key, identity);
        }
        if (former != NONE) {
            known->steps.items[former] = steps.items[i];
            known->identities.items[former] = identity;
        } else {
            PUSH(scratch, known->steps, steps.items[i]);
            PUSH(scratch, known->identities, identity);
        }
    }
}

/* As the leg had them in the version that it ran. */
static LegSteps steps_of_fact(Numberer *numberer, const Arrival *arrival, const Fact *fact)
{
    const Facts *facts = numberer->subjects->facts;
    const PlanNumbers *numbers = arrival->numbers;
    const PlanLeg *found = NULL;
    for (size_t i = 1; fact->instance != NONE && i < numbers->plan->legs.count; i++) {
        const PlanLeg *leg = &numbers->plan->legs.items[i];
        if (numbers->instances[leg->job] == fact->instance &&
            (found == NULL || numbers->legs[i] == fact->leg_id)) {
            found = leg;
        }
    }
    LegSteps steps =
        found != NULL ? plan_leg_steps(numberer->scratch, numbers->plan, found) : (LegSteps){0};
    int job_id = facts->legs.items[fact->leg_id].job_id;
    if (steps.count > 0 &&
        index_get(&numberer->identities, written_key(job_id, &steps.items[0])) == NONE) {
        trace_version(numberer, job_id, numbers->plan->jobs.items[found->job].expanded);
    }
    return steps;
}

/* The latest version names a step. Where its legs record several names, it stands as written. */
static int enter_step(Numberer *numberer, uint64_t key, StepSubject seen, TitleSource source)
{
    Subjects *subjects = numberer->subjects;
    int number = index_number(numberer->scratch, &numberer->by_key, key);
    if ((size_t)number == subjects->steps.count) {
        PUSH(numberer->arena, subjects->steps, seen);
        PUSH(numberer->scratch, numberer->sources, source);
    }
    StepSubject *subject = &subjects->steps.items[number];
    TitleSource *old = &numberer->sources.items[number];
    const char *written = source.written != NULL ? source.written->name : NULL;
    if (written != NULL && source.written == old->written) {
        subject->title = text_equal(subject->title, seen.title) ? seen.title : written;
    } else if (source.rank >= old->rank) {
        *subject = seen;
        *old = source;
    }
    return number;
}

/* The place of the step whose last part, such as saving a cache, this one is; else NONE. */
static int first_part(const History *history, const JobRecord *record, size_t index)
{
    const char **names = history->step_names.items;
    const char *name = names[record->steps[index].name];
    for (size_t i = 0; text_starts_with(name, "Post ") && i < index; i++) {
        if (text_equal(name + strlen("Post "), names[record->steps[i].name])) {
            return (int)i;
        }
    }
    return NONE;
}

static const int *number_record(Numberer *numberer, const Arrival *arrival, const Fact *fact)
{
    Arena *scratch = numberer->scratch;
    const Subjects *subjects = numberer->subjects;
    const History *history = subjects->facts->history;
    LegSteps steps = steps_of_fact(numberer, arrival, fact);
    const int *join = record_steps_join(scratch, history, &steps, fact->record);
    int job_id = subjects->facts->legs.items[fact->leg_id].job_id;
    int *numbers = NEW_ARRAY(numberer->arena, int, fact->record->step_count);
    for (size_t i = 0; i < fact->record->step_count; i++) {
        const char *name = history->step_names.items[fact->record->steps[i].name];
        StepSubject seen = {name, spent_on_name(scratch, name)};
        TitleSource source = {version_rank(subjects, arrival), NULL};
        int first = first_part(history, fact->record, i);
        uint64_t key = subject_of_fact(subjects, fact).job_key;
        if (first != NONE) {
            SpentOn of_first = subjects->steps.items[numbers[first]].spent_on;
            seen.spent_on = of_first != SPENT_ON_WORK ? of_first : SPENT_ON_RUNNER;
            key = hash_mix(hash_text(key, "Post "), (uint64_t)numbers[first]);
        } else if (steps.count > 0 && join[i] != NONE) {
            const LegStep *step = &steps.items[join[i]];
            seen.spent_on = spent_on_outermost(scratch, &steps, (size_t)join[i]);
            source.written = leg_step_outermost(step)->written;
            key = hash_mix(key,
                           (uint64_t)index_get(&numberer->identities, written_key(job_id, step)));
        } else {
            bool is_action = text_matches("Run */*@*", name, '*');
            key = hash_bytes(key, name, is_action ? strcspn(name, "@") : strlen(name));
        }
        numbers[i] = enter_step(numberer, key, seen, source);
    }
    return numbers;
}

/* Records with one key have the same steps. */
static uint64_t record_key(const Arrival *arrival, const Fact *fact)
{
    uint64_t key = hash_mix((uintptr_t)arrival->version, (uint64_t)fact->leg_id);
    for (size_t i = 0; i < fact->record->step_count; i++) {
        key = hash_mix(key, fact->record->steps[i].name);
    }
    return key;
}

void subjects_number_steps(Arena *arena, Subjects *subjects)
{
    Numberer numberer = {.arena = arena, .scratch = arena_create(), .subjects = subjects};
    EACH (arrival, subjects->facts->arrivals) {
        for (int i = 0; i < arrival->fact_count; i++) {
            const Fact *fact = &arrival->facts[i];
            if (fact->record->step_count > 0 &&
                (size_t)index_number(arena, &subjects->lists_by_record,
                                     record_key(arrival, fact)) == subjects->step_lists.count) {
                const int *numbers = number_record(&numberer, arrival, fact);
                PUSH(arena, subjects->step_lists, numbers);
            }
        }
    }
    arena_destroy(numberer.scratch);
}

const int *step_subjects_of(const Subjects *subjects, const Arrival *arrival, const Fact *fact)
{
    int at = index_get(&subjects->lists_by_record, record_key(arrival, fact));
    return at != NONE ? subjects->step_lists.items[at] : NULL;
}
