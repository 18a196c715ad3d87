/* What must hold of any schedule, on seeded synthetic repositories. */
#include "ciplan/replay/stages.h"
#include "ciplan/sim/state.h"
#include "support/random_ci.h"
#include "support/unit.h"

#include <math.h>

enum { SEEDS = 300 };

typedef struct {
    Numbers starts, ends;
} Intervals;

typedef struct {
    Arena *arena;
    const Scenario *scenario;
    int *endings; /* by run */
    Intervals *pools, *groups;
    size_t *causes;
} Watch;

static void note(Arena *arena, Intervals *intervals, double start, double end)
{
    if (end > start) {
        PUSH(arena, intervals->starts, start);
        PUSH(arena, intervals->ends, end);
    }
}

static void check_needs(const SimRun *run, const Work *work)
{
    for (const Work *inner = work; inner != NULL; inner = caller_of(run, inner->leg->job)) {
        EACH (need, run->plan->jobs.items[inner->leg->job].needs) {
            const SimJob *needed = &run->jobs[*need];
            assert_true(needed->done);
            for (int i = 0; i < needed->count; i++) {
                assert_true(needed->works[i].end <= work->start);
            }
        }
    }
}

static void check_time(const Watch *watch, const SimRun *run, const Work *work)
{
    const RunRecord *recorded = watch->scenario->runs.items[run->arrival].run;
    const JobRecord *record = recorded->jobs;
    while (!text_equal(record->name, work->leg->name)) {
        record++;
    }
    if (work->cause == CAUSE_NONE) {
        assert_true(work->end - work->start == record->seconds);
        assert_true(work->result == RESULT_SUCCESS || record->conclusion == CONCLUSION_FAILURE);
    } else {
        assert_int_equal(work->result, RESULT_CANCELLED);
        assert_true(work->stopped - work->start < record->seconds);
    }
}

static void check_job(Watch *watch, const SimRun *run, size_t index)
{
    const SimJob *job = &run->jobs[index];
    const Work *caller = caller_of(run, (int)index);
    Intervals legs = {0};
    assert_true(job->done == (caller == NULL || run->jobs[caller->leg->children.items[0]].done));
    for (const Work *work = job->works; work < job->works + job->count; work++) {
        assert_true(work->phase == PHASE_DONE || (work->phase == PHASE_NEW && !job->open));
        watch->causes[work->cause]++;
        bool called = work->leg->is_call && run->jobs[work->leg->children.items[0]].done;
        if (!work->started && !called) {
            continue;
        }
        check_needs(run, work);
        note(watch->arena, &legs, work->start, work->end);
        for (int i = 0; i < CLAIMS_PER_LEG; i++) {
            int claim = work->leg->claims[i];
            if (claim != NONE && run->claims[claim].group != NONE) {
                note(watch->arena, &watch->groups[run->claims[claim].group], work->ready,
                     work->end);
            }
        }
        const SimRunner *runner = &watch->scenario->world.runners.items[work->runner];
        for (int i = 0; work->started && i < runner->pool_count; i++) {
            note(watch->arena, &watch->pools[runner->pools[i]], work->start, work->end);
        }
        if (work->started) {
            check_time(watch, run, work);
        }
    }
    int most = run->plan->jobs.items[index].max_parallel;
    assert_true(most == 0 || numbers_peak(&legs.starts, &legs.ends) <= most);
}

static void check_run(void *state, const SimRun *run)
{
    Watch *watch = state;
    watch->endings[run->arrival]++;
    for (size_t i = 0; i < run->plan->jobs.count; i++) {
        check_job(watch, run, i);
    }
}

static void schedules_keep_the_rules(void **state)
{
    Arena *arena = *state;
    size_t causes[CAUSE_COUNT] = {0};
    size_t full_pools = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        arena_reset(arena);
        RandomCi ci = random_ci(arena, seed);
        const Facts *facts = facts_explain(arena, ci.project, &ci.history,
                                           &(FactsOptions){.settings = &ci.settings});
        const Scenario *scenario =
            scenario_build(arena, facts, (ScenarioRequest){.project = ci.project}, NULL);
        const World *world = &scenario->world;
        Watch watch = {arena,
                       scenario,
                       NEW_ARRAY(arena, int, ci.history.runs.count),
                       NEW_ARRAY(arena, Intervals, world->pool_sizes.count),
                       NEW_ARRAY(arena, Intervals, (size_t)world->group_count),
                       causes};
        simulator_play(simulator_create(arena, scenario, seed), 0, check_run, &watch);
        for (size_t i = 0; i < ci.history.runs.count; i++) {
            assert_int_equal(watch.endings[i], 1);
        }
        for (size_t i = 0; i < world->pool_sizes.count; i++) {
            int peak = numbers_peak(&watch.pools[i].starts, &watch.pools[i].ends);
            assert_in_range(peak, 0, world->pool_sizes.items[i]);
            full_pools += peak == world->pool_sizes.items[i];
        }
        for (int i = 0; i < world->group_count; i++) {
            assert_in_range(numbers_peak(&watch.groups[i].starts, &watch.groups[i].ends), 0, 1);
        }
    }
    /* The rules were really put to work. */
    assert_true(full_pools > SEEDS / 4);
    assert_true(causes[CAUSE_FAIL_FAST] > SEEDS && causes[CAUSE_TIMEOUT] > SEEDS &&
                causes[CAUSE_CONCURRENCY] > SEEDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT(schedules_keep_the_rules)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
