/* The jobs of one workflow and their needs, as a pull request meets them. */
#ifndef CIPLAN_REVIEW_JOB_GRAPH_H
#define CIPLAN_REVIEW_JOB_GRAPH_H

#include "ciplan/base/map.h"
#include "ciplan/review/compare.h"

/* A job, with what a pull request makes of it. */
typedef struct Vertex Vertex;
typedef VEC(const Vertex *) Vertices;
struct Vertex {
    const Job *job;
    size_t index;
    Vertices needs, dependants;
    const Check *check; /* its first; NULL if pull requests do not start its workflow */
    bool runs;          /* when every job passes */
    bool is_required;
};

typedef struct {
    const Workflow *workflow;
    Vertex *vertices; /* in the order of its jobs */
    Map by_id;        /* in lower case */
} Graph;

Graph graph_of(const Reviewer *reviewer, const Workflow *workflow, const Checks *checks);
/* By index, its ancestors or its descendants. */
bool *graph_relatives(Arena *arena, const Graph *graph, const Vertex *vertex, bool upwards);
/* The same job before the edit, perhaps under another id; NULL if it is new. */
const Vertex *graph_former(const Graph *before, const Graph *graph, const Vertex *vertex);

#endif
