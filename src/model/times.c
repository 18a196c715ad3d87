/* The time and outcome of a leg that its run does not show, or shows only in part. */
#include "ciplan/model/donors.h"

#include <math.h>

enum { TRIES = 8 };

static bool broke(FactSpan legs)
{
    for (int i = 0; i < legs.count; i++) {
        if (legs.items[i].state == FACT_FAILED && !legs.items[i].echoes) {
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
static double followed_share(Drawer *drawer, int family_index)
{
    TrialValue *share = &drawer->shares[family_index];
    if (share->trial != drawer->trial) {
        const Family *family = &drawer->scenario->facts->families.items[family_index];
        double prior = family->followed_shares.count > 0 ? 0.5 : 1;
        double followed = 0;
        EACH (one, family->followed_shares) {
            followed += *one;
        }
        Random random = random_for(drawer->key, hash_text(0, family->job->path), PURPOSE_SHARE);
        double spared = (double)family->followed_shares.count - followed;
        *share =
            (TrialValue){drawer->trial, random_beta(&random, prior + followed, prior + spared)};
    }
    return share->value;
}

/* When it fails in a commit that broke a sibling, given that it lasted `bound`; NAN if it passes.
 */
static double failure_seconds(Drawing *drawing, int job, double usual, double bound, Random *random)
{
    enum { ENOUGH_FAILURES = 3 };
    int family = drawing->facts->jobs.items[job].family;
    const Numbers *points = &drawing->facts->families.items[family].failure_points;
    double share = followed_share(drawing->drawer, family);
    for (int i = 0; i < TRIES && random_uniform(random) < share; i++) {
        double point = points->count >= ENOUGH_FAILURES
                           ? points->items[random_below(random, points->count)]
                           : random_uniform(random);
        if (point * usual > bound) {
            return point * usual;
        }
    }
    return NAN;
}

/* One of the task's passes that lasted longer than `bound`; NAN if none did. */
static double longer_pass(Drawing *drawing, const Task *task, double bound, Random *random)
{
    const double heavy = 3; /* a weight that few runs pass */
    size_t first = 0;
    for (size_t high = task->passes.count; first < high;) {
        size_t middle = first + (high - first) / 2;
        if (task->passes.items[middle].seconds <= bound) {
            first = middle + 1;
        } else {
            high = middle;
        }
    }
    double seconds = NAN;
    for (int i = 0; i < TRIES && first < task->passes.count; i++) {
        const Pass *pass =
            &task->passes.items[first + random_below(random, task->passes.count - first)];
        seconds = pass->seconds;
        const Arrival *arrival = &drawing->facts->arrivals.items[pass->arrival];
        if (random_uniform(random) * heavy < donors_weight(drawing->drawer, arrival)) {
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
            return fact->seconds / fmax(facts->tasks.items[fact->task].estimate.seconds, 1);
        }
    }
    return 1;
}

static double pass_seconds(Drawing *drawing, FactSpan guide, const Estimate *estimate, double usual,
                           double bound, Random *random)
{
    if (estimate->task == NONE) {
        bool says_more = usual > bound && (estimate->origin == ORIGIN_TYPICAL || bound == 0);
        return says_more ? usual : NAN;
    }
    if (estimate->origin == ORIGIN_SIBLINGS && bound == 0 && guide.count > 0 &&
        count_passed(guide) == guide.count) {
        return usual * pace(drawing->facts, guide, random);
    }
    const Task *task = &drawing->facts->tasks.items[estimate->task];
    double scale = fmax(usual, 1) / fmax(task->estimate.seconds, 1);
    return scale * longer_pass(drawing, task, bound > 0 ? bound / scale : -1, random);
}

/* An estimate is off by the same factor in every run of a trial. */
static double usual_seconds(const Drawer *drawer, const Estimate *estimate, uint64_t key)
{
    Random random = random_for(drawer->key, key, PURPOSE_ERROR);
    return estimate->seconds *
           (estimate->spread > 0 ? random_factor(&random, estimate->spread) : 1);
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
static Time time_of_untimed(Drawing *drawing, const Fact *own, const Estimate *estimate,
                            uint64_t key)
{
    Random random = random_for(drawing->key, key, PURPOSE_TIME);
    double usual = usual_seconds(drawing->drawer, estimate, key);
    Time time = time_of_fact(own, own, 0);
    time.seconds =
        (float)fmax(pass_seconds(drawing, (FactSpan){0}, estimate, usual, 0, &random), 0);
    return time;
}

Time time_draw(Drawing *drawing, FactSpan siblings, int job, int task, const Estimate *estimate,
               uint64_t key)
{
    const Fact *own = task != NONE ? span_fact(siblings, task) : NULL;
    if (own != NULL && own->record->untimed && own->state != FACT_CUT) {
        return time_of_untimed(drawing, own, estimate, key);
    }
    if (is_whole(own) || (own != NULL && own->state == FACT_STUCK)) {
        return time_of_fact(own, own, INFINITY);
    }
    float bound = own != NULL && own->state == FACT_CUT ? own->seconds : 0;
    FactSpan guide = siblings;
    bool may_fail = true;
    if (!broke(siblings) && (siblings.count == 0 || count_passed(siblings) < siblings.count)) {
        guide = arrival_facts(donors_pick(drawing, job), job);
        const Fact *theirs = task != NONE ? span_fact(guide, task) : NULL;
        if (is_whole(theirs) && theirs->seconds > bound) {
            return time_of_fact(theirs, own, bound);
        }
        may_fail = !is_whole(theirs);
    }
    Random random = random_for(drawing->key, key, PURPOSE_TIME);
    double usual = usual_seconds(drawing->drawer, estimate, key);
    Time time = {.seconds = NAN, .known_seconds = bound, .outcome = RESULT_FAILURE, .fact = own};
    if (may_fail && broke(guide)) {
        time.seconds = (float)failure_seconds(drawing, job, usual, bound, &random);
    }
    if (isnan(time.seconds)) {
        time.outcome =
            random_uniform(&random) < estimate->failure_share ? RESULT_FAILURE : RESULT_SUCCESS;
        time.seconds = (float)pass_seconds(drawing, guide, estimate, usual, bound, &random);
    }
    if (!(time.seconds > bound) && own != NULL && own->state == FACT_CUT) {
        time.seconds = fmaxf(own->record->seconds, bound + 1);
        time.at_least = true;
    }
    time.seconds = isnan(time.seconds) ? 0 : time.seconds;
    bool is_fixed = estimate->origin == ORIGIN_DEFAULT && own == NULL && guide.count == 0;
    time.known_seconds = is_fixed ? INFINITY : bound;
    return time;
}
