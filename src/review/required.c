/* Required checks that a pull request or the merge queue would wait for in vain. */
#include "ciplan/review/findings.h"

#include <string.h>

typedef struct {
    Reviewer *reviewer;
    bool had_queue;
    bool has_queue; /* or the edit prepares for one */
    Checks queue_before, queue_after;
} Requirements;

static bool serves_merge_queue(const Project *project)
{
    EACH (workflow, project->workflows) {
        if (triggers_find(&(*workflow)->triggers, "merge_group") != NULL) {
            return true;
        }
    }
    return false;
}

static bool uses_merge_queue(const Comparison *sides)
{
    EACH (run, sides->history->runs) {
        if (text_equal(run->event, "merge_group")) {
            return true;
        }
    }
    return serves_merge_queue(sides->before);
}

static bool is_sure(const Check *check, const char *name)
{
    return check != NULL && text_equal(check->pattern, name);
}

/* The edit of the check's own job, of its outermost caller, of the workflow or of any job. */
static Place blame(const Reviewer *reviewer, const Check *check)
{
    const char *keys = "if matrix name uses needs";
    const char *slash = strrchr(check->job, '/');
    const char *outermost = arena_strndup(reviewer->arena, check->job, strcspn(check->job, "/"));
    Place places[] = {
        reviewer_blame(reviewer, check->place.file, slash != NULL ? slash + 1 : check->job, keys),
        reviewer_blame(reviewer, check->workflow, outermost, keys),
        reviewer_blame(reviewer, check->workflow, NULL, "on"), reviewer->review->first_edit};
    size_t i = 0;
    while (i + 1 < COUNT_OF(places) && places[i].file == NULL) {
        i++;
    }
    return places[i];
}

static Place blame_trigger(const Reviewer *reviewer, const Check *check)
{
    Place place = reviewer_blame(reviewer, check->workflow, NULL, "on");
    return place.file != NULL ? place : blame(reviewer, check);
}

static bool is_job_of(const Check *check, JobId id)
{
    return text_equal(check->workflow, id.workflow) && text_equal(check->job, id.path);
}

static JobId successor_of(const Reviewer *reviewer, const Check *old)
{
    return lineage_job_after(reviewer->lineage, (JobId){old->workflow, old->job});
}

/* A second sentence that says what became of a check, or "". */
static const char *say_fate(const Reviewer *reviewer, const Check *old)
{
    Arena *arena = reviewer->arena;
    Strings new_names = {0};
    Strings own_names = {0};
    bool workflow_runs = false;
    JobId id = successor_of(reviewer, old);
    id = id.path != NULL ? id : (JobId){old->workflow, ""};
    EACH (check, reviewer->checks_after) {
        if (!text_equal(check->workflow, id.workflow) ||
            (check_is_from_push(check) && !check_is_from_push(old))) {
            continue;
        }
        workflow_runs = true;
        bool is_caller = text_starts_with(id.path, arena_printf(arena, "%s/", check->job));
        if (check->skipped && (is_caller || is_job_of(check, id))) {
            return arena_printf(arena, " Its job is skipped, and then reports only as \"%s\".",
                                check->name);
        }
        if (strings_contain(&reviewer->review->checks_added, check->name)) {
            strings_add_once(arena, is_job_of(check, id) ? &own_names : &new_names, check->name);
        }
    }
    if (!workflow_runs) {
        return project_find(reviewer->sides.after, id.workflow) != NULL
                   ? " Its workflow no longer runs on pull requests."
                   : " Its workflow is gone.";
    }
    new_names = own_names.count > 0 ? own_names : new_names;
    const char *nearest = new_names.count == 1
                              ? new_names.items[0]
                              : text_nearest(old->name, new_names.items, new_names.count);
    return nearest != NULL
               ? arena_printf(arena, " If \"%s\" replaces it, change the branch rule too.", nearest)
               : "";
}

static bool report_never_seen(Reviewer *reviewer, const char *name)
{
    Strings names = {0};
    EACH (check, reviewer->checks_after) {
        PUSH(reviewer->arena, names, check->name);
    }
    const char *nearest = text_nearest(name, names.items, names.count);
    /* A pull request's page shows "CI / test (pull_request)". */
    EACH (check, reviewer->checks_after) {
        const char *shown =
            arena_printf(reviewer->arena, "%s / %s",
                         project_find(reviewer->sides.after, check->workflow)->name, check->name);
        if (text_equal(name, shown) ||
            text_equal(name, arena_printf(reviewer->arena, "%s (%s)", shown, check->event))) {
            nearest = check->name;
        }
    }
    reviewer_find(
        reviewer, FINDING_BLOCKS, "required-check-missing", NOWHERE,
        "Required check \"%s\" is reported by no workflow, before or after this edit.%s", name,
        nearest != NULL ? arena_printf(reviewer->arena, " Did you mean \"%s\"?", nearest) : "");
    return false;
}

/* Several workflows may share the reporting, as with opposite path filters. */
static Checks checks_like(Arena *arena, const Checks *checks, const Check *like)
{
    Checks found = {0};
    EACH (check, *checks) {
        if (like != NULL && text_equal(check->name, like->name) &&
            check_is_from_push(check) == check_is_from_push(like)) {
            PUSH(arena, found, *check);
        }
    }
    return found;
}

static bool judge_filter(Reviewer *reviewer, const char *name, const Check *old, const Check *now)
{
    if (now->filtered_by == NULL) {
        return true;
    }
    Arena *arena = reviewer->arena;
    Checks before = checks_like(arena, &reviewer->checks_before, old);
    Checks after = checks_like(arena, &reviewer->checks_after, now);
    if (!checks_lose_changes(arena, &before, &after)) {
        return true;
    }
    reviewer_find(
        reviewer, FINDING_BLOCKS, "required-check-filtered", blame_trigger(reviewer, now),
        "Required check \"%s\" is not reported %s, which then wait for it for ever.", name,
        takes_every_commit(now->filtered_by) ? "on pull requests that the path filter keeps out"
                                             : "on commits that the trigger's `types` keep out");
    return false;
}

static bool judge_condition(Reviewer *reviewer, const char *name, const Check *old,
                            const Check *now)
{
    if (now->hangs_on == NULL || (old != NULL && old->hangs_on != NULL)) {
        return true;
    }
    /* A job's output is there to differ from run to run; a variable may never do so. */
    bool will_vary = text_starts_with(now->hangs_on, "needs.");
    reviewer_find(reviewer, will_vary ? FINDING_BLOCKS : FINDING_RISK, "required-check-conditional",
                  blame(reviewer, now),
                  "Required check \"%s\" is not reported when %s has its job skipped: a skipped "
                  "matrix or call reports under another name.",
                  name, now->hangs_on);
    return !will_vary;
}

/* A roll-up with `if: failure()` is skipped just when it ought to pass. */
static bool runs_only_to_fail(Arena *arena, const Check *check)
{
    const ExpandedJob *job = check->outermost;
    uint8_t *results = NEW_ARRAY(arena, uint8_t, job->needs.count + 1);
    memset(results, RESULT_FAILURE, job->needs.count);
    JobStatus status = {.failure = true, .need_results = results};
    return text_equal(job->path, check->job) && job->needs.count > 0 &&
           condition_holds(&job->condition, &status) == TRUTH_TRUE;
}

static void note_risks(Reviewer *reviewer, const char *name, const Check *old, const Check *now)
{
    if (is_sure(old, name) && !is_sure(now, name)) {
        reviewer_find(reviewer, FINDING_RISK, "required-check-unsure", blame(reviewer, old),
                      "Only a run can tell whether required check \"%s\" is still reported.", name);
    } else if (old != NULL && !old->skipped && now->skipped &&
               !runs_only_to_fail(reviewer->arena, now)) {
        reviewer_find(reviewer, FINDING_RISK, "required-check-skipped", blame(reviewer, now),
                      "Required check \"%s\" is now skipped on pull requests, which GitHub counts "
                      "as passing.",
                      name);
    }
}

static bool judge_queue(const Requirements *all, const char *name, const Check *old,
                        const Check *now)
{
    bool was_queued = checks_find(&all->queue_before, name) != NULL;
    if (!all->has_queue || checks_find(&all->queue_after, name) != NULL ||
        (all->had_queue && old != NULL && !was_queued)) {
        return true;
    }
    const Workflow *workflow = project_find(all->reviewer->sides.after, now->workflow);
    bool has_trigger = triggers_find(&workflow->triggers, "merge_group") != NULL;
    reviewer_find(all->reviewer, all->had_queue ? FINDING_BLOCKS : FINDING_RISK,
                  "required-check-not-in-queue",
                  (has_trigger ? blame : blame_trigger)(all->reviewer, now),
                  "Required check \"%s\" is not reported in the merge queue%s.", name,
                  has_trigger ? "" : ": its workflow has no `merge_group` trigger");
    return !all->had_queue;
}

/* The check of this name. One whose name only a run can tell does not stand in for a known one
 * unless it is that one's own job, or new. */
static const Check *find_successor(const Reviewer *reviewer, const char *name, const Check *old)
{
    const Check *now = checks_find(&reviewer->checks_after, name);
    bool is_stranger = now != NULL && is_sure(old, name) && !is_sure(now, name) &&
                       !is_job_of(now, successor_of(reviewer, old)) &&
                       !strings_contain(&reviewer->review->checks_added, now->name);
    return is_stranger ? NULL : now;
}

/* False if merges would be blocked. */
static bool judge(const Requirements *all, const char *name, const Check *old)
{
    Reviewer *reviewer = all->reviewer;
    const Check *now = find_successor(reviewer, name, old);
    if (now == NULL && old == NULL) {
        return report_never_seen(reviewer, name);
    }
    if (now == NULL) {
        reviewer_find(reviewer, FINDING_BLOCKS, "required-check-lost", blame(reviewer, old),
                      "Required check \"%s\" is no longer reported.%s", name,
                      say_fate(reviewer, old));
        return false;
    }
    if (old != NULL && !check_is_from_push(old) && check_is_from_push(now)) {
        reviewer_find(reviewer, FINDING_BLOCKS, "required-check-not-on-forks", blame(reviewer, old),
                      "Required check \"%s\" is now reported only by a push, which a pull request "
                      "from a fork does not have.%s",
                      name, say_fate(reviewer, old));
        return false;
    }
    note_risks(reviewer, name, old, now);
    return judge_filter(reviewer, name, old, now) && judge_condition(reviewer, name, old, now) &&
           judge_queue(all, name, old, now);
}

static bool has_broken_workflow(const Project *project)
{
    EACH (workflow, project->workflows) {
        if ((*workflow)->broken) {
            return true;
        }
    }
    return false;
}

static size_t count_checks(const Checks *checks, JobId id)
{
    size_t count = 0;
    EACH (check, *checks) {
        count += is_job_of(check, id) && !check_is_from_push(check) && !check->skipped;
    }
    return count;
}

/* A check that only has a new name gives up nothing, and is listed with the others that are
 * removed. */
static Strings checks_gone(const Reviewer *reviewer)
{
    Strings gone = {0};
    EACH (name, reviewer->review->checks_removed) {
        const Check *old = checks_find(&reviewer->checks_before, *name);
        JobId id = successor_of(reviewer, old);
        if (id.path == NULL ||
            count_checks(&reviewer->checks_after, id) <
                count_checks(&reviewer->checks_before, (JobId){old->workflow, old->job})) {
            PUSH(reviewer->arena, gone, *name);
        }
    }
    return gone;
}

static void note_unknown_rules(Reviewer *reviewer)
{
    const Strings gone = checks_gone(reviewer);
    const Strings *removed = &gone;
    if (removed->count > 0) {
        reviewer_find(
            reviewer, FINDING_RISK, "checks-removed",
            blame(reviewer, checks_find(&reviewer->checks_before, removed->items[0])),
            "If a branch rule requires %s, merges will be blocked. --require says which "
            "checks are required.",
            removed->count == 1
                ? quote_names(reviewer->arena, removed)
                : arena_printf(reviewer->arena, "one of the %zu removed checks", removed->count));
    }
}

void find_lost_checks(Reviewer *reviewer)
{
    Arena *arena = reviewer->arena;
    const Comparison *sides = &reviewer->sides;
    if (sides->options->required_checks.count == 0) {
        note_unknown_rules(reviewer);
        return;
    }
    Requirements all = {reviewer, .had_queue = uses_merge_queue(sides)};
    all.has_queue = all.had_queue || serves_merge_queue(sides->after);
    if (all.has_queue) {
        CheckQuery query = reviewer->query;
        query.event = "merge_group";
        all.queue_before = checks_list(arena, sides->before, &query);
        all.queue_after = checks_list(arena, sides->after, &query);
    }
    EACH (name, sides->options->required_checks) {
        const Check *old = checks_find(&reviewer->checks_before, *name);
        const Check *known = old != NULL ? old : checks_find(&reviewer->checks_after, *name);
        /* A branch rule may also name the checks of other services. */
        bool is_ours = known != NULL ? reviewer_reports_on(reviewer, known->workflow)
                                     : strings_contain(&sides->asked_checks, *name) &&
                                           !has_broken_workflow(sides->after);
        if (is_ours) {
            /* A loss that is accepted adds no finding. */
            size_t findings = reviewer->review->findings.count;
            bool is_kept = judge(&all, *name, old) || reviewer->review->findings.count == findings;
            PUSH(arena,
                 *(is_kept ? &reviewer->review->required_kept : &reviewer->review->required_lost),
                 *name);
        }
    }
}
