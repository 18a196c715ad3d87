/* Turns runs into arrivals, one for each attempt; without history, makes some up. */
#include "ciplan/base/clock.h"
#include "ciplan/explain/explain.h"

#include <ctype.h>
#include <math.h>

/* Runs without dates are set so far apart that they never meet. */
static const double UNDATED_GAP_SECONDS = 40.0 * DAY_SECONDS;

static bool looks_like_a_version(const char *name)
{
    name += *name == 'v';
    size_t digits = 0;
    while (isdigit((unsigned char)name[digits])) {
        digits++;
    }
    return digits > 0 && name[digits] == '.' && isdigit((unsigned char)name[digits + 1]);
}

/* A record does not say whether a push was of a branch or a tag, but the filters often do. */
static bool was_tag(Explainer *explainer, const Workflow *workflow, const RunRecord *run)
{
    if (!text_equal(run->event, "push") || run->head_branch == NULL) {
        return text_equal(run->event, "release") && run->head_branch != NULL;
    }
    bool fires[2];
    for (int as_tag = 0; as_tag < 2; as_tag++) {
        Event event = facts_event(explainer->facts, run, 1, as_tag);
        fires[as_tag] =
            triggers_fire(explainer->scratch, &workflow->triggers, &event).fires != TRUTH_FALSE;
    }
    if (text_equal(run->head_branch, explainer->facts->options.default_branch) ||
        index_get(&explainer->pull_request_heads, hash_text(0, run->head_branch)) != NONE) {
        return false;
    }
    return fires[0] != fires[1] ? fires[1] : looks_like_a_version(run->head_branch);
}

static void add(Explainer *explainer, const RunRecord *run, int workflow_id, int attempt, double at,
                ArrivalKind kind, bool first)
{
    Facts *facts = explainer->facts;
    /* A re-run uses the files of the first attempt. */
    WorkflowVersion *version = first ? version_choose(explainer, workflow_id, run)
                                     : facts->arrivals.items[facts->arrivals.count - 1].version;
    Arrival arrival = {
        .run = run,
        .version = version,
        .at = at,
        .created = at,
        .person_cancels_at = NAN,
        .key = hash_mix(hash_mix(0, (uint64_t)run->id), (uint64_t)attempt),
        .group_stand_in = run_branch_key(run),
        .workflow_id = workflow_id,
        .attempt = attempt,
        .kind = (uint8_t)kind,
        .first = first,
        .cancels = true,
    };
    if (version != NULL) {
        const Workflow *workflow = version->workflow;
        arena_reset(explainer->scratch);
        arrival.is_tag = was_tag(explainer, workflow, run);
        Event event = facts_event(facts, run, attempt, arrival.is_tag);
        arrival.planned = planner_get(&facts->planner, explainer->scratch, workflow, &event, NULL);
    }
    facts->workflows.items[workflow_id].arrival_count++;
    PUSH(facts->arena, facts->arrivals, arrival);
}

static ArrivalKind kind_without_jobs(const RunRecord *run)
{
    bool never_began = run->conclusion == CONCLUSION_SKIPPED ||
                       (run->has_jobs && run->conclusion == CONCLUSION_FAILURE);
    return never_began ? ARRIVAL_VOID : ARRIVAL_UNRECORDED;
}

static void add_attempts(Explainer *explainer, const RunRecord *run, int workflow_id,
                         double created)
{
    if (run->job_count == 0) {
        add(explainer, run, workflow_id, 1, created, kind_without_jobs(run), true);
        if (run->attempts > 1 && run->last_attempt_at > created) {
            add(explainer, run, workflow_id, run->attempts, run->last_attempt_at,
                kind_without_jobs(run), false);
        }
    }
    for (size_t first = 0, end = 0; first < run->job_count; first = end) {
        int attempt = run->jobs[first].attempt;
        double at = attempt == 1 ? created : INFINITY;
        if (attempt > 1 && attempt == run->attempts && run->last_attempt_at > created) {
            at = run->last_attempt_at;
        }
        for (; end < run->job_count && run->jobs[end].attempt == attempt; end++) {
            const JobRecord *job = &run->jobs[end];
            if (attempt > 1 && job->conclusion != CONCLUSION_SKIPPED) {
                at = fmin(at, fmin(job->created_at, job->started_at));
            }
        }
        at = isinf(at) ? created + (double)attempt * DAY_SECONDS : at;
        add(explainer, run, workflow_id, attempt, at, ARRIVAL_RECORDED, first == 0);
    }
}

static const char *event_to_make_up(const Workflow *workflow, const char *wanted)
{
    const char *usual[] = {wanted != NULL ? wanted : "pull_request", "push"};
    for (size_t i = 0; i < (wanted != NULL ? 1 : COUNT_OF(usual)); i++) {
        if (triggers_find(&workflow->triggers, usual[i]) != NULL) {
            return usual[i];
        }
    }
    EACH (trigger, workflow->triggers) {
        if (wanted == NULL && !text_equal(trigger->event, "workflow_call")) {
            return trigger->event;
        }
    }
    return NULL;
}

const RunRecord *run_make_up(Arena *arena, const Facts *facts, const Workflow *workflow, int64_t id,
                             double *at)
{
    const char *name = workflow->broken ? NULL : event_to_make_up(workflow, facts->options.event);
    if (name == NULL) {
        return NULL;
    }
    bool is_pull_request = event_is_pull_request(name);
    RunRecord *run = NEW(arena, RunRecord);
    *run = (RunRecord){.id = id,
                       .path = workflow->path,
                       .event = name,
                       .head_branch = is_pull_request ? "topic" : facts->options.default_branch,
                       .head_sha = name,
                       .base_branch = is_pull_request ? facts->options.default_branch : NULL,
                       .pull_request = is_pull_request,
                       .created_at = NAN,
                       .updated_at = NAN,
                       .last_attempt_at = NAN,
                       .attempts = 1};
    Event event = facts_event(facts, run, 1, false);
    if (triggers_fire(arena, &workflow->triggers, &event).fires == TRUTH_FALSE) {
        run->base_branch = NULL;
        run->head_branch = is_pull_request ? run->head_branch : NULL;
    }
    /* The runs of one event start together, as they would for one commit. */
    *at = (double)(hash_text(0, name) % 1000) * UNDATED_GAP_SECONDS;
    return run;
}

static int by_time(const void *a, const void *b)
{
    const Arrival *x = a;
    const Arrival *y = b;
    if (x->at != y->at) {
        return ORDER(x->at, y->at);
    }
    return x->run->id != y->run->id ? ORDER(x->run->id, y->run->id) : ORDER(x->attempt, y->attempt);
}

void arrivals_list(Explainer *explainer, const int *workflow_of_run)
{
    Facts *facts = explainer->facts;
    EACH (run, facts->history->runs) {
        if (run->event != NULL && event_is_pull_request(run->event)) {
            index_number(explainer->arena, &explainer->pull_request_heads,
                         hash_text(0, run->head_branch));
        }
    }
    double undated_at = 0;
    for (size_t i = 0; i < facts->history->runs.count; i++) {
        const RunRecord *run = &facts->history->runs.items[i];
        undated_at -= isnan(run->created_at) ? UNDATED_GAP_SECONDS : 0;
        add_attempts(explainer, run, workflow_of_run[i],
                     isnan(run->created_at) ? undated_at : run->created_at);
    }
    facts->made_up = facts->history->runs.count == 0;
    for (size_t i = 0; facts->made_up && i < facts->workflows.count; i++) {
        double at = 0;
        const RunRecord *run = run_make_up(facts->arena, facts, facts->workflows.items[i].workflow,
                                           (int64_t)i + 1, &at);
        if (run != NULL) {
            add(explainer, run, (int)i, 1, at, ARRIVAL_UNRECORDED, true);
        }
    }
    SORT(facts->arrivals, by_time);
    Commits commits = {.arena = explainer->arena};
    for (size_t i = 0; i < facts->arrivals.count; i++) {
        Arrival *arrival = &facts->arrivals.items[i];
        arrival->commit = commit_number(&commits, arrival->run, arrival->created);
        index_put(facts->arena, &facts->arrivals_by_run,
                  hash_mix((uintptr_t)arrival->run, (uint64_t)arrival->attempt), (int)i);
    }
}
