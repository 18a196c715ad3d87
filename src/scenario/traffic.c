/* A recorded run arrives again unless the triggers provably would not fire. */
#include "ciplan/scenario/traffic.h"

static bool is_taken(const Scenario *scenario, int workflow_id)
{
    for (size_t i = 0; i < scenario->project->workflows.count; i++) {
        if (scenario->workflow_of_workflow[i] == workflow_id) {
            return true;
        }
    }
    return false;
}

static bool is_renamed(const Workflow *then, const Workflow *now)
{
    size_t shared = 0;
    EACH (job, now->jobs) {
        shared += node_get(node_get(then->root, "jobs"), job->id) != NULL;
    }
    return text_equal(then->name, now->name) ||
           (shared * 2 > now->jobs.count && shared * 2 > then->jobs.count);
}

static void find_workflows(Scenario *scenario)
{
    const Facts *facts = scenario->facts;
    size_t count = scenario->project->workflows.count;
    int *workflows = scenario->workflow_of_workflow = NEW_ARRAY(scenario->arena, int, count);
    for (size_t i = 0; i < count; i++) {
        workflows[i] = (int)(facts->workflows.count + i);
    }
    for (int by_path = 1; by_path >= 0; by_path--) {
        for (size_t i = 0; i < count; i++) {
            const Workflow *now = scenario->project->workflows.items[i];
            for (int workflow_id = 0; traffic_former(scenario, i) == NULL &&
                                      workflow_id < (int)facts->project->workflows.count;
                 workflow_id++) {
                const Workflow *then = facts->workflows.items[workflow_id].workflow;
                if (by_path ? text_equal(then->path, now->path)
                            : !is_taken(scenario, workflow_id) && is_renamed(then, now)) {
                    workflows[i] = workflow_id;
                }
            }
        }
    }
}

const Workflow *traffic_former(const Scenario *scenario, size_t workflow)
{
    size_t workflow_id = (size_t)scenario->workflow_of_workflow[workflow];
    return workflow_id < scenario->facts->workflows.count
               ? scenario->facts->workflows.items[workflow_id].workflow
               : NULL;
}

static const char **find_previous_pushes(Arena *arena, const Facts *facts)
{
    const Arrival *arrivals = facts->arrivals.items;
    const char **previous = NEW_ARRAY(arena, const char *, facts->arrivals.count);
    Index last_push = {0};
    for (int i = 0; i < (int)facts->arrivals.count; i++) {
        const RunRecord *run = arrivals[i].run;
        if (!text_equal(run->event, "push") || !arrivals[i].first) {
            continue;
        }
        uint64_t branch = hash_text(0, run->head_branch);
        int last = index_get(&last_push, branch);
        if (last != NONE) {
            const char *sha = arrivals[last].run->head_sha;
            previous[i] = text_equal(sha, run->head_sha) ? previous[last] : sha;
        }
        index_put(arena, &last_push, branch, i);
    }
    return previous;
}

bool traffic_paths_differ(const Trigger *a, const Trigger *b)
{
    const Node *then = a != NULL ? a->node : NULL;
    const Node *now = b != NULL ? b->node : NULL;
    return !node_equal(node_get(then, "paths"), node_get(now, "paths")) ||
           !node_equal(node_get(then, "paths-ignore"), node_get(now, "paths-ignore"));
}

Truth traffic_fires(Lister *lister, const Workflow *workflow, const Arrival *arrival,
                    const RunRecord *run, bool by_paths)
{
    const Facts *facts = lister->scenario->facts;
    Event event = facts_event(facts, run, 1, arrival->is_tag);
    Strings files = {0};
    if (by_paths && lister->changed_files.read != NULL) {
        if (lister->previous_sha == NULL) {
            lister->previous_sha = find_previous_pushes(lister->scenario->arena, facts);
        }
        const char *previous = lister->previous_sha[arrival - facts->arrivals.items];
        bool known = lister->changed_files.read(lister->changed_files.state, lister->scratch, run,
                                                previous, &files);
        event.changed_files = known ? &files : NULL;
    }
    return triggers_fire(lister->scratch, &workflow->triggers, &event).fires;
}

void traffic_add(Lister *lister, size_t workflow, ScenarioRun run, bool is_tag)
{
    Scenario *scenario = lister->scenario;
    const Facts *facts = scenario->facts;
    Event event = facts_event(facts, run.run, run.attempt, is_tag);
    run.workflow = scenario->project->workflows.items[workflow];
    run.workflow_id = scenario->workflow_of_workflow[workflow];
    run.planned = planner_get(&scenario->planner, lister->scratch, run.workflow, &event);
    run.peers = facts_peers(facts, run.workflow_id, run.run, !run.first);
    /* A re-run that was listed without jobs, with no other to go by, is a whole run again. */
    run.peers = run.peers != NULL ? run.peers : facts_peers(facts, run.workflow_id, run.run, false);
    PUSH(scenario->arena, scenario->runs, run);
}

static bool still_fires(Lister *lister, size_t workflow, const Arrival *arrival)
{
    Scenario *scenario = lister->scenario;
    const Workflow *now = scenario->project->workflows.items[workflow];
    const Workflow *then = traffic_former(scenario, workflow);
    const char *event = arrival->run->event;
    const Trigger *old_trigger = event != NULL ? triggers_find(&then->triggers, event) : NULL;
    const Trigger *trigger = event != NULL ? triggers_find(&now->triggers, event) : NULL;
    bool changed = now != then && old_trigger != NULL && trigger != NULL &&
                   !node_equal(old_trigger->node, trigger->node);
    if (changed && text_equal(event, "schedule")) {
        return scenario->facts->made_up; /* else its runs come from the new cron */
    }
    Truth fires = traffic_fires(lister, now, arrival, arrival->run,
                                changed && traffic_paths_differ(old_trigger, trigger));
    scenario->traffic.unjudged += changed && fires == TRUTH_UNKNOWN && arrival->first;
    return fires != TRUTH_FALSE;
}

static void add_recorded(Lister *lister, size_t workflow, const Arrival *arrival)
{
    Scenario *scenario = lister->scenario;
    arena_reset(lister->scratch);
    if (!still_fires(lister, workflow, arrival)) {
        scenario->traffic.dropped += arrival->first;
    } else if (arrival->kind == ARRIVAL_VOID) {
        PUSH(scenario->arena, scenario->void_runs, arrival);
    } else {
        traffic_add(lister, workflow,
                    (ScenarioRun){.run = arrival->run,
                                  .own = arrival,
                                  .source = arrival->kind == ARRIVAL_RECORDED ? arrival : NULL,
                                  .at = arrival->at,
                                  .created = arrival->created,
                                  .key = arrival->key,
                                  .attempt = arrival->attempt,
                                  .first = arrival->first},
                    arrival->is_tag);
    }
}

static int by_time(const void *a, const void *b)
{
    const ScenarioRun *x = a;
    const ScenarioRun *y = b;
    if (x->at != y->at) {
        return ORDER(x->at, y->at);
    }
    if ((x->own == NULL) != (y->own == NULL)) {
        return x->own == NULL ? 1 : -1;
    }
    return x->own != NULL ? ORDER(x->own, y->own) : ORDER(x->key, y->key);
}

void traffic_list(Scenario *scenario, Arena *scratch, ChangedFiles changed_files)
{
    const Facts *facts = scenario->facts;
    Lister lister = {scenario, scratch, changed_files, NULL};
    find_workflows(scenario);
    for (size_t i = 0; i < scenario->project->workflows.count; i++) {
        const Workflow *now = scenario->project->workflows.items[i];
        const Workflow *then = traffic_former(scenario, i);
        if (now->broken || (then != NULL && then->broken)) {
            continue;
        }
        EACH (arrival, facts->arrivals) {
            if (arrival->workflow_id == scenario->workflow_of_workflow[i]) {
                add_recorded(&lister, i, arrival);
            }
        }
        if (then == NULL || !node_equal(node_get(then->root, "on"), node_get(now->root, "on"))) {
            traffic_add_new(&lister, i);
        }
    }
    SORT(scenario->runs, by_time);
}
