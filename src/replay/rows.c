/* A forecast's rows: by leg, runner and cause, and what was left out. */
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

static Basis basis_of(const Scenario *scenario, const ScenarioLeg *leg, const LegSums *sums)
{
    const RecordedLeg *recorded =
        leg->leg_id != NONE ? &scenario->facts->legs.items[leg->leg_id] : NULL;
    bool was_seen = recorded != NULL && recorded->executions > 0;
    if (!isnan(leg->fixed_seconds) || !isnan(leg->fails_after_seconds)) {
        return BASIS_ESTIMATED;
    }
    if (!was_seen && leg->estimate.origin == ORIGIN_DEFAULT && !scenario->is_record) {
        return BASIS_DEFAULT;
    }
    bool only_guessed =
        was_seen && recorded->passes.count == 0 && 2 * sums->guesses > sums->usage.executions;
    bool altered = leg->adapted || leg->old_runner != NONE || !isnan(leg->speed);
    return scenario->is_record || (was_seen && !only_guessed && !altered) ? BASIS_OBSERVED
                                                                          : BASIS_ESTIMATED;
}

/* Where each run has its own version, a job goes by its latest name. */
static const PlanJob *planned_job(const Scenario *scenario, const ScenarioLeg *leg)
{
    const ScenarioJob *job = leg->job != NONE ? &scenario->jobs.items[leg->job] : NULL;
    if (job == NULL || scenario->lineage != NULL) {
        return job != NULL ? job->planned : NULL;
    }
    return scenario->facts->jobs.items[job->job_id].planned;
}

static void set_keys(const Scenario *scenario, const ScenarioLeg *leg, JobRow *row)
{
    int job_id = leg->job != NONE ? scenario->jobs.items[leg->job].job_id : NONE;
    const RecordedLeg *recorded =
        leg->leg_id != NONE ? &scenario->facts->legs.items[leg->leg_id] : NULL;
    for (size_t i = 0; leg->split != NULL && i < leg->split->legs.count; i++) {
        const RecordedLeg *old = &scenario->facts->legs.items[leg->split->legs.items[i]];
        recorded = text_equal(old->name, leg->name) ? old : recorded;
    }
    row->job_key = job_id != NONE ? (uint64_t)job_id
                                  : hash_text(hash_text(0, row->workflow),
                                              row->job != NULL ? row->job : row->name);
    row->leg_key = recorded != NULL && recorded->job_id == job_id
                       ? (uint64_t)recorded->stable_id
                       : hash_text(row->job_key, row->name);
}

static JobRow job_row(const Replayed *replayed, const ScenarioLeg *leg, const LegSums *sums)
{
    const Scenario *scenario = replayed->ledger->scenario;
    const PlanJob *job = planned_job(scenario, leg);
    JobRow row = {
        .workflow = scenario_path_of(scenario, leg),
        .job = job != NULL ? job->path : NULL,
        .name = leg->name,
        .labels = scenario->runners.list.items[leg->runner].labels,
        .place = job != NULL ? job->job->key->place : NOWHERE,
        .recorded_leg = isnan(leg->fixed_seconds) ? leg->estimate.leg_id : NONE,
        .is_guessed = leg->job != NONE && scenario->jobs.items[leg->job].is_edited &&
                      scenario->jobs.items[leg->job].guesses != 0,
        .basis = basis_of(scenario, leg, sums),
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
    set_keys(scenario, leg, &row);
    if (leg->leg_id != NONE) {
        const RecordedLeg *recorded = &scenario->facts->legs.items[leg->leg_id];
        row.recorded_passes = recorded->passes.count;
        row.recorded_failures = recorded->failures;
        row.longest_pass_seconds = recorded->passes.count > 0
                                       ? recorded->passes.items[recorded->passes.count - 1].seconds
                                       : 0;
    }
    return row;
}

typedef struct {
    size_t file, job, leg;
} Rank;

static int by_rank(const void *a, const void *b)
{
    const Rank *x = a;
    const Rank *y = b;
    if (x->file != y->file) {
        return ORDER(x->file, y->file);
    }
    return x->job != y->job ? ORDER(x->job, y->job) : ORDER(x->leg, y->leg);
}

static size_t file_index(const Scenario *scenario, const ScenarioLeg *leg)
{
    const char *path = scenario_path_of(scenario, leg);
    size_t index = 0;
    while (index < scenario->project->workflows.count &&
           !text_equal(scenario->project->workflows.items[index]->path, path)) {
        index++;
    }
    return index;
}

static void note_runner_change(const Replayed *replayed, const ScenarioLeg *leg, const JobRow *row)
{
    const Scenario *scenario = replayed->ledger->scenario;
    const LegSums *sums = &replayed->sums.legs[leg - scenario->legs.items];
    const Runner *old = &scenario->runners.list.items[leg->old_runner];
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
                            .to_labels = row->labels,
                            .speed_seen = leg->speed_seen});
        change = &forecast->runner_changes.items[forecast->runner_changes.count - 1];
    }
    change->before_cost_usd += mean_usd(replayed, sums->cost_on_old_runner);
    change->cost_usd += row->cost_usd;
    change->cost_at_double_speed_usd += mean_usd(replayed, sums->cost_at_double_speed);
    bool priced = change->before_cost_usd > 0 && row->unpriced_minutes == 0;
    change->break_even_speed =
        priced ? change->cost_usd / change->before_cost_usd / leg->pace.likely : NAN;
}

/* Where each run has its own version, one leg is in the scenario once for each. The latest stands
 * for them all, and takes their sums. */
static bool *merge_versions(const Scenario *scenario, LegSums *sums, Arena *scratch)
{
    const Facts *facts = scenario->facts;
    bool *is_merged = NEW_ARRAY(scratch, bool, scenario->legs.count);
    Index latest = {0};
    for (int round = 0; round < 2 && scenario->lineage == NULL; round++) {
        for (int i = 0; i < (int)scenario->legs.count; i++) {
            const ScenarioLeg *leg = &scenario->legs.items[i];
            const RecordedLeg *recorded =
                leg->leg_id != NONE ? &facts->legs.items[leg->leg_id] : NULL;
            int other = recorded != NULL ? index_get(&latest, (uint64_t)recorded->stable_id) : NONE;
            bool is_latest = recorded != NULL && recorded->job_id != NONE &&
                             recorded->version == facts->jobs.items[recorded->job_id].version &&
                             (scenario->is_record || scenario->jobs.items[leg->job].workflow ==
                                                         recorded->version->workflow);
            if (round == 0 && recorded != NULL && (other == NONE || is_latest)) {
                index_put(scratch, &latest, (uint64_t)recorded->stable_id, i);
            } else if (round == 1 && other != NONE && other != i) {
                sums_add(
                    &(Sums){(uint64_t *)&sums[other], .count = sizeof *sums / sizeof(uint64_t)},
                    &(Sums){.all = (uint64_t *)&sums[i]});
                is_merged[i] = true;
            }
        }
    }
    return is_merged;
}

static void fill_jobs(const Replayed *replayed, Arena *scratch)
{
    const Scenario *scenario = replayed->ledger->scenario;
    LegSums *sums = arena_copy(scratch, replayed->sums.legs, scenario->legs.count, sizeof *sums);
    const bool *is_merged = merge_versions(scenario, sums, scratch);
    bool *has_named_leg = NEW_ARRAY(scratch, bool, scenario->jobs.count);
    EACH (leg, scenario->legs) {
        if (leg->job != NONE && !leg->is_pattern && !leg->planned->is_call) {
            has_named_leg[leg->job] = true;
        }
    }
    VEC(Rank) ranks = {0};
    for (size_t i = 0; i < scenario->legs.count; i++) {
        const ScenarioLeg *leg = &scenario->legs.items[i];
        bool is_idle_pattern =
            leg->is_pattern && has_named_leg[leg->job] && sums[i].usage.executions == 0;
        if ((leg->planned == NULL || !leg->planned->is_call) && !is_idle_pattern && !is_merged[i] &&
            ledger_reports_leg(replayed->ledger, leg)) {
            PUSH(scratch, ranks, (Rank){file_index(scenario, leg), (size_t)leg->job, i});
        }
    }
    SORT(ranks, by_rank);
    EACH (rank, ranks) {
        const ScenarioLeg *leg = &scenario->legs.items[rank->leg];
        JobRow row = job_row(replayed, leg, &sums[rank->leg]);
        PUSH(replayed->arena, replayed->forecast->jobs, row);
        if (leg->old_runner != NONE && row.executions > 0) {
            note_runner_change(replayed, leg, &row);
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
    EACH (leg, replayed->ledger->scenario->legs) {
        int named = index_get(&facts->legs_by_key, name_key(leg->workflow_id, leg->name));
        if (named != NONE && !replayed->ledger->scenario->is_record) {
            seconds[named] = 0; /* the edit gave a job that name */
        }
    }
    for (size_t i = 0; i < facts->legs.count; i++) {
        const RecordedLeg *recorded = &facts->legs.items[i];
        const Workflow *workflow = facts->workflows.items[recorded->workflow_id].workflow;
        if (seconds[i] > 0) {
            PUSH(replayed->arena, replayed->forecast->unmatched,
                 (Unmatched){workflow != NULL ? workflow->path : NULL, recorded->name, seconds[i]});
        }
    }
}

double forecast_unmatched_seconds(const Forecast *forecast)
{
    double seconds = 0;
    EACH (work, forecast->unmatched) {
        seconds += work->runner_seconds;
    }
    return seconds;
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
        int workflow_id = scenario->lineage == NULL ? (int)i : scenario->workflow_ids[i];
        if (!workflow->broken && workflow_can_start(workflow) && !has_runs(scenario, workflow_id) &&
            reports_workflow(ledger->options, scenario->facts, workflow_id, workflow)) {
            PUSH(replayed->arena, forecast->without_history, workflow->path);
        }
    }
}

unsigned replayed_guesses(const Replayed *replayed, const ScenarioJob *job)
{
    const Scenario *scenario = replayed->ledger->scenario;
    bool runs = false;
    for (size_t i = 0; job->guesses != 0 && i < scenario->legs.count; i++) {
        const ScenarioLeg *leg = &scenario->legs.items[i];
        runs |= leg->job == job - scenario->jobs.items &&
                (leg->planned->is_call || replayed->sums.legs[i].usage.executions > 0);
    }
    return job->guesses & (runs ? ~0U : 1U << GUESS_CONDITION);
}

static void fill_guesses(const Replayed *replayed)
{
    const unsigned of_steps = 1U << GUESS_CHANGED_STEPS | 1U << GUESS_NEW_STEP |
                              1U << GUESS_STEP_SHARES | 1U << GUESS_CACHE;
    const Ledger *ledger = replayed->ledger;
    Forecast *forecast = replayed->forecast;
    EACH (job, ledger->scenario->jobs) {
        if (!job->is_edited || !reports_workflow(ledger->options, ledger->scenario->facts,
                                                 job->workflow_id, job->workflow)) {
            continue;
        }
        GuessedJob guess = {job->workflow->path, job->planned->path, job->planned->job->key->place,
                            GUESS_CHANGED_STEPS};
        if ((job->guesses & of_steps) != 0) {
            PUSH(replayed->arena, forecast->not_modelled, guess);
        }
        unsigned guesses = replayed_guesses(replayed, job);
        for (guess.kind = 0; guess.kind < GUESS_KIND_COUNT; guess.kind++) {
            if ((guesses >> guess.kind & 1U) != 0) {
                PUSH(replayed->arena, forecast->guesses, guess);
            }
        }
    }
    forecast->new_variables = ledger->scenario->new_variables;
}

Strings forecast_guessed_jobs(Arena *arena, const Forecast *forecast, GuessKind kind)
{
    Strings jobs = {0};
    EACH (guess, forecast->guesses) {
        if (guess->kind == kind) {
            strings_add_once(arena, &jobs, guess->job);
        }
    }
    return jobs;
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
    fill_guesses(replayed);
    arena_destroy(scratch);
}
