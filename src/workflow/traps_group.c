/* Tries the concurrency groups on sample events. A group that rests on something unknown, such as a
 * variable, gets the benefit of the doubt. */
#include "ciplan/workflow/compiled.h"
#include "ciplan/workflow/fates.h"
#include "ciplan/workflow/samples.h"
#include "ciplan/workflow/traps.h"

#include <string.h>

static const char TOO_WIDE[] = "group-too-wide";

/* A run's, a job's or a called workflow's hold on a group. */
typedef struct Claim {
    Concurrency rule;
    const char *key;           /* the group and the place that asks for it */
    const struct Claim *outer; /* what the run already holds by then */
} Claim;

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    VEC(const Claim *) claims; /* of one run */
    const Claim *own;          /* the workflow's, or NULL */
} Survey;

/* Gives what is held from here on. */
static const Claim *claim(Survey *survey, Concurrency rule, const Claim *held)
{
    if (rule.group == NULL || strchr(rule.group, UNKNOWN_PART) != NULL ||
        !traps_may_go_on(survey->arena, survey->diags)) {
        return held;
    }
    for (const Claim *outer = held; outer != NULL; outer = outer->outer) {
        if (text_equal_nocase(outer->rule.group, rule.group)) {
            diag_warn(survey->diags, rule.place, "group-deadlock",
                      "the run already holds this concurrency group (%s:%d), so GitHub sees a "
                      "deadlock and fails it%s",
                      outer->rule.place.file, outer->rule.place.line,
                      text_equal(outer->rule.place.file, rule.place.file)
                          ? ""
                          : "; in a called workflow, github.workflow is the caller's name");
            return held;
        }
    }
    Claim *added = NEW(survey->arena, Claim);
    *added = (Claim){rule,
                     arena_printf(survey->arena, "%s:%d:%s", rule.place.file, rule.place.line,
                                  text_lower(survey->arena, rule.group)),
                     held};
    PUSH(survey->arena, survey->claims, added);
    return added;
}

static const char *harm_of(const Claim *claim)
{
    return claim->rule.cancel_in_progress == TRUTH_TRUE
               ? "each cancels the one before it"
               : "they run one at a time, and each cancels the one that is waiting";
}

/* Without cancel-in-progress, one holds the group and one waits: only a third does harm. */
static size_t harmless_sharers(const Claim *claim)
{
    return claim->rule.queue_max ? SIZE_MAX : claim->rule.cancel_in_progress == TRUTH_TRUE ? 1 : 2;
}

typedef struct {
    const Leg *last;
    size_t count;
} Sharers;

/* The claims from `first` on are this leg's. */
static void count_sharers(Survey *survey, const ExpandedJob *job, const Leg *leg, size_t first,
                          Map *by_key)
{
    size_t at_once = job->max_parallel > 0 ? (size_t)job->max_parallel : job->legs.count;
    for (size_t i = first; i < survey->claims.count && at_once > 1; i++) {
        const Claim *claim = survey->claims.items[i];
        Sharers *sharers = map_get(by_key, claim->key);
        if (sharers == NULL) {
            sharers = NEW(survey->arena, Sharers);
            map_put(survey->arena, by_key, claim->key, sharers);
        }
        sharers->count += sharers->last != leg;
        sharers->last = leg;
        if (sharers->count > harmless_sharers(claim) && sharers->count <= at_once) {
            diag_warn(survey->diags, claim->rule.place, TOO_WIDE,
                      "legs of \"%s\" share this concurrency group, so %s; put their matrix values "
                      "in its name",
                      job->job->id, harm_of(claim));
        }
    }
}

static void survey_jobs(Survey *survey, const ExpandedJobs *jobs, const Claim *held)
{
    const Fate *fates = fates_of(survey->arena, jobs);
    for (size_t i = 0; i < jobs->count; i++) {
        const ExpandedJob *job = &jobs->items[i];
        size_t before = survey->claims.count;
        Map sharers = {0};
        for (size_t at = 0; at < job->legs.count && fates[i].runs != TRUTH_FALSE; at++) {
            const Leg *leg = &job->legs.items[at];
            size_t first = survey->claims.count;
            const Claim *inner = claim(survey, leg->concurrency, held);
            survey_jobs(survey, &leg->callee_jobs, claim(survey, leg->callee_concurrency, inner));
            count_sharers(survey, job, leg, first, &sharers);
        }
        /* An `if` that cannot be judged may be just what keeps other branches out. */
        survey->claims.count = fates[i].runs == TRUTH_TRUE ? survey->claims.count : before;
    }
}

static Survey survey_run(Arena *arena, const Workflow *workflow, const Event *event, bool with_jobs,
                         Diagnostics *diags)
{
    Survey survey = {.arena = arena, .diags = diags};
    const Value *contexts = event_contexts(arena, event, workflow->name, workflow->path, NULL);
    survey.own = claim(&survey, workflow_concurrency(arena, workflow, contexts), NULL);
    Expansion expansion;
    if (with_jobs && workflow_expand(arena, workflow, contexts, &expansion, NULL)) {
        survey_jobs(&survey, &expansion.jobs, survey.own);
    }
    return survey;
}

static void warn_of_rivals(const Claim *claim, const Event *event, Diagnostics *diags)
{
    bool is_push = text_equal(event->name, "push");
    /* One queue for the deployments of several branches is usually meant. */
    if (claim->rule.queue_max || (is_push && claim->rule.cancel_in_progress != TRUTH_TRUE)) {
        return;
    }
    diag_warn(diags, claim->rule.place, TOO_WIDE,
              "%s share this concurrency group, so %s; put ${{ %s }} in its name",
              is_push                              ? "pushes to different branches"
              : event_is_pull_request(event->name) ? "different pull requests"
                                                   : "the entries of the merge queue",
              harm_of(claim),
              text_equal(event->name, "pull_request_target") ? "github.event.number"
                                                             : "github.ref");
}

static void warn_of_branches(const Survey *one, const Survey *other, const Event *event)
{
    Map keys = {0};
    EACH (claim, one->claims) {
        map_put(one->arena, &keys, (*claim)->key, *claim);
    }
    EACH (claim, other->claims) {
        if (map_get(&keys, (*claim)->key) != NULL) {
            warn_of_rivals(*claim, event, one->diags);
        }
    }
}

static const char *written_group(const Workflow *workflow)
{
    const Node *node = node_of_member(node_get(workflow->root, "concurrency"), "group");
    return node != NULL && node_is_scalar(node) ? node->text : NULL;
}

/* Of two workflows that one event starts, one is cancelled. Only groups that are written alike are
 * tried, as when one file began as a copy of another. */
static void warn_of_neighbours(Arena *arena, const Project *project, const Workflow *workflow,
                               const Event *event, const Claim *own, Diagnostics *diags)
{
    const char *group = written_group(workflow);
    bool has_name = group != NULL && strstr(group, "github.workflow") != NULL;
    if (group == NULL || strstr(group, "github.run_") != NULL) {
        return;
    }
    EACH (entry, project->workflows) {
        const Workflow *other = *entry;
        if (other == workflow || other->broken ||
            (has_name && !text_equal_nocase(workflow->name, other->name)) ||
            !text_equal_nocase(group, written_group(other)) ||
            triggers_fire(arena, &other->triggers, event).fires == TRUTH_FALSE) {
            continue;
        }
        const Value *contexts = event_contexts(arena, event, other->name, other->path, NULL);
        if (text_equal_nocase(workflow_concurrency(arena, other, contexts).group,
                              own->rule.group)) {
            diag_warn(diags, own->rule.place, TOO_WIDE,
                      "%s has the same concurrency group and starts on the same event, so one "
                      "cancels the other; put the workflow's own name in the group",
                      other->path);
            return;
        }
    }
}

static bool comes_with_a_commit(const char *event)
{
    return text_equal(event, "push") || text_equal(event, "merge_group") ||
           event_is_pull_request(event);
}

/* False if no everyday event passes the trigger. */
static bool try_trigger(Arena *arena, const Project *project, const Workflow *workflow,
                        const Trigger *trigger, Diagnostics *diags)
{
    Samples samples = samples_of(arena, &workflow->triggers, trigger);
    if (samples.count == 0) {
        return false;
    }
    Survey first =
        survey_run(arena, workflow, &samples.events[0], workflow->has_inner_groups, diags);
    if (comes_with_a_commit(trigger->event) && first.own != NULL &&
        first.own->rule.cancel_in_progress == TRUTH_TRUE) {
        warn_of_neighbours(arena, project, workflow, &samples.events[0], first.own, diags);
    }
    if (samples.count == 2 && first.claims.count > 0) {
        bool with_jobs = first.claims.count > (first.own != NULL);
        Survey second = survey_run(arena, workflow, &samples.events[1], with_jobs, diags);
        warn_of_branches(&first, &second, &samples.events[1]);
    }
    return true;
}

void traps_of_groups(Arena *arena, const Project *project, const Workflow *workflow,
                     Diagnostics *diags)
{
    if (written_group(workflow) == NULL && !workflow->has_inner_groups) {
        return;
    }
    /* The other events matter only to jobs' groups, and are much alike: one of them will do. */
    bool wants_other = workflow->has_inner_groups;
    EACH (trigger, workflow->triggers) {
        /* An event may be listed twice. */
        if (trigger != triggers_find(&workflow->triggers, trigger->event)) {
            continue;
        }
        arena_reset(arena);
        if (comes_with_a_commit(trigger->event)) {
            try_trigger(arena, project, workflow, trigger, diags);
        } else if (wants_other) {
            wants_other = !try_trigger(arena, project, workflow, trigger, diags);
        }
    }
}
