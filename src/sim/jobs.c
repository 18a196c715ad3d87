#include "ciplan/sim/state.h"

#include <assert.h>

static void job_finish(Sim *sim, SimRun *run, int index, Result result);

static bool holds(Sim *sim, const SimRun *run, int index, bool success, bool cancelled)
{
    const PlanJob *planned = &run->plan->jobs.items[index];
    SimJob *job = &run->jobs[index];
    Truth truth = success ? TRUTH_TRUE : TRUTH_FALSE;
    if (!planned->condition.is_default) {
        for (size_t i = 0; i < planned->needs.count; i++) {
            sim->need_results[i] = run->jobs[planned->needs.items[i]].result;
        }
        JobStatus status = {success, job->any_failed, cancelled, sim->need_results};
        truth = condition_holds(&planned->condition, &status);
    }
    return truth == TRUTH_TRUE || (truth == TRUTH_UNKNOWN && job->gate);
}

bool job_outlives_cancel(Sim *sim, const SimRun *run, int job)
{
    return holds(sim, run, job, false, true);
}

static void release_legs(Sim *sim, SimRun *run, int index)
{
    SimJob *job = &run->jobs[index];
    int most = run->plan->jobs.items[index].max_parallel;
    while (!job->stopping && job->next_leg < job->count && (most == 0 || job->legs_active < most)) {
        Work *work = &job->works[job->next_leg++];
        job->legs_active++;
        work->after = run->last_ended;
        work->ready = sim->now;
        if (work->carried) {
            work_finish(sim, work, RESULT_SUCCESS);
        } else {
            group_claim(sim, work, false);
        }
    }
}

static void open_job(Sim *sim, SimRun *run, int index)
{
    SimJob *job = &run->jobs[index];
    job->open = true;
    job->opened = sim->now;
    job->legs_left = job->count;
    if (job->count == 0) {
        job_finish(sim, run, index, job->fails_if_empty ? RESULT_FAILURE : RESULT_SKIPPED);
    } else {
        release_legs(sim, run, index);
    }
}

void job_judge(Sim *sim, SimRun *run, int index)
{
    SimJob *job = &run->jobs[index];
    const Work *caller = caller_of(run, index);
    bool cancelled = caller != NULL && caller->cause != CAUSE_NONE;
    job->judged = job->all_passed || !run->plan->jobs.items[index].condition.is_default;
    if (holds(sim, run, index, job->all_passed && !cancelled, cancelled)) {
        open_job(sim, run, index);
    } else if (cancelled && !job->any_failed && job->count > 0 &&
               holds(sim, run, index, true, false)) {
        job->legs_left = job->count;
        cancel_legs(sim, job, (Cancel){caller->cause, caller->failed, caller->group}, false);
    } else {
        job_finish(sim, run, index, RESULT_SKIPPED);
    }
}

void work_begin(Sim *sim, Work *work, bool was_held)
{
    SimRun *run = work->run;
    work->ready = sim->now;
    if (!work->leg->is_call) {
        /* Under max-parallel the delay runs while the leg waits for its turn. */
        runner_request(sim, work, was_held ? sim->now : run->jobs[work->leg->job].opened);
        return;
    }
    const Indexes *children = &work->leg->children;
    work->phase = PHASE_CALLING;
    work->start = sim->now;
    work->jobs_left = (int)children->count;
    if (children->count == 0) {
        work_finish(sim, work, RESULT_SKIPPED);
    }
    EACH (child, *children) {
        if (run->plan->jobs.items[*child].needs.count == 0) {
            run->jobs[*child].any_broken = run->jobs[work->leg->job].any_broken;
            job_judge(sim, run, *child);
        }
    }
}

static Result combined(bool failed, bool cancelled, bool passed)
{
    if (failed || cancelled) {
        return failed ? RESULT_FAILURE : RESULT_CANCELLED;
    }
    return passed ? RESULT_SUCCESS : RESULT_SKIPPED;
}

static void finish_call(Sim *sim, Work *call)
{
    bool seen[RESULT_SKIPPED + 1] = {false};
    bool stopped_a_leg = false;
    EACH (child, call->leg->children) {
        seen[call->run->jobs[*child].result] = true;
        stopped_a_leg = stopped_a_leg || call->run->jobs[*child].leg_cancelled;
    }
    if (!stopped_a_leg) {
        call->cause = CAUSE_NONE; /* it came too late to stop anything */
    }
    work_finish(sim, call,
                combined(seen[RESULT_FAILURE], seen[RESULT_CANCELLED], seen[RESULT_SUCCESS]));
}

static void job_finish(Sim *sim, SimRun *run, int index, Result result)
{
    SimJob *job = &run->jobs[index];
    assert(!job->done);
    job->done = true;
    job->closed = sim->now;
    job->result = (uint8_t)result;
    EACH (waiting, run->plan->jobs.items[index].dependents) {
        SimJob *dependent = &run->jobs[*waiting];
        dependent->all_passed =
            dependent->all_passed && job->all_passed && result == RESULT_SUCCESS;
        dependent->any_failed =
            dependent->any_failed || job->any_failed || result == RESULT_FAILURE;
        dependent->any_broken = dependent->any_broken || job->any_broken ||
                                result == RESULT_FAILURE || result == RESULT_CANCELLED;
        if (--dependent->needs_left == 0) {
            job_judge(sim, run, *waiting);
        }
    }
    Work *caller = caller_of(run, index);
    if (caller == NULL) {
        run->next = sim->ended;
        sim->ended = run;
    } else if (--caller->jobs_left == 0) {
        finish_call(sim, caller);
    }
}

void work_finish(Sim *sim, Work *work, Result result)
{
    SimRun *run = work->run;
    int index = work->leg->job;
    SimJob *job = &run->jobs[index];
    assert(work->phase != PHASE_DONE);
    if (work->phase == PHASE_RUNNING) {
        runner_release(sim, work);
    }
    event_clear(sim, work);
    work->phase = PHASE_DONE;
    work->result = (uint8_t)result;
    work->end = sim->now;
    if (work->cause == CAUSE_NONE || work->cause == CAUSE_TIMEOUT) {
        work->stopped = sim->now - (work->cause == CAUSE_TIMEOUT ? work->overshoot_seconds : 0);
    }
    run->last_ended = work->started ? work : run->last_ended;

    bool fails = result == RESULT_FAILURE && !work->tolerated;
    job->leg_failed = job->leg_failed || fails;
    job->leg_cancelled =
        job->leg_cancelled || result == RESULT_CANCELLED || work->cause != CAUSE_NONE;
    job->leg_passed = job->leg_passed || result == RESULT_SUCCESS || result == RESULT_FAILURE;
    job->legs_active -= work - job->works < job->next_leg;
    if (fails && run->plan->jobs.items[index].fail_fast) {
        cancel_legs(sim, job, (Cancel){.cause = CAUSE_FAIL_FAST, .failed = work}, false);
    }
    group_release(sim, work);
    release_legs(sim, run, index);
    /* Counted last, so that whatever the lines above set off cannot end the job under them. */
    if (--job->legs_left == 0) {
        job_finish(sim, run, index, combined(job->leg_failed, job->leg_cancelled, job->leg_passed));
    }
}
