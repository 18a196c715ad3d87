/* Notes the commands that no longer run, or run in vain: without the event's code, or without their
 * failure counting. What a check that still passes hides is unsafe; what shows on the pull request,
 * as a job that is gone or skipped does, is a risk. */
#include "ciplan/coverage/comparer.h"

#include "ciplan/base/file.h"
#include "ciplan/coverage/internal.h"
#include "ciplan/workflow/reach.h"

#include <string.h>

static Note note_on(const Comparer *comparer, const CoveredWork *old, const CoveredWork *now,
                    const char *code, const char *keys)
{
    const CoveredJob *job = now != NULL ? now->job : job_after(comparer, old->job);
    Note made = {LOSS_RISK, code, work_title(comparer->arena, old), old->job->expanded->path,
                 .blame = blame_job(job != NULL ? job : old->job, keys)};
    const Step *step =
        now != NULL && now->step != NULL ? now->step->written : step_after(comparer->lineage, old);
    if (step != NULL && old->step != NULL) {
        made.blame.place = step_place_if_edited(step, old->step->written);
    }
    return made;
}

/* Whether its failure held back a merge, or a job that acts. */
static bool is_guard(const Comparer *comparer, const CoveredWork *work)
{
    CoveredJob *job = work->job;
    if (work->kind != WORK_CHECKS || work->counts == WHEN_NEVER) {
        return false;
    }
    bool guards = job->run->decides != WHEN_NEVER && leg_holds_merge(job, work->leg) != WHEN_NEVER;
    EACH (other, job->run->jobs) {
        guards = guards || ((*other)->runs != WHEN_NEVER && job_waits_for(*other, job) &&
                            job_holds_job(job, *other) != WHEN_NEVER &&
                            job_reach(comparer->arena, (*other)->expanded->workflow,
                                      (*other)->expanded->job) != NULL);
    }
    return guards;
}

/* A command that others follow may only have prepared for them. */
static bool is_purpose(const CoveredWork *work)
{
    const CoveredWork *last = work;
    EACH (other, work->job->work) {
        last = (*other)->leg == work->leg && (*other)->kind == WORK_CHECKS ? *other : last;
    }
    return last == work || work_is_named_a_check(work);
}

static bool has_new_check(const Comparer *comparer, const CoveredJob *job)
{
    EACH (work, job->work) {
        if ((*work)->kind == WORK_CHECKS &&
            index_get(&comparer->before.keys, (*work)->key) == NONE) {
            return true;
        }
    }
    return false;
}

static bool has_later_event(const Comparer *comparer)
{
    const Occasion *occasion = comparer->after.coverage->occasion;
    return occasion->happenings.items[occasion->happenings.count - 1].is_later;
}

static const char *why_missing(const Comparer *comparer, const CoveredWork *old,
                               const CoveredJob *job)
{
    Arena *arena = comparer->arena;
    const char *path = old->job->run->workflow->path;
    const Workflow *workflow = lineage_workflow_after(comparer->lineage, path);
    JobId id = lineage_job_after(comparer->lineage, (JobId){path, old->job->expanded->path});
    if (id.path == NULL || (job == NULL && workflow == NULL)) {
        return workflow == NULL ? arena_printf(arena, ": %s is gone", path_basename(path))
                                : ": the job is gone";
    }
    if (job == NULL) {
        return arena_printf(arena,
                            old->job->run->upstream != NULL
                                ? ": no run fits the `workflow_run` trigger of %s"
                                : ": %s does not start then",
                            path_basename(id.workflow));
    }
    if (job->runs == WHEN_NEVER) {
        return job->run->starts == WHEN_NEVER
                   ? ": the later run cancels the first, and skips the job"
               : job->is_required ? ": the job is skipped, which GitHub counts as passing"
                                  : ": the job is skipped";
    }
    return has_new_check(comparer, job)
               ? ": the job does other things, which may or may not replace that"
               : "";
}

static bool job_has_leg(const CoveredJob *job, const char *name)
{
    EACH (leg, job->expanded->legs) {
        if (text_equal(leg->name, name)) {
            return true;
        }
    }
    return false;
}

/* Legs that still run the command tell what the lost one had of its own. */
static bool describe_lost_leg(const Comparer *comparer, const CoveredWork *old,
                              const CoveredJob *job, Note *made)
{
    Arena *arena = comparer->arena;
    bool has_sibling = false;
    bool has_platform = false;
    bool is_open = false;
    bool is_other_variety = false;
    Strings values = {0};
    for (size_t i = 0; job != NULL && i < comparer->after.groups.count; i++) {
        const CoveredWork *now = comparer->after.groups.items[i]->members.items[0];
        bool is_own = now->job->expanded->job == job->expanded->job;
        if (!is_own ||
            (now->key != old->key &&
             (now->step == NULL || now->step->written != step_after(comparer->lineage, old)))) {
            continue;
        }
        Strings lost = leg_lost_values(arena, now->leg, old->leg);
        has_sibling |=
            now->key == old->key || lost.count > 0 || !leg_keeps_platform(now->leg, old->leg);
        is_open |= now->leg->is_open || (now->leg->platform == NULL && old->leg->platform != NULL);
        is_other_variety |=
            now->leg->platform != NULL && old->leg->platform != NULL &&
            text_starts_with(now->leg->platform, arena_printf(arena, "%s (", old->leg->platform));
        if (leg_keeps_platform(now->leg, old->leg)) {
            values = !has_platform || lost.count < values.count ? lost : values;
            has_platform = true;
        }
    }
    if (!has_sibling) {
        return false;
    }
    made->code = has_platform ? "leg-lost" : "platform-lost";
    made->link = " for ";
    made->blame.keys = "matrix runs-on steps";
    if (!has_platform) {
        made->verb = is_open ? "may no longer run on" : "no longer run{s} on";
        made->detail = is_other_variety
                           ? arena_printf(arena, "%s (%s)", old->leg->platform,
                                          text_equal(old->leg->platform, "macOS") ? "arm" : "x64")
                           : old->leg->platform;
    } else if (old->job->expanded->has_matrix && !is_open && values.count > 0 &&
               !job_has_leg(job, old->leg->leg->name)) {
        made->verb = "no longer run{s} as";
        made->detail = arena_printf(arena, "\"%s\"", old->leg->leg->shown_name);
    } else {
        made->verb = is_open ? "may no longer run with" : "no longer run{s} with";
        made->detail = values.count > 0 ? strings_join(arena, &values, ", ")
                                        : arena_printf(arena, "the settings of \"%s\"",
                                                       old->leg->leg->shown_name);
    }
    made->tail = is_open ? ": only a run can tell" : NULL;
    return true;
}

static void note_missing(Comparer *comparer, const CoveredWork *old)
{
    const CoveredJob *job = job_after(comparer, old->job);
    Note made = note_on(comparer, old, NULL, "step-lost",
                        job == NULL               ? "on name"
                        : job->runs == WHEN_NEVER ? "if needs"
                                                  : "steps matrix");
    bool runs_elsewhere = index_get(&comparer->after.keys, old->key) != NONE;
    if (old->step != NULL) {
        const Step *written = old->step->written;
        strings_add_once(comparer->arena, &comparer->missing,
                         written->action != NULL ? written->action
                                                 : text_trim(comparer->arena, written->script));
    }
    if (!describe_lost_leg(comparer, old, job, &made)) {
        made.verb = "no longer run{s}";
        made.tail = why_missing(comparer, old, job);
        bool is_required = comparer->frame->query->required_checks.count > 0 &&
                           old->job->run->decides != WHEN_NEVER;
        bool is_hidden =
            job != NULL && (job->runs != WHEN_NEVER
                                ? !has_new_check(comparer, job) && (!runs_elsewhere || is_required)
                                : is_required && has_later_event(comparer));
        made.level =
            is_hidden && is_purpose(old) && is_guard(comparer, old) ? LOSS_UNSAFE : LOSS_RISK;
    }
    note(comparer, made);
}

static void note_narrowed(Comparer *comparer, const WorkGroup *group, When lost)
{
    const CoveredWork *old = group->members.items[0];
    const CoveredWork *now = group->heir->members.items[0];
    Note made = note_on(comparer, old, now, "step-lost",
                        now->job->run->starts != old->job->run->starts ? "on" : "if needs steps");
    made.verb = "no longer run{s}";
    made.tail =
        arena_printf(comparer->arena, "%s%s", say_when(comparer, lost, group->runs),
                     now->job->run->happening->is_later ? ": the later run cancels the first" : "");
    note(comparer, made);
}

static void note_muted(Comparer *comparer, const CoveredWork *old, const CoveredWork *now,
                       When muted)
{
    Note made = note_on(comparer, old, now, "failure-ignored", "continue-on-error steps matrix");
    made.verb = "can no longer fail the run";
    made.tail = arena_printf(comparer->arena, "%s: %s", say_when(comparer, muted, now->runs),
                             now->muted_by);
    /* GitHub shows the check of such a job as failed. */
    bool still_blocks = now->leg->is_required && now->leg->leg->continue_on_error == TRUTH_TRUE;
    made.level =
        !still_blocks && is_purpose(old) && is_guard(comparer, old) ? LOSS_UNSAFE : LOSS_RISK;
    note(comparer, made);
}

/* A copy that counts in another job is no cure: it may hold back less. */
static void compare_counting(Comparer *comparer, const WorkGroup *group)
{
    Logic *logic = comparer->logic;
    EACH (entry, group->heir->members) {
        const CoveredWork *now = *entry;
        const CoveredJob *former = now->muted_by != NULL ? job_before(comparer, now->job) : NULL;
        const CoveredWork *old = group->members.items[0];
        When counted[2] = {WHEN_NEVER, WHEN_NEVER};
        bool is_same_job = false;
        for (size_t i = 0; former != NULL && i < group->members.count; i++) {
            if (group->members.items[i]->job == former) {
                old = group->members.items[i];
                is_same_job = true;
                counted[0] = when_or(logic, counted[0], old->counts);
            }
        }
        EACH (copy, group->heir->members) {
            bool is_own = (*copy)->job == now->job &&
                          (now->share.total == 0 || (*copy)->share.index == now->share.index);
            counted[1] =
                when_or(logic, counted[1], is_own || !is_same_job ? (*copy)->counts : WHEN_NEVER);
        }
        When muted =
            when_unless(logic, when_and(logic, is_same_job ? counted[0] : group->counts, now->runs),
                        counted[1]);
        if (now->muted_by != NULL && is_possible(comparer, muted)) {
            note_muted(comparer, old, now, muted);
        }
    }
}

static When runs_with_code(Logic *logic, const WorkGroup *group)
{
    When runs = WHEN_NEVER;
    EACH (work, group->members) {
        runs = when_or(logic, runs, (*work)->code == CODE_OF_EVENT ? (*work)->runs : WHEN_NEVER);
    }
    return runs;
}

static void compare_code(Comparer *comparer, const WorkGroup *group)
{
    Logic *logic = comparer->logic;
    When lost = when_unless(logic, when_and(logic, runs_with_code(logic, group), group->heir->runs),
                            runs_with_code(logic, group->heir));
    if (!is_possible(comparer, lost)) {
        return;
    }
    const CoveredWork *old = group->members.items[0];
    const CoveredWork *now = old;
    EACH (work, group->heir->members) {
        now = (*work)->code != CODE_OF_EVENT ? *work : now;
    }
    const char *event = now->job->run->happening->event.name;
    bool is_by_event =
        text_equal(event, "pull_request_target") || text_equal(event, "workflow_run");
    Note made = note_on(comparer, old, now, "step-lacks-code", is_by_event ? "on steps" : "steps");
    made.verb = "no longer get{s} the commit's code";
    made.tail = now->code == CODE_NONE ? ": nothing checks it out first"
                : is_by_event
                    ? arena_printf(comparer->arena,
                                   ": under `%s`, the checkout takes the default branch", event)
                    : ": the checkout's `ref` names other code";
    made.level = now->code == CODE_OTHER && is_guard(comparer, old) ? LOSS_UNSAFE : LOSS_RISK;
    note(comparer, made);
}

static void note_rewritten(Comparer *comparer, const CoveredWork *old, const CoveredWork *now)
{
    Note made = note_on(comparer, old, now, "step-changed", "steps env with");
    made.verb = "may check less:";
    made.detail = work_difference(comparer->arena, old, now);
    made.occasion = NONE;
    if (made.detail != NULL) {
        note(comparer, made);
    }
}

void note_lost_work(Comparer *comparer)
{
    EACH (entry, comparer->before.groups) {
        const WorkGroup *group = *entry;
        const CoveredWork *old = group->members.items[0];
        if (group->heir == NULL) {
            const CoveredJob *job =
                old->kind == WORK_STANDS_IN ? job_after(comparer, old->job) : NULL;
            if (job == NULL || job->runs == WHEN_NEVER || job->legs.count < old->job->legs.count) {
                note_missing(comparer, old);
            }
            continue;
        }
        When lost = when_unless(comparer->logic, group->runs, group->heir->runs);
        if (is_possible(comparer, lost)) {
            note_narrowed(comparer, group, lost);
        }
        if (old->kind != WORK_TELLS) {
            compare_counting(comparer, group);
        }
        if (old->kind == WORK_CHECKS) {
            compare_code(comparer, group);
        }
        if (old->kind == WORK_CHECKS && group->is_rewritten) {
            note_rewritten(comparer, old, group->heir->members.items[0]);
        }
    }
}

void note_untested_queue(Comparer *comparer, const Coverage *pull_request)
{
    Index queued = {0};
    EACH (work, comparer->after.coverage->work) {
        index_put(comparer->arena, &queued, (uintptr_t)(*work)->job->expanded->job, 0);
    }
    EACH (entry, pull_request->work) {
        const CoveredWork *work = *entry;
        const CoveredJobs *jobs =
            map_get(&comparer->after.jobs, key_of_job(comparer->arena, work->job));
        if (jobs != NULL && index_get(&queued, (uintptr_t)work->job->expanded->job) == NONE &&
            work->code == CODE_OF_EVENT && job_before(comparer, jobs->items[0]) == NULL &&
            index_get(&comparer->before.keys, work->key) != NONE && is_guard(comparer, work)) {
            note(comparer,
                 (Note){LOSS_RISK, "queue-untested", work_title(comparer->arena, work),
                        work->job->expanded->path, "will not run", .link = " in ",
                        .tail = ": the job is skipped there, which GitHub counts as passing",
                        .blame = blame_job(work->job, "on if")});
        }
    }
}
