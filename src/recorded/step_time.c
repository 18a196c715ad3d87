/* Adds up the recorded steps: once over all jobs, and once over those on a critical path. */
#include "ciplan/recorded/step_time.h"

#include <math.h>
#include <string.h>

typedef struct {
    StepSpends *times;
    const Subjects *subjects;
} StepAdder;

static double seconds_in_steps(const JobRecord *record)
{
    double seconds = 0;
    for (size_t i = 0; i < record->step_count; i++) {
        seconds += record->steps[i].seconds;
    }
    return seconds;
}

static void add_job(StepAdder *adder, const Arrival *arrival, const Fact *fact)
{
    const Facts *facts = adder->subjects->facts;
    const JobRecord *record = fact->record;
    double in_steps = seconds_in_steps(record);
    if (in_steps == 0 || record->seconds == 0) {
        return;
    }
    double scale = fmin(1, record->seconds / in_steps);
    Spend a_second =
        spend_of_minutes(&facts->runners.list.items[fact->runner].price, 1.0 / MINUTE_SECONDS);
    a_second.runner_seconds = 1;
    LegSubject leg = subject_of_fact(adder->subjects, fact);
    const int *numbers = step_subjects_of(adder->subjects, arrival, fact);
    spend_add(&adder->times->spent_on[SPENT_ON_RUNNER].spend, &a_second,
              record->seconds - in_steps * scale);
    for (size_t i = 0; i < record->step_count; i++) {
        const StepRecord *step = &record->steps[i];
        if (step->conclusion == CONCLUSION_SKIPPED) {
            continue;
        }
        StepSpend *row = &adder->times->steps.items[numbers[i]];
        row->several_legs |= row->executions > 0 && row->of.leg_key != leg.leg_key;
        row->of = leg;
        row->executions++;
        row->failures += step->conclusion == CONCLUSION_FAILURE;
        row->own_seconds += step->seconds;
        spend_add(&row->share.spend, &a_second, step->seconds * scale);
    }
}

static void add_awaited_job(StepAdder *adder, const Arrival *arrival, const Fact *fact)
{
    const JobRecord *record = fact->record;
    double in_steps = seconds_in_steps(record);
    if (in_steps == 0 || record->seconds == 0) {
        return;
    }
    double scale = fmin(1, record->seconds / in_steps);
    adder->times->spent_on[SPENT_ON_RUNNER].critical_seconds += record->seconds - in_steps * scale;
    const int *numbers = step_subjects_of(adder->subjects, arrival, fact);
    for (size_t i = 0; i < record->step_count; i++) {
        adder->times->steps.items[numbers[i]].share.critical_seconds +=
            record->steps[i].seconds * scale;
    }
}

static void share_add(TimeShare *sum, TimeShare part)
{
    spend_add(&sum->spend, &part.spend, 1);
    sum->critical_seconds += part.critical_seconds;
}

static int longest_first(const void *left, const void *right)
{
    const StepSpend *a = left;
    const StepSpend *b = right;
    if (a->own_seconds != b->own_seconds) {
        return ORDER(b->own_seconds, a->own_seconds);
    }
    return a->of.job_key != b->of.job_key ? ORDER(a->of.job_key, b->of.job_key)
                                          : strcmp(a->step.title, b->step.title);
}

static void finish(StepSpends *times)
{
    size_t kept = 0;
    for (size_t i = 0; i < times->steps.count; i++) {
        StepSpend row = times->steps.items[i];
        if (row.executions > 0) {
            share_add(&times->spent_on[row.step.spent_on], row.share);
            times->steps.items[kept++] = row;
        }
    }
    times->steps.count = kept;
    SORT(times->steps, longest_first);
    for (SpentOn kind = SPENT_ON_WORK + 1; kind < SPENT_ON_COUNT; kind++) {
        share_add(&times->set_up, times->spent_on[kind]);
    }
    times->total = times->set_up;
    share_add(&times->total, times->spent_on[SPENT_ON_WORK]);
}

const StepSpends *step_times_of(Arena *arena, const Replay *replay, const Statement *statement)
{
    const Facts *facts = replay_facts(replay);
    StepAdder adder = {NEW(arena, StepSpends), statement->subjects};
    EACH (step, statement->subjects->steps) {
        PUSH(arena, adder.times->steps, (StepSpend){.step = *step});
    }
    EACH (arrival, facts->arrivals) {
        int count = replay_reports(replay, arrival) ? arrival->fact_count : 0;
        for (int i = 0; i < count; i++) {
            add_job(&adder, arrival, &arrival->facts[i]);
        }
    }
    EACH (wait, statement->observed->commit_waits) {
        adder.times->wait_seconds += wait->seconds;
        EACH (job, wait->path) {
            add_awaited_job(&adder, wait->arrival, job->fact);
        }
    }
    finish(adder.times);
    return adder.times;
}
