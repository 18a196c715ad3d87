#include "ciplan/workflow/compiled.h"

#include "ciplan/base/map.h"

/* A suggestion compares against every id. */
enum { MOST_SUGGESTIONS = 20 };

typedef struct {
    Scope *scope;
    Workflow *workflow;
    Strings ids;
    Index by_id;
    size_t *last_needed_by; /* for each job: one more than the last job that named it */
    int suggestions;
} Linker;

static void link_need(Linker *linker, size_t index, const Node *need, JobTemplates *templates)
{
    Scope *scope = linker->scope;
    Job *job = &linker->workflow->jobs.items[index];
    if (!node_is_scalar(need) || need->kind == NODE_NULL) {
        diag_error(scope->diags, need->place, "bad-needs",
                   "needs takes a job's id or a list of them, not %s",
                   node_describe(scope->arena, need));
        return;
    }
    int needed = index_get(&linker->by_id, key_hash(need->text));
    if (needed == NONE) {
        size_t choices = linker->suggestions++ < MOST_SUGGESTIONS ? linker->ids.count : 0;
        diag_error(scope->diags, need->place, "bad-needs",
                   "\"%s\" needs \"%s\", which is no job of this workflow%s", job->id, need->text,
                   suggestion(scope->arena, need->text, linker->ids.items, choices));
    } else if (linker->last_needed_by[needed] != index + 1) {
        linker->last_needed_by[needed] = index + 1;
        PUSH(scope->arena, job->needs, linker->workflow->jobs.items[needed].id);
        PUSH(scope->arena, templates->needs, (size_t)needed);
    }
}

typedef struct {
    size_t job, next_need;
} Visit;

typedef VEC(Visit) Trail;

/* The trail's last job needs `job`, which is on the trail too. */
static void report_cycle(Scope *scope, const Workflow *workflow, const Trail *trail, size_t job)
{
    const Job *last = &workflow->jobs.items[trail->items[trail->count - 1].job];
    Buffer cycle = {.arena = scope->arena};
    EACH (visit, *trail) {
        if (cycle.length > 0 || visit->job == job) {
            buffer_printf(&cycle, " needs %s", workflow->jobs.items[visit->job].id);
        }
    }
    diag_error(scope->diags, node_get(last->node, "needs")->place, "needs-cycle",
               "these jobs wait for each other in a cycle: %s%s", last->id, buffer_text(&cycle));
}

/* Depth first without recursion, since a chain can be as long as the file. */
static void order_jobs(Scope *scope, const Workflow *workflow, WorkflowTemplates *whole)
{
    enum { UNSEEN, ON_TRAIL, IN_REPORTED_CYCLE, DONE };
    uint8_t *states = NEW_ARRAY(scope->arena, uint8_t, workflow->jobs.count);
    Trail trail = {0};
    int cycles = 0;
    for (size_t first = 0; first < workflow->jobs.count; first++) {
        if (states[first] == UNSEEN) {
            states[first] = ON_TRAIL;
            PUSH(scope->arena, trail, (Visit){.job = first});
        }
        while (trail.count > 0) {
            Visit *visit = &trail.items[trail.count - 1];
            const JobTemplates *templates = workflow->jobs.items[visit->job].templates;
            if (visit->next_need == templates->needs.count) {
                states[visit->job] = DONE;
                PUSH(scope->arena, whole->order, visit->job);
                trail.count--;
                continue;
            }
            size_t need = templates->needs.items[visit->next_need++];
            if (states[need] == UNSEEN) {
                states[need] = ON_TRAIL;
                PUSH(scope->arena, trail, (Visit){.job = need});
            } else if (states[need] == ON_TRAIL && cycles++ < MOST_SUGGESTIONS) {
                states[need] = IN_REPORTED_CYCLE;
                report_cycle(scope, workflow, &trail, need);
            }
        }
    }
}

void needs_link(Scope *scope, Workflow *workflow, JobTemplates *const *templates,
                WorkflowTemplates *whole)
{
    Arena *arena = scope->arena;
    Linker linker = {.scope = scope, .workflow = workflow};
    linker.last_needed_by = NEW_ARRAY(arena, size_t, workflow->jobs.count);
    EACH (job, workflow->jobs) {
        index_put(arena, &linker.by_id, key_hash(job->id), (int)linker.ids.count);
        PUSH(arena, linker.ids, job->id);
    }
    for (size_t i = 0; i < workflow->jobs.count; i++) {
        const Node *needs = node_get(workflow->jobs.items[i].node, "needs");
        if (needs == NULL || needs->kind == NODE_NULL) {
            continue;
        }
        if (needs->count > WORKFLOW_MAX_NEEDS) {
            diag_error(scope->diags, needs->place, "limit",
                       "this job needs more than the limit of %d others", WORKFLOW_MAX_NEEDS);
            continue;
        }
        for (size_t at = 0; at < (needs->kind == NODE_LIST ? needs->count : 1); at++) {
            link_need(&linker, i, node_of_item(needs, at), templates[i]);
        }
    }
    order_jobs(scope, workflow, whole);
}
