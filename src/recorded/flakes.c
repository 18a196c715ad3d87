/* Follows each failure through the later attempts and runs of its commit, to see if it passes. */
#include "ciplan/recorded/flakes.h"

#include "ciplan/recorded/keyed.h"

#include <assert.h>
#include <math.h>

/* One leg on one commit, from its first failure. */
typedef struct {
    const Arrival *failed_in, *passed_in; /* the second is NULL while it has not passed */
    const Fact *failure;
    Spend reruns, alongside;
} Episode;

typedef struct {
    Arena *arena;
    const Facts *facts;
    const Subjects *subjects;
    VEC(Episode *) episodes;
    Commits commits;
    Index latest; /* episode, by input and leg */
    Index ran;    /* by run and leg, for runs with several attempts */
    Numbers tries;
    Index tries_by_leg;
} FlakeSearch;

bool fact_is_at_fault(const Fact *fact)
{
    return fact->record->ran && (fact_broke(fact) || fact->cause == CAUSE_TIMEOUT);
}

/* Two runs of other events, such as a comment or a manual start, differ in their input. */
static bool input_is_the_commit(const RunRecord *run)
{
    static const char *const EVENTS[] = {"push", "pull_request", "merge_group", "schedule"};
    for (size_t i = 0; i < COUNT_OF(EVENTS); i++) {
        if (text_equal(run->event, EVENTS[i])) {
            return run->head_sha != NULL;
        }
    }
    return false;
}

static uint64_t input_key(FlakeSearch *search, const RunRecord *run)
{
    if (!input_is_the_commit(run)) {
        return hash_mix(0, (uintptr_t)run);
    }
    return hash_text((uint64_t)commit_number(&search->commits, run, run->created_at), run->event);
}

static bool passes_after(const Fact *fact, const Fact *failure)
{
    return fact->record->conclusion == CONCLUSION_SUCCESS &&
           !(fact->record->started_at < failure->record->completed_at);
}

/* NULL unless the leg has failed on this input, and not passed since. */
static Episode *open_episode(const FlakeSearch *search, uint64_t key)
{
    int latest = index_get(&search->latest, key);
    if (latest == NONE) {
        return NULL;
    }
    assert(search->episodes.items != NULL);
    Episode *episode = search->episodes.items[latest];
    return episode->passed_in == NULL ? episode : NULL;
}

/* A new run was not started for a failure's sake, so only a further attempt is charged to it. */
static void charge_rerun(FlakeSearch *search, const Arrival *rerun, uint64_t input)
{
    VEC(Episode *) retried = {0};
    Spend repeated = {0};
    for (int i = 0; i < rerun->fact_count; i++) {
        uint64_t leg = subject_of_fact(search->subjects, &rerun->facts[i]).leg_key;
        Spend spend = spend_of_fact(search->facts, &rerun->facts[i]);
        Episode *episode = open_episode(search, hash_mix(input, leg));
        if (episode != NULL && spend.executions > 0) {
            spend_add(&episode->reruns, &spend, 1);
            PUSH(search->arena, retried, episode);
        } else if (index_get(&search->ran, hash_mix(leg, (uintptr_t)rerun->run)) != NONE) {
            spend_add(&repeated, &spend, 1);
        }
    }
    EACH (episode, retried) {
        spend_add(&(*episode)->alongside, &repeated, 1 / (double)retried.count);
    }
}

static void follow_job(FlakeSearch *search, const Arrival *arrival, const Fact *fact,
                       uint64_t input)
{
    uint64_t leg = subject_of_fact(search->subjects, fact).leg_key;
    if (arrival->first && (fact->state == FACT_PASSED || fact_is_at_fault(fact))) {
        *KEYED_ROW(search->arena, search->tries, search->tries_by_leg, leg) += 1;
    }
    if (arrival->attempt < arrival->run->attempts) {
        index_put(search->arena, &search->ran, hash_mix(leg, (uintptr_t)arrival->run), 0);
    }
    Episode *episode = open_episode(search, hash_mix(input, leg));
    if (episode != NULL) {
        episode->passed_in = passes_after(fact, episode->failure) ? arrival : NULL;
    } else if (fact_is_at_fault(fact)) {
        episode = NEW(search->arena, Episode);
        *episode = (Episode){.failed_in = arrival, .failure = fact};
        index_put(search->arena, &search->latest, hash_mix(input, leg),
                  (int)search->episodes.count);
        PUSH(search->arena, search->episodes, episode);
    }
}

static void follow_attempt(FlakeSearch *search, const Arrival *arrival)
{
    uint64_t input = input_key(search, arrival->run);
    if (!arrival->first) {
        charge_rerun(search, arrival, input);
    }
    for (int i = 0; i < arrival->fact_count; i++) {
        if (arrival->facts[i].record->ran) {
            follow_job(search, arrival, &arrival->facts[i], input);
        }
    }
}

static double end_of_attempt(const Arrival *arrival)
{
    double end = NAN;
    for (int i = 0; i < arrival->fact_count; i++) {
        end =
            arrival->facts[i].record->ran ? fmax(end, arrival->facts[i].record->completed_at) : end;
    }
    return end;
}

/* Gathers the flakes of one row. */
typedef struct {
    FlakyJob row;
    Numbers waits, failures;
    Index legs, delayed_runs, failed_steps;
    double most_failures;
} FlakySum;

static void note_failed_step(FlakeSearch *search, FlakySum *sum, const Episode *episode)
{
    const Fact *failure = episode->failure;
    for (size_t i = 0; i < failure->record->step_count; i++) {
        Conclusion conclusion = failure->record->steps[i].conclusion;
        if (conclusion == CONCLUSION_FAILURE || conclusion == CONCLUSION_CANCELLED) {
            int step = step_subjects_of(search->subjects, episode->failed_in, failure)[i];
            double *failures =
                KEYED_ROW(search->arena, sum->failures, sum->failed_steps, (uint64_t)step);
            if (++*failures > sum->most_failures) {
                sum->most_failures = *failures;
                sum->row.step = search->subjects->steps.items[step].title;
            }
            return;
        }
    }
}

static void add_flake(FlakeSearch *search, FlakySum *sum, const Episode *episode)
{
    FlakyJob *row = &sum->row;
    row->of = subject_of_fact(search->subjects, episode->failure);
    row->flakes++;
    spend_add(&row->reruns, &episode->reruns, 1);
    spend_add(&row->alongside, &episode->alongside, 1);
    if ((size_t)index_number(search->arena, &sum->legs, row->of.leg_key) == row->legs) {
        row->legs++;
        row->tries +=
            *KEYED_ROW(search->arena, search->tries, search->tries_by_leg, row->of.leg_key);
    }
    const RunRecord *run = episode->failed_in->run;
    double wait = end_of_attempt(episode->passed_in) - end_of_attempt(episode->failed_in);
    if (episode->passed_in->run == run && wait >= 0) {
        double *longest = KEYED_ROW(search->arena, sum->waits, sum->delayed_runs, (uintptr_t)run);
        *longest = fmax(*longest, wait);
    }
}

static int most_flakes_first(const void *left, const void *right)
{
    const FlakyJob *a = left;
    const FlakyJob *b = right;
    if (a->flakes != b->flakes) {
        return ORDER(b->flakes, a->flakes);
    }
    return a->reruns.billed_minutes != b->reruns.billed_minutes
               ? ORDER(b->reruns.billed_minutes, a->reruns.billed_minutes)
               : ORDER(a->of.leg_key, b->of.leg_key);
}

typedef enum { ROW_A_LEG, ROW_A_JOB, ONE_ROW } Grouping;

static FlakyJobs rows_of(Arena *arena, FlakeSearch *search, Grouping grouping)
{
    VEC(FlakySum) sums = {0};
    Index places = {0};
    EACH (each, search->episodes) {
        const Episode *episode = *each;
        if (episode->passed_in == NULL) {
            continue;
        }
        LegSubject leg = subject_of_fact(search->subjects, episode->failure);
        const uint64_t keys[] = {
            [ROW_A_LEG] = leg.leg_key, [ROW_A_JOB] = leg.job_key, [ONE_ROW] = 0};
        FlakySum *sum = KEYED_ROW(search->arena, sums, places, keys[grouping]);
        add_flake(search, sum, episode);
        note_failed_step(search, sum, episode);
    }
    FlakyJobs rows = {0};
    EACH (sum, sums) {
        sum->row.wait_p50_seconds = numbers_select(&sum->waits, 0.5);
        sum->row.wait_seconds = sum->waits.count > 0 ? 0 : NAN;
        EACH (wait, sum->waits) {
            sum->row.wait_seconds += *wait;
        }
        PUSH(arena, rows, sum->row);
    }
    SORT(rows, most_flakes_first);
    return rows;
}

const Flakes *flakes_of(Arena *arena, const Replay *replay, const Subjects *subjects)
{
    Arena *scratch = arena_create();
    FlakeSearch search = {.arena = scratch,
                          .facts = replay_facts(replay),
                          .subjects = subjects,
                          .commits = {.arena = scratch}};
    EACH (arrival, search.facts->arrivals) {
        if (replay_reports(replay, arrival)) {
            follow_attempt(&search, arrival);
        }
    }
    Flakes *flakes = NEW(arena, Flakes);
    flakes->by_leg = rows_of(arena, &search, ROW_A_LEG);
    flakes->by_job = rows_of(arena, &search, ROW_A_JOB);
    FlakyJobs all = rows_of(arena, &search, ONE_ROW);
    flakes->total = all.count > 0 ? all.items[0] : flakes->total;
    arena_destroy(scratch);
    return flakes;
}
