/* A new number of shards keeps the work and repeats the set-up. The old shards' work is laid end to
 * end and cut anew, which keeps both its sum and its unevenness. */
#include "ciplan/draw/donors.h"

#include <math.h>

static double setup_seconds(RunDraws *draws, const ScenarioLeg *scenario_leg, const Time *old)
{
    const double most_unseen_share = 0.4;
    const ScenarioJob *scenario_job = &draws->trial->scenario->jobs.items[scenario_leg->job];
    double setup = scenario_leg->reshard->setup_seconds;
    if (old->whole != NULL && old->outcome == RESULT_SUCCESS) {
        double work = steps_seconds(old->whole->record, scenario_job->work_steps);
        setup = isnan(work) ? setup : old->seconds - work;
    }
    if (isnan(setup)) {
        Random random =
            random_for(draws->trial->key, hash_text(0, scenario_job->planned->path), PURPOSE_SETUP);
        setup = old->seconds * most_unseen_share * random_uniform(&random);
    }
    return fmin(fmax(setup, 0), old->seconds);
}

Time time_of_shard(RunDraws *draws, FactSpan siblings, const ScenarioLeg *scenario_leg)
{
    const Reshard *reshard = scenario_leg->reshard;
    double width = (double)reshard->legs.count /
                   draws->trial->scenario->jobs.items[scenario_leg->job].axis.count;
    double from = reshard->index * width;
    double until = fmin(from + width, (double)reshard->legs.count);
    Time time = {.outcome = RESULT_SUCCESS};
    double setup = 0;
    double work = 0;
    const double sliver = 1e-6;
    for (int i = (int)(from + sliver); i < until - sliver; i++) {
        const RecordedLeg *recorded_leg = &draws->facts->legs.items[reshard->legs.items[i]];
        Time old = time_draw(draws, siblings, scenario_leg->instance, reshard->legs.items[i],
                             &recorded_leg->estimate, recorded_leg->key);
        double old_setup = setup_seconds(draws, scenario_leg, &old);
        double old_work = old.seconds - old_setup;
        double begin = fmax(from, i) - i;
        double end = fmin(until, i + 1) - i;
        setup += old_setup * (end - begin) / width;
        time.fact = time.fact != NULL ? time.fact : old.fact;
        /* A hang is one test's, and does not split. */
        bool hung = old.at_least && old.seconds > 2 * recorded_leg->estimate.seconds &&
                    recorded_leg->passes.count > 0;
        if (hung && end > 1 - sliver) {
            return old;
        }
        old_work = hung ? fmax(recorded_leg->estimate.seconds - old_setup, 0) : old_work;
        time.at_least = time.at_least || (old.at_least && !hung);
        if (old.outcome == RESULT_SUCCESS) {
            work += old_work * (end - begin);
            continue;
        }
        /* It stopped part of the way. The new shard that holds that test stops there too. */
        double whole_work = fmax(recorded_leg->estimate.seconds - old_setup, fmax(old_work, 1));
        double reached = fmin(old_work / whole_work, 1 - 2 * sliver);
        if (reached >= begin - sliver && reached < end - sliver) {
            time.outcome = old.outcome;
            time.seconds = (float)(old_setup + work + whole_work * fmax(reached - begin, 0));
            return time;
        }
        work += whole_work * (end - begin);
    }
    time.seconds = (float)(setup + work);
    return time;
}
