/* A job is its overhead and its steps. The recorded steps' length is taken off a leg's time, and
 * that of its own steps put in its place; a failure goes where the step that failed goes. */
#include "ciplan/draw/donors.h"

#include <math.h>
#include <string.h>

/* What the recorded steps did in this run. */
typedef struct {
    float *seconds; /* NAN for one that did not run */
    int failed_step;
    bool is_shown; /* by a record, rather than by their usual shares */
} Course;

/* Without step times, how the time is shared out is itself a guess. */
static void share_out(const RunDraws *draws, const StepTimes *home, double factor, float *seconds)
{
    double sum = 0;
    double usual = 0;
    for (size_t i = 0; i < home->steps.count; i++) {
        Guess off = {0.1F, 1, 4, home->steps.items[i].work};
        seconds[i] = home->summaries[i].mean_seconds *
                     (home->is_timed ? 1 : (float)guess_draw(draws->trial, off));
        sum += seconds[i];
        usual += home->summaries[i].mean_seconds;
    }
    for (size_t i = 0; i < home->steps.count; i++) {
        seconds[i] *= (float)(sum > 0 ? factor * usual / sum : 0);
    }
}

static void follow_course(const RunDraws *draws, const ScenarioLeg *leg, const Time *time,
                          Course *course)
{
    const StepTimes *home = leg->rework->home;
    const StepRow *row = leg->split == NULL ? step_times_row(home, time->whole) : NULL;
    bool failed = time->outcome == RESULT_FAILURE;
    course->is_shown = row != NULL;
    course->failed_step = row != NULL ? row->failed_step : NONE;
    if (row != NULL) {
        memcpy(course->seconds, row->seconds, home->steps.count * sizeof *row->seconds);
    } else {
        bool is_whole = !failed && leg->split == NULL;
        share_out(draws, home, is_whole ? time->seconds / fmaxf(home->mean_seconds, 1) : 1,
                  course->seconds);
    }
    /* Where nothing says which step failed, it is the last work that the time reaches. */
    bool is_named = course->failed_step != NONE;
    float left = time->seconds;
    for (size_t i = 0; failed && !is_named && i < home->steps.count; i++) {
        float *seconds = &course->seconds[i];
        *seconds = row != NULL ? *seconds : left > 0 ? fminf(*seconds, left) : NAN;
        left -= *seconds > 0 ? *seconds : 0;
        bool is_work = home->steps.items[i].written->kind == STEP_WORK;
        course->failed_step = is_work && *seconds > 0 ? (int)i : course->failed_step;
    }
}

typedef struct {
    float seconds;
    bool fails, is_drawn;
} StepRun;

static StepRun any_execution(const RunDraws *draws, const ScenarioLeg *leg,
                             const StepSource *source)
{
    const StepSummary *summary = &source->from->summaries[source->from_step];
    if (summary->rows.count == 0 || source->is_borrowed) {
        return (StepRun){.seconds = summary->active_seconds};
    }
    Random random = random_for(draws->key, hash_mix(leg->key, source->step), PURPOSE_STEP);
    const StepRow *row =
        &source->from->rows.items[summary->rows.items[random_below(&random, summary->rows.count)]];
    return (StepRun){row->seconds[source->from_step], row->failed_step == source->from_step, true};
}

/* Another leg's step takes the time that it had in the same run. */
static StepRun run_elsewhere(const RunDraws *draws, const ScenarioLeg *leg,
                             const StepSource *source, StepMode mode)
{
    const StepTimes *from = source->from;
    const Fact *fact =
        source->is_borrowed
            ? NULL
            : span_fact(
                  arrival_facts(draws->source, draws->facts->legs.items[from->leg_id].instance),
                  from->leg_id);
    const StepRow *row = step_times_row(from, fact);
    if (row != NULL && !isnan(row->seconds[source->from_step])) {
        return (StepRun){row->seconds[source->from_step], row->failed_step == source->from_step,
                         false};
    }
    bool passed = fact != NULL && fact->state == FACT_PASSED;
    if (row != NULL && passed && mode != RUNS_ALWAYS) {
        return (StepRun){0};
    }
    StepRun run = any_execution(draws, leg, source);
    run.seconds *= passed && !from->is_timed ? fact->seconds / fmaxf(from->mean_seconds, 1) : 1;
    return run;
}

static StepRun run_at_home(const RunDraws *draws, const ScenarioLeg *leg, const StepSource *source,
                           StepMode mode, const Course *course)
{
    float seconds = course->seconds[source->from_step];
    bool fails = course->failed_step == source->from_step;
    const StepSummary *summary = &source->from->summaries[source->from_step];
    if (!isnan(seconds)) {
        bool is_mixed = !course->is_shown && mode == RUNS_ALWAYS && !fails;
        return (StepRun){is_mixed ? fmaxf(seconds, summary->active_seconds) : seconds, fails,
                         false};
    }
    bool was_reached = course->failed_step == NONE || source->from_step < course->failed_step;
    if (mode == RUNS_ALWAYS) {
        return any_execution(draws, leg, source);
    }
    return (StepRun){.seconds = was_reached ? 0 : summary->mean_seconds};
}

static StepMode mode_in_run(const RunDraws *draws, const ScenarioLeg *leg, const StepSource *source)
{
    StepMode mode =
        source->modes != NULL ? (StepMode)source->modes[draws->run->kind] : RUNS_AS_RECORDED;
    if (mode != RUNS_MAYBE) {
        return mode;
    }
    const char *condition = leg->rework->steps.items[source->step].written->condition;
    return guess_turns(draws->trial, hash_text(0, condition)) ? RUNS_NEVER : RUNS_AS_RECORDED;
}

Time time_reworked(RunDraws *draws, const ScenarioLeg *leg, Time time)
{
    const Rework *rework = leg->rework;
    if (time.outcome == RESULT_CANCELLED ||
        (leg->split != NULL && time.outcome != RESULT_SUCCESS)) {
        return time;
    }
    float old[rework->home->steps.count];
    float now[rework->steps.count];
    memset(now, 0, sizeof now);
    Course course = {.seconds = old};
    follow_course(draws, leg, &time, &course);
    bool failed = time.outcome == RESULT_FAILURE && course.failed_step == NONE;
    bool failed_as_before = failed;
    EACH (source, rework->sources) {
        StepMode mode = mode_in_run(draws, leg, source);
        bool is_home = source->from == rework->home;
        bool ran_anyway = is_home && failed_as_before && !isnan(old[source->from_step]);
        if (mode == RUNS_NEVER || (failed && !source->despite_failure && !ran_anyway) ||
            (is_home && failed_as_before && !ran_anyway && mode == RUNS_AS_RECORDED)) {
            continue;
        }
        StepRun run = source->from == NULL ? (StepRun){.seconds = 1}
                      : is_home            ? run_at_home(draws, leg, source, mode, &course)
                                           : run_elsewhere(draws, leg, source, mode);
        now[source->step] += run.seconds * (float)guess_draw(draws->trial, source->size);
        time.known_seconds = run.is_drawn ? 0 : time.known_seconds;
        failed_as_before |=
            run.fails && !source->is_tolerated && is_home && !failed && !run.is_drawn;
        failed |= run.fails && !source->is_tolerated;
    }
    double change = steps_length(&rework->steps, now) - steps_length(&rework->home->steps, old);
    time.seconds = (float)fmax(time.seconds + change, fmin(time.seconds, 1));
    time.known_seconds = (float)fmax(time.known_seconds + fmin(change, 0), 0);
    time.outcome = failed ? RESULT_FAILURE : RESULT_SUCCESS;
    return time;
}
