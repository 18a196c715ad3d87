/* Gives each leg the recorded leg whose facts it takes: one that did the same work; else the one
 * that it was, or that it is cut from; else an estimate from its siblings or its steps. */
#include "ciplan/scenario/legs.h"

#include "ciplan/explain/estimate.h"
#include "ciplan/explain/runners.h"
#include "ciplan/lineage/lineage.h"

#include <math.h>
#include <string.h>

const LegSteps *assigner_steps(Assigner *assigner, const ScenarioLeg *leg)
{
    const LegSteps **known = &assigner->steps[leg - assigner->scenario->legs.items];
    if (*known == NULL) {
        LegSteps steps = plan_leg_steps(assigner->arena, leg->plan, leg->planned);
        *known = arena_copy(assigner->arena, &steps, 1, sizeof steps);
    }
    return *known;
}

static bool shape_has(const Indexes *shape, int leg_id)
{
    bool has = false;
    EACH (id, *shape) {
        has |= *id == leg_id;
    }
    return has;
}

/* Of the versions that enough runs show: one with just this work, else the base, else the latest.
 * `job` may be NULL. */
static const Indexes *choose_shape(const Assigner *assigner, const RecordedJob *recorded,
                                   const ScenarioJob *job)
{
    static const Indexes NO_LEGS = {0};
    const Facts *facts = assigner->facts;
    const Indexes *best = recorded->shapes.count == 1 ? &recorded->shapes.items[0].legs : &NO_LEGS;
    size_t best_score = 0;
    for (size_t i = 0; recorded->shapes.count > 1 && i < recorded->shapes.count; i++) {
        const JobShape *shape = &recorded->shapes.items[i];
        size_t passes = 0;
        EACH (id, shape->legs) {
            size_t own = facts->legs.items[*id].passes.count;
            passes = own > passes ? own : passes;
        }
        bool is_same = job != NULL;
        for (size_t k = 0; is_same && k < job->legs.count; k++) {
            is_same =
                shape_has(&shape->legs, assigner->scenario->legs.items[job->legs.items[k]].same_id);
        }
        bool is_base = shape->version == facts->workflows.items[recorded->workflow_id].base;
        size_t rank = is_same ? 3U : is_base ? 2U : isnan(shape->version->since) ? 0U : 1U;
        size_t score = 4 * (passes < ENOUGH_PASSES ? passes : (size_t)ENOUGH_PASSES) + rank;
        best = score >= best_score ? &shape->legs : best;
        best_score = score >= best_score ? score : best_score;
    }
    return best;
}

const Indexes *assigner_shape(Assigner *assigner, int job_id)
{
    if (assigner->shapes[job_id] == NULL) {
        assigner->shapes[job_id] =
            choose_shape(assigner, &assigner->facts->jobs.items[job_id], NULL);
    }
    return assigner->shapes[job_id];
}

int recorded_runner(const RecordedLeg *leg)
{
    return leg->runners.count > 0 ? leg->runners.items[leg->runners.count - 1] : UNKNOWN_RUNNER;
}

static bool has_moved(const Assigner *assigner, const ScenarioLeg *leg, const RecordedLeg *recorded)
{
    const Runner *runners = assigner->scenario->runners.list.items;
    bool moved = leg->runner != UNKNOWN_RUNNER && recorded->runners.count > 0;
    EACH (runner, recorded->runners) {
        moved = moved && !runners_agree(&runners[leg->runner], &runners[*runner]) &&
                !runners_alike(&runners[leg->runner], &runners[*runner]);
    }
    return moved;
}

void leg_take(Assigner *assigner, ScenarioLeg *leg, int leg_id)
{
    const RecordedLeg *recorded = &assigner->facts->legs.items[leg_id];
    leg->leg_id = leg_id;
    leg->instance = recorded->instance;
    leg->key = recorded->key;
    leg->estimate = recorded->estimate;
    leg->same_id = leg->same_id != leg_id ? leg->same_id : NONE;
    leg->old_runner = has_moved(assigner, leg, recorded) ? recorded_runner(recorded) : NONE;
    leg->runner = leg->runner != UNKNOWN_RUNNER ? leg->runner : recorded_runner(recorded);
    assigner->is_kept[recorded->stable_id] = true;
}

static bool is_open(const ScenarioLeg *leg)
{
    return leg->leg_id == NONE && leg->split == NULL;
}

static void settle_same_work(Assigner *assigner, const ScenarioJob *job)
{
    const Facts *facts = assigner->facts;
    ScenarioLeg *legs = assigner->scenario->legs.items;
    EACH (index, job->legs) {
        legs[*index].same_id =
            index_get(&facts->legs_by_key, work_key(job->job_id, legs[*index].work));
    }
    const Indexes *shape = choose_shape(assigner, &facts->jobs.items[job->job_id], job);
    assigner->shapes[job->job_id] = shape;
    assigner->has_job[job->job_id] = true;
    bool stands_alone =
        assigner->scenario->lineage == NULL || facts->jobs.items[job->job_id].shapes.count == 1;
    EACH (index, job->legs) {
        int same = legs[*index].same_id;
        if (same != NONE &&
            (stands_alone || facts->legs.items[same].passes.count >= ENOUGH_PASSES ||
             shape_has(shape, same))) {
            leg_take(assigner, &legs[*index], same);
            assigner->is_settled[*index] = true;
        }
    }
}

/* Jobs that are folded into a matrix live on as its values. */
static void take_folded_jobs(Assigner *assigner, ScenarioLeg *leg)
{
    const Facts *facts = assigner->facts;
    for (int id = 0; id < (int)facts->jobs.count && is_open(leg); id++) {
        const RecordedJob *old = &facts->jobs.items[id];
        bool is_free =
            !assigner->has_job[id] || id == assigner->scenario->jobs.items[leg->job].job_id;
        EACH (axis, leg->planned->axes) {
            if (is_free && old->workflow_id == leg->workflow_id &&
                old->planned->job->uses == NULL && key_equal(axis->value, old->planned->job->id) &&
                assigner_shape(assigner, id)->count == 1) {
                leg_take(assigner, leg, assigner_shape(assigner, id)->items[0]);
            }
        }
    }
}

/* The pattern stands for the legs of an elastic job. */
static bool is_planned(const RecordedLeg *leg)
{
    return leg->name == leg->planned->name;
}

static void pair_by_values(Assigner *assigner, const ScenarioJob *job)
{
    const Facts *facts = assigner->facts;
    ScenarioLeg *legs = assigner->scenario->legs.items;
    const Indexes *shape = assigner_shape(assigner, job->job_id);
    for (int is_call = 0; is_call < 2; is_call++) {
        AxesList sides[2] = {0};
        Indexes old_ids = {0};
        Indexes new_ids = {0};
        EACH (id, *shape) {
            const RecordedLeg *old = &facts->legs.items[*id];
            if (!assigner->is_kept[old->stable_id] && old->planned->is_call == is_call &&
                is_planned(old)) {
                PUSH(assigner->arena, sides[0], old->planned->axes);
                PUSH(assigner->arena, old_ids, *id);
            }
        }
        EACH (index, job->legs) {
            if (is_open(&legs[*index]) && legs[*index].planned->is_call == is_call) {
                PUSH(assigner->arena, sides[1], legs[*index].planned->axes);
                PUSH(assigner->arena, new_ids, *index);
            }
        }
        const int *former = legs_pair(assigner->arena, &sides[0], &sides[1]);
        for (size_t i = 0; i < new_ids.count && old_ids.items != NULL; i++) {
            ScenarioLeg *leg = &legs[new_ids.items[i]];
            const RecordedLeg *old =
                former[i] != NONE ? &facts->legs.items[old_ids.items[former[i]]] : NULL;
            if (old != NULL) {
                leg_take(assigner, leg, old_ids.items[former[i]]);
                leg->adapted =
                    !text_equal(old->name, leg->planned->name) &&
                    axes_values_key(&old->planned->axes) != axes_values_key(&leg->planned->axes);
            }
        }
    }
}

/* Records that fit no job then, or no leg of this one, may have had the name that it has now. A few
 * of them are mostly of the edit's own trials, with cold caches: its siblings then say more. */
static void take_namesake(Assigner *assigner, ScenarioLeg *leg)
{
    const Facts *facts = assigner->facts;
    int named = index_get(&facts->legs_by_key, name_key(leg->workflow_id, leg->planned->name));
    const RecordedLeg *recorded = named != NONE ? &facts->legs.items[named] : NULL;
    if (recorded != NULL && !leg->planned->is_call && recorded->executions > 0 &&
        !assigner->is_kept[recorded->stable_id] &&
        (leg->estimate.origin != ORIGIN_SIBLINGS || recorded->passes.count >= ENOUGH_PASSES)) {
        leg_take(assigner, leg, named);
    }
}

static int nearest_sibling(const Assigner *assigner, const ScenarioLeg *leg, const Indexes *shape)
{
    int nearest = NONE;
    size_t most = 0;
    EACH (id, *shape) {
        const PlanLeg *planned = assigner->facts->legs.items[*id].planned;
        size_t score = 1 + axes_shared(&leg->planned->axes, &planned->axes);
        if (planned->is_call == leg->planned->is_call && score > most) {
            nearest = *id;
            most = score;
        }
    }
    return nearest;
}

static void estimate_unseen(Assigner *assigner, const ScenarioJob *job, ScenarioLeg *leg,
                            const AxisEffects **effects)
{
    const Facts *facts = assigner->facts;
    const Indexes *shape = job->job_id != NONE ? assigner_shape(assigner, job->job_id) : NULL;
    if (shape != NULL && *effects == NULL) {
        *effects = effects_fit(assigner->arena, facts, shape);
    }
    leg->estimate = estimate_leg(facts, *effects, job->workflow->path, job->planned->job,
                                 leg->planned->name, &leg->planned->axes);
    int guide = leg->estimate.leg_id == NONE && shape != NULL
                    ? nearest_sibling(assigner, leg, shape)
                    : leg->estimate.leg_id;
    if (guide != NONE) {
        leg->instance = facts->legs.items[guide].instance;
        leg->runner = leg->runner != UNKNOWN_RUNNER ? leg->runner
                                                    : recorded_runner(&facts->legs.items[guide]);
    }
}

static void assign_rest(Assigner *assigner, const ScenarioJob *job)
{
    const AxisEffects *effects = NULL;
    EACH (index, job->legs) {
        ScenarioLeg *leg = &assigner->scenario->legs.items[*index];
        if (is_open(leg) && leg->same_id != NONE) {
            leg_take(assigner, leg, leg->same_id);
            assigner->is_settled[*index] = true;
        }
        if (is_open(leg)) {
            estimate_unseen(assigner, job, leg, &effects);
            take_namesake(assigner, leg);
        }
        int home = is_open(leg) && leg->estimate.origin == ORIGIN_DEFAULT && !leg->is_pattern &&
                           !job_is_brief(job->planned->job)
                       ? leg_find_by_steps(assigner, leg)
                       : NONE;
        if (home != NONE) {
            leg_take(assigner, leg, home);
            leg->adapted = true;
        }
    }
}

/* Work that no step accounts for may have gone into a job that is new. */
static float longest_lost_seconds(Assigner *assigner, int workflow_id)
{
    const Facts *facts = assigner->facts;
    float longest = 0;
    EACH (old, facts->legs) {
        if (old->workflow_id == workflow_id && old->job_id != NONE &&
            !assigner->has_job[old->job_id] && !assigner->is_kept[old->stable_id]) {
            longest = fmaxf(longest, old->passes.count > 0 ? old->estimate.seconds : 0);
        }
    }
    return longest;
}

static bool job_rests_on(const RecordedJob *job, const char *path)
{
    EACH (leg, job->planned->expanded->legs) {
        if (strings_contain(&leg->unresolved, path)) {
            return true;
        }
    }
    return false;
}

static void note_new_variables(Assigner *assigner, const ScenarioLeg *leg)
{
    Scenario *scenario = assigner->scenario;
    int job_id = scenario->jobs.items[leg->job].job_id;
    const char *labels = leg->planned->labels;
    if (!leg->plan->jobs.items[leg->planned->job].elastic &&
        (leg->planned->is_call || (labels != NULL && strchr(labels, UNKNOWN_PART) == NULL))) {
        return;
    }
    EACH (path, leg->planned->expanded->unresolved) {
        bool is_variable = text_starts_with(*path, "vars.");
        if (job_id == NONE ? is_variable
                           : !job_rests_on(&assigner->facts->jobs.items[job_id], *path)) {
            scenario_note_guess(scenario, leg->job, GUESS_VARIABLE);
            if (is_variable) {
                strings_add_once(scenario->arena, &scenario->new_variables, *path);
            }
        }
    }
}

static void follow_edits(Assigner *assigner, ScenarioLeg *leg)
{
    Scenario *scenario = assigner->scenario;
    int home = leg->split != NULL    ? leg->split->legs.items[0]
               : leg->leg_id != NONE ? leg->leg_id
                                     : leg->estimate.leg_id;
    if (leg->planned->expanded != NULL) {
        note_new_variables(assigner, leg);
    }
    if (leg->planned->is_call) {
        return;
    }
    if (home != NONE && assigner->facts->legs.items[home].planned != NULL) {
        leg_rework(assigner, leg, home);
    }
    if (leg->old_runner != NONE) {
        leg_weigh_runner(assigner, leg, home);
    }
    if (home == NONE && leg->estimate.origin == ORIGIN_DEFAULT && !assigner->facts->made_up) {
        bool is_brief = leg->estimate.seconds < DEFAULT_JOB_SECONDS;
        float lost =
            is_brief ? 0 : longest_lost_seconds(assigner, leg->workflow_id) / DEFAULT_JOB_SECONDS;
        leg->pace = (Guess){1 / NEW_JOB_DOUBT, 1, fmaxf(NEW_JOB_DOUBT, 2 * lost),
                            key_hash(scenario->jobs.items[leg->job].planned->path)};
        scenario_note_guess(scenario, leg->job, GUESS_NEW_JOB);
    }
}

/* Each name that the history shows for an elastic job is a leg of its own, with the times of the
 * version that stands for the job. */
static void add_seen_legs(Assigner *assigner, size_t pattern_index)
{
    Scenario *scenario = assigner->scenario;
    const Facts *facts = assigner->facts;
    ScenarioLeg pattern = scenario->legs.items[pattern_index];
    int job_id = facts->instances.items[pattern.instance].job_id;
    const RecordedLeg *own = pattern.leg_id != NONE ? &facts->legs.items[pattern.leg_id] : NULL;
    const Indexes *lists[] = {assigner_shape(assigner, job_id), &facts->jobs.items[job_id].legs};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        EACH (id, *lists[list]) {
            const RecordedLeg *seen = &facts->legs.items[*id];
            bool was_elastic = seen->plan->jobs.items[seen->planned->job].elastic;
            bool fits = !was_elastic || (!is_planned(seen) &&
                                         (own == NULL || axes_values_key(&seen->planned->axes) ==
                                                             axes_values_key(&own->planned->axes)));
            if (seen->instance != pattern.instance || !fits) {
                continue;
            }
            int *index = &scenario->leg_of_recorded[seen->stable_id];
            if (*index == NONE) {
                ScenarioLeg leg = pattern;
                leg.name = seen->name;
                leg.is_pattern = leg.adapted = false;
                leg.same_id = NONE;
                leg.pace = NO_GUESS;
                leg.runner = runners_add(scenario->arena, &scenario->runners,
                                         facts->options.settings, pattern.planned->labels);
                leg_take(assigner, &leg, *id);
                *index = (int)scenario->legs.count;
                assigner->is_settled[*index] = assigner->is_settled[pattern_index];
                PUSH(scenario->arena, scenario->legs, leg);
            }
            scenario->leg_of_recorded[*id] = *index;
        }
    }
}

static void assign_open_legs(Assigner *assigner)
{
    Scenario *scenario = assigner->scenario;
    EACH (job, scenario->jobs) {
        bool has_open = false;
        EACH (index, job->legs) {
            ScenarioLeg *leg = &scenario->legs.items[*index];
            if (is_open(leg) && !leg->planned->is_call) {
                take_folded_jobs(assigner, leg);
            }
            has_open |= is_open(leg);
        }
        if (has_open && job->job_id != NONE) {
            splits_find(assigner, job);
            pair_by_values(assigner, job);
        }
    }
    EACH (job, scenario->jobs) {
        assign_rest(assigner, job);
    }
}

void legs_assign(Scenario *scenario)
{
    const Facts *facts = scenario->facts;
    Arena *arena = scenario->arena;
    size_t most_legs = scenario->legs.count + facts->legs.count;
    Assigner assigner = {.scenario = scenario,
                         .facts = facts,
                         .arena = arena,
                         .shapes = NEW_ARRAY(arena, const Indexes *, facts->jobs.count),
                         .has_job = NEW_ARRAY(arena, bool, facts->jobs.count),
                         .is_kept = NEW_ARRAY(arena, bool, facts->legs.count),
                         .is_settled = NEW_ARRAY(arena, bool, most_legs),
                         .steps = NEW_ARRAY(arena, const LegSteps *, most_legs)};
    EACH (job, scenario->jobs) {
        if (job->job_id != NONE) {
            settle_same_work(&assigner, job);
        }
    }
    assign_open_legs(&assigner);
    scenario->leg_of_recorded = NEW_ARRAY(arena, int, facts->legs.count);
    for (size_t i = 0; i < facts->legs.count; i++) {
        scenario->leg_of_recorded[i] = NONE;
    }
    for (size_t i = 0, count = scenario->legs.count; i < count; i++) {
        if (scenario->legs.items[i].is_pattern && scenario->legs.items[i].instance != NONE) {
            add_seen_legs(&assigner, i);
        }
    }
    for (size_t i = 0; i < scenario->legs.count; i++) {
        const LegSteps *steps = assigner.is_settled[i]
                                    ? &(LegSteps){0}
                                    : assigner_steps(&assigner, &scenario->legs.items[i]);
        EACH (step, *steps) {
            index_put(arena, &assigner.works, step->work, 0);
        }
    }
    for (size_t i = 0; i < scenario->legs.count; i++) {
        if (!assigner.is_settled[i]) {
            follow_edits(&assigner, &scenario->legs.items[i]);
        }
    }
}
