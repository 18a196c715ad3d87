/* Turns what an edit changes in the modelled queue into each job's own queue. */
#include "ciplan/replay/queues.h"

#include "ciplan/base/clock.h"

#include <math.h>

/* A fit is poor beyond these: the ratio of the two mean queues, and the share of time away. */
static const double POOR_RATIO = 1.25, POOR_AWAY_SHARE = 0.125;
/* Even where the machines explain the queue whole, a change is only known so well. */
static const double LEAST_DOUBT = 1.1, MOST_DOUBT = 4;
enum { NOTABLE_SECONDS = 30 };

/* One job's queue, in seconds. */
typedef struct {
    uint64_t key; /* of its leg and its kind of runner; 0 if it needs no machine */
    int runner;
    float recorded;      /* as drawn for the run as it was; NAN if that lacks the job */
    float at_least;      /* where it was cancelled in the queue; else NAN */
    float before, after; /* modelled; NAN if it never queued */
} JobQueue;

/* Plays one scenario on a fleet. */
typedef struct {
    const Scenario *scenario;
    const Fleet *fleet;
    TrialDraws draws;
    Sim *sim;
    JobQueue *jobs;
    size_t *first_job; /* by run */
    int *job_counts;
    double *queued_seconds, *started; /* by pool; NULL unless the fit is measured */
} Side;

typedef struct {
    double before, after; /* sums, over the jobs that queue on both sides */
    size_t jobs, expired_jobs;
    bool changed;
} RunnerQueues;

struct Queues {
    const QueueModel *model;
    Side before, after;
    RunnerQueues *runners;
    double doubt_power; /* 0, or in a trial of doubts -1 or 1 */
};

static Side side_create(Arena *arena, const Scenario *scenario, const Fleet *fleet, uint64_t seed)
{
    Side side = {.scenario = scenario,
                 .fleet = fleet,
                 .draws = trial_draws_create(arena, scenario, seed),
                 .sim = sim_create_on_fleet(arena, &scenario->world, &fleet->sim),
                 .first_job = NEW_ARRAY(arena, size_t, scenario->runs.count),
                 .job_counts = NEW_ARRAY(arena, int, scenario->runs.count)};
    size_t count = 0;
    for (size_t i = 0; i < scenario->runs.count; i++) {
        side.first_job[i] = count;
        count += (size_t)scenario->world.arrivals.items[i].most_works;
    }
    side.jobs = NEW_ARRAY(arena, JobQueue, count);
    return side;
}

static void draw(void *state, SimRun *run)
{
    Side *side = state;
    const Scenario *scenario = side->scenario;
    draw_run(&side->draws, run);
    uint64_t run_key = hash_mix(side->draws.key, scenario->runs.items[run->arrival].key);
    side->job_counts[run->arrival] = run->work_count;
    for (int i = 0; i < run->work_count; i++) {
        Work *work = &run->works[i];
        JobQueue *job = &side->jobs[side->first_job[run->arrival] + (size_t)i];
        job->key = 0;
        if (!work->leg->is_call && !work->carried &&
            side->fleet->uses.items[work->runner].pool != NONE) {
            bool was_cut = work->known_delay > 0 && isfinite(work->known_delay);
            *job = (JobQueue){.key = (scenario->legs.items[work->row].key ^
                                      scenario->runners.list.items[work->runner].kind_key) |
                                     1U,
                              .runner = work->runner,
                              .recorded = work->queue_seconds,
                              .at_least = was_cut ? work->known_delay - work->delay_seconds : NAN,
                              .before = NAN,
                              .after = NAN};
            work->fleet_queue = &job->after;
            work->luck = (uint32_t)hash_mix(run_key, job->key);
        }
    }
}

static void count_started(void *state, const SimRun *run)
{
    const Side *side = state;
    bool counts = side->started != NULL && side->scenario->runs.items[run->arrival].source != NULL;
    for (int i = 0; counts && i < run->work_count; i++) {
        const Work *work = &run->works[i];
        if (work->started && work->fleet_queue != NULL) {
            int pool = side->fleet->uses.items[work->runner].pool;
            side->queued_seconds[pool] += *work->fleet_queue;
            side->started[pool]++;
        }
    }
}

static void side_play(Side *side, int trial)
{
    trial_draws_begin(&side->draws, trial);
    sim_trial(side->sim, &(SimHooks){draw, count_started, side});
}

static PoolFit fit_of(const Pool *pool, double modelled)
{
    double observed = pool->mean_queue_seconds;
    double scale = (observed + NOTABLE_SECONDS) / (modelled + NOTABLE_SECONDS);
    double ratio = fmax(scale, 1 / scale);
    /* Work that cannot be seen answers to an edit too, and a queue grows faster than its load. */
    double unseen = pow(1 - pool->away_share, -2);
    bool is_often_away = pool->away_share > POOR_AWAY_SHARE;
    return (PoolFit){.modelled_queue_seconds = modelled,
                     .scale = scale,
                     .unexplained_share = observed > modelled ? 1 - modelled / observed : 0,
                     .is_often_away = is_often_away,
                     .is_poor = ratio > POOR_RATIO || is_often_away,
                     .doubt = fmin(LEAST_DOUBT * ratio * unseen, MOST_DOUBT)};
}

const QueueModel *queue_model_create(Arena *arena, const Facts *facts, uint64_t seed)
{
    const Scenario *as_run = scenario_build(arena, facts, (ScenarioRequest){0}, NULL);
    const Pools *pools = &facts->pools;
    QueueModel *model = NEW(arena, QueueModel);
    *model = (QueueModel){.as_run = as_run,
                          .learned =
                              fleet_build(arena, pools, as_run->fleet->uses, &(RunnerSettings){0}),
                          .fits = NEW_ARRAY(arena, PoolFit, pools->list.count)};
    for (size_t i = 0; i < as_run->runs.count; i++) {
        index_put(arena, &model->runs_by_key, as_run->runs.items[i].key, (int)i);
    }
    Arena *scratch = arena_create();
    Side side = side_create(scratch, as_run, model->learned, seed);
    side.queued_seconds = NEW_ARRAY(scratch, double, pools->list.count);
    side.started = NEW_ARRAY(scratch, double, pools->list.count);
    side_play(&side, 0);
    for (size_t i = 0; i < pools->list.count; i++) {
        model->fits[i] =
            fit_of(&pools->list.items[i], side.queued_seconds[i] / fmax(side.started[i], 1));
    }
    arena_destroy(scratch);
    return model;
}

static bool is_as_run(const Scenario *scenario, const Suppositions *suppose)
{
    size_t arrivals = 0;
    EACH (arrival, scenario->facts->arrivals) {
        arrivals += arrival->planned != NULL;
    }
    bool differs = (scenario->fleet->is_resized && scenario->lineage != NULL) ||
                   (suppose != NULL && suppose->jobs.count + suppose->capacities.count > 0) ||
                   scenario->runs.count + scenario->void_runs.count != arrivals;
    EACH (run, scenario->runs) {
        differs = differs || run->own == NULL || run->planned != run->own->planned;
    }
    return !differs;
}

void queues_attach(Arena *arena, Replay *replay, Scenario *scenario, const Suppositions *suppose)
{
    size_t pools = scenario->facts->pools.list.count;
    bool is_edited = pools > 0 && !is_as_run(scenario, suppose);
    bool draws_runs = false;
    EACH (run, scenario->runs) {
        draws_runs = draws_runs || run->source == NULL;
    }
    if (is_edited || (pools > 0 && draws_runs)) {
        QueueEdit edit = {replay_queue_model(replay), is_edited,
                          NEW_ARRAY(arena, PoolChange, pools)};
        scenario->queue_edit = arena_copy(arena, &edit, 1, sizeof edit);
        scenario->has_doubts = scenario->has_doubts || is_edited;
    }
}

Queues *queues_create(Arena *arena, const Scenario *edited, uint64_t seed)
{
    const QueueModel *model = edited->queue_edit->model;
    Queues *queues = NEW(arena, Queues);
    *queues = (Queues){.model = model,
                       .before = side_create(arena, model->as_run, model->learned, seed),
                       .after = side_create(arena, edited, edited->fleet, seed),
                       .runners = NEW_ARRAY(arena, RunnerQueues, edited->runners.list.count)};
    return queues;
}

/* Looks from `*place` on and round again, since most jobs keep their order. NULL if it is new. */
static const JobQueue *find_job(const Side *side, int run, uint64_t key, int *place)
{
    int count = run != NONE ? side->job_counts[run] : 0;
    for (int tries = 0; tries < count; tries++) {
        *place = *place + 1 < count ? *place + 1 : 0;
        const JobQueue *job = &side->jobs[side->first_job[run] + (size_t)*place];
        if (job->key == key) {
            return job;
        }
    }
    return NULL;
}

static void pair_job(Queues *queues, JobQueue *job, const JobQueue *old, bool is_drawn)
{
    RunnerQueues *runner = &queues->runners[job->runner];
    job->before = old != NULL ? old->after : NAN;
    job->recorded = old != NULL ? old->recorded : NAN;
    /* A donor queued at another time, under another load, so the model is the better guess. */
    if (is_drawn && !isnan(job->before)) {
        int pool = queues->after.fleet->uses.items[job->runner].pool;
        job->recorded = (float)(job->before * queues->model->fits[pool].scale);
    } else if (old != NULL && job->before > old->at_least) {
        job->recorded = job->before;
    }
    if (!isnan(job->before) && !isnan(job->after)) {
        runner->before += job->before;
        runner->after += job->after;
    }
    runner->changed = runner->changed || (!isnan(job->after) && job->after != job->before);
    runner->jobs++;
    runner->expired_jobs += job->after > DAY_SECONDS && !(job->before > DAY_SECONDS);
}

static void pair_run(Queues *queues, size_t run)
{
    const Side *after = &queues->after;
    const ScenarioRun *info = &after->scenario->runs.items[run];
    bool is_edited = after->scenario->queue_edit->is_edited;
    int old_run = index_get(&queues->model->runs_by_key, info->key);
    int place = NONE;
    JobQueue *jobs = after->jobs + after->first_job[run];
    for (JobQueue *job = jobs; job < jobs + after->job_counts[run]; job++) {
        if (job->key != 0) {
            const JobQueue *old =
                is_edited ? find_job(&queues->before, old_run, job->key, &place) : job;
            pair_job(queues, job, old, info->source == NULL);
        }
    }
}

static void note_changes(const Queues *queues)
{
    const FleetUses *uses = &queues->after.fleet->uses;
    for (size_t i = 0; i < uses->count; i++) {
        if (uses->items[i].pool != NONE) {
            PoolChange *change = &queues->after.scenario->queue_edit->changes[uses->items[i].pool];
            change->changed = change->changed || queues->runners[i].changed;
            change->jobs += queues->runners[i].jobs;
            change->expired_jobs += queues->runners[i].expired_jobs;
        }
    }
}

void queues_model_trial(Queues *queues, int trial)
{
    const Side *after = &queues->after;
    if (after->scenario->queue_edit->is_edited) {
        side_play(&queues->before, trial);
    }
    side_play(&queues->after, trial);
    for (size_t i = 0; i < after->scenario->runners.list.count; i++) {
        queues->runners[i] = (RunnerQueues){0};
    }
    for (size_t run = 0; run < after->scenario->runs.count; run++) {
        pair_run(queues, run);
    }
    queues->doubt_power = !after->draws.doubts ? 0 : after->draws.trial % 2 == 0 ? -1 : 1;
    if (trial == 0) {
        note_changes(queues); /* no other thread has begun */
    }
}

/* A job's recorded queue differs from its modelled one by a part that the machines do not explain,
 * which stays, and by its luck in the order, which shrinks as the queue does. Left whole, that luck
 * would outlast a queue that is gone. */
static double edited_queue(const JobQueue *job, const RunnerQueues *runner, const Pool *pool,
                           const PoolFit *fit)
{
    double kept = runner->after < runner->before ? runner->after / runner->before : 1;
    double unexplained = fit->unexplained_share;
    if (isnan(job->after)) {
        double recorded = isnan(job->recorded) ? pool->mean_queue_seconds : job->recorded;
        return recorded * (unexplained + kept * (1 - unexplained));
    }
    if (isnan(job->before)) {
        return job->after + unexplained * pool->mean_queue_seconds;
    }
    double luck = (1 - unexplained) * job->recorded - job->before;
    return job->after + unexplained * job->recorded + kept * luck;
}

static float changed_queue(const Queues *queues, const JobQueue *job)
{
    int number = queues->after.fleet->uses.items[job->runner].pool;
    const Pool *pool = &queues->after.scenario->facts->pools.list.items[number];
    const PoolFit *fit = &queues->model->fits[number];
    double queue = edited_queue(job, &queues->runners[job->runner], pool, fit);
    if (queues->doubt_power != 0) {
        double was = isnan(job->recorded) ? pool->mean_queue_seconds : job->recorded;
        queue = was + (queue - was) * pow(fit->doubt, queues->doubt_power);
    }
    return (float)fmax(queue, fminf(job->recorded, pool->pickup_seconds));
}

void queues_apply(const Queues *queues, SimRun *run)
{
    const Side *after = &queues->after;
    const JobQueue *jobs = after->jobs + after->first_job[run->arrival];
    bool is_drawn = after->scenario->runs.items[run->arrival].source == NULL;
    for (int i = 0; i < run->work_count; i++) {
        const JobQueue *job = &jobs[i];
        if (job->key != 0 && queues->runners[job->runner].changed) {
            run->works[i].queue_seconds = changed_queue(queues, job);
            run->jobs[0].guessed = true;
        } else if (job->key != 0 && is_drawn && !isnan(job->recorded)) {
            run->works[i].queue_seconds = job->recorded;
        }
    }
}
