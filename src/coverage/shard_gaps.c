/* Shards must be a partition: one total, and each of its parts run. The shares are read from the
 * commands as each leg runs them, so it does not matter where the numbers are written. */
#include "ciplan/coverage/comparer.h"

#include "ciplan/base/hash.h"
#include "ciplan/coverage/internal.h"
#include "ciplan/workflow/shards.h"

#include <string.h>

static const char MISMATCH[] = "shard-total-mismatch";
static const char MISSING[] = "shard-missing";
static const char UNRUN[] = ", so some tests never run";

typedef struct {
    const char *code; /* NULL if there is no fault */
    const char *text, *harm;
} Fault;

/* Which of the job's sets of shards it is, where there are several. */
static const char *say_leg(Arena *arena, const CoveredLeg *leg)
{
    Strings values = {0};
    EACH (axis, leg->values) {
        PUSH(arena, values, axis->value);
    }
    return values.count > 0 ? arena_printf(arena, " for \"%s\"", strings_join(arena, &values, ", "))
                            : "";
}

static Fault fault_of_total(const Comparer *comparer, const WorkGroup *group, int total)
{
    Arena *arena = comparer->arena;
    When *runs = NEW_ARRAY(arena, When, (size_t)total + 1);
    When some = WHEN_NEVER;
    int other_total = 0;
    int highest = 0;
    EACH (work, group->members) {
        const Share *share = &(*work)->share;
        other_total = share->total != total && share->total > 0 ? share->total : other_total;
        if (share->total == total) {
            highest = share->index > highest ? share->index : highest;
            some = when_or(comparer->logic, some, (*work)->runs);
        }
        if (share->total == total && share->index <= total) {
            runs[share->index] = when_or(comparer->logic, runs[share->index], (*work)->runs);
        }
    }
    int first = runs[0] == WHEN_NEVER;
    Strings missing = {0};
    for (int index = first; index < first + total; index++) {
        if (is_possible(comparer, when_unless(comparer->logic, some, runs[index]))) {
            PUSH(arena, missing, arena_printf(arena, "%d", index));
        }
    }
    if (missing.count == 0) {
        return highest > total && group->members.items[0]->share.is_stated
                   ? (Fault){MISMATCH,
                             arena_printf(arena, "shards up to %d of a total of %d", highest,
                                          total),
                             ", so some fail or repeat others"}
                   : (Fault){0};
    }
    if (other_total > 0) {
        return (Fault){
            MISMATCH,
            arena_printf(arena, "shards with totals of both %d and %d", total, other_total), UNRUN};
    }
    return (Fault){MISSING,
                   arena_printf(arena, "no shard %s%s of a total of %d",
                                missing.count > 3
                                    ? arena_printf(arena, "%s, nor %zu more", missing.items[0],
                                                   missing.count - 1)
                                    : strings_join(arena, &missing, ", "),
                                say_leg(arena, group->members.items[0]->leg), total),
                   UNRUN};
}

static Fault fault_of(const Comparer *comparer, const WorkGroup *group)
{
    Fault fault = {0};
    int last = 0;
    for (size_t i = 0; i < group->members.count && fault.code == NULL; i++) {
        int total = group->members.items[i]->share.total;
        fault = total != last && total > 0 ? fault_of_total(comparer, group, total) : fault;
        last = total;
    }
    return fault;
}

/* The first copy of the total in the job's text that is not the length of its axis. */
static const Diagnostic *wrong_total(const Comparer *comparer, const CoveredJob *job,
                                     ShardAxis *axis)
{
    Diagnostics found = {.arena = comparer->arena};
    return job != NULL && job_shard_axis(comparer->frame, job->expanded, axis) &&
                   shard_totals_warn(comparer->arena, job->expanded->workflow, job->expanded->job,
                                     axis, &found)
               ? found.list.items
               : NULL;
}

static bool states_total(const Comparer *comparer, const CoveredJob *job, const ShardAxis *axis)
{
    bool states =
        axis->fractional || job_mentions(job->expanded->job, NULL, "job-total") ||
        shard_totals_find(comparer->arena, job->expanded->workflow, job->expanded->job, axis)
                .count > 0;
    EACH (work, job->run->jobs.items[job_is_call(job) ? job->callees.items[0] : job->index]->work) {
        states |= (*work)->share.is_stated;
    }
    return states;
}

/* True if the job's totals disagree. */
static bool compare_totals(Comparer *comparer, const CoveredJob *job)
{
    Arena *arena = comparer->arena;
    ShardAxis now = {0};
    ShardAxis old = {0};
    const Diagnostic *wrong = wrong_total(comparer, job, &now);
    const Diagnostic *was_wrong =
        now.count > 0 ? wrong_total(comparer, job_before(comparer, job), &old) : NULL;
    Note made = {.subject = quoted_job(arena, job),
                 .occasion = NONE,
                 .blame = blame_job(job, "matrix steps")};
    if (wrong != NULL && (was_wrong == NULL || !text_equal(strstr(wrong->text, "\" has "),
                                                           strstr(was_wrong->text, "\" has ")))) {
        const char *text = strstr(wrong->text, "\" has ") + strlen("\" ");
        const char *here = strstr(text, "this says");
        made.level = LOSS_UNSAFE;
        made.code = MISMATCH;
        made.verb =
            arena_printf(arena, "%.*sits total%s", (int)(here - text), text, here + strlen("this"));
        note(comparer, made);
    } else if (old.count > 0 && old.count != now.count && !states_total(comparer, job, &now)) {
        made.level = LOSS_RISK;
        made.code = "shard-total-unknown";
        made.verb = arena_printf(
            arena,
            "go{es} from %d shards to %d, but no total is found: if a script or a tool has one, "
            "it must change too, or some tests go unrun",
            old.count, now.count);
        note(comparer, made);
    }
    return wrong != NULL;
}

static bool varies_by_shard(Arena *arena, const WorkGroup *group)
{
    return group->members.count > 1 &&
           !text_equal(strings_join(arena, &group->members.items[0]->words, " "),
                       strings_join(arena, &group->members.items[1]->words, " "));
}

static void note_fault(Comparer *comparer, const CoveredWork *work, Fault fault)
{
    note(comparer, (Note){LOSS_UNSAFE, fault.code, quoted_job(comparer->arena, work->job),
                          .verb = "run{s}", .detail = fault.text, .tail = fault.harm,
                          .blame = blame_job(work->job, "matrix steps")});
}

void note_shard_gaps(Comparer *comparer)
{
    Arena *arena = comparer->arena;
    Index is_told = {0};
    EACH (run, comparer->after.coverage->runs) {
        EACH (job, (*run)->jobs) {
            if ((*job)->runs != WHEN_NEVER && compare_totals(comparer, *job)) {
                index_put(arena, &is_told, (uintptr_t)*job, 0);
            }
        }
    }
    EACH (group, comparer->before.groups) {
        const CoveredWork *old = (*group)->members.items[0];
        const WorkGroup *heir = (*group)->heir;
        if (old->share.total == 0 || heir == NULL) {
            continue;
        }
        const CoveredWork *now = heir->members.items[0];
        Fault fault = fault_of(comparer, *group);
        if (fault.code != NULL && text_equal(fault.text, fault_of(comparer, heir).text)) {
            index_put(arena, &is_told, (uintptr_t)heir, 0);
        } else if (now->share.total == 0 && old->share.total > 1 && !now->leg->is_open &&
                   text_equal(without_numbers(arena, strings_join(arena, &old->words, " ")),
                              without_numbers(arena, strings_join(arena, &now->words, " "))) &&
                   varies_by_shard(arena, *group)) {
            note_fault(comparer, now, (Fault){MISSING, "one shard in place of all", UNRUN});
        }
    }
    EACH (group, comparer->after.groups) {
        const CoveredWork *work = (*group)->members.items[0];
        Fault fault = work->kind == WORK_CHECKS ? fault_of(comparer, *group) : (Fault){0};
        if (fault.code != NULL && index_get(&is_told, (uintptr_t)*group) == NONE &&
            index_get(&is_told, (uintptr_t)work->job) == NONE &&
            index_get(&is_told, (uintptr_t)work->job->caller) == NONE) {
            note_fault(comparer, work, fault);
        }
    }
}
