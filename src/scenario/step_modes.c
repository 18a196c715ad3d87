/* For each kind of run, whether a step still runs as it did, going by its `if` then and now. */
#include "ciplan/scenario/legs.h"

static const Plan *plan_for(Assigner *assigner, const Workflow *workflow, size_t kind,
                            bool with_known)
{
    Scenario *scenario = assigner->scenario;
    size_t at = (size_t)index_number(assigner->arena, &assigner->plans_by_kind,
                                     hash_mix((uintptr_t)workflow, kind));
    if (at == assigner->plans.count) {
        const RunKind *run = &scenario->kinds.items[kind];
        PUSH(assigner->arena, assigner->plans,
             planner_compile(&scenario->planner, assigner->arena, workflow, &run->event,
                             with_known ? run->known : NULL));
    }
    return assigner->plans.items[at];
}

/* Listing a leg's steps is dear, so all of them are judged at once. */
static Indexes truths_of(Assigner *assigner, const Plan *plan, const PlanLeg *leg,
                         const Value *known)
{
    size_t at = (size_t)index_number(assigner->arena, &assigner->truths_by_leg,
                                     hash_mix((uintptr_t)leg, (uintptr_t)known));
    if (at == assigner->truths.count) {
        Arena *scratch = arena_create();
        LegSteps steps = plan_leg_steps(scratch, plan, leg);
        Indexes truths = {0};
        EACH (step, steps) {
            PUSH(assigner->arena, truths, (int)leg_step_runs(scratch, step, known));
        }
        arena_destroy(scratch);
        PUSH(assigner->arena, assigner->truths, truths);
    }
    return assigner->truths.items[at];
}

/* The leg is looked up in the plan of that kind, since its inputs may follow from the event. */
static Truth runs_in(Assigner *assigner, const Plan *plan, const PlanLeg *leg, size_t step,
                     const Value *known)
{
    Truth runs = TRUTH_UNKNOWN;
    EACH (other, plan->legs) {
        if (other->key == leg->key) {
            Indexes truths = truths_of(assigner, plan, other, known);
            runs = step < truths.count ? (Truth)truths.items[step] : runs;
        }
    }
    return runs;
}

static StepMode mode_of(Truth was, Truth is, bool has_same_text)
{
    if (was == is && (is != TRUTH_UNKNOWN || has_same_text)) {
        return RUNS_AS_RECORDED;
    }
    return is == TRUTH_FALSE ? RUNS_NEVER : is == TRUTH_TRUE ? RUNS_ALWAYS : RUNS_MAYBE;
}

const uint8_t *step_modes(Assigner *assigner, const ScenarioLeg *leg, const StepSource *source)
{
    Scenario *scenario = assigner->scenario;
    Arena *arena = assigner->arena;
    const Workflow *workflow = scenario->jobs.items[leg->job].workflow;
    const char *now =
        leg_step_condition(arena, &assigner_steps(assigner, leg)->items[source->step]);
    const RecordedLeg *recorded =
        source->from != NULL ? &assigner->facts->legs.items[source->from->leg_id] : NULL;
    const char *then =
        recorded != NULL ? leg_step_condition(arena, &source->from->steps.items[source->from_step])
                         : "";
    if (*now == '\0' && *then == '\0') {
        return NULL;
    }
    uint8_t *modes = NEW_ARRAY(arena, uint8_t, scenario->kinds.count);
    bool differs = false;
    for (size_t kind = 0; kind < scenario->kinds.count; kind++) {
        const Value *known = scenario->kinds.items[kind].known;
        if (scenario->kinds.items[kind].workflow != workflow) {
            continue;
        }
        Truth is = *now == '\0' ? TRUTH_TRUE
                                : runs_in(assigner, plan_for(assigner, workflow, kind, true),
                                          leg->planned, source->step, known);
        Truth was =
            *then == '\0'
                ? TRUTH_TRUE
                : runs_in(assigner, plan_for(assigner, recorded->version->workflow, kind, false),
                          recorded->planned, (size_t)source->from_step, NULL);
        modes[kind] = (uint8_t)mode_of(was, is, text_equal(now, then));
        differs |= modes[kind] != RUNS_AS_RECORDED;
        if (modes[kind] == RUNS_MAYBE) {
            scenario_note_guess(scenario, leg->job, GUESS_CONDITION);
        }
    }
    return differs ? modes : NULL;
}
