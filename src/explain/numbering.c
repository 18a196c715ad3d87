/* Gives legs, jobs and jobs one number across all the plans of a workflow. */
#include "ciplan/explain/explain.h"
#include "ciplan/explain/names.h"
#include "ciplan/explain/runners.h"

static bool mentions_results(const Node *node)
{
    return node_holds_text(node, "(needs)") ||
           (node_holds_text(node, "needs.") && node_holds_text(node, ".result"));
}

static int add_recorded_job(Facts *facts, int workflow_id, const PlanJob *job)
{
    int index = index_number(facts->arena, &facts->jobs_by_key, job_key(workflow_id, job->path));
    if ((size_t)index == facts->jobs.count) {
        const Node *node = job->job->node;
        bool reads = mentions_results(node_get(node, "steps")) ||
                     mentions_results(node_get(node, "env")) ||
                     mentions_results(node_get(node, "with"));
        PUSH(facts->arena, facts->jobs,
             (RecordedJob){.workflow_id = workflow_id, .planned = job, .reads_results = reads});
    }
    EACH (path, job->condition.unknown) {
        strings_add_once(facts->arena, &facts->jobs.items[index].unknown, *path);
    }
    return index;
}

static int add_job(Facts *facts, int workflow_id, const PlanJob *job)
{
    int recorded_job = add_recorded_job(facts, workflow_id, job);
    int index = index_number(facts->arena, &facts->instances_by_key,
                             key_in_workflow(workflow_id, job->key));
    if ((size_t)index == facts->instances.count) {
        PUSH(facts->arena, facts->instances,
             (JobInstance){.job_id = recorded_job, .detached = job->detached});
    }
    facts->instances.items[index].elastic = facts->instances.items[index].elastic || job->elastic;
    return index;
}

/* `lookup` finds the recorded leg again; its own key names it in draws, whatever the order of the
 * files. */
static int add_recorded_leg(Facts *facts, uint64_t lookup, RecordedLeg recorded_leg)
{
    int index = index_get(&facts->legs_by_key, lookup);
    if (index != NONE) {
        return index;
    }
    index = (int)facts->legs.count;
    recorded_leg.key =
        hash_text(recorded_leg.key, facts->workflows.items[recorded_leg.workflow_id].path);
    index_put(facts->arena, &facts->legs_by_key, lookup, index);
    PUSH(facts->arena, facts->legs, recorded_leg);
    if (recorded_leg.job_id != NONE) {
        PUSH(facts->arena, facts->jobs.items[recorded_leg.job_id].legs, index);
    }
    uint64_t by_name = name_key(recorded_leg.workflow_id, recorded_leg.name);
    if (recorded_leg.planned != NULL && !recorded_leg.planned->is_call &&
        index_get(&facts->legs_by_key, by_name) == NONE) {
        index_put(facts->arena, &facts->legs_by_key, by_name, index);
    }
    return index;
}

int leg_of_name(Facts *facts, int workflow_id, const char *name)
{
    uint64_t key = hash_text(0, name);
    RecordedLeg recorded_leg = {
        .workflow_id = workflow_id, .instance = NONE, .job_id = NONE, .name = name, .key = key};
    int index = add_recorded_leg(facts, key_in_workflow(workflow_id, key), recorded_leg);
    if (index_get(&facts->legs_by_key, name_key(workflow_id, name)) == NONE) {
        index_put(facts->arena, &facts->legs_by_key, name_key(workflow_id, name), index);
    }
    return index;
}

int leg_of_pattern(Facts *facts, int pattern_leg, const char *name)
{
    const RecordedLeg *pattern = &facts->legs.items[pattern_leg];
    RecordedLeg recorded_leg = {.workflow_id = pattern->workflow_id,
                                .instance = pattern->instance,
                                .job_id = pattern->job_id,
                                .planned = pattern->planned,
                                .name = name,
                                .key = hash_text(pattern->planned->key, name),
                                .planned_runner = pattern->planned_runner};
    return add_recorded_leg(facts, key_in_workflow(recorded_leg.workflow_id, recorded_leg.key),
                            recorded_leg);
}

PlanNumbers *plan_numbers(Explainer *explainer, int workflow_id, const Plan *plan)
{
    Arena *arena = explainer->arena;
    Facts *facts = explainer->facts;
    size_t at = (size_t)index_number(arena, &explainer->numberings_by_plan, (uintptr_t)plan);
    if (at < explainer->numberings.count) {
        return explainer->numberings.items[at];
    }
    PlanNumbers *numbers = NEW(arena, PlanNumbers);
    *numbers = (PlanNumbers){.plan = plan,
                             .workflow_id = workflow_id,
                             .legs = NEW_ARRAY(arena, int, plan->legs.count),
                             .runners = NEW_ARRAY(arena, int, plan->legs.count),
                             .instances = NEW_ARRAY(arena, int, plan->jobs.count),
                             .names = names_create(arena, plan)};
    PUSH(arena, explainer->numberings, numbers);
    numbers->instances[0] = numbers->legs[0] = NONE;
    for (size_t i = 1; i < plan->jobs.count; i++) {
        numbers->instances[i] = add_job(facts, workflow_id, &plan->jobs.items[i]);
    }
    for (size_t i = 1; i < plan->legs.count; i++) {
        const PlanLeg *leg = &plan->legs.items[i];
        int job = numbers->instances[leg->job];
        numbers->runners[i] =
            runners_add(facts->arena, &facts->runners, facts->options.settings, leg->labels);
        numbers->legs[i] =
            add_recorded_leg(facts, key_in_workflow(workflow_id, leg->key),
                             (RecordedLeg){.workflow_id = workflow_id,
                                           .instance = job,
                                           .job_id = facts->instances.items[job].job_id,
                                           .planned = leg,
                                           .name = leg->name,
                                           .key = leg->key,
                                           .planned_runner = numbers->runners[i]});
    }
    return numbers;
}
