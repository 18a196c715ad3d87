/* Gives jobs and legs one number across all the plans and versions of a workflow. A job keeps its
 * key through its renames, and a leg through those of its matrix values; a leg has one RecordedLeg
 * for each kind of work that it has done. */
#include "ciplan/explain/explain.h"
#include "ciplan/explain/names.h"
#include "ciplan/explain/runners.h"

#include <math.h>

uint64_t version_job_key(const WorkflowVersion *version, const char *path)
{
    int at = index_get(&version->renamed, key_hash(path));
    return at != NONE ? version->keys.items[at] : key_hash(path);
}

/* Arrivals come in the order of time, so the version that was numbered last is a near one. */
static void number_version(Explainer *explainer, RecordedWorkflow *workflow,
                           WorkflowVersion *version)
{
    Arena *arena = explainer->facts->arena;
    const WorkflowVersion *near = workflow->last_numbered;
    version->is_numbered = true;
    workflow->last_numbered = near == NULL || !isnan(version->since) ? version : near;
    if (near == NULL) {
        return;
    }
    Arena *scratch = arena_create();
    const Lineage *lineage = lineage_of_workflows(scratch, near->workflow, version->workflow);
    Index taken = {0};
    for (int is_new = 0; is_new < 2; is_new++) {
        EACH (job, lineage->jobs) {
            if (job->after == NULL || (job->before == NULL) != is_new) {
                continue;
            }
            uint64_t own = key_hash(job->after->expanded->path);
            uint64_t key = is_new ? own : version_job_key(near, job->before->expanded->path);
            while (index_get(&taken, key) != NONE) {
                key = hash_mix(key, 1);
            }
            index_put(scratch, &taken, key, 0);
            index_put(arena, &version->renamed, own, (int)version->keys.count);
            PUSH(arena, version->keys, key);
        }
    }
    arena_destroy(scratch);
}

/* Jobs and legs go by their names in the base, else in the last version of the default branch. */
static bool supersedes(const Facts *facts, const PlanNumbers *numbers, const WorkflowVersion *shown)
{
    const WorkflowVersion *base = facts->workflows.items[numbers->workflow_id].base;
    return shown != base && (numbers->version == base || numbers->version->since > shown->since);
}

static int add_job(Facts *facts, const PlanNumbers *numbers, const PlanJob *planned)
{
    uint64_t key = version_job_key(numbers->version, planned->path);
    int id =
        index_number(facts->arena, &facts->jobs_by_key, key_in_workflow(numbers->workflow_id, key));
    if ((size_t)id == facts->jobs.count) {
        PUSH(facts->arena, facts->jobs,
             (RecordedJob){.workflow_id = numbers->workflow_id, .key = key});
    }
    RecordedJob *job = &facts->jobs.items[id];
    if (job->planned == NULL || supersedes(facts, numbers, job->version)) {
        job->planned = planned;
        job->version = numbers->version;
    }
    EACH (path, planned->condition.unknown) {
        strings_add_once(facts->arena, &job->unknown, *path);
    }
    return id;
}

static void add_to_shape(Facts *facts, const PlanNumbers *numbers, int leg_id)
{
    RecordedJob *job = &facts->jobs.items[facts->legs.items[leg_id].job_id];
    uint64_t member = hash_mix((uintptr_t)numbers->version, (uint64_t)leg_id);
    if (index_get(&facts->shape_members, member) != NONE) {
        return;
    }
    index_put(facts->arena, &facts->shape_members, member, 0);
    size_t at = 0;
    while (at < job->shapes.count && job->shapes.items[at].version != numbers->version) {
        at++;
    }
    if (at == job->shapes.count) {
        PUSH(facts->arena, job->shapes, (JobShape){.version = numbers->version});
    }
    PUSH(facts->arena, job->shapes.items[at].legs, leg_id);
}

/* `leg.key` is the same in every version, and names it in draws. */
static int add_leg(Facts *facts, const PlanNumbers *numbers, RecordedLeg leg)
{
    Arena *arena = facts->arena;
    uint64_t stable = key_in_workflow(leg.workflow_id, leg.key);
    int id = index_get(&facts->legs_by_key, hash_mix(stable, leg.work));
    if (id == NONE) {
        id = (int)facts->legs.count;
        index_put(arena, &facts->legs_by_key, hash_mix(stable, leg.work), id);
        leg.stable_id = index_get(&facts->legs_by_key, stable);
        if (leg.stable_id == NONE) {
            leg.stable_id = id;
            index_put(arena, &facts->legs_by_key, stable, id);
        } else {
            leg.has_other_work = facts->legs.items[leg.stable_id].has_other_work = true;
        }
        PUSH(arena, facts->legs, leg);
        if (leg.job_id != NONE) {
            PUSH(arena, facts->jobs.items[leg.job_id].legs, id);
            index_put(arena, &facts->legs_by_key, work_key(leg.job_id, leg.work), id);
        }
    } else if (numbers != NULL && supersedes(facts, numbers, facts->legs.items[id].version)) {
        RecordedLeg *known = &facts->legs.items[id];
        known->planned = leg.planned;
        known->plan = leg.plan;
        known->version = leg.version;
        known->name = leg.name;
    }
    if (numbers != NULL) {
        add_to_shape(facts, numbers, id);
    }
    uint64_t by_name = name_key(leg.workflow_id, leg.name);
    if ((leg.planned == NULL || !leg.planned->is_call) &&
        index_get(&facts->legs_by_key, by_name) == NONE) {
        index_put(arena, &facts->legs_by_key, by_name, id);
    }
    return id;
}

int leg_of_name(Facts *facts, int workflow_id, const char *name)
{
    return add_leg(facts, NULL,
                   (RecordedLeg){.workflow_id = workflow_id,
                                 .instance = NONE,
                                 .job_id = NONE,
                                 .name = name,
                                 .key = hash_text(0, name)});
}

/* The key of the leg that this job has had under that name, else `otherwise`. */
static uint64_t key_by_name(const Facts *facts, const RecordedLeg *leg, uint64_t otherwise)
{
    int named = index_get(&facts->legs_by_key, name_key(leg->workflow_id, leg->name));
    return named != NONE && facts->legs.items[named].instance == leg->instance &&
                   facts->legs.items[named].version != leg->version
               ? facts->legs.items[named].key
               : otherwise;
}

int leg_of_pattern(Facts *facts, const PlanNumbers *numbers, int pattern, const char *name)
{
    const RecordedLeg *of = &facts->legs.items[numbers->legs[pattern]];
    RecordedLeg leg = {.workflow_id = of->workflow_id,
                       .instance = of->instance,
                       .job_id = of->job_id,
                       .version = numbers->version,
                       .plan = numbers->plan,
                       .planned = &numbers->plan->legs.items[pattern],
                       .name = name,
                       .work = hash_text(of->work, name),
                       .planned_runner = of->planned_runner};
    int known = index_get(&facts->legs_by_key, work_key(leg.job_id, leg.work));
    leg.key = known != NONE && facts->legs.items[known].instance == leg.instance
                  ? facts->legs.items[known].key
                  : key_by_name(facts, &leg, hash_text(of->key, name));
    return add_leg(facts, numbers, leg);
}

/* The legs that an instance had when it was last numbered. */
struct LastLegs {
    const WorkflowVersion *version;
    AxesList axes;
    uint64_t *keys;
};

/* A leg is known by its values. New ones take over the keys of those that they replace. */
static uint64_t *keys_of_legs(Explainer *explainer, const PlanNumbers *numbers, const PlanJob *job,
                              int instance, uint64_t instance_key)
{
    Arena *arena = explainer->arena;
    struct LastLegs now = {
        numbers->version, {0}, NEW_ARRAY(arena, uint64_t, (size_t)job->leg_count)};
    for (int i = 0; i < job->leg_count; i++) {
        const Leg *leg = numbers->plan->legs.items[job->first_leg + i].expanded;
        PUSH(arena, now.axes, axes_merge(arena, &(Axes){0}, leg != NULL ? leg->axes : NULL));
    }
    struct LastLegs *last = &explainer->last_legs.items[instance];
    const int *former = last->version != NULL && last->version != now.version && !job->elastic
                            ? legs_pair(explainer->scratch, &last->axes, &now.axes)
                            : NULL;
    Index taken = {0};
    for (int i = 0; i < job->leg_count; i++) {
        uint64_t own = hash_mix(instance_key, axes_values_key(&now.axes.items[i]));
        int alias = index_get(&explainer->aliases, own);
        RecordedLeg named = {.workflow_id = numbers->workflow_id,
                             .instance = instance,
                             .version = now.version,
                             .name = numbers->plan->legs.items[job->first_leg + i].name};
        uint64_t key = alias != NONE ? explainer->alias_keys.items[alias]
                       : former != NULL && former[i] != NONE
                           ? last->keys[former[i]]
                           : key_by_name(explainer->facts, &named, own);
        key = index_get(&taken, key) == NONE ? key : own;
        while (index_get(&taken, key) != NONE) {
            key = hash_mix(key, 1);
        }
        index_put(explainer->scratch, &taken, key, 0);
        if (alias == NONE) {
            index_put(arena, &explainer->aliases, own, (int)explainer->alias_keys.count);
            PUSH(arena, explainer->alias_keys, key);
        }
        now.keys[i] = key;
    }
    *last = now;
    return now.keys;
}

/* `scopes` is by leg: what tells apart the jobs that it calls from those of its siblings. */
static void number_job(Explainer *explainer, PlanNumbers *numbers, int index, const uint64_t *works,
                       uint64_t *scopes)
{
    Facts *facts = explainer->facts;
    const Plan *plan = numbers->plan;
    const PlanJob *job = &plan->jobs.items[index];
    int job_id = add_job(facts, numbers, job);
    bool stands_for_callee = plan->jobs.items[plan->legs.items[job->caller].job].job == job->job;
    uint64_t key = hash_mix(scopes[job->caller], facts->jobs.items[job_id].key + stands_for_callee);
    int instance = index_number(facts->arena, &facts->instances_by_key,
                                key_in_workflow(numbers->workflow_id, key));
    if ((size_t)instance == facts->instances.count) {
        PUSH(facts->arena, facts->instances,
             (JobInstance){.job_id = job_id, .detached = job->detached});
        PUSH(explainer->arena, explainer->last_legs, (struct LastLegs){0});
    }
    facts->instances.items[instance].elastic |= job->elastic;
    numbers->instances[index] = instance;
    const uint64_t *keys = keys_of_legs(explainer, numbers, job, instance, key);
    for (int i = job->first_leg; i < job->first_leg + job->leg_count; i++) {
        const PlanLeg *leg = &plan->legs.items[i];
        bool has_axes = leg->expanded != NULL && leg->expanded->axes != NULL;
        scopes[i] = has_axes ? keys[i - job->first_leg] : scopes[job->caller];
        numbers->runners[i] =
            runners_add(facts->arena, &facts->runners, facts->options.settings, leg->labels);
        numbers->legs[i] = add_leg(facts, numbers,
                                   (RecordedLeg){.workflow_id = numbers->workflow_id,
                                                 .instance = instance,
                                                 .job_id = job_id,
                                                 .version = numbers->version,
                                                 .plan = plan,
                                                 .planned = leg,
                                                 .name = leg->name,
                                                 .key = keys[i - job->first_leg],
                                                 .work = works[i],
                                                 .planned_runner = numbers->runners[i]});
    }
}

LegNames *plan_names(Explainer *explainer, const Plan *plan)
{
    size_t at = (size_t)index_number(explainer->arena, &explainer->names_by_plan, (uintptr_t)plan);
    if (at == explainer->names.count) {
        PUSH(explainer->arena, explainer->names, names_create(explainer->arena, plan));
    }
    return explainer->names.items[at];
}

const PlanNumbers *plan_numbers(Explainer *explainer, int workflow_id, WorkflowVersion *version,
                                const Plan *plan)
{
    Facts *facts = explainer->facts;
    Arena *arena = facts->arena;
    size_t at = (size_t)index_number(arena, &facts->numbers_by_plan, (uintptr_t)plan);
    if (at < facts->numbers.count) {
        return facts->numbers.items[at];
    }
    if (!version->is_numbered) {
        number_version(explainer, &facts->workflows.items[workflow_id], version);
    }
    PlanNumbers *numbers = NEW(arena, PlanNumbers);
    *numbers = (PlanNumbers){.plan = plan,
                             .workflow_id = workflow_id,
                             .version = version,
                             .legs = NEW_ARRAY(arena, int, plan->legs.count),
                             .runners = NEW_ARRAY(arena, int, plan->legs.count),
                             .instances = NEW_ARRAY(arena, int, plan->jobs.count)};
    PUSH(arena, facts->numbers, numbers);
    numbers->instances[0] = numbers->legs[0] = NONE;
    const uint64_t *works = plan_work_keys(explainer->scratch, plan);
    uint64_t *scopes = NEW_ARRAY(explainer->scratch, uint64_t, plan->legs.count);
    scopes[0] = hash_text(0, facts->workflows.items[workflow_id].path);
    for (int i = 1; i < (int)plan->jobs.count; i++) {
        number_job(explainer, numbers, i, works, scopes);
    }
    return numbers;
}

void bases_number(Explainer *explainer)
{
    EACH (workflow, explainer->facts->workflows) {
        if (workflow->base != NULL && !workflow->base->is_numbered) {
            number_version(explainer, workflow, workflow->base);
        }
    }
}
