/* A roll-up is the one required check that stands for the others. It fails its purpose if it
 * passes, or is skipped, when one of them fails or is cancelled, and it blocks merges if it fails
 * when none does. Any other required job has the first fault too if the failure of its need only
 * skips it. */
#include "ciplan/coverage/comparer.h"

#include "ciplan/workflow/reach.h"

#include <string.h>

typedef struct {
    Comparer *comparer;
    CoveredJob *now, *old; /* `old` may be NULL */
    bool stands_for_all;
} RollUp;

static When fails_unprovoked(const CoveredJob *job)
{
    Logic *logic = &job->run->frame->logic;
    return when_and(logic, when_and(logic, job->runs, job->run->decides),
                    job->run->courses[job->index].ending.by_result[RESULT_FAILURE]);
}

static CoveredJob *need_of(const CoveredJob *job, size_t need)
{
    CoveredJob *found = job->run->jobs.items[job->first_sibling + need];
    while (job_is_call(found)) {
        found = job->run->jobs.items[found->callees.items[0]];
    }
    return found;
}

static bool fails_with_a_need(const CoveredJob *job, Result result)
{
    for (size_t i = 0; job != NULL && i < job->expanded->needs.count; i++) {
        if (job_aftermath(need_of(job, job->expanded->needs.items[i]), result)->fails[job->index] !=
            WHEN_NEVER) {
            return true;
        }
    }
    return false;
}

/* Without a rule to tell, a job that runs only after failures, or has a secret, more likely sends a
 * message. */
static bool stands_for_all(const Comparer *comparer, const CoveredJob *job)
{
    if (job == NULL || job->expanded->needs.count == 0) {
        return false;
    }
    bool reads_results = job_traits(job->expanded->job)->is_roll_up;
    if (comparer->frame->query->required_checks.count > 0) {
        return job->is_required &&
               (reads_results || (job->runs != WHEN_NEVER && job->expanded->needs.count > 1 &&
                                  !job_has_checks(job)));
    }
    return reads_results && job->runs != WHEN_NEVER && fails_with_a_need(job, RESULT_FAILURE) &&
           !(job->is_unproven &&
             job_reach(comparer->arena, job->expanded->workflow, job->expanded->job) != NULL);
}

/* A new job that gets no code and starts no program of its own only talks. */
static When may_fail(const CoveredJob *job)
{
    When counts = WHEN_NEVER;
    EACH (entry, job->work) {
        const CoveredWork *work = *entry;
        if (work->kind == WORK_CHECKS && !work->leg->is_required &&
            (work->code != CODE_NONE || work->step->script != NULL)) {
            counts = when_or(&job->run->frame->logic, counts, work->counts);
        }
    }
    return counts;
}

/* When the job ends with `result`, and neither the roll-up nor another required check tells. */
static When gap_of(const CoveredJob *roll_up, CoveredJob *job, Result result)
{
    if (roll_up == NULL || job == NULL || job->run != roll_up->run || job == roll_up) {
        return WHEN_NEVER;
    }
    Logic *logic = &job->run->frame->logic;
    When counts = when_and(logic, may_fail(job), job->run->decides);
    if (counts == WHEN_NEVER || job_waits_for(job, roll_up)) {
        return WHEN_NEVER;
    }
    const Aftermath *aftermath = job_aftermath(job, result);
    return when_unless(logic, counts,
                       when_or(logic, aftermath->fails[roll_up->index], aftermath->holds_merge));
}

static bool needs_directly(const CoveredJob *roll_up, const CoveredJob *job)
{
    for (; job != NULL; job = job->caller) {
        EACH (need, roll_up->expanded->needs) {
            if (roll_up->first_sibling + *need == job->index) {
                return true;
            }
        }
    }
    return false;
}

static const char *check_name(Arena *arena, const CoveredJob *job)
{
    return arena_printf(arena, "\"%s\"",
                        job->expanded->legs.count == 1 ? job->expanded->legs.items[0].shown_name
                                                       : job->expanded->skipped_name);
}

static void note_gap(const RollUp *roll_up, CoveredJob *job, Result result, When gap, bool is_sure)
{
    Comparer *comparer = roll_up->comparer;
    CoveredJob *now = roll_up->now;
    bool is_skipped = is_possible(
        comparer, when_unless(comparer->logic, gap, job_aftermath(job, result)->runs[now->index]));
    bool waits = job_waits_for(now, job);
    bool misses = !waits || (!is_skipped && !needs_directly(now, job));
    const char *why = !waits        ? "its `needs` leave that out"
                      : misses      ? "it sees only the jobs that are skipped as a result"
                      : !is_skipped ? "none of its steps fails on that result"
                      : now->expanded->condition.is_default
                          ? "without `if: always()` it is skipped, which GitHub counts as passing"
                          : "its `if` then skips it, which GitHub counts as passing";
    index_put(comparer->arena, &comparer->has_gap, (uintptr_t)job, 0);
    note(comparer,
         (Note){is_sure && now->is_required && roll_up->stands_for_all ? LOSS_UNSAFE : LOSS_RISK,
                misses ? "roll-up-misses-job" : "roll-up-passes-on-failure",
                check_name(comparer->arena, now),
                .verb = result == RESULT_FAILURE
                            ? "still pass{es} after a failure of"
                            : "still pass{es} after a timeout or cancellation of",
                .detail = quoted_job(comparer->arena, job),
                .tail = arena_printf(comparer->arena, "%s: %s",
                                     say_when(comparer, gap, may_fail(job)), why),
                .blame = blame_job(now, misses ? "needs" : "if needs steps")});
}

static void compare_gaps(const RollUp *roll_up, CoveredJob *job)
{
    Comparer *comparer = roll_up->comparer;
    Logic *logic = comparer->logic;
    if (!roll_up->stands_for_all && !job_waits_for(roll_up->now, job)) {
        return;
    }
    CoveredJob *former = job_before(comparer, job);
    bool was_waited_for =
        former != NULL && roll_up->old != NULL && job_waits_for(roll_up->old, former);
    /* An old gap stays an old one if the job only runs more often. */
    if ((roll_up->stands_for_all || was_waited_for) &&
        gap_of(roll_up->old, former, RESULT_FAILURE) != WHEN_NEVER &&
        gap_of(roll_up->old, former, RESULT_FAILURE) ==
            when_and(logic, may_fail(former), former->run->decides)) {
        return;
    }
    When gap = gap_of(roll_up->now, job, RESULT_FAILURE);
    When added = when_unless(
        logic, gap, was_waited_for ? gap_of(roll_up->old, former, RESULT_FAILURE) : WHEN_NEVER);
    if (is_possible(comparer, added)) {
        note_gap(roll_up, job, RESULT_FAILURE, added, true);
    } else if (gap == WHEN_NEVER && roll_up->stands_for_all && job_waits_for(roll_up->now, job)) {
        gap = when_unless(logic, gap_of(roll_up->now, job, RESULT_CANCELLED),
                          gap_of(roll_up->old, former, RESULT_CANCELLED));
        if (is_possible(comparer, gap) &&
            (roll_up->old == NULL || fails_with_a_need(roll_up->old, RESULT_CANCELLED))) {
            note_gap(roll_up, job, RESULT_CANCELLED, gap, roll_up->old != NULL);
        }
    }
}

/* The needs that may be skipped where `when` holds, and were not before. */
static Strings newly_skipped(const RollUp *roll_up, When when)
{
    const Comparer *comparer = roll_up->comparer;
    const CoveredJob *now = roll_up->now;
    Strings names = {0};
    EACH (index, now->expanded->needs) {
        const CoveredJob *need = now->run->jobs.items[now->first_sibling + *index];
        const CoveredJob *former = job_before(comparer, need);
        When skipped = when_unless(comparer->logic, when, need->runs);
        if (former != NULL && roll_up->old != NULL && needs_directly(roll_up->old, former)) {
            skipped = when_and(comparer->logic, skipped, former->runs);
        }
        if (is_possible(comparer, skipped)) {
            PUSH(comparer->arena, names, need->expanded->path);
        }
    }
    return names;
}

static void compare_verdicts(const RollUp *roll_up)
{
    Comparer *comparer = roll_up->comparer;
    Arena *arena = comparer->arena;
    const CoveredJob *now = roll_up->now;
    const CoveredJob *old = roll_up->old;
    When fails = when_unless(comparer->logic, fails_unprovoked(now),
                             old != NULL ? fails_unprovoked(old) : WHEN_NEVER);
    Strings skipped = newly_skipped(roll_up, fails != WHEN_NEVER ? fails : now->runs);
    const char *names = strings_quoted(arena, &skipped, 2);
    if (is_possible(comparer, fails)) {
        note(comparer,
             (Note){now->is_required ? LOSS_BLOCKS : LOSS_RISK, "roll-up-fails-on-skip",
                    check_name(arena, now), .verb = "fail{s}",
                    .tail = arena_printf(
                        arena, "%s%s", say_when(comparer, fails, now->runs),
                        skipped.count > 0 ? arena_printf(arena, ": it allows no skip of %s", names)
                                          : ", though no job does"),
                    .blame = blame_job(now, "needs steps")});
    }
    bool is_rewritten = old == NULL || !old->is_unproven ||
                        job_work_key(old->expanded->job) != job_work_key(now->expanded->job);
    if (now->is_unproven && (is_rewritten || skipped.count > 0)) {
        note(comparer,
             (Note){LOSS_RISK, "roll-up-unproven", check_name(arena, now),
                    .verb = is_rewritten ? "cannot be proven to fail when a need does"
                                         : "cannot be proven to allow a skip of",
                    .detail = is_rewritten ? NULL : names,
                    .tail = ": that rests on a script or an action that ciplan cannot read",
                    .occasion = NONE, .blame = blame_job(now, "steps needs")});
    }
}

static void compare_roll_up(Comparer *comparer, CoveredJob *job)
{
    RollUp roll_up = {comparer, job, .old = job_before(comparer, job)};
    if (roll_up.old != NULL && roll_up.old->run->jobs.count > COVERAGE_MAX_JOBS) {
        return;
    }
    roll_up.stands_for_all = stands_for_all(comparer, job) || stands_for_all(comparer, roll_up.old);
    if (!roll_up.stands_for_all && !(job->is_required && job->runs != WHEN_NEVER)) {
        return;
    }
    EACH (other, job->run->jobs) {
        compare_gaps(&roll_up, *other);
    }
    if (roll_up.stands_for_all) {
        /* Whether a step can be read shows only when it is shown a failure. */
        fails_with_a_need(job, RESULT_FAILURE);
        fails_with_a_need(roll_up.old, RESULT_FAILURE);
        compare_verdicts(&roll_up);
    }
}

void note_roll_up_gaps(Comparer *comparer)
{
    EACH (run, comparer->after.coverage->runs) {
        for (size_t i = 0; (*run)->decides != WHEN_NEVER &&
                           (*run)->jobs.count <= COVERAGE_MAX_JOBS && i < (*run)->jobs.count;
             i++) {
            if (!job_is_call((*run)->jobs.items[i])) {
                compare_roll_up(comparer, (*run)->jobs.items[i]);
            }
        }
    }
}
