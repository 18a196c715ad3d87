#include "ciplan/model/claims.h"
#include "ciplan/model/donors.h"
#include "ciplan/model/runners.h"

#include <math.h>

Drawer drawer_create(Arena *arena, const Scenario *scenario, uint64_t seed)
{
    const Facts *facts = scenario->facts;
    return (Drawer){.arena = arena,
                    .scenario = scenario,
                    .seed = seed,
                    .weights = NEW_ARRAY(arena, Weights, facts->peers.count * 3),
                    .shares = NEW_ARRAY(arena, TrialValue, facts->families.count)};
}

void drawer_begin_trial(Drawer *drawer, int trial)
{
    drawer->trial = trial + 1;
    drawer->key = hash_mix(hash_mix(0, drawer->seed), (uint64_t)trial);
}

static float usual_delay(const Facts *facts, const Runner *runner)
{
    const Numbers *delays = &runner->delays;
    return delays->count > 0 ? (float)delays->items[(delays->count - 1) / 2] : facts->start_seconds;
}

static void draw_delay(Drawing *drawing, const Role *role, const Fact *fact, Work *work)
{
    const Facts *facts = drawing->facts;
    const Runner *runner = &drawing->drawer->scenario->runners.list.items[work->runner];
    bool is_offset = fact != NULL && fact->job != NONE && facts->jobs.items[fact->job].detached;
    bool moved = role->old_runner != NONE && !is_offset &&
                 (runner->delays.count > 0 || runner->price.runner_class != RUNNER_OWN);
    work->known_delay = INFINITY;
    if (!isnan(facts->options.settings->start_seconds) && !is_offset) {
        work->delay_seconds = facts->start_seconds;
    } else if (fact == NULL || isnan(fact->delay) || moved) {
        work->delay_seconds = usual_delay(facts, runner);
    } else if (fact->state != FACT_UNSTARTED) {
        work->delay_seconds = fact->delay;
    } else {
        Random random = random_for(drawing->key, role->key, PURPOSE_DELAY);
        size_t shorter = numbers_up_to(&runner->delays, fact->delay);
        size_t longer = runner->delays.count - shorter;
        work->known_delay = fact->delay;
        work->delay_seconds =
            longer > 0 ? (float)runner->delays.items[shorter + random_below(&random, longer)]
                       : fact->delay + fmaxf(usual_delay(facts, runner), 1);
    }
}

static void apply_edits(const Scenario *scenario, const Role *role, Time *time)
{
    const bool *removed_steps = scenario->parts.items[role->part].removed_steps;
    if (removed_steps != NULL) {
        float removed = time->whole != NULL && time->whole->record->step_count > 0
                            ? fmaxf(steps_seconds(time->whole->record, removed_steps), 0)
                            : role->removed_seconds;
        time->seconds = fmaxf(time->seconds - removed, fminf(time->seconds, 1));
        time->known_seconds -= removed;
    }
    if (!isnan(role->speed)) {
        time->seconds /= role->speed;
        time->known_seconds /= role->speed;
    }
    if (!isnan(role->fixed_seconds)) {
        bool passes = time->outcome == RESULT_SUCCESS;
        time->seconds = passes ? role->fixed_seconds : fminf(time->seconds, role->fixed_seconds);
        time->known_seconds = isinf(time->known_seconds) ? INFINITY : 0;
        time->at_least = false;
    }
    if (!isnan(role->fails_after_seconds)) {
        *time =
            (Time){role->fails_after_seconds, INFINITY, RESULT_FAILURE, false, time->fact, NULL};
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
static bool is_carried(const Drawing *drawing, const Role *role, FactSpan siblings)
{
    if (drawing->run->first || drawing->source == NULL) {
        return false;
    }
    int task = role->task != NONE && role->estimate.origin == ORIGIN_OWN ? role->task
                                                                         : role->estimate.task;
    if (role->reshard != NULL) {
        size_t count = (size_t)drawing->drawer->scenario->parts.items[role->part].axis.count;
        task = role->reshard->tasks
                   .items[(size_t)role->reshard->index * role->reshard->tasks.count / count];
    }
    return span_fact(siblings, role->task) == NULL && span_fact(siblings, task) == NULL;
}

static void draw_work(Drawing *drawing, FactSpan siblings, int role_index, Work *work)
{
    const Scenario *scenario = drawing->drawer->scenario;
    const Role *role = &scenario->roles.items[role_index];
    work->row = role_index;
    if (is_carried(drawing, role, siblings)) {
        work->carried = true;
        return;
    }
    Time time = role->reshard != NULL ? time_of_shard(drawing, siblings, role)
                                      : time_draw(drawing, siblings, role->job, role->task,
                                                  &role->estimate, role->key);
    const Fact *own = time.fact;
    const Fact *timed = own != NULL ? own : time.whole;
    work->echoes = time.whole != NULL && time.whole->echoes && isnan(role->fails_after_seconds);
    apply_edits(scenario, role, &time);
    if (work->runner == UNKNOWN_RUNNER) {
        work->runner =
            timed != NULL && timed->runner != UNKNOWN_RUNNER ? timed->runner : role->runner;
    }
    draw_delay(drawing, role, timed, work);
    draw_cancellation(drawing->facts, own, work);
    work->known_delay = own == NULL && timed != NULL ? 0 : work->known_delay;
    work->seconds = time.seconds;
    work->known_seconds = time.known_seconds;
    work->outcome = (uint8_t)time.outcome;
    work->at_least = time.at_least || role->is_pattern;
    work->tolerated = failure_is_tolerated(work->leg, drawing->source);
    work->outlives = own != NULL && own->outlives;
    work->passed_on_record = own != NULL && own->state == FACT_PASSED && !drawing->source_is_drawn;
    work->failed_on_record = own != NULL && fact_broke(own);
}

/* What no run has shown is true throughout the even trials and false throughout the odd ones. */
static bool both_ways(const Drawing *drawing)
{
    return drawing->drawer->trial % 2 == 1;
}

static void draw_gate(Drawing *drawing, const JobCast *cast, const PlanJob *planned, SimJob *job)
{
    const Part *part = &drawing->drawer->scenario->parts.items[cast->part];
    const JobFacts *facts = cast->job != NONE ? &drawing->facts->jobs.items[cast->job] : NULL;
    const Gate *gate = facts != NULL ? arrival_gate(drawing->source, cast->job) : NULL;
    int shown = facts != NULL ? facts->gates_open + facts->gates_shut : 0;
    job->gate = true;
    if (gate == NULL && shown > 0 && drawing->run->first) {
        job->guessed = facts->gates_open > 0 && facts->gates_shut > 0;
        gate = arrival_gate(donors_pick(drawing, cast->job), cast->job);
        Random random = random_for(drawing->key, planned->key, PURPOSE_GATE);
        job->gate = random_uniform(&random) * shown < facts->gates_open;
    }
    job->gate = gate != NULL ? gate->state != GATE_SHUT : job->gate;
    if (part->newly_unknown || (shown == 0 && drawing->run->first)) {
        job->guessed = true;
        job->gate = job->gate && both_ways(drawing);
    }
}

/* The run whose legs an elastic job has: this one, or else one that got as far. */
static const Arrival *shows_legs(Drawing *drawing, const JobCast *cast, uint64_t key, SimJob *job)
{
    const JobFacts *facts = &drawing->facts->jobs.items[cast->job];
    const Arrival *run = drawing->source;
    for (int turn = 0; turn < 2; turn++) {
        const Gate *gate = arrival_gate(run, cast->job);
        if (arrival_facts(run, cast->job).count > 0 ||
            (gate != NULL && gate->state == GATE_EMPTY) || (run != NULL && !drawing->run->first)) {
            return run;
        }
        job->guessed = true;
        run = donors_pick(drawing, cast->job);
    }
    Random random = random_for(drawing->key, key, PURPOSE_LEGS);
    return facts->with_legs.count > 0
               ? &drawing->facts->arrivals
                      .items[facts->with_legs.items[random_below(&random, facts->with_legs.count)]]
               : NULL;
}

static void draw_elastic(Drawing *drawing, int index, SimJob *job)
{
    const Scenario *scenario = drawing->drawer->scenario;
    const Cast *cast = drawing->run->cast;
    const PlanJob *planned = &cast->plan->jobs.items[index];
    const Arrival *run = shows_legs(drawing, &cast->jobs[index], planned->key, job);
    FactSpan legs = arrival_facts(run, cast->jobs[index].job);
    job->fails_if_empty = drawing->run->first && empty_matrix_fails(planned, run);
    for (int i = 0; i < legs.count; i++) {
        int role = scenario->role_of_task[legs.items[i].task];
        if (role == NONE) {
            continue;
        }
        int leg = planned->first_leg + planned->leg_count - 1;
        while (leg > planned->first_leg &&
               cast->plan->legs.items[leg].key != scenario->roles.items[role].leg->key) {
            leg--;
        }
        Work *work = &job->works[job->count++];
        work->leg = &cast->plan->legs.items[leg];
        work->runner = cast->runners[leg];
        /* Legs may share a name, and so a task: each is given its own fact first. */
        FactSpan own_first = {legs.items + i, legs.count - i};
        bool repeats = i > 0 && legs.items[i - 1].task == legs.items[i].task;
        draw_work(drawing, repeats ? own_first : legs, role, work);
        work->failed_on_record = work->failed_on_record && run == drawing->source;
        work->passed_on_record = work->passed_on_record && run == drawing->source;
    }
}

static void draw_job(Drawing *drawing, int index, SimJob *job)
{
    const Cast *cast = drawing->run->cast;
    const PlanJob *planned = &cast->plan->jobs.items[index];
    int recorded = cast->jobs[index].job;
    if (planned->condition.unknown.count > 0) {
        draw_gate(drawing, &cast->jobs[index], planned, job);
    }
    const JobFacts *facts = recorded != NONE ? &drawing->facts->jobs.items[recorded] : NULL;
    if (planned->elastic && facts != NULL && (facts->most_legs > 0 || facts->call_was_seen)) {
        draw_elastic(drawing, index, job);
        return;
    }
    FactSpan siblings = arrival_facts(drawing->source, recorded);
    job->fails_if_empty = true;
    for (int leg = planned->first_leg; leg < planned->first_leg + planned->leg_count; leg++) {
        Work *work = &job->works[job->count++];
        work->leg = &cast->plan->legs.items[leg];
        work->runner = cast->runners[leg];
        if (!work->leg->is_call) {
            int of_role = drawing->drawer->scenario->roles.items[cast->roles[leg]].job;
            draw_work(drawing,
                      of_role == recorded ? siblings : arrival_facts(drawing->source, of_role),
                      cast->roles[leg], work);
        }
    }
}

static double person_cancels_at(const Drawing *drawing)
{
    const ScenarioRun *run = drawing->run;
    if (run->own != NULL &&
        (!drawing->source_is_drawn || run->run->conclusion != CONCLUSION_UNKNOWN)) {
        return run->own->person_cancels_at;
    }
    const Arrival *source = drawing->source;
    return source != NULL ? run->at + (source->person_cancels_at - source->at) : NAN;
}

void draw_run(Drawer *drawer, SimRun *run)
{
    const ScenarioRun *info = &drawer->scenario->runs.items[run->arrival];
    Drawing drawing = {.drawer = drawer,
                       .facts = drawer->scenario->facts,
                       .run = info,
                       .key = hash_mix(drawer->key, info->key),
                       .source = info->source};
    if (drawing.source == NULL) {
        drawing.source = donors_pick_source(&drawing);
        drawing.source_is_drawn = drawing.source != NULL;
    }
    run->person_cancels_at = person_cancels_at(&drawing);
    run->works[0].leg = &run->plan->legs.items[0];
    run->jobs[0] = (SimJob){.works = run->works, .count = 1, .guessed = drawing.source_is_drawn};
    run->work_count = 1;
    for (int i = 1; i < (int)run->plan->jobs.count; i++) {
        run->jobs[i].works = run->works + run->work_count;
        draw_job(&drawing, i, &run->jobs[i]);
        run->work_count += run->jobs[i].count;
    }
}
