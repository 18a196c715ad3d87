/* Plays one trial: draws, the queues that an edit changes, and the event loop. */
#include "ciplan/replay/queues.h"
#include "ciplan/replay/stages.h"

struct Simulator {
    const Scenario *scenario;
    TrialDraws trial;
    Sim *sim;
    Queues *queues; /* NULL where they stay as recorded */
    RunEnded ended;
    void *state;
};

Simulator *simulator_create(Arena *arena, const Scenario *scenario, uint64_t seed)
{
    Simulator *simulator = NEW(arena, Simulator);
    *simulator = (Simulator){.scenario = scenario,
                             .trial = trial_draws_create(arena, scenario, seed),
                             .sim = sim_create(arena, &scenario->world)};
    if (scenario->queue_edit != NULL) {
        simulator->queues = queues_create(arena, scenario, seed);
    }
    return simulator;
}

static void draw(void *state, SimRun *run)
{
    Simulator *simulator = state;
    draw_run(&simulator->trial, run);
    if (simulator->queues != NULL) {
        queues_apply(simulator->queues, run);
    }
}

static void hand_over(void *state, const SimRun *run)
{
    const Simulator *simulator = state;
    simulator->ended(simulator->state, run);
}

void simulator_play(Simulator *simulator, int trial, RunEnded ended, void *state)
{
    if (simulator->scenario->is_record) {
        record_play(simulator->scenario, ended, state);
        return;
    }
    simulator->ended = ended;
    simulator->state = state;
    trial_draws_begin(&simulator->trial, trial);
    if (simulator->queues != NULL) {
        queues_model_trial(simulator->queues, trial);
    }
    sim_trial(simulator->sim, &(SimHooks){draw, hand_over, simulator});
}
