/* A roll-up job is the one required check that stands for all the others. It fails its purpose if
 * a job is not among its needs, or if it is skipped or passes when one of them fails. Only faults
 * that the edit brings are reported. */
#include "ciplan/review/compare.h"

#include "ciplan/base/map.h"

#include <string.h>

/* A job, with what a pull request makes of it. */
typedef struct Vertex Vertex;
typedef VEC(const Vertex *) Vertices;
struct Vertex {
    const Job *job;
    size_t index;
    Vertices needs, dependants;
    const Check *check; /* its first that runs; NULL if none does */
    bool is_required;
};

typedef struct {
    const Workflow *workflow;
    Vertex *vertices; /* in the order of its jobs */
    Map by_id;        /* in lower case */
} Graph;

typedef struct {
    const Reviewer *reviewer;
    const Vertex *vertex;
    const Job *job;
    const char *text;              /* all of its YAML, in lower case */
    bool *ancestors, *descendants; /* by index */
} Gate;

static Vertex *vertex_of(Arena *arena, const Graph *graph, const char *id)
{
    return map_get(&graph->by_id, text_lower(arena, id));
}

static Graph graph_of(const Reviewer *reviewer, const Workflow *workflow, const Checks *checks)
{
    Arena *arena = reviewer->arena;
    Graph graph = {workflow, .vertices = NEW_ARRAY(arena, Vertex, workflow->jobs.count)};
    for (size_t i = 0; i < workflow->jobs.count; i++) {
        graph.vertices[i] = (Vertex){&workflow->jobs.items[i], .index = i};
        map_put(arena, &graph.by_id, text_lower(arena, workflow->jobs.items[i].id),
                &graph.vertices[i]);
    }
    for (size_t i = 0; i < workflow->jobs.count; i++) {
        EACH (id, workflow->jobs.items[i].needs) {
            Vertex *need = vertex_of(arena, &graph, *id);
            PUSH(arena, graph.vertices[i].needs, need);
            PUSH(arena, need->dependants, &graph.vertices[i]);
        }
    }
    EACH (check, *checks) {
        if (!check->skipped && text_equal(check->workflow, workflow->path)) {
            Vertex *vertex = vertex_of(arena, &graph,
                                       arena_strndup(arena, check->job, strcspn(check->job, "/")));
            vertex->check = vertex->check != NULL ? vertex->check : check;
            vertex->is_required |=
                strings_contain(&reviewer->sides.options->required_checks, check->name);
        }
    }
    return graph;
}

static void mark_relatives(const Vertex *vertex, bool upwards, bool *marks)
{
    const Vertices *next = upwards ? &vertex->needs : &vertex->dependants;
    EACH (relative, *next) {
        if (!marks[(*relative)->index]) {
            marks[(*relative)->index] = true;
            mark_relatives(*relative, upwards, marks);
        }
    }
}

static Gate gate_of(const Reviewer *reviewer, const Vertex *vertex)
{
    const char *text =
        text_lower(reviewer->arena, yaml_of_node(reviewer->arena, vertex->job->node));
    return (Gate){reviewer, vertex, vertex->job, .text = text};
}

static void find_relatives(Gate *gate, const Graph *graph)
{
    gate->ancestors = NEW_ARRAY(gate->reviewer->arena, bool, graph->workflow->jobs.count);
    gate->descendants = NEW_ARRAY(gate->reviewer->arena, bool, graph->workflow->jobs.count);
    mark_relatives(gate->vertex, true, gate->ancestors);
    mark_relatives(gate->vertex, false, gate->descendants);
}

static bool mentions(const Gate *gate, const char *text)
{
    return strstr(gate->text, text) != NULL;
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
    if (gate->job->needs.count == 0 || gate->vertex->check == NULL) {
        return false;
    }
    bool judges = runs_after_failure(gate) && reads_some_result(gate);
    if (gate->reviewer->sides.options->required_checks.count == 0) {
        return judges;
    }
    return gate->vertex->is_required && (judges || (is_bare(gate) && gate->job->needs.count > 1));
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
    if (job == gate->job || vertex->check == NULL || vertex->is_required ||
        (tolerated != NULL && tolerated->kind == NODE_BOOL && tolerated->boolean) ||
        gate->descendants[vertex->index]) {
        return GAP_NONE;
    }
    if (!gate->ancestors[vertex->index]) {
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
    const char *path = gate->vertex->check->workflow;
    Place place =
        reviewer_blame(reviewer, path, gate->job->id, misses ? "needs" : "if needs steps");
    place = place.file != NULL ? place : reviewer_blame(reviewer, path, ids->items[0], "needs if");
    reviewer_find(reviewer, is_sure ? FINDING_UNTESTED : FINDING_RISK,
                  misses ? "roll-up-misses-job" : "roll-up-passes-on-failure", place,
                  "\"%s\" passes even when %s%s fails: %s.", gate->vertex->check->name,
                  ids->count > 1 ? "one of " : "", quote_names(reviewer->arena, ids), reasons[gap]);
}

/* `before` has no jobs if the workflow is new. */
static void judge_gate(Reviewer *reviewer, const Graph *graph, const Graph *before,
                       const Vertex *vertex)
{
    Arena *arena = reviewer->arena;
    const Vertex *old_vertex = vertex_of(arena, before, vertex->job->id);
    Gate gate = gate_of(reviewer, vertex);
    Gate old = old_vertex != NULL ? gate_of(reviewer, old_vertex) : (Gate){0};
    bool stands_for_all = is_roll_up(&gate) || (old_vertex != NULL && is_roll_up(&old));
    /* Any required job is skipped when its need fails; a skipped matrix or call blocks instead. */
    bool is_single = node_get(gate.job->node, "strategy") == NULL && gate.job->uses == NULL;
    if (!stands_for_all && !(vertex->is_required && is_single)) {
        return;
    }
    find_relatives(&gate, graph);
    if (old_vertex != NULL) {
        find_relatives(&old, before);
    }
    Strings ids[GAP_COUNT] = {0};
    for (size_t i = 0; i < graph->workflow->jobs.count; i++) {
        const char *id = graph->vertices[i].job->id;
        const Vertex *old_job = old_vertex != NULL ? vertex_of(arena, before, id) : NULL;
        Gap gap = gap_for(&gate, &graph->vertices[i]);
        Gap old_gap = old_job != NULL ? gap_for(&old, old_job) : GAP_NONE;
        bool is_new = old_gap == GAP_NONE || (!stands_for_all && old_gap != gap);
        if (is_new && (stands_for_all || gap == GAP_SKIPPED)) {
            PUSH(arena, ids[gap], id);
        }
    }
    for (Gap gap = GAP_NOT_NEEDED; gap < GAP_COUNT; gap++) {
        if (ids[gap].count > 0) {
            report_gap(reviewer, &gate, gap, &ids[gap], vertex->is_required && stands_for_all);
        }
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
