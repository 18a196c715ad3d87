/* Which workflow is which: the one with its path, else a vanished one with its name, or with most
 * of its jobs or of its work. */
#include "ciplan/lineage/lineage.h"

#include <math.h>

/* What its steps do, with those of the files that it calls. */
static Words work_of(Arena *arena, const Project *project, const Workflow *workflow)
{
    Words work = {0};
    EACH (file, project->workflows) {
        if ((*file)->broken || !workflow_reaches(workflow, (*file)->path)) {
            continue;
        }
        EACH (job, (*file)->jobs) {
            LegSteps steps = job_steps(arena, *file, job);
            EACH (step, steps) {
                if (step->written->kind == STEP_WORK) {
                    PUSH(arena, work, step->work);
                }
            }
        }
    }
    words_settle(&work);
    return work;
}

static double share_of_jobs(Arena *arena, const Workflow *old, const Workflow *now)
{
    Index known = {0};
    EACH (job, old->jobs) {
        index_put(arena, &known, key_hash(job->id), 0);
        index_put(arena, &known, job_work_key(job), 0);
    }
    size_t common = 0;
    EACH (job, now->jobs) {
        common += index_get(&known, key_hash(job->id)) != NONE ||
                  index_get(&known, job_work_key(job)) != NONE;
    }
    size_t most = old->jobs.count > now->jobs.count ? old->jobs.count : now->jobs.count;
    return (double)common / (double)most;
}

/* A workflow that becomes a callee has not moved: its jobs have, into its caller's runs. */
static bool can_be_one(const Workflow *old, const Workflow *now)
{
    return !old->broken && !now->broken && workflow_can_start(old) == workflow_can_start(now);
}

/* A file's work is listed only once there is another to hold it against. */
static Candidates list_candidates(Arena *arena, const Project *before, const Project *after,
                                  const int *former, const bool *taken)
{
    Candidates candidates = {0};
    Words *old_work = NEW_ARRAY(arena, Words, before->workflows.count);
    for (size_t now = 0; now < after->workflows.count; now++) {
        const Workflow *is = after->workflows.items[now];
        Words work = {0};
        for (size_t old = 0; former[now] == NONE && old < before->workflows.count; old++) {
            const Workflow *was = before->workflows.items[old];
            if (taken[old] || !can_be_one(was, is)) {
                continue;
            }
            work = work.count > 0 ? work : work_of(arena, after, is);
            old_work[old] = old_work[old].count > 0 ? old_work[old] : work_of(arena, before, was);
            double score =
                fmax(share_of_jobs(arena, was, is), words_likeness(&old_work[old], &work, NULL)) +
                text_equal(was->name, is->name);
            if (score > ALIKE_ENOUGH) {
                PUSH(arena, candidates, (Candidate){(int)old, (int)now, score});
            }
        }
    }
    return candidates;
}

const Lineage *lineage_of_files(Arena *arena, const Project *before, const Project *after)
{
    const Workflow *const *olds = before->workflows.items;
    const Workflow *const *news = after->workflows.items;
    int *former = NEW_ARRAY(arena, int, after->workflows.count);
    bool *taken = NEW_ARRAY(arena, bool, before->workflows.count);
    Map by_path = {0};
    EACH (old, before->workflows) {
        map_put(arena, &by_path, (*old)->path, old);
    }
    for (size_t now = 0; now < after->workflows.count; now++) {
        const Workflow *const *old = map_get(&by_path, news[now]->path);
        former[now] = old != NULL ? (int)(old - olds) : NONE;
        if (old != NULL) {
            taken[former[now]] = true;
        }
    }
    Candidates candidates = list_candidates(arena, before, after, former, taken);
    candidates_settle(&candidates, former, taken);
    Lineage *lineage = NEW(arena, Lineage);
    lineage->arena = arena;
    for (size_t now = 0; now < after->workflows.count; now++) {
        const Workflow *old = former[now] != NONE ? olds[former[now]] : NULL;
        PUSH(arena, lineage->workflows,
             (WorkflowLineage){old, news[now], old != NULL && workflows_same(old, news[now])});
    }
    for (size_t old = 0; old < before->workflows.count; old++) {
        if (!taken[old]) {
            PUSH(arena, lineage->workflows, (WorkflowLineage){.before = olds[old]});
        }
    }
    return lineage;
}

const Workflow *lineage_workflow_before(const Lineage *lineage, const char *path)
{
    EACH (pair, lineage->workflows) {
        if (pair->after != NULL && text_equal(pair->after->path, path)) {
            return pair->before;
        }
    }
    return NULL;
}

const Workflow *lineage_workflow_after(const Lineage *lineage, const char *path)
{
    EACH (pair, lineage->workflows) {
        if (pair->before != NULL && text_equal(pair->before->path, path)) {
            return pair->after;
        }
    }
    return NULL;
}
