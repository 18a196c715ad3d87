/* Chooses the workflows that an edit reaches, and compares their coverage occasion by occasion. */
#include "ciplan/coverage/comparer.h"

#include <string.h>

void note(Comparer *comparer, Note note)
{
    note.occasion = note.occasion == NONE ? NONE : comparer->occasion;
    note.link = note.link != NULL ? note.link : " on ";
    PUSH(comparer->arena, comparer->notes, note);
}

Blame blame_job(const CoveredJob *job, const char *keys)
{
    return (Blame){job->run->workflow->path, job->expanded->workflow->path, job->expanded->job->id,
                   .keys = keys};
}

bool is_possible(const Comparer *comparer, When when)
{
    return when_and(comparer->logic, when, comparer->frame->some_file) != WHEN_NEVER;
}

const char *say_when(const Comparer *comparer, When when, When within)
{
    Logic *logic = comparer->logic;
    When some_file = comparer->frame->some_file;
    if (!is_possible(comparer, when_unless(logic, within, when))) {
        return "";
    }
    const char *example = when_example(logic, when_and(logic, when, some_file), within);
    return *example != '\0' ? arena_printf(comparer->arena, " when %s", example) : " in some cases";
}

static const char *id_key(Arena *arena, JobId id)
{
    return arena_printf(arena, "%s\n%s", id.workflow, id.path);
}

static JobId id_of(const CoveredJob *job)
{
    return (JobId){job->run->workflow->path, job->expanded->path};
}

const char *key_of_job(Arena *arena, const CoveredJob *job)
{
    return id_key(arena, id_of(job));
}

const char *quoted_job(Arena *arena, const CoveredJob *job)
{
    return arena_printf(arena, "\"%s\"", job->expanded->path);
}

bool job_has_checks(const CoveredJob *job)
{
    EACH (work, job->work) {
        if ((*work)->kind == WORK_CHECKS) {
            return true;
        }
    }
    return false;
}

/* A job is there once for each run of the occasion, and for each leg of its callers. */
static CoveredJob *likest_job(const Comparer *comparer, const ComparedSide *side, JobId id,
                              const CoveredJob *like)
{
    const CoveredJobs *jobs =
        id.path != NULL ? map_get(&side->jobs, id_key(comparer->arena, id)) : NULL;
    CoveredJob *best = NULL;
    int best_score = NONE;
    for (size_t i = 0; jobs != NULL && i < jobs->count; i++) {
        CoveredJob *job = jobs->items[i];
        const CoveredRun *runs[] = {job->run->upstream != NULL ? job->run->upstream : job->run,
                                    like->run->upstream != NULL ? like->run->upstream : like->run};
        int score = 4 * (runs[0]->happening == runs[1]->happening) +
                    2 * text_equal(job->expanded->skipped_name, like->expanded->skipped_name) +
                    (job->runs != WHEN_NEVER);
        if (score > best_score) {
            best = job;
            best_score = score;
        }
    }
    return best;
}

CoveredJob *job_after(const Comparer *comparer, const CoveredJob *before)
{
    return likest_job(comparer, &comparer->after,
                      lineage_job_after(comparer->lineage, id_of(before)), before);
}

CoveredJob *job_before(const Comparer *comparer, const CoveredJob *after)
{
    return likest_job(comparer, &comparer->before,
                      lineage_job_before(comparer->lineage, id_of(after)), after);
}

const Step *step_after(const Lineage *lineage, const CoveredWork *old)
{
    JobId id = lineage_job_after(lineage, id_of(old->job));
    const JobLineage *job =
        id.path != NULL && old->step != NULL ? lineage_of_job(lineage, id) : NULL;
    for (size_t i = 0; job != NULL && i < job->after->steps.count; i++) {
        if (job->origins[i].step != NULL && job->origins[i].step->written == old->step->written) {
            return job->after->steps.items[i].written;
        }
    }
    return NULL;
}

static ComparedSide side_of(Arena *arena, const Project *project, const Coverage *coverages,
                            size_t count)
{
    ComparedSide side = {.project = project};
    for (size_t i = 0; i < count; i++) {
        EACH (work, coverages[i].work) {
            index_put(arena, &side.keys, (*work)->key, 0);
        }
    }
    EACH (run, coverages[0].runs) {
        EACH (job, (*run)->jobs) {
            if ((*job)->runs != WHEN_NEVER &&
                event_is_pull_request((*run)->happening->event.name)) {
                map_put(arena, &side.on_pull_request, key_of_job(arena, *job), *job);
            }
        }
    }
    return side;
}

static void turn_to(Arena *arena, ComparedSide *side, const Coverage *coverage)
{
    side->coverage = coverage;
    side->jobs = (Map){0};
    EACH (run, coverage->runs) {
        EACH (job, (*run)->jobs) {
            const char *key = key_of_job(arena, *job);
            CoveredJobs *same = map_get(&side->jobs, key);
            same = same != NULL ? same : NEW(arena, CoveredJobs);
            PUSH(arena, *same, *job);
            map_put(arena, &side->jobs, key, same);
        }
    }
}

/* Whoever accepts that a required check has a new name will change the branch rule to match. */
static void follow_required_jobs(const Comparer *comparer)
{
    EACH (run, comparer->before.coverage->runs) {
        EACH (old, (*run)->jobs) {
            CoveredJob *now = (*old)->is_required ? job_after(comparer, *old) : NULL;
            if (now != NULL && !now->is_required) {
                now->is_required = true;
                EACH (leg, now->legs) {
                    (*leg)->is_required = true;
                }
            }
        }
    }
}

static void note_limits(Comparer *comparer)
{
    EACH (run, comparer->after.coverage->runs) {
        if ((*run)->jobs.count > COVERAGE_MAX_JOBS || (*run)->jobs.count == 0 ||
            comparer->logic->gave_up) {
            const char *path = (*run)->workflow->path;
            note(comparer,
                 (Note){LOSS_RISK, "coverage-unproven", path,
                        .verb = "could not be followed to the end, for too many jobs or conditions",
                        .occasion = NONE, .blame = {path, path, .keys = ""}});
        }
    }
}

static void compare_occasions(Comparer *comparer, const CoverageChange *change)
{
    for (size_t i = 0; i < comparer->frame->occasions.list.count; i++) {
        comparer->occasion = (int)i;
        turn_to(comparer->arena, &comparer->before, &change->before[i]);
        turn_to(comparer->arena, &comparer->after, &change->after[i]);
        follow_required_jobs(comparer);
        match_work(comparer);
        note_faults(comparer);
        note_shard_gaps(comparer);
        note_lost_work(comparer);
        note_roll_up_gaps(comparer);
        note_lost_holds(comparer);
        if (change->after[i].occasion->kind == OCCASION_QUEUE) {
            note_untested_queue(comparer, &change->after[0]);
        }
        note_limits(comparer);
    }
}

static bool are_linked(const Workflow *a, const Workflow *b)
{
    return a != NULL && b != NULL && (workflow_follows(a, b) || workflow_follows(b, a));
}

/* Adds the workflows that wait for a chosen one, or that one waits for. */
static void choose_linked(const Lineage *lineage, bool *is_chosen)
{
    const WorkflowLineage *pairs = lineage->workflows.items;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = 0; i < lineage->workflows.count; i++) {
            for (size_t k = 0; is_chosen[i] && k < lineage->workflows.count; k++) {
                if (!is_chosen[k] && (are_linked(pairs[i].before, pairs[k].before) ||
                                      are_linked(pairs[i].after, pairs[k].after))) {
                    is_chosen[k] = has_grown = true;
                }
            }
        }
    }
}

/* An untouched workflow may run the very command that the edit takes from another. */
static bool choose_stand_ins(const Comparer *comparer, bool *is_chosen)
{
    bool has_grown = false;
    for (size_t i = 0; i < comparer->lineage->workflows.count; i++) {
        const Workflow *workflow = comparer->lineage->workflows.items[i].after;
        for (size_t k = 0; !is_chosen[i] && k < comparer->missing.count; k++) {
            is_chosen[i] = strstr(workflow->source->text, comparer->missing.items[k]) != NULL;
            has_grown |= is_chosen[i];
        }
    }
    return has_grown;
}

static Comparer compare_chosen(Arena *arena, const Project *const projects[2],
                               const CoverageQuery *query, const bool *is_chosen,
                               CoverageChange *change)
{
    Workflows sides[2] = {0};
    Workflows all = {0};
    for (size_t side = 0; side < 2; side++) {
        EACH (pair, change->lineage->workflows) {
            const Workflow *workflow = side == 0 ? pair->before : pair->after;
            if (is_chosen[pair - change->lineage->workflows.items] && workflow != NULL &&
                !workflow->broken) {
                PUSH(arena, sides[side], workflow);
                PUSH(arena, all, workflow);
            }
        }
    }
    CoverageFrame *frame = change->frame = coverage_frame(arena, &all, projects[0], query);
    change->before = coverage_of(frame, projects[0], &sides[0]);
    change->after = coverage_of(frame, projects[1], &sides[1]);
    Comparer comparer = {
        arena,
        &frame->logic,
        frame,
        change->lineage,
        .before = side_of(arena, projects[0], change->before, frame->occasions.list.count),
        .after = side_of(arena, projects[1], change->after, frame->occasions.list.count)};
    compare_occasions(&comparer, change);
    return comparer;
}

const CoverageChange *coverage_compare_along(Arena *arena, const Project *before,
                                             const Project *after, const Lineage *lineage,
                                             const CoverageQuery *query)
{
    const Project *const projects[] = {before, after};
    CoverageChange *change = NEW(arena, CoverageChange);
    change->lineage = lineage;
    bool *is_chosen = NEW_ARRAY(arena, bool, lineage->workflows.count + 1);
    for (size_t i = 0; i < lineage->workflows.count; i++) {
        is_chosen[i] = !lineage->workflows.items[i].is_same;
    }
    choose_linked(lineage, is_chosen);
    Comparer comparer = compare_chosen(arena, projects, query, is_chosen, change);
    if (choose_stand_ins(&comparer, is_chosen)) {
        choose_linked(lineage, is_chosen);
        comparer = compare_chosen(arena, projects, query, is_chosen, change);
    }
    EACH (pair, lineage->workflows) {
        if (!pair->is_same && pair->after != NULL && !pair->after->broken) {
            const Workflow *old =
                pair->before != NULL && !pair->before->broken ? pair->before : NULL;
            note_deadlocks(&comparer, old, pair->after);
            note_rarer_schedule(&comparer, old, pair->after);
        }
    }
    notes_to_losses(&comparer, change);
    return change;
}
