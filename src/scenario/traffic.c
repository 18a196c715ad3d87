/* A recorded run arrives again unless the triggers provably would not fire. */
#include "ciplan/scenario/traffic.h"

#include "ciplan/base/clock.h"
#include "ciplan/lineage/lineage.h"

/* The edit may bring back a file that the base has lost. */
static void find_workflow_ids(Scenario *scenario)
{
    const Facts *facts = scenario->facts;
    size_t count = scenario->project->workflows.count;
    scenario->workflow_ids = NEW_ARRAY(scenario->arena, int, count);
    Map by_path = {0};
    EACH (recorded, facts->workflows) {
        if (recorded->workflow != NULL || recorded->versions.count > 0) {
            map_put(scenario->arena, &by_path, recorded->path, recorded);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const WorkflowLineage *pair = &scenario->lineage->workflows.items[i];
        const RecordedWorkflow *recorded =
            map_get(&by_path, (pair->before != NULL ? pair->before : pair->after)->path);
        scenario->workflow_ids[i] = recorded != NULL ? (int)(recorded - facts->workflows.items)
                                                     : (int)(facts->workflows.count + i);
    }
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

bool traffic_changed_files(Lister *lister, const Arrival *arrival, const RunRecord *run,
                           Strings *files)
{
    const Facts *facts = lister->scenario->facts;
    if (lister->changed_files.read == NULL) {
        return false;
    }
    if (lister->previous_sha == NULL) {
        lister->previous_sha = find_previous_pushes(lister->scenario->arena, facts);
    }
    return lister->changed_files.read(lister->changed_files.state, lister->scratch, run,
                                      lister->previous_sha[arrival - facts->arrivals.items], files);
}

Truth traffic_fires(Lister *lister, const Workflow *workflow, const Arrival *arrival,
                    const RunRecord *run, bool by_paths)
{
    Event event = facts_event(lister->scenario->facts, run, 1, arrival->is_tag);
    Strings files = {0};
    event.changed_files =
        by_paths && traffic_changed_files(lister, arrival, run, &files) ? &files : NULL;
    return triggers_fire(lister->scratch, &workflow->triggers, &event).fires;
}

static int kind_of(Lister *lister, const Workflow *workflow, const Event *event, const Value *known)
{
    Scenario *scenario = lister->scenario;
    unsigned traits = (text_equal(event->branch, event->default_branch) ? 1U : 0U) |
                      (event->tag != NULL ? 2U : 0U) |
                      (text_equal_nocase(event->head_repository, event->repository) ? 4U : 0U);
    uint64_t key = hash_text(hash_mix((uintptr_t)workflow, (uintptr_t)known), event->name);
    int kind = index_number(scenario->arena, &lister->kinds, hash_mix(key, traits));
    if ((size_t)kind == scenario->kinds.count) {
        PUSH(scenario->arena, scenario->kinds, (RunKind){workflow, *event, known});
    }
    return kind;
}

static void add_run(Scenario *scenario, ScenarioRun run)
{
    const Facts *facts = scenario->facts;
    run.peers = facts_peers(facts, run.workflow_id, run.run, !run.first);
    /* A re-run that was listed without jobs, with no other to go by, is a whole run again. */
    run.peers = run.peers != NULL ? run.peers : facts_peers(facts, run.workflow_id, run.run, false);
    PUSH(scenario->arena, scenario->runs, run);
}

void traffic_add(Lister *lister, size_t workflow, ScenarioRun run, const Arrival *cause)
{
    Scenario *scenario = lister->scenario;
    Event event =
        facts_event(scenario->facts, run.run, run.attempt, cause != NULL && cause->is_tag);
    run.workflow = scenario->project->workflows.items[workflow];
    run.workflow_id = scenario->workflow_ids[workflow];
    run.commit = cause != NULL ? cause->commit : NONE;
    const Workflow *then = run.own != NULL ? run.own->version->workflow : NULL;
    const Value *known =
        cause != NULL ? evidence_of_run(lister, then, run.workflow, cause, run.run) : NULL;
    run.planned = planner_get(&scenario->planner, lister->scratch, run.workflow, &event, known);
    run.kind = kind_of(lister, run.workflow, &event, known);
    add_run(scenario, run);
}

/* The recorded run whose start or end brought this workflow_run, or NULL. */
static const Arrival *upstream_of(const Facts *facts, const Arrival *arrival)
{
    const Arrival *nearest = NULL;
    double least = HOUR_SECONDS;
    for (const Arrival *other = arrival; other-- > facts->arrivals.items;) {
        if (arrival->at - other->at > DAY_SECONDS) {
            break;
        }
        double apart = fmin(arrival->at - other->at, fabs(arrival->at - other->run->updated_at));
        if (apart < least && other->version != NULL &&
            workflow_follows(arrival->version->workflow, other->version->workflow)) {
            nearest = other;
            least = apart;
        }
    }
    return nearest;
}

static bool follows_any(const Workflow *follower, const Project *project)
{
    EACH (workflow, project->workflows) {
        if (workflow_follows(follower, *workflow)) {
            return true;
        }
    }
    return false;
}

static bool still_follows(const Lister *lister, const Workflow *now, const Arrival *arrival)
{
    const Scenario *scenario = lister->scenario;
    const Facts *facts = scenario->facts;
    const Arrival *upstream = upstream_of(facts, arrival);
    if (upstream == NULL) {
        return follows_any(now, scenario->project) ||
               !follows_any(arrival->version->workflow, facts->project);
    }
    size_t place = lister->places[upstream->workflow_id];
    return !lister->is_dropped[upstream - facts->arrivals.items] &&
           (place > 0 ? workflow_follows(now, scenario->project->workflows.items[place - 1])
                      : follows_any(now, scenario->project));
}

static bool still_fires(Lister *lister, size_t workflow, const Arrival *arrival)
{
    Scenario *scenario = lister->scenario;
    const Workflow *now = scenario->project->workflows.items[workflow];
    const Workflow *then = arrival->version->workflow;
    const char *event = arrival->run->event;
    const Trigger *old_trigger = event != NULL ? triggers_find(&then->triggers, event) : NULL;
    const Trigger *trigger = event != NULL ? triggers_find(&now->triggers, event) : NULL;
    bool changed = now != then && old_trigger != NULL && trigger != NULL &&
                   !node_equal(old_trigger->node, trigger->node);
    if (changed && text_equal(event, "schedule")) {
        return scenario->facts->made_up || !arrival->first; /* else it comes from the new cron */
    }
    if (text_equal(event, "workflow_run") && !still_follows(lister, now, arrival)) {
        return false;
    }
    Truth fires = traffic_fires(lister, now, arrival, arrival->run,
                                changed && traffic_paths_differ(old_trigger, trigger));
    scenario->traffic.unjudged += changed && fires == TRUTH_UNKNOWN && arrival->first;
    return fires != TRUTH_FALSE;
}

ScenarioRun scenario_run_of(const Arrival *arrival)
{
    return (ScenarioRun){.run = arrival->run,
                         .workflow = arrival->version != NULL ? arrival->version->workflow : NULL,
                         .planned = arrival->planned,
                         .own = arrival,
                         .source = arrival->kind == ARRIVAL_RECORDED ? arrival : NULL,
                         .at = arrival->at,
                         .created = arrival->created,
                         .key = arrival->key,
                         .workflow_id = arrival->workflow_id,
                         .attempt = arrival->attempt,
                         .commit = arrival->commit,
                         .first = arrival->first};
}

static void add_recorded(Lister *lister, size_t workflow, const Arrival *arrival)
{
    Scenario *scenario = lister->scenario;
    arena_reset(lister->scratch);
    if (!still_fires(lister, workflow, arrival)) {
        scenario->traffic.dropped += arrival->first;
        /* A changed cron brings other runs in its place. */
        lister->is_dropped[arrival - scenario->facts->arrivals.items] =
            !text_equal(arrival->run->event, "schedule") ||
            triggers_find(&scenario->project->workflows.items[workflow]->triggers, "schedule") ==
                NULL;
    } else if (arrival->kind == ARRIVAL_VOID) {
        PUSH(scenario->arena, scenario->void_runs, arrival);
    } else {
        traffic_add(lister, workflow, scenario_run_of(arrival), arrival);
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
    Lister lister = {.scenario = scenario, .scratch = scratch, .changed_files = changed_files};
    find_workflow_ids(scenario);
    size_t count = scenario->project->workflows.count;
    size_t *places = NEW_ARRAY(scenario->arena, size_t, facts->workflows.count + count);
    lister.places = places;
    lister.is_dropped = NEW_ARRAY(scenario->arena, bool, facts->arrivals.count);
    for (size_t i = 0; i < count; i++) {
        const WorkflowLineage *pair = &scenario->lineage->workflows.items[i];
        if (!pair->after->broken && (pair->before == NULL || !pair->before->broken)) {
            places[scenario->workflow_ids[i]] = i + 1;
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (places[scenario->workflow_ids[i]] == i + 1) {
            traffic_add_new(&lister, i);
        }
    }
    EACH (arrival, facts->arrivals) {
        if (places[arrival->workflow_id] > 0 && arrival->version != NULL) {
            add_recorded(&lister, places[arrival->workflow_id] - 1, arrival);
        }
    }
    SORT(scenario->runs, by_time);
}

void traffic_as_recorded(Scenario *scenario)
{
    EACH (arrival, scenario->facts->arrivals) {
        if (arrival->planned != NULL && arrival->kind == ARRIVAL_VOID) {
            PUSH(scenario->arena, scenario->void_runs, arrival);
        } else if (arrival->planned != NULL) {
            add_run(scenario, scenario_run_of(arrival));
        }
    }
    SORT(scenario->runs, by_time);
}
