#include "ciplan/review/job_graph.h"

static Vertex *vertex_of(Arena *arena, const Graph *graph, const char *id)
{
    return map_get(&graph->by_id, text_lower(arena, id));
}

Graph graph_of(const Reviewer *reviewer, const Workflow *workflow, const Checks *checks)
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
        if (text_equal(check->workflow, workflow->path)) {
            Vertex *vertex = vertex_of(arena, &graph, check->outermost->job->id);
            if (vertex->check == NULL || (!vertex->runs && !check->skipped)) {
                vertex->check = check;
                vertex->runs = !check->skipped;
            }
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

bool *graph_relatives(Arena *arena, const Graph *graph, const Vertex *vertex, bool upwards)
{
    bool *marks = NEW_ARRAY(arena, bool, graph->workflow->jobs.count);
    mark_relatives(vertex, upwards, marks);
    return marks;
}

const Vertex *graph_former(const Graph *before, const Graph *graph, const Vertex *vertex)
{
    const Job *job = before->workflow != NULL
                         ? job_before_edit(before->workflow, graph->workflow, vertex->job)
                         : NULL;
    return job != NULL ? &before->vertices[job - before->workflow->jobs.items] : NULL;
}
