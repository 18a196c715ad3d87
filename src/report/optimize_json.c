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
    document_bool(object, "estimated", missed->is_drawn);
}

/* A trade keeps every check but is no part of the plan, which takes all the kept `suggestions`. */
static void add_suggestions(cJSON *document, const Optimization *result)
{
    cJSON *suggestions = document_array(document, "suggestions");
    cJSON *trades = document_array(document, "trade_offs");
    EACH (suggestion, result->suggestions) {
        bool is_reduced = suggestion->standing == STANDING_REDUCED;
        cJSON *row =
            document_object(suggestion->standing == STANDING_TRADE ? trades : suggestions, NULL);
        document_number(row, "number", (double)(suggestion - result->suggestions.items + 1));
        document_string(row, "lever", suggestion->lever);
        document_string(row, "checks", is_reduced ? "reduced" : "kept");
        document_string(row, "title", suggestion->title);
        document_place(row, suggestion->place);
        document_bool(row, "in_plan", suggestion->in_plan);
        document_bool(row, "builds_on_plan", suggestion->builds_on_plan);
        document_delta(row, "delta", &suggestion->delta);
        document_per_month(row, "per_month", &suggestion->delta, result->baseline->month_factor);
        document_strings(row, "notes", &suggestion->notes);
        if (is_reduced) {
            add_missed(row, &suggestion->missed);
        }
        document_string(row, "patch", suggestion->patch);
    }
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
    add_suggestions(document, result);
    add_advice(document, result);
    cJSON *combined = document_object(document, "combined");
    document_totals(combined, "after", &result->after->totals);
    document_delta(combined, "delta", &result->delta);
    document_per_month(combined, "per_month", &result->after->totals, baseline->month_factor);
    document_bool(combined, "meets_max_wait", result->meets_limits);
    document_string(combined, "patch", result->patch);
    document_strings(combined, "written", &view->written);
    document_number(document, "trials", baseline->trials);
    document_history(document, baseline);
    document_strings(document, "without_history", &baseline->without_history);
    Strings assumptions = optimization_assumptions(arena, result);
    document_assumptions(document, &assumptions);
    return document;
}
