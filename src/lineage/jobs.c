/* Which job is which: the one with its id; else one that does the same; else the likest, by the
 * words of its work that few other jobs have. Then each step is traced, to any job. */
#include "ciplan/base/hash.h"
#include "ciplan/lineage/lineage.h"

typedef struct {
    JobVersion version;
    size_t workflow; /* the same on both sides, for one workflow */
    bool is_call;
    uint64_t work, matrix, runner;
    Words words;
} Entry;

typedef VEC(Entry) Entries;

typedef struct {
    Arena *arena;
    Entries before, after;
    int *former;
    bool *taken;
} Pairing;

static Entry entry_of(Arena *arena, const Workflow *top, size_t workflow, const ExpandedJob *job)
{
    Entry entry = {.version = {top, job, leg_steps(arena, job, NULL)},
                   .workflow = workflow,
                   .is_call = job->job->callee != NULL,
                   .work = hash_text(0, job->job->uses)};
    EACH (input, job_traits(job->job)->inputs) {
        entry.work += hash_text(key_hash(input->key), input->value);
    }
    EACH (step, entry.version.steps) {
        entry.work += step->work;
    }
    EACH (leg, job->legs) {
        Axes axes = axes_merge(arena, &(Axes){0}, leg->axes);
        entry.matrix += hash_mix(0, axes_values_key(&axes));
        entry.runner |= hash_text(0, strings_join(arena, &leg->runs_on, ","));
    }
    return entry;
}

static void add_jobs(Arena *arena, Entries *entries, const Workflow *top, size_t workflow,
                     const ExpandedJobs *jobs)
{
    EACH (job, *jobs) {
        Entry entry = entry_of(arena, top, workflow, job);
        PUSH(arena, *entries, entry);
        if (job->legs.count > 0) {
            add_jobs(arena, entries, top, workflow, &job->legs.items[0].callee_jobs);
        }
    }
}

static void add_workflow(Arena *arena, Entries *entries, const Workflow *top, size_t workflow)
{
    Expansion expansion;
    if (top != NULL &&
        workflow_expand(arena, top, event_contexts(arena, &(Event){0}, top->name, top->path, NULL),
                        &expansion, NULL)) {
        add_jobs(arena, entries, top, workflow, &expansion.jobs);
    }
}

/* From the surest. Each but the last holds within one workflow. */
typedef enum { BY_ID, BY_ALL_BUT_ID, BY_WORK, BY_WORK_ANYWHERE, CLUE_COUNT } Clue;

static uint64_t clue_key(const Entry *entry, Clue clue)
{
    uint64_t key = hash_mix(clue == BY_WORK_ANYWHERE ? 0 : entry->workflow, entry->is_call);
    if (clue == BY_ID) {
        return hash_mix(key, key_hash(entry->version.expanded->path));
    }
    key = hash_mix(key, entry->work);
    if (clue == BY_ALL_BUT_ID) {
        key = hash_text(key, job_traits(entry->version.expanded->job)->name);
        key = hash_mix(hash_mix(key, entry->matrix), entry->runner);
    }
    return key;
}

static void pair_by(Pairing *pairing, Clue clue)
{
    Index first = {0};
    int *next = NEW_ARRAY(pairing->arena, int, pairing->before.count);
    for (int i = (int)pairing->before.count - 1; i >= 0; i--) {
        uint64_t key = clue_key(&pairing->before.items[i], clue);
        if (!pairing->taken[i]) {
            next[i] = index_get(&first, key);
            index_put(pairing->arena, &first, key, i);
        }
    }
    for (size_t i = 0; i < pairing->after.count; i++) {
        uint64_t key = clue_key(&pairing->after.items[i], clue);
        int old = pairing->former[i] == NONE ? index_get(&first, key) : NONE;
        if (old != NONE) {
            pairing->former[i] = old;
            pairing->taken[old] = true;
            index_put(pairing->arena, &first, key, next[old]);
        }
    }
}

/* Each word's entry in `uses` is the most jobs of one side that have it. */
static void list_words(Arena *arena, Entries *entries, Index *uses)
{
    Index here = {0};
    EACH (entry, *entries) {
        const Job *job = entry->version.expanded->job;
        words_add(arena, &entry->words, job->uses);
        EACH (input, job_traits(job)->inputs) {
            words_add(arena, &entry->words, input->value);
        }
        EACH (step, entry->version.steps) {
            if (step->written->kind == STEP_WORK) {
                words_add_step(arena, &entry->words, step);
                PUSH(arena, entry->words, step->work);
            }
        }
        words_settle(&entry->words);
        EACH (word, entry->words) {
            int count = index_get(&here, *word) == NONE ? 1 : index_get(&here, *word) + 1;
            index_put(arena, &here, *word, count);
            index_put(arena, uses, *word,
                      count > index_get(uses, *word) ? count : index_get(uses, *word));
        }
    }
}

static double likeness(const Entry *old, const Entry *now, const Index *uses)
{
    const double tie_break = 0.02;
    const double to_move = 0.3;
    const Job *was = old->version.expanded->job;
    const Job *is = now->version.expanded->job;
    const char *name = job_traits(is)->name;
    bool same_label =
        key_equal(was->id, is->id) || (name != NULL && text_equal(name, job_traits(was)->name)) ||
        text_equal(old->version.expanded->skipped_name, now->version.expanded->skipped_name);
    return words_likeness(&old->words, &now->words, uses) + ALIKE_ENOUGH * same_label +
           tie_break * ((old->matrix == now->matrix) + (old->runner == now->runner)) -
           to_move * (old->workflow != now->workflow);
}

static void pair_alike(Pairing *pairing)
{
    enum { MOST_COMPARISONS = 250000 };
    Index uses = {0};
    Candidates candidates = {0};
    size_t comparisons = 0;
    for (size_t now = 0; now < pairing->after.count && comparisons < MOST_COMPARISONS; now++) {
        for (size_t old = 0; pairing->former[now] == NONE && old < pairing->before.count; old++) {
            const Entry *was = &pairing->before.items[old];
            if (pairing->taken[old] || was->is_call != pairing->after.items[now].is_call) {
                continue;
            }
            if (comparisons++ == 0) {
                list_words(pairing->arena, &pairing->before, &uses);
                list_words(pairing->arena, &pairing->after, &uses);
            }
            double score = likeness(was, &pairing->after.items[now], &uses);
            if (score >= ALIKE_ENOUGH) {
                PUSH(pairing->arena, candidates, (Candidate){(int)old, (int)now, score});
            }
        }
    }
    candidates_settle(&candidates, pairing->former, pairing->taken);
}

static unsigned changes_of(const Entry *old, const Entry *now)
{
    const ExpandedJob *was = old->version.expanded;
    const ExpandedJob *is = now->version.expanded;
    return (key_equal(was->path, is->path) ? 0U : CHANGED_ID) |
           (old->workflow == now->workflow ? 0U : CHANGED_WORKFLOW) |
           (text_equal(was->skipped_name, is->skipped_name) ? 0U : CHANGED_NAME) |
           (old->work == now->work ? 0U : CHANGED_STEPS) |
           (old->matrix == now->matrix ? 0U : CHANGED_MATRIX) |
           (old->runner == now->runner ? 0U : CHANGED_RUNNER);
}

/* Numbers the work of all steps, and lists the first that does each. */
typedef struct {
    Index by_work;
    VEC(StepOrigin) firsts;
} StepIndex;

static StepIndex index_steps(Arena *arena, const Entries *entries)
{
    StepIndex index = {0};
    EACH (entry, *entries) {
        EACH (step, entry->version.steps) {
            if ((size_t)index_number(arena, &index.by_work, step->work) == index.firsts.count) {
                PUSH(arena, index.firsts, (StepOrigin){&entry->version, step});
            }
        }
    }
    return index;
}

static StepOrigin *trace_steps(Arena *arena, const JobLineage *job, const StepIndex *before,
                               const StepIndex *after)
{
    static const LegSteps NO_STEPS = {0};
    const LegSteps *old = job->before != NULL ? &job->before->steps : &NO_STEPS;
    const LegSteps *steps = job->after != NULL ? &job->after->steps : &NO_STEPS;
    StepOrigin *origins = NEW_ARRAY(arena, StepOrigin, steps->count);
    StepPairs pairs = steps_pair_same(arena, old, steps);
    for (size_t i = 0; i < steps->count; i++) {
        int first = index_get(&before->by_work, steps->items[i].work);
        if (pairs.former[i] == NONE && first != NONE && before->firsts.items != NULL) {
            pairs.former[i] = ELSEWHERE;
            origins[i] = before->firsts.items[first];
        }
    }
    for (size_t i = 0; i < old->count; i++) {
        pairs.taken[i] |= old->items[i].written->kind == STEP_WORK &&
                          index_get(&after->by_work, old->items[i].work) != NONE;
    }
    steps_pair_alike(arena, &pairs);
    for (size_t i = 0; i < steps->count; i++) {
        if (pairs.former[i] >= 0) {
            origins[i] = (StepOrigin){job->before, &old->items[pairs.former[i]]};
        }
    }
    return origins;
}

static const char *id_key(Arena *arena, JobId id)
{
    return arena_printf(arena, "%s\n%s", id.workflow, text_lower(arena, id.path));
}

static JobId id_of(const JobVersion *job)
{
    return job != NULL ? (JobId){job->workflow->path, job->expanded->path} : (JobId){0};
}

static void list_jobs(Lineage *lineage, const Pairing *pairing)
{
    Arena *arena = pairing->arena;
    StepIndex before = index_steps(arena, &pairing->before);
    StepIndex after = index_steps(arena, &pairing->after);
    for (size_t i = 0; i < pairing->after.count; i++) {
        const Entry *now = &pairing->after.items[i];
        JobLineage job = {.after = &now->version};
        if (pairing->former[i] != NONE && pairing->before.items != NULL) {
            job.before = &pairing->before.items[pairing->former[i]].version;
            job.changes = changes_of(&pairing->before.items[pairing->former[i]], now);
        }
        job.origins = trace_steps(arena, &job, &before, &after);
        PUSH(arena, lineage->jobs, job);
    }
    for (size_t i = 0; i < pairing->before.count; i++) {
        if (!pairing->taken[i]) {
            PUSH(arena, lineage->jobs, (JobLineage){.before = &pairing->before.items[i].version});
        }
    }
    EACH (job, lineage->jobs) {
        if (job->before != NULL) {
            map_put(arena, &lineage->by_before, id_key(arena, id_of(job->before)), job);
        }
        if (job->after != NULL) {
            map_put(arena, &lineage->by_after, id_key(arena, id_of(job->after)), job);
        }
    }
}

static const Lineage *with_jobs(Arena *arena, Lineage lineage, bool with_callees)
{
    Pairing pairing = {.arena = arena};
    EACH (pair, lineage.workflows) {
        const Workflow *sides[] = {pair->before, pair->after};
        for (size_t side = 0; side < COUNT_OF(sides) && !pair->is_same; side++) {
            if (sides[side] != NULL && (with_callees || workflow_can_start(sides[side]))) {
                add_workflow(arena, side == 0 ? &pairing.before : &pairing.after, sides[side],
                             (size_t)(pair - lineage.workflows.items));
            }
        }
    }
    pairing.former = NEW_ARRAY(arena, int, pairing.after.count);
    pairing.taken = NEW_ARRAY(arena, bool, pairing.before.count);
    for (size_t i = 0; i < pairing.after.count; i++) {
        pairing.former[i] = NONE;
    }
    for (Clue clue = 0; clue < CLUE_COUNT; clue++) {
        pair_by(&pairing, clue);
    }
    pair_alike(&pairing);
    list_jobs(&lineage, &pairing);
    return arena_copy(arena, &lineage, 1, sizeof lineage);
}

const Lineage *lineage_of_projects(Arena *arena, const Project *before, const Project *after)
{
    return with_jobs(arena, *lineage_of_files(arena, before, after), false);
}

const Lineage *lineage_of_workflows(Arena *arena, const Workflow *before, const Workflow *after)
{
    Lineage lineage = {.arena = arena};
    PUSH(arena, lineage.workflows, (WorkflowLineage){before, after, workflows_same(before, after)});
    return with_jobs(arena, lineage, true);
}

const JobLineage *lineage_of_job(const Lineage *lineage, JobId after)
{
    return map_get(&lineage->by_after, id_key(lineage->arena, after));
}

JobId lineage_job_before(const Lineage *lineage, JobId after)
{
    const JobLineage *job = lineage_of_job(lineage, after);
    return job != NULL ? id_of(job->before) : after;
}

JobId lineage_job_after(const Lineage *lineage, JobId before)
{
    const JobLineage *job = map_get(&lineage->by_before, id_key(lineage->arena, before));
    return job != NULL ? id_of(job->after) : before;
}
