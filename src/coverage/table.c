/* Sums up each step's work over its legs, then joins the occasions on which that comes out alike.
 */
#include "ciplan/coverage/table.h"

#include "ciplan/base/hash.h"
#include "ciplan/coverage/comparer.h"
#include "ciplan/coverage/internal.h"
#include "ciplan/workflow/names.h"

typedef VEC(const CoveredWork *) WorkList;

typedef struct {
    CoverageFrame *frame;
    const Lineage *lineage; /* NULL unless the side is the one before an edit */
    CoverageRows rows;
    Index by_step;
} Tabler;

static JobId shown_id(const Tabler *tabler, const CoveredJob *job)
{
    JobId own = {job->run->workflow->path, job->expanded->path};
    JobId later = tabler->lineage != NULL ? lineage_job_after(tabler->lineage, own) : own;
    return later.path != NULL ? later : own;
}

static size_t row_of(Tabler *tabler, const CoveredWork *work)
{
    Arena *arena = tabler->frame->arena;
    JobId id = shown_id(tabler, work->job);
    const Step *step = tabler->lineage != NULL ? step_after(tabler->lineage, work) : NULL;
    step = step != NULL || work->step == NULL ? step : work->step->written;
    const char *title = step != NULL ? step_title(arena, step) : work->words.items[0];
    uint64_t key = hash_text(hash_text(hash_text(0, id.workflow), id.path), title);
    size_t number = (size_t)index_number(arena, &tabler->by_step, key);
    if (number == tabler->rows.count) {
        PUSH(arena, tabler->rows, (CoverageRow){id.workflow, id.path, .step = title});
    }
    return number;
}

static Strings values_of(Arena *arena, const WorkList *list)
{
    Strings names = {0};
    Map by_name = {0};
    EACH (work, *list) {
        EACH (axis, (*work)->leg->values) {
            if (map_get(&by_name, axis->name) == NULL) {
                map_put(arena, &by_name, axis->name, NEW(arena, Strings));
                PUSH(arena, names, axis->name);
            }
            strings_add_once(arena, map_get(&by_name, axis->name), axis->value);
        }
    }
    EACH (name, names) {
        *name = arena_printf(arena, "%s %s", *name,
                             strings_join(arena, map_get(&by_name, *name), ", "));
    }
    return names;
}

static void add_held_jobs(const Tabler *tabler, const Coverage *coverage, CoveredJob *job,
                          Strings *held)
{
    EACH (run, coverage->runs) {
        for (size_t i = 0;
             (*run == job->run || (*run)->upstream == job->run) && i < (*run)->jobs.count; i++) {
            CoveredJob *other = (*run)->jobs.items[i];
            if (other->work.count > 0 && job_waits_for(other, job) &&
                job_holds_job(job, other) != WHEN_NEVER) {
                strings_add_once(tabler->frame->arena, held, shown_id(tabler, other).path);
            }
        }
    }
}

static StepUse use_of(const Tabler *tabler, const Coverage *coverage, const WorkList *list)
{
    CoverageFrame *frame = tabler->frame;
    Arena *arena = frame->arena;
    StepUse use = {.values = values_of(arena, list)};
    When runs = WHEN_NEVER;
    const CoveredJob *followed = NULL;
    EACH (entry, *list) {
        const CoveredWork *work = *entry;
        const CoveredLeg *leg = work->leg;
        const char *platform =
            leg->platform != NULL
                ? leg->platform
                : pattern_shown(arena, strings_join(arena, &leg->leg->runs_on, ", "));
        if (*platform != '\0') {
            strings_add_once(arena, &use.platforms, platform);
        }
        runs = when_or(&frame->logic, runs, work->runs);
        if (work->counts == WHEN_NEVER) {
            continue;
        }
        use.counts = true;
        use.holds_merge |=
            work->job->run->decides != WHEN_NEVER && leg_holds_merge(work->job, leg) != WHEN_NEVER;
        if (followed != work->job) {
            followed = work->job;
            add_held_jobs(tabler, coverage, work->job, &use.holds_jobs);
        }
    }
    strings_sort(&use.platforms);
    if (when_unless(&frame->logic, frame->some_file, runs) != WHEN_NEVER) {
        const char *example = when_example(&frame->logic, runs, list->items[0]->job->run->starts);
        When starts = list->items[0]->job->run->starts;
        use.condition = runs == starts     ? "the path filter allows"
                        : *example != '\0' ? example
                                           : "a run says so";
    }
    return use;
}

/* Whatever the order. */
static uint64_t key_of_list(uint64_t seed, const Strings *list)
{
    uint64_t key = 0;
    EACH (text, *list) {
        key += hash_text(seed, *text);
    }
    return key;
}

static uint64_t key_of_use(const StepUse *use)
{
    return hash_text(2U * use->counts + use->holds_merge, use->condition) +
           key_of_list(1, &use->platforms) + key_of_list(2, &use->values) +
           key_of_list(3, &use->holds_jobs);
}

static StepUse *use_on(const StepUses *uses, const char *occasion)
{
    EACH (use, *uses) {
        if (strings_contain(&use->occasions, occasion)) {
            return use;
        }
    }
    return NULL;
}

/* A special case is named only where it differs from its usual occasion. `use` is NULL where the
 * step does not run. */
static void add_use(const CoverageFrame *frame, StepUses *uses, const Occasion *occasion,
                    StepUse *use)
{
    Arena *arena = frame->arena;
    StepUse *usual = occasion->usual != NONE
                         ? use_on(uses, frame->occasions.list.items[occasion->usual].name)
                         : NULL;
    if (use == NULL && usual != NULL) {
        PUSH(arena, usual->exceptions, occasion->name);
    }
    if (use == NULL || (usual != NULL && key_of_use(usual) == key_of_use(use))) {
        return;
    }
    EACH (known, *uses) {
        if (key_of_use(known) == key_of_use(use)) {
            PUSH(arena, known->occasions, occasion->name);
            return;
        }
    }
    PUSH(arena, use->occasions, occasion->name);
    PUSH(arena, *uses, *use);
}

static void add_coverage(Tabler *tabler, const Coverage *coverage)
{
    Arena *arena = tabler->frame->arena;
    WorkList *lists = NEW_ARRAY(arena, WorkList, tabler->rows.count + coverage->work.count + 1);
    EACH (work, coverage->work) {
        size_t row = row_of(tabler, *work);
        PUSH(arena, lists[row], *work);
    }
    for (size_t i = 0; i < tabler->rows.count; i++) {
        CoverageRow *row = &tabler->rows.items[i];
        StepUse use = lists[i].count > 0 ? use_of(tabler, coverage, &lists[i]) : (StepUse){0};
        add_use(tabler->frame, tabler->lineage != NULL ? &row->former_uses : &row->uses,
                coverage->occasion, lists[i].count > 0 ? &use : NULL);
    }
}

static void add_coverages(Tabler *tabler, const Coverage *coverages)
{
    for (size_t i = 0; i < tabler->frame->occasions.list.count; i++) {
        add_coverage(tabler, &coverages[i]);
    }
}

/* Rows come in as occasions first run them; this brings those of a workflow and of a job together.
 */
static CoverageRows grouped(Arena *arena, const CoverageRows *rows, bool by_job)
{
    VEC(CoverageRows) groups = {0};
    Index numbers = {0};
    EACH (row, *rows) {
        size_t number = (size_t)index_number(
            arena, &numbers, hash_text(hash_text(0, row->workflow), by_job ? row->job : ""));
        if (groups.items == NULL || number == groups.count) {
            PUSH(arena, groups, (CoverageRows){0});
        }
        PUSH(arena, groups.items[number], *row);
    }
    CoverageRows all = {0};
    EACH (group, groups) {
        EACH (row, *group) {
            PUSH(arena, all, *row);
        }
    }
    return by_job ? grouped(arena, &all, false) : all;
}

CoverageRows coverage_rows(CoverageFrame *frame, const Coverage *coverages)
{
    Tabler tabler = {.frame = frame};
    add_coverages(&tabler, coverages);
    return grouped(frame->arena, &tabler.rows, true);
}

static uint64_t key_of_uses(const StepUses *uses)
{
    uint64_t key = 0;
    EACH (use, *uses) {
        key += key_of_list(key_of_use(use), &use->occasions) + key_of_list(0, &use->exceptions);
    }
    return key;
}

CoverageRows coverage_changed_rows(const CoverageChange *change)
{
    Tabler tabler = {change->frame, .lineage = change->lineage};
    add_coverages(&tabler, change->before);
    tabler.lineage = NULL;
    add_coverages(&tabler, change->after);
    CoverageRows changed = {0};
    EACH (row, tabler.rows) {
        if (key_of_uses(&row->uses) != key_of_uses(&row->former_uses)) {
            PUSH(change->frame->arena, changed, *row);
        }
    }
    return grouped(change->frame->arena, &changed, true);
}
