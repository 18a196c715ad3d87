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
    Tally *tally;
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
                    .tally = tally_create(arena, ledger)};
}

static void count(void *state, const SimRun *run)
{
    const Worker *worker = state;
    tally_run(worker->tally, run);
    if (worker->first_trial != NULL) {
        first_trial_look(worker->first_trial, run);
    }
}

static bool run_trial(Worker *worker, int trial)
{
    simulator_play(worker->simulator, trial, count, worker);
    worker->first_trial = NULL;
    return tally_end_trial(worker->tally,
                           samples_of_trial(worker->replayed->samples, (size_t)trial));
}

static void *work(void *state)
{
    Worker *worker = state;
    int trials = (int)worker->replayed->samples->trials;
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

void trials_run(Replayed *replayed, int trials, FirstTrial *first_trial)
{
    const Ledger *ledger = replayed->ledger;
    Samples *samples = replayed->samples = NEW(replayed->arena, Samples);
    *samples =
        (Samples){.events = ledger->events,
                  .trials = (size_t)trials,
                  .figures = NEW_ARRAY(replayed->arena, double,
                                       (size_t)trials *(METRIC_COUNT + 2 * ledger->events.count))};
    atomic_int next_trial = 1;
    Worker workers[MOST_THREADS] = {worker_create(replayed, &next_trial)};
    workers[0].first_trial = first_trial;
    if (!run_trial(&workers[0], 0)) {
        samples->trials = 1;
    }
    int threads = thread_count(ledger->options->threads, (int)samples->trials - 1);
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
        sums_add(&replayed->sums, tally_sums(workers[i].tally));
        arena_destroy(workers[i].arena);
    }
}
