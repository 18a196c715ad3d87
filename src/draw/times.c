/* The time and outcome of a leg that its run does not show, or shows only in part. */
#include "ciplan/draw/donors.h"

#include <math.h>

enum { TRIES = 8 };

static bool broke(FactSpan legs)
{
    for (int i = 0; i < legs.count; i++) {
        if (fact_broke(&legs.items[i])) {
            return true;
        }
    }
    return false;
}

static bool is_timed_pass(const Fact *fact)
{
    return fact->state == FACT_PASSED && fact->record->ran && !fact->record->untimed;
}

static int count_passed(FactSpan legs)
{
    int passed = 0;
    for (int i = 0; i < legs.count; i++) {
        passed += is_timed_pass(&legs.items[i]);
    }
    return passed;
}

/* Of the other legs, the share that a commit breaks once it has broken one. */
static double followed_share(TrialDraws *trial, int job_id)
{
    TrialValue *share = &trial->shares[job_id];
    if (share->trial != trial->trial) {
        const RecordedJob *recorded_job = &trial->scenario->facts->jobs.items[job_id];
        double prior = recorded_job->followed_shares.count > 0 ? 0.5 : 1;
        double followed = 0;
        EACH (one, recorded_job->followed_shares) {
            followed += *one;
        }
        Random random =
            random_for(trial->key, hash_text(0, recorded_job->planned->path), PURPOSE_SHARE);
        double spared = (double)recorded_job->followed_shares.count - followed;
        *share = (TrialValue){trial->trial, random_beta(&random, prior + followed, prior + spared)};
    }
    return share->value;
}

/* How much the points at which one commit's legs fail differ; drawn where too few runs show it. */
static double point_spread(const TrialDraws *trial, const RecordedJob *recorded_job)
{
    enum { ENOUGH_FREEDOM = 5 };
    const double least = 0.05;
    const double most = 0.5;
    if (recorded_job->point_freedom >= ENOUGH_FREEDOM) {
        return sqrt(recorded_job->point_squares / recorded_job->point_freedom);
    }
    Random random =
        random_for(trial->key, hash_text(0, recorded_job->planned->path), PURPOSE_POINT);
    return least * pow(most / least, random_uniform(&random));
}

/* Where a commit's legs fail. If the others were cancelled, the one that shows it was early. */
static double failure_point(const Facts *facts, FactSpan legs, double spread)
{
    double sum = 0;
    double failed = 0;
    double cut = 0;
    for (const Fact *fact = legs.items; fact < legs.items + legs.count; fact++) {
        sum += fact_broke(fact) ? fact_progress(facts, fact) : 0;
        failed += fact_broke(fact);
        cut += fact->cause == CAUSE_FAIL_FAST;
    }
    return sum / failed * exp(spread * cut / (cut + failed + 2));
}

/* When it fails in a commit that broke a sibling, given that it lasted `bound`; NAN if it passes.
 */
static double failure_seconds(RunDraws *draws, FactSpan broken, double usual, double bound,
                              Random *random)
{
    int recorded_job = draws->facts->instances.items[broken.items[0].instance].job_id;
    double share = followed_share(draws->trial, recorded_job);
    double spread = point_spread(draws->trial, &draws->facts->jobs.items[recorded_job]);
    double point = failure_point(draws->facts, broken, spread);
    for (int i = 0; i < TRIES && random_uniform(random) < share; i++) {
        double seconds = usual * point * random_factor(random, spread);
        if (seconds > bound) {
            return seconds;
        }
    }
    return NAN;
}

/* One of the recorded leg's passes that lasted longer than `bound`; NAN if none did. */
static double longer_pass(RunDraws *draws, const RecordedLeg *recorded_leg, double bound,
                          Random *random)
{
    const double heavy = 3; /* a weight that few runs pass */
    size_t first = 0;
    for (size_t high = recorded_leg->passes.count; first < high;) {
        size_t middle = first + (high - first) / 2;
        if (recorded_leg->passes.items[middle].seconds <= bound) {
            first = middle + 1;
        } else {
            high = middle;
        }
    }
    double seconds = NAN;
    for (int i = 0; i < TRIES && first < recorded_leg->passes.count; i++) {
        const Pass *pass =
            &recorded_leg->passes
                 .items[first + random_below(random, recorded_leg->passes.count - first)];
        seconds = pass->seconds;
        const Arrival *arrival = &draws->facts->arrivals.items[pass->arrival];
        if (random_uniform(random) * heavy < donors_weight(draws->trial, arrival)) {
            break;
        }
    }
    return seconds;
}

/* How much slower than usual one of the legs that passed was: the pace of that commit, and luck. */
static double pace(const Facts *facts, FactSpan legs, Random *random)
{
    int wanted = (int)random_below(random, (size_t)count_passed(legs));
    for (const Fact *fact = legs.items; fact < legs.items + legs.count; fact++) {
        if (is_timed_pass(fact) && wanted-- == 0) {
            return fact_progress(facts, fact);
        }
    }
    return 1;
}

static double pass_seconds(RunDraws *draws, FactSpan guide, const Estimate *estimate, double usual,
                           double bound, Random *random)
{
    if (estimate->leg_id == NONE) {
        bool says_more = usual > bound && (estimate->origin == ORIGIN_TYPICAL || bound == 0);
        return says_more ? usual : NAN;
    }
    if (estimate->origin == ORIGIN_SIBLINGS && bound == 0 && guide.count > 0 &&
        count_passed(guide) == guide.count) {
        return usual * pace(draws->facts, guide, random);
    }
    const RecordedLeg *recorded_leg = &draws->facts->legs.items[estimate->leg_id];
    double scale = fmax(usual, 1) / fmax(recorded_leg->estimate.seconds, 1);
    return scale * longer_pass(draws, recorded_leg, bound > 0 ? bound / scale : -1, random);
}

static double error_factor(const TrialDraws *trial, uint64_t key, double spread)
{
    Random random = random_for(trial->key, key, PURPOSE_ERROR);
    return spread > 0 ? random_factor(&random, spread) : 1;
}

/* An estimate is off by the same factor in every run of a trial. */
static double usual_seconds(const TrialDraws *trial, const Estimate *estimate, uint64_t key)
{
    return estimate->seconds * error_factor(trial, key, estimate->spread) *
           error_factor(trial, estimate->shared_key, estimate->shared_spread);
}

static bool is_whole(const Fact *fact)
{
    return fact != NULL && !fact->record->untimed &&
           (fact->state == FACT_PASSED || fact->state == FACT_FAILED);
}

static Time time_of_fact(const Fact *fact, const Fact *own, float known_seconds)
{
    static const Result OUTCOMES[] = {[FACT_PASSED] = RESULT_SUCCESS,
                                      [FACT_FAILED] = RESULT_FAILURE,
                                      [FACT_STUCK] = RESULT_CANCELLED};
    return (Time){fact->seconds, known_seconds, OUTCOMES[fact->state], false, own, fact};
}

/* Its record gives an outcome and no time, so it takes a usual one. */
static Time time_of_untimed(RunDraws *draws, const Fact *own, const Estimate *estimate,
                            uint64_t key)
{
    Random random = random_for(draws->key, key, PURPOSE_TIME);
    double usual = usual_seconds(draws->trial, estimate, key);
    Time time = time_of_fact(own, own, 0);
    time.seconds = (float)fmax(pass_seconds(draws, (FactSpan){0}, estimate, usual, 0, &random), 0);
    return time;
}

/* Where a leg's steps differed in that run, it takes the times of those that it has now, if they
 * are further apart than chance would put them. */
static float work_ratio(const Facts *facts, const Fact *fact, int leg_id)
{
    if (fact->leg_id == leg_id || fact->state == FACT_STUCK) {
        return 1;
    }
    const RecordedLeg *then = &facts->legs.items[fact->leg_id];
    const RecordedLeg *now = &facts->legs.items[leg_id];
    float gap = now->estimate.seconds - then->estimate.seconds;
    float chance = now->variance / fmaxf((float)now->passes.count, 1) +
                   then->variance / fmaxf((float)then->passes.count, 1);
    return now->passes.count > 1 && gap * gap > 4 * chance
               ? now->estimate.seconds / fmaxf(then->estimate.seconds, 1)
               : 1;
}

Time time_draw(RunDraws *draws, FactSpan siblings, int instance, int leg_id,
               const Estimate *estimate, uint64_t key)
{
    const Fact *own = span_fact_of_any_work(draws->facts, siblings, leg_id);
    if (own != NULL && own->record->untimed && own->state != FACT_CUT) {
        return time_of_untimed(draws, own, estimate, key);
    }
    if (is_whole(own) || (own != NULL && own->state == FACT_STUCK)) {
        Time time = time_of_fact(own, own, INFINITY);
        time.seconds *= work_ratio(draws->facts, own, leg_id);
        return time;
    }
    float bound = own != NULL && own->state == FACT_CUT
                      ? own->seconds * work_ratio(draws->facts, own, leg_id)
                      : 0;
    FactSpan guide = siblings;
    bool may_fail = true;
    if (!broke(siblings) && (siblings.count == 0 || count_passed(siblings) < siblings.count)) {
        guide = arrival_facts(donors_pick(draws, instance), instance);
        const Fact *theirs = span_fact_of_any_work(draws->facts, guide, leg_id);
        float seconds =
            is_whole(theirs) ? theirs->seconds * work_ratio(draws->facts, theirs, leg_id) : 0;
        if (is_whole(theirs) && seconds > bound) {
            Time time = time_of_fact(theirs, own, bound);
            time.seconds = seconds;
            return time;
        }
        may_fail = !is_whole(theirs);
    }
    Random random = random_for(draws->key, key, PURPOSE_TIME);
    double usual = usual_seconds(draws->trial, estimate, key);
    Time time = {.seconds = NAN, .known_seconds = bound, .outcome = RESULT_FAILURE, .fact = own};
    if (may_fail && broke(guide)) {
        time.seconds = (float)failure_seconds(draws, guide, usual, bound, &random);
    }
    if (isnan(time.seconds)) {
        time.outcome =
            random_uniform(&random) < estimate->failure_share ? RESULT_FAILURE : RESULT_SUCCESS;
        time.seconds = (float)pass_seconds(draws, guide, estimate, usual, bound, &random);
    }
    if (!(time.seconds > bound) && own != NULL && own->state == FACT_CUT) {
        /* It outlasted every pass, as did the ones that hung until their timeout. */
        const RecordedLeg *known = &draws->facts->legs.items[leg_id];
        float hung = known->passes.count > 0 ? known->hung_seconds : 0;
        time.seconds = fmaxf(own->record->seconds * work_ratio(draws->facts, own, leg_id),
                             fmaxf(bound, hung) + 1);
        time.at_least = true;
    }
    time.seconds = isnan(time.seconds) ? 0 : time.seconds;
    bool is_fixed = estimate->origin == ORIGIN_DEFAULT && own == NULL && guide.count == 0;
    time.known_seconds = is_fixed ? INFINITY : bound;
    return time;
}
