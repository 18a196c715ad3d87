/* Explaining must undo scheduling. A schedule is written down as GitHub would record it, with the
 * true times of cancelled jobs lost, and replaying that record must give its bill and waits back.
 */
#include "ciplan/replay/replay.h"
#include "support/random_ci.h"
#include "support/unit.h"

#include <math.h>

enum { SEEDS = 300 };

static JobRecord record_of(const TraceRow *row, double created)
{
    static const Conclusion conclusions[] = {[RESULT_SUCCESS] = CONCLUSION_SUCCESS,
                                             [RESULT_FAILURE] = CONCLUSION_FAILURE,
                                             [RESULT_CANCELLED] = CONCLUSION_CANCELLED,
                                             [RESULT_SKIPPED] = CONCLUSION_SKIPPED};
    bool ran = !isnan(row->start);
    return (JobRecord){.name = row->name,
                       .labels = row->labels,
                       .created_at = created + row->ready,
                       .started_at = created + (ran ? row->start : row->ready),
                       .completed_at = created + row->end,
                       .seconds = ran ? (float)(row->end - row->start) : 0,
                       .attempt = 1,
                       .conclusion = conclusions[row->result],
                       .ran = ran};
}

static History write_down(Arena *arena, const History *truth, const Trace *trace)
{
    History history = {.from = truth->from, .until = truth->until};
    EACH (true_run, truth->runs) {
        RunRecord run = *true_run;
        JobRecord *jobs = NEW_ARRAY(arena, JobRecord, run.job_count);
        run.jobs = jobs;
        run.job_count = 0;
        EACH (row, *trace) {
            if (row->run == run.id) {
                jobs[run.job_count++] = record_of(row, run.created_at);
            }
        }
        PUSH(arena, history.runs, run);
    }
    return history;
}

static const Forecast *replay(Arena *arena, const RandomCi *ci, const History *history)
{
    ReplayOptions options = {.settings = &ci->settings,
                             .default_branch = "main",
                             .trials = 4,
                             .threads = 1,
                             .trace = true};
    return replay_forecast(arena, replay_open(arena, ci->project, history, &options, NULL),
                           ci->project, NULL, NULL);
}

static void a_record_replays_to_its_own_figures(void **state)
{
    Arena *arena = *state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        arena_reset(arena);
        RandomCi ci = random_ci(arena, seed);
        const Forecast *truth = replay(arena, &ci, &ci.history);
        History record = write_down(arena, &ci.history, &truth->trace);
        const Forecast *again = replay(arena, &ci, &record);
        for (int metric = 0; metric < METRIC_COUNT; metric++) {
            double wanted = truth->totals.metrics[metric].mean;
            double found = again->totals.metrics[metric].mean;
            if (fabs(wanted - found) > fmax(0.5, wanted * 1e-3) || isnan(wanted) != isnan(found)) {
                fail_msg("seed %d, metric %d: %g, not %g\n%s", (int)seed, metric, found, wanted,
                         ci.text);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT(a_record_replays_to_its_own_figures)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
