/* A workflow that moves to another file keeps its history. */
#include "ciplan/review/compare.h"

#include "ciplan/base/file.h"

/* From 0 to 2: the share of jobs in common, and 1 for the same `name`. */
static double likeness(const Workflow *old, const Workflow *now)
{
    size_t common = 0;
    EACH (job, old->jobs) {
        common += node_get(node_get(now->root, "jobs"), job->id) != NULL;
    }
    size_t most = old->jobs.count > now->jobs.count ? old->jobs.count : now->jobs.count;
    return (double)common / (double)most + text_equal(old->name, now->name);
}

/* A called workflow has no runs of its own to keep, and its callers still name the old file. */
static bool can_move(const Workflow *workflow)
{
    return !workflow->broken && workflow->jobs.count > 0 &&
           triggers_find(&workflow->triggers, "workflow_call") == NULL;
}

static const Workflow *find_new_file(const Comparison *comparison, const Workflow *old)
{
    const Workflow *best = NULL;
    double best_likeness = 0.5;
    EACH (workflow, comparison->after->workflows) {
        if (can_move(*workflow) && project_find(comparison->before, (*workflow)->path) == NULL &&
            likeness(old, *workflow) > best_likeness) {
            best = *workflow;
            best_likeness = likeness(old, best);
        }
    }
    return best;
}

static void move(Arena *arena, Comparison *comparison, const Workflow *old, const char *path)
{
    Source *moved = arena_copy(arena, old->source, 1, sizeof *moved);
    moved->path = path;
    comparison->before = project_with_file(
        arena, project_without_file(arena, comparison->before, old->path), moved, NULL);

    History *history = arena_copy(arena, comparison->history, 1, sizeof *history);
    history->runs.items =
        arena_copy(arena, history->runs.items, history->runs.count, sizeof *history->runs.items);
    EACH (run, history->runs) {
        run->path = text_equal(run->path, old->path) ? path : run->path;
    }
    comparison->history = history;
}

void follow_renames(Reviewer *reviewer)
{
    Arena *arena = reviewer->arena;
    Comparison *sides = &reviewer->sides;
    const Project *before = sides->before;
    EACH (old, before->workflows) {
        const Workflow *now = can_move(*old) && project_find(sides->after, (*old)->path) == NULL
                                  ? find_new_file(sides, *old)
                                  : NULL;
        if (now == NULL) {
            continue;
        }
        move(arena, sides, *old, now->path);
        if (reviewer_reports_on(reviewer, now->path)) {
            PUSH(arena, reviewer->review->workflows_renamed,
                 arena_printf(arena, "%s to %s", path_basename((*old)->path),
                              path_basename(now->path)));
        }
    }
}
