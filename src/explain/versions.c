/* Which version of its workflow a run ran: that of its commit, else the default branch's at the
 * time, else a neighbouring one that its job names fit better. */
#include "ciplan/explain/explain.h"
#include "ciplan/explain/names.h"

#include <math.h>

static WorkflowVersion *add_version(Explainer *explainer, int workflow_id, const Workflow *workflow)
{
    Facts *facts = explainer->facts;
    RecordedWorkflow *recorded = &facts->workflows.items[workflow_id];
    uint64_t by_address = key_in_workflow(workflow_id, (uintptr_t)workflow);
    int index = index_get(&explainer->version_numbers, by_address);
    if (index == NONE) {
        /* With no other version to be had, nothing needs telling apart. */
        uint64_t by_text = facts->options.versions != NULL || facts->options.other_shapes.count > 0
                               ? key_in_workflow(workflow_id, workflow_text_key(workflow))
                               : by_address;
        index = index_get(&explainer->version_numbers, by_text);
        if (index == NONE) {
            index = (int)recorded->versions.count;
            WorkflowVersion version = {.workflow = workflow, .since = NAN};
            PUSH(facts->arena, recorded->versions,
                 arena_copy(facts->arena, &version, 1, sizeof version));
        }
        index_put(explainer->arena, &explainer->version_numbers, by_text, index);
        index_put(explainer->arena, &explainer->version_numbers, by_address, index);
    }
    return recorded->versions.items[index];
}

const Lineage *lineage_to_base(Explainer *explainer, const Project *project)
{
    size_t at =
        (size_t)index_number(explainer->arena, &explainer->lineage_numbers, (uintptr_t)project);
    if (at == explainer->lineages.count) {
        PUSH(explainer->arena, explainer->lineages,
             lineage_of_files(explainer->arena, project, explainer->facts->project));
    }
    return explainer->lineages.items[at];
}

/* NULL if the project lacks the workflow. */
static const Workflow *workflow_in(Explainer *explainer, int workflow_id, const Project *project)
{
    const RecordedWorkflow *recorded = &explainer->facts->workflows.items[workflow_id];
    const Workflow *same_path =
        recorded->path != NULL ? project_find(project, recorded->path) : NULL;
    return same_path != NULL || recorded->workflow == NULL
               ? same_path
               : lineage_workflow_before(lineage_to_base(explainer, project), recorded->path);
}

/* NULL too if it has errors there. */
static WorkflowVersion *version_in(Explainer *explainer, int workflow_id, const Project *project)
{
    const Workflow *workflow = workflow_in(explainer, workflow_id, project);
    return workflow != NULL && !workflow->broken ? add_version(explainer, workflow_id, workflow)
                                                 : NULL;
}

void versions_list(Explainer *explainer)
{
    Facts *facts = explainer->facts;
    const Versions *versions = facts->options.versions;
    for (int id = 0; id < (int)facts->workflows.count; id++) {
        RecordedWorkflow *recorded = &facts->workflows.items[id];
        if (recorded->workflow != NULL && !recorded->workflow->broken) {
            recorded->base = add_version(explainer, id, recorded->workflow);
        }
        for (size_t i = 0; versions != NULL && i < versions->on_default.count; i++) {
            const Version *edit = &versions->on_default.items[i];
            WorkflowVersion *version = version_in(explainer, id, edit->project);
            PUSH(facts->arena, recorded->on_default, version);
            if (version != NULL && version->commit == NULL) {
                version->commit = edit->commit;
                version->since = edit->since;
            }
        }
    }
}

static int count_misfits(Explainer *explainer, const WorkflowVersion *version, const RunRecord *run)
{
    Facts *facts = explainer->facts;
    arena_reset(explainer->scratch);
    Event event = facts_event(facts, run, 1, false);
    const Plan *plan =
        planner_get(&facts->planner, explainer->scratch, version->workflow, &event, NULL)->plan;
    LegNames *names = plan_names(explainer, plan);
    int *records = NEW_ARRAY(explainer->scratch, int, plan->jobs.count);
    bool *is_listed = NEW_ARRAY(explainer->scratch, bool, plan->jobs.count);
    int misfits = 0;
    for (const JobRecord *job = run->jobs;
         job < run->jobs + run->job_count && job->attempt == run->jobs[0].attempt; job++) {
        const NameFit *fit = names_fit(names, job->name);
        misfits += 2 * (fit->legs.count + fit->jobs.count == 0 && job->ran);
        if (fit->legs.count > 0) {
            records[plan->legs.items[fit->legs.items[0]].job]++;
        }
        EACH (skipped, fit->jobs) {
            is_listed[*skipped] = true;
        }
    }
    /* A job that needs no other is in every run, unless that was cancelled before it began. */
    for (size_t i = 1; i < plan->jobs.count && run->job_count > 0; i++) {
        const PlanJob *job = &plan->jobs.items[i];
        bool is_expected = records[i] > 0 || (!is_listed[i] && job->caller == 0 &&
                                              job->needs.count == 0 && job->condition.is_default);
        if (is_expected && !job->elastic && job->job->uses == NULL && records[i] < job->leg_count) {
            misfits += job->leg_count - records[i];
        }
    }
    return misfits;
}

typedef struct {
    WorkflowVersion *version;
    int misfits; /* NONE until counted */
} Choice;

static void consider(Explainer *explainer, Choice *best, WorkflowVersion *other,
                     const RunRecord *run)
{
    if (other == NULL || other == best->version || best->misfits == 0) {
        return;
    }
    if (best->version == NULL) {
        best->version = other;
        return;
    }
    if (best->misfits == NONE) {
        best->misfits = count_misfits(explainer, best->version, run);
    }
    int misfits = best->misfits > 0 ? count_misfits(explainer, other, run) : 0;
    *best = misfits < best->misfits ? (Choice){other, misfits} : *best;
}

/* A pull request runs its merge with the target, so its own files count only where it edits them.
 */
static WorkflowVersion *version_of_commit(Explainer *explainer, int workflow_id,
                                          const RunRecord *run, const Version *commit)
{
    if (commit == NULL || text_equal(run->event, "pull_request_target")) {
        return NULL;
    }
    WorkflowVersion *version = version_in(explainer, workflow_id, commit->project);
    if (version != NULL && version->commit == NULL) {
        version->commit = commit->commit;
    }
    bool is_merged = text_equal(run->event, "pull_request") && version != NULL &&
                     version->since < run->created_at &&
                     (run->base_branch == NULL ||
                      text_equal(run->base_branch, explainer->facts->options.default_branch));
    return is_merged ? NULL : version;
}

const Version *commit_of_run(const Facts *facts, const RunRecord *run)
{
    const Versions *versions = facts->options.versions;
    return versions != NULL && run->head_sha != NULL ? map_get(&versions->by_commit, run->head_sha)
                                                     : NULL;
}

WorkflowVersion *version_choose(Explainer *explainer, int workflow_id, const RunRecord *run)
{
    enum { NEIGHBOURS = 2 };
    Facts *facts = explainer->facts;
    const RecordedWorkflow *recorded = &facts->workflows.items[workflow_id];
    const Versions *versions = facts->options.versions;
    Choice best = {NULL, NONE};
    if (versions != NULL && !isnan(run->created_at)) {
        const Version *commit = commit_of_run(facts, run);
        best.version = version_of_commit(explainer, workflow_id, run, commit);
        if (best.version != NULL && !event_is_pull_request(run->event)) {
            return best.version;
        }
        int at = versions_index_at(versions, run->created_at);
        bool is_known =
            best.version != NULL || (at != NONE && recorded->on_default.items[at] != NULL);
        facts->runs_without_commit += is_known && commit == NULL;
        facts->runs_without_version += !is_known && recorded->base != NULL;
        for (int step = -1, found = 0; step <= 1; step += 2, found = 0) {
            const WorkflowVersion *last = NULL;
            for (int i = step < 0 ? at : at + 1;
                 i >= 0 && i < (int)recorded->on_default.count && found < NEIGHBOURS; i += step) {
                WorkflowVersion *other = recorded->on_default.items[i];
                consider(explainer, &best, other, run);
                found += other != NULL && other != last;
                last = other;
            }
        }
    }
    consider(explainer, &best, recorded->base, run);
    EACH (project, facts->options.other_shapes) {
        consider(explainer, &best, version_in(explainer, workflow_id, *project), run);
    }
    return best.version;
}
