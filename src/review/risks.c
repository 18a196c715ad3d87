/* What the replay shows an edit to give up. */
#include "ciplan/review/findings.h"

#include "ciplan/workflow/expand.h"

#include <math.h>
#include <string.h>

/* Means over trials are not whole numbers; under half a run is noise. */
static const double LEAST_RUNS = 0.5;

static const char *plural(double count)
{
    return round(count) == 1 ? "" : "s";
}

static Place blame_concurrency(const Reviewer *reviewer)
{
    EACH (change, reviewer->changes) {
        if (strings_contain(&change->path, "concurrency")) {
            return reviewer_place(reviewer, change->file, change->path);
        }
    }
    return reviewer->review->first_edit;
}

static void find_lost_results(Reviewer *reviewer)
{
    const Review *review = reviewer->review;
    double lost = review->delta.metrics[METRIC_LOST_RESULTS].mean;
    if (lost >= LEAST_RUNS) {
        reviewer_find(reviewer, FINDING_RISK, "lost-results", blame_concurrency(reviewer),
                      "%.0f more of the %.0f recorded runs would be cancelled though newest on "
                      "their branch, which leaves their commits without a result.",
                      round(lost), round(review->before->totals.metrics[METRIC_RUNS].mean));
    }
}

/* Whether one push to the default branch can end the run of the one before, by cancelling it or by
 * taking its place in the queue. */
static bool pushes_displace(const Reviewer *reviewer, const Workflow *workflow, bool *cancels)
{
    Arena *arena = reviewer->arena;
    const char *branch = reviewer->query.default_branch;
    Event push = {"push", .branch = branch, .default_branch = branch,
                  .repository = reviewer->query.repository};
    *cancels = false;
    if (workflow == NULL || workflow->broken ||
        triggers_fire(arena, &workflow->triggers, &push).fires == TRUTH_FALSE) {
        return false;
    }
    Concurrency groups[2];
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        push.sha = push.head_sha = push.run_id = push.run_number = i == 0 ? "1" : "2";
        groups[i] = workflow_concurrency(
            arena, workflow,
            event_contexts(arena, &push, workflow->name, workflow->path, reviewer->query.supplied));
    }
    bool shared = groups[0].group != NULL && text_equal(groups[0].group, groups[1].group) &&
                  strchr(groups[0].group, UNKNOWN_PART) == NULL && !groups[0].queue_max;
    *cancels = shared && groups[0].cancel_in_progress == TRUTH_TRUE;
    return shared;
}

void find_untested_pushes(Reviewer *reviewer)
{
    EACH (workflow, reviewer->sides.after->workflows) {
        const char *path = (*workflow)->path;
        const Workflow *before = lineage_workflow_before(reviewer->lineage, path);
        bool cancels = false;
        bool cancelled = false;
        bool displaced = before == NULL || pushes_displace(reviewer, before, &cancelled);
        if (reviewer_reports_on(reviewer, path) && pushes_displace(reviewer, *workflow, &cancels) &&
            (!displaced || (cancels && !cancelled))) {
            reviewer_find(reviewer, FINDING_RISK, "default-branch-cancelled",
                          reviewer_blame(reviewer, path, NULL, "concurrency"),
                          "A push to the default branch can now %s an earlier one, whose commit is "
                          "then left without a result.",
                          cancels ? "cancel the run of" : "replace the waiting run of");
        }
    }
}

static double passes_timed_out(const Forecast *forecast, const JobRow *like)
{
    double count = 0;
    EACH (row, forecast->jobs) {
        if (row->job_key == like->job_key) {
            count += row->passes_timed_out;
        }
    }
    return count;
}

/* Whether a leg of the job that a merge waits for would time out wherever it passed. */
static bool never_passes(const Reviewer *reviewer, const JobRow *like)
{
    bool never = false;
    EACH (row, reviewer->review->after->jobs) {
        never |=
            row->job_key == like->job_key && row->passes_timed_out > 0 &&
            row->executions - row->failures - fmax(row->cancellations, row->timeouts) < LEAST_RUNS;
    }
    EACH (work, reviewer->review->coverage->after[0].work) {
        CoveredJob *job = (*work)->job;
        if (never && text_equal(job->run->workflow->path, like->workflow) &&
            text_equal(job->expanded->path, like->job) && job->run->decides != WHEN_NEVER &&
            leg_holds_merge(job, (*work)->leg) != WHEN_NEVER) {
            return true;
        }
    }
    return false;
}

static void find_timeouts(Reviewer *reviewer)
{
    const Review *review = reviewer->review;
    const JobRow *previous = NULL;
    EACH (row, review->after->jobs) {
        if (row->passes_timed_out == 0 || (previous != NULL && row->job_key == previous->job_key)) {
            continue;
        }
        previous = row;
        double more = passes_timed_out(review->after, row) - passes_timed_out(review->before, row);
        const char *slash = strrchr(row->job, '/');
        if (more >= LEAST_RUNS && never_passes(reviewer, row)) {
            reviewer_find(reviewer, FINDING_BLOCKS, "passes-time-out",
                          reviewer_blame(reviewer, row->place.file,
                                         slash != NULL ? slash + 1 : row->job,
                                         "timeout-minutes runs-on"),
                          "Every recorded pass of \"%s\" would now time out.", row->job);
        } else if (more >= LEAST_RUNS) {
            reviewer_find(reviewer, FINDING_RISK, "passes-time-out",
                          reviewer_blame(reviewer, row->place.file,
                                         slash != NULL ? slash + 1 : row->job, "timeout-minutes"),
                          "%.0f recorded pass%s of \"%s\" would now time out.", round(more),
                          plural(more)[0] != '\0' ? "es" : "", row->job);
        }
    }
}

static double executions_of(const Forecast *forecast, const char *name)
{
    double count = 0;
    EACH (row, forecast->jobs) {
        count += text_equal(row->name, name) ? row->executions : 0;
    }
    return count;
}

static size_t more_than(size_t count, size_t other)
{
    return count > other ? count - other : 0;
}

static void find_missed_failures(Reviewer *reviewer)
{
    const Forecast *before = reviewer->review->before;
    const Forecast *after = reviewer->review->after;
    Strings names = {0};
    /* A job that runs as often as before, at other times, misses nothing. */
    EACH (name, after->missed_by) {
        if (executions_of(before, *name) - executions_of(after, *name) >= LEAST_RUNS) {
            PUSH(reviewer->arena, names, *name);
        }
    }
    size_t missed = more_than(after->missed_runs.count, before->missed_runs.count);
    size_t undecided = more_than(after->undecided_runs, before->undecided_runs);
    if (missed + undecided == 0 || names.count == 0) {
        return;
    }
    Place place = NOWHERE;
    EACH (row, before->jobs) {
        if (place.file == NULL && strings_contain(&names, row->name)) {
            place = reviewer_blame(reviewer, row->workflow, row->job, "matrix if");
            place =
                place.file != NULL ? place : reviewer_blame(reviewer, row->workflow, NULL, "on");
        }
    }
    Arena *arena = reviewer->arena;
    const char *doubt =
        undecided == 0
            ? ""
            : arena_printf(arena, " In %s the other legs were cancelled before they could tell.",
                           missed > 0       ? arena_printf(arena, "%zu of them", undecided)
                           : undecided == 1 ? "it"
                                            : "all of them");
    Finding finding = {
        FINDING_RISK, "missed-failures",
        arena_printf(
            arena,
            "%zu of %zu recorded failure%s %s caught only by what would no longer run: %s.%s",
            missed + undecided, after->failed_runs, plural((double)after->failed_runs),
            missed + undecided == 1 ? "was" : "were", quote_names(arena, &names), doubt),
        .place = place.file != NULL ? place : reviewer->review->first_edit};
    /* Its id must not move with the history. */
    reviewer_add(reviewer, finding, 0);
}

void find_replayed_risks(Reviewer *reviewer)
{
    if (reviewer->review->before->recorded_runs > 0) {
        find_missed_failures(reviewer);
        find_timeouts(reviewer);
        find_lost_results(reviewer);
    }
}
