/* Makes a Review: both forecasts, what the files show, then the findings and the budgets. */
#include "ciplan/review/compare.h"

#include "ciplan/base/file.h"
#include "ciplan/recorded/past_edits.h"
#include "ciplan/replay/record.h"
#include "ciplan/review/demand.h"
#include "ciplan/review/findings.h"

#include <math.h>

/* A push's check does not stand in for a pull request's own: one from a fork has no push. */
static Strings checks_only_in(const Reviewer *reviewer, const Checks *checks, const Checks *others)
{
    Arena *arena = reviewer->arena;
    Map on_any = {0};
    Map on_forks = {0};
    EACH (check, *others) {
        map_put(arena, &on_any, check->name, check);
        if (!check_is_from_push(check)) {
            map_put(arena, &on_forks, check->name, check);
        }
    }
    Strings names = {0};
    Map listed = {0};
    EACH (check, *checks) {
        if (map_get(check_is_from_push(check) ? &on_any : &on_forks, check->name) == NULL &&
            map_get(&listed, check->name) == NULL &&
            reviewer_reports_on(reviewer, check->workflow)) {
            map_put(arena, &listed, check->name, check);
            PUSH(arena, names, check->name);
        }
    }
    return names;
}

static void compare_checks(Reviewer *reviewer)
{
    Review *review = reviewer->review;
    const ReplayOptions *options = reviewer->sides.options;
    reviewer->query = (CheckQuery){"pull_request", review->default_branch, options->repository,
                                   options->supplied};
    const Checks *before = &reviewer->checks_before;
    const Checks *after = &reviewer->checks_after;
    reviewer->checks_before =
        checks_list(reviewer->arena, reviewer->sides.before, &reviewer->query);
    reviewer->checks_after = checks_list(reviewer->arena, reviewer->sides.after, &reviewer->query);
    review->checks_added = checks_only_in(reviewer, after, before);
    review->checks_removed = checks_only_in(reviewer, before, after);
    review->pull_request_jobs_before = checks_count_running(before, &options->workflows);
    review->pull_request_jobs_after = checks_count_running(after, &options->workflows);
}

static void pair_jobs(Arena *arena, Review *review)
{
    const JobRow *olds = review->before->jobs.items;
    /* Legs may share a key, and are then paired in their order. */
    Index first = {0};
    int *next = NEW_ARRAY(arena, int, review->before->jobs.count);
    for (int i = (int)review->before->jobs.count - 1; i >= 0; i--) {
        next[i] = index_get(&first, olds[i].leg_key);
        index_put(arena, &first, olds[i].leg_key, i);
    }
    bool *is_paired = NEW_ARRAY(arena, bool, review->before->jobs.count);
    EACH (row, review->after->jobs) {
        int old = index_get(&first, row->leg_key);
        if (old != NONE) {
            index_put(arena, &first, row->leg_key, next[old]);
            is_paired[old] = true;
        }
        PUSH(arena, review->jobs, (JobChange){old != NONE ? &olds[old] : NULL, row});
    }
    for (size_t i = 0; i < review->before->jobs.count; i++) {
        if (!is_paired[i]) {
            PUSH(arena, review->jobs, (JobChange){&olds[i], NULL});
        }
    }
}

static double replay_error(const Reviewer *reviewer)
{
    const Forecast *replayed = reviewer->review->before;
    bool has_versions = false;
    EACH (workflow, replay_facts(reviewer->replay)->workflows) {
        has_versions |= workflow->versions.count > 1;
    }
    EACH (run, reviewer->sides.history->runs) {
        if (!run->has_jobs) {
            return NAN;
        }
    }
    const Forecast *recorded =
        replayed->recorded_runs > 0 ? replay_observed(reviewer->replay) : NULL;
    if (recorded == NULL) {
        return NAN;
    }
    if (has_versions) {
        replayed = replay_forecast(reviewer->arena, reviewer->replay, NULL, NULL, NULL);
    }
    const Range *truth = recorded->totals.metrics;
    Metric metric = truth[METRIC_COST_USD].mean > 0 ? METRIC_COST_USD : METRIC_BILLED_MINUTES;
    return truth[metric].mean > 0 ? replayed->totals.metrics[metric].mean / truth[metric].mean - 1
                                  : NAN;
}

static bool forecast_sides(Reviewer *reviewer, Diagnostics *diags)
{
    Arena *arena = reviewer->arena;
    Review *review = reviewer->review;
    Comparison *sides = &reviewer->sides;
    reviewer->replay = replay_open(arena, sides->before, sides->history, sides->options, diags);
    bool is_same = sides->supposed == NULL && projects_same(sides->before, sides->after);
    review->unchanged = is_same;
    review->default_branch = sides->options->default_branch;
    /* The old side's warnings are not the edit's, so they count only if it fails. */
    Diagnostics old_diags = {.arena = arena};
    review->after = replay_forecast(arena, reviewer->replay, sides->after, sides->suppose, diags);
    review->before =
        is_same || review->after == NULL
            ? review->after
            : replay_forecast(arena, reviewer->replay, sides->before, NULL, &old_diags);
    if (review->before == NULL) {
        diag_merge(diags, &old_diags);
        return false;
    }
    review->delta = forecast_delta(arena, review->before, review->after);
    review->lead_event = lead_event(review, &review->delta);
    return sides->counted.what == COUNTING_NOTHING || compare_counts(reviewer, diags);
}

static void list_workflows(Reviewer *reviewer)
{
    Arena *arena = reviewer->arena;
    Review *review = reviewer->review;
    EACH (pair, reviewer->lineage->workflows) {
        const char *old = pair->before != NULL ? pair->before->path : NULL;
        const char *now = pair->after != NULL ? pair->after->path : NULL;
        if (text_equal(old, now) || !reviewer_reports_on(reviewer, now != NULL ? now : old)) {
            continue;
        }
        if (old == NULL) {
            PUSH(arena, review->workflows_added, now);
        } else if (now == NULL) {
            PUSH(arena, review->workflows_removed, old);
        } else {
            PUSH(arena, review->workflows_renamed,
                 arena_printf(arena, "%s to %s", path_basename(old), path_basename(now)));
        }
    }
}

/* Guesses on both sides mostly cancel out. */
static void list_guesses(Arena *arena, Review *review)
{
    EACH (job, review->jobs) {
        const JobRow none = {0};
        const JobRow *before = job->before != NULL ? job->before : &none;
        const JobRow *after = job->after != NULL ? job->after : &none;
        const JobRow *row = after != &none ? after : before;
        if (row->basis == BASIS_DEFAULT && fabs(after->executions - before->executions) >= 0.5) {
            strings_add_once(arena, &review->guessed_jobs, row->job);
        }
    }
}

static void list_edits(Reviewer *reviewer)
{
    Arena *arena = reviewer->arena;
    Review *review = reviewer->review;
    const Comparison *sides = &reviewer->sides;
    list_workflows(reviewer);
    reviewer->changes = changes_between(arena, sides->before, sides->after);
    EACH (change, reviewer->changes) {
        if (!reviewer_reports_on(reviewer, change->file)) {
            continue;
        }
        if (review->first_edit.file == NULL) {
            review->first_edit = reviewer_place(reviewer, change->file, change->path);
        }
        if (strings_contain(&review->workflows_edited, change->file)) {
            continue;
        }
        PUSH(arena, review->workflows_edited, change->file);
        EACH (caller, sides->after->workflows) {
            if (workflow_reaches(*caller, change->file)) {
                strings_add_once(arena, &review->workflows_edited, (*caller)->path);
            }
        }
    }
}

/* A called workflow is seen through the runs of its callers. */
static void list_unseen(Reviewer *reviewer)
{
    Review *review = reviewer->review;
    Strings unseen = {0};
    const Forecast *sides[] = {review->before, review->after};
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        EACH (path, sides[side]->without_history) {
            strings_add_once(reviewer->arena, &unseen, *path);
        }
    }
    EACH (path, unseen) {
        bool is_called = false;
        EACH (caller, reviewer->sides.after->workflows) {
            is_called |=
                !strings_contain(&unseen, (*caller)->path) && workflow_reaches(*caller, *path);
        }
        if (!is_called && strings_contain(&review->workflows_edited, *path)) {
            PUSH(reviewer->arena, review->edited_unseen, *path);
        }
    }
}

void compare_files(Reviewer *reviewer)
{
    reviewer->lineage =
        lineage_of_projects(reviewer->arena, reviewer->sides.before, reviewer->sides.after);
    list_edits(reviewer);
    compare_checks(reviewer);
    find_given_up(reviewer);
}

Review *review_files(Arena *arena, const Comparison *comparison, const char *default_branch)
{
    Review *review = NEW(arena, Review);
    review->default_branch = default_branch;
    compare_files(&(Reviewer){arena, *comparison, .review = review});
    return review;
}

Review *review_compare(Arena *arena, const Comparison *comparison, Diagnostics *diags)
{
    Review *review = NEW(arena, Review);
    Reviewer reviewer = {arena, *comparison, .review = review};
    review->broken = comparison->broken;

    if (!forecast_sides(&reviewer, diags)) {
        return NULL;
    }
    review->replay_error = replay_error(&reviewer);
    review->track_record = review->unchanged ? NULL : track_record_briefly(arena, reviewer.replay);
    review->next =
        replay_next(reviewer.replay, review->before, review->after, comparison->next_runs);
    pair_jobs(arena, review);
    list_guesses(arena, review);
    compare_files(&reviewer);
    review->demand = demand_compare(&reviewer);
    list_unseen(&reviewer);

    find_replayed_risks(&reviewer);
    find_risks_of_other_counts(&reviewer);
    find_effects(&reviewer);
    judge_budgets(&reviewer);
    warn_of_unused_acceptances(&reviewer, diags);
    return review;
}
