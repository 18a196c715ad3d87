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

static const Source *remove_needs(const Survey *survey, const Project *project,
                                  const Workflow *file, const void *state)
{
    (void)project;
    const Opening *opening = state;
    const Strings gate = KEY_PATH(survey->arena, opening->id);
    const Source *source = file->source;
    EACH (id, opening->freed) {
        source = job_bypass_needs(survey->arena, source, file, job_find(file, *id), &gate, NULL);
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

    if (!strings_contain(&job->needs, gate->id) || relies_on_needs(arena, job) ||
        node_holds_text(job->node, arena_printf(arena, "needs.%s.", gate->id)) ||
        node_holds_text(job->node, "needs[") || (job->uses != NULL && job->callee == NULL)) {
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

const Lever LEVER_REMOVE_GATE = {
    .name = "remove-gate", .for_job = propose_for, .is_unproven = true};
