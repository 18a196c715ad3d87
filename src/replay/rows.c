#include "ciplan/base/clock.h"
#include "ciplan/replay/stages.h"

#include <math.h>

static double mean_usd(const Outcome *outcome, uint64_t cost)
{
    return outcome_mean(outcome, cost) / COST_UNITS_PER_USD;
}

static double mean_minutes(const Outcome *outcome, uint64_t seconds)
{
    return outcome_mean(outcome, seconds) / MINUTE_SECONDS;
}

static Place place_of(const Part *part)
{
    return part->job->job->key->place;
}

static Basis basis_of(const Scenario *scenario, const Role *role, const RoleSums *sums)
{
    const Task *task = role->task != NONE ? &scenario->facts->tasks.items[role->task] : NULL;
    bool was_seen = task != NULL && task->executions > 0;
    if (!isnan(role->fixed_seconds) || !isnan(role->fails_after_seconds)) {
        return BASIS_ESTIMATED;
    }
    if (!was_seen && role->estimate.origin == ORIGIN_DEFAULT && !scenario->is_record) {
        return BASIS_DEFAULT;
    }
    bool only_guessed =
        was_seen && task->passes.count == 0 && 2 * sums->guesses > sums->usage.executions;
    bool altered = role->adapted || role->old_runner != NONE || !isnan(role->speed);
    return scenario->is_record || (was_seen && !only_guessed && !altered) ? BASIS_OBSERVED
                                                                          : BASIS_ESTIMATED;
}

static JobRow job_row(const Outcome *outcome, const Role *role)
{
    const Scenario *scenario = outcome->ledger->scenario;
    const RoleSums *sums = &outcome->sums.roles[role - scenario->roles.items];
    const Part *part = role->part != NONE ? &scenario->parts.items[role->part] : NULL;
    JobRow row = {
        .workflow = scenario_path_of(scenario, role),
        .job = part != NULL ? part->job->path : NULL,
        .name = role->name,
        .labels = scenario->runners.list.items[role->runner].labels,
        .place = part != NULL ? place_of(part) : NOWHERE,
        .basis = basis_of(scenario, role, sums),
        .executions = outcome_mean(outcome, sums->usage.executions),
        .failures = outcome_mean(outcome, sums->failures),
        .cancellations = outcome_mean(outcome, sums->cancellations),
        .timeouts = outcome_mean(outcome, sums->timeouts),
        .passes_timed_out = outcome_mean(outcome, sums->passes_timed_out),
        .runner_seconds = outcome_mean(outcome, sums->usage.runner_ms) / MILLISECONDS,
        .queue_seconds = outcome_mean(outcome, sums->usage.queue_ms) / MILLISECONDS,
        .billed_minutes = mean_minutes(outcome, sums->usage.billed_seconds),
        .unpriced_minutes = mean_minutes(outcome, sums->usage.unpriced_seconds),
        .cost_usd = mean_usd(outcome, sums->usage.cost),
        .critical_seconds = outcome_mean(outcome, sums->critical_ms) / MILLISECONDS,
        .critical_share = (double)sums->critical / fmax((double)sums->awaited, 1),
    };
    if (role->task != NONE) {
        const Task *task = &scenario->facts->tasks.items[role->task];
        row.recorded_passes = task->passes.count;
        row.recorded_failures = task->failures;
        row.longest_pass_seconds =
            task->passes.count > 0 ? task->passes.items[task->passes.count - 1].seconds : 0;
    }
    return row;
}

typedef struct {
    size_t file, part, role;
} Rank;

static int by_rank(const void *a, const void *b)
{
    const Rank *x = a;
    const Rank *y = b;
    if (x->file != y->file) {
        return ORDER(x->file, y->file);
    }
    return x->part != y->part ? ORDER(x->part, y->part) : ORDER(x->role, y->role);
}

static size_t file_index(const Scenario *scenario, const Role *role)
{
    const char *path = scenario_path_of(scenario, role);
    size_t index = 0;
    while (index < scenario->project->workflows.count &&
           !text_equal(scenario->project->workflows.items[index]->path, path)) {
        index++;
    }
    return index;
}

static void note_runner_change(const Outcome *outcome, const Role *role, const JobRow *row)
{
    const Scenario *scenario = outcome->ledger->scenario;
    const RoleSums *sums = &outcome->sums.roles[role - scenario->roles.items];
    const Runner *old = &scenario->runners.list.items[role->old_runner];
    Forecast *forecast = outcome->forecast;
    RunnerChange *change = NULL;
    EACH (known, forecast->runner_changes) {
        if (text_equal(known->workflow, row->workflow) && text_equal(known->job, row->job) &&
            text_equal(known->from_labels, old->labels) &&
            text_equal(known->to_labels, row->labels)) {
            change = known;
        }
    }
    if (change == NULL) {
        PUSH(outcome->arena, forecast->runner_changes,
             (RunnerChange){.workflow = row->workflow,
                            .job = row->job,
                            .from_labels = old->labels,
                            .to_labels = row->labels});
        change = &forecast->runner_changes.items[forecast->runner_changes.count - 1];
    }
    change->before_cost_usd += mean_usd(outcome, sums->cost_on_old_runner);
    change->cost_usd += row->cost_usd;
    change->cost_at_double_speed_usd += mean_usd(outcome, sums->cost_at_double_speed);
    bool priced = change->before_cost_usd > 0 && row->unpriced_minutes == 0;
    change->break_even_speed = priced ? change->cost_usd / change->before_cost_usd : NAN;
}

static void fill_jobs(const Outcome *outcome, Arena *scratch)
{
    const Scenario *scenario = outcome->ledger->scenario;
    bool *has_named_leg = NEW_ARRAY(scratch, bool, scenario->parts.count);
    EACH (role, scenario->roles) {
        if (role->part != NONE && !role->is_pattern && !role->leg->is_call) {
            has_named_leg[role->part] = true;
        }
    }
    VEC(Rank) ranks = {0};
    for (size_t i = 0; i < scenario->roles.count; i++) {
        const Role *role = &scenario->roles.items[i];
        bool is_idle_pattern = role->is_pattern && has_named_leg[role->part] &&
                               outcome->sums.roles[i].usage.executions == 0;
        if ((role->leg == NULL || !role->leg->is_call) && !is_idle_pattern &&
            ledger_reports_role(outcome->ledger, role)) {
            PUSH(scratch, ranks, (Rank){file_index(scenario, role), (size_t)role->part, i});
        }
    }
    SORT(ranks, by_rank);
    EACH (rank, ranks) {
        const Role *role = &scenario->roles.items[rank->role];
        JobRow row = job_row(outcome, role);
        PUSH(outcome->arena, outcome->forecast->jobs, row);
        if (role->old_runner != NONE && row.executions > 0) {
            note_runner_change(outcome, role, &row);
        }
    }
}

static int dearest_first(const void *a, const void *b)
{
    const RunnerRow *x = a;
    const RunnerRow *y = b;
    if (x->cost_usd != y->cost_usd) {
        return ORDER(y->cost_usd, x->cost_usd);
    }
    return x->billed_minutes != y->billed_minutes
               ? ORDER(y->billed_minutes, x->billed_minutes)
               : ORDER(hash_text(0, x->labels), hash_text(0, y->labels));
}

static void fill_runners(const Outcome *outcome)
{
    const Runners *runners = &outcome->ledger->scenario->runners;
    for (size_t i = 0; i < runners->list.count; i++) {
        const Runner *runner = &runners->list.items[i];
        const Usage *usage = &outcome->sums.runners[i];
        if (usage->executions > 0) {
            PUSH(outcome->arena, outcome->forecast->runners,
                 (RunnerRow){.labels = runner->labels,
                             .price = runner->price,
                             .executions = outcome_mean(outcome, usage->executions),
                             .runner_seconds =
                                 outcome_mean(outcome, usage->runner_ms) / MILLISECONDS,
                             .queue_seconds = outcome_mean(outcome, usage->queue_ms) / MILLISECONDS,
                             .billed_minutes = mean_minutes(outcome, usage->billed_seconds),
                             .cost_usd = mean_usd(outcome, usage->cost),
                             .peak_jobs = outcome->peaks[i],
                             .recorded_peak_jobs = runner->recorded_peak});
        }
    }
    SORT(outcome->forecast->runners, dearest_first);
}

static void fill_unmatched(const Outcome *outcome, Arena *scratch)
{
    const Facts *facts = outcome->ledger->scenario->facts;
    double *seconds = NEW_ARRAY(scratch, double, facts->tasks.count);
    EACH (arrival, facts->arrivals) {
        /* Facts are sorted by job, so those without one come first. */
        for (int i = 0; i < arrival->fact_count && arrival->facts[i].job == NONE &&
                        reports_arrival(outcome->ledger->options, facts, arrival);
             i++) {
            seconds[arrival->facts[i].task] += arrival->facts[i].record->seconds;
        }
    }
    EACH (role, outcome->ledger->scenario->roles) {
        if (role->task != NONE && !outcome->ledger->scenario->is_record) {
            seconds[role->task] = 0; /* the edit gave a job that name */
        }
    }
    for (size_t i = 0; i < facts->tasks.count; i++) {
        const Task *task = &facts->tasks.items[i];
        const Workflow *workflow = facts->flows.items[task->flow].workflow;
        if (seconds[i] > 0) {
            PUSH(outcome->arena, outcome->forecast->unmatched,
                 (Unmatched){workflow != NULL ? workflow->path : NULL, task->name, seconds[i]});
        }
    }
}

static bool has_runs(const Scenario *scenario, int flow)
{
    if ((size_t)flow < scenario->facts->flows.count &&
        scenario->facts->flows.items[flow].arrival_count > 0) {
        return true;
    }
    EACH (run, scenario->runs) {
        if (run->flow == flow) {
            return true;
        }
    }
    return false;
}

static void fill_left_out(const Outcome *outcome)
{
    const Ledger *ledger = outcome->ledger;
    const Scenario *scenario = ledger->scenario;
    Forecast *forecast = outcome->forecast;
    for (size_t i = 0; !scenario->facts->made_up && i < scenario->project->workflows.count; i++) {
        const Workflow *workflow = scenario->project->workflows.items[i];
        int flow = scenario->is_record ? (int)i : scenario->flow_of_workflow[i];
        if (!workflow->broken && workflow_can_start(workflow) && !has_runs(scenario, flow) &&
            reports_flow(ledger->options, scenario->facts, flow, workflow)) {
            PUSH(outcome->arena, forecast->without_history, workflow->path);
        }
    }
    EACH (part, scenario->parts) {
        if (part->not_modelled &&
            reports_flow(ledger->options, scenario->facts, part->flow, part->workflow)) {
            PUSH(outcome->arena, forecast->not_modelled,
                 (NotModelled){part->workflow->path, part->job->path, place_of(part)});
        }
    }
}

void rows_fill(const Outcome *outcome)
{
    Arena *scratch = arena_create();
    fill_jobs(outcome, scratch);
    fill_runners(outcome);
    for (int cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++) {
        const CauseSums *sums = &outcome->sums.causes[cause];
        outcome->forecast->cancelled[cause] =
            (Cancellations){.jobs = outcome_mean(outcome, sums->jobs),
                            .runs = outcome_mean(outcome, sums->runs),
                            .billed_minutes = mean_minutes(outcome, sums->usage.billed_seconds),
                            .cost_usd = mean_usd(outcome, sums->usage.cost)};
    }
    fill_unmatched(outcome, scratch);
    fill_left_out(outcome);
    arena_destroy(scratch);
}
