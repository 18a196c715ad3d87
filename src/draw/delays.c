/* How long a job waits for its runner, apart from any queue that the loop models. */
#include "ciplan/draw/donors.h"
#include "ciplan/explain/runners.h"

#include <math.h>

static float usual_delay(const Facts *facts, const Runner *runner)
{
    const Numbers *delays = &runner->delays;
    return delays->count > 0 ? (float)delays->items[(delays->count - 1) / 2] : facts->start_seconds;
}

void draw_delay(RunDraws *draws, const ScenarioLeg *scenario_leg, const Fact *fact, Work *work)
{
    const Facts *facts = draws->facts;
    const Runner *runner = &draws->trial->scenario->runners.list.items[work->runner];
    bool is_offset =
        fact != NULL && fact->instance != NONE && facts->instances.items[fact->instance].detached;
    bool moved = scenario_leg->old_runner != NONE && !is_offset &&
                 (runner->delays.count > 0 || runner->price.runner_class != RUNNER_OWN);
    work->known_delay = INFINITY;
    if (!isnan(facts->options.settings->start_seconds) && !is_offset) {
        work->delay_seconds = facts->start_seconds;
    } else if (fact == NULL || isnan(fact->delay) || moved) {
        work->delay_seconds = usual_delay(facts, runner);
    } else if (fact->state != FACT_UNSTARTED) {
        work->delay_seconds = fact->delay;
    } else {
        Random random = random_for(draws->key, scenario_leg->key, PURPOSE_DELAY);
        size_t shorter = numbers_up_to(&runner->delays, fact->delay);
        size_t longer = runner->delays.count - shorter;
        work->known_delay = fact->delay;
        work->delay_seconds =
            longer > 0 ? (float)runner->delays.items[shorter + random_below(&random, longer)]
                       : fact->delay + fmaxf(usual_delay(facts, runner), 1);
    }
}
