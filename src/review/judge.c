/* Holds a review against its budgets. One fails only if the low end of its range is over it, and is
 * met only if nothing that is missing could change that. */
#include "ciplan/review/compare.h"

#include <math.h>

static const Range NO_RANGE = {NAN, NAN, NAN};
static const double ROUNDING_ERROR = 1e-6;
static const double LEAST_MINUTES = 0.5;

static bool is_over(double value, const Budget *budget)
{
    return value > budget->allowed + ROUNDING_ERROR;
}

static bool is_increase(const Budget *budget)
{
    return budget->kind == BUDGET_COST_INCREASE || budget->kind == BUDGET_WAIT_INCREASE;
}

static double percent(double change, double before)
{
    return fabs(change) < ROUNDING_ERROR ? 0 : 100 * change / before;
}

static Range percent_range(Range change, double before)
{
    return (Range){percent(change.mean, before), percent(change.low, before),
                   percent(change.high, before)};
}

static Place blame_effect(const Review *review, const BudgetResult *result)
{
    const Budget *budget = &result->budget;
    bool is_wait = budget->kind == BUDGET_WAIT || budget->kind == BUDGET_WAIT_INCREASE;
    Place place = result->was_over ? NOWHERE : review->first_edit;
    double largest = 0;
    EACH (effect, review->effects) {
        Range wait = budget->is_p90 ? effect->wait_p90_seconds : effect->wait_p50_seconds;
        double size = is_wait ? wait.mean : effect->cost_usd.mean;
        if (size > largest && effect->place.file != NULL) {
            largest = size;
            place = effect->place;
        }
    }
    return place;
}

/* Whether every pull request, every push to the default branch or a clock starts it. */
static bool runs_often(const Reviewer *reviewer, const char *path)
{
    const Workflow *workflow = project_find(reviewer->sides.after, path);
    if (workflow == NULL) {
        return false;
    }
    const char *branch = reviewer->query.default_branch;
    Event events[] = {{"pull_request", .base_branch = branch}, {"push", .branch = branch}};
    bool fires = triggers_find(&workflow->triggers, "schedule") != NULL;
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        fires |=
            triggers_fire(reviewer->arena, &workflow->triggers, &events[i]).fires == TRUTH_TRUE;
    }
    return fires;
}

/* An edited workflow without runs is in no figure. That is as it should be for one that may go a
 * month without running, such as a release; for any other, the history is incomplete. */
static void require_history(const Reviewer *reviewer, BudgetResult *result)
{
    const Review *review = reviewer->review;
    if (review->before->recorded_runs == 0) {
        *result = (BudgetResult){result->budget, BUDGET_LACKS_HISTORY, .value = NO_RANGE};
        return;
    }
    EACH (path, review->edited_unseen) {
        if (result->status == BUDGET_MET && runs_often(reviewer, *path)) {
            PUSH(reviewer->arena, result->lacking, *path);
        }
    }
    if (result->status == BUDGET_MET && (result->lacking.count > 0 || isnan(result->value.mean))) {
        result->status = BUDGET_LACKS_HISTORY;
    }
}

static double minutes_on(const Forecast *forecast, const char *labels)
{
    EACH (runner, forecast->runners) {
        if (text_equal(runner->labels, labels)) {
            return runner->billed_minutes;
        }
    }
    return 0;
}

/* A budget is a sum with one term for each runner. Whatever a runner's price, its term has the sign
 * that it has in minutes; so only one whose sign is against the outcome could turn it. */
static void require_prices(const Reviewer *reviewer, BudgetResult *result)
{
    const Review *review = reviewer->review;
    const Budget *budget = &result->budget;
    double allowance = budget->unit == UNIT_PERCENT ? 1 + budget->allowed / 100 : 1;
    const Forecast *sides[] = {review->after, review->before};
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        EACH (runner, sides[side]->runners) {
            double excess =
                minutes_on(review->after, runner->labels) -
                is_increase(budget) * allowance * minutes_on(review->before, runner->labels);
            if (isnan(runner->price.usd_per_minute) &&
                (result->status == BUDGET_MET ? excess : -excess) >= LEAST_MINUTES) {
                strings_add_once(reviewer->arena, &result->lacking,
                                 runner->labels != NULL ? runner->labels : "unknown runner");
            }
        }
    }
    result->status = result->lacking.count > 0 ? BUDGET_LACKS_PRICE : result->status;
}

static void judge_cost(const Reviewer *reviewer, BudgetResult *result)
{
    const Review *review = reviewer->review;
    const Budget *budget = &result->budget;
    double month = review->before->month_factor;
    double before = review->before->totals.metrics[METRIC_COST_USD].mean;
    Range cost =
        (is_increase(budget) ? review->delta : review->after->totals).metrics[METRIC_COST_USD];
    /* What does not rise for these runs does not rise in a month. */
    bool lacks_month = budget->unit == UNIT_USD && isnan(month) && cost.low > ROUNDING_ERROR;
    if (budget->unit == UNIT_PERCENT) {
        result->value = percent_range(cost, before);
    } else {
        result->value = isnan(month) ? (Range){0, 0, 0} : range_scaled(cost, month);
    }
    result->status = is_over(result->value.low, budget) ? BUDGET_EXCEEDED : BUDGET_MET;
    result->was_over = !is_increase(budget) && is_over(before * month, budget);
    result->place = blame_effect(review, result);
    require_history(reviewer, result);
    if (!budget_is_undecided(result)) {
        require_prices(reviewer, result);
    }
    if (!budget_is_undecided(result) && lacks_month) {
        *result = (BudgetResult){*budget, BUDGET_LACKS_MONTH, .value = NO_RANGE};
    }
}

static Range wait_of(const Totals *totals, const char *event, const Budget *budget)
{
    const EventWait *wait = event != NULL ? totals_find_event(totals, event) : NULL;
    if (wait == NULL) {
        return NO_RANGE;
    }
    return budget->is_p90 ? wait->wait_p90_seconds : wait->wait_p50_seconds;
}

static void judge_wait(const Reviewer *reviewer, BudgetResult *result)
{
    const Review *review = reviewer->review;
    const Budget *budget = &result->budget;
    const EventWait *headline = totals_headline(&review->after->totals);
    result->event = headline != NULL ? headline->event : NULL;
    double before = wait_of(&review->before->totals, result->event, budget).mean;
    Range wait = wait_of(is_increase(budget) ? &review->delta : &review->after->totals,
                         result->event, budget);
    result->value = budget->unit == UNIT_PERCENT ? percent_range(wait, before) : wait;
    result->status = is_over(result->value.low, budget) ? BUDGET_EXCEEDED : BUDGET_MET;
    result->was_over = !is_increase(budget) && is_over(before, budget);
    result->place = blame_effect(review, result);
    require_history(reviewer, result);
}

typedef struct {
    double count;
    const char *event;
    Strings open; /* the workflows with legs that only a run can list, and no recorded run */
} Busiest;

/* Workflows that share such a trigger are still started one at a time. */
static bool starts_one_workflow(const char *event)
{
    return text_equal(event, "schedule") || text_equal(event, "workflow_dispatch");
}

static void count_event(const Reviewer *reviewer, const Project *project, const Forecast *forecast,
                        const char *event, const Strings *paths, Busiest *busiest)
{
    CheckQuery query = reviewer->query;
    query.event = event;
    Checks checks = checks_list(reviewer->arena, project, &query);
    double count = 0;
    bool has_open = false;
    const EventWait *seen =
        forecast->recorded_runs > 0 ? totals_find_event(&forecast->totals, event) : NULL;
    EACH (check, checks) {
        if (check->skipped || !text_equal(check->event, event) ||
            (paths->count > 0 && !strings_contain(paths, check->workflow))) {
            continue;
        }
        count++;
        has_open |= check->is_open;
        if (check->is_open && forecast->recorded_runs == 0) {
            strings_add_once(reviewer->arena, &busiest->open, check->workflow);
        }
    }
    count = has_open && seen != NULL ? fmax(count, round(seen->jobs_per_commit)) : count;
    if (count > busiest->count) {
        busiest->count = count;
        busiest->event = event;
    }
}

static Busiest busiest_event(const Reviewer *reviewer, const Project *project,
                             const Forecast *forecast)
{
    const ReplayOptions *options = reviewer->sides.options;
    Busiest busiest = {0};
    Strings done = KEY_PATH(reviewer->arena, "workflow_call");
    EACH (workflow, project->workflows) {
        EACH (trigger, (*workflow)->triggers) {
            const char *event = trigger->event;
            if (!reviewer_reports_on(reviewer, (*workflow)->path) ||
                strings_contain(&done, event) ||
                (options->event != NULL && !text_equal(event, options->event))) {
                continue;
            }
            Strings paths = options->workflows;
            if (starts_one_workflow(event)) {
                paths = KEY_PATH(reviewer->arena, (*workflow)->path);
            } else {
                PUSH(reviewer->arena, done, event);
            }
            count_event(reviewer, project, forecast, event, &paths, &busiest);
        }
    }
    return busiest;
}

static void judge_jobs(const Reviewer *reviewer, BudgetResult *result)
{
    const Review *review = reviewer->review;
    Busiest before = busiest_event(reviewer, reviewer->sides.before, review->before);
    Busiest after = busiest_event(reviewer, reviewer->sides.after, review->after);
    result->value = (Range){after.count, after.count, after.count};
    result->event = after.event;
    result->was_over = is_over(before.count, &result->budget);
    if (is_over(after.count, &result->budget)) {
        result->status = BUDGET_EXCEEDED;
    } else if (after.open.count > 0) {
        result->status = BUDGET_LACKS_HISTORY;
        result->lacking = after.open;
    }
    EACH (job, review->jobs) {
        if (job->before == NULL && result->place.file == NULL) {
            result->place =
                reviewer_blame(reviewer, job->after->workflow, job->after->job, "matrix");
        }
    }
    result->place = result->place.file != NULL ? result->place : review->first_edit;
}

/* Such a job is replayed as it was recorded, which says nothing of what it will be. */
static void require_values(const Reviewer *reviewer, BudgetResult *result)
{
    Strings jobs = forecast_guessed_jobs(reviewer->arena, reviewer->review->after, GUESS_VARIABLE);
    if (result->budget.kind != BUDGET_JOBS) {
        result->lacking = jobs;
    }
    EACH (check, reviewer->checks_after) {
        if (check->is_open && strings_contain(&jobs, check->job)) {
            strings_add_once(reviewer->arena, &result->lacking, check->job);
        }
    }
    result->status = result->lacking.count > 0 ? BUDGET_LACKS_VALUE : BUDGET_MET;
}

static BudgetResult judge(const Reviewer *reviewer, Budget budget)
{
    BudgetResult result = {budget, BUDGET_MET, .value = {0, 0, 0}};
    const Review *review = reviewer->review;
    if (budget.kind == BUDGET_JOBS) {
        judge_jobs(reviewer, &result);
    } else if (is_increase(&budget) && review->before == review->after) {
        return result;
    } else if (budget.kind == BUDGET_COST || budget.kind == BUDGET_COST_INCREASE) {
        judge_cost(reviewer, &result);
    } else {
        judge_wait(reviewer, &result);
    }
    if (result.status == BUDGET_MET &&
        (budget.kind == BUDGET_JOBS || review->after->new_variables.count > 0)) {
        require_values(reviewer, &result);
    }
    return result;
}

static void add_required(Reviewer *reviewer, const Strings *names, BudgetStatus status)
{
    EACH (name, *names) {
        PUSH(reviewer->arena, reviewer->review->budgets,
             (BudgetResult){
                 {BUDGET_REQUIRE, *name, UNIT_NONE, NAN, false}, status, .value = NO_RANGE});
    }
}

void judge_budgets(Reviewer *reviewer)
{
    Review *review = reviewer->review;
    /* While a workflow cannot be read, nothing is known to be met. */
    bool is_whole = review->broken.count == 0;
    EACH (budget, reviewer->sides.budgets) {
        if (budget->kind == BUDGET_REQUIRE) {
            continue;
        }
        BudgetResult result = judge(reviewer, *budget);
        if (is_whole || result.status != BUDGET_MET) {
            PUSH(reviewer->arena, review->budgets, result);
        }
    }
    add_required(reviewer, &review->required_lost, BUDGET_EXCEEDED);
    if (is_whole) {
        add_required(reviewer, &review->required_kept, BUDGET_MET);
    }
}
