#include "ciplan/base/clock.h"
#include "ciplan/replay/stages.h"

#include <math.h>

static double mean_usd(const Replayed *replayed, uint64_t cost)
{
    return replayed_mean(replayed, cost) / COST_UNITS_PER_USD;
}

static double mean_minutes(const Replayed *replayed, uint64_t seconds)
{
    return replayed_mean(replayed, seconds) / MINUTE_SECONDS;
}

static Place place_of(const ScenarioJob *scenario_job)
{
    return scenario_job->planned->job->key->place;
}

static Basis basis_of(const Scenario *scenario, const ScenarioLeg *scenario_leg,
                      const LegSums *sums)
{
    const RecordedLeg *recorded_leg =
        scenario_leg->leg_id != NONE ? &scenario->facts->legs.items[scenario_leg->leg_id] : NULL;
    bool was_seen = recorded_leg != NULL && recorded_leg->executions > 0;
    if (!isnan(scenario_leg->fixed_seconds) || !isnan(scenario_leg->fails_after_seconds)) {
        return BASIS_ESTIMATED;
    }
    if (!was_seen && scenario_leg->estimate.origin == ORIGIN_DEFAULT && !scenario->is_record) {
        return BASIS_DEFAULT;
    }
    bool only_guessed =
        was_seen && recorded_leg->passes.count == 0 && 2 * sums->guesses > sums->usage.executions;
    bool altered =
        scenario_leg->adapted || scenario_leg->old_runner != NONE || !isnan(scenario_leg->speed);
    return scenario->is_record || (was_seen && !only_guessed && !altered) ? BASIS_OBSERVED
                                                                          : BASIS_ESTIMATED;
}

static JobRow job_row(const Replayed *replayed, const ScenarioLeg *scenario_leg)
{
    const Scenario *scenario = replayed->ledger->scenario;
    const LegSums *sums = &replayed->sums.legs[scenario_leg - scenario->legs.items];
    const ScenarioJob *scenario_job =
        scenario_leg->job != NONE ? &scenario->jobs.items[scenario_leg->job] : NULL;
    JobRow row = {
        .workflow = scenario_path_of(scenario, scenario_leg),
        .job = scenario_job != NULL ? scenario_job->planned->path : NULL,
        .name = scenario_leg->name,
        .labels = scenario->runners.list.items[scenario_leg->runner].labels,
        .place = scenario_job != NULL ? place_of(scenario_job) : NOWHERE,
        .basis = basis_of(scenario, scenario_leg, sums),
        .executions = replayed_mean(replayed, sums->usage.executions),
        .failures = replayed_mean(replayed, sums->failures),
        .cancellations = replayed_mean(replayed, sums->cancellations),
        .timeouts = replayed_mean(replayed, sums->timeouts),
        .passes_timed_out = replayed_mean(replayed, sums->passes_timed_out),
        .runner_seconds = replayed_mean(replayed, sums->usage.runner_ms) / MILLISECONDS,
        .queue_seconds = replayed_mean(replayed, sums->usage.queue_ms) / MILLISECONDS,
        .billed_minutes = mean_minutes(replayed, sums->usage.billed_seconds),
        .unpriced_minutes = mean_minutes(replayed, sums->usage.unpriced_seconds),
        .cost_usd = mean_usd(replayed, sums->usage.cost),
        .critical_seconds = replayed_mean(replayed, sums->critical_ms) / MILLISECONDS,
        .critical_share = (double)sums->critical / fmax((double)sums->awaited, 1),
    };
    if (scenario_leg->leg_id != NONE) {
        const RecordedLeg *recorded_leg = &scenario->facts->legs.items[scenario_leg->leg_id];
        row.recorded_passes = recorded_leg->passes.count;
        row.recorded_failures = recorded_leg->failures;
        row.longest_pass_seconds =
            recorded_leg->passes.count > 0
                ? recorded_leg->passes.items[recorded_leg->passes.count - 1].seconds
                : 0;
    }
    return row;
}

typedef struct {
    size_t file, scenario_job, scenario_leg;
} Rank;

static int by_rank(const void *a, const void *b)
{
    const Rank *x = a;
    const Rank *y = b;
    if (x->file != y->file) {
        return ORDER(x->file, y->file);
    }
    return x->scenario_job != y->scenario_job ? ORDER(x->scenario_job, y->scenario_job)
                                              : ORDER(x->scenario_leg, y->scenario_leg);
}

static size_t file_index(const Scenario *scenario, const ScenarioLeg *scenario_leg)
{
    const char *path = scenario_path_of(scenario, scenario_leg);
    size_t index = 0;
    while (index < scenario->project->workflows.count &&
           !text_equal(scenario->project->workflows.items[index]->path, path)) {
        index++;
    }
    return index;
}

static void note_runner_change(const Replayed *replayed, const ScenarioLeg *scenario_leg,
                               const JobRow *row)
{
    const Scenario *scenario = replayed->ledger->scenario;
    const LegSums *sums = &replayed->sums.legs[scenario_leg - scenario->legs.items];
    const Runner *old = &scenario->runners.list.items[scenario_leg->old_runner];
    Forecast *forecast = replayed->forecast;
    RunnerChange *change = NULL;
    EACH (known, forecast->runner_changes) {
        if (text_equal(known->workflow, row->workflow) && text_equal(known->job, row->job) &&
            text_equal(known->from_labels, old->labels) &&
            text_equal(known->to_labels, row->labels)) {
            change = known;
        }
    }
    if (change == NULL) {
        PUSH(replayed->arena, forecast->runner_changes,
             (RunnerChange){.workflow = row->workflow,
                            .job = row->job,
                            .from_labels = old->labels,
                            .to_labels = row->labels});
        change = &forecast->runner_changes.items[forecast->runner_changes.count - 1];
    }
    change->before_cost_usd += mean_usd(replayed, sums->cost_on_old_runner);
    change->cost_usd += row->cost_usd;
    change->cost_at_double_speed_usd += mean_usd(replayed, sums->cost_at_double_speed);
    bool priced = change->before_cost_usd > 0 && row->unpriced_minutes == 0;
    change->break_even_speed = priced ? change->cost_usd / change->before_cost_usd : NAN;
}

static void fill_jobs(const Replayed *replayed, Arena *scratch)
{
    const Scenario *scenario = replayed->ledger->scenario;
    bool *has_named_leg = NEW_ARRAY(scratch, bool, scenario->jobs.count);
    EACH (scenario_leg, scenario->legs) {
        if (scenario_leg->job != NONE && !scenario_leg->is_pattern &&
            !scenario_leg->planned->is_call) {
            has_named_leg[scenario_leg->job] = true;
        }
    }
    VEC(Rank) ranks = {0};
    for (size_t i = 0; i < scenario->legs.count; i++) {
        const ScenarioLeg *scenario_leg = &scenario->legs.items[i];
        bool is_idle_pattern = scenario_leg->is_pattern && has_named_leg[scenario_leg->job] &&
                               replayed->sums.legs[i].usage.executions == 0;
        if ((scenario_leg->planned == NULL || !scenario_leg->planned->is_call) &&
            !is_idle_pattern && ledger_reports_leg(replayed->ledger, scenario_leg)) {
            PUSH(scratch, ranks,
                 (Rank){file_index(scenario, scenario_leg), (size_t)scenario_leg->job, i});
        }
    }
    SORT(ranks, by_rank);
    EACH (rank, ranks) {
        const ScenarioLeg *scenario_leg = &scenario->legs.items[rank->scenario_leg];
        JobRow row = job_row(replayed, scenario_leg);
        PUSH(replayed->arena, replayed->forecast->jobs, row);
        if (scenario_leg->old_runner != NONE && row.executions > 0) {
            note_runner_change(replayed, scenario_leg, &row);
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

static void fill_runners(const Replayed *replayed)
{
    const Runners *runners = &replayed->ledger->scenario->runners;
    for (size_t i = 0; i < runners->list.count; i++) {
        const Runner *runner = &runners->list.items[i];
        const Usage *usage = &replayed->sums.runners[i];
        if (usage->executions > 0) {
            PUSH(replayed->arena, replayed->forecast->runners,
                 (RunnerRow){
                     .labels = runner->labels,
                     .price = runner->price,
                     .executions = replayed_mean(replayed, usage->executions),
                     .runner_seconds = replayed_mean(replayed, usage->runner_ms) / MILLISECONDS,
                     .queue_seconds = replayed_mean(replayed, usage->queue_ms) / MILLISECONDS,
                     .billed_minutes = mean_minutes(replayed, usage->billed_seconds),
                     .cost_usd = mean_usd(replayed, usage->cost),
                     .peak_jobs = replayed->peaks[i],
                     .recorded_peak_jobs = runner->recorded_peak});
        }
    }
    SORT(replayed->forecast->runners, dearest_first);
}

static void fill_unmatched(const Replayed *replayed, Arena *scratch)
{
    const Facts *facts = replayed->ledger->scenario->facts;
    double *seconds = NEW_ARRAY(scratch, double, facts->legs.count);
    EACH (arrival, facts->arrivals) {
        /* Facts are sorted by job, so those without one come first. */
        for (int i = 0; i < arrival->fact_count && arrival->facts[i].instance == NONE &&
                        reports_arrival(replayed->ledger->options, facts, arrival);
             i++) {
            seconds[arrival->facts[i].leg_id] += arrival->facts[i].record->seconds;
        }
    }
    EACH (scenario_leg, replayed->ledger->scenario->legs) {
        if (scenario_leg->leg_id != NONE && !replayed->ledger->scenario->is_record) {
            seconds[scenario_leg->leg_id] = 0; /* the edit gave a job that name */
        }
    }
    for (size_t i = 0; i < facts->legs.count; i++) {
        const RecordedLeg *recorded_leg = &facts->legs.items[i];
        const Workflow *workflow = facts->workflows.items[recorded_leg->workflow_id].workflow;
        if (seconds[i] > 0) {
            PUSH(replayed->arena, replayed->forecast->unmatched,
                 (Unmatched){workflow != NULL ? workflow->path : NULL, recorded_leg->name,
                             seconds[i]});
        }
    }
}

static bool has_runs(const Scenario *scenario, int workflow_id)
{
    if ((size_t)workflow_id < scenario->facts->workflows.count &&
        scenario->facts->workflows.items[workflow_id].arrival_count > 0) {
        return true;
    }
    EACH (run, scenario->runs) {
        if (run->workflow_id == workflow_id) {
            return true;
        }
    }
    return false;
}

static void fill_left_out(const Replayed *replayed)
{
    const Ledger *ledger = replayed->ledger;
    const Scenario *scenario = ledger->scenario;
    Forecast *forecast = replayed->forecast;
    for (size_t i = 0; !scenario->facts->made_up && i < scenario->project->workflows.count; i++) {
        const Workflow *workflow = scenario->project->workflows.items[i];
        int workflow_id = scenario->is_record ? (int)i : scenario->workflow_of_workflow[i];
        if (!workflow->broken && workflow_can_start(workflow) && !has_runs(scenario, workflow_id) &&
            reports_workflow(ledger->options, scenario->facts, workflow_id, workflow)) {
            PUSH(replayed->arena, forecast->without_history, workflow->path);
        }
    }
    EACH (scenario_job, scenario->jobs) {
        if (scenario_job->not_modelled &&
            reports_workflow(ledger->options, scenario->facts, scenario_job->workflow_id,
                             scenario_job->workflow)) {
            PUSH(replayed->arena, forecast->not_modelled,
                 (NotModelled){scenario_job->workflow->path, scenario_job->planned->path,
                               place_of(scenario_job)});
        }
    }
}

void rows_fill(const Replayed *replayed)
{
    Arena *scratch = arena_create();
    fill_jobs(replayed, scratch);
    fill_runners(replayed);
    for (int cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++) {
        const CauseSums *sums = &replayed->sums.causes[cause];
        replayed->forecast->cancelled[cause] =
            (Cancellations){.jobs = replayed_mean(replayed, sums->jobs),
                            .runs = replayed_mean(replayed, sums->runs),
                            .billed_minutes = mean_minutes(replayed, sums->usage.billed_seconds),
                            .cost_usd = mean_usd(replayed, sums->usage.cost)};
    }
    fill_unmatched(replayed, scratch);
    fill_left_out(replayed);
    arena_destroy(scratch);
}
