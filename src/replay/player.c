#include "ciplan/replay/stages.h"

struct Player {
    const Scenario *scenario;
    Drawer drawer;
    Sim *sim;
    RunEnded ended;
    void *state;
};

Player *player_create(Arena *arena, const Scenario *scenario, uint64_t seed)
{
    Player *player = NEW(arena, Player);
    *player = (Player){.scenario = scenario,
                       .drawer = drawer_create(arena, scenario, seed),
                       .sim = sim_create(arena, &scenario->world)};
    return player;
}

static void draw(void *player, SimRun *run)
{
    draw_run(&((Player *)player)->drawer, run);
}

static void hand_over(void *state, const SimRun *run)
{
    const Player *player = state;
    player->ended(player->state, run);
}

void player_play(Player *player, int trial, RunEnded ended, void *state)
{
    if (player->scenario->is_record) {
        record_play(player->scenario, ended, state);
        return;
    }
    player->ended = ended;
    player->state = state;
    drawer_begin_trial(&player->drawer, trial);
    sim_trial(player->sim, &(SimHooks){draw, hand_over, player});
}
