/* Starts jobs without waiting for a check whose result seems all that they take from it. The
 * files never prove that: what a failure holds back is part of the coverage. */
#include "ciplan/edit/editor.h"
#include "ciplan/optimize/lever.h"
#include "ciplan/review/compare.h"
#include "ciplan/workflow/leg_steps.h"
#include "ciplan/workflow/reach.h"

/* Fewer do not show how often the gate fails, and so what it saves. */
enum { LEAST_PASSES = 20 };

typedef struct {
    const char *id;
    Strings freed;
} Opening;

static const Source *remove_needs(const Draft *draft, const void *state)
{
    const Opening *opening = state;
    const Workflow *file = draft->file;
    const Strings gate = KEY_PATH(draft->arena, opening->id);
    const Source *source = file->source;
    EACH (id, opening->freed) {
        source = job_bypass_needs(draft->arena, source, file, job_find(file, *id), &gate, NULL);
    }
    return source;
}

static bool relies_on_needs(Arena *arena, const Workflow *file, const Job *job)
{
    return job_reach(arena, file, job) != NULL || job_traits(job)->is_roll_up ||
           job_judges_status(arena, job);
}

/* The files show nothing that it leaves behind but its result. */
static bool only_checks(Arena *arena, const Workflow *file, const Job *job)
{
    LegSteps steps = job_steps(arena, file, job);
    EACH (step, steps) {
        if (step->written->kind == STEP_UPLOAD || step->written->kind == STEP_CACHE) {
            return false;
        }
    }
    return job->uses == NULL && node_get(job->node, "outputs") == NULL &&
           job_reach(arena, file, job) == NULL;
}

/* A job that may act outside, or a roll-up, further down must still depend on the gate, and so must
 * a required job where the gate is not required itself. */
static bool can_be_freed(const Survey *survey, const Workflow *file, const Job *job,
                         const Job *gate)
{
    Arena *arena = survey->arena;

    if (!strings_contain(&job->needs, gate->id) || relies_on_needs(arena, file, job) ||
        node_holds_text(job->node, arena_printf(arena, "needs.%s.", gate->id)) ||
        node_holds_text(job->node, "needs[") || (job->uses != NULL && job->callee == NULL)) {
        return false;
    }
    bool is_required = survey_is_required(survey, file, gate);
    EACH (later, file->jobs) {
        bool is_behind = later == job || (job_descends_from(arena, file, later, job->id) &&
                                          !strings_contain(&later->needs, gate->id));
        if (is_behind && (relies_on_needs(arena, file, later) ||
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
        !only_checks(arena, use->file, gate)) {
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
    add_note(arena, &variant.notes, "\"%s\" takes %s and failed %zu of %zu times.", gate->id,
             say_seconds(arena, use->mean_pass_seconds), use->failures,
             use->failures + use->passes);
    add_note(
        arena, &variant.doubts,
        "See that \"%s\" leaves nothing for later jobs, and that they do no harm where it fails.",
        gate->id);
    propose(survey, proposals, proposal_for(survey, use, place), variant);
}

const Lever LEVER_REMOVE_GATE = {.name = "remove-gate",
                                 .summary = "Start jobs without waiting for a check",
                                 .for_job = propose_for};
