/* A new cut keeps the work and repeats the set-up. The old legs' work is laid end to end and cut
 * anew, which keeps both its sum and its unevenness. */
#include "ciplan/draw/donors.h"

#include <math.h>

static Time time_of_old(RunDraws *draws, const Split *split, int index)
{
    const RecordedLeg *old = &draws->facts->legs.items[split->legs.items[index]];
    return time_draw(draws, arrival_facts(draws->source, old->instance), old->instance,
                     split->legs.items[index], &old->estimate, old->key);
}

static double setup_seconds(const RunDraws *draws, const Split *split, int index, const Time *old)
{
    const double most_unseen_share = 0.4;
    const StepTimes *times = split->times[index];
    const StepRow *row = old->outcome == RESULT_SUCCESS ? step_times_row(times, old->whole) : NULL;
    double work = 0;
    for (size_t i = 0; row != NULL && i < times->steps.count; i++) {
        work += split->is_work_step[i] && row->seconds[i] > 0 ? row->seconds[i] : 0;
    }
    double setup = work > 0 ? old->seconds - work : split->setup_seconds;
    if (isnan(setup)) {
        Random random = random_for(draws->trial->key, split->key, PURPOSE_SETUP);
        setup = old->seconds * most_unseen_share * random_uniform(&random);
    }
    return fmin(fmax(setup, 0), old->seconds);
}

/* Where a new leg begins, in old legs. Shards are even; parts that people name are not. */
static double cut_at(const RunDraws *draws, const Split *split, int index)
{
    double skew =
        split->is_shard_axis ? 0 : guess_draw(draws->trial, (Guess){0, 0.3F, 0.9F, ~split->key});
    double share = (double)index / split->count;
    return (double)split->legs.count * (share + skew * share * (1 - share));
}

Time time_of_split(RunDraws *draws, const ScenarioLeg *leg)
{
    const Split *split = leg->split;
    if (!split->is_shard_axis && split->likely_repeats != guess_turns(draws->trial, split->key)) {
        return time_of_old(draws, split, leg->split_index % (int)split->legs.count);
    }
    double from = cut_at(draws, split, leg->split_index);
    double until = cut_at(draws, split, leg->split_index + 1);
    Time time = {.outcome = RESULT_SUCCESS};
    double setup = 0;
    double work = 0;
    const double sliver = 1e-6;
    for (int i = (int)(from + sliver); i < until - sliver; i++) {
        const RecordedLeg *recorded = &draws->facts->legs.items[split->legs.items[i]];
        double usual = recorded->estimate.seconds;
        Time old = time_of_old(draws, split, i);
        double old_setup = setup_seconds(draws, split, i, &old);
        double old_work = old.seconds - old_setup;
        double begin = fmax(from, i) - i;
        double end = fmin(until, i + 1) - i;
        setup += old_setup * (end - begin) / (until - from);
        time.fact = time.fact != NULL ? time.fact : old.fact;
        /* A hang is one test's, and does not split. */
        bool hung = old.at_least && old.seconds > 2 * usual && recorded->passes.count > 0;
        if (hung && end > 1 - sliver) {
            return old;
        }
        old_work = hung ? fmax(usual - old_setup, 0) : old_work;
        time.at_least = time.at_least || (old.at_least && !hung);
        if (old.outcome == RESULT_SUCCESS) {
            work += old_work * (end - begin);
            continue;
        }
        /* It stopped part of the way. The new leg that holds that test stops there too. */
        double whole_work = fmax(usual - old_setup, fmax(old_work, 1));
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
