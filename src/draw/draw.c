/* Draws a run: its conditions, its legs, and for each leg a time, an outcome and a delay. */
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
    trial->doubts = number < 0;
    number = number < 0 ? -1 - number : number;
    trial->trial = number + 1;
    trial->key = hash_mix(hash_mix(0, trial->seed), (uint64_t)number);
}

static void apply_suppositions(const ScenarioLeg *scenario_leg, Time *time)
{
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

static bool was_run_again(const RunDraws *draws, int leg_id)
{
    const Facts *facts = draws->facts;
    return leg_id != NONE &&
           span_fact_of_any_work(facts,
                                 arrival_facts(draws->source, facts->legs.items[leg_id].instance),
                                 leg_id) != NULL;
}

/* A re-run repeats what it repeated then. A new leg goes with those that its work comes from. */
static bool is_carried(const RunDraws *draws, const ScenarioLeg *leg)
{
    if (draws->run->first || draws->source == NULL) {
        return false;
    }
    const Split *split = leg->split;
    int guide =
        split != NULL
            ? split->legs.items[(size_t)leg->split_index * split->legs.count / (size_t)split->count]
            : leg->estimate.leg_id;
    bool again = was_run_again(draws, leg->leg_id) || was_run_again(draws, leg->same_id) ||
                 was_run_again(draws, guide);
    for (size_t i = 0; leg->rework != NULL && split == NULL && i < leg->rework->sources.count;
         i++) {
        const StepSource *source = &leg->rework->sources.items[i];
        again = again || (source->from != NULL && !source->is_borrowed &&
                          was_run_again(draws, source->from->leg_id));
    }
    return !again;
}

static Time time_of_leg(RunDraws *draws, FactSpan siblings, const ScenarioLeg *leg)
{
    if (leg->same_id != NONE) {
        const RecordedLeg *same = &draws->facts->legs.items[leg->same_id];
        FactSpan own = arrival_facts(draws->source, same->instance);
        if (span_fact(own, leg->same_id) != NULL) {
            return time_draw(draws, own, same->instance, leg->same_id, &same->estimate, same->key);
        }
    }
    Time time = leg->split != NULL ? time_of_split(draws, leg)
                                   : time_draw(draws, siblings, leg->instance, leg->leg_id,
                                               &leg->estimate, leg->key);
    if (leg->rework != NULL) {
        time = time_reworked(draws, leg, time);
    }
    if (leg->pace.low != 1 || leg->pace.high != 1) {
        float pace = (float)guess_draw(draws->trial, leg->pace);
        time.seconds *= pace;
        time.known_seconds *= pace;
    }
    return time;
}

static void draw_work(RunDraws *draws, FactSpan siblings, int leg_index, Work *work)
{
    const Scenario *scenario = draws->trial->scenario;
    const ScenarioLeg *scenario_leg = &scenario->legs.items[leg_index];
    work->row = leg_index;
    if (is_carried(draws, scenario_leg)) {
        work->carried = true;
        return;
    }
    Time time = time_of_leg(draws, siblings, scenario_leg);
    const Fact *own = time.fact;
    const Fact *timed = own != NULL ? own : time.whole;
    work->echoes =
        time.whole != NULL && time.whole->echoes && isnan(scenario_leg->fails_after_seconds);
    apply_suppositions(scenario_leg, &time);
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
    work->failed_on_record = own != NULL && fact_broke(own) && time.outcome == RESULT_FAILURE;
}

/* A new condition that no run shows claims no saving: the job is likely to run. One that the runs
 * had and never reached is true in every other trial. */
static void draw_gate(RunDraws *draws, const JobLink *link, const PlanJob *planned, SimJob *job)
{
    job->gate = true;
    if (link->gate_instance == NONE) {
        job->gate = !guess_turns(draws->trial, hash_text(0, planned->condition.unknown.items[0]));
        return;
    }
    const JobInstance *seen = &draws->facts->instances.items[link->gate_instance];
    const Gate *gate = arrival_gate(draws->source, link->gate_instance);
    int shown = seen->gates_open + seen->gates_shut;
    if (gate == NULL && draws->run->first) {
        job->guessed = shown == 0 || (seen->gates_open > 0 && seen->gates_shut > 0);
        gate = shown > 0
                   ? arrival_gate(donors_pick(draws, link->gate_instance), link->gate_instance)
                   : NULL;
        Random random =
            random_for(draws->key, draws->facts->jobs.items[seen->job_id].key, PURPOSE_GATE);
        job->gate = shown > 0 ? random_uniform(&random) * shown < seen->gates_open
                              : draws->trial->trial % 2 == 1;
    }
    job->gate = gate != NULL ? gate->state != GATE_SHUT : job->gate;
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
