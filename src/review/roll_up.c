/* A roll-up job is the one required check that stands for all the others. It fails its purpose if
 * a job is not among its needs, or if it is skipped or passes when one of them fails. Only faults
 * that the edit brings are reported. */
#include "ciplan/review/compare.h"

#include <string.h>

typedef struct {
    const Reviewer *reviewer;
    const Workflow *workflow;
    const Checks *checks;
    const Job *job;
    const char *text; /* all of its YAML, in lower case */
} Gate;

static const Job *find_job(const Workflow *workflow, const char *id)
{
    EACH (job, workflow->jobs) {
        if (text_equal_nocase(job->id, id)) {
            return job;
        }
    }
    return NULL;
}

static Gate gate_of(const Reviewer *reviewer, const Workflow *workflow, const Checks *checks,
                    const Job *job)
{
    const char *text = text_lower(reviewer->arena, yaml_of_node(reviewer->arena, job->node));
    return (Gate){reviewer, workflow, checks, job, text};
}

static bool mentions(const Gate *gate, const char *text)
{
    return strstr(gate->text, text) != NULL;
}

/* The first check of a job that runs on a pull request and, if asked, is required. */
static const Check *check_of(const Gate *gate, const Job *job, bool required)
{
    size_t length = strlen(job->id);
    EACH (check, *gate->checks) {
        if (!check->skipped && text_equal(check->workflow, gate->workflow->path) &&
            text_starts_with(check->job, job->id) && strchr("/", check->job[length]) != NULL &&
            (!required ||
             strings_contain(&gate->reviewer->sides.options->required_checks, check->name))) {
            return check;
        }
    }
    return NULL;
}

static bool reads_all_results(const Gate *gate)
{
    return mentions(gate, "needs.*") || mentions(gate, "tojson(needs)");
}

static bool reads_result(const Gate *gate, const char *id)
{
    Arena *arena = gate->reviewer->arena;
    const char *lower = text_lower(arena, id);
    return reads_all_results(gate) ||
           mentions(gate, arena_printf(arena, "needs.%s.result", lower)) ||
           mentions(gate, arena_printf(arena, "%s'].result", lower)) ||
           mentions(gate, arena_printf(arena, "%s''].result", lower)) ||
           mentions(gate, arena_printf(arena, "tojson(needs.%s)", lower));
}

static bool reads_some_result(const Gate *gate)
{
    EACH (need, gate->job->needs) {
        if (reads_result(gate, *need)) {
            return true;
        }
    }
    return false;
}

static bool runs_after_failure(const Gate *gate)
{
    const Node *condition = node_get(gate->job->node, "if");
    const char *text = condition != NULL ? text_lower(gate->reviewer->arena, condition->text) : "";
    bool shuns_failure = strstr(text, "!failure()") != NULL || strstr(text, "! failure()") != NULL;
    return !shuns_failure &&
           (strstr(text, "always()") != NULL || strstr(text, "cancelled()") != NULL ||
            strstr(text, "failure()") != NULL);
}

/* It does no work of its own: nothing is checked out. */
static bool is_bare(const Gate *gate)
{
    return node_get(gate->job->node, "steps") != NULL && !mentions(gate, "actions/checkout") &&
           node_get(gate->job->node, "strategy") == NULL;
}

static bool is_roll_up(const Gate *gate)
{
    if (gate->job->needs.count == 0 || check_of(gate, gate->job, false) == NULL) {
        return false;
    }
    bool judges = runs_after_failure(gate) && reads_some_result(gate);
    if (gate->reviewer->sides.options->required_checks.count == 0) {
        return judges;
    }
    return check_of(gate, gate->job, true) != NULL &&
           (judges || (is_bare(gate) && gate->job->needs.count > 1));
}

static void add_ancestors(Arena *arena, const Workflow *workflow, const Job *job,
                          Strings *ancestors)
{
    EACH (need, job->needs) {
        if (!strings_contain(ancestors, *need)) {
            PUSH(arena, *ancestors, *need);
            add_ancestors(arena, workflow, find_job(workflow, *need), ancestors);
        }
    }
}

static bool descends_from(const Gate *gate, const Job *job, const Job *ancestor)
{
    Strings ancestors = {0};
    add_ancestors(gate->reviewer->arena, gate->workflow, job, &ancestors);
    return strings_contain(&ancestors, ancestor->id);
}

typedef enum {
    GAP_NONE,
    GAP_NOT_NEEDED,
    GAP_ONLY_INDIRECT,
    GAP_SKIPPED,
    GAP_UNREAD,
    GAP_COUNT
} Gap;

/* Why the gate would let a pull request through in which `job` failed. */
static Gap gap_for(const Gate *gate, const Job *job)
{
    const Node *tolerated = node_get(job->node, "continue-on-error");
    if (job == gate->job || check_of(gate, job, false) == NULL ||
        check_of(gate, job, true) != NULL ||
        (tolerated != NULL && tolerated->kind == NODE_BOOL && tolerated->boolean) ||
        descends_from(gate, job, gate->job)) {
        return GAP_NONE;
    }
    if (!descends_from(gate, gate->job, job)) {
        return GAP_NOT_NEEDED;
    }
    if (!runs_after_failure(gate)) {
        return GAP_SKIPPED;
    }
    if (strings_contain(&gate->job->needs, job->id)) {
        bool only_fails = mentions(gate, "failure()");
        return reads_result(gate, job->id) || only_fails ? GAP_NONE : GAP_UNREAD;
    }
    bool minds_skips = mentions(gate, "skipped") || mentions(gate, "success") ||
                       mentions(gate, "failure()") || mentions(gate, "tojson(needs)");
    return minds_skips ? GAP_NONE : GAP_ONLY_INDIRECT;
}

static void report_gap(Reviewer *reviewer, const Gate *gate, Gap gap, const Strings *ids,
                       bool is_sure)
{
    static const char *const reasons[GAP_COUNT] = {
        [GAP_NOT_NEEDED] = "its `needs` leave that out",
        [GAP_ONLY_INDIRECT] = "it sees only the jobs that are skipped as a result",
        [GAP_SKIPPED] = "without `if: always()` it is skipped, which GitHub counts as passing",
        [GAP_UNREAD] = "it never reads that result"};
    bool misses = gap == GAP_NOT_NEEDED || gap == GAP_ONLY_INDIRECT;
    const char *path = gate->workflow->path;
    Place place =
        reviewer_blame(reviewer, path, gate->job->id, misses ? "needs" : "if needs steps");
    place = place.file != NULL ? place : reviewer_blame(reviewer, path, ids->items[0], "needs if");
    reviewer_find(reviewer, is_sure ? FINDING_UNTESTED : FINDING_RISK,
                  misses ? "roll-up-misses-job" : "roll-up-passes-on-failure", place,
                  "\"%s\" passes even when %s%s fails: %s.", check_of(gate, gate->job, false)->name,
                  ids->count > 1 ? "one of " : "", quote_names(reviewer->arena, ids), reasons[gap]);
}

static void compare_gates(Reviewer *reviewer, const Gate *gate, const Gate *old)
{
    bool is_required = check_of(gate, gate->job, true) != NULL;
    bool stands_for_all = is_roll_up(gate) || (old != NULL && is_roll_up(old));
    /* Any required job is skipped when its need fails; a skipped matrix or call blocks instead. */
    bool is_single = node_get(gate->job->node, "strategy") == NULL && gate->job->uses == NULL;
    if (check_of(gate, gate->job, false) == NULL ||
        !(stands_for_all || (is_required && is_single))) {
        return;
    }
    Strings ids[GAP_COUNT] = {0};
    EACH (job, gate->workflow->jobs) {
        const Job *old_job = old != NULL ? find_job(old->workflow, job->id) : NULL;
        Gap gap = gap_for(gate, job);
        Gap old_gap = old_job != NULL ? gap_for(old, old_job) : GAP_NONE;
        bool is_new = old_gap == GAP_NONE || (!stands_for_all && old_gap != gap);
        if (is_new && (stands_for_all || gap == GAP_SKIPPED)) {
            PUSH(reviewer->arena, ids[gap], job->id);
        }
    }
    for (Gap gap = GAP_NOT_NEEDED; gap < GAP_COUNT; gap++) {
        if (ids[gap].count > 0) {
            report_gap(reviewer, gate, gap, &ids[gap], is_required && stands_for_all);
        }
    }
}

void find_weak_roll_ups(Reviewer *reviewer)
{
    EACH (workflow, reviewer->sides.after->workflows) {
        const Workflow *before = project_find(reviewer->sides.before, (*workflow)->path);
        if ((*workflow)->broken || !reviewer_reports_on(reviewer, (*workflow)->path) ||
            (before != NULL && node_same(before->root, (*workflow)->root))) {
            continue;
        }
        EACH (job, (*workflow)->jobs) {
            Gate gate = gate_of(reviewer, *workflow, &reviewer->checks_after, job);
            const Job *old_job =
                before != NULL && !before->broken ? find_job(before, job->id) : NULL;
            Gate old = old_job != NULL
                           ? gate_of(reviewer, before, &reviewer->checks_before, old_job)
                           : (Gate){0};
            compare_gates(reviewer, &gate, old_job != NULL ? &old : NULL);
        }
    }
}
