/* Gives legs, jobs and families one number across all the plans of a workflow. */
#include "ciplan/model/explain.h"
#include "ciplan/model/names.h"
#include "ciplan/model/runners.h"

static bool mentions_results(const Node *node)
{
    return node_holds_text(node, "(needs)") ||
           (node_holds_text(node, "needs.") && node_holds_text(node, ".result"));
}

static int add_family(Facts *facts, int flow, const PlanJob *job)
{
    int index = index_number(facts->arena, &facts->families_by_key, family_key(flow, job->path));
    if ((size_t)index == facts->families.count) {
        const Node *node = job->job->node;
        bool reads = mentions_results(node_get(node, "steps")) ||
                     mentions_results(node_get(node, "env")) ||
                     mentions_results(node_get(node, "with"));
        PUSH(facts->arena, facts->families,
             (Family){.flow = flow, .job = job, .reads_results = reads});
    }
    EACH (path, job->condition.unknown) {
        strings_add_once(facts->arena, &facts->families.items[index].unknown, *path);
    }
    return index;
}

static int add_job(Facts *facts, int flow, const PlanJob *job)
{
    int family = add_family(facts, flow, job);
    int index = index_number(facts->arena, &facts->jobs_by_key, key_in_flow(flow, job->key));
    if ((size_t)index == facts->jobs.count) {
        PUSH(facts->arena, facts->jobs, (JobFacts){.family = family, .detached = job->detached});
    }
    facts->jobs.items[index].elastic = facts->jobs.items[index].elastic || job->elastic;
    return index;
}

/* `lookup` finds the task again; its own key names it in draws, whatever the order of the files. */
static int add_task(Facts *facts, uint64_t lookup, Task task)
{
    int index = index_get(&facts->tasks_by_key, lookup);
    if (index != NONE) {
        return index;
    }
    index = (int)facts->tasks.count;
    task.key = hash_text(task.key, facts->flows.items[task.flow].path);
    index_put(facts->arena, &facts->tasks_by_key, lookup, index);
    PUSH(facts->arena, facts->tasks, task);
    if (task.family != NONE) {
        PUSH(facts->arena, facts->families.items[task.family].tasks, index);
    }
    uint64_t by_name = name_key(task.flow, task.name);
    if (task.leg != NULL && !task.leg->is_call &&
        index_get(&facts->tasks_by_key, by_name) == NONE) {
        index_put(facts->arena, &facts->tasks_by_key, by_name, index);
    }
    return index;
}

int task_of_name(Facts *facts, int flow, const char *name)
{
    uint64_t key = hash_text(0, name);
    Task task = {.flow = flow, .job = NONE, .family = NONE, .name = name, .key = key};
    int index = add_task(facts, key_in_flow(flow, key), task);
    if (index_get(&facts->tasks_by_key, name_key(flow, name)) == NONE) {
        index_put(facts->arena, &facts->tasks_by_key, name_key(flow, name), index);
    }
    return index;
}

int task_of_pattern(Facts *facts, int pattern_task, const char *name)
{
    const Task *pattern = &facts->tasks.items[pattern_task];
    Task task = {.flow = pattern->flow,
                 .job = pattern->job,
                 .family = pattern->family,
                 .leg = pattern->leg,
                 .name = name,
                 .key = hash_text(pattern->leg->key, name),
                 .planned_runner = pattern->planned_runner};
    return add_task(facts, key_in_flow(task.flow, task.key), task);
}

Roster *roster_of(Explainer *explainer, int flow, const Plan *plan)
{
    Arena *arena = explainer->arena;
    Facts *facts = explainer->facts;
    size_t at = (size_t)index_number(arena, &explainer->rosters_by_plan, (uintptr_t)plan);
    if (at < explainer->rosters.count) {
        return explainer->rosters.items[at];
    }
    Roster *roster = NEW(arena, Roster);
    *roster = (Roster){.plan = plan,
                       .flow = flow,
                       .tasks = NEW_ARRAY(arena, int, plan->legs.count),
                       .runners = NEW_ARRAY(arena, int, plan->legs.count),
                       .jobs = NEW_ARRAY(arena, int, plan->jobs.count),
                       .names = names_create(arena, plan)};
    PUSH(arena, explainer->rosters, roster);
    roster->jobs[0] = roster->tasks[0] = NONE;
    for (size_t i = 1; i < plan->jobs.count; i++) {
        roster->jobs[i] = add_job(facts, flow, &plan->jobs.items[i]);
    }
    for (size_t i = 1; i < plan->legs.count; i++) {
        const PlanLeg *leg = &plan->legs.items[i];
        int job = roster->jobs[leg->job];
        roster->runners[i] =
            runners_add(facts->arena, &facts->runners, facts->options.settings, leg->labels);
        roster->tasks[i] = add_task(facts, key_in_flow(flow, leg->key),
                                    (Task){.flow = flow,
                                           .job = job,
                                           .family = facts->jobs.items[job].family,
                                           .leg = leg,
                                           .name = leg->name,
                                           .key = leg->key,
                                           .planned_runner = roster->runners[i]});
    }
    return roster;
}
