/* Time follows the step: works out where each step of an edited leg takes its time from. */
#include "ciplan/explain/estimate.h"
#include "ciplan/lineage/steps.h"
#include "ciplan/scenario/legs.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

typedef struct {
    Assigner *assigner;
    ScenarioLeg *leg;
    const RecordedLeg *recorded;
    Rework rework;
    StepPairs pairs;
    bool is_new_job;
    bool has_other_values; /* it has the recorded leg's text, and so differs only by its matrix */
} Reworker;

static void note(const Reworker *reworker, GuessKind kind)
{
    scenario_note_guess(reworker->assigner->scenario, reworker->leg->job,
                        reworker->is_new_job ? GUESS_NEW_JOB : kind);
}

/* The legs of one job share the guess about a step. */
static uint64_t guess_key(const Reworker *reworker, size_t step)
{
    const ScenarioJob *job = &reworker->assigner->scenario->jobs.items[reworker->leg->job];
    return hash_mix(key_hash(job->planned->path), step);
}

static const Job *job_of(const Plan *plan, const PlanLeg *leg)
{
    return plan->jobs.items[leg->job].job;
}

static uint64_t hash_but_digits(uint64_t hash, const char *text)
{
    for (; text != NULL && *text != '\0'; text++) {
        hash = isdigit((unsigned char)*text) ? hash : hash_mix(hash, (uint64_t)*text);
    }
    return hash;
}

/* The job's text, with that of its callers. */
static uint64_t text_key(const Plan *plan, const PlanLeg *leg)
{
    uint64_t key = 0;
    for (; job_of(plan, leg) != NULL; leg = &plan->legs.items[plan->jobs.items[leg->job].caller]) {
        key = hash_mix(key, job_work_key(job_of(plan, leg)));
    }
    return key;
}

static uint64_t surroundings_key(const Job *job, bool but_digits)
{
    uint64_t key = 0;
    EACH (one, *job_surroundings(job)) {
        key += (but_digits ? hash_but_digits : hash_text)(key_hash(one->key), one->value);
    }
    return key;
}

/* A number of shards is restated in scripts and variables, even of the whole file. */
static bool workflow_is_resplit(const Scenario *scenario, int workflow_id)
{
    EACH (leg, scenario->legs) {
        if (leg->split != NULL && leg->workflow_id == workflow_id) {
            return true;
        }
    }
    return false;
}

static void weigh_surroundings(Reworker *reworker)
{
    const Guess other_setting = {0.85F, 1, 1.15F, guess_key(reworker, SIZE_MAX)};
    ScenarioLeg *leg = reworker->leg;
    const Job *was = job_of(reworker->recorded->plan, reworker->recorded->planned);
    const Job *is = job_of(leg->plan, leg->planned);
    bool is_first_split =
        leg->split != NULL && (leg->split->count == 1 || leg->split->legs.count == 1);
    bool differs = surroundings_key(was, false) != surroundings_key(is, false) && !is_first_split &&
                   (surroundings_key(was, true) != surroundings_key(is, true) ||
                    !workflow_is_resplit(reworker->assigner->scenario, leg->workflow_id));
    /* What follows history cannot follow an edit of its matrix as well. */
    bool hides_matrix = leg->plan->jobs.items[leg->planned->job].elastic &&
                        !node_equal(node_get(node_get(was->node, "strategy"), "matrix"),
                                    node_get(node_get(is->node, "strategy"), "matrix"));
    if (differs || hides_matrix) {
        leg->pace = guess_times(leg->pace, other_setting);
        note(reworker, GUESS_CHANGED_STEPS);
    }
}

static StepSource *add_source(Reworker *reworker, size_t step, StepPlace place)
{
    Assigner *assigner = reworker->assigner;
    const LegStep *own = &reworker->rework.steps.items[step];
    const char *condition = leg_step_condition(assigner->arena, own);
    StepSource source = {
        .step = step,
        .from = place.leg_id != NONE ? facts_step_times(assigner->facts, place.leg_id) : NULL,
        .from_step = place.step,
        .despite_failure =
            strstr(condition, "always()") != NULL || strstr(condition, "cancelled()") != NULL,
        .is_tolerated = text_equal(own->written->continue_on_error, "true"),
        .size = NO_GUESS};
    source.modes = step_modes(assigner, reworker->leg, &source);
    PUSH(assigner->arena, reworker->rework.sources, source);
    return &reworker->rework.sources.items[reworker->rework.sources.count - 1];
}

/* The less is left of what it did, the less its old time says. Another job's step says little,
 * however alike: one word can name a whole other suite. */
static Guess rewritten(const Reworker *reworker, size_t step, double likeness)
{
    if (reworker->is_new_job) {
        return (Guess){1 / NEW_JOB_DOUBT, 1, NEW_JOB_DOUBT, reworker->recorded->key};
    }
    float factor = (float)(1.15 + 0.85 * (1 - likeness));
    return (Guess){1 / factor, 1, factor, guess_key(reworker, step)};
}

static bool is_only_resplit(const Reworker *reworker, const LegStep *was, const LegStep *is,
                            int old)
{
    const Split *split = reworker->leg->split;
    if (split == NULL) {
        return false;
    }
    bool is_first = split->count == 1 || split->legs.count == 1 || !split->is_shard_axis;
    return was->written->kind != STEP_WORK || (split->is_work_step[old] && is_first) ||
           hash_but_digits(0, was->script) == hash_but_digits(0, is->script);
}

static bool ever_runs(const StepSource *source, size_t kinds)
{
    bool runs = source->modes == NULL;
    for (size_t kind = 0; !runs && kind < kinds; kind++) {
        runs = source->modes[kind] == RUNS_ALWAYS || source->modes[kind] == RUNS_MAYBE;
    }
    return runs;
}

static bool holds_script(const Reworker *reworker, size_t step, const LegStep *part)
{
    const char *whole = reworker->rework.steps.items[step].script;
    return whole != NULL && part->script != NULL &&
           strstr(whole, text_trim(reworker->assigner->arena, part->script)) != NULL;
}

/* A step that is gone is no saving if its script was joined to this one. Nor if this one is unknown
 * and may replace it, unless its result is now handed over. */
static bool take_over_lost_steps(Reworker *reworker, size_t step, bool is_unknown)
{
    const StepTimes *home = reworker->rework.home;
    const LegSteps *steps = &reworker->rework.steps;
    for (size_t i = 0; i < steps->count; i++) {
        is_unknown &=
            steps->items[i].written->kind != STEP_DOWNLOAD || reworker->pairs.former[i] >= 0;
    }
    bool took = false;
    for (size_t old = 0; old < home->steps.count && !reworker->is_new_job; old++) {
        const LegStep *lost = &home->steps.items[old];
        bool is_joined = holds_script(reworker, step, lost);
        if (!reworker->pairs.taken[old] && lost->written->kind == STEP_WORK &&
            (is_joined || is_unknown)) {
            reworker->pairs.taken[old] = took = true;
            add_source(reworker, step, (StepPlace){home->leg_id, (int)old})->size =
                rewritten(reworker, step, is_joined);
        }
    }
    return took;
}

/* False if it is to run where it never has, so that its own leg knows no time for it. */
static bool keep_step(Reworker *reworker, size_t step, int old)
{
    const StepTimes *home = reworker->rework.home;
    const LegStep *was = &home->steps.items[old];
    const LegStep *is = &reworker->rework.steps.items[step];
    StepSource *source = add_source(reworker, step, (StepPlace){home->leg_id, old});
    const StepSummary *summary = &home->summaries[old];
    if (source->modes != NULL && summary->rows.count == 0 && summary->active_seconds == 0 &&
        ever_runs(source, reworker->assigner->scenario->kinds.count)) {
        reworker->rework.sources.count--;
        return false;
    }
    if (was->work != is->work && !reworker->has_other_values &&
        !is_only_resplit(reworker, was, is, old)) {
        const double much_the_same = 0.7;
        double likeness = step_likeness(reworker->assigner->arena, was, is);
        source->size = rewritten(reworker, step, likeness);
        source->is_borrowed = reworker->is_new_job;
        size_t own = reworker->rework.sources.count - 1;
        bool is_part = holds_script(reworker, step, was);
        if (is->written->kind == STEP_WORK &&
            take_over_lost_steps(reworker, step, likeness < much_the_same && !is_part) && is_part) {
            reworker->rework.sources.items[own].size = rewritten(reworker, step, 1);
        }
        note(reworker, GUESS_CHANGED_STEPS);
    }
    return true;
}

/* In a job that has its old work too, a new step is most often a short one. */
static Guess unknown_seconds(const Reworker *reworker, size_t step)
{
    enum { LONGEST_PLUMBING_SECONDS = 90 };
    const StepTimes *home = reworker->rework.home;
    StepKind kind = reworker->rework.steps.items[step].written->kind;
    float longest = DEFAULT_JOB_SECONDS;
    float unknown_steps = 0;
    for (size_t i = 0; i < home->steps.count; i++) {
        longest = fmaxf(longest, home->summaries[i].mean_seconds);
    }
    for (size_t i = 0; i < reworker->rework.steps.count; i++) {
        unknown_steps += (float)(reworker->pairs.former[i] == NONE &&
                                 reworker->rework.steps.items[i].written->kind == STEP_WORK);
    }
    unknown_steps = fmaxf(unknown_steps, 1);
    Guess seconds = {0, BRIEF_SECONDS, fmaxf(longest / unknown_steps, 2 * BRIEF_SECONDS),
                     guess_key(reworker, step)};
    if (kind != STEP_WORK || step_filters_paths(reworker->rework.steps.items[step].written)) {
        seconds.high = LONGEST_PLUMBING_SECONDS;
    } else if (reworker->is_new_job) {
        seconds.likely = DEFAULT_JOB_SECONDS / unknown_steps;
        seconds.high = fmaxf(seconds.high, 2 * seconds.likely);
    }
    return kind == STEP_WAIT ? (Guess){0} : seconds;
}

static void add_new_step(Reworker *reworker, size_t step)
{
    const LegStep *own = &reworker->rework.steps.items[step];
    bool is_work = own->written->kind == STEP_WORK && !step_filters_paths(own->written);
    if (is_work && take_over_lost_steps(reworker, step, true)) {
        note(reworker, GUESS_CHANGED_STEPS);
        return;
    }
    StepPlace like = step_find_alike(reworker->assigner, reworker->leg, own);
    if (like.leg_id != NONE && is_work && !reworker->is_new_job) {
        like.leg_id = NONE;
    }
    StepSource *source = add_source(reworker, step, like);
    source->is_borrowed = true;
    source->size =
        like.leg_id != NONE ? rewritten(reworker, step, 0) : unknown_seconds(reworker, step);
    if (own->written->kind != STEP_WAIT &&
        ever_runs(source, reworker->assigner->scenario->kinds.count)) {
        reworker->assigner->scenario->has_doubts = true;
        if (is_work) {
            note(reworker, GUESS_NEW_STEP);
        }
    }
}

/* A step that stands unchanged in another job has moved, and was not rewritten. */
static StepPlace *pair_steps(Reworker *reworker)
{
    Assigner *assigner = reworker->assigner;
    const LegSteps *before = &reworker->rework.home->steps;
    const LegSteps *after = &reworker->rework.steps;
    StepPairs *pairs = &reworker->pairs;
    StepPlace *places = NEW_ARRAY(assigner->arena, StepPlace, after->count);
    *pairs = steps_pair_same(assigner->arena, before, after);
    for (size_t i = 0; i < after->count; i++) {
        bool is_in_place =
            (reworker->has_other_values || reworker->leg->split != NULL) && i < before->count &&
            !pairs->taken[i] &&
            text_equal(before->items[i].written->action, after->items[i].written->action) &&
            (reworker->has_other_values ? before->count == after->count
                                        : reworker->leg->split->is_work_step[i] &&
                                              step_likeness(assigner->arena, &before->items[i],
                                                            &after->items[i]) >= ALIKE_ENOUGH);
        if (pairs->former[i] == NONE && is_in_place) {
            pairs->former[i] = (int)i;
            pairs->taken[i] = true;
        } else if (pairs->former[i] == NONE && after->items[i].written->kind == STEP_WORK) {
            places[i] = step_find_same(assigner, reworker->leg, &after->items[i]);
            pairs->former[i] = places[i].leg_id != NONE ? ELSEWHERE : NONE;
        }
    }
    for (size_t i = 0; i < before->count; i++) {
        pairs->taken[i] |=
            before->items[i].written->kind == STEP_WORK && !reworker->is_new_job &&
            !(reworker->leg->split != NULL && reworker->leg->split->is_work_step[i]) &&
            index_get(&assigner->works, before->items[i].work) != NONE;
    }
    steps_pair_alike(assigner->arena, pairs);
    return places;
}

static bool overlaps_alike(const LegStep *a, const LegStep *b)
{
    const Step *x = leg_step_outermost(a)->written;
    const Step *y = leg_step_outermost(b)->written;
    return x->in_background == y->in_background &&
           (x->parallel_group > 0) == (y->parallel_group > 0) && x->awaits.count == y->awaits.count;
}

/* Whether the same steps run in the same way, though some may be rewritten. */
static bool keeps_its_steps(const Rework *rework)
{
    bool same = rework->sources.count == rework->home->steps.count;
    for (size_t i = 0; same && i < rework->sources.count; i++) {
        const StepSource *source = &rework->sources.items[i];
        same = source->from == rework->home && source->modes == NULL &&
               overlaps_alike(&rework->home->steps.items[source->from_step],
                              &rework->steps.items[source->step]);
    }
    return same;
}

/* Without step times, whatever is taken from or given to a job rests on a rule of thumb. */
static void doubt_shares(Reworker *reworker)
{
    Rework *rework = &reworker->rework;
    bool *is_kept = NEW_ARRAY(reworker->assigner->arena, bool, rework->home->steps.count);
    bool is_guess = false;
    EACH (source, rework->sources) {
        if (source->from == rework->home) {
            is_kept[source->from_step] = source->modes == NULL;
        } else if (source->from != NULL && !source->from->is_timed) {
            source->size = guess_times(source->size, rewritten(reworker, source->step, 0));
            is_guess = true;
        }
    }
    for (size_t i = 0; i < rework->home->steps.count; i++) {
        is_guess |= !is_kept[i] && !rework->home->is_timed;
    }
    if (is_guess) {
        note(reworker, GUESS_STEP_SHARES);
    }
}

void leg_rework(Assigner *assigner, ScenarioLeg *leg, int home)
{
    const RecordedLeg *recorded = &assigner->facts->legs.items[home];
    const ScenarioJob *job = &assigner->scenario->jobs.items[leg->job];
    Reworker reworker = {.assigner = assigner,
                         .leg = leg,
                         .recorded = recorded,
                         .is_new_job = recorded->job_id != job->job_id &&
                                       assigner->has_job[recorded->job_id]};
    weigh_surroundings(&reworker);
    bool has_same_text =
        text_key(recorded->plan, recorded->planned) == text_key(leg->plan, leg->planned);
    bool is_elastic = leg->plan->jobs.items[leg->planned->job].elastic;
    if (has_same_text && (is_elastic || leg->split != NULL || leg->leg_id == NONE)) {
        return;
    }
    reworker.has_other_values = has_same_text && leg->adapted;
    reworker.rework = (Rework){.home = facts_step_times(assigner->facts, home),
                               .steps = *assigner_steps(assigner, leg)};
    Rework *rework = &reworker.rework;
    if (rework->steps.count == 0 || rework->home->steps.count == 0) {
        return;
    }
    StepPlace *places = pair_steps(&reworker);
    for (size_t i = 0; i < rework->steps.count; i++) {
        int old = reworker.pairs.former[i];
        if (old >= 0 && keep_step(&reworker, i, old)) {
            continue;
        }
        places[i] =
            old == ELSEWHERE ? places[i] : step_find_same(assigner, leg, &rework->steps.items[i]);
        if (places[i].leg_id != NONE) {
            add_source(&reworker, i, places[i]);
        } else {
            add_new_step(&reworker, i);
        }
    }
    rework_weigh_caches(assigner, leg, rework);
    doubt_shares(&reworker);
    bool matters = !keeps_its_steps(rework);
    leg->adapted |= matters;
    EACH (source, rework->sources) {
        matters |=
            source->size.low != 1 || source->size.high != 1 ||
            (source->is_tolerated && source->from == rework->home &&
             rework->home->steps.items[source->from_step].written->continue_on_error == NULL);
    }
    leg->rework = matters ? arena_copy(assigner->arena, rework, 1, sizeof *rework) : NULL;
}
