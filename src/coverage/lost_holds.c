/* Notes what a failure held back and no longer does: a merge, another job, or a step with a secret.
 * A job that acts outside is also held back by its `if` and by its environment. */
#include "ciplan/coverage/comparer.h"

#include "ciplan/base/hash.h"
#include "ciplan/workflow/reach.h"

/* A leg whose failure counts, or a whole job if `leg` is NULL. */
typedef struct {
    CoveredJob *job;
    const CoveredLeg *leg;
    When counts;
} Guard;

typedef VEC(Guard) Guards;

/* A job that needs others, and where its work is after the edit. */
typedef struct {
    CoveredJob *job;
    CoveredJobs heirs;
} Target;

typedef struct {
    Comparer *comparer;
    VEC(Target) targets;
    Index by_job;
    Index compared;
} Holds;

static const char *reach_of(const Comparer *comparer, const CoveredJob *job)
{
    const char *reach = job_reach(comparer->arena, job->expanded->workflow, job->expanded->job);
    return reach == DEFAULT_TOKEN && job->caller != NULL ? reach_of(comparer, job->caller) : reach;
}

/* Tests have secrets too, but a job that pull requests do not run is there to use them. */
static bool surely_acts(const Comparer *comparer, const CoveredJob *old, const CoveredJob *now)
{
    return job_traits(now->expanded->job)->has_environment ||
           (map_get(&comparer->before.on_pull_request, key_of_job(comparer->arena, old)) == NULL &&
            reach_of(comparer, now) != NULL);
}

static void add_heir(Holds *holds, const CoveredJob *job, CoveredJob *heir)
{
    int number = index_get(&holds->by_job, (uintptr_t)job);
    if (number == NONE || heir == NULL || heir->runs == WHEN_NEVER) {
        return;
    }
    CoveredJobs *heirs = &holds->targets.items[number].heirs;
    EACH (known, *heirs) {
        if (*known == heir) {
            return;
        }
    }
    PUSH(holds->comparer->arena, *heirs, heir);
}

static bool has_member_in(const WorkGroup *group, const CoveredJob *job)
{
    EACH (member, group->members) {
        if ((*member)->job == job) {
            return true;
        }
    }
    return false;
}

static void add_heirs_of_moved_work(Holds *holds, const WorkGroup *group)
{
    const Comparer *comparer = holds->comparer;
    EACH (old, group->members) {
        if (index_get(&holds->by_job, (uintptr_t)(*old)->job) == NONE ||
            has_member_in(group->heir, job_after(comparer, (*old)->job))) {
            continue;
        }
        EACH (now, group->heir->members) {
            if (!has_member_in(group, job_before(comparer, (*now)->job))) {
                add_heir(holds, (*old)->job, (*now)->job);
            }
        }
    }
}

static void list_targets(Holds *holds)
{
    const Comparer *comparer = holds->comparer;
    EACH (run, comparer->before.coverage->runs) {
        EACH (job, (*run)->jobs) {
            bool may_wait = (*job)->expanded->needs.count > 0 || (*job)->caller != NULL ||
                            (*run)->upstream != NULL;
            if (may_wait && (*job)->work.count > 0) {
                index_put(comparer->arena, &holds->by_job, (uintptr_t)*job,
                          (int)holds->targets.count);
                PUSH(comparer->arena, holds->targets, (Target){.job = *job});
                add_heir(holds, *job, job_after(comparer, *job));
            }
        }
    }
    EACH (group, comparer->before.groups) {
        if ((*group)->heir != NULL && holds->targets.count > 0) {
            add_heirs_of_moved_work(holds, *group);
        }
    }
}

static When any_counts(Logic *logic, const Guards *guards)
{
    When counts = WHEN_NEVER;
    EACH (guard, *guards) {
        counts = when_or(logic, counts, guard->counts);
    }
    return counts;
}

static When holds_job(Logic *logic, const Guards *guards, CoveredJob *target, bool own_counts)
{
    When holds = WHEN_NEVER;
    EACH (guard, *guards) {
        When own = guard->job == target                ? own_counts
                   : job_waits_for(target, guard->job) ? job_holds_job(guard->job, target)
                                                       : WHEN_NEVER;
        holds = when_or(logic, holds, when_and(logic, guard->counts, own));
    }
    return holds;
}

static void note_ungated(Comparer *comparer, const Target *target, CoveredJob *heir,
                         const Guards *guards, const char *guard)
{
    Arena *arena = comparer->arena;
    const char *reach = reach_of(comparer, heir);
    bool waits = job_waits_for(heir, guards->items[0].job);
    note(comparer,
         (Note){surely_acts(comparer, target->job, heir) ? LOSS_UNSAFE : LOSS_RISK, "job-not-gated",
                quoted_job(arena, heir),
                .verb = waits ? "now run{s} even after a failure of" : "no longer wait{s} for",
                .detail = guard,
                .tail = reach != NULL && reach != DEFAULT_TOKEN
                            ? arena_printf(arena, ", and can use %s", reach)
                            : NULL,
                .blame = blame_job(heir, waits ? "if" : "needs")});
}

static void compare_gates(const Holds *holds, const Guards *before, const Guards *after,
                          const char *guard)
{
    Comparer *comparer = holds->comparer;
    Logic *logic = comparer->logic;
    EACH (target, holds->targets) {
        When held =
            when_and(logic, holds_job(logic, before, target->job, false), any_counts(logic, after));
        for (size_t i = 0; held != WHEN_NEVER && i < target->heirs.count; i++) {
            CoveredJob *heir = target->heirs.items[i];
            When lost = when_unless(logic, when_and(logic, held, heir->runs),
                                    holds_job(logic, after, heir, true));
            /* A roll-up is meant to run after a failure. */
            bool sums_up = job_traits(heir->expanded->job)->is_roll_up && !job_has_checks(heir);
            if (!sums_up && is_possible(comparer, lost)) {
                note_ungated(comparer, target, heir, after, guard);
            }
        }
    }
}

static When holds_merge(Logic *logic, const Guards *guards, bool if_deciding)
{
    When holds = WHEN_NEVER;
    EACH (guard, *guards) {
        When decides = if_deciding ? WHEN_ALWAYS : guard->job->run->decides;
        if (decides != WHEN_NEVER) {
            holds = when_or(logic, holds,
                            when_and(logic, when_and(logic, guard->counts, decides),
                                     leg_holds_merge(guard->job, guard->leg)));
        }
    }
    return holds;
}

static void compare_merges(Comparer *comparer, const Guards *before, const Guards *after,
                           const CoveredWork *work)
{
    Logic *logic = comparer->logic;
    const CoveredJob *job = after->items[0].job;
    When held = when_and(logic, holds_merge(logic, before, false), any_counts(logic, after));
    When lost = when_unless(logic, held, holds_merge(logic, after, false));
    if (!is_possible(comparer, lost) || index_get(&comparer->has_gap, (uintptr_t)job) != NONE) {
        return;
    }
    Arena *arena = comparer->arena;
    bool is_known = comparer->frame->query->required_checks.count > 0;
    const char *why =
        job->run->upstream != NULL ? "a pull request does not wait for what `workflow_run` starts"
        : is_possible(comparer, when_unless(logic, lost, holds_merge(logic, after, true)))
            ? arena_printf(arena, "no required check fails with %s", quoted_job(arena, job))
            : "the later run skips the job, which replaces its result and counts as passing";
    note(comparer,
         (Note){is_known ? LOSS_UNSAFE : LOSS_RISK, "failure-merges", work_title(arena, work),
                .verb = "no longer hold{s} back a merge",
                .tail = arena_printf(arena, "%s: %s", say_when(comparer, lost, held), why),
                .blame = blame_job(job, "needs if on steps")});
}

static Guards guards_of(Arena *arena, const WorkGroup *group, uint64_t *key)
{
    Guards guards = {0};
    EACH (work, group->members) {
        if ((*work)->counts != WHEN_NEVER) {
            PUSH(arena, guards, (Guard){(*work)->job, (*work)->leg, (*work)->counts});
            *key = hash_mix(hash_mix(*key, (uintptr_t)(*work)->job), (uint64_t)(*work)->counts);
        }
    }
    return guards;
}

static void compare_group(Holds *holds, const WorkGroup *group)
{
    Comparer *comparer = holds->comparer;
    Arena *arena = comparer->arena;
    const CoveredWork *work = group->members.items[0];
    uint64_t key = 0;
    Guards before = guards_of(arena, group, &key);
    Guards after = guards_of(arena, group->heir, &key);
    if (before.count == 0 || after.count == 0) {
        return;
    }
    if (work->kind == WORK_CHECKS) {
        compare_merges(comparer, &before, &after, work);
    }
    if (holds->targets.count > 0 && index_get(&holds->compared, key) == NONE) {
        index_put(arena, &holds->compared, key, 0);
        const CoveredJob *job = job_after(comparer, work->job);
        compare_gates(holds, &before, &after,
                      job != NULL && has_member_in(group->heir, job) ? quoted_job(arena, job)
                                                                     : work_title(arena, work));
    }
}

static const CoveredWork *heir_in_leg(const Comparer *comparer, const Index *groups,
                                      const CoveredWork *work, const CoveredLeg *leg)
{
    int number = index_get(groups, (uintptr_t)work);
    const WorkGroup *heir = number != NONE ? comparer->before.groups.items[number]->heir : NULL;
    for (size_t i = 0; heir != NULL && i < heir->members.count; i++) {
        if (leg == NULL || heir->members.items[i]->leg == leg) {
            return heir->members.items[i];
        }
    }
    return NULL;
}

static bool precedes(const CoveredWork *check, const CoveredWork *act)
{
    return check->step < act->step && !act->runs_after_failure;
}

/* Within one job, a step with a secret is held back by the checks before it. */
static void compare_order(Comparer *comparer, const Index *groups, const CoveredJob *job)
{
    Arena *arena = comparer->arena;
    EACH (act, job->work) {
        const CoveredWork *now = (*act)->kind == WORK_CHECKS && (*act)->step != NULL &&
                                         (*act)->leg == job->legs.items[0] &&
                                         step_reads_secret(arena, (*act)->step->written)
                                     ? heir_in_leg(comparer, groups, *act, NULL)
                                     : NULL;
        for (CoveredWork **check = job->work.items; now != NULL && check < act; check++) {
            const CoveredWork *heir = heir_in_leg(comparer, groups, *check, now->leg);
            if (heir != NULL && heir->kind == WORK_CHECKS && precedes(*check, *act) &&
                !precedes(heir, now) && heir->step != now->step) {
                note(comparer,
                     (Note){LOSS_RISK, "job-not-gated", work_title(arena, now),
                            now->job->expanded->path, "no longer wait{s} for",
                            work_title(arena, heir), .blame = blame_job(now->job, "steps")});
            }
        }
    }
}

static void compare_safeguards(Comparer *comparer, const CoveredJob *old, const CoveredJob *now)
{
    Arena *arena = comparer->arena;

    When gained = when_unless(comparer->logic,
                              when_and(comparer->logic, now->runs, old->run->starts), old->runs);
    if (job_traits(old->expanded->job)->has_environment && old->runs != WHEN_NEVER &&
        !job_traits(now->expanded->job)->has_environment) {
        note(comparer,
             (Note){LOSS_RISK, "job-unguarded", quoted_job(arena, now),
                    .verb = "no longer wait{s} for the rules of", .detail = reach_of(comparer, old),
                    .occasion = NONE, .blame = blame_job(now, "environment")});
    }
    bool is_for_others = text_equal(now->run->happening->event.name, "pull_request_target");
    if (is_possible(comparer, gained) && reach_of(comparer, now) != NULL &&
        (is_for_others || surely_acts(comparer, old, now))) {
        note(comparer,
             (Note){LOSS_RISK, "job-unguarded", quoted_job(arena, now), .verb = "now also run{s}",
                    .tail = arena_printf(arena, "%s, and can use %s",
                                         say_when(comparer, gained, now->runs),
                                         reach_of(comparer, now)),
                    .blame = blame_job(now, "if needs")});
    }
}

static void compare_job(Holds *holds, const Index *groups, CoveredJob *old)
{
    Comparer *comparer = holds->comparer;
    CoveredJob *now = job_is_call(old) ? NULL : job_after(comparer, old);
    if (now == NULL || now->runs == WHEN_NEVER) {
        return;
    }
    compare_safeguards(comparer, old, now);
    if (old->runs != WHEN_NEVER && !job_has_checks(old)) {
        compare_gates(holds, &(Guards){&(Guard){old, .counts = old->runs}, 1, 1},
                      &(Guards){&(Guard){now, .counts = now->runs}, 1, 1},
                      quoted_job(comparer->arena, now));
    } else if (old->work.count > 1 && surely_acts(comparer, old, now)) {
        compare_order(comparer, groups, old);
    }
}

void note_lost_holds(Comparer *comparer)
{
    Holds holds = {.comparer = comparer};
    Index groups = {0};
    list_targets(&holds);
    EACH (group, comparer->before.groups) {
        EACH (work, (*group)->members) {
            index_put(comparer->arena, &groups, (uintptr_t)*work,
                      (int)(group - comparer->before.groups.items));
        }
        if ((*group)->heir != NULL && (*group)->members.items[0]->kind == WORK_CHECKS) {
            compare_group(&holds, *group);
        }
    }
    EACH (run, comparer->before.coverage->runs) {
        EACH (job, (*run)->jobs) {
            compare_job(&holds, &groups, *job);
        }
    }
}
