/* What another runner or a cache does to a leg's time: measured where the history has the same
 * steps both ways, and else a guess. */
#include "ciplan/explain/runners.h"
#include "ciplan/scenario/legs.h"

#include <math.h>
#include <string.h>

static bool ran_on(const Assigner *assigner, int leg_id, int runner)
{
    const Runner *runners = assigner->scenario->runners.list.items;
    const RecordedLeg *leg = &assigner->facts->legs.items[leg_id];
    return leg->passes.count >= ENOUGH_PASSES &&
           runners_alike(&runners[recorded_runner(leg)], &runners[runner]);
}

typedef struct {
    double before, after;
} Seconds;

/* Without step times only legs of one job compare, since they share out their time alike. */
static Seconds same_work_on(const Assigner *assigner, int leg_id, int runner)
{
    const Facts *facts = assigner->facts;
    const StepTimes *times = facts_step_times(facts, leg_id);
    Seconds sum = {0};
    for (size_t i = 0; i < times->steps.count; i++) {
        const StepPlaces *places = facts_find_work(facts, times->steps.items[i].work);
        for (size_t k = 0; places != NULL && k < places->count; k++) {
            StepPlace place = places->items[k];
            const StepTimes *other = ran_on(assigner, place.leg_id, runner)
                                         ? facts_step_times(facts, place.leg_id)
                                         : NULL;
            if (other != NULL && other->summaries[place.step].active_seconds > 0 &&
                times->summaries[i].active_seconds > 0 &&
                ((other->is_timed && times->is_timed) ||
                 facts->legs.items[place.leg_id].job_id == facts->legs.items[leg_id].job_id)) {
                sum.before += times->summaries[i].active_seconds;
                sum.after += other->summaries[place.step].active_seconds;
                break;
            }
        }
    }
    return sum;
}

/* Over all the work that the history has on both; NAN if that is too little to go by. */
static float usual_speed(Assigner *assigner, int old_runner, int runner)
{
    enum { LEAST_SECONDS = 120 };
    size_t at = (size_t)index_number(assigner->arena, &assigner->speeds_by_runners,
                                     hash_mix((uint64_t)old_runner, (uint64_t)runner));
    if (at == assigner->speeds.count) {
        Seconds all = {0};
        for (int id = 0; id < (int)assigner->facts->legs.count; id++) {
            Seconds own = ran_on(assigner, id, old_runner) ? same_work_on(assigner, id, runner)
                                                           : (Seconds){0};
            all = (Seconds){all.before + own.before, all.after + own.after};
        }
        PUSH(assigner->arena, assigner->speeds,
             all.before >= LEAST_SECONDS ? (float)(all.before / all.after) : NAN);
    }
    return assigner->speeds.items[at];
}

void leg_weigh_runner(Assigner *assigner, ScenarioLeg *leg, int home)
{
    const float if_unseen = 2;
    const float if_of_other_work = 1.25F;
    bool is_known = home != NONE && assigner->facts->legs.items[home].planned != NULL;
    Seconds own = is_known ? same_work_on(assigner, home, leg->runner) : (Seconds){0};
    bool is_own = is_known && own.before > assigner->facts->legs.items[home].estimate.seconds / 2;
    leg->speed_seen = is_own ? (float)(own.before / own.after)
                             : usual_speed(assigner, leg->old_runner, leg->runner);
    float likely = isnan(leg->speed_seen) ? 1 : 1 / leg->speed_seen;
    float off = isnan(leg->speed_seen) ? if_unseen : is_own ? 1 : if_of_other_work;
    uint64_t key = hash_mix((uint64_t)leg->old_runner,
                            assigner->scenario->runners.list.items[leg->runner].key);
    leg->pace = guess_times(leg->pace, (Guess){likely / off, likely, likely * off, key});
    assigner->scenario->has_doubts |= !is_own;
    if (isnan(leg->speed_seen)) {
        scenario_note_guess(assigner->scenario, leg->job, GUESS_RUNNER);
    }
}

static bool caches(const LegStep *step)
{
    bool asks = false;
    EACH (input, step->inputs) {
        asks |= text_ends_with(input->key, "cache") && *input->value != '\0' &&
                !text_equal_nocase(input->value, "false");
    }
    const char *action = step->written->action;
    return step->written->kind == STEP_CACHE ? !text_ends_with(action, "/save")
                                             : asks && step->written->kind == STEP_TOOL;
}

static size_t caches_before(const LegSteps *steps, size_t step)
{
    size_t count = 0;
    for (size_t i = 0; i < step; i++) {
        count += caches(&steps->items[i]);
    }
    return count;
}

/* The verbs by which package managers fetch. */
static bool installs(const LegStep *step)
{
    static const char *const VERBS[] = {" install", " ci",       " sync",
                                        " fetch",   " download", " restore"};
    for (size_t i = 0; step->script != NULL && i < COUNT_OF(VERBS); i++) {
        const char *at = strstr(step->script, VERBS[i]);
        if (at != NULL && strchr(" \n", at[strlen(VERBS[i])]) != NULL) {
            return true;
        }
    }
    return false;
}

/* The same step on the same kind of runner, with a cache or without as asked; NAN if none is seen.
 */
static float seconds_seen(const Assigner *assigner, const ScenarioLeg *leg, const LegStep *step,
                          bool with_cache)
{
    const StepPlaces *places = facts_find_work(assigner->facts, step->work);
    float seconds = NAN;
    for (size_t i = 0; places != NULL && i < places->count; i++) {
        StepPlace place = places->items[i];
        const StepTimes *times = ran_on(assigner, place.leg_id, leg->runner)
                                     ? facts_step_times(assigner->facts, place.leg_id)
                                     : NULL;
        if (times != NULL && times->is_timed && times->summaries[place.step].rows.count > 0 &&
            (caches_before(&times->steps, (size_t)place.step) > 0) == with_cache) {
            seconds = times->summaries[place.step].active_seconds;
        }
    }
    return seconds;
}

/* A cache can shorten what installs; a cache of any folder, also the work that comes next. */
void rework_weigh_caches(Assigner *assigner, const ScenarioLeg *leg, Rework *rework)
{
    const Guess if_it_installs = {0.2F, 0.7F, 1.05F, 0};
    const Guess if_it_builds = {0.4F, 1, 1, 0};
    bool is_next = true;
    EACH (source, rework->sources) {
        const LegStep *step = &rework->steps.items[source->step];
        if (source->from == NULL || source->is_borrowed || step->written->kind != STEP_WORK) {
            continue;
        }
        size_t now = caches_before(&rework->steps, source->step);
        size_t then = caches_before(&source->from->steps, (size_t)source->from_step);
        float old = source->from->summaries[source->from_step].active_seconds;
        bool can_gain = now != then && old > 0 && (installs(step) || is_next);
        is_next = is_next && now == then;
        float seen = can_gain && source->from->is_timed && (now == 0 || then == 0)
                         ? seconds_seen(assigner, leg, step, now > 0)
                         : NAN;
        Guess gain = installs(step) ? if_it_installs : if_it_builds;
        if (!isnan(seen)) {
            source->size =
                guess_times(source->size, (Guess){seen / old, seen / old, seen / old, 0});
        } else if (can_gain) {
            gain = now > then ? gain : (Guess){1 / gain.high, 1 / gain.likely, 1 / gain.low, 0};
            gain.key = step->work;
            source->size = guess_times(source->size, gain);
            scenario_note_guess(assigner->scenario, leg->job, GUESS_CACHE);
        }
    }
}
