#include "ciplan/report/review.h"

#include "ciplan/report/demand.h"
#include "ciplan/report/document.h"
#include "ciplan/report/findings.h"
#include "ciplan/report/forecast.h"

#include <math.h>

static void add_side(cJSON *row, const char *name, const JobRow *job)
{
    if (job == NULL) {
        document_string(row, name, NULL);
    } else {
        document_job_figures(document_object(row, name), job);
    }
}

static void add_jobs(cJSON *document, const Review *review)
{
    cJSON *rows = document_array(document, "jobs");
    EACH (change, review->jobs) {
        const JobRow *job = change->after != NULL ? change->after : change->before;
        cJSON *row = document_object(rows, NULL);
        document_string(row, "workflow", job->workflow);
        document_string(row, "job", job->job);
        document_string(row, "name", job->name);
        add_side(row, "before", change->before);
        add_side(row, "after", change->after);
    }
    cJSON *count = document_object(document, "pull_request_jobs");
    document_number(count, "before", (double)review->pull_request_jobs_before);
    document_number(count, "after", (double)review->pull_request_jobs_after);
}

static void add_effects(cJSON *document, const Review *review)
{
    cJSON *rows = document_array(document, "effects");
    EACH (effect, review->effects) {
        cJSON *row = document_object(rows, NULL);
        document_place(row, effect->place);
        document_string(row, "text", effect->text);
        document_range(row, "cost_usd", effect->cost_usd);
        document_range(row, "billed_minutes", effect->billed_minutes);
        document_range(row, "wait_p50_seconds", effect->wait_p50_seconds);
        document_range(row, "wait_p90_seconds", effect->wait_p90_seconds);
    }
}

static void add_count_choices(cJSON *document, const Review *review)
{
    bool is_shards = review->counted.what == COUNTING_SHARDS;
    cJSON *shards = document_array(document, "shard_counts");
    cJSON *machines = document_array(document, "machine_counts");
    EACH (choice, review->count_choices) {
        cJSON *row = document_object(is_shards ? shards : machines, NULL);
        document_string(row, is_shards ? "job" : "label", review->counted.name);
        document_number(row, "count", choice->count);
        document_bool(row, "current", choice->is_current);
        document_bool(row, "recommended", choice == review->best_count);
        document_findings(row, "findings", &choice->findings);
        document_totals(row, "after", &choice->forecast->totals);
        document_delta(row, "delta", &choice->delta);
    }
}

static void add_budgets(Arena *arena, cJSON *document, const Review *review)
{
    static const char *const units[] = {[UNIT_USD] = "usd",
                                        [UNIT_PERCENT] = "percent",
                                        [UNIT_SECONDS] = "seconds",
                                        [UNIT_JOBS] = "jobs"};
    document_bool(document, "passed", review->passed);
    cJSON *rows = document_array(document, "budgets");
    EACH (result, review->budgets) {
        const char *outcome = result->status == BUDGET_MET ? "met" : "exceeded";
        cJSON *row = document_object(rows, NULL);
        document_string(row, "name", budget_name(result->budget.kind));
        document_string(row, "limit", result->budget.limit);
        document_string(row, "status", budget_is_undecided(result) ? "undecided" : outcome);
        document_string(row, "unit", units[result->budget.unit]);
        document_number(row, "allowed", result->budget.allowed);
        document_range(row, "value", result->value);
        document_place(row, result->status == BUDGET_EXCEEDED ? result->place : NOWHERE);
        document_string(row, "text", budget_sentence(arena, result));
    }
}

cJSON *review_document(Arena *arena, const Review *review, const ReportView *view)
{
    const Forecast *before = review->before;
    const Forecast *after = review->after;
    cJSON *document = document_create();
    document_string(document, "verdict", review_verdict(arena, review));
    if (review->is_check) {
        add_budgets(arena, document, review);
    }
    document_findings(document, "findings", &review->findings);
    document_findings(document, "accepted", &review->accepted);
    document_bool(document, "changed", !review->unchanged);
    cJSON *base = document_object(document, "base");
    document_string(base, "label", review->before_label);
    document_string(base, "commit", review->base_commit);
    document_totals(document, "before", &before->totals);
    document_totals(document, "after", &after->totals);
    document_delta(document, "delta", &review->delta);
    document_next(document, "next", &review->next);
    cJSON *at_least = document_object(document, "at_least");
    document_bool(at_least, "before", before->at_least);
    document_bool(at_least, "after", after->at_least);
    if (isnan(before->month_factor)) {
        document_string(document, "per_month", NULL);
    } else {
        cJSON *month = document_object(document, "per_month");
        document_per_month(month, "before", &before->totals, before->month_factor);
        document_per_month(month, "after", &after->totals, before->month_factor);
        document_per_month(month, "delta", &review->delta, before->month_factor);
    }
    document_number(document, "trials", after->trials);
    document_history(document, before);
    document_number(document, "replay_error", review->replay_error);
    add_effects(document, review);
    add_jobs(document, review);
    document_demand(document, review);
    document_strings(document, "workflows_added", &review->workflows_added);
    document_strings(document, "workflows_removed", &review->workflows_removed);
    document_strings(document, "workflows_renamed", &review->workflows_renamed);
    document_strings(document, "checks_added", &review->checks_added);
    document_strings(document, "checks_removed", &review->checks_removed);
    document_strings(document, "without_history", &after->without_history);
    document_strings(document, "guessed_jobs", &review->guessed_jobs);
    document_strings(document, "not_compared", &review->broken);
    document_edit_notes(document, after);
    add_count_choices(document, review);
    if (view->trace) {
        document_trace(document, &after->trace);
    }
    Strings assumptions = review_assumptions(arena, review);
    document_assumptions(document, &assumptions);
    return document;
}
