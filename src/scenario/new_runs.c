/* A new workflow or a wider trigger has no runs of its own. It gets them from the events that the
 * other runs show, or from its cron. */
#include "ciplan/scenario/traffic.h"

#include <math.h>

typedef struct {
    Lister *lister;
    size_t index;
    const Workflow *now, *then;
    Index own_by_commit; /* this workflow's recorded arrivals */
    Index seen;          /* the events that it has a run for, or was found not to start on */
} Adder;

static uint64_t commit_key(const RunRecord *run)
{
    enum { SAME_EVENT_SECONDS = 60 };
    uint64_t branch = hash_text(0, run->head_branch);
    return run->head_sha != NULL || isnan(run->created_at)
               ? hash_text(branch, run->head_sha)
               : hash_mix(branch, (uint64_t)(int64_t)(run->created_at / SAME_EVENT_SECONDS));
}

static uint64_t event_key(const RunRecord *run)
{
    return hash_text(commit_key(run), run->event);
}

static void add(Adder *adder, const RunRecord *like, double at, bool is_tag)
{
    Scenario *scenario = adder->lister->scenario;
    RunRecord *run = NEW(scenario->arena, RunRecord);
    *run = (RunRecord){.id = -(int64_t)++scenario->traffic.added,
                       .path = adder->now->path,
                       .event = like->event,
                       .head_branch = like->head_branch,
                       .head_sha = like->head_sha,
                       .base_branch = like->base_branch,
                       .head_repository = like->head_repository,
                       .pull_request = like->pull_request,
                       .created_at = at,
                       .updated_at = NAN,
                       .last_attempt_at = NAN,
                       .attempts = 1};
    /* The same commit does the same on another event. */
    int twin = like->head_sha != NULL ? index_get(&adder->own_by_commit, commit_key(like)) : NONE;
    uint64_t key = hash_mix(hash_text(event_key(like), adder->now->path), (uint64_t)(int64_t)at);
    traffic_add(
        adder->lister, adder->index,
        (ScenarioRun){.run = run,
                      .source = twin != NONE ? &scenario->facts->arrivals.items[twin] : NULL,
                      .at = at,
                      .created = at,
                      .key = key,
                      .attempt = 1,
                      .first = true},
        is_tag);
}

/* The event `name` that went with the recorded one, though nothing may have run on it. */
static bool implied_event(const Facts *facts, const Arrival *arrival, const char *name,
                          RunRecord *implied)
{
    const RunRecord *run = arrival->run;
    const char *default_branch = facts->options.default_branch;
    bool was_pull_request = run->event != NULL && event_is_pull_request(run->event);
    bool was_push = text_equal(run->event, "push") && !arrival->is_tag && run->head_branch != NULL;
    bool on_default = text_equal(run->head_branch, default_branch);
    *implied = *run;
    implied->event = name;
    if (text_equal(name, "push")) {
        implied->base_branch = NULL;
        return was_pull_request && !on_default &&
               (run->head_repository == NULL || facts->options.repository == NULL ||
                text_equal_nocase(run->head_repository, facts->options.repository));
    }
    implied->base_branch = was_pull_request ? run->base_branch : default_branch;
    if (text_equal(name, "merge_group")) {
        implied->head_branch = NULL;
        return was_push && on_default;
    }
    return event_is_pull_request(name) && (was_pull_request || (was_push && !on_default));
}

static void consider(Adder *adder, const Trigger *trigger, const Arrival *arrival,
                     const RunRecord *run)
{
    Lister *lister = adder->lister;
    Arena *arena = lister->scenario->arena;
    if (index_get(&adder->seen, event_key(run)) != NONE) {
        return;
    }
    index_put(arena, &adder->seen, event_key(run), 0);
    arena_reset(lister->scratch);
    const Trigger *old =
        adder->then != NULL ? triggers_find(&adder->then->triggers, trigger->event) : NULL;
    bool by_paths = traffic_paths_differ(old, trigger);
    Truth fires = traffic_fires(lister, adder->now, arrival, run,
                                by_paths || trigger->paths.patterns.count > 0);
    Truth fired =
        old != NULL ? traffic_fires(lister, adder->then, arrival, run, by_paths) : TRUTH_FALSE;
    /* It did not run, so where only a path filter can have stopped it, that did. */
    bool stopped_by_paths =
        fired == TRUTH_UNKNOWN && by_paths && old != NULL && old->paths.patterns.count > 0;
    bool unfiltered = trigger->paths.patterns.count == 0;
    bool open = fires == TRUTH_UNKNOWN && !unfiltered;
    if (fires == TRUTH_FALSE || (fired != TRUTH_FALSE && !stopped_by_paths)) {
        return;
    }
    lister->scenario->traffic.unjudged += open;
    if (fired == TRUTH_FALSE || !open) {
        add(adder, run, arrival->at, arrival->is_tag);
    }
}

static void add_from_events(Adder *adder, const Trigger *trigger)
{
    const Facts *facts = adder->lister->scenario->facts;
    bool is_shown = false;
    EACH (arrival, facts->arrivals) {
        if (arrival->first && text_equal(arrival->run->event, trigger->event)) {
            is_shown = true;
            consider(adder, trigger, arrival, arrival->run);
        }
    }
    /* Pushes to other branches may be missing even where those to the default branch are shown. */
    EACH (arrival, facts->arrivals) {
        RunRecord implied;
        if ((!is_shown || text_equal(trigger->event, "push")) && arrival->first &&
            implied_event(facts, arrival, trigger->event, &implied)) {
            consider(adder, trigger, arrival, &implied);
        }
    }
}

static void add_from_cron(Adder *adder, const Trigger *trigger)
{
    const Facts *facts = adder->lister->scenario->facts;
    Moments moments = {0};
    EACH (cron, trigger->crons) {
        if (facts->history->until > facts->history->from) {
            cron_moments(adder->lister->scenario->arena, *cron, facts->history->from,
                         facts->history->until, &moments);
        }
    }
    EACH (at, moments) {
        arena_reset(adder->lister->scratch);
        RunRecord like = {
            .event = "schedule", .head_branch = facts->options.default_branch, .created_at = *at};
        add(adder, &like, *at, false);
    }
}

static void add_after_workflows(Adder *adder, const Trigger *trigger, const Trigger *old)
{
    const Facts *facts = adder->lister->scenario->facts;
    EACH (arrival, facts->arrivals) {
        const Workflow *workflow = facts->workflows.items[arrival->workflow_id].workflow;
        if (workflow == NULL || !strings_contain(&trigger->workflows, workflow->name) ||
            (old != NULL && strings_contain(&old->workflows, workflow->name))) {
            continue;
        }
        double end = arrival->at;
        for (int i = 0; i < arrival->fact_count; i++) {
            end = fmax(end, arrival->facts[i].record->completed_at);
        }
        RunRecord like = {
            .event = "workflow_run", .head_branch = arrival->run->head_branch, .created_at = end};
        arena_reset(adder->lister->scratch);
        if (traffic_fires(adder->lister, adder->now, arrival, &like, false) != TRUTH_FALSE) {
            like.head_branch = facts->options.default_branch;
            add(adder, &like, end, false);
        }
    }
}

static void add_for_trigger(Adder *adder, const Trigger *trigger)
{
    static const char *const ON_REQUEST[] = {"workflow_call", "workflow_dispatch",
                                             "repository_dispatch"};
    const Trigger *old =
        adder->then != NULL ? triggers_find(&adder->then->triggers, trigger->event) : NULL;
    bool nothing_new = old != NULL && node_equal(old->node, trigger->node);
    for (size_t i = 0; i < COUNT_OF(ON_REQUEST); i++) {
        nothing_new = nothing_new || text_equal(trigger->event, ON_REQUEST[i]);
    }
    if (nothing_new) {
        return;
    }
    if (text_equal(trigger->event, "schedule")) {
        add_from_cron(adder, trigger);
    } else if (text_equal(trigger->event, "workflow_run")) {
        add_after_workflows(adder, trigger, old);
    } else {
        add_from_events(adder, trigger);
    }
}

void traffic_add_new(Lister *lister, size_t workflow)
{
    Scenario *scenario = lister->scenario;
    const Facts *facts = scenario->facts;
    Adder adder = {.lister = lister,
                   .index = workflow,
                   .now = scenario->project->workflows.items[workflow],
                   .then = traffic_former(scenario, workflow)};
    if (facts->made_up && adder.then == NULL) {
        double at = 0;
        const RunRecord *run = run_make_up(scenario->arena, facts, adder.now, 0, &at);
        if (run != NULL) {
            add(&adder, run, at, false);
        }
        return;
    }
    for (int i = 0; i < (int)facts->arrivals.count; i++) {
        const Arrival *arrival = &facts->arrivals.items[i];
        if (arrival->workflow_id == scenario->workflow_of_workflow[workflow]) {
            index_put(scenario->arena, &adder.seen, event_key(arrival->run), 0);
            if (arrival->first && arrival->kind == ARRIVAL_RECORDED) {
                index_put(scenario->arena, &adder.own_by_commit, commit_key(arrival->run), i);
            }
        }
    }
    EACH (trigger, adder.now->triggers) {
        add_for_trigger(&adder, trigger);
    }
}
