#include "ciplan/draw/donors.h"
#include "ciplan/explain/claims.h"
#include "ciplan/explain/runners.h"

#include <math.h>

TrialDraws trial_draws_create(Arena *arena, const Scenario *scenario, uint64_t seed)
{
    const Facts *facts = scenario->facts;
    return (TrialDraws){.arena = arena,
                        .scenario = scenario,
                        .seed = seed,
                        .weights = NEW_ARRAY(arena, Weights, facts->peers.count * 3),
                        .shares = NEW_ARRAY(arena, TrialValue, facts->jobs.count)};
}

void trial_draws_begin(TrialDraws *trial, int number)
{
    trial->trial = number + 1;
    trial->key = hash_mix(hash_mix(0, trial->seed), (uint64_t)number);
}

static float usual_delay(const Facts *facts, const Runner *runner)
{
    const Numbers *delays = &runner->delays;
    return delays->count > 0 ? (float)delays->items[(delays->count - 1) / 2] : facts->start_seconds;
}

static void draw_delay(RunDraws *draws, const ScenarioLeg *scenario_leg, const Fact *fact,
                       Work *work)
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

static void apply_edits(const Scenario *scenario, const ScenarioLeg *scenario_leg, Time *time)
{
    const bool *removed_steps = scenario->jobs.items[scenario_leg->job].removed_steps;
    if (removed_steps != NULL) {
        float removed = time->whole != NULL && time->whole->record->step_count > 0
                            ? fmaxf(steps_seconds(time->whole->record, removed_steps), 0)
                            : scenario_leg->removed_seconds;
        time->seconds = fmaxf(time->seconds - removed, fminf(time->seconds, 1));
        time->known_seconds -= removed;
    }
    if (!isnan(scenario_leg->speed)) {
        time->seconds /= scenario_leg->speed;
        time->known_seconds /= scenario_leg->speed;
    }
    if (!isnan(scenario_leg->fixed_seconds)) {
        bool passes = time->outcome == RESULT_SUCCESS;
        time->seconds = passes ? scenario_leg->fixed_seconds
                               : fminf(time->seconds, scenario_leg->fixed_seconds);
        time->known_seconds = isinf(time->known_seconds) ? INFINITY : 0;
        time->at_least = false;
    }
    if (!isnan(scenario_leg->fails_after_seconds)) {
        *time = (Time){
            scenario_leg->fails_after_seconds, INFINITY, RESULT_FAILURE, false, time->fact, NULL};
    }
}

static void draw_cancellation(const Facts *facts, const Fact *fact, Work *work)
{
    bool recorded = fact != NULL && !isnan(fact->cancel_seconds);
    bool timed_out = recorded && fact->cause == CAUSE_TIMEOUT;
    bool given = !isnan(facts->options.settings->cancel_seconds);
    work->cancel_seconds =
        recorded && !timed_out && !given ? fact->cancel_seconds : facts->cancel_seconds;
    work->overshoot_seconds = timed_out ? fact->cancel_seconds : 0;
}

/* A re-run repeats what it repeated then; a new leg goes with the sibling that it is estimated
 * from. */
static bool is_carried(const RunDraws *draws, const ScenarioLeg *scenario_leg, FactSpan siblings)
{
    if (draws->run->first || draws->source == NULL) {
        return false;
    }
    int recorded_leg = scenario_leg->leg_id != NONE && scenario_leg->estimate.origin == ORIGIN_OWN
                           ? scenario_leg->leg_id
                           : scenario_leg->estimate.leg_id;
    if (scenario_leg->reshard != NULL) {
        size_t count = (size_t)draws->trial->scenario->jobs.items[scenario_leg->job].axis.count;
        recorded_leg = scenario_leg->reshard->legs.items[(size_t)scenario_leg->reshard->index *
                                                         scenario_leg->reshard->legs.count / count];
    }
    return span_fact(siblings, scenario_leg->leg_id) == NULL &&
           span_fact(siblings, recorded_leg) == NULL;
}

static void draw_work(RunDraws *draws, FactSpan siblings, int leg_index, Work *work)
{
    const Scenario *scenario = draws->trial->scenario;
    const ScenarioLeg *scenario_leg = &scenario->legs.items[leg_index];
    work->row = leg_index;
    if (is_carried(draws, scenario_leg, siblings)) {
        work->carried = true;
        return;
    }
    Time time = scenario_leg->reshard != NULL
                    ? time_of_shard(draws, siblings, scenario_leg)
                    : time_draw(draws, siblings, scenario_leg->instance, scenario_leg->leg_id,
                                &scenario_leg->estimate, scenario_leg->key);
    const Fact *own = time.fact;
    const Fact *timed = own != NULL ? own : time.whole;
    work->echoes =
        time.whole != NULL && time.whole->echoes && isnan(scenario_leg->fails_after_seconds);
    apply_edits(scenario, scenario_leg, &time);
    if (work->runner == UNKNOWN_RUNNER) {
        work->runner =
            timed != NULL && timed->runner != UNKNOWN_RUNNER ? timed->runner : scenario_leg->runner;
    }
    draw_delay(draws, scenario_leg, timed, work);
    draw_cancellation(draws->facts, own, work);
    work->known_delay = own == NULL && timed != NULL ? 0 : work->known_delay;
    work->seconds = time.seconds;
    work->known_seconds = time.known_seconds;
    work->outcome = (uint8_t)time.outcome;
    work->at_least = time.at_least || scenario_leg->is_pattern;
    work->tolerated = failure_is_tolerated(work->leg, draws->source);
    work->outlives = own != NULL && own->outlives;
    work->passed_on_record = own != NULL && own->state == FACT_PASSED && !draws->source_is_drawn;
    work->failed_on_record = own != NULL && fact_broke(own);
}

/* What no run has shown is true throughout the even trials and false throughout the odd ones. */
static bool both_ways(const RunDraws *draws)
{
    return draws->trial->trial % 2 == 1;
}

static void draw_gate(RunDraws *draws, const JobLink *links, const PlanJob *planned, SimJob *job)
{
    const ScenarioJob *scenario_job = &draws->trial->scenario->jobs.items[links->job];
    const JobInstance *facts =
        links->instance != NONE ? &draws->facts->instances.items[links->instance] : NULL;
    const Gate *gate = facts != NULL ? arrival_gate(draws->source, links->instance) : NULL;
    int shown = facts != NULL ? facts->gates_open + facts->gates_shut : 0;
    job->gate = true;
    if (gate == NULL && shown > 0 && draws->run->first) {
        job->guessed = facts->gates_open > 0 && facts->gates_shut > 0;
        gate = arrival_gate(donors_pick(draws, links->instance), links->instance);
        Random random = random_for(draws->key, planned->key, PURPOSE_GATE);
        job->gate = random_uniform(&random) * shown < facts->gates_open;
    }
    job->gate = gate != NULL ? gate->state != GATE_SHUT : job->gate;
    if (scenario_job->newly_unknown || (shown == 0 && draws->run->first)) {
        job->guessed = true;
        job->gate = job->gate && both_ways(draws);
    }
}

/* The run whose legs an elastic job has: this one, or else one that got as far. */
static const Arrival *shows_legs(RunDraws *draws, const JobLink *links, uint64_t key, SimJob *job)
{
    const JobInstance *facts = &draws->facts->instances.items[links->instance];
    const Arrival *run = draws->source;
    for (int turn = 0; turn < 2; turn++) {
        const Gate *gate = arrival_gate(run, links->instance);
        if (arrival_facts(run, links->instance).count > 0 ||
            (gate != NULL && gate->state == GATE_EMPTY) || (run != NULL && !draws->run->first)) {
            return run;
        }
        job->guessed = true;
        run = donors_pick(draws, links->instance);
    }
    Random random = random_for(draws->key, key, PURPOSE_LEGS);
    return facts->with_legs.count > 0
               ? &draws->facts->arrivals
                      .items[facts->with_legs.items[random_below(&random, facts->with_legs.count)]]
               : NULL;
}

static void draw_elastic(RunDraws *draws, int index, SimJob *job)
{
    const Scenario *scenario = draws->trial->scenario;
    const PlanLinks *links = draws->run->links;
    const PlanJob *planned = &links->plan->jobs.items[index];
    const Arrival *run = shows_legs(draws, &links->jobs[index], planned->key, job);
    FactSpan legs = arrival_facts(run, links->jobs[index].instance);
    job->fails_if_empty = draws->run->first && empty_matrix_fails(planned, run);
    for (int i = 0; i < legs.count; i++) {
        int scenario_leg = scenario->leg_of_recorded[legs.items[i].leg_id];
        if (scenario_leg == NONE) {
            continue;
        }
        int leg = planned->first_leg + planned->leg_count - 1;
        while (leg > planned->first_leg && links->plan->legs.items[leg].key !=
                                               scenario->legs.items[scenario_leg].planned->key) {
            leg--;
        }
        Work *work = &job->works[job->count++];
        work->leg = &links->plan->legs.items[leg];
        work->runner = links->runners[leg];
        /* Legs may share a name, and so a recorded leg: each is given its own fact first. */
        FactSpan own_first = {legs.items + i, legs.count - i};
        bool repeats = i > 0 && legs.items[i - 1].leg_id == legs.items[i].leg_id;
        draw_work(draws, repeats ? own_first : legs, scenario_leg, work);
        work->failed_on_record = work->failed_on_record && run == draws->source;
        work->passed_on_record = work->passed_on_record && run == draws->source;
    }
}

static void draw_job(RunDraws *draws, int index, SimJob *job)
{
    const PlanLinks *links = draws->run->links;
    const PlanJob *planned = &links->plan->jobs.items[index];
    int recorded = links->jobs[index].instance;
    if (planned->condition.unknown.count > 0) {
        draw_gate(draws, &links->jobs[index], planned, job);
    }
    const JobInstance *facts = recorded != NONE ? &draws->facts->instances.items[recorded] : NULL;
    if (planned->elastic && facts != NULL && (facts->most_legs > 0 || facts->call_was_seen)) {
        draw_elastic(draws, index, job);
        return;
    }
    FactSpan siblings = arrival_facts(draws->source, recorded);
    job->fails_if_empty = true;
    for (int leg = planned->first_leg; leg < planned->first_leg + planned->leg_count; leg++) {
        Work *work = &job->works[job->count++];
        work->leg = &links->plan->legs.items[leg];
        work->runner = links->runners[leg];
        if (!work->leg->is_call) {
            int of_leg = draws->trial->scenario->legs.items[links->legs[leg]].instance;
            draw_work(draws, of_leg == recorded ? siblings : arrival_facts(draws->source, of_leg),
                      links->legs[leg], work);
        }
    }
}

static double person_cancels_at(const RunDraws *draws)
{
    const ScenarioRun *run = draws->run;
    if (run->own != NULL &&
        (!draws->source_is_drawn || run->run->conclusion != CONCLUSION_UNKNOWN)) {
        return run->own->person_cancels_at;
    }
    const Arrival *source = draws->source;
    return source != NULL ? run->at + (source->person_cancels_at - source->at) : NAN;
}

void draw_run(TrialDraws *trial, SimRun *run)
{
    const ScenarioRun *info = &trial->scenario->runs.items[run->arrival];
    RunDraws draws = {.trial = trial,
                      .facts = trial->scenario->facts,
                      .run = info,
                      .key = hash_mix(trial->key, info->key),
                      .source = info->source};
    if (draws.source == NULL) {
        draws.source = donors_pick_source(&draws);
        draws.source_is_drawn = draws.source != NULL;
    }
    run->person_cancels_at = person_cancels_at(&draws);
    run->works[0].leg = &run->plan->legs.items[0];
    run->jobs[0] = (SimJob){.works = run->works, .count = 1, .guessed = draws.source_is_drawn};
    run->work_count = 1;
    for (int i = 1; i < (int)run->plan->jobs.count; i++) {
        run->jobs[i].works = run->works + run->work_count;
        draw_job(&draws, i, &run->jobs[i]);
        run->work_count += run->jobs[i].count;
    }
}
