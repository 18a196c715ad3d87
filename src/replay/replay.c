/* Opens a history, and forecasts workflows from it. */
#include "ciplan/base/clock.h"
#include "ciplan/replay/fleet.h"
#include "ciplan/replay/record.h"
#include "ciplan/replay/stages.h"

#include <gsl/gsl_errno.h>
#include <math.h>
#include <string.h>

enum { THIN_HISTORY_RUNS = 30 };

struct Replay {
    Arena *arena;
    ReplayOptions options;
    const Project *before;
    const Facts *facts;
    size_t reported_runs;
    const Forecast *observed; /* made when first needed */
    const int *usual_peaks;   /* by runner, of the unedited workflows; found when first needed */
    const QueueModel *queues; /* made when first needed */
};

/* As many as keep a forecast near a tenth of a second; even, for what is simulated both ways. */
static int default_trials(const Facts *facts)
{
    enum { SIMULATED_JOBS = 600000, LEAST = 20, MOST = 200 };
    if (facts->made_up) {
        return LEAST;
    }
    size_t jobs = 1;
    EACH (arrival, facts->arrivals) {
        size_t planned = arrival->planned != NULL ? arrival->planned->plan->legs.count : 0;
        jobs += planned > (size_t)arrival->fact_count ? planned : (size_t)arrival->fact_count;
    }
    size_t trials = SIMULATED_JOBS / jobs / 2 * 2;
    trials = trials > LEAST ? trials : LEAST;
    return trials < MOST ? (int)trials : MOST;
}

Replay *replay_open(Arena *arena, const Project *before, const History *history,
                    const ReplayOptions *options, Diagnostics *diags)
{
    gsl_set_error_handler_off();
    FactsOptions explaining = {.settings = options->settings,
                               .supplied = options->supplied,
                               .repository = options->repository,
                               .default_branch = options->default_branch,
                               .event = options->event,
                               .resized_labels = options->resized_labels,
                               .versions = options->versions};
    const Facts *facts = facts_explain(arena, before, history, &explaining);
    shard_counts_recorded(arena, facts, &explaining);
    if (explaining.other_shapes.count > 0) {
        facts = facts_explain(arena, before, history, &explaining);
    }
    Replay *replay = NEW(arena, Replay);
    *replay = (Replay){.arena = arena, .options = *options, .before = before, .facts = facts};
    replay->options.trials = options->trials > 0 ? options->trials : default_trials(replay->facts);
    EACH (arrival, replay->facts->arrivals) {
        replay->reported_runs += arrival->first && arrival->planned != NULL &&
                                 reports_arrival(options, replay->facts, arrival);
    }
    size_t runs = replay->facts->made_up ? 0 : replay->reported_runs;
    if (runs > 0 && runs < THIN_HISTORY_RUNS) {
        diag_warn(diags, NOWHERE, "thin-history",
                  "the figures rest on only %zu run%s; %d or more would make them steadier", runs,
                  runs == 1 ? "" : "s", THIN_HISTORY_RUNS);
    } else if (runs == 0) {
        diag_warn(diags, NOWHERE, "thin-history", "there are no recorded runs of these workflows");
    }
    return replay;
}

static Forecast *forecast_create(Arena *arena, const Replay *replay, size_t runs)
{
    const History *history = replay->facts->history;
    const ReplayOptions *options = &replay->options;
    Forecast *forecast = NEW(arena, Forecast);
    *forecast = (Forecast){.from = options->report_from != 0 ? options->report_from : history->from,
                           .until = history->until,
                           .month_factor = NAN,
                           .recorded_runs = replay->facts->made_up ? 0 : runs,
                           .trials = options->trials,
                           .is_public = history->is_public};
    double days = (forecast->until - forecast->from) / DAY_SECONDS;
    if (options->runs_per_month > 0 && runs > 0) {
        forecast->month_factor = options->runs_per_month / (double)runs;
    } else if (days >= 1 && !replay->facts->made_up) {
        forecast->month_factor = MONTH_DAYS / days;
    }
    return forecast;
}

static Replayed play(Arena *arena, const Replay *replay, const Scenario *scenario, size_t runs,
                     int trials)
{
    Ledger *ledger = NEW(arena, Ledger);
    *ledger = ledger_open(arena, scenario, &replay->options);
    Replayed replayed = {
        .arena = arena, .ledger = ledger, .forecast = forecast_create(arena, replay, runs)};
    FirstTrial *first_trial = first_trial_begin(&replayed);
    trials_run(&replayed, trials, first_trial);
    machines_charge(&replayed);
    replayed.forecast->samples = replayed.samples;
    totals_fill(&replayed);
    first_trial_finish(first_trial);
    rows_fill(&replayed);
    assumptions_fill(&replayed);
    pools_assume(&replayed);
    return replayed;
}

const QueueModel *replay_queue_model(Replay *replay)
{
    if (replay->queues == NULL) {
        replay->queues = queue_model_create(replay->arena, replay->facts, replay->options.seed);
    }
    return replay->queues;
}

/* NULL after errors. */
static const Scenario *build(Arena *arena, Replay *replay, ScenarioRequest request,
                             Diagnostics *diags)
{
    Scenario *scenario = scenario_build(arena, replay->facts, request, diags);
    if (scenario != NULL) {
        queues_attach(arena, replay, scenario, request.suppose);
    }
    return scenario;
}

/* Even without an edit a replay can pass the recorded peak, as where runs are drawn. */
static int usual_peak(Replay *replay, size_t runner)
{
    const Facts *facts = replay->facts;
    if (replay->usual_peaks == NULL) {
        Arena *scratch = arena_create();
        const Scenario *unedited =
            scenario_build(scratch, facts, (ScenarioRequest){.project = replay->before}, NULL);
        replay->usual_peaks = arena_copy(replay->arena, play(scratch, replay, unedited, 0, 1).peaks,
                                         facts->runners.list.count, sizeof(int));
        arena_destroy(scratch);
    }
    return runner < facts->runners.list.count ? replay->usual_peaks[runner] : 0;
}

static void warn_of_peaks(Replay *replay, const Replayed *replayed, Diagnostics *diags)
{
    const Scenario *scenario = replayed->ledger->scenario;
    for (size_t i = 1; i < scenario->runners.list.count; i++) {
        const Runner *runner = &scenario->runners.list.items[i];
        bool unlimited = runner->price.runner_class == RUNNER_OWN &&
                         scenario->fleet->uses.items[i].pool == NONE &&
                         scenario->world.runners.items[i].pool_count == 0;
        int peak = replayed->peaks[i];
        if (unlimited && peak > 1 && peak > runner->recorded_peak && peak > usual_peak(replay, i)) {
            diag_warn(
                diags, NOWHERE, "above-recorded-peak",
                "the edit needs %d \"%s\" runners at once, and the recorded peak is %d; with "
                "fewer, "
                "jobs wait longer than shown, so give the label's capacity in .github/ciplan.yml",
                peak, runner->labels, runner->recorded_peak);
        }
    }
}

/* A variable that no run shows may well be unset. Every other trial with doubts is replaced by one
 * in which it is. */
static void doubt_variables(Replay *replay, Replayed *replayed, ScenarioRequest request)
{
    Arena *scratch = arena_create();
    Value *variables = value_object(scratch);
    EACH (path, replayed->ledger->scenario->new_variables) {
        value_set(scratch, variables, *path + strlen("vars."), value_string(scratch, ""));
    }
    Value *contexts = value_object(scratch);
    value_set(scratch, contexts, "vars", variables);
    request.supplied = value_overlay(scratch, replay->options.supplied, contexts);
    const Scenario *unset = build(scratch, replay, request, NULL);
    Samples *own = replayed->samples;
    const Samples *other =
        unset != NULL ? play(scratch, replay, unset, 0, (int)own->doubt_trials).samples : NULL;
    for (size_t trial = 0;
         other != NULL && other->events.count == own->events.count && trial < own->doubt_trials;
         trial += 2) {
        memcpy(samples_of_trial(own, own->trials + trial),
               samples_of_trial(other, trial % other->trials),
               (METRIC_COUNT + 2 * own->events.count) * sizeof(double));
    }
    totals_fill(replayed);
    arena_destroy(scratch);
}

const Forecast *replay_forecast(Arena *arena, Replay *replay, const Project *project,
                                const Suppositions *suppose, Diagnostics *diags)
{
    const Facts *facts = replay->facts;
    ScenarioRequest request = {project, suppose, replay->options.changed_files, NULL};
    const Scenario *scenario = build(arena, replay, request, diags);
    if (scenario == NULL) {
        return NULL;
    }
    Replayed replayed =
        play(arena, replay, scenario, replay->reported_runs, replay->options.trials);
    if (scenario->new_variables.count > 0) {
        doubt_variables(replay, &replayed, request);
    }
    bool is_edit = (project != NULL && project != replay->before) ||
                   (suppose != NULL && suppose->jobs.count > 0);
    if (is_edit && diags != NULL && !facts->made_up) {
        warn_of_peaks(replay, &replayed, diags);
    }
    pools_warn(&replayed, diags);
    return replayed.forecast;
}

const Forecast *replay_observed(Replay *replay)
{
    const Facts *facts = replay->facts;
    if (replay->observed == NULL) {
        size_t runs = 0;
        EACH (arrival, facts->arrivals) {
            runs += arrival->first && reports_arrival(&replay->options, facts, arrival);
        }
        replay->observed =
            play(replay->arena, replay, scenario_of_record(replay->arena, facts), runs, 1).forecast;
    }
    return replay->observed;
}

const ReplayOptions *replay_options(const Replay *replay)
{
    return &replay->options;
}

const Facts *replay_facts(const Replay *replay)
{
    return replay->facts;
}

int replay_machines_carrying(const Replay *replay, const char *label)
{
    EACH (setting, replay->facts->capacities) {
        if (labels_fit(setting->label, label)) {
            return setting->capacity;
        }
    }
    return pools_count_carrying(&replay->facts->pools, label);
}

bool replay_reports(const Replay *replay, const Arrival *arrival)
{
    return reports_arrival(&replay->options, replay->facts, arrival);
}
