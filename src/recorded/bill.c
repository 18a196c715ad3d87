#include "ciplan/recorded/bill.h"

#include "ciplan/base/clock.h"
#include "ciplan/recorded/statement.h"

#include <math.h>
#include <string.h>

enum { DATE_LENGTH = sizeof "2026-01-01" - 1 };

static double day_of(double moment)
{
    return floor(moment / DAY_SECONDS) * DAY_SECONDS;
}

static const char *say_days(Arena *arena, double first, double last)
{
    return arena_printf(arena, "%.*s to %.*s", DATE_LENGTH, moment_format(arena, first),
                        DATE_LENGTH, moment_format(arena, last));
}

/* Some reports give a repository's name without its owner. */
static bool same_repository(const char *billed, const char *repository)
{
    const char *slash = strchr(repository, '/');
    bool has_owner = strchr(billed, '/') != NULL;
    return text_equal_nocase(billed, has_owner || slash == NULL ? repository : slash + 1);
}

static bool check_repository(Arena *arena, const Billing *billing, const char *repository,
                             Place place, Diagnostics *diags)
{
    const char *first = NULL;
    const char *second = NULL;
    EACH (row, billing->rows) {
        if (row->repository == NULL) {
            continue;
        }
        if (repository != NULL && same_repository(row->repository, repository)) {
            return true;
        }
        first = first != NULL ? first : row->repository;
        second = text_equal_nocase(first, row->repository) ? second : row->repository;
    }
    if (first == NULL || (repository == NULL && second == NULL)) {
        return true;
    }
    const char *cause =
        repository != NULL
            ? arena_printf(arena, "has no minutes for %s, only for others such as %s", repository,
                           first)
            : arena_printf(arena, "covers several repositories, such as %s and %s", first, second);
    return diag_error(
        diags, place, "billing-mismatch",
        "this billing report %s; name yours with \"repository:\" in .github/ciplan.yml", cause);
}

static bool find_common_days(Arena *arena, const History *history, const Billing *billing,
                             BillComparison *bill, Place place, Diagnostics *diags)
{
    double first = INFINITY;
    double last = -INFINITY;
    EACH (row, billing->rows) {
        first = fmin(first, row->day);
        last = fmax(last, row->day);
    }
    if (billing->rows.count == 0 || isnan(history->from)) {
        return diag_error(
            diags, place, "billing-mismatch", "%s",
            billing->rows.count == 0
                ? "this billing report holds no minutes of GitHub Actions"
                : "the history has no dates, so it cannot be compared with this bill");
    }
    double last_recorded = day_of(fmax(history->from, history->until - 1));
    bill->from = fmax(first, day_of(history->from));
    bill->until = fmin(last, last_recorded) + DAY_SECONDS;
    bill->has_partial_days = history->from > bill->from || history->until < bill->until - 1;
    return bill->from < bill->until ||
           diag_error(diags, place, "billing-mismatch",
                      "this billing report covers %s, and the history %s: no day is in both",
                      say_days(arena, first, last), say_days(arena, history->from, last_recorded));
}

static BillLine *line_of(Arena *arena, BillComparison *bill, const char *workflow)
{
    workflow = workflow != NULL ? workflow : "";
    EACH (line, bill->workflows) {
        if (text_equal(line->workflow, workflow)) {
            return line;
        }
    }
    PUSH(arena, bill->workflows, (BillLine){.workflow = workflow});
    return &bill->workflows.items[bill->workflows.count - 1];
}

/* Old reports name a workflow where new ones give its path. */
static const char *path_of_billed(const Facts *facts, const char *workflow)
{
    EACH (workflow_id, facts->workflows) {
        if (workflow_id->workflow != NULL && text_equal(workflow_id->workflow->name, workflow)) {
            return workflow_id->path;
        }
    }
    return workflow;
}

/* Returns whether the rows name their workflows. */
static bool add_billed(Arena *arena, BillComparison *bill, const Facts *facts,
                       const Billing *billing, const char *repository)
{
    bool names_repositories = false;
    bool names_workflows = false;
    EACH (row, billing->rows) {
        names_repositories |= row->repository != NULL;
    }
    bill->may_hold_other_repositories = !names_repositories;
    EACH (row, billing->rows) {
        bool is_ours = !names_repositories ||
                       (row->repository != NULL &&
                        (repository == NULL || same_repository(row->repository, repository)));
        bool self_hosted = strstr(text_lower(arena, row->sku), "hosted") != NULL &&
                           strstr(text_lower(arena, row->sku), "self") != NULL;
        if (!is_ours || self_hosted || row->day < bill->from || row->day >= bill->until) {
            continue;
        }
        BillLine *line = line_of(arena, bill, path_of_billed(facts, row->workflow));
        line->billed_minutes += row->minutes;
        line->billed_usd += row->gross_usd;
        bill->charged_usd += row->net_usd;
        names_workflows |= row->workflow != NULL;
    }
    return names_workflows;
}

static void add_recorded(Arena *arena, BillComparison *bill, const Facts *facts)
{
    const double *weights = sample_weights(arena, facts);
    EACH (arrival, facts->arrivals) {
        double weight = weights[arrival - facts->arrivals.items];
        for (int i = 0; i < arrival->fact_count; i++) {
            const Fact *fact = &arrival->facts[i];
            double ended = fmax(fact->record->completed_at, arrival->run->created_at);
            Spend spend = spend_of_fact(facts, fact);
            if (!(ended >= bill->from && ended < bill->until && spend.executions > 0)) {
                continue;
            }
            RunnerClass kind = facts->runners.list.items[fact->runner].price.runner_class;
            if (kind != RUNNER_STANDARD && kind != RUNNER_LARGER) {
                bill->other_minutes += spend.billed_minutes * weight;
                continue;
            }
            BillLine *line =
                line_of(arena, bill, facts->workflows.items[arrival->workflow_id].path);
            line->recorded_minutes += spend.billed_minutes * weight;
            line->recorded_usd += spend.cost_usd * weight;
            bill->scaled |= weight > 1;
        }
    }
}

static int by_gap(const void *left, const void *right)
{
    const BillLine *a = left;
    const BillLine *b = right;
    double a_gap = fabs(a->recorded_usd - a->billed_usd);
    double b_gap = fabs(b->recorded_usd - b->billed_usd);
    return a_gap != b_gap ? ORDER(b_gap, a_gap) : strcmp(a->workflow, b->workflow);
}

const BillComparison *bill_compare(Arena *arena, const Facts *facts, const Billing *billing,
                                   const char *repository, const char *path, Diagnostics *diags)
{
    BillComparison *bill = NEW(arena, BillComparison);
    Place place = {.file = path};
    if (!find_common_days(arena, facts->history, billing, bill, place, diags) ||
        !check_repository(arena, billing, repository, place, diags)) {
        return NULL;
    }
    bool names_workflows = add_billed(arena, bill, facts, billing, repository);
    add_recorded(arena, bill, facts);
    EACH (line, bill->workflows) {
        bill->total.recorded_minutes += line->recorded_minutes;
        bill->total.recorded_usd += line->recorded_usd;
        bill->total.billed_minutes += line->billed_minutes;
        bill->total.billed_usd += line->billed_usd;
    }
    bill->workflows.count = names_workflows ? bill->workflows.count : 0;
    SORT(bill->workflows, by_gap);
    return bill;
}
