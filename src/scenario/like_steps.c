/* Looks through the record for a step that a leg's own history lacks: the same work in another leg,
 * or else work like it. */
#include "ciplan/explain/runners.h"
#include "ciplan/lineage/steps.h"
#include "ciplan/scenario/legs.h"

#include <math.h>

static const StepPlace NO_PLACE = {NONE, NONE};

/* How well its times would serve: most for the same kind of runner. */
static size_t closeness(Assigner *assigner, const ScenarioLeg *leg, int leg_id)
{
    enum { FOR_RUNNER = 64, FOR_WORKFLOW = 32, FOR_PASSES = 16, PER_AXIS = 2 };
    const RecordedLeg *other = &assigner->facts->legs.items[leg_id];
    const Runner *runners = assigner->scenario->runners.list.items;
    return 1 +
           FOR_RUNNER *
               (size_t)runners_alike(&runners[leg->runner], &runners[recorded_runner(other)]) +
           FOR_WORKFLOW * (size_t)(other->workflow_id == leg->workflow_id) +
           FOR_PASSES * (size_t)(other->passes.count >= ENOUGH_PASSES) +
           PER_AXIS * axes_shared(&leg->planned->axes, &other->planned->axes) +
           !assigner->has_job[other->job_id];
}

static float seconds_at(const Assigner *assigner, StepPlace place)
{
    return facts_step_times(assigner->facts, place.leg_id)->summaries[place.step].active_seconds;
}

StepPlace step_find_same(Assigner *assigner, const ScenarioLeg *leg, const LegStep *step)
{
    const StepPlaces *places = facts_find_work(assigner->facts, step->work);
    StepPlace best = NO_PLACE;
    size_t most = 0;
    for (size_t i = 0; places != NULL && i < places->count; i++) {
        size_t score = closeness(assigner, leg, places->items[i].leg_id);
        if (score >= most && (score > most || places->items[i].leg_id > best.leg_id) &&
            (score > most || assigner->facts->legs.items[places->items[i].leg_id].version !=
                                 assigner->facts->legs.items[best.leg_id].version) &&
            seconds_at(assigner, places->items[i]) > 0) {
            best = places->items[i];
            most = score;
        }
    }
    return best;
}

typedef struct {
    StepPlace place;
    double likeness, seconds;
} Likeness;

static int shortest_first(const void *a, const void *b)
{
    const Likeness *x = a;
    const Likeness *y = b;
    return x->seconds != y->seconds ? ORDER(x->seconds, y->seconds)
                                    : ORDER(x->place.leg_id, y->place.leg_id);
}

/* Of those in its workflow that are about as alike as the likest, the one of middle length. */
StepPlace step_find_alike(Assigner *assigner, const ScenarioLeg *leg, const LegStep *step)
{
    enum { MOST_COMPARISONS = 2000 };
    const double about = 0.02;
    const Facts *facts = assigner->facts;
    Arena *scratch = arena_create();
    VEC(Likeness) found = {0};
    Index seen = {0};
    double best = ALIKE_ENOUGH;
    for (int job = 0; job < (int)facts->jobs.count && seen.count < MOST_COMPARISONS; job++) {
        const Indexes *shape = facts->jobs.items[job].workflow_id == leg->workflow_id
                                   ? assigner_shape(assigner, job)
                                   : &(Indexes){0};
        EACH (id, *shape) {
            const LegSteps *steps = facts->legs.items[*id].passes.count > 0
                                        ? facts_leg_steps(facts, *id)
                                        : &(LegSteps){0};
            EACH (other, *steps) {
                size_t known = seen.count;
                double likeness = (size_t)index_number(scratch, &seen, other->work) == known
                                      ? step_likeness(scratch, step, other)
                                      : 0;
                if (likeness >= fmax(best - about, ALIKE_ENOUGH)) {
                    PUSH(scratch, found,
                         (Likeness){{*id, (int)(other - steps->items)}, likeness, 0});
                    best = fmax(best, likeness);
                }
            }
        }
    }
    size_t kept = 0;
    EACH (one, found) {
        one->seconds = one->likeness >= best - about ? seconds_at(assigner, one->place) : 0;
        found.items[kept] = *one;
        kept += one->seconds > 0;
    }
    found.count = kept;
    SORT(found, shortest_first);
    StepPlace place = kept > 0 ? found.items[kept / 2].place : NO_PLACE;
    arena_destroy(scratch);
    return place;
}

static double seconds_shared(Assigner *assigner, const LegSteps *steps, int leg_id)
{
    const StepTimes *times = facts_step_times(assigner->facts, leg_id);
    StepPairs pairs = steps_pair_same(assigner->arena, steps, &times->steps);
    double seconds = 0;
    for (size_t i = 0; i < times->steps.count; i++) {
        seconds += pairs.former[i] != NONE ? times->summaries[i].active_seconds : 0;
    }
    return seconds;
}

/* Each step of its work votes for the leg where it is best known. The rarest decide, since a step
 * that many jobs have is set-up. */
int leg_find_by_steps(Assigner *assigner, const ScenarioLeg *leg)
{
    const LegSteps *steps = assigner_steps(assigner, leg);
    int best = NONE;
    double most = 0;
    for (int round = 0; round < 2 && best == NONE; round++) {
        EACH (step, *steps) {
            StepPlace place = step->written->kind != STEP_WORK ? NO_PLACE
                              : round == 0                     ? step_find_same(assigner, leg, step)
                                           : step_find_alike(assigner, leg, step);
            if (place.leg_id == NONE) {
                continue;
            }
            double seconds = round == 0 ? seconds_shared(assigner, steps, place.leg_id)
                                        : seconds_at(assigner, place);
            best = seconds > most ? place.leg_id : best;
            most = fmax(most, seconds);
        }
    }
    return best;
}
