/* The JSON of `optimize`. */
#include "ciplan/report/optimize.h"

#include "ciplan/report/document.h"
#include "ciplan/report/forecast.h"

static void add_missed(cJSON *row, const MissedFailures *missed)
{
    cJSON *object = document_object(row, "missed_failures");
    cJSON *runs = document_array(object, "runs");
    EACH (run, missed->runs) {
        document_id(runs, NULL, (*run)->id);
    }
    document_number(object, "of_failed_runs", (double)missed->of_failed_runs);
    document_strings(object, "caught_by", &missed->caught_by);
    document_number(object, "undecided", (double)missed->undecided);
    document_bool(object, "estimated", missed->is_drawn);
}

static void add_numbers(cJSON *row, const SuggestionNumbers *numbers)
{
    cJSON *list = document_array(row, "suggestions");
    EACH (number, *numbers) {
        document_number(list, NULL, (double)*number);
    }
}

static void add_standing(cJSON *row, Standing standing)
{
    document_string(row, "checks", standing == STANDING_REDUCED ? "reduced" : "kept");
    document_bool(row, "proven", standing == STANDING_PROVEN);
}

/* Of the month to come. */
static void add_outlook(cJSON *row, const Optimization *result, const Totals *delta)
{
    Range usd = delta->metrics[METRIC_COST_USD];
    double month = result->baseline->month_factor;
    document_range(row, "next_month_delta_usd",
                   (Range){usd.mean * month, usd.low * month, usd.high * month});
}

static void add_grounds(cJSON *row, const Suggestion *suggestion)
{
    document_strings(row, "notes", &suggestion->notes);
    document_strings(row, "look_at", &suggestion->doubts);
    document_strings(row, "gives_up", &suggestion->losses);
    cJSON *evidence = document_object(row, "evidence");
    document_number(evidence, "runs", (double)suggestion->evidence.runs);
    document_bool(evidence, "few", suggestion->evidence.is_few);
    document_bool(evidence, "bunched", suggestion->evidence.is_bunched);
    if (suggestion->standing == STANDING_REDUCED) {
        add_missed(row, &suggestion->missed);
    }
    cJSON *edits = document_array(row, "edits");
    EACH (site, suggestion->sites) {
        cJSON *edit = document_object(edits, NULL);
        document_string(edit, "title", site->title);
        document_place(edit, site->place);
    }
}

static void add_suggestions(cJSON *document, const Optimization *result)
{
    cJSON *suggestions = document_array(document, "suggestions");
    cJSON *trades = document_array(document, "trade_offs");
    EACH (suggestion, result->suggestions) {
        cJSON *row = document_object(suggestion->is_trade ? trades : suggestions, NULL);
        document_number(row, "number", (double)(suggestion - result->suggestions.items + 1));
        document_string(row, "lever", suggestion->lever);
        add_standing(row, suggestion->standing);
        document_string(row, "title", suggestion->title);
        document_place(row, suggestion->sites.items[0].place);
        document_bool(row, "in_plan", suggestion->in_plan);
        document_bool(row, "builds_on_plan", suggestion->builds_on_plan);
        document_delta(row, "delta", &suggestion->delta);
        document_per_month(row, "per_month", &suggestion->delta, result->baseline->month_factor);
        add_outlook(row, result, &suggestion->next_delta);
        add_grounds(row, suggestion);
        document_string(row, "patch", suggestion->patch);
    }
}

static cJSON *add_plan(cJSON *parent, const char *name, const Optimization *result,
                       const PricedPlan *plan)
{
    cJSON *row = document_object(parent, name);
    add_numbers(row, &plan->numbers);
    add_standing(row, plan->standing);
    document_totals(row, "after", &plan->after->totals);
    document_delta(row, "delta", &plan->delta);
    document_per_month(row, "per_month", &plan->after->totals, result->baseline->month_factor);
    add_outlook(row, result, &plan->next_delta);
    document_bool(row, "meets_targets", plan->meets_limits);
    return row;
}

static void add_plans(cJSON *document, const OptimizeView *view)
{
    const Optimization *result = view->result;
    const EventWait *wait = totals_headline(&result->plan.after->totals);
    cJSON *combined = add_plan(document, "combined", result, &result->plan);
    document_bool(combined, "meets_max_wait",
                  wait == NULL || !(wait->wait_p50_seconds.mean > result->limits.p50_seconds ||
                                    wait->wait_p90_seconds.mean > result->limits.p90_seconds));
    document_next(combined, "next", &result->next_with_plan);
    document_string(combined, "patch", result->patch);
    document_strings(combined, "written", &view->written);
    if (result->reaching != NULL) {
        add_plan(document, "nearest_to_targets", result, result->reaching);
    } else {
        document_string(document, "nearest_to_targets", NULL);
    }
    cJSON *frontier = document_array(document, "frontier");
    EACH (plan, result->frontier) {
        add_plan(frontier, NULL, result, plan);
    }
}

static void add_bottlenecks(cJSON *document, const Optimization *result)
{
    cJSON *rows = document_array(document, "bottlenecks");
    EACH (job, result->bottlenecks) {
        cJSON *row = document_object(rows, NULL);
        document_string(row, "measure", job->measure == GOAL_WAIT ? "wait" : "cost");
        document_string(row, "job", job->job);
        document_place(row, job->place);
        document_number(row, "share", job->share);
        add_numbers(row, &job->numbers);
        document_strings(row, "notes", &job->notes);
    }
    document_strings(document, "levers_tried", &result->tried_levers);
}

static void add_advice(cJSON *document, const Optimization *result)
{
    cJSON *rows = document_array(document, "advice");
    EACH (advice, result->advice) {
        cJSON *row = document_object(rows, NULL);
        document_string(row, "lever", advice->lever);
        document_string(row, "title", advice->title);
        document_place(row, advice->place);
        cJSON *saves = document_object(row, "saves_at_most");
        document_number(saves, "cost_usd", advice->saved.usd);
        document_number(saves, "billed_minutes", advice->saved.minutes);
        document_number(saves, "unpriced_minutes", advice->saved.unpriced_minutes);
        if (advice->delta != NULL) {
            document_delta(row, "delta", advice->delta);
            document_bool(row, "lacks_price", advice->lacks_price);
        }
        document_strings(row, "notes", &advice->notes);
        document_string(row, "command", advice->command);
    }
}

cJSON *optimization_document(Arena *arena, const OptimizeView *view)
{
    const Optimization *result = view->result;
    const Forecast *baseline = result->baseline;
    cJSON *document = document_create();
    document_string(document, "verdict", optimization_verdict(arena, view));
    document_string(document, "goal", view->request->goal == GOAL_WAIT ? "wait" : "cost");
    document_totals(document, "baseline", &baseline->totals);
    document_per_month(document, "per_month", &baseline->totals, baseline->month_factor);
    document_next(document, "next", &result->next);
    add_suggestions(document, result);
    add_advice(document, result);
    add_bottlenecks(document, result);
    add_plans(document, view);
    document_number(document, "trials", baseline->trials);
    document_history(document, baseline);
    document_strings(document, "without_history", &baseline->without_history);
    Strings assumptions = optimization_assumptions(arena, result);
    document_assumptions(document, &assumptions);
    return document;
}
