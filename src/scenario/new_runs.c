/* A new workflow or a wider trigger has no runs of its own. It gets them from the events that the
 * other runs show, or from its cron. */
#include "ciplan/scenario/traffic.h"

#include <math.h>

typedef struct {
    Lister *lister;
    size_t index;
    const Workflow *now;
    const RecordedWorkflow *recorded; /* NULL if the edit adds it */
    bool has_past;                    /* its triggers are known for each moment */
    Index own_by_commit;              /* this workflow's recorded arrivals */
    Index seen; /* the events that it has a run for, or was found not to start on */
} Adder;

/* A workflow with no runs at all is not guessed for the time before it was added. */
static bool has_past(const Adder *adder)
{
    bool has = false;
    for (size_t i = 0; adder->recorded != NULL && i < adder->recorded->on_default.count; i++) {
        has |= adder->recorded->on_default.items[i] != NULL && adder->recorded->arrival_count > 0;
    }
    return has;
}

/* The workflow as it stood at that moment; NULL if there was none. */
static const Workflow *workflow_at(const Adder *adder, double moment)
{
    if (!adder->has_past) {
        return adder->recorded != NULL ? adder->recorded->workflow : NULL;
    }
    int at = versions_index_at(adder->lister->scenario->facts->options.versions, moment);
    const WorkflowVersion *version = adder->recorded->on_default.items[at != NONE ? at : 0];
    return version != NULL ? version->workflow : NULL;
}

static const Trigger *trigger_at(const Adder *adder, double moment, const char *event)
{
    const Workflow *then = workflow_at(adder, moment);
    return then != NULL ? triggers_find(&then->triggers, event) : NULL;
}

static bool is_same_trigger(const Trigger *old, const Trigger *trigger)
{
    return old == trigger || (old != NULL && node_equal(old->node, trigger->node));
}

static uint64_t event_key(const Arrival *arrival, const RunRecord *run)
{
    return hash_text((uint64_t)arrival->commit, run->event);
}

/* `cause` is the arrival whose event it shares, and `source` the one that it replays, if any. */
static void add(Adder *adder, const RunRecord *like, double at, const Arrival *cause,
                const Arrival *source)
{
    Scenario *scenario = adder->lister->scenario;
    RunRecord *run = arena_copy(scenario->arena, like, 1, sizeof *like);
    run->id = -(int64_t)++scenario->traffic.added;
    run->path = adder->now->path;
    run->created_at = at;
    run->updated_at = run->last_attempt_at = NAN;
    run->attempts = 1;
    run->conclusion = CONCLUSION_UNKNOWN;
    run->has_jobs = false;
    run->job_count = 0;
    uint64_t key = hash_text(hash_text(run_branch_key(like), like->event), adder->now->path);
    traffic_add(adder->lister, adder->index,
                (ScenarioRun){.run = run,
                              .source = source,
                              .at = at,
                              .created = at,
                              .key = hash_mix(key, (uint64_t)(int64_t)at),
                              .attempt = 1,
                              .first = true},
                cause);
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
    const Workflow *then = workflow_at(adder, arrival->at);
    const Trigger *old = trigger_at(adder, arrival->at, trigger->event);
    if (is_same_trigger(old, trigger) || index_get(&adder->seen, event_key(arrival, run)) != NONE) {
        return;
    }
    index_put(arena, &adder->seen, event_key(arrival, run), 0);
    arena_reset(lister->scratch);
    bool by_paths = traffic_paths_differ(old, trigger);
    Truth fires = traffic_fires(lister, adder->now, arrival, run,
                                by_paths || trigger->paths.patterns.count > 0);
    Truth fired = old != NULL ? traffic_fires(lister, then, arrival, run, by_paths) : TRUTH_FALSE;
    /* It did not run, so where only a path filter can have stopped it, that did. */
    bool stopped_by_paths =
        fired == TRUTH_UNKNOWN && by_paths && old != NULL && old->paths.patterns.count > 0;
    bool open = fires == TRUTH_UNKNOWN && trigger->paths.patterns.count > 0;
    if (fires == TRUTH_FALSE || (fired != TRUTH_FALSE && !stopped_by_paths)) {
        return;
    }
    lister->scenario->traffic.unjudged += open;
    if (!open || (fired == TRUTH_FALSE && (then != NULL || !adder->has_past))) {
        /* The same commit does the same on another event. */
        int twin = run->head_sha != NULL
                       ? index_get(&adder->own_by_commit, (uint64_t)arrival->commit)
                       : NONE;
        add(adder, run, arrival->at, arrival,
            twin != NONE ? &lister->scenario->facts->arrivals.items[twin] : NULL);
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

static Moments firings(Arena *arena, const Trigger *trigger, double from, double until)
{
    Moments moments = {0};
    for (size_t i = 0; trigger != NULL && i < trigger->crons.count; i++) {
        cron_moments(arena, trigger->crons.items[i], from, until, &moments);
    }
    numbers_sort(&(Numbers){moments.items, moments.count, 0});
    return moments;
}

/* GitHub drops some scheduled runs, and a history may lack others. So that like is compared with
 * like, the new cron gets the same share of its runs as the old one did, and replays those. */
static void add_from_cron_between(Adder *adder, const Trigger *trigger, double from, double until)
{
    Scenario *scenario = adder->lister->scenario;
    const Facts *facts = scenario->facts;
    const Trigger *old = trigger_at(adder, from, "schedule");
    VEC(const Arrival *) recorded = {0};
    EACH (arrival, facts->arrivals) {
        if (arrival->workflow_id == scenario->workflow_ids[adder->index] && arrival->first &&
            text_equal(arrival->run->event, "schedule") && arrival->at >= from &&
            arrival->at <= until) {
            PUSH(scenario->arena, recorded, arrival);
        }
    }
    double due = (double)firings(scenario->arena, old, from, until).count;
    Moments moments = firings(scenario->arena, trigger, from, until);
    size_t wanted = moments.count;
    if (due > 0 && recorded.count > 0) {
        /* Whole periods of the old cron, since the span may hold one run more than it has periods.
         */
        double whole = from + (until - from) * fmax((double)recorded.count / due, 1);
        moments = firings(scenario->arena, trigger, from, whole);
        due = (double)firings(scenario->arena, old, from, whole).count;
        wanted = (size_t)round((double)moments.count * fmin((double)recorded.count / due, 1));
    }
    for (size_t i = 0; i < wanted; i++) {
        arena_reset(adder->lister->scratch);
        const Arrival *source =
            recorded.count > 0 ? recorded.items[i * recorded.count / wanted] : NULL;
        RunRecord like = {.event = "schedule", .head_branch = facts->options.default_branch};
        add(adder, &like, moments.items[i * moments.count / wanted], NULL,
            source != NULL && source->kind == ARRIVAL_RECORDED ? source : NULL);
    }
}

static void add_from_cron(Adder *adder, const Trigger *trigger)
{
    const Facts *facts = adder->lister->scenario->facts;
    size_t edits = adder->has_past ? facts->options.versions->on_default.count : 0;
    double from = facts->history->from;
    for (size_t i = 0; i <= edits && from < facts->history->until; i++) {
        double until = i < edits ? fmin(facts->options.versions->on_default.items[i].since,
                                        facts->history->until)
                                 : facts->history->until;
        const Trigger *old = trigger_at(adder, from, "schedule");
        const Trigger *next = trigger_at(adder, until, "schedule");
        bool goes_on = until < facts->history->until &&
                       (next != NULL ? is_same_trigger(old, next) : old == NULL);
        if (until > from && !goes_on) {
            if (!is_same_trigger(old, trigger)) {
                add_from_cron_between(adder, trigger, from, until);
            }
            from = until;
        }
    }
}

static void add_after_workflows(Adder *adder)
{
    const Facts *facts = adder->lister->scenario->facts;
    EACH (arrival, facts->arrivals) {
        const Workflow *old = workflow_at(adder, arrival->at);
        size_t place = adder->lister->places[arrival->workflow_id];
        if (place == 0 || arrival->version == NULL ||
            !workflow_follows(adder->now,
                              adder->lister->scenario->project->workflows.items[place - 1]) ||
            (old != NULL && workflow_follows(old, arrival->version->workflow))) {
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
            add(adder, &like, end, NULL, NULL);
        }
    }
}

static bool was_always_so(const Adder *adder, const Trigger *trigger)
{
    const Versions *versions = adder->lister->scenario->facts->options.versions;
    bool same = is_same_trigger(trigger_at(adder, -INFINITY, trigger->event), trigger);
    for (size_t i = 1; same && adder->has_past && i < versions->on_default.count; i++) {
        same = is_same_trigger(
            trigger_at(adder, versions->on_default.items[i].since, trigger->event), trigger);
    }
    return same;
}

static void add_for_trigger(Adder *adder, const Trigger *trigger)
{
    static const char *const ON_REQUEST[] = {"workflow_call", "workflow_dispatch",
                                             "repository_dispatch"};
    bool nothing_new = was_always_so(adder, trigger);
    for (size_t i = 0; i < COUNT_OF(ON_REQUEST); i++) {
        nothing_new = nothing_new || text_equal(trigger->event, ON_REQUEST[i]);
    }
    if (nothing_new) {
        return;
    }
    if (text_equal(trigger->event, "schedule")) {
        add_from_cron(adder, trigger);
    } else if (text_equal(trigger->event, "workflow_run")) {
        add_after_workflows(adder);
    } else {
        add_from_events(adder, trigger);
    }
}

void traffic_add_new(Lister *lister, size_t workflow)
{
    Scenario *scenario = lister->scenario;
    const Facts *facts = scenario->facts;
    size_t id = (size_t)scenario->workflow_ids[workflow];
    Adder adder = {.lister = lister,
                   .index = workflow,
                   .now = scenario->project->workflows.items[workflow],
                   .recorded = id < facts->workflows.count ? &facts->workflows.items[id] : NULL};
    adder.has_past = has_past(&adder);
    if (facts->made_up && adder.recorded == NULL) {
        double at = 0;
        const RunRecord *run = run_make_up(scenario->arena, facts, adder.now, 0, &at);
        if (run != NULL) {
            add(&adder, run, at, NULL, NULL);
        }
        return;
    }
    bool is_new = false;
    EACH (trigger, adder.now->triggers) {
        is_new |= !was_always_so(&adder, trigger);
    }
    for (int i = 0; is_new && i < (int)facts->arrivals.count; i++) {
        const Arrival *arrival = &facts->arrivals.items[i];
        if (arrival->workflow_id == (int)id) {
            index_put(scenario->arena, &adder.seen, event_key(arrival, arrival->run), 0);
            if (arrival->first && arrival->kind == ARRIVAL_RECORDED) {
                index_put(scenario->arena, &adder.own_by_commit, (uint64_t)arrival->commit, i);
            }
        }
    }
    EACH (trigger, adder.now->triggers) {
        add_for_trigger(&adder, trigger);
    }
}
