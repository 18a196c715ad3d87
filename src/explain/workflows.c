/* A run belongs to the workflow with its path, else its name, else its job names; and to whatever
 * that workflow has been renamed since. */
#include "ciplan/base/file.h"
#include "ciplan/explain/explain.h"
#include "ciplan/explain/names.h"

#include <string.h>

/* A record that only a pattern fits counts for less, since a pattern may fit anything. */
static int name_score(LegNames *names, const RunRecord *run)
{
    int score = 0;
    for (size_t i = 0; i < run->job_count; i++) {
        const NameFit *fit = names_fit(names, run->jobs[i].name);
        if (fit->legs.count + fit->jobs.count > 0) {
            score += fit->exact ? 2 : 1;
        }
    }
    return score;
}

static LegNames *names_of(Explainer *explainer, const Workflow *workflow)
{
    Facts *facts = explainer->facts;
    Event event = facts_event(facts, &(RunRecord){0}, 1, false);
    return plan_names(
        explainer, planner_get(&facts->planner, explainer->scratch, workflow, &event, NULL)->plan);
}

static int by_path(const Facts *facts, const RunRecord *run)
{
    int same_file_name = NONE;
    for (size_t i = 0; run->path != NULL && i < facts->project->workflows.count; i++) {
        const char *path = facts->workflows.items[i].path;
        if (strcmp(path, run->path) == 0) {
            return (int)i;
        }
        if (strcmp(path_basename(path), path_basename(run->path)) == 0) {
            same_file_name = (int)i;
        }
    }
    return same_file_name;
}

/* NONE unless exactly one workflow has the run's name. */
static int by_name(const Facts *facts, const RunRecord *run)
{
    int found = NONE;
    int count = 0;
    for (int i = 0; i < (int)facts->project->workflows.count; i++) {
        if (text_equal(facts->workflows.items[i].workflow->name, run->workflow_name)) {
            found = i;
            count++;
        }
    }
    return count == 1 ? found : NONE;
}

/* `claimed` marks the workflows that have runs under their own path. A run with another path is not
 * theirs by its job names alone: "build" is in many a deleted workflow. */
static int by_names(Explainer *explainer, const bool *claimed, const RunRecord *run)
{
    const Facts *facts = explainer->facts;
    int best = NONE;
    int best_score = 0;
    size_t starters = 0;
    int starter = NONE;
    for (size_t i = 0; i < facts->project->workflows.count; i++) {
        const Workflow *workflow = facts->workflows.items[i].workflow;
        bool named = text_equal(workflow->name, run->workflow_name);
        if (workflow->broken) {
            best = named && best == NONE ? (int)i : best;
            continue;
        }
        if (!named && (!workflow_can_start(workflow) || (claimed[i] && run->path != NULL))) {
            continue;
        }
        starters++;
        starter = (int)i;
        int score = name_score(names_of(explainer, workflow), run);
        bool identified = run->path != NULL || run->workflow_name != NULL;
        score = !named && identified && score <= (int)run->job_count ? 0 : score;
        score += named ? 2 * (int)run->job_count + 1 : 0;
        if (score > best_score) {
            best = (int)i;
            best_score = score;
        }
    }
    bool anonymous = run->path == NULL && run->workflow_name == NULL && run->job_count == 0;
    return anonymous && starters == 1 ? starter : best;
}

static int workflow_without_file(Explainer *explainer, Index *strays, const char *path)
{
    Facts *facts = explainer->facts;
    size_t workflow_id = facts->project->workflows.count +
                         (size_t)index_number(explainer->arena, strays, hash_text(0, path));
    if (workflow_id == facts->workflows.count) {
        PUSH(facts->arena, facts->workflows, (RecordedWorkflow){.path = path});
    }
    return (int)workflow_id;
}

/* By the files as they were then. NONE if those are not to be had, or lack it. */
static int by_version(Explainer *explainer, Index *strays, const RunRecord *run)
{
    const Facts *facts = explainer->facts;
    const Versions *versions = facts->options.versions;
    const Version *then = commit_of_run(facts, run);
    if (then == NULL && versions != NULL && versions->on_default.count > 0) {
        int at = versions_index_at(versions, run->created_at);
        then = &versions->on_default.items[at != NONE ? at : 0];
    }
    for (size_t i = 0; then != NULL && i < then->project->workflows.count; i++) {
        const Workflow *old = then->project->workflows.items[i];
        if (run->path != NULL ? text_equal(old->path, run->path)
                              : text_equal(old->name, run->workflow_name)) {
            const Workflow *now =
                lineage_workflow_after(lineage_to_base(explainer, then->project), old->path);
            return now != NULL ? by_path(facts, &(RunRecord){.path = now->path})
                               : workflow_without_file(explainer, strays, old->path);
        }
    }
    return NONE;
}

int *workflows_join(Explainer *explainer)
{
    Facts *facts = explainer->facts;
    const RunRecord *runs = facts->history->runs.items;
    size_t run_count = facts->history->runs.count;
    EACH (workflow, facts->project->workflows) {
        PUSH(facts->arena, facts->workflows,
             (RecordedWorkflow){.workflow = *workflow, .path = (*workflow)->path});
    }
    Index strays = {0};
    int *workflows = NEW_ARRAY(explainer->arena, int, run_count);
    bool *claimed = NEW_ARRAY(explainer->arena, bool, facts->workflows.count);
    for (size_t i = 0; i < run_count; i++) {
        workflows[i] = by_path(facts, &runs[i]);
        if (workflows[i] != NONE) {
            claimed[workflows[i]] = true;
        } else if (runs[i].path != NULL || by_name(facts, &runs[i]) == NONE) {
            workflows[i] = by_version(explainer, &strays, &runs[i]);
        }
    }
    /* A run without jobs goes where the others of its path and name went. */
    Index by_identity = {0};
    for (int with_jobs = 1; with_jobs >= 0; with_jobs--) {
        for (size_t i = 0; i < run_count; i++) {
            if (workflows[i] != NONE || (runs[i].job_count > 0) != with_jobs) {
                continue;
            }
            uint64_t identity = hash_text(hash_text(0, runs[i].path), runs[i].workflow_name);
            workflows[i] = with_jobs ? by_name(facts, &runs[i]) : index_get(&by_identity, identity);
            if (workflows[i] == NONE) {
                workflows[i] = by_names(explainer, claimed, &runs[i]);
            }
            if (workflows[i] == NONE) {
                workflows[i] = workflow_without_file(explainer, &strays,
                                                     runs[i].path != NULL ? runs[i].path
                                                                          : runs[i].workflow_name);
            }
            index_put(explainer->arena, &by_identity, identity, workflows[i]);
        }
    }
    return workflows;
}
