/* Adds up the runs of a trial. */
#include "ciplan/explain/runners.h"
#include "ciplan/replay/waits.h"

#include <math.h>

struct Tally {
    const Ledger *ledger;
    Sums sums;
    Waits waits;

    /* Of this trial: */
    float *by_run[RUN_MEASURE_COUNT]; /* NULL unless its runs are kept */
    Usage usage;
    size_t runs, cancelled_runs, lost_results;
    bool guessed;
};

Sums sums_create(Arena *arena, const Ledger *ledger)
{
    size_t legs = ledger->scenario->legs.count;
    size_t runners = ledger->scenario->runners.list.count;
    size_t bytes = legs * sizeof(LegSums) + runners * sizeof(Usage) +
                   CAUSE_COUNT * sizeof(CauseSums) + ledger->events.count * sizeof(EventSums);
    Sums sums = {.all = arena_alloc(arena, bytes, 1), .count = bytes / sizeof(uint64_t)};
    sums.legs = (LegSums *)sums.all;
    sums.runners = (Usage *)(sums.legs + legs);
    sums.causes = (CauseSums *)(sums.runners + runners);
    sums.events = (EventSums *)(sums.causes + CAUSE_COUNT);
    return sums;
}

void sums_add(Sums *into, const Sums *from)
{
    for (size_t i = 0; i < into->count; i++) {
        into->all[i] += from->all[i];
    }
}

Tally *tally_create(Arena *arena, const Ledger *ledger)
{
    Tally *tally = NEW(arena, Tally);
    *tally = (Tally){
        .ledger = ledger, .sums = sums_create(arena, ledger), .waits = waits_create(arena, ledger)};
    return tally;
}

const Sums *tally_sums(const Tally *tally)
{
    return &tally->sums;
}

const Work *run_cancellation(const SimRun *run)
{
    for (const Work *work = run->works; work < run->works + run->work_count; work++) {
        if (work->cause == CAUSE_CONCURRENCY || (work == run->works && work->cause != CAUSE_NONE)) {
            return work;
        }
    }
    return NULL;
}

static Usage bill(const Ledger *ledger, int runner, double seconds)
{
    const Price *price = &ledger->scenario->runners.list.items[runner].price;
    uint64_t billed = billed_seconds(price, seconds);
    return (Usage){.executions = 1,
                   .runner_ms = whole_milliseconds(seconds),
                   .billed_seconds = billed,
                   .unpriced_seconds = isnan(price->usd_per_minute) ? billed : 0,
                   .cost = billed * ledger->rates[runner]};
}

static void usage_add(Usage *into, const Usage *usage)
{
    into->executions += usage->executions;
    into->runner_ms += usage->runner_ms;
    into->queue_ms += usage->queue_ms;
    into->billed_seconds += usage->billed_seconds;
    into->unpriced_seconds += usage->unpriced_seconds;
    into->cost += usage->cost;
}

static bool time_is_guess(const Work *work)
{
    return work->cause == CAUSE_NONE
               ? isfinite(work->known_seconds)
               : work->stopped - work->start > work->known_seconds + ROUNDING_SECONDS;
}

static void count_execution(Tally *tally, const Work *work, bool awaited)
{
    const Ledger *ledger = tally->ledger;
    double seconds = work->end - work->start;
    Usage usage = bill(ledger, work->runner, seconds);
    usage.queue_ms = whole_milliseconds(work->start - work->ready);
    LegSums *scenario_leg = &tally->sums.legs[work->row];
    usage_add(&scenario_leg->usage, &usage);
    usage_add(&tally->sums.runners[work->runner], &usage);
    usage_add(&tally->usage, &usage);
    if (work->cause != CAUSE_NONE) {
        usage_add(&tally->sums.causes[work->cause].usage, &usage);
        scenario_leg->timeouts += work->cause == CAUSE_TIMEOUT;
        scenario_leg->passes_timed_out += work->cause == CAUSE_TIMEOUT && work->passed_on_record;
    }
    bool is_guess = time_is_guess(work);
    scenario_leg->failures += work->result == RESULT_FAILURE;
    scenario_leg->awaited += awaited;
    scenario_leg->guesses += is_guess;
    if (work->at_least && work->cause == CAUSE_NONE) {
        scenario_leg->lower_bound_seconds += usage.billed_seconds;
    }
    const ScenarioLeg *leg = &ledger->scenario->legs.items[work->row];
    int old_runner = leg->old_runner;
    if (old_runner != NONE) {
        scenario_leg->cost_on_old_runner +=
            bill(ledger, old_runner, seconds / leg->pace.likely).cost;
        scenario_leg->cost_at_double_speed +=
            bill(ledger, work->runner, seconds / leg->pace.likely / 2).cost;
    }
}

static bool rests_on_a_guess(const SimRun *run)
{
    for (size_t i = 0; run->plan != NULL && i < run->plan->jobs.count; i++) {
        if (run->jobs[i].guessed && run->jobs[i].judged) {
            return true;
        }
    }
    for (const Work *work = run->works; work < run->works + run->work_count; work++) {
        bool was_queued = !work->leg->is_call && !work->carried && work->result != RESULT_SKIPPED;
        if (work->started
                ? time_is_guess(work) || isfinite(work->known_delay)
                : was_queued && work->end - work->ready > work->known_delay + ROUNDING_SECONDS) {
            return true;
        }
    }
    return false;
}

void tally_begin_trial(Tally *tally, Samples *samples, size_t trial)
{
    for (size_t i = 0; samples != NULL && i < RUN_MEASURE_COUNT; i++) {
        tally->by_run[i] = samples->by_run[i] + trial * samples->run_times.count;
    }
}

static void keep_run(Tally *tally, const SimRun *run, const Usage *before)
{
    const RunEntry *entry = &tally->ledger->runs[run->arrival];
    if (tally->by_run[RUN_MINUTES] == NULL || entry->place == NONE) {
        return;
    }
    tally->by_run[RUN_MINUTES][entry->place] +=
        (float)(tally->usage.billed_seconds - before->billed_seconds) / MINUTE_SECONDS;
    tally->by_run[RUN_COST][entry->place] +=
        (float)((double)(tally->usage.cost - before->cost) / COST_UNITS_PER_USD);
    if (entry->commit != NONE) {
        tally->by_run[RUN_WAIT][entry->place] = (float)run_wait(tally->ledger, run);
    }
}

void tally_run(Tally *tally, const SimRun *run)
{
    const RunEntry *entry = &tally->ledger->runs[run->arrival];
    /* A run that is not reported still takes runners and groups from those that are. */
    tally->guessed = tally->guessed || rests_on_a_guess(run);
    if (!entry->reported) {
        return;
    }
    const Work *cancellation = run_cancellation(run);
    bool is_first = entry->commit != NONE;
    bool met[CAUSE_COUNT] = {false};
    Usage before = tally->usage;
    for (const Work *work = run->works; work < run->works + run->work_count; work++) {
        met[work->cause] = true;
        if (work->started) {
            count_execution(tally, work, is_first && cancellation == NULL);
        }
        if (work->cause != CAUSE_NONE && !work->leg->is_call) {
            tally->sums.legs[work->row].cancellations++;
            tally->sums.causes[work->cause].jobs++;
        }
    }
    for (int cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++) {
        tally->sums.causes[cause].runs += met[cause];
    }
    keep_run(tally, run, &before);
    if (is_first) {
        tally->runs++;
        tally->cancelled_runs += cancellation != NULL;
        tally->lost_results += cancellation != NULL && cancellation->cause == CAUSE_CONCURRENCY &&
                               cancellation->stopped < entry->superseded_at;
        waits_add_run(&tally->waits, run);
    }
}

bool tally_end_trial(Tally *tally, double *figures)
{
    figures[METRIC_RUNS] = (double)(tally->runs + tally->ledger->void_runs);
    figures[METRIC_RUNNER_SECONDS] = (double)tally->usage.runner_ms / MILLISECONDS;
    figures[METRIC_BILLED_MINUTES] = (double)tally->usage.billed_seconds / MINUTE_SECONDS;
    figures[METRIC_UNPRICED_MINUTES] = (double)tally->usage.unpriced_seconds / MINUTE_SECONDS;
    figures[METRIC_COST_USD] = (double)tally->usage.cost / COST_UNITS_PER_USD;
    figures[METRIC_CANCELLED_RUNS] = (double)tally->cancelled_runs;
    figures[METRIC_LOST_RESULTS] = (double)tally->lost_results;
    waits_end_trial(&tally->waits, &tally->sums, figures);
    bool guessed = tally->guessed;
    *tally = (Tally){.ledger = tally->ledger, .sums = tally->sums, .waits = tally->waits};
    return guessed;
}
