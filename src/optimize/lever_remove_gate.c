/* Starts jobs without waiting for a check whose result is all that they take from it. */
#include "ciplan/base/clock.h"
#include "ciplan/edit/editor.h"
#include "ciplan/optimize/lever.h"
#include "ciplan/optimize/purpose.h"
#include "ciplan/review/compare.h"

#include <math.h>

/* Fewer do not show how often the gate fails, and so what it saves. */
enum { LEAST_PASSES = 20 };

typedef struct {
    const char *id;
    Strings freed;
} Opening;

/* The job goes on waiting for what the gate waited for. */
static const Source *remove_need(Arena *arena, const Source *source, const Job *job,
                                 const Job *gate)
{
    KeyPath path = KEY_PATH(arena, "jobs", job->id, "needs");
    Strings needs = {0};
    EACH (need, job->needs) {
        const Strings own = {.items = need, .count = 1};
        const Strings *instead = text_equal(*need, gate->id) ? &gate->needs : &own;
        EACH (id, *instead) {
            strings_add_once(arena, &needs, *id);
        }
    }
    if (needs.count == 0) {
        return patch_unset(arena, source, path, NULL);
    }
    const Node *list = node_of_kind(arena, NODE_LIST, STYLE_FLOW);
    EACH (id, needs) {
        list = node_with_inserted(arena, list, list->count, NULL, node_of_string(arena, *id));
    }
    bool stays_single = list->count == 1 && node_get(job->node, "needs")->kind != NODE_LIST;
    return patch_set_node(arena, source, path, stays_single ? list->items[0] : list, NULL);
}

static const Source *remove_needs(const Survey *survey, const Project *project,
                                  const Workflow *file, const void *state)
{
    (void)project;
    const Opening *opening = state;
    const Source *source = file->source;
    EACH (id, opening->freed) {
        const Job *job = editor_job(file, *id);
        if (strings_contain(&job->needs, opening->id)) {
            source = remove_need(survey->arena, source, job, editor_job(file, opening->id));
        }
    }
    return source;
}

static bool relies_on_needs(Arena *arena, const Job *job)
{
    return job_may_deploy(arena, job) || job_rolls_up(arena, job) || job_cleans_up(arena, job) ||
           job_judges_status(arena, job);
}

/* A deployment or a roll-up further down must still depend on the gate, and so must a required job
 * where the gate is not required itself. */
static bool can_be_freed(const Survey *survey, const Workflow *file, const Job *job,
                         const Job *gate)
{
    Arena *arena = survey->arena;
    const char *id = text_lower(arena, gate->id);
    if (!strings_contain(&job->needs, gate->id) || relies_on_needs(arena, job) ||
        node_mentions(arena, job->node, arena_printf(arena, "needs.%s.", id)) ||
        node_mentions(arena, job->node, "needs[") || (job->uses != NULL && job->callee == NULL)) {
        return false;
    }
    bool is_required = survey_is_required(survey, file, gate);
    EACH (later, file->jobs) {
        bool is_behind = later == job || (job_descends_from(arena, file, later, job->id) &&
                                          !strings_contain(&later->needs, gate->id));
        if (is_behind && (relies_on_needs(arena, later) ||
                          (!is_required && survey_is_required(survey, file, later)))) {
            return false;
        }
    }
    return true;
}

static void propose_for(const Survey *survey, const JobUse *use, Proposals *proposals)
{
    Arena *arena = survey->arena;
    const Job *gate = use->job;
    /* Its condition holds for the jobs behind it too. */
    if (use->passes < LEAST_PASSES || node_get(gate->node, "if") != NULL ||
        !job_only_checks(arena, gate)) {
        return;
    }
    Opening *opening = NEW(arena, Opening);
    opening->id = gate->id;
    Place place = NOWHERE;
    EACH (job, use->file->jobs) {
        if (can_be_freed(survey, use->file, job, gate)) {
            place = opening->freed.count == 0 ? node_get_key(job->node, "needs")->place : place;
            PUSH(arena, opening->freed, job->id);
        }
    }
    if (opening->freed.count == 0) {
        return;
    }
    Variant variant = {.title = arena_printf(arena, "Start %s without waiting for \"%s\"",
                                             quote_names(arena, &opening->freed), gate->id),
                       .rewrite = remove_needs,
                       .state = opening};
    add_note(arena, &variant.notes,
             "\"%s\" takes %s and failed %zu of %zu times. It has no outputs and uploads nothing; "
             "keep the order if its scripts leave something for later jobs.",
             gate->id, duration_format(arena, round(use->mean_pass_seconds)), use->failures,
             use->failures + use->passes);
    propose(survey, proposals, use->file, place, variant);
}

const Lever LEVER_REMOVE_GATE = {.name = "remove-gate", .for_job = propose_for};
