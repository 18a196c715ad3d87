/* Notes the jobs that can no longer do their work: an artifact is not there, no runner takes them,
 * they deadlock, or they report no required check. */
#include "ciplan/coverage/comparer.h"

#include "ciplan/base/file.h"
#include "ciplan/workflow/names.h"
#include "ciplan/workflow/traps.h"

#include <string.h>

static LossLevel level_of_failing(CoveredJob *job, const CoveredLeg *leg, When when)
{
    return job->run->decides != WHEN_NEVER && when == job->runs &&
                   leg_holds_merge(job, leg) != WHEN_NEVER
               ? LOSS_BLOCKS
               : LOSS_UNSAFE;
}

static bool names_fit(const char *a, const char *b)
{
    return text_matches(a, b, UNKNOWN_PART) || text_matches(b, a, UNKNOWN_PART) ||
           (strchr(a, UNKNOWN_PART) != NULL && strchr(b, UNKNOWN_PART) != NULL && *a == *b);
}

/* When an artifact of this name is there for the download. `waits` is false to ask only whether the
 * run makes one. */
static When is_supplied(const Transfer *download, const char *name, bool waits)
{
    const CoveredRun *run = download->job->run;
    When supplied = WHEN_NEVER;
    EACH (upload, run->uploads) {
        if (names_fit(upload->name, name) &&
            (!waits || upload->job == download->job || job_waits_for(download->job, upload->job))) {
            supplied = when_or(&run->frame->logic, supplied, upload->runs);
        }
    }
    return supplied;
}

static bool follows_unseen_call(const Transfer *download)
{
    EACH (job, download->job->run->jobs) {
        if ((*job)->expanded->job->uses != NULL && !job_is_call(*job) &&
            job_waits_for(download->job, *job)) {
            return true;
        }
    }
    return false;
}

/* Only an artifact that the job got before, or that the run makes, is known to come from a step
 * that can be seen. */
static When lacks(const Comparer *comparer, const Transfer *download, const CoveredJob *former,
                  const char *name)
{
    Logic *logic = comparer->logic;
    When lacking = when_unless(logic, download->runs, is_supplied(download, name, true));
    bool is_known = is_supplied(download, name, false) != WHEN_NEVER;
    for (size_t i = 0; lacking != WHEN_NEVER && former != NULL && i < former->run->downloads.count;
         i++) {
        const Transfer *old = &former->run->downloads.items[i];
        When had = old->job == former
                       ? is_supplied(old, names_fit(old->name, name) ? name : old->name, true)
                       : WHEN_NEVER;
        is_known |= had != WHEN_NEVER;
        if (old->job == former && names_fit(old->name, name)) {
            lacking = when_unless(logic, lacking, when_unless(logic, old->runs, had));
        }
    }
    return is_known && lacking != WHEN_NEVER && !follows_unseen_call(download) ? lacking
                                                                               : WHEN_NEVER;
}

static void note_artifact(Comparer *comparer, const Transfer *download, const char *name,
                          When lacking)
{
    Arena *arena = comparer->arena;
    CoveredJob *job = download->job;
    bool is_made = is_possible(
        comparer, when_and(comparer->logic, lacking, is_supplied(download, name, false)));
    note(comparer,
         (Note){download->is_pattern ? LOSS_UNSAFE
                                     : level_of_failing(job, job->legs.items[0], lacking),
                "artifact-missing", quoted_job(arena, job), .verb = "cannot download the artifact",
                .detail = arena_printf(arena, "\"%s\"", pattern_shown(arena, name)),
                .tail = arena_printf(arena, "%s: %s", say_when(comparer, lacking, download->runs),
                                     is_made ? "it does not wait for the job that uploads it"
                                             : "no job uploads it"),
                .blame = blame_job(job, "needs steps")});
}

static void compare_download(Comparer *comparer, const Transfer *download)
{
    const CoveredJob *former = job_before(comparer, download->job);
    When lacking = lacks(comparer, download, former, download->name);
    if (is_possible(comparer, lacking)) {
        note_artifact(comparer, download, download->name, lacking);
        return;
    }
    for (size_t i = 0; download->is_pattern && former != NULL && i < former->run->uploads.count;
         i++) {
        const char *name = former->run->uploads.items[i].name;
        When is_made =
            names_fit(download->name, name) ? is_supplied(download, name, false) : WHEN_NEVER;
        lacking = is_made != WHEN_NEVER
                      ? when_and(comparer->logic, is_made, lacks(comparer, download, former, name))
                      : WHEN_NEVER;
        if (is_possible(comparer, lacking)) {
            note_artifact(comparer, download, name, lacking);
        }
    }
}

static bool is_in_use(const Project *project, const char *label)
{
    EACH (workflow, project->workflows) {
        if (strstr((*workflow)->source->text, label) != NULL) {
            return true;
        }
    }
    return false;
}

static void compare_labels(Comparer *comparer, CoveredJob *job)
{
    EACH (leg, job->legs) {
        const Strings *labels = &(*leg)->leg->runs_on;
        if (!labels_are_retired(labels)) {
            continue;
        }
        const CoveredJob *former = job_before(comparer, job);
        bool is_old = former == NULL && is_in_use(comparer->before.project, labels->items[0]);
        for (size_t i = 0; former != NULL && i < former->expanded->legs.count; i++) {
            is_old |= labels_are_retired(&former->expanded->legs.items[i].runs_on);
        }
        if (!is_old) {
            note(comparer, (Note){level_of_failing(job, *leg, job->runs), "runner-retired",
                                  quoted_job(comparer->arena, job),
                                  .verb = "will find no runner: GitHub has retired",
                                  .detail = labels->items[0], .occasion = NONE,
                                  .blame = blame_job(job, "runs-on matrix")});
        }
    }
}

static When reports(const Comparer *comparer, const Coverage *coverage, const char *name,
                    const CoveredJob **found)
{
    When reported = WHEN_NEVER;
    EACH (run, coverage->runs) {
        EACH (entry, (*run)->jobs) {
            const CoveredJob *job = *entry;
            When own = WHEN_NEVER;
            EACH (leg, job->expanded->legs) {
                own = leg_reports(job->expanded, leg, name) ? job->runs : own;
            }
            if (text_equal(job->expanded->skipped_name, name)) {
                own = job->caller != NULL ? job->caller->runs : (*run)->starts;
            }
            *found = own != WHEN_NEVER ? job : *found;
            reported =
                when_or(comparer->logic, reported, (*run)->upstream == NULL ? own : WHEN_NEVER);
        }
    }
    return reported;
}

/* Review holds the required checks against an everyday pull request; this is for the others. */
static void compare_reporting(Comparer *comparer)
{
    const Coverage *coverage = comparer->after.coverage;
    const Event *event = &coverage->occasion->happenings.items[0].event;
    if (coverage->occasion->kind != OCCASION_PULL_REQUEST || coverage->occasion->usual == NONE ||
        !text_equal(event->base_branch, event->default_branch)) {
        return;
    }
    EACH (name, comparer->frame->query->required_checks) {
        const CoveredJob *old = NULL;
        const CoveredJob *usual = NULL;
        if (reports(comparer, comparer->before.coverage, *name, &old) != WHEN_NEVER &&
            reports(comparer, coverage, *name, &usual) == WHEN_NEVER &&
            reports(comparer, coverage - comparer->occasion, *name, &usual) != WHEN_NEVER &&
            job_after(comparer, old) != NULL) {
            note(comparer, (Note){LOSS_BLOCKS, "required-check-lost",
                                  arena_printf(comparer->arena, "\"%s\"", *name),
                                  .verb = "will be waited for in vain",
                                  .tail = ": a skipped matrix or call reports under another name",
                                  .blame = blame_job(usual, "if matrix needs")});
        }
    }
}

void note_faults(Comparer *comparer)
{
    EACH (run, comparer->after.coverage->runs) {
        EACH (download, (*run)->downloads) {
            compare_download(comparer, download);
        }
        EACH (job, (*run)->jobs) {
            compare_labels(comparer, *job);
        }
    }
    compare_reporting(comparer);
}

static const Diagnostic *deadlock_of(Arena *arena, const Project *project, const Workflow *workflow)
{
    Diagnostics found = {.arena = arena};
    if (workflow != NULL && workflow->has_inner_groups) {
        Arena *scratch = arena_create();
        traps_of_groups(scratch, project, workflow, &found);
        arena_destroy(scratch);
    }
    EACH (trap, found.list) {
        if (text_equal(trap->code, "group-deadlock")) {
            return trap;
        }
    }
    return NULL;
}

void note_deadlocks(Comparer *comparer, const Workflow *before, const Workflow *after)
{
    const Diagnostic *trap = deadlock_of(comparer->arena, comparer->after.project, after);
    if (trap != NULL && deadlock_of(comparer->arena, comparer->before.project, before) == NULL) {
        note(comparer, (Note){triggers_find(&after->triggers, "pull_request") != NULL ? LOSS_BLOCKS
                                                                                      : LOSS_UNSAFE,
                              trap->code, path_basename(after->path),
                              .verb = "will fail on a deadlock: a job or a called workflow asks "
                                      "for the concurrency group that its own run holds",
                              .occasion = NONE,
                              .blame = {after->path, trap->place.file, .keys = "concurrency",
                                        .place = trap->place}});
    }
}

static double yearly_runs(const Workflow *workflow)
{
    const double weeks_a_month = 4.35;
    const Trigger *trigger =
        workflow != NULL ? triggers_find(&workflow->triggers, "schedule") : NULL;
    double runs = 0;
    for (size_t i = 0; trigger != NULL && i < trigger->crons.count; i++) {
        double counts[CRON_FIELDS];
        for (size_t field = 0; field < CRON_FIELDS; field++) {
            counts[field] = __builtin_popcountll(trigger->crons.items[i]->values[field]);
        }
        double days = trigger->crons.items[i]->either_day
                          ? counts[CRON_DAY] + counts[CRON_WEEKDAY] * weeks_a_month
                          : counts[CRON_DAY] * counts[CRON_WEEKDAY] / 7;
        runs += counts[CRON_MINUTE] * counts[CRON_HOUR] * days * counts[CRON_MONTH];
    }
    return runs;
}

void note_rarer_schedule(Comparer *comparer, const Workflow *before, const Workflow *after)
{
    const double noticeable = 0.9;
    double share = yearly_runs(before) > 0 ? yearly_runs(after) / yearly_runs(before) : 0;
    if (share > 0 && share < noticeable) {
        note(comparer,
             (Note){LOSS_RISK, "schedule-rarer", path_basename(after->path),
                    .verb = arena_printf(comparer->arena,
                                         "keep{s} only %.2g%% of the scheduled runs", 100 * share),
                    .occasion = NONE, .blame = {after->path, after->path, .keys = "on"}});
    }
}
