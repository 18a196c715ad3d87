/* Shares the trials among threads. Each writes its own trials' figures and keeps its own sums. */
#include "ciplan/replay/stages.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { MOST_THREADS = 64 };

typedef struct {
    const Replayed *replayed;
    atomic_int *next_trial;
    Arena *arena;
    Simulator *simulator;
    Tally *likely, *doubting;
    Tally *tally;            /* one of those */
    FirstTrial *first_trial; /* during the first trial */
    pthread_t thread;
    bool has_thread;
} Worker;

static Worker worker_create(const Replayed *replayed, atomic_int *next_trial)
{
    const Ledger *ledger = replayed->ledger;
    Arena *arena = arena_create();
    return (Worker){.replayed = replayed,
                    .next_trial = next_trial,
                    .arena = arena,
                    .simulator = simulator_create(arena, ledger->scenario, ledger->options->seed),
                    .likely = tally_create(arena, ledger)};
}

static void count(void *state, const SimRun *run)
{
    const Worker *worker = state;
    tally_run(worker->tally, run);
    if (worker->first_trial != NULL) {
        first_trial_look(worker->first_trial, run);
    }
}

/* Those with doubts come last, and add nothing to the sums. */
static bool run_trial(Worker *worker, int number)
{
    Samples *samples = worker->replayed->samples;
    size_t trial = (size_t)number;
    bool doubts = trial >= samples->trials;
    if (doubts && worker->doubting == NULL) {
        worker->doubting = tally_create(worker->arena, worker->replayed->ledger);
    }
    worker->tally = doubts ? worker->doubting : worker->likely;
    tally_begin_trial(worker->tally, !doubts && trial < KEPT_TRIALS ? samples : NULL, trial);
    simulator_play(worker->simulator, doubts ? -1 - (int)(trial - samples->trials) : number, count,
                   worker);
    worker->first_trial = NULL;
    return tally_end_trial(worker->tally, samples_of_trial(samples, trial));
}

static void *work(void *state)
{
    Worker *worker = state;
    const Samples *samples = worker->replayed->samples;
    int trials = (int)(samples->trials + samples->doubt_trials);
    for (int trial = (*worker->next_trial)++; trial < trials; trial = (*worker->next_trial)++) {
        run_trial(worker, trial);
    }
    return NULL;
}

static int thread_count(int asked, int trials_left)
{
    long count = asked > 0 ? asked : sysconf(_SC_NPROCESSORS_ONLN);
    count = count < trials_left ? count : trials_left;
    count = count < MOST_THREADS ? count : MOST_THREADS;
    return count > 1 ? (int)count : 1;
}

static Samples *samples_create(Arena *arena, const Ledger *ledger, size_t trials)
{
    enum { MOST_DOUBT_TRIALS = 60 };
    Samples *samples = NEW(arena, Samples);
    *samples =
        (Samples){.events = ledger->events, .trials = trials, .run_times = ledger->run_times};
    if (ledger->scenario->has_doubts) {
        samples->doubt_trials = trials < MOST_DOUBT_TRIALS ? trials : MOST_DOUBT_TRIALS;
    }
    samples->figures =
        NEW_ARRAY(arena, double,
                  (trials + samples->doubt_trials) * (METRIC_COUNT + 2 * ledger->events.count));
    for (size_t i = 0; i < RUN_MEASURE_COUNT; i++) {
        samples->by_run[i] = NEW_ARRAY(arena, float, KEPT_TRIALS * ledger->run_times.count);
    }
    return samples;
}

void trials_run(Replayed *replayed, int trials, FirstTrial *first_trial)
{
    const Ledger *ledger = replayed->ledger;
    Samples *samples = replayed->samples = samples_create(replayed->arena, ledger, (size_t)trials);
    atomic_int next_trial = 1;
    Worker workers[MOST_THREADS];
    workers[0] = worker_create(replayed, &next_trial);
    workers[0].first_trial = first_trial;
    if (!run_trial(&workers[0], 0)) {
        samples->trials = 1;
    }
    int threads =
        thread_count(ledger->options->threads, (int)(samples->trials + samples->doubt_trials) - 1);
    for (int i = 1; i < threads; i++) {
        workers[i] = worker_create(replayed, &next_trial);
        /* If no thread can be had, the others do its share. */
        workers[i].has_thread = pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0;
    }
    work(&workers[0]);
    replayed->sums = sums_create(replayed->arena, ledger);
    for (int i = 0; i < threads; i++) {
        if (workers[i].has_thread) {
            pthread_join(workers[i].thread, NULL);
        }
        sums_add(&replayed->sums, tally_sums(workers[i].likely));
        arena_destroy(workers[i].arena);
    }
}
