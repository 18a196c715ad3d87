/* Decides an edit's standing. No lever can vouch for itself: it can only add doubts. */
#include "ciplan/optimize/proof.h"

#include "ciplan/base/file.h"
#include "ciplan/review/compare.h"
#include "ciplan/workflow/reach.h"
#include "ciplan/workflow/words.h"

#include <string.h>

/* An edit with any other finding is not offered. */
static const char LOSSES[] = "step-lost leg-lost platform-lost required-check-skipped";
static const char DOUBTS[] =
    "checks-removed job-not-gated failure-merges step-changed roll-up-unproven "
    "coverage-unproven required-check-unsure shard-total-unknown";
/* Another app may report it, or a workflow that the edit does not reach. */
static const char NOT_OF_THE_EDIT[] = "required-check-missing";

static void settle(Proof *proof)
{
    proof->standing = proof->losses.count > 0   ? STANDING_REDUCED
                      : proof->doubts.count > 0 ? STANDING_UNPROVEN
                                                : STANDING_PROVEN;
}

Proof proof_of_coverage(const Survey *survey, const Project *before, const Project *after)
{
    Arena *arena = survey->arena;
    Arena *scratch = arena_create();
    /* An edit of a called file reaches the checks of callers that were not named, too. */
    ReplayOptions options = *survey->request->options;
    options.workflows = (Strings){0};
    Comparison comparison = {.before = before,
                             .saved = before,
                             .after = after,
                             .history = survey->request->history,
                             .options = &options};
    const Review *review = review_files(scratch, &comparison, survey->default_branch);
    Proof proof = {0};
    EACH (finding, review->findings) {
        const char *text = arena_strdup(arena, finding->text);
        bool is_risk = finding->level == FINDING_RISK;
        if (is_risk && words_contain(LOSSES, finding->code)) {
            PUSH(arena, proof.losses, text);
        } else if (is_risk && words_contain(DOUBTS, finding->code)) {
            PUSH(arena, proof.doubts, text);
        } else if (proof.fault == NULL && !text_equal(finding->code, NOT_OF_THE_EDIT)) {
            proof.fault = text;
        }
    }
    arena_destroy(scratch);
    settle(&proof);
    return proof;
}

static const char *treats_apart(CoveredJob *job)
{
    const Aftermath *failed = job_aftermath(job, RESULT_FAILURE);
    const Aftermath *cancelled = job_aftermath(job, RESULT_CANCELLED);
    EACH (each, job->run->jobs) {
        CoveredJob *later = *each;
        size_t i = later->index;
        if (later != job && !job_is_call(later) && job_waits_for(later, job) &&
            (failed->runs[i] != cancelled->runs[i] || failed->fails[i] != cancelled->fails[i] ||
             (later->is_unproven && cancelled->runs[i] != WHEN_NEVER))) {
            return later->expanded->path;
        }
    }
    return NULL;
}

const char *job_misled_by_timeout(const Survey *survey, const JobUse *use)
{
    const ReplayOptions *options = survey->request->options;
    const Project *project = survey->request->project;
    CoverageQuery query = {survey->default_branch, options->repository, options->supplied,
                           options->required_checks, options->settings};
    Arena *scratch = arena_create();
    Workflows holders = {0};
    EACH (workflow, project->workflows) {
        if (!(*workflow)->broken && workflow_reaches(*workflow, use->file->path)) {
            PUSH(scratch, holders, *workflow);
        }
    }
    CoverageFrame *frame = coverage_frame(scratch, &holders, project, &query);
    const Coverage *coverages = coverage_of(frame, project, &holders);
    const char *misled = NULL;
    for (size_t i = 0; i < frame->occasions.list.count; i++) {
        EACH (run, coverages[i].runs) {
            EACH (job, (*run)->jobs) {
                if (misled == NULL && (*job)->expanded->job == use->job &&
                    (*job)->runs != WHEN_NEVER) {
                    misled = treats_apart(*job);
                }
            }
        }
    }
    misled = misled != NULL ? arena_strdup(survey->arena, misled) : NULL;
    arena_destroy(scratch);
    return misled;
}

/* One workflow that an edit changes, on one event. */
typedef struct {
    Arena *scratch;
    const Survey *survey;
    const Workflow *before, *after;
    const Event *event;
    Strings *doubts;
    Strings *actors; /* the ids of the jobs that it affects and that may act outside */
} Inquiry;

static bool key_differs(const Node *before, const Node *after, const char *key)
{
    return !node_equal(node_get(before, key), node_get(after, key));
}

static bool runs_differ(const Inquiry *inquiry)
{
    return key_differs(inquiry->before->root, inquiry->after->root, "on") ||
           key_differs(inquiry->before->root, inquiry->after->root, "concurrency");
}

static bool starts_otherwise(const Inquiry *inquiry, const Job *old)
{
    const Job *now = job_find(inquiry->after, old->id);
    return now == NULL || key_differs(old->node, now->node, "needs") ||
           key_differs(old->node, now->node, "if");
}

static bool is_affected(const Inquiry *inquiry, const Job *old)
{
    const Job *now = job_find(inquiry->after, old->id);
    if (runs_differ(inquiry) || now == NULL || !node_equal(old->node, now->node) ||
        (old->callee != NULL && !workflows_same(old->callee, now->callee))) {
        return true;
    }
    EACH (earlier, inquiry->before->jobs) {
        if (starts_otherwise(inquiry, earlier) &&
            job_descends_from(inquiry->scratch, inquiry->before, old, earlier->id)) {
            return true;
        }
    }
    return false;
}

/* A fate is for a run in which all goes well, and some jobs wait for one in which it does not. */
static bool may_run(Arena *scratch, const ExpandedJob *job, Fate fate)
{
    static const Result RESULTS[] = {RESULT_FAILURE, RESULT_CANCELLED};
    bool may = fate.runs != TRUTH_FALSE;
    uint8_t *results = NEW_ARRAY(scratch, uint8_t, job->needs.count + 1);
    for (size_t i = 0; i < COUNT_OF(RESULTS); i++) {
        memset(results, (int)RESULTS[i], job->needs.count);
        JobStatus status = {.failure = RESULTS[i] == RESULT_FAILURE,
                            .cancelled = RESULTS[i] == RESULT_CANCELLED,
                            .need_results = results};
        may |= condition_holds(&job->condition, &status) != TRUTH_FALSE;
    }
    return may;
}

static void doubt_jobs(const Inquiry *inquiry)
{
    Arena *scratch = inquiry->scratch;
    const Workflow *workflow = inquiry->before;
    const Value *contexts = event_contexts(scratch, inquiry->event, workflow->name, workflow->path,
                                           inquiry->survey->scope.supplied);
    Expansion expansion;
    bool is_expanded = workflow_expand(scratch, workflow, contexts, &expansion, NULL);
    const Fate *fates = is_expanded ? fates_of(scratch, &expansion.jobs) : NULL;
    for (size_t i = 0; i < workflow->jobs.count; i++) {
        const Job *job = &workflow->jobs.items[i];
        const char *reach = job_reach(scratch, workflow, job);
        /* A group of its own that does not cancel is there to let it finish. */
        const Node *group = node_get(job->node, "concurrency");
        const Node *cancels = node_get(group, "cancel-in-progress");
        if (reach == NULL && group != NULL && (cancels == NULL || !cancels->boolean) &&
            key_differs(workflow->root, inquiry->after->root, "concurrency")) {
            reach = "a concurrency group that waits";
        }
        if (reach == NULL || !is_affected(inquiry, job) ||
            (is_expanded && !may_run(scratch, &expansion.jobs.items[i], fates[i]))) {
            continue;
        }
        if (inquiry->actors->count == 0) {
            add_note(inquiry->survey->arena, inquiry->doubts,
                     "\"%s\" has %s, so it may act outside its run: see that this edit suits it.",
                     job->id, reach);
        }
        strings_add_once(scratch, inquiry->actors, job->id);
    }
}

/* They start once for each run, also for one that is cancelled. */
static void doubt_followers(const Inquiry *inquiry, const Project *project)
{
    const char *branch = inquiry->event->branch;
    EACH (follower, project->workflows) {
        if (!workflow_follows(*follower, inquiry->before)) {
            continue;
        }
        const Filter *filter = &triggers_find(&(*follower)->triggers, "workflow_run")->branches;
        const char *reach = workflow_reach(inquiry->scratch, *follower);
        if (reach != NULL &&
            (branch == NULL || filter->patterns.count == 0 || filter_passes(filter, branch))) {
            add_note(inquiry->survey->arena, inquiry->doubts,
                     "%s follows these runs and has %s: see that it can do without some of them.",
                     path_basename((*follower)->path), reach);
        }
    }
}

static void inquire(Inquiry inquiry, const Proposal *proposal, const Project *before)
{
    const Event any = {0};
    for (size_t i = 0; i == 0 || i < proposal->events.count; i++) {
        inquiry.event = proposal->events.count > 0 ? &proposal->events.items[i] : &any;
        doubt_jobs(&inquiry);
        if (runs_differ(&inquiry)) {
            doubt_followers(&inquiry, before);
        }
    }
}

Proof proof_of_variant(const Survey *survey, const Proposal *proposal, const Variant *variant,
                       const Project *before, const Project *after)
{
    Arena *arena = survey->arena;
    Proof proof = proof_of_coverage(survey, before, after);
    Strings doubts = {0};
    EACH (doubt, variant->doubts) {
        PUSH(arena, doubts, *doubt);
    }
    Arena *scratch = arena_create();
    Strings actors = {0};
    const char *path = proposal->file->path;
    Inquiry inquiry = {
        scratch,           survey,           project_find(before, path), project_find(after, path),
        .doubts = &doubts, .actors = &actors};
    inquire(inquiry, proposal, before);
    /* Callers give the permissions, but are only news where the file itself shows nothing. */
    EACH (workflow, before->workflows) {
        inquiry.before = *workflow;
        inquiry.after = project_find(after, (*workflow)->path);
        if (actors.count == 0 && !(*workflow)->broken &&
            !workflows_same(inquiry.before, inquiry.after)) {
            inquire(inquiry, proposal, before);
        }
    }
    if (actors.count > 1) {
        add_note(arena, &doubts, "%s may act outside too.",
                 quote_names(arena, &(Strings){actors.items + 1, actors.count - 1, 0}));
    }
    arena_destroy(scratch);
    EACH (doubt, proof.doubts) {
        PUSH(arena, doubts, *doubt);
    }
    proof.doubts = doubts;
    settle(&proof);
    proof.standing = proposal->lever->reduces_checks ? STANDING_REDUCED : proof.standing;
    return proof;
}
