/* How long a job waits for its runner, apart from any queue that the loop models. */
#include "ciplan/draw/donors.h"
#include "ciplan/explain/runners.h"

#include <math.h>

static float usual_delay(const Facts *facts, const Runner *runner)
{
    const Numbers *delays = &runner->delays;
    return delays->count > 0 ? (float)delays->items[(delays->count - 1) / 2] : facts->start_seconds;
}

/* Whether the recorded wait was for another runner than this one. Where nothing is known of the new
 * runner, that wait is still the best guess. */
static bool waited_elsewhere(const Scenario *scenario, const ScenarioLeg *leg, const Fact *fact,
                             int runner)
{
    const Runner *now = &scenario->runners.list.items[runner];
    int pool = scenario->fleet->uses.items[runner].pool;
    int old_pool = scenario->fleet->uses.items[fact->runner].pool;
    bool is_known = now->delays.count > 0 || now->price.runner_class != RUNNER_OWN ||
                    pool != NONE ||
                    (old_pool != NONE && scenario->world.runners.items[runner].pool_count > 0);
    return is_known &&
           (leg->old_runner != NONE ||
            (pool != old_pool && !runners_agree(now, &scenario->runners.list.items[fact->runner])));
}

/* One that lasts longer than the job was seen to wait. */
static float longer_delay(const RunDraws *draws, const ScenarioLeg *leg, const Runner *runner,
                          float waited)
{
    Random random = random_for(draws->key, leg->key, PURPOSE_DELAY);
    size_t shorter = numbers_up_to(&runner->delays, waited);
    size_t longer = runner->delays.count - shorter;
    return longer > 0 ? (float)runner->delays.items[shorter + random_below(&random, longer)]
                      : waited + fmaxf(usual_delay(draws->facts, runner), 1);
}

/* On a pool, the part of the delay that was spent in its queue is kept apart: an edit changes it.
 */
static void split_delay(const Fact *fact, Work *work)
{
    work->machine = fact != NULL ? fact->machine : NONE;
    float own = fact != NULL ? fmaxf(fact->delay - fact->queue, 0) : 0;
    work->queue_seconds = work->delay_seconds - own;
    work->delay_seconds = own;
}

void draw_delay(RunDraws *draws, const ScenarioLeg *scenario_leg, const Fact *fact, Work *work)
{
    const Facts *facts = draws->facts;
    const Scenario *scenario = draws->trial->scenario;
    const Runner *runner = &scenario->runners.list.items[work->runner];
    int pool = scenario->fleet->uses.items[work->runner].pool;
    bool is_offset =
        fact != NULL && fact->instance != NONE && facts->instances.items[fact->instance].detached;
    bool is_given = !isnan(facts->options.settings->start_seconds) && !is_offset;
    if (fact != NULL && !is_offset &&
        waited_elsewhere(scenario, scenario_leg, fact, work->runner)) {
        fact = NULL;
    }
    work->known_delay = INFINITY;
    if (is_given && pool == NONE) {
        work->delay_seconds = facts->start_seconds;
        return;
    }
    /* Under max-parallel a leg's queue began with its turn. */
    bool was_held = fact != NULL && isnan(fact->delay) && !isnan(fact->queue) &&
                    scenario->world.runners.items[work->runner].pool_count == 0;
    if (fact == NULL || isnan(fact->delay)) {
        work->delay_seconds = was_held ? fact->queue : usual_delay(facts, runner);
    } else if (fact->state != FACT_UNSTARTED) {
        work->delay_seconds = fact->delay;
    } else {
        work->known_delay = fact->delay;
        work->delay_seconds = longer_delay(draws, scenario_leg, runner, fact->delay);
    }
    if (pool != NONE || was_held) {
        split_delay(fact, work);
    }
    if (is_given) {
        float pickup = facts->pools.list.items[pool].pickup_seconds;
        work->queue_seconds = fmaxf(work->queue_seconds - pickup, 0);
        work->delay_seconds = facts->start_seconds;
    }
}
