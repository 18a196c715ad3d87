/* A roll-up job is the one required check that stands for all the others. It fails its purpose if
 * a job is not among its needs, or if it is skipped or passes when one of them fails. It blocks
 * merges if it fails on a need that is skipped. Only faults that the edit brings are reported. */
#include "ciplan/review/job_graph.h"

typedef struct {
    const Reviewer *reviewer;
    const Vertex *vertex;
    const Graph *graph;
    const Job *job;
    bool *ancestors, *descendants; /* by index */
} Gate;

static Gate gate_of(const Reviewer *reviewer, const Graph *graph, const Vertex *vertex)
{
    return (Gate){reviewer, vertex, graph, .job = vertex->job};
}

static void find_relatives(Gate *gate)
{
    gate->ancestors = graph_relatives(gate->reviewer->arena, gate->graph, gate->vertex, true);
    gate->descendants = graph_relatives(gate->reviewer->arena, gate->graph, gate->vertex, false);
}

static bool mentions(const Gate *gate, const char *text)
{
    return node_holds_text(gate->job->node, text);
}

static bool reads_result(const Gate *gate, const char *id)
{
    Arena *arena = gate->reviewer->arena;
    return mentions(gate, "needs.*") || mentions(gate, "toJSON(needs)") ||
           mentions(gate, arena_printf(arena, "needs.%s.result", id)) ||
           mentions(gate, arena_printf(arena, "'%s'].result", id)) ||
           mentions(gate, arena_printf(arena, "toJSON(needs.%s)", id));
}

/* Whether its `if` may hold when `failed`, one of its ancestors, fails and no other job does. */
static bool runs_after_failure(const Gate *gate, const Vertex *failed)
{
    const Vertices *needs = &gate->vertex->needs;
    const bool *is_behind = graph_relatives(gate->reviewer->arena, gate->graph, failed, false);
    uint8_t *results = NEW_ARRAY(gate->reviewer->arena, uint8_t, needs->count + 1);
    for (size_t i = 0; i < needs->count; i++) {
        const Vertex *need = needs->items[i];
        bool runs = need->runs && !is_behind[need->index];
        results[i] = need == failed ? RESULT_FAILURE : runs ? RESULT_SUCCESS : RESULT_SKIPPED;
    }
    JobStatus status = {.failure = true, .need_results = results};
    return condition_holds(&gate->vertex->check->outermost->condition, &status) != TRUTH_FALSE;
}

/* One that is skipped when all is well needs to read nothing: it runs only to fail. */
static bool judges_some_need(const Gate *gate)
{
    EACH (need, gate->vertex->needs) {
        if ((!gate->vertex->runs || reads_result(gate, (*need)->job->id)) &&
            runs_after_failure(gate, *need)) {
            return true;
        }
    }
    return false;
}

/* It does no work of its own: nothing is checked out. */
static bool is_bare(const Gate *gate)
{
    return node_get(gate->job->node, "steps") != NULL && !mentions(gate, "actions/checkout") &&
           node_get(gate->job->node, "strategy") == NULL;
}

static bool is_roll_up(const Gate *gate)
{
    const Vertex *vertex = gate->vertex;
    if (vertex == NULL || vertex->check == NULL) {
        return false;
    }
    /* Without a rule to tell, a job that runs only after failures more likely sends a message. */
    if (gate->reviewer->sides.options->required_checks.count == 0) {
        return vertex->runs && judges_some_need(gate);
    }
    return vertex->is_required &&
           (judges_some_need(gate) || (vertex->runs && is_bare(gate) && vertex->needs.count > 1));
}

typedef enum {
    GAP_NONE,
    GAP_NOT_NEEDED,
    GAP_ONLY_INDIRECT,
    GAP_SKIPPED,
    GAP_UNREAD,
    GAP_COUNT
} Gap;

/* Why the gate would let a pull request through in which this job failed. */
static Gap gap_for(const Gate *gate, const Vertex *vertex)
{
    const Job *job = vertex->job;
    const Node *tolerated = node_get(job->node, "continue-on-error");
    if (job == gate->job || !vertex->runs || vertex->is_required ||
        (tolerated != NULL && tolerated->kind == NODE_BOOL && tolerated->boolean) ||
        gate->descendants[vertex->index]) {
        return GAP_NONE;
    }
    if (!gate->ancestors[vertex->index]) {
        return GAP_NOT_NEEDED;
    }
    if (!runs_after_failure(gate, vertex)) {
        return GAP_SKIPPED;
    }
    if (!gate->vertex->runs) {
        return GAP_NONE;
    }
    if (strings_contain(&gate->job->needs, job->id)) {
        return reads_result(gate, job->id) ? GAP_NONE : GAP_UNREAD;
    }
    bool minds_skips =
        mentions(gate, "skipped") || mentions(gate, "success") || mentions(gate, "toJSON(needs)");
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
    bool is_skipped_by_condition =
        gap == GAP_SKIPPED && job_judges_status(reviewer->arena, gate->job);
    const char *reason = is_skipped_by_condition
                             ? "its `if` then skips it, which GitHub counts as passing"
                             : reasons[gap];
    bool misses = gap == GAP_NOT_NEEDED || gap == GAP_ONLY_INDIRECT;
    const char *path = gate->vertex->check->workflow;
    Place place =
        reviewer_blame(reviewer, path, gate->job->id, misses ? "needs" : "if needs steps");
    place = place.file != NULL ? place : reviewer_blame(reviewer, path, ids->items[0], "needs if");
    place = place.file != NULL
                ? place
                : reviewer_place(reviewer, path, KEY_PATH(reviewer->arena, "jobs", gate->job->id));
    reviewer_find(reviewer, is_sure ? FINDING_UNTESTED : FINDING_RISK,
                  misses ? "roll-up-misses-job" : "roll-up-passes-on-failure", place,
                  "\"%s\" passes even when %s%s fails: %s.", gate->vertex->check->name,
                  ids->count > 1 ? "one of " : "", quote_names(reviewer->arena, ids), reason);
}

/* Whether the gate fails when this need is skipped; unknown if its script may well do so. */
static Truth fails_on_skip(const Gate *gate, const char *id)
{
    const Node *steps = node_get(gate->job->node, "steps");
    for (size_t i = 0; steps != NULL && i < steps->count; i++) {
        const Node *step = steps->items[i];
        if (node_holds_text(node_get(step, "uses"), "/alls-green")) {
            const Node *skips = node_get(node_get(step, "with"), "allowed-skips");
            const Node *failures = node_get(node_get(step, "with"), "allowed-failures");
            bool is_allowed = node_holds_text(skips, id) || node_holds_text(skips, "${{") ||
                              node_holds_text(failures, id) || node_holds_text(failures, "${{");
            return is_allowed ? TRUTH_FALSE : TRUTH_TRUE;
        }
        const Node *condition = node_get(step, "if");
        if (node_holds_text(condition, "contains(needs.*.result, 'skipped')") &&
            !node_holds_text(condition, "!") && !node_holds_text(condition, "&&") &&
            node_holds_text(node_get(step, "run"), "exit 1")) {
            return TRUTH_TRUE;
        }
    }
    bool wants_success = mentions(gate, "success") && !mentions(gate, "skip") &&
                         !mentions(gate, "failure") && reads_result(gate, id);
    return wants_success ? TRUTH_UNKNOWN : TRUTH_FALSE;
}

static void judge_skips(Reviewer *reviewer, const Gate *gate, const Gate *old, const Graph *before)
{
    EACH (need, gate->vertex->needs) {
        const char *id = (*need)->job->id;
        const Vertex *former = graph_former(before, gate->graph, *need);
        bool is_old = old->vertex != NULL && former != NULL && !former->runs &&
                      strings_contain(&old->job->needs, former->job->id) &&
                      fails_on_skip(old, former->job->id) != TRUTH_FALSE;
        Truth fails = (*need)->runs || is_old ? TRUTH_FALSE : fails_on_skip(gate, id);
        if (fails == TRUTH_FALSE) {
            continue;
        }
        const char *path = gate->graph->workflow->path;
        Place place = reviewer_blame(reviewer, path, id, "if needs");
        reviewer_find(
            reviewer,
            fails == TRUTH_TRUE && gate->vertex->is_required ? FINDING_BLOCKS : FINDING_RISK,
            "roll-up-fails-on-skip", place.file != NULL ? place : reviewer->review->first_edit,
            "\"%s\" %s every pull request: \"%s\" is skipped there, and it allows no skip.",
            gate->vertex->check->name, fails == TRUTH_TRUE ? "fails" : "may fail", id);
    }
}

static void judge_gaps(Reviewer *reviewer, const Gate *gate, const Gate *old, const Graph *before,
                       bool stands_for_all)
{
    Strings ids[GAP_COUNT] = {0};
    for (size_t i = 0; i < gate->graph->workflow->jobs.count; i++) {
        const Vertex *vertex = &gate->graph->vertices[i];
        Gap gap = gap_for(gate, vertex);
        if (gap == GAP_NONE || !(stands_for_all || gap == GAP_SKIPPED)) {
            continue;
        }
        const Vertex *former =
            old->vertex != NULL ? graph_former(before, gate->graph, vertex) : NULL;
        Gap old_gap = former != NULL ? gap_for(old, former) : GAP_NONE;
        if (old_gap == GAP_NONE || (!stands_for_all && old_gap != gap)) {
            PUSH(reviewer->arena, ids[gap], vertex->job->id);
        }
    }
    for (Gap gap = GAP_NOT_NEEDED; gap < GAP_COUNT; gap++) {
        if (ids[gap].count > 0) {
            report_gap(reviewer, gate, gap, &ids[gap], gate->vertex->is_required && stands_for_all);
        }
    }
}

/* `before` has no jobs if the workflow is new. */
static void judge_gate(Reviewer *reviewer, const Graph *graph, const Graph *before,
                       const Vertex *vertex)
{
    Gate gate = gate_of(reviewer, graph, vertex);
    const Vertex *former = graph_former(before, graph, vertex);
    Gate old =
        former != NULL && former->check != NULL ? gate_of(reviewer, before, former) : (Gate){0};
    bool stands_for_all = is_roll_up(&gate) || is_roll_up(&old);
    /* Any required job is skipped when its need fails; a skipped matrix or call blocks instead. */
    bool is_single = node_get(gate.job->node, "strategy") == NULL && gate.job->uses == NULL;
    if (!stands_for_all && !(vertex->is_required && vertex->runs && is_single)) {
        return;
    }
    find_relatives(&gate);
    if (old.vertex != NULL) {
        find_relatives(&old);
    }
    judge_gaps(reviewer, &gate, &old, before, stands_for_all);
    if (stands_for_all && vertex->runs) {
        judge_skips(reviewer, &gate, &old, before);
    }
}

void find_weak_roll_ups(Reviewer *reviewer)
{
    EACH (workflow, reviewer->sides.after->workflows) {
        const Workflow *old = NULL;
        if (!reviewer_judges(reviewer, *workflow, &old)) {
            continue;
        }
        Graph graph = graph_of(reviewer, *workflow, &reviewer->checks_after);
        Graph before = old != NULL ? graph_of(reviewer, old, &reviewer->checks_before) : (Graph){0};
        for (size_t i = 0; i < (*workflow)->jobs.count; i++) {
            if (graph.vertices[i].check != NULL) {
                judge_gate(reviewer, &graph, &before, &graph.vertices[i]);
            }
        }
    }
}
